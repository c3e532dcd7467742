"""The one scan for the best cut of some ordered rows."""

import math
from typing import NamedTuple

from puretree._arrays import AHEAD, Floats, Ints, prefetch
from puretree._grow.kernels.layout import MISSING, NONE, ROW, Lines, Rules, Search
from puretree._grow.kernels.totals import has_one_total
from puretree._jit import hot

_CACHED_ROWS = 1 << 15  # With more, a scan would wait for each row's weight and class.


class Cut(NamedTuple):
    gain: float  # -inf if no cut scored high enough.
    position: int  # How many entries lie below it.
    left_weight: float
    tried: int  # How many cuts were scored.


class Side(NamedTuple):
    """The rows that are on the left before the scan begins."""

    totals: Floats  # The scan changes them.
    weight: float


@hot
def scan(
    rules: Rules, search: Search, lines: Lines, feature: int, line: Ints, side: Side, to_beat: float
) -> Cut:
    """Move a line's rows to the left one by one, and return the best cut that is over `to_beat`.

    The lowest of equal cuts wins.
    """
    criterion, totals = rules.criterion, search.totals
    left, left_weight = side
    left_terms = right_terms = whole_terms = 0.0
    for slot in range(len(totals)):
        left_terms += criterion.term(left[slot])
        right_terms += criterion.term(totals[slot] - left[slot])
        whole_terms += criterion.term(totals[slot])
    unsplit = criterion.purity(whole_terms, search.weight)
    amount, whole_amount, bar = left[0], totals[0], max(to_beat + unsplit, 0.0)
    best_gain, best_position, best_weight, tried = -math.inf, 0, 0.0, 0
    for position in range(len(line) - 1):
        row = line[position] & ROW
        weight = lines.weights[row]
        left_weight += weight
        right_weight = search.weight - left_weight
        if has_one_total(rules):
            amount += lines.amounts[row]
            left_terms, right_terms = criterion.term(amount), criterion.term(whole_amount - amount)
        else:
            if position + _CACHED_ROWS < len(line):
                later = line[position + AHEAD] & ROW
                prefetch(lines.weights, later)
                prefetch(lines.slots, later)
            slot = lines.slots[row]
            before, total = left[slot], totals[slot]
            left[slot] = after = before + weight
            left_terms += criterion.term(after) - criterion.term(before)
            right_terms += criterion.term(total - after) - criterion.term(total - before)
        if criterion.is_below(left_terms, left_weight, right_terms, right_weight, bar):
            continue  # As nearly every cut is.
        low, high = line[position] >> 32, line[position + 1] >> 32
        if low == high or not rules.policy.may_cut(feature, low, high):
            continue
        gain = (
            purity_of_sides(rules, search, left_terms, left_weight, right_terms, whole_terms)
            - unsplit
        )
        if gain == -math.inf:
            continue
        tried += 1
        if search.event != NONE and gain > to_beat:
            direction = rules.directions[feature] * (high != MISSING)
            events = amount if has_one_total(rules) else left[search.event]
            gain -= constraint_cost(rules, search, direction, events, left_weight)
        score, tolerance = rules.policy.score(rules, search, gain, left_weight)
        if score > to_beat:
            to_beat = score + tolerance
            bar = to_beat + unsplit
            best_gain, best_position, best_weight = gain, position + 1, left_weight
    return Cut(best_gain, best_position, best_weight, tried)


def purity_of_sides(
    rules: Rules, search: Search, left: float, left_weight: float, right: float, whole: float
) -> float:
    """Add up the purities of two sides, from their sums of terms; -inf if one is not allowed."""
    criterion, right_weight = rules.criterion, search.weight - left_weight
    if min(left_weight, right_weight) < search.min_weight:
        return -math.inf
    if not criterion.allows(min(left, right), whole):
        return -math.inf
    return criterion.purity(left, left_weight) + criterion.purity(right, right_weight)


def constraint_cost(
    rules: Rules, search: Search, direction: int, left_total: float, left_weight: float
) -> float:
    """Return how much gain is lost by holding the sides' values within the node's bounds.

    It is inf if they go against `direction`.
    """
    right_weight = search.weight - left_weight
    left = left_total / left_weight
    right = (search.totals[search.event] - left_total) / right_weight
    if direction * (right - left) < -search.tolerance / search.weight:
        return math.inf
    left_loss = rules.criterion.loss(left, min(max(left, search.floor), search.ceiling))
    right_loss = rules.criterion.loss(right, min(max(right, search.floor), search.ceiling))
    return left_weight * left_loss + right_weight * right_loss
