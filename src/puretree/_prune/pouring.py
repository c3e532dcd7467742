"""Kernels for error-based pruning: sending training rows down again, and estimating errors."""

import math
from typing import NamedTuple

from puretree._arrays import Floats, Ints
from puretree._predict.old_routing import BLEND, Routes, branch_of

NO_ROOM = -1.0


class Sample(NamedTuple):
    """The training data, and how pessimistic to be."""

    cells: Floats
    classes: Ints
    confidence: float
    z: float  # The normal quantile of 1 - confidence.


class Pile(NamedTuple):
    """Weighted rows, stacked in runs. Branches are worked out in `branches` and `known`."""

    ids: Ints
    weights: Floats
    branches: Ints
    starts: Ints  # Each node's run.
    ends: Ints
    known: Floats


class Seen(NamedTuple):
    """What each node had when it was last pruned."""

    sizes: Ints
    weights: Floats
    estimates: Floats


def added_errors(weight: float, errors: float, sample: Sample) -> float:
    """Return C4.5's upper confidence limit on a leaf's errors, less the errors seen."""
    if errors >= 1:
        return _normal_limit(weight, errors, sample.z)
    faultless = weight * (1 - math.exp(math.log(sample.confidence) / weight))
    return faultless + errors * (_normal_limit(weight, 1.0, sample.z) - faultless)


def _normal_limit(weight: float, errors: float, z: float) -> float:
    if errors + 0.5 >= weight:
        return max(weight - errors, 0.0)
    rate, square = (errors + 0.5) / weight, z * z / weight
    spread = z * math.sqrt((rate - rate * rate + square / 4) / weight)
    return weight * (rate + square / 2 + spread) / (1 + square) - errors


def leaf_estimate(sample: Sample, pile: Pile, node: int, counts: Floats) -> float:
    """Weigh the classes of a node's run into `counts`, and estimate its errors as a leaf."""
    for slot in range(len(counts)):
        counts[slot] = 0.0
    for place in range(pile.starts[node], pile.ends[node]):
        counts[sample.classes[pile.ids[place]]] += pile.weights[place]
    weight = most = 0.0
    for count in counts:
        weight, most = weight + count, max(most, count)
    return weight - most + added_errors(weight, weight - most, sample) if weight else 0.0


def deal(routes: Routes, sample: Sample, pile: Pile, node: int, top: int) -> bool:
    """Stack runs for a split's children from `top`, in order. Return whether there was room."""
    first, arity = routes.first_child[node], routes.arity[node]
    line, shared, known = sample.cells[routes.columns[node]], 0, 0.0
    for child in range(first, first + arity):
        pile.ends[child], pile.known[child] = 0, 0.0
    for place in range(pile.starts[node], pile.ends[node]):
        pile.branches[place] = branch = branch_of(routes, node, line[pile.ids[place]])
        if branch == BLEND:
            shared += 1
        else:
            pile.ends[first + branch] += 1
            pile.known[first + branch] += pile.weights[place]
            known += pile.weights[place]
    for child in range(first, first + arity):
        pile.known[child] = pile.known[child] / known if known else 1 / arity  # Now its share.
        size = pile.ends[child] + (shared if pile.known[child] else 0)
        pile.starts[child] = pile.ends[child] = top
        top += size
    if top > len(pile.ids):
        return False
    for place in range(pile.starts[node], pile.ends[node]):
        if pile.branches[place] != BLEND:
            _append(pile, first + pile.branches[place], place, 1.0)
            continue
        for child in range(first, first + arity):
            if pile.known[child]:
                _append(pile, child, place, pile.known[child])
    return True


def _append(pile: Pile, node: int, place: int, share: float) -> None:
    end = pile.ends[node]
    pile.ids[end], pile.weights[end] = pile.ids[place], pile.weights[place] * share
    pile.ends[node] = end + 1


def pour(
    routes: Routes,
    sample: Sample,
    pile: Pile,
    seen: Seen,
    root: int,
    top: int,
    stack: Ints,
    counts: Floats,
) -> float:
    """Estimate the errors of a pruned subtree, on the larger run that its root has been given."""
    estimate, stack[0], pending = 0.0, root, 1
    while pending:
        pending -= 1
        node = stack[pending]
        if _is_as_seen(pile, seen, node):
            estimate += seen.estimates[node]
        elif not routes.arity[node]:
            estimate += leaf_estimate(sample, pile, node, counts)
        elif deal(routes, sample, pile, node, top if node == root else pile.ends[node]):
            for child in range(
                routes.first_child[node], routes.first_child[node] + routes.arity[node]
            ):
                stack[pending] = child
                pending += 1
        else:
            return NO_ROOM
    return estimate


def run_weight(pile: Pile, node: int) -> float:
    weight = 0.0
    for place in range(pile.starts[node], pile.ends[node]):
        weight += pile.weights[place]
    return weight


def _is_as_seen(pile: Pile, seen: Seen, node: int) -> bool:
    """Rows are only ever added, so as many rows of the same weight are the same rows."""
    if pile.ends[node] - pile.starts[node] != seen.sizes[node]:
        return False
    return bool(abs(run_weight(pile, node) - seen.weights[node]) <= 1e-13 * seen.weights[node])
