"""Why a row gets its prediction."""

import math
from typing import Any, final

from attrs import field, frozen

from puretree._data.mistakes import warn_of_unseen
from puretree._predict.answers import predict_encoded
from puretree._predict.flat import flat_of
from puretree._predict.old_routing import BLEND, branch_of
from puretree._predict.router import encoded_row
from puretree._tree.cells import plain
from puretree._tree.cuts import word_value
from puretree._tree.nodes import Leaf, NodePath, Split, ThresholdSplit, level_groups
from puretree._tree.schema import Feature
from puretree._tree.tree import Tree
from puretree._tree.wording import (
    KNOWN,
    MISSING,
    OR_MISSING,
    one_line,
    word_branches,
    word_label,
    word_share,
)

_MOST_LEAVES_WORDED = 6


@final
@frozen(kw_only=True)
class Decision:
    """A test that a row met: the split at `path`, the row's `value` and the `branch` it took.

    `branch` is `None` where the row was blended over all of them.
    """

    path: NodePath
    feature: str
    value: Any
    branch: int | None
    text: str

    def __str__(self) -> str:
        return self.text


@final
@frozen(kw_only=True)
class Explanation:
    """The `tests` that a row met, and the `leaves` that it reached, as `(path, share)`."""

    tests: tuple[Decision, ...]
    leaves: tuple[tuple[NodePath, float], ...]
    prediction: Any
    _conclusion: str = field(repr=False, alias="conclusion")

    @property
    def values(self) -> dict[str, Any]:
        """The row's value for each feature that was tested."""
        return {test.feature: test.value for test in self.tests}

    def __str__(self) -> str:
        *others, last = dict.fromkeys(map(str, self.tests)) or ["the tree has no tests"]
        reasons = f"{', '.join(others)} and {last}" if others else last
        return one_line(f"Because {reasons}, {self._conclusion}.")


def explain(tree: Tree, row: Any) -> Explanation:
    """Trace one row, a mapping or a sequence, down the tree. The result prints as a sentence.

    >>> import puretree as pt
    >>> tree = pt.cart(pt.datasets.penguins(), max_depth=1)
    >>> print(pt.explain(tree, {"flipper_length_mm": 215}))
    Because flipper_length_mm = 215 (> 206), species is predicted to be Gentoo.
    """
    flat = flat_of(tree)
    routes, outline, cells = flat.routes, flat.outline, flat.reader.cells(row)
    unseen: dict[str, list[Any]] = {}
    values = [math.nan] * len(cells)
    tests, leaves, parts = [], [], []
    pending: list[tuple[int, NodePath, float]] = [(0, (), 1.0)]
    while pending:
        number, path, share = pending.pop()
        node, column, first = (
            outline.nodes[number],
            routes.columns[number],
            routes.first_child[number],
        )
        if isinstance(node, Leaf):
            leaves.append((path, share))
            parts.append((share, node.summary.prediction))
            continue
        values[column] = value = flat.reader.encode(cells[column], column, unseen)
        branch = int(branch_of(routes, number, value))
        if branch == BLEND:
            shares = outline.shares[first : first + len(node.children)].tolist()
            pending += [(first + i, (*path, i), share * x) for i, x in enumerate(shares) if x][::-1]
        else:
            pending.append((first + branch, (*path, branch), share))
        cell, taken = plain(cells[column]), None if branch == BLEND else branch
        text = _word_decision(node, flat.needed[column], cell, value, taken)
        tests.append(Decision(path=path, feature=node.feature, value=cell, branch=taken, text=text))
    warn_of_unseen(unseen)
    prediction = predict_encoded(tree, encoded_row(tree, values)).item()
    conclusion = (
        f"{word_label(tree.schema.target)} is predicted to be {_word_answer(tree, prediction)}"
    )
    if len(parts) > 1:
        parts.sort(key=lambda part: -part[0])
        worded = [
            f"{word_share(x)} {_word_answer(tree, y)}" for x, y in parts[:_MOST_LEAVES_WORDED]
        ]
        more = ", ..." if len(parts) > len(worded) else ""
        conclusion += f", blending {len(parts)} leaves ({', '.join(worded)}{more})"
    return Explanation(
        tests=tuple(tests), leaves=tuple(leaves), prediction=prediction, conclusion=conclusion
    )


def _word_answer(tree: Tree, prediction: Any) -> str:
    return (
        word_label(prediction)
        if tree.schema.classes
        else f"{prediction:.6g}"
        if abs(prediction) < 1e5
        else f"{prediction:.1f}"
    )


def _word_decision(
    split: Split, feature: Feature, cell: Any, value: float, branch: int | None
) -> str:
    name, is_ordered = word_label(feature.name), isinstance(split, ThresholdSplit)
    if cell is None:
        fact = f"{name} {MISSING}"
    else:
        fact = f"{name} = {word_value(value, feature) if is_ordered else word_label(cell)}"
    is_listed = not math.isnan(value) and (
        isinstance(split, ThresholdSplit)
        or any(feature.levels[int(value)] in group for group in level_groups(split))
    )
    remark = "" if is_listed or cell is None else "not seen here in training, so "
    if branch is None:
        return f"{fact} ({remark}every branch is followed)"
    test = word_branches(split, feature, value=value, most=8)[branch].removesuffix(OR_MISSING)
    if test in (MISSING, KNOWN) and not remark:
        return fact if cell is None else f"{fact} (not missing)"
    if not is_listed:
        return f"{fact} ({remark}treated as {test.removeprefix('= ').removeprefix('is ')})"
    return fact if test.startswith("= ") else f"{fact} ({test})"
