"""The rules that every tree obeys."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, final

from attrs import frozen

from puretree._errors import BadValueError, brief
from puretree._tree.nodes import Leaf, Node, NodePath, Split, ThresholdSplit, descend, level_groups
from puretree._tree.schema import KINDS, Schema, features_by_name, positions
from puretree._tree.summaries import ClassCounts, Moments, Summary, pooled_moments
from puretree._tree.tree import Tree, require_tree

_CLOSE = 1e-8  # Sums of fractional weights, taken in another order, agree this well.
_HEAVIEST = 1e300  # No sum of weights below this overflows.

_Faults = Iterator[tuple[str, str]]


@final
@frozen(kw_only=True)
class Violation:
    """A broken rule: where, which, and what was found."""

    path: NodePath
    rule: str
    message: str

    def __str__(self) -> str:
        return f"at {self.path}: {self.message} [{self.rule}]"


def check(tree: Tree) -> tuple[Violation, ...]:
    """Return every broken rule; nothing if the tree is valid.

    The rules are `schema` (names, levels and classes are distinct), `summary` (one kind, finite,
    not negative), `prediction` (a heaviest class; an empty node repeats its parent), `feature`
    (known, and of the kind that the split tests), `levels` (known, each listed once), `gap`
    (around the threshold) and `conservation` (children add up to their parent).

    >>> import puretree as pt
    >>> pt.check(pt.cart(pt.datasets.penguins()))
    ()
    """
    return tuple(_violations(tree))


def require_valid(tree: Tree, preface: str) -> None:
    for violation in _violations(tree):
        raise BadValueError(f"{preface}: {violation}")


def _violations(tree: Tree) -> Iterator[Violation]:
    require_tree(tree)
    for message in _schema_faults(tree):
        yield Violation(path=(), rule="schema", message=message)
    rules = _NodeRules(tree.schema)
    path: list[int] = []
    for level, position, _, node in descend(tree.root):
        if level:
            path[level - 1 :] = [position]
        for rule, message in rules.faults(node, is_root=not level):
            yield Violation(path=tuple(path), rule=rule, message=message)


def _repeated(values: Iterable[Any]) -> list[Any]:
    return [value for value, count in Counter(values).items() if count > 1]


def _schema_faults(tree: Tree) -> Iterator[str]:
    schema = tree.schema
    if names := _repeated(feature.name for feature in schema.features):
        yield f"features are repeated: {brief(names)}"
    if classes := _repeated(schema.classes):
        yield f"classes are repeated: {brief(classes)}"
    for feature in schema.features:
        if feature.kind not in KINDS:
            yield f"{feature.name!r} has the unknown kind {feature.kind!r}"
        if feature.levels and feature.kind != "categorical":
            yield f"{feature.name!r} has levels, but is {feature.kind}"
        if feature.time_zone is not None and feature.kind != "datetime":
            yield f"{feature.name!r} has a time zone, but is {feature.kind}"
        if levels := _repeated(feature.levels):
            yield f"levels of {feature.name!r} are repeated: {brief(levels)}"


class _NodeRules:
    """The rules for one node, with the schema indexed once."""

    def __init__(self, schema: Schema) -> None:
        self.classes = positions(schema.classes)
        self.class_count = len(schema.classes)
        self.features = features_by_name(schema)
        self.levels = {feature.name: set(feature.levels) for feature in schema.features}

    def faults(self, node: Node, *, is_root: bool) -> _Faults:
        if not isinstance(node, Leaf):
            yield from self.test_faults(node)
        summary = node.summary
        if fault := self.summary_fault(summary):
            yield "summary", fault
            return
        if is_root and not summary.weight:
            yield "summary", "the root has no weight"
        if isinstance(summary, ClassCounts):
            yield from self.prediction_faults(summary)
        parts = [child.summary for child in node.children]
        if parts and not any(map(self.summary_fault, parts)):
            yield from _family_faults(summary, parts)

    def summary_fault(self, summary: object) -> str | None:
        if isinstance(summary, ClassCounts) and self.class_count:
            if len(summary.weights) != self.class_count:
                return f"{len(summary.weights)} weights stand for {self.class_count} classes"
            if min(summary.weights) < 0 or not sum(summary.weights) < _HEAVIEST:
                return f"weights must be finite and not negative: {brief(summary.weights)}"
        elif isinstance(summary, Moments) and not self.class_count:
            finite = all(map(math.isfinite, (summary.prediction, summary.mean, summary.sse)))
            if not (finite and 0 <= summary.weight < _HEAVIEST and summary.sse >= 0):
                return f"figures must be finite, and weight and sse not negative: {summary}"
        else:
            return f"{type(summary).__name__} does not suit {self.class_count} classes"
        return None

    def prediction_faults(self, counts: ClassCounts) -> _Faults:
        if counts.prediction not in self.classes:
            yield "prediction", f"{counts.prediction!r} is not a class"
        elif counts.weights[self.classes[counts.prediction]] < max(counts.weights) * (1 - _CLOSE):
            yield "prediction", f"{counts.prediction!r} is not a heaviest class"

    def test_faults(self, split: Split) -> _Faults:
        feature = self.features.get(split.feature)
        if feature is None:
            yield "feature", f"{split.feature!r} is not in the schema"
        elif isinstance(split, ThresholdSplit) == (feature.kind == "categorical"):
            yield "feature", f"{type(split).__name__} cannot test {feature.kind} {feature.name!r}"
        elif isinstance(split, ThresholdSplit):
            gap = split.gap
            if gap is not None and not (
                len(gap) == 2 and -math.inf < gap[0] <= split.threshold < gap[1] < math.inf
            ):
                yield "gap", f"{gap} does not lie around the threshold {split.threshold}"
        else:
            listed = [level for group in level_groups(split) for level in group]
            if unknown := [level for level in listed if level not in self.levels[feature.name]]:
                yield "levels", f"{feature.name!r} has no level {brief(unknown)}"
            if twice := _repeated(listed):
                yield "levels", f"levels are listed twice: {brief(twice)}"


def _family_faults(summary: Summary, parts: list[Any]) -> _Faults:
    for position, part in enumerate(parts):
        if not part.weight and part.prediction != summary.prediction:
            yield "prediction", f"child {position} is empty, so must predict as its parent does"
    weight = summary.weight
    if isinstance(summary, ClassCounts):
        totals = tuple(map(sum, zip(*(part.weights for part in parts), strict=True)))
        if totals != summary.weights and math.dist(totals, summary.weights) > _CLOSE * weight:
            yield "conservation", f"children weigh {brief(totals)}, not {brief(summary.weights)}"
        return
    pooled = pooled_moments(parts)
    spread = math.sqrt(summary.sse / (weight or 1.0))
    # A stored mean is off by its last digit, which matters beside a large offset.
    slack = _CLOSE * spread + 8 * sys.float_info.epsilon * abs(summary.mean) + 1e-150
    if not (
        abs(pooled.weight - weight) <= _CLOSE * weight
        and (not weight or abs(pooled.mean - summary.mean) <= slack)
        and abs(pooled.sse - summary.sse) <= 4 * weight * slack * (spread + slack)
    ):
        yield "conservation", f"children pool to {pooled}, not {summary}"
