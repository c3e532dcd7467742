"""Slow, obvious versions of the grower's search, of routing and of pruning."""

import itertools
import math
from collections import Counter, namedtuple
from fractions import Fraction

import puretree as pt

Row = namedtuple("Row", "x y weight")


def rows_of(data):
    return [
        Row(*row) for row in zip(data.rows(), data.y.tolist(), data.weights.tolist(), strict=True)
    ]


def weight(rows):
    return sum(row.weight for row in rows)


def cost(rows, criterion):
    """Weight times impurity."""
    if not rows:
        return 0.0
    total = weight(rows)
    if criterion == "squared_error":
        mean = sum(row.weight * row.y for row in rows) / total
        return sum(row.weight * (row.y - mean) ** 2 for row in rows)
    by_class = Counter()
    for row in rows:
        by_class[row.y] += row.weight
    shares = [part / total for part in by_class.values()]
    return total * sum(p * (1 - p) if criterion == "gini" else -p * math.log2(p) for p in shares)


def gain(parts, criterion):
    whole = [row for part in parts for row in part]
    return cost(whole, criterion) - sum(cost(part, criterion) for part in parts)


def _groups(rows, name):
    known = sorted({row.x[name] for row in rows} - {None})
    groups = [[row for row in rows if row.x[name] == value] for value in known]
    return groups, [row for row in rows if row.x[name] is None]


def _joined(groups):
    return [row for group in groups for row in group]


def binary_splits(rows, feature):
    """Every way that CART may part the rows."""
    groups, missing = _groups(rows, feature.name)
    if feature.kind == "categorical":
        groups.append(missing)
        for sides in itertools.product([0, 1], repeat=len(groups)):
            yield [
                _joined(g for g, at in zip(groups, sides, strict=True) if at == side)
                for side in (0, 1)
            ]
    else:
        for count in range(1, len(groups) + 1):
            low, high = _joined(groups[:count]), _joined(groups[count:])
            yield [low, high + missing]
            yield [low + missing, high]


def known_splits(rows, feature):
    """Every way that ID3 may part the rows whose value is known."""
    groups, _ = _groups(rows, feature.name)
    if feature.kind == "categorical":
        return [groups]
    return [[_joined(groups[:count]), _joined(groups[count:])] for count in range(1, len(groups))]


def branch(node, value):
    if value is None:
        return node.missing
    if isinstance(node, pt.ThresholdSplit):
        if hasattr(value, "year"):
            epoch = value.replace(1970, 1, 1, 0, 0, 0, 0)
            offset = value.utcoffset() or epoch - epoch
            value = (value - epoch - offset) / value.resolution
        return int(value > node.threshold)
    groups = node.subsets if isinstance(node, pt.BinarySubsetSplit) else zip(node.values)
    return next((i for i, group in enumerate(groups) if value in group), node.missing)


def arrivals(node, x, share=Fraction(1), path=()):
    """Yield `(path, node, share)` for every node that a row passes."""
    yield path, node, share
    if node.children:
        taken = branch(node, x[node.feature])
        for i, child in enumerate(node.children):
            part = (
                Fraction(child.summary.weight) / Fraction(node.summary.weight)
                if taken is None
                else taken == i
            )
            if part:
                yield from arrivals(child, x, share * part, (*path, i))


def rows_by_path(tree, data):
    found = {path: [] for path, _ in pt.walk(tree)}
    for row in rows_of(data):
        for path, _, share in arrivals(tree.root, row.x):
            found[path].append(row._replace(weight=row.weight * float(share)))
    return found


def is_blended(tree, x):
    return any(
        node.children and branch(node, x[node.feature]) is None
        for _, node, _ in arrivals(tree.root, x)
    )


def prunings(node):
    yield pt.Leaf(summary=node.summary)
    if node.children:
        for children in itertools.product(*map(prunings, node.children)):
            yield pt.with_children(node, children)


def risk(summary, classes, name):
    if isinstance(summary, pt.Moments):
        return Fraction(summary.sse)
    weights = [Fraction(x) for x in summary.weights]
    if name == "gini":
        return sum(weights) - sum(x * x for x in weights) / (sum(weights) or 1)
    return sum(weights) - weights[classes.index(summary.prediction)]


def held_out_loss(root, data):
    """Charge each row to each leaf by its share."""
    total = Fraction(0)
    for row in rows_of(data):
        for _, node, share in arrivals(root, row.x):
            if not node.children:
                guess = node.summary.prediction
                is_class = isinstance(node.summary, pt.ClassCounts)
                loss = guess != row.y if is_class else (Fraction(guess) - Fraction(row.y)) ** 2
                total += Fraction(row.weight) * share * loss
    return total
