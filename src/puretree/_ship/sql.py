"""A tree as one SQL expression."""

from collections.abc import Iterator
from typing import TypeAlias

from puretree._data.limits import require_within
from puretree._errors import require_choice
from puretree._predict.flat import Flat, flat_of
from puretree._ship.dialects import Dialect, Speller, chain
from puretree._tree.conditions import (
    Condition,
    Membership,
    blend_condition,
    branch_conditions,
    is_impossible,
    leaf_boxes,
    narrowed,
)
from puretree._tree.nodes import Leaf
from puretree._tree.schema import features_by_name
from puretree._tree.summaries import TIE
from puretree._tree.tree import Tree

_MOST_COLUMNS = 1600  # PostgreSQL allows 1,664 in a select list, and SQLite 2,000.
_MOST_CHARACTERS = 100_000_000
_REMEDY = "Prune the tree, or use to_python."

# For one feature: conditions that do not overlap, each with the share of a row that gets through.
_Pieces: TypeAlias = list[tuple[Condition, float]]


def to_sql(tree: Tree, *, dialect: Dialect) -> str:
    """Return one expression that equals `predict`, for `"sqlite"`, `"duckdb"` or `"postgres"`.

    It is a flat `CASE` with a line for each leaf, over columns named as the features are. If the
    tree blends rows, its `ELSE` does so too. Durations and times must be stored as seconds, and
    in SQLite dates as ISO 8601 text.

    >>> import puretree as pt
    >>> print(pt.to_sql(pt.cart(pt.dataset({"plan": ["p", "q"]}, ["a", "b"])), dialect="duckdb"))
    CASE
      WHEN ("plan" NOT IN ('q') OR "plan" IS NULL) THEN 'a'
      ELSE 'b'
    END
    """
    require_choice("dialect", dialect, ("sqlite", "duckdb", "postgres"))
    flat, speller = flat_of(tree), Speller(dialect)
    speller.require_spellable(flat.needed, tree.schema.classes)
    features = features_by_name(tree.schema)
    cases, size = [], 0
    for _, leaf, box in leaf_boxes(tree):
        if not any(map(is_impossible, box.values())):
            tests = [
                speller.condition(condition, features[name]) for name, condition in box.items()
            ]
            label = leaf.summary.prediction
            cases.append(
                (
                    chain(tests, " AND "),
                    speller.value(label if tree.schema.classes else float(label)),
                )
            )
            size = _grown(size, cases[-1][0])
    otherwise = _Blend(flat, speller, size).expression() if flat.blends else cases.pop()[1]
    lines = [f"  WHEN {test} THEN {answer}\n" for test, answer in cases]
    return f"CASE\n{''.join(lines)}  ELSE {otherwise}\nEND" if lines else otherwise


def _grown(size: int, text: str) -> int:
    require_within(size + len(text), _MOST_CHARACTERS, "Characters of SQL", _REMEDY)
    return size + len(text)


class _Blend:
    """The sum over leaves of their answers, each times the share of the row that reaches it."""

    def __init__(self, flat: Flat, speller: Speller, size: int) -> None:
        self.flat, self.speller, self.size = flat, speller, size
        self.features = features_by_name(flat.schema)
        self.flags: dict[Membership, str] = {}  # Long lists of levels are tested once, and named.
        self.prefix = "_"
        while any(name.startswith(self.prefix) for name in self.features):
            self.prefix += "_"

    def expression(self) -> str:
        outline, speller, classes = self.flat.outline, self.speller, self.flat.schema.classes
        terms: list[list[str]] = [[] for _ in range(outline.answers.shape[1])]
        for leaf, path in self.leaves():
            reach = chain([self.factor(pieces) for pieces in path.values()], " * ")
            for slot in outline.answers[leaf].nonzero()[0].tolist():
                terms[slot].append(
                    f"{reach} * {speller.number(float(outline.answers[leaf, slot]))}"
                )
                self.size = _grown(self.size, reach)
        require_within(
            max(len(terms), len(self.flags)), _MOST_COLUMNS, "Classes to blend in SQL", _REMEDY
        )
        sums = [chain(parts, "\n      + ") or speller.number(0.0) for parts in terms]
        flags = [
            f"{speller.condition(x, self.features[x.feature])} AS {name}"
            for x, name in self.flags.items()
        ]
        source = f"\n    FROM (SELECT {', '.join(flags)} LIMIT 1) AS unlisted" if flags else ""
        if not classes:
            return f"(SELECT {sums[0]}{source})"
        names = [f"{self.prefix}p{slot}" for slot in range(len(classes))]
        greatest = ("max" if speller.is_sqlite else "greatest") + "({})"
        bar = f"{greatest.format(chain([*names, '0'], ', ', greatest))} * {speller.number(1 - TIE)}"
        choices = "".join(
            f"    WHEN {name} >= {self.prefix}bar THEN {speller.value(label)}\n"
            for name, label in zip(names, classes, strict=True)
        )
        columns = ",\n    ".join(
            f"{total} AS {name}" for total, name in zip(sums, names, strict=True)
        )
        # LIMIT stops the planner from pasting each sum into every place that names it.
        return (
            f"(SELECT CASE\n{choices}  END FROM (SELECT *, {bar} AS {self.prefix}bar FROM (SELECT\n"
            f"    {columns}{source}\n  LIMIT 1) AS blended LIMIT 1) AS compared)"
        )

    def leaves(self) -> Iterator[tuple[int, dict[str, _Pieces]]]:
        """Yield the leaves that a row can reach, with the tests on the way merged by feature."""
        outline = self.flat.outline
        pending: list[tuple[int, dict[str, _Pieces]]] = [(0, {})]
        while pending:
            number, path = pending.pop()
            node = outline.nodes[number]
            if isinstance(node, Leaf):
                yield number, path
                continue
            feature = self.features[node.feature]
            blended = blend_condition(node, feature)
            branches = enumerate(branch_conditions(node, feature), int(outline.first_child[number]))
            for child, condition in reversed(list(branches)):
                pieces = [(condition, 1.0)]
                if node.missing is None and outline.shares[child]:
                    pieces.append((blended, float(outline.shares[child])))
                if feature.name in path:
                    pieces = [
                        (narrowed({feature.name: old}, new)[feature.name], before * share)
                        for old, before in path[feature.name]
                        for new, share in pieces
                    ]
                if pieces := [piece for piece in pieces if not is_impossible(piece[0])]:
                    pending.append((child, {**path, feature.name: pieces}))

    def factor(self, pieces: _Pieces) -> str:
        cases = []
        for condition, share in pieces:
            if (
                isinstance(condition, Membership)
                and condition.negated
                and len(condition.levels) > 8
            ):
                test = self.flags.setdefault(condition, f"{self.prefix}u{len(self.flags)}")
            else:
                test = self.speller.condition(condition, self.features[condition.feature])
            cases.append(f"WHEN {test} THEN {1 if share == 1 else self.speller.number(share)}")
        return f"CASE {' '.join(cases)} ELSE 0 END"
