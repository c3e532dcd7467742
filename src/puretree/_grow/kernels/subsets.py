"""CART's search for the best two groups of levels. Missing values count as one more level."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import MISSING, ROW, Offers, Problem, Slots, run_end
from puretree._grow.kernels.purity import add_rows, fill, purity, term, terms
from puretree._grow.kernels.sweep import Goal, sweep, whole_node

MOST_EXHAUSTIVE = 16
_CLASS_ORDERS = 8  # Above that, levels are ordered by their share of each of this many classes,
_POWER_STEPS = 8  # and along the first principal component, found in this many steps.
_KEY_SCALE = 2.0**34  # Keys are rounded, so that equal means stay in level order.
_LEVEL_BITS = 24


class Room(NamedTuple):
    """Buffers for one node."""

    starts: Ints  # Where each level's entries start, then where they end.
    order: Ints
    reordered: Ints
    left: Floats
    direction: Floats  # A value for each slot: a level's key is its mean over the level's rows.
    table: Floats  # A line for each level: its slots, then its weight.


def offer_subsets(
    feature: int,
    nodes: Ints,
    problem: Problem,
    slots: Slots | None,
    logs: Floats | None,
    many_classes: bool,
    room: Room,
    offers: Offers,
) -> None:
    for node in nodes:
        first, last = problem.bounds[node], problem.bounds[node + 1]
        entries, side = problem.entries[feature, first:last], offers.side[feature, first:last]
        if entries[0] >> 32 == entries[-1] >> 32:
            continue
        count = room.starts[0] = 0
        while room.starts[count] < len(entries):
            room.starts[count + 1] = run_end(entries, room.starts[count])
            count += 1
        starts, goal = room.starts[: count + 1], whole_node(problem, node)
        if slots is not None:  # noqa: SIM102  # Alone, the test is removed by compiling.
            if many_classes:
                offers.gain[feature, node] = _search_many(
                    entries, starts, goal, problem, slots, logs, room, side
                )
                continue
        # Breiman: for a mean or two classes, the best subset is a cut of the levels in order.
        fill(room.direction[: len(goal.totals)], 0.0)
        room.direction[0] = 1.0
        offers.gain[feature, node] = _cut_in_order(
            entries, starts, goal, problem, slots, logs, room, -math.inf, side
        )


def _search_many(
    entries: Ints,
    starts: Ints,
    goal: Goal,
    problem: Problem,
    slots: Slots,
    logs: Floats | None,
    room: Room,
    side: NDArray[np.int8],
) -> float:
    if len(starts) - 1 - int(entries[-1] >> 32 == MISSING) <= MOST_EXHAUSTIVE:
        return _try_every_subset(entries, starts, goal, problem, slots, logs, room, side)
    totals, best = goal.totals, -math.inf
    direction = room.direction[: len(totals)]
    slot = -1
    for attempt in range(min(len(totals), _CLASS_ORDERS) + 1):
        if attempt:
            slot = _next_heaviest(totals, slot)
            fill(direction, 0.0)
            direction[slot] = 1.0
        else:
            _principal_component(entries, starts, goal, problem, slots, direction, room.left)
        best = _cut_in_order(entries, starts, goal, problem, slots, logs, room, best, side)
    return best


def _try_every_subset(
    entries: Ints,
    starts: Ints,
    goal: Goal,
    problem: Problem,
    slots: Slots,
    logs: Floats | None,
    room: Room,
    side: NDArray[np.int8],
) -> float:
    """Visit the subsets in Gray code order, in which each differs from the last by one level."""
    count, width, table, left = len(starts) - 1, len(goal.totals), room.table, room.left
    for level in range(count):
        fill(table[level, :width], 0.0)
        rows = entries[starts[level] : starts[level + 1]]
        table[level, width] = add_rows(rows, problem, slots, table[level])
    fill(left[:width], 0.0)
    unsplit = purity(terms(goal.totals, logs), goal.weight, logs)
    best, best_subset, subset, weight = -math.inf, 0, 0, 0.0
    for step in range(1, 1 << (count - 1)):
        level = 0
        while not step >> level & 1:
            level += 1
        subset ^= 1 << level
        sign = 1.0 if subset >> level & 1 else -1.0
        weight += sign * table[level, width]
        left_sum = right_sum = 0.0
        for slot in range(width):
            left[slot] += sign * table[level, slot]
            left_sum += term(left[slot], logs)
            right_sum += term(goal.totals[slot] - left[slot], logs)
        rest = goal.weight - weight
        if min(weight, rest) >= goal.lightest:
            gain = purity(left_sum, weight, logs) + purity(right_sum, rest, logs) - unsplit
            if gain > best + goal.tolerance:
                best, best_subset = gain, subset
    for level in range(count):
        side[starts[level]] = best_subset >> level & 1
    return best


def _cut_in_order(
    entries: Ints,
    starts: Ints,
    goal: Goal,
    problem: Problem,
    slots: Slots | None,
    logs: Floats | None,
    room: Room,
    best: float,
    side: NDArray[np.int8],
) -> float:
    """Order the levels along `room.direction`, and sweep them as if they were numbers.

    Return the new best gain. `side` changes only if it beats `best`.
    """
    order, reordered = room.order[: len(starts) - 1], room.reordered[: len(entries)]
    for level in range(len(order)):
        key = _key(entries[starts[level] : starts[level + 1]], problem, slots, room.direction)
        order[level] = int((key + 2) * _KEY_SCALE + 0.5) << _LEVEL_BITS | level
    _sort(order)
    position = 0
    for rank in range(len(order)):
        order[rank] = level = order[rank] & (1 << _LEVEL_BITS) - 1
        for entry in entries[starts[level] : starts[level + 1]]:
            reordered[position] = rank << 32 | entry & ROW
            position += 1
    left = room.left[: len(goal.totals)]
    fill(left, 0.0)
    to_beat = best + goal.tolerance
    gain, cut, _, _ = sweep(reordered, left, 0.0, goal, problem, slots, logs, None, to_beat)
    if not cut:
        return best
    for rank in range(len(order)):
        side[starts[order[rank]]] = rank >= reordered[cut] >> 32
    return gain


def _key(entries: Ints, problem: Problem, slots: Slots | None, direction: Floats) -> float:
    """Return the mean of `direction` over some rows. It lies between -1 and 1."""
    total = weight = 0.0
    for entry in entries:
        row = entry & ROW
        weight += problem.weights[row]
        if slots is None:
            total += problem.amounts[row]
        else:
            total += problem.amounts[row] * direction[slots[row]]
    return total / weight


def _principal_component(
    entries: Ints,
    starts: Ints,
    goal: Goal,
    problem: Problem,
    slots: Slots,
    direction: Floats,
    following: Floats,
) -> None:
    """Find the direction in which the levels' class shares vary most, by power iteration."""
    for slot in range(len(direction)):
        direction[slot] = slot / len(direction)
    for _ in range(_POWER_STEPS):
        fill(following[: len(direction)], 0.0)
        mean = _key(entries, problem, slots, direction)
        for level in range(len(starts) - 1):
            rows = entries[starts[level] : starts[level + 1]]
            deviation = _key(rows, problem, slots, direction) - mean
            for entry in rows:
                following[slots[entry & ROW]] += problem.weights[entry & ROW] * deviation
        largest = 0.0
        for slot in range(len(direction)):
            largest = max(largest, abs(following[slot]))
        if largest <= goal.tolerance:
            return
        for slot in range(len(direction)):
            direction[slot] = following[slot] / largest


def _next_heaviest(totals: Floats, last: int) -> int:
    """Return the slot that follows `last` by falling weight, then by position; -1 starts."""
    found = -1
    for slot in range(len(totals)):
        follows = (
            last < 0
            or totals[slot] < totals[last]
            or (totals[slot] == totals[last] and slot > last)
        )
        if follows and (found < 0 or totals[slot] > totals[found]):
            found = slot
    return found


def _sort(keys: Ints) -> None:
    """Shell sort, because Numba's own sort allocates and takes seconds to compile."""
    gap = len(keys)
    while gap > 1:
        gap = gap * 4 // 9 | 1
        for end in range(gap, len(keys)):
            key, hole = keys[end], end
            while hole >= gap and keys[hole - gap] > key:
                keys[hole] = keys[hole - gap]
                hole -= gap
            keys[hole] = key
