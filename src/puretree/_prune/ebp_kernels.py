"""Kernels for error-based pruning: sending training rows down again, and estimating errors.

A *place* is the number of a node in the unpruned tree. Raising puts another node's split there.
"""

import math
from typing import NamedTuple

from puretree._arrays import Floats, Ints
from puretree._predict.routing import Block, Routes, step

NO_ROOM = -1.0


class Training(NamedTuple):
    """The training rows, and how to estimate errors on them."""

    block: Block
    classes: Ints
    costs: Floats  # By actual and predicted class; empty if every error costs 1.
    prices: Floats  # The mean cost of an error, by predicted class.
    confidence: float
    z: float  # The normal quantile of 1 - confidence.


class Places(NamedTuple):
    """The tree as it is being pruned. The last three are as of each place's latest pruning."""

    routes: Routes
    splits: Ints  # The node whose split is at each place; -1 at a leaf.
    sizes: Ints
    weights: Floats
    estimates: Floats


class Runs(NamedTuple):
    """A stack of weighted rows, in which each place on the current path has a run."""

    ids: Ints
    weights: Floats
    targets: Ints  # Scratch: the child that each row goes to.
    starts: Ints  # By place, as are the next two.
    ends: Ints
    shares: Floats  # Scratch: the part of a blended row that a child gets.


def added_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """Return C4.5's upper confidence limit on a leaf's errors, less the errors seen."""
    if errors >= 1:
        return _normal_limit(weight, errors, z)
    faultless = weight * (1 - math.exp(math.log(confidence) / weight))
    return faultless + errors * (_normal_limit(weight, 1.0, z) - faultless)


def _normal_limit(weight: float, errors: float, z: float) -> float:
    if errors + 0.5 >= weight:
        return max(weight - errors, 0.0)
    rate, square = (errors + 0.5) / weight, z * z / weight
    spread = z * math.sqrt((rate - rate * rate + square / 4) / weight)
    return weight * (rate + square / 2 + spread) / (1 + square) - errors


def leaf_estimate(training: Training, runs: Runs, place: int, counts: Floats) -> float:
    """Weigh the classes of a place's run into `counts`, and estimate its cost as a leaf."""
    for slot in range(len(counts)):
        counts[slot] = 0.0
    for at in range(runs.starts[place], runs.ends[place]):
        counts[training.classes[runs.ids[at]]] += runs.weights[at]
    weight, least, label = 0.0, math.inf, 0
    for count in counts:
        weight += count
    if not weight:
        return 0.0
    for guess in range(len(counts)):
        cost = 0.0 if len(training.costs) else weight - counts[guess]
        for actual in range(len(training.costs)):
            cost += counts[actual] * training.costs[actual, guess]
        if cost < least:
            least, label = cost, guess
    added = added_errors(weight, weight - counts[label], training.confidence, training.z)
    return float(least + training.prices[label] * added)


def partition(training: Training, places: Places, runs: Runs, place: int, top: int) -> bool:
    """Stack runs for a split's children from `top`, in order. Return whether there was room."""
    split, ends = places.splits[place], places.routes.ends
    child, arity, blended, known = split + 1, 0, 0, 0.0
    while child < ends[split]:
        runs.ends[child], runs.shares[child] = 0, 0.0
        child, arity = ends[child], arity + 1
    for at in range(runs.starts[place], runs.ends[place]):
        runs.targets[at] = child = step(places.routes, training.block, runs.ids[at], split)
        if child == split:
            blended += 1
        else:
            runs.ends[child] += 1
            runs.shares[child] += runs.weights[at]
            known += runs.weights[at]
    child = split + 1
    while child < ends[split]:
        runs.shares[child] = runs.shares[child] / known if known else 1 / arity
        size = runs.ends[child] + (blended if runs.shares[child] else 0)
        runs.starts[child] = runs.ends[child] = top
        child, top = ends[child], top + size
    if top > len(runs.ids):
        return False
    for at in range(runs.starts[place], runs.ends[place]):
        if runs.targets[at] != split:
            _append(runs, runs.targets[at], at, 1.0)
            continue
        child = split + 1
        while child < ends[split]:
            if runs.shares[child]:
                _append(runs, child, at, runs.shares[child])
            child = ends[child]
    return True


def _append(runs: Runs, place: int, at: int, share: float) -> None:
    end = runs.ends[place]
    runs.ids[end], runs.weights[end] = runs.ids[at], runs.weights[at] * share
    runs.ends[place] = end + 1


def subtree_estimate(
    training: Training, places: Places, runs: Runs, root: int, top: int, stack: Ints, counts: Floats
) -> float:
    """Estimate the cost of a pruned subtree, on the larger run that its root has been given."""
    estimate, stack[0], pending, ends = 0.0, root, 1, places.routes.ends
    while pending:
        pending -= 1
        place = stack[pending]
        if _has_same_rows(places, runs, place):
            estimate += places.estimates[place]
        elif places.splits[place] < 0:
            estimate += leaf_estimate(training, runs, place, counts)
        elif partition(training, places, runs, place, top if place == root else runs.ends[place]):
            child = places.splits[place] + 1
            while child < ends[places.splits[place]]:
                stack[pending], pending, child = child, pending + 1, ends[child]
        else:
            return NO_ROOM
    return estimate


def _has_same_rows(places: Places, runs: Runs, place: int) -> bool:
    """Rows are only ever added, so as many rows of the same weight are the same rows."""
    if runs.ends[place] - runs.starts[place] != places.sizes[place]:
        return False
    weight = 0.0
    for at in range(runs.starts[place], runs.ends[place]):
        weight += runs.weights[at]
    return bool(abs(weight - places.weights[place]) <= 1e-13 * places.weights[place])
