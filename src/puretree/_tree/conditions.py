"""What the tests on a path say about one feature, merged."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias, final

from attrs import field, frozen

from puretree._data.tables import named_cells
from puretree._errors import BadTypeError, BadValueError
from puretree._tree.cells import as_level, level_key, ordered_value, plain
from puretree._tree.cuts import Cut, word_cut
from puretree._tree.nodes import Leaf, Node, Split, ThresholdSplit, level_groups
from puretree._tree.schema import Feature, features_by_name
from puretree._tree.summaries import S
from puretree._tree.tree import Tree
from puretree._tree.wording import KNOWN, MISSING, OR_MISSING, one_line, word_label, word_levels

_Gap: TypeAlias = tuple[float, float] | None


@final
@frozen(kw_only=True)
class Interval:
    """`low < feature <= high`, or a missing value if `missing`. An infinite end is no limit.

    The ends are exact (for datetimes, in microseconds), though they print as short cuts.
    """

    feature: str
    low: float
    high: float
    missing: bool
    _spec: Feature = field(repr=False, alias="spec")
    _gaps: tuple[_Gap, _Gap] = field(repr=False, eq=False, alias="gaps")

    def holds(self, value: Any) -> bool:
        """Say whether a cell meets the condition."""
        number = ordered_value(plain(value), self._spec)
        if math.isnan(number):
            return self.missing
        return (self.low < number or self.low == -math.inf) and number <= self.high

    def __str__(self) -> str:
        name, spec = word_label(self.feature), self._spec
        if self.low >= self.high:
            return f"{name} {MISSING}" if self.missing else f"{name} is impossible"
        low = self.low > -math.inf and word_cut(Cut(self.low, self._gaps[0]), spec)
        high = self.high < math.inf and word_cut(Cut(self.high, self._gaps[1]), spec)
        if not (low or high):
            return f"{name} is anything" if self.missing else f"{name} {KNOWN}"
        test = (
            f"{low} < {name} <= {high}"
            if low and high
            else f"{name} > {low}"
            if low
            else f"{name} <= {high}"
        )
        return test + (OR_MISSING if self.missing and spec.has_missing else "")


@final
@frozen(kw_only=True)
class Membership:
    """`feature` is one of `levels` or, if `negated`, anything else: missing and unseen included."""

    feature: str
    levels: tuple[Any, ...]
    negated: bool
    _spec: Feature = field(repr=False, alias="spec")

    def holds(self, value: Any) -> bool:
        """Say whether a cell meets the condition."""
        cell = plain(value)
        listed = cell is not None and level_key(as_level(cell)) in map(level_key, self.levels)
        return listed != self.negated

    def __str__(self) -> str:
        name, spec = word_label(self.feature), self._spec
        if not self.negated:
            return f"{name} {word_levels(self.levels)}" if self.levels else f"{name} is impossible"
        if not self.levels:
            return f"{name} is anything"
        others = other_levels(self, spec)
        is_shorter = len(others) <= max(len(self.levels), 3)
        test = word_levels(others) if is_shorter else word_levels(self.levels, negated=True)
        return f"{name} {test}" + (OR_MISSING if others and spec.has_missing else "")


Condition: TypeAlias = Interval | Membership
Box: TypeAlias = dict[str, Condition]


def other_levels(condition: Membership, feature: Feature) -> list[Any]:
    listed = set(condition.levels)
    return [level for level in feature.levels if level not in listed]


def branch_conditions(split: Split, feature: Feature) -> list[Condition]:
    """Return the condition on which a whole row takes each branch."""
    name = split.feature
    if isinstance(split, ThresholdSplit):
        cut, gap = split.threshold, split.gap
        return [
            Interval(
                feature=name,
                low=-math.inf,
                high=cut,
                missing=split.missing == 0,
                spec=feature,
                gaps=(None, gap),
            ),
            Interval(
                feature=name,
                low=cut,
                high=math.inf,
                missing=split.missing == 1,
                spec=feature,
                gaps=(gap, None),
            ),
        ]
    groups = list(level_groups(split))
    if (default := split.missing) is not None:
        groups[default] = tuple(x for i, group in enumerate(groups) if i != default for x in group)
    return [
        Membership(feature=name, levels=group, negated=branch == default, spec=feature)
        for branch, group in enumerate(groups)
    ]


def blend_condition(split: Split, feature: Feature) -> Condition:
    """Return the condition on which a split has no branch of its own for a row."""
    if isinstance(split, ThresholdSplit):
        return Interval(
            feature=feature.name,
            low=math.inf,
            high=math.inf,
            missing=True,
            spec=feature,
            gaps=(None, None),
        )
    listed = tuple(level for group in level_groups(split) for level in group)
    return Membership(feature=feature.name, levels=listed, negated=True, spec=feature)


def narrowed(box: Box, condition: Condition) -> Box:
    """Return a box with one more condition."""
    old = box.get(condition.feature)
    if isinstance(old, Interval) and isinstance(condition, Interval):
        lower = max(old, condition, key=lambda interval: interval.low)
        upper = min(old, condition, key=lambda interval: interval.high)
        condition = Interval(
            feature=old.feature,
            low=lower.low,
            high=upper.high,
            missing=old.missing and condition.missing,
            spec=old._spec,
            gaps=(lower._gaps[0], upper._gaps[1]),
        )
    elif isinstance(old, Membership) and isinstance(condition, Membership):
        first, second = sorted((old, condition), key=lambda membership: membership.negated)
        if first.negated:
            levels = tuple(dict.fromkeys(first.levels + second.levels))
        else:
            listed = set(second.levels)
            levels = tuple(level for level in first.levels if (level in listed) != second.negated)
        condition = Membership(
            feature=old.feature, levels=levels, negated=first.negated, spec=old._spec
        )
    return {**box, condition.feature: condition}


def is_impossible(condition: Condition) -> bool:
    if isinstance(condition, Interval):
        return condition.low >= condition.high and not condition.missing
    return not (condition.levels or condition.negated)


def leaf_boxes(tree: Tree[S]) -> Iterator[tuple[list[int], Leaf[S], Box]]:
    """Yield each leaf from left to right, with its path (valid until the next) and conditions."""
    features = features_by_name(tree.schema)
    path: list[int] = []
    pending: list[tuple[int, int, Node[S], Box]] = [(0, 0, tree.root, {})]
    while pending:
        level, position, node, box = pending.pop()
        if level:
            path[level - 1 :] = [position]
        if isinstance(node, Leaf):
            yield path, node, box
        else:
            conditions = branch_conditions(node, features[node.feature])
            for branch in reversed(range(len(conditions))):
                pending.append(
                    (level + 1, branch, node.children[branch], narrowed(box, conditions[branch]))
                )


def all_hold(conditions: Iterable[Condition], row: Mapping[Any, Any]) -> bool:
    if (named := named_cells(row)) is None:
        raise BadTypeError(f"The row must map names to values, not be a {type(row).__name__}.")
    cells = {str(name): value for name, value in named.items()}
    try:
        return all(condition.holds(cells[condition.feature]) for condition in conditions)
    except KeyError as error:
        raise BadValueError(f"The row has no {error}. Give None for a missing value.") from None


def word_conditions(conditions: Iterable[Condition]) -> str:
    texts = [one_line(str(condition)) for condition in conditions]
    if len(texts) > 1:
        texts = [f"({text})" if text.endswith(OR_MISSING) else text for text in texts]
    return f"if {' and '.join(texts)}" if texts else "always"
