"""CART's thresholds, which learn a side for missing values."""

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import NOWHERE, Offers, Problem, Slots, known_count
from puretree._grow.kernels.purity import add_rows, fill
from puretree._grow.kernels.sweep import sweep, whole_node


def offer_thresholds(
    features: Ints,
    problem: Problem,
    slots: Slots | None,
    logs: Floats | None,
    scratch: Floats,
    offers: Offers,
) -> None:
    for feature in features:
        for node in range(len(problem.bounds) - 1):
            entries = problem.entries[feature, problem.bounds[node] : problem.bounds[node + 1]]
            if entries[0] >> 32 == entries[-1] >> 32:
                continue
            goal = whole_node(problem, node)
            left = scratch[: len(goal.totals)]
            # Missing values sort last, so this sends them right, and its last cut is "is missing".
            fill(left, 0.0)
            gain, cut, _, _ = sweep(entries, left, 0.0, goal, problem, slots, logs, None)
            known, side = known_count(entries), NOWHERE
            if known < len(entries):
                fill(left, 0.0)
                weight = add_rows(entries[known:], problem, slots, left)
                rival, at, _, _ = sweep(
                    entries[:known], left, weight, goal, problem, slots, logs, None
                )
                side = 1
                if rival > gain + goal.tolerance or (rival >= gain - goal.tolerance and at < cut):
                    gain, cut, side = rival, at, 0
            offers.gain[feature, node] = gain
            offers.cut[feature, node] = cut
            offers.missing[feature, node] = side
