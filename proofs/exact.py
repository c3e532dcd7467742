"""What the model is told of a tree, worked out in exact arithmetic and without puretree's help."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from functools import cache
from typing import Any

import puretree as pt

Cost = Callable[[pt.NodePath], Fraction]
Row = Mapping[str, Any]


def weight(tree: pt.Tree[Any], path: pt.NodePath) -> Fraction:
    return Fraction(pt.node_at(tree, path).summary.weight)


def errors(tree: pt.Tree[Any], path: pt.NodePath) -> Fraction:
    counts = pt.node_at(tree, path).summary
    by_class = zip(tree.schema.classes, counts.weights, strict=True)
    return sum((Fraction(w) for label, w in by_class if label != counts.prediction), Fraction())


def unit_risk(tree: pt.Tree[Any], risk: str) -> Cost:
    @cache
    def cost(path: pt.NodePath) -> Fraction:
        summary = pt.node_at(tree, path).summary
        if risk == "squared_error":
            return Fraction(summary.sse)
        if risk == "gini":
            weights = [Fraction(w) for w in summary.weights if w]
            return sum((w * (1 - w / sum(weights)) for w in weights), Fraction())
        return errors(tree, path)

    whole = weight(tree, ())
    return lambda path: cost(path) / whole


def as_number(value: Any) -> float:
    if not isinstance(value, date):
        return float(value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    since_epoch = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return since_epoch / timedelta(microseconds=1)


def branch(node: pt.Node[Any], row: Row) -> int | None:
    """Return the child that `row` goes to, or None if it goes to all of them."""
    assert not isinstance(node, pt.Leaf)
    value = row[node.feature]
    if isinstance(node, pt.ThresholdSplit):
        number = math.nan if value is None else as_number(value)
        return node.missing if math.isnan(number) else int(number > node.threshold)
    groups = [[v] for v in node.values] if isinstance(node, pt.DiscreteSplit) else node.subsets
    return next((i for i, group in enumerate(groups) if value in group), node.missing)


def held_out_loss(
    tree: pt.Tree[Any], rows: Sequence[Row], labels: Sequence[Any]
) -> dict[pt.NodePath, Fraction]:
    losses: dict[pt.NodePath, Fraction] = defaultdict(Fraction)

    def send(row: Row, label: Any, path: pt.NodePath, share: Fraction) -> None:
        node = pt.node_at(tree, path)
        if isinstance(node.summary, pt.Moments):
            losses[path] += share * (Fraction(label) - Fraction(node.summary.prediction)) ** 2
        else:
            losses[path] += share * (label != node.summary.prediction)
        if not node.children:
            return
        if (chosen := branch(node, row)) is not None:
            send(row, label, (*path, chosen), share)
            return
        weights = [Fraction(child.summary.weight) for child in node.children]
        if not any(weights):  # Empty children all predict as their parent, so any shares will do.
            weights = [Fraction(1) for _ in weights]
        for i, child_weight in enumerate(weights):
            send(row, label, (*path, i), share * child_weight / sum(weights))

    for row, label in zip(rows, labels, strict=True):
        send(row, label, (), Fraction(1))
    return losses
