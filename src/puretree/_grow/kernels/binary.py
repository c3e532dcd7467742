"""CART's thresholds, which learn a side for missing values."""

import math

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import NOWHERE, Offers, Problem, Slots, known_count
from puretree._grow.kernels.purity import add_rows, fill
from puretree._grow.kernels.sweep import sweep, whole_node


def offer_thresholds(
    features: Ints,
    nodes: Ints,
    problem: Problem,
    slots: Slots | None,
    logs: Floats | None,
    scratch: Floats,
    offers: Offers,
) -> None:
    """Offer each feature's best cut, if it beats those of the `features` before it."""
    for node in nodes:
        goal, best = whole_node(problem, node), -math.inf
        first, last = problem.bounds[node], problem.bounds[node + 1]
        left = scratch[: len(goal.totals)]
        for feature in features:
            entries, to_beat = problem.entries[feature, first:last], best + goal.tolerance
            if entries[0] >> 32 == entries[-1] >> 32:
                continue
            # Missing values sort last, so this sends them right, and its last cut is "is missing".
            fill(left, 0.0)
            gain, cut, _, _ = sweep(entries, left, 0.0, goal, problem, slots, logs, None, to_beat)
            known, side = known_count(entries), NOWHERE
            if known < len(entries):
                fill(left, 0.0)
                weight = add_rows(entries[known:], problem, slots, left)
                rival, at, _, _ = sweep(
                    entries[:known], left, weight, goal, problem, slots, logs, None, to_beat
                )
                side = 1
                if rival > gain + goal.tolerance or (rival >= gain - goal.tolerance and at < cut):
                    gain, cut, side = rival, at, 0
            if gain > best:
                offers.gain[feature, node] = best = gain
                offers.cut[feature, node] = cut
                offers.missing[feature, node] = side
