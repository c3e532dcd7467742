"""Moving a node's rows, and its lines, to its children. Every move keeps their order."""

import math

from puretree._arrays import INDEX, Ints, SmallInts
from puretree._grow.kernels.layout import NONE, ROW, Lines, Node, Rows, Rules, Scratch, is_constant

_TINY = 1e-300  # A fraction of a fraction of a row must not vanish.


def assign_branches(rules: Rules, rows: Rows, node: Node, scratch: Scratch) -> None:
    """Write each row's branch, given each level's in `scratch.level_order`.

    Rows that are to be shared get one more branch, after the last.
    """
    ids, cells = rows.ids[node["start"] : node["end"]], rules.cells[node["feature"]]
    missing = node["arity"] if node["missing"] == NONE else node["missing"]
    threshold, branches = node["threshold"], scratch.branches
    for row in range(len(ids)):
        value = cells[ids[row] & INDEX]
        if math.isnan(value):
            branches[row] = missing
        elif math.isnan(threshold):
            branches[row] = scratch.level_order[int(value) & INDEX]
        else:
            branches[row] = value > threshold


def partition_rows(rows: Rows, node: Node, scratch: Scratch) -> Ints:
    """Group a node's rows by branch, and return where each group starts, then where they end."""
    start, size = node["start"], node["end"] - node["start"]
    bounds, places = scratch.cursors[: node["arity"] + 3], scratch.places[:size]
    for group in range(len(bounds)):
        bounds[group] = 0
    for row in range(size):
        places[row] = bounds[scratch.branches[row] + 1 & INDEX]
        bounds[scratch.branches[row] + 1 & INDEX] += 1
    bounds[0] = start
    for group in range(1, len(bounds)):
        bounds[group] += bounds[group - 1]
    ids, spare = rows.ids[start : start + size], scratch.spare
    for row in range(size):
        places[row] += bounds[scratch.branches[row] & INDEX] - start
        spare[places[row] & INDEX] = ids[row]
    for row in range(size):
        ids[row] = spare[row]
    for column in rows.targets[start : start + size], rows.weights[start : start + size]:
        for row in range(size):
            scratch.spare_floats[places[row] & INDEX] = column[row]
        for row in range(size):
            column[row] = scratch.spare_floats[row]
    return bounds


def partition_lines(rules: Rules, lines: Lines, node: Node, bounds: Ints, scratch: Scratch) -> None:
    """Follow `partition_rows`, which gave these `bounds`."""
    start, end, spare = node["start"], node["end"], scratch.spare
    for feature in range(len(rules.cells)):
        line = lines.entries[feature * lines.stride + start : feature * lines.stride + end]
        if is_constant(line):
            continue  # Its ranks are right for every child, and nothing will read its rows.
        if bounds[2] == end:
            _partition_in_two(line, start, bounds[1], scratch.places, spare)
            continue
        for group in range(len(bounds) - 1):
            scratch.level_order[group] = bounds[group] - start
        for entry in line:
            row = (entry & ROW) - start & INDEX
            place = scratch.level_order[scratch.branches[row] & INDEX]
            spare[place & INDEX] = entry & ~ROW | start + scratch.places[row]
            scratch.level_order[scratch.branches[row] & INDEX] = place + 1
        for place in range(len(line)):
            line[place] = spare[place]


def _partition_in_two(line: Ints, start: int, middle: int, places: SmallInts, spare: Ints) -> None:
    """Write each entry to both sides, which is quicker than a jump that cannot be predicted."""
    left = 0
    for position in range(len(line)):
        entry = line[position]
        place = start + places[(entry & ROW) - start & INDEX]
        line[left & INDEX] = spare[position - left & INDEX] = entry & ~ROW | place
        left += place < middle
    right = line[left:]
    for position in range(len(right)):
        right[position] = spare[position]


def row_count(node: Node) -> int:
    return int(node["end"] - node["start"] + node["shared_end"] - node["shared_start"])


def gather_rows(
    rules: Rules, node: Node, rows: Rows, lines: Lines, new_rows: Rows, new_lines: Lines
) -> None:
    """Move a node to `node["free"]` in the new arrays, with its share of the shared rows."""
    start, own, size, free = (
        node["start"],
        node["end"] - node["start"],
        row_count(node),
        node["free"],
    )
    shared = node["shared_start"]
    for place in range(size):
        row = start + place if place < own else shared + place - own
        weight = rows.weights[row] * (1.0 if place < own else node["share"])
        new_rows.ids[free + place] = rows.ids[row]
        new_rows.targets[free + place] = rows.targets[row]
        new_rows.weights[free + place] = max(weight, _TINY)
    for feature in range(len(rules.cells)):
        line = lines.entries[feature * lines.stride :]
        merged = new_lines.entries[feature * new_lines.stride + free :][:size]
        _merge(
            line[start : start + own],
            free - start,
            line[shared : shared + size - own],
            free + own - shared,
            merged,
        )
    node["start"], node["end"], node["free"] = free, free + size, free + size
    node["shared_end"] = shared


def _merge(first: Ints, first_shift: int, second: Ints, second_shift: int, merged: Ints) -> None:
    """Merge two lines, shifting the rows of each."""
    taken = 0
    for place in range(len(merged)):
        others = place - taken
        if others == len(second) or (taken < len(first) and first[taken] <= second[others]):
            merged[place] = first[taken] + first_shift
            taken += 1
        else:
            merged[place] = second[others] + second_shift
