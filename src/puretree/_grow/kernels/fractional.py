"""ID3's and C4.5's splits, which are scored on the rows whose value is known."""

import math

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import ROW, Offers, Problem, Slots, known_count, run_end
from puretree._grow.kernels.purity import (
    add_rows,
    fill,
    information,
    lightest,
    purity,
    term,
    terms,
)
from puretree._grow.kernels.sweep import Goal, sweep, whole_node

SLACK = 1e-6  # J48 compares everything with this much to spare.
_MOST_DEMANDED = 25.0  # Release 8 asks for larger sides at larger nodes, up to this weight.


def offer_known_thresholds(
    features: Ints,
    problem: Problem,
    slots: Slots,
    logs: Floats,
    by_ratio: bool,
    scratch: Floats,
    offers: Offers,
) -> None:
    """Offer each feature's cut of best gain, or of best gain ratio."""
    for feature in features:
        for node in range(len(problem.bounds) - 1):
            entries, totals, left, weight = _known(feature, node, problem, slots, scratch)
            if len(entries) < 2:
                continue
            whole = problem.node_weights[node]
            least, tolerance = lightest(problem.min_leaf, whole), problem.tolerances[node]
            goal = Goal(totals, weight, least, tolerance, 0.0, whole if by_ratio else 0.0)
            gain, cut, below, _ = sweep(
                entries, left, 0.0, goal, problem, slots, logs, None, -math.inf
            )
            offers.gain[feature, node] = gain
            offers.cut[feature, node] = cut
            offers.information[feature, node] = information(below, weight - below, whole, logs)


def offer_release8_thresholds(
    features: Ints,
    problem: Problem,
    slots: Slots,
    logs: Floats,
    values: Floats,
    spacings: Floats,
    class_count: int,
    scratch: Floats,
    offers: Offers,
) -> None:
    """Offer each feature's cut of best gain, less the bits that it takes to say which cut."""
    for feature in features:
        for node in range(len(problem.bounds) - 1):
            entries, totals, left, weight = _known(feature, node, problem, slots, scratch)
            if len(entries) < 2:
                continue
            whole = problem.node_weights[node]
            demanded = 0.1 * weight / class_count - SLACK
            least = problem.min_leaf
            if demanded > least + SLACK:
                least = min(demanded, _MOST_DEMANDED - SLACK)
            goal = Goal(
                totals, weight, lightest(least, whole), SLACK * whole, spacings[feature], 0.0
            )
            gain, cut, below, allowed = sweep(
                entries, left, 0.0, goal, problem, slots, logs, values[feature], -math.inf
            )
            gain -= math.log(max(allowed, 1)) / math.log(2.0)
            if gain > SLACK * whole:
                offers.gain[feature, node] = gain
                offers.cut[feature, node] = cut
                offers.information[feature, node] = information(below, weight - below, whole, logs)


def offer_multiway(
    features: Ints,
    problem: Problem,
    slots: Slots,
    logs: Floats,
    scratch: Floats,
    offers: Offers,
) -> None:
    """Offer a branch for each level, if two of them are heavy enough."""
    for feature in features:
        for node in range(len(problem.bounds) - 1):
            entries, totals, branch, weight = _known(feature, node, problem, slots, scratch)
            whole = problem.node_weights[node]
            gain = -purity(terms(totals, logs), weight, logs)
            spread = term(whole, logs) - term(whole - weight, logs)
            start = heavy = 0
            while start < len(entries):
                level = entries[start : run_end(entries, start)]
                size, summed = add_rows(level, problem, slots, branch), 0.0
                for entry in level:  # By row, not by slot: there may be far more classes than rows.
                    summed += term(branch[slots[entry & ROW]], logs)
                    branch[slots[entry & ROW]] = 0.0
                gain += purity(summed, size, logs)
                spread -= term(size, logs)
                heavy += size >= problem.min_leaf
                start += len(level)
            if heavy >= 2:
                offers.gain[feature, node] = gain
                offers.information[feature, node] = spread


def _known(
    feature: int, node: int, problem: Problem, slots: Slots, scratch: Floats
) -> tuple[Ints, Floats, Floats, float]:
    """Return a node's known entries, their totals, as many zeros, and their weight."""
    entries = problem.entries[feature, problem.bounds[node] : problem.bounds[node + 1]]
    whole = whole_node(problem, node).totals
    totals, zeros = scratch[: len(whole)], scratch[len(whole) : 2 * len(whole)]
    fill(zeros, 0.0)
    known = known_count(entries)
    if known == len(entries):
        return entries, whole, zeros, problem.node_weights[node]
    fill(totals, 0.0)
    return entries[:known], totals, zeros, add_rows(entries[:known], problem, slots, totals)
