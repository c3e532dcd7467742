"""The search for the best two groups of levels. Missing values count as one more level."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import (
    DIRECTION,
    LEFT,
    LEVELS,
    MISSING,
    NONE,
    ROW,
    Lines,
    Rules,
    Scratch,
    Search,
    run_end,
)
from puretree._grow.kernels.scan import Side, constraint_cost, purity_of_sides, scan
from puretree._grow.kernels.sorting import shell_sort
from puretree._grow.kernels.totals import add_rows, fill, has_one_total, sum_terms
from puretree._jit import deferred

MOST_EXHAUSTIVE = 16
_CLASS_ORDERS = 8  # Above that, levels are ordered by their share of each of this many classes,
_POWER_STEPS = 8  # and along the first principal component, found in this many steps.
_KEY_SCALE = 2.0**34  # Keys are rounded, so that equal means stay in level order.


class Levels(NamedTuple):
    """A line, level by level."""

    line: Ints
    starts: Ints  # Where each level's entries start, then where they end.
    sides: NDArray[np.int8]  # Parallel to the line.


def find_levels(line: Ints, sides: NDArray[np.int8], starts: Ints) -> Levels:
    count = starts[0] = 0
    while starts[count] < len(line):
        starts[count + 1] = run_end(line, starts[count])
        count += 1
    return Levels(line, starts[: count + 1], sides)


@deferred
def best_subsets(
    rules: Rules, search: Search, lines: Lines, feature: int, levels: Levels, scratch: Scratch
) -> float:
    """Return the gain of the best split of the levels, and mark their `sides`."""
    known = len(levels.starts) - 1 - (levels.line[len(levels.line) - 1] >> 32 == MISSING)
    if rules.classes > 2 and known <= MOST_EXHAUSTIVE:
        return _try_every_subset(rules, search, lines, levels, scratch)
    # Breiman: for a mean or two classes, the best subset is a cut of the levels in order. For more
    # classes and many levels, several orders are tried.
    totals, best, slot = search.totals, -math.inf, NONE
    direction, left = scratch.totals[DIRECTION, : len(totals)], scratch.totals[LEFT, : len(totals)]
    for attempt in range(1 + min(len(totals), _CLASS_ORDERS) if rules.classes > 2 else 1):
        if rules.classes > 2 and not attempt:
            _principal_component(rules, search, lines, levels, direction, left)
        else:
            slot = _next_heaviest(totals, slot) if attempt else 0
            fill(direction, 0.0)
            direction[slot] = 1.0
        order = scratch.level_order[: len(levels.starts) - 1]
        reordered = scratch.spare[: len(levels.line)]
        _order_levels(rules, search, lines, levels, direction, order, reordered)
        fill(left, 0.0)
        cut = scan(
            rules, search, lines, feature, reordered, Side(left, 0.0), best + search.tolerance
        )
        if cut.position:
            best = cut.gain
            for rank in range(len(order)):
                levels.sides[levels.starts[order[rank]]] = rank >= reordered[cut.position] >> 32
    return best


@deferred
def _try_every_subset(
    rules: Rules, search: Search, lines: Lines, levels: Levels, scratch: Scratch
) -> float:
    """Visit the subsets in Gray code order, in which each differs from the last by one level."""
    line, starts, sides = levels
    criterion, count, width = rules.criterion, len(starts) - 1, len(search.totals)
    table, left = scratch.totals[LEVELS:], scratch.totals[LEFT, :width]
    for level in range(count):  # Each level's totals, then its weight.
        fill(table[level, :width], 0.0)
        entries = line[starts[level] : starts[level + 1]]
        table[level, width] = add_rows(rules, lines, entries, table[level])
    fill(left, 0.0)
    whole_terms = sum_terms(criterion, search.totals)
    unsplit = criterion.purity(whole_terms, search.weight)
    best, best_subset, subset, weight = -math.inf, 0, 0, 0.0
    for step in range(1, 1 << (count - 1)):
        level = 0
        while not step >> level & 1:
            level += 1
        subset ^= 1 << level
        sign = 1.0 if subset >> level & 1 else -1.0
        weight += sign * table[level, width]
        left_terms = right_terms = 0.0
        for slot in range(width):
            left[slot] += sign * table[level, slot]
            left_terms += criterion.term(left[slot])
            right_terms += criterion.term(search.totals[slot] - left[slot])
        gain = purity_of_sides(rules, search, left_terms, weight, right_terms, whole_terms)
        gain -= unsplit
        if search.event != NONE and gain > best:
            gain -= constraint_cost(rules, search, 0, left[search.event], weight)
        if gain > best + search.tolerance:
            best, best_subset = gain, subset
    for level in range(count):
        sides[starts[level]] = best_subset >> level & 1
    return best


def _order_levels(
    rules: Rules,
    search: Search,
    lines: Lines,
    levels: Levels,
    direction: Floats,
    order: Ints,
    reordered: Ints,
) -> None:
    """Sort the levels by their mean along `direction`, and write their line in that order."""
    line, starts = levels.line, levels.starts
    prior = 0.0
    for slot in range(len(direction)):
        prior += direction[slot] * search.totals[slot] / search.weight * rules.level_smoothing
    for level in range(len(order)):
        total, weight = _project(rules, lines, line[starts[level] : starts[level + 1]], direction)
        mean = (total + prior) / (weight + rules.level_smoothing)  # Between -1 and 1.
        order[level], reordered[level] = level, int((mean + 2) * _KEY_SCALE + 0.5)
    shell_sort(order, reordered)  # Until it is written, it holds the keys.
    position = 0
    for rank in range(len(order)):
        level = order[rank]
        for entry in line[starts[level] : starts[level + 1]]:
            reordered[position] = rank << 32 | entry & ROW
            position += 1


def _project(rules: Rules, lines: Lines, entries: Ints, direction: Floats) -> tuple[float, float]:
    """Return some rows' total along `direction`, and their weight."""
    total = weight = 0.0
    for entry in entries:
        row = entry & ROW
        weight += lines.weights[row]
        if has_one_total(rules):
            total += lines.amounts[row]
        else:
            total += lines.weights[row] * direction[lines.slots[row]]
    return total, weight


@deferred
def _principal_component(
    rules: Rules, search: Search, lines: Lines, levels: Levels, direction: Floats, following: Floats
) -> None:
    """Find the direction in which the levels' class shares vary most, by power iteration."""
    line, starts = levels.line, levels.starts
    for slot in range(len(direction)):
        direction[slot] = slot / len(direction)
    for _ in range(_POWER_STEPS):
        mean = largest = 0.0
        for slot in range(len(direction)):
            mean += direction[slot] * search.totals[slot] / search.weight
            following[slot] = 0.0
        for level in range(len(starts) - 1):
            entries = line[starts[level] : starts[level + 1]]
            total, weight = _project(rules, lines, entries, direction)
            for entry in entries:
                row = entry & ROW
                following[lines.slots[row]] += lines.weights[row] * (total / weight - mean)
        for slot in range(len(direction)):
            largest = max(largest, abs(following[slot]))
        if largest <= search.tolerance:
            return
        for slot in range(len(direction)):
            direction[slot] = following[slot] / largest


def _next_heaviest(totals: Floats, last: int) -> int:
    """Return the slot that follows `last` by falling weight, then by position; NONE starts."""
    found = NONE
    for slot in range(len(totals)):
        follows = (
            last == NONE
            or totals[slot] < totals[last]
            or (totals[slot] == totals[last] and slot > last)
        )
        if follows and (found == NONE or totals[slot] > totals[found]):
            found = slot
    return found
