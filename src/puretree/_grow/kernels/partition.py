"""Moving a node's rows, and its lines, to its children. Every move keeps their order."""

import math
from typing import Any

from numpy.typing import NDArray

from puretree._arrays import Floats, Ints, SmallInts
from puretree._grow.kernels.layout import (
    MISSING,
    NONE,
    ROW,
    Lines,
    Node,
    Rows,
    Rules,
    Scratch,
    Sorted,
    is_constant,
    line_bounds,
    row_count,
)
from puretree._grow.kernels.totals import fill
from puretree._jit import deferred, hot

_TINY = 1e-300  # A fraction of a fraction of a row must not vanish.


def partition_rows(rules: Rules, rows: Rows, lines: Lines, node: Node, scratch: Scratch) -> Ints:
    """Group a node's rows by branch, and return where each group starts, then where they end.

    Rows that are to be shared are one more group, after the last. Like the rows' new
    `scratch.places`, the bounds count from the node's first row.
    """
    start, end = node["start"], node["end"]
    ids, bounds = rows.ids[start:end], scratch.cursors[: node["arity"] + 2]
    places, branches = scratch.places[: len(ids)], scratch.branches[: len(ids)]
    feature, threshold = node["feature"], node["threshold"]
    missing = node["arity"] if node["missing"] == NONE else node["missing"]
    if not (lines.is_shortlist or math.isnan(threshold)):  # The line is in the cache, unlike cells.
        first, last = line_bounds(lines, feature)
        _branch_by_line(lines.entries[first:last], scratch.cuts[feature], missing, branches)
    else:
        _branch_by_value(
            rules.cells[feature], ids, threshold, scratch.level_order, missing, branches
        )
    if not _place_in_two(branches, bounds, places):
        _place_among_many(branches, bounds, places)
    _move(ids, places, scratch.spare_ids)
    _move(rows.targets[start:end], places, scratch.spare_floats)
    _move(rows.weights[start:end], places, scratch.spare_floats)
    return bounds


def _branch_by_line(line: Ints, cut: int, missing: int, branches: SmallInts) -> None:
    for position in range(len(line)):
        entry = line[position]
        branches[entry & ROW] = missing if entry >> 32 == MISSING else int(position >= cut)


def _branch_by_value(
    cells: Floats,
    ids: SmallInts,
    threshold: float,
    level_branches: Ints,
    missing: int,
    branches: SmallInts,
) -> None:
    for row in range(len(ids)):
        value = cells[ids[row]]
        if math.isnan(value):
            branches[row] = missing
        elif math.isnan(threshold):
            branches[row] = level_branches[int(value)]
        else:
            branches[row] = value > threshold


@hot
def _place_in_two(branches: SmallInts, bounds: Ints, places: SmallInts) -> bool:
    """Place the rows, if they are in just two groups. That needs no memory, and is far quicker."""
    seconds = highest = passed = 0
    for row in range(len(branches)):
        seconds, highest = seconds + int(branches[row]), max(highest, int(branches[row]))
    if highest > 1:
        return False
    fill(bounds, len(branches))
    bounds[0], bounds[1] = 0, (middle := len(branches) - seconds)
    for row in range(len(branches)):
        is_second = int(branches[row])
        places[row] = row - passed + is_second * (middle + 2 * passed - row)
        passed += is_second
    return True


@deferred
def _place_among_many(branches: SmallInts, bounds: Ints, places: SmallInts) -> None:
    fill(bounds, 0)
    for row in range(len(branches)):
        places[row] = bounds[branches[row] + 1]
        bounds[branches[row] + 1] += 1
    for group in range(1, len(bounds)):
        bounds[group] += bounds[group - 1]
    for row in range(len(branches)):
        places[row] += bounds[branches[row]]


@hot
def _move(column: NDArray[Any], places: SmallInts, spare: NDArray[Any]) -> None:
    for row in range(len(column)):
        spare[places[row]] = column[row]
    for row in range(len(column)):
        column[row] = spare[row]


@deferred
def partition_lines(rules: Rules, lines: Lines, bounds: Ints, scratch: Scratch) -> None:
    """Follow `partition_rows`, which gave these `bounds`."""
    shifts, is_in_two = scratch.places, bounds[2] == len(lines.ids)
    for row in range(len(lines.ids) if is_in_two else 0):
        shifts[row] -= row + (shifts[row] < bounds[1])
    for feature in range(len(rules.cells)):
        first, last = line_bounds(lines, feature)
        line = lines.entries[first:last]
        if is_constant(line):
            continue  # Its ranks are right for every child, and nothing will read its rows.
        if is_in_two:
            _partition_in_two(line, shifts, scratch.spare)
        else:
            _partition_among_many(line, bounds, scratch)


@deferred
def _partition_among_many(line: Ints, bounds: Ints, scratch: Scratch) -> None:
    spare, cursors = scratch.spare, scratch.level_order
    for group in range(len(bounds) - 1):
        cursors[group] = bounds[group]
    for entry in line:
        branch = scratch.branches[entry & ROW]
        spare[cursors[branch]] = entry & ~ROW | scratch.places[entry & ROW] - bounds[branch]
        cursors[branch] += 1
    for place in range(len(line)):
        line[place] = spare[place]


@hot
def _partition_in_two(line: Ints, shifts: SmallInts, spare: Ints) -> None:
    """Write each entry to both sides, which is quicker than a jump that cannot be predicted.

    A row's shift is how far it has moved, less 1 if it goes left. So just those are negative.
    """
    left = 0
    for position in range(len(line)):
        entry = line[position]
        shift = int(shifts[entry & ROW])
        line[left] = spare[position - left] = entry + shift + 1
        left += shift < 0
    right = line[left:]
    for position in range(len(right)):
        right[position] = spare[position] - left - 1


@deferred
def gather_rows(
    rules: Rules, node: Node, rows: Rows, order: Sorted, new_rows: Rows, new_order: Sorted
) -> None:
    """Move a node to `node["free"]` in the new arrays, with its share of the shared rows."""
    start, shared, free = node["start"], node["shared_start"], node["free"]
    own, size = node["end"] - start, row_count(node)
    for place in range(size):
        row = start + place if place < own else shared + place - own
        weight = rows.weights[row] * (1.0 if place < own else node["share"])
        new_rows.ids[free + place] = rows.ids[row]
        new_rows.targets[free + place] = rows.targets[row]
        new_rows.weights[free + place] = max(weight, _TINY)
    for feature in range(len(rules.cells)):
        line = order.entries[feature * order.stride :]
        merged = new_order.entries[feature * new_order.stride + free :][:size]
        _merge(line[start : start + own], line[shared : shared + size - own], merged)
    node["start"], node["end"], node["free"] = free, free + size, free + size
    node["shared_end"] = shared


def _merge(first: Ints, second: Ints, merged: Ints) -> None:
    """Merge two lines. The rows of the second come after those of the first."""
    taken = 0
    for place in range(len(merged)):
        others = place - taken
        if others == len(second) or (
            taken < len(first) and first[taken] >> 32 <= second[others] >> 32
        ):
            merged[place] = first[taken]
            taken += 1
        else:
            merged[place] = second[others] + len(first)
