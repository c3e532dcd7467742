"""The one scan for the best cut of some ordered rows."""

import math
from typing import NamedTuple

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import ROW, Problem, Slots
from puretree._grow.kernels.purity import information, lightest, purity, term

_RATIO_TIE = 1e-10


class Goal(NamedTuple):
    """What a sweep divides, and what it accepts."""

    totals: Floats  # Of every row on either side.
    weight: float  # Their weight.
    lightest: float  # The least weight of a side.
    tolerance: float
    spacing: float  # How far apart values must be to be cut, if the values are given.
    ratio_weight: float  # If not 0, maximise the gain ratio at a node of this weight.


def whole_node(problem: Problem, node: int) -> Goal:
    """Return the goal of dividing every row of a node."""
    totals = problem.totals[problem.slot_bounds[node] : problem.slot_bounds[node + 1]]
    weight = problem.node_weights[node]
    return Goal(
        totals, weight, lightest(problem.min_leaf, weight), problem.tolerances[node], 0.0, 0.0
    )


def sweep(
    entries: Ints,
    left: Floats,
    left_weight: float,
    goal: Goal,
    problem: Problem,
    slots: Slots | None,
    logs: Floats | None,
    values: Floats | None,
    to_beat: float,
) -> tuple[float, int, float, int]:
    """Move `entries` one by one to the left side, which starts as `left` and is changed.

    Return the best cut's gain, position and left weight, then how many cuts were allowed. The
    lowest of equal cuts wins, if it scores over `to_beat`. `values` holds the value of each rank.
    """
    totals, weights, amounts = goal.totals, problem.weights, problem.amounts
    left_sum = right_sum = whole_sum = 0.0
    for slot in range(len(totals)):
        left_sum += term(left[slot], logs)
        right_sum += term(totals[slot] - left[slot], logs)
        whole_sum += term(totals[slot], logs)
    unsplit = purity(whole_sum, goal.weight, logs)
    amount, whole_amount = left[0], totals[0]
    tolerance = _RATIO_TIE if goal.ratio_weight else goal.tolerance
    best_gain, best_cut, best_weight, allowed = -math.inf, 0, 0.0, 0
    bar = max(to_beat + unsplit, 0.0)
    for position in range(len(entries) - 1):
        row = entries[position] & ROW
        weight = weights[row & problem.weight_mask & ROW]
        left_weight += weight
        right_weight = goal.weight - left_weight
        if slots is None:
            amount += amounts[row]
            left_sum, right_sum = term(amount, logs), term(whole_amount - amount, logs)
        else:
            slot = slots[row]
            before, total = left[slot], totals[slot]
            left[slot] = after = before + weight
            left_sum += term(after, logs) - term(before, logs)
            right_sum += term(total - after, logs) - term(total - before, logs)
        if logs is None:  # noqa: SIM102  # Alone, a test of None is removed by compiling.
            # Nearly every cut is no better than the best so far, and this sees it without dividing.
            if left_sum * right_weight + right_sum * left_weight < bar * left_weight * right_weight:
                continue
        rank, next_rank = entries[position] >> 32, entries[position + 1] >> 32
        if rank == next_rank or min(left_weight, right_weight) < goal.lightest:
            continue
        if values is not None:  # noqa: SIM102
            if not values[rank] + goal.spacing < values[next_rank]:
                continue
        allowed += 1
        gain = purity(left_sum, left_weight, logs) + purity(right_sum, right_weight, logs) - unsplit
        score = gain
        if logs is not None:  # noqa: SIM102
            if goal.ratio_weight:
                score /= information(left_weight, right_weight, goal.ratio_weight, logs)
        if score > to_beat:
            to_beat = score + tolerance
            bar = to_beat + unsplit
            best_gain, best_cut, best_weight = gain, position + 1, left_weight
    return best_gain, best_cut, best_weight, allowed
