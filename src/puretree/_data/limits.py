"""The sizes past which a table is refused. `docs/data.md` gives the reasons."""

from puretree._errors import BadValueError

MAX_ROWS = 500_000_000  # Row ids have 31 bits, with room for the copies of fractional rows.
MAX_COUNT = 2**53  # The sum of counts, which a float must hold exactly.
MAX_SPARSE_CELLS = 100_000_000  # Rows times columns: a sparse matrix is made dense.
MAX_CLASSES = 10_000  # Every node holds a weight for every class.
MAX_LEVELS = 1_000_000
MAX_TARGET = 1e100  # Squared errors, weighted and summed, must not overflow.
MAX_WEIGHT = 1e50  # The total; and at least its inverse. Gini multiplies three weights.


def require_within(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise BadValueError(f"{what}: {count:,} is past the limit of {limit:,}. {remedy}")
