"""Where two trees disagree."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, final

import attrs
from attrs import field, frozen

from puretree._errors import BadTypeError, BadValueError
from puretree._tree.conditions import (
    Box,
    Condition,
    Interval,
    Membership,
    all_hold,
    branch_conditions,
    narrowed,
    other_levels,
    word_conditions,
)
from puretree._tree.nodes import Leaf, Node, Split, ThresholdSplit, level_groups
from puretree._tree.schema import Feature, features_by_name
from puretree._tree.times import from_micros, to_micros
from puretree._tree.tree import Tree, classifies
from puretree._tree.wording import one_line, word_label

_NOTHING = object()


@final
@frozen(kw_only=True)
class Region:
    """Rows that meet `conditions` get `predictions[0]` from one tree and `[1]` from the other."""

    conditions: tuple[Condition, ...]
    predictions: tuple[Any, Any]
    _witness: tuple[tuple[str, Any], ...] = field(repr=False, alias="witness")

    @property
    def witness(self) -> dict[str, Any]:
        """One such row, with a value for every feature."""
        return dict(self._witness)

    def matches(self, row: Mapping[Any, Any]) -> bool:
        """Say whether a row lies in the region."""
        return all_hold(self.conditions, row)

    def __str__(self) -> str:
        return f"{word_conditions(self.conditions)}: " + one_line(
            " -> ".join(map(word_label, self.predictions))
        )


def diff(a: Tree, b: Tree) -> tuple[Region, ...]:
    """Return the regions, which do not overlap, where two trees predict differently.

    It is exact for rows that neither tree blends, and empty if the trees agree on them all.

    >>> import puretree as pt
    >>> tree = pt.id3(pt.datasets.fish())
    >>> (region,) = pt.diff(tree, pt.prune_at(tree, (1,)))
    >>> print(region, region.witness)
    if no surfacing = 1 and flippers = 0: no -> yes {'no surfacing': 1, 'flippers': 0}
    """
    if classifies(a) != classifies(b):
        raise BadTypeError("diff needs two classification trees or two regression trees.")
    features = _common_features(a, b)
    anything = {name: _example(None, feature) for name, feature in features.items()}
    router, regions = _Router(features), []
    pending: list[tuple[Node, Node, Box]] = [(a.root, b.root, {})]
    while pending:
        left, right, box = pending.pop()
        if left is right:
            continue
        # Both trees go down together, so that a test they share is settled at once.
        if not isinstance(left, Leaf):
            for child, smaller in reversed(list(router.branches(left, box))):
                pending.append((child, router.settled(right, smaller), smaller))
        elif not isinstance(right, Leaf):
            pending += [(left, *branch) for branch in router.branches(right, box)][::-1]
        elif (predictions := (left.summary.prediction, right.summary.prediction))[0] != predictions[
            1
        ]:
            witness = anything | {name: _example(box[name], features[name]) for name in box}
            regions.append(
                Region(
                    conditions=tuple(box.values()),
                    predictions=predictions,
                    witness=tuple(witness.items()),
                )
            )
    return tuple(regions)


class _Router:
    """Sends boxes through splits. Each is indexed once, for it may have many branches."""

    def __init__(self, features: dict[str, Feature]) -> None:
        self.features = features
        self.indexed: dict[int, tuple[list[Condition], dict[Any, int]]] = {}

    def index(self, split: Split) -> tuple[list[Condition], dict[Any, int]]:
        feature = self.features[split.feature]
        if isinstance(split, ThresholdSplit):
            # Two trees' cuts often lie in one gap, so they are printed in full.
            return branch_conditions(attrs.evolve(split, gap=None), feature), {}
        branch_of = {x: branch for branch, group in enumerate(level_groups(split)) for x in group}
        return branch_conditions(split, feature), branch_of

    def branches(self, split: Split, box: Box) -> Iterator[tuple[Node, Box]]:
        """Yield the children that some row of the box reaches, each with its part of the box."""
        if id(split) not in self.indexed:
            self.indexed[id(split)] = self.index(split)
        (conditions, branch_of), known = self.indexed[id(split)], box.get(split.feature)
        candidates: Iterable[int] = range(len(conditions))
        if isinstance(known, Membership) and not known.negated:
            taken = {branch_of.get(level, split.missing) for level in known.levels}
            candidates = sorted(branch for branch in taken if branch is not None)
        for branch in candidates:
            smaller = narrowed(box, conditions[branch])
            if _example(smaller[split.feature], self.features[split.feature]) is not _NOTHING:
                yield split.children[branch], smaller

    def settled(self, node: Node, box: Box) -> Node:
        """Pass the tests whose outcome the box already decides."""
        while not isinstance(node, Leaf) and node.feature in box:
            reached = list(self.branches(node, box))
            if len(reached) != 1 or reached[0][1][node.feature] != box[node.feature]:
                break
            node = reached[0][0]
        return node


def _common_features(a: Tree, b: Tree) -> dict[str, Feature]:
    """Describe the features of both trees, with the levels of both."""
    features = features_by_name(a.schema)
    if odd := sorted(features.keys() ^ features_by_name(b.schema).keys()):
        raise BadValueError(
            f"diff needs trees over the same features, but only one has {odd[0]!r}."
        )
    for theirs in b.schema.features:
        ours = features[theirs.name]
        if (ours.kind, ours.time_zone is None) != (theirs.kind, theirs.time_zone is None):
            raise BadValueError(
                f"diff needs trees over the same features, but {ours.name!r} differs in kind "
                f"({ours.kind}, {theirs.kind}) or in having a time zone."
            )
        levels = tuple(dict.fromkeys(ours.levels + theirs.levels))
        features[ours.name] = attrs.evolve(
            ours, levels=levels, has_missing=ours.has_missing or theirs.has_missing
        )
    return features


def _example(condition: Condition | None, feature: Feature) -> Any:
    """Return a cell that meets a condition, missing only if it must be; else `_NOTHING`."""
    if isinstance(condition, Membership):
        if condition.negated:
            return next(iter(other_levels(condition, feature)), None)
        return next(iter(condition.levels), _NOTHING)
    if feature.kind == "categorical":
        return next(iter(feature.levels), None)
    low, high = (condition.low, condition.high) if condition else (-math.inf, math.inf)
    if low < high:
        is_dated = feature.kind == "datetime"
        above = low + (86_400e6 if is_dated else 1) if low > -math.inf else 0.0
        for number in (high, above, math.nextafter(low, math.inf)):
            if math.isfinite(number):
                cell = from_micros(number, feature.time_zone) if is_dated else number
                if low < (number if isinstance(cell, float) else to_micros(cell)) <= high:
                    return cell
    return None if isinstance(condition, Interval) and condition.missing else _NOTHING
