"""Which column the arguments of `dataset` mean, and for what."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from puretree._data.columns import Vector, read_levels
from puretree._data.tables import Table, no_such_column, read_vector, require_distinct
from puretree._errors import BadTypeError, BadValueError, warn


class Picked(NamedTuple):
    """The target, the weights or the counts."""

    name: str
    vector: Vector
    is_column: bool  # Whether it was given by name, and so is no feature.


def renamed(table: Table, names: Iterable[str]) -> dict[str, Vector]:
    if not isinstance(names, Iterable):
        raise BadTypeError(f"names={names!r} must be a list of names.")
    texts = [names] if isinstance(names, str) else [str(name) for name in names]
    require_distinct(texts)
    if len(texts) != len(table.columns):
        raise BadValueError(f"names has {len(texts)} names for {len(table.columns)} columns.")
    if table.named and set(texts) == table.columns.keys():
        return {name: table.columns[name] for name in texts}
    return dict(zip(texts, table.columns.values(), strict=True))


def pick(role: str, given: Any, columns: dict[str, Vector], length: int) -> Picked:
    """Find `y`, `weights` or `counts`: a column's name, a vector, or a table of one column."""
    if role == "counts" and _is_name(given) and given == 1 and "1" not in columns:
        return Picked(role, np.ones(length), False)
    if _is_name(given):
        # weights=1 is likelier to mean "one each" than a position.
        name = _resolve(given if role == "y" else str(given), list(columns), f"to use as {role}")
        return Picked(name, columns[name], True)
    own = None
    if isinstance(given, Mapping) and len(given) == 1:
        ((own, given),) = given.items()
    vector = read_vector(role, given)
    if len(vector) != length:
        hint = " To name a column, leave out the brackets." * (len(vector) == 1)
        raise BadValueError(f"{role} has length {len(vector):,}, but X has {length:,} rows.{hint}")
    own = own or getattr(vector, "name", None)
    return Picked(own if isinstance(own, str) and own else role, vector, False)


def column_names(option: str, value: Any, names: Sequence[str]) -> list[str]:
    """Find the columns that `categorical`, `ordered` or `drop` lists."""
    given = list(value) if isinstance(value, Iterable) and not _is_name(value) else [value]
    if any(isinstance(name, bool | np.bool_ | None) for name in given):
        raise BadTypeError(f"{option}={value!r} must be column names.")
    purpose = "to drop" if option == "drop" else f"to make {option}"
    return [_resolve(name, names, purpose) for name in given]


def read_orders(ordered: Any, names: Sequence[str]) -> dict[str, Any]:
    """Map each ordered column to its levels, or to `None` for its own order."""
    found = column_names("ordered", ordered, names)
    if isinstance(ordered, Mapping):
        return dict(zip(found, ordered.values(), strict=True))
    return dict.fromkeys(found)


def warn_if_idle(option: str, named: Iterable[str], taken: Mapping[str, str]) -> None:
    """Warn of an option about features that names a column which another argument has taken."""
    if name := next((name for name in named if name in taken), None):
        warn(
            f"{option}= has no effect on {name!r}, which {taken[name]}= names, so it is not a "
            "feature. Take it out of one of the two."
        )


def warn_if_feature(role: str, picked: Picked, features: dict[str, Vector]) -> None:
    """Warn of a target, weights or counts that were taken from X and also left in it."""
    name = picked.name
    if name not in features:
        return
    ours, theirs = read_levels(name, features[name]), read_levels(name, picked.vector)
    if ours.levels == theirs.levels and np.array_equal(ours.codes, theirs.codes):
        what = "the target itself" if role == "y" else f"both the {role} and a feature"
        warn(f"Column {name!r} of X is {what}. Drop it, or pass {role}={name!r}.")


def _is_name(value: object) -> bool:
    return isinstance(value, str | numbers.Integral) and not isinstance(value, bool)


def _resolve(name: object, names: Sequence[str], purpose: str) -> str:
    """Find a column by name or, failing that, by position."""
    if str(name) in names:
        return str(name)
    if isinstance(name, numbers.Integral) and -len(names) <= int(name) < len(names):
        return names[int(name)]
    raise no_such_column(str(name), names, purpose)
