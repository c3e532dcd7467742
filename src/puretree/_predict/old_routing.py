"""Where a row goes. These are kernels."""

import math
from typing import NamedTuple

from puretree._arrays import Floats, Ints

BLEND = -1
_STRIDE = 4
_INDEX = 0x7FFFFFFF  # As a mask, it tells the compiler that an index is not negative.


class Routes(NamedTuple):
    """Every node's test, numbered as in an `Outline`. A leaf sends every value to itself."""

    columns: Ints
    thresholds: Floats  # NaN for a test of levels.
    missing: Ints  # A branch, or BLEND.
    first_child: Ints
    arity: Ints
    level_starts: Ints  # Each node's part of the next two, in which codes rise.
    level_ends: Ints
    levels: Ints
    level_branches: Ints


def branch_of(routes: Routes, node: int, value: float) -> int:
    """Return the branch that an encoded value takes at a split, or BLEND."""
    threshold = routes.thresholds[node]
    if not (math.isnan(value) or math.isnan(threshold)):
        return int(value > threshold)
    low, count = routes.level_starts[node], routes.level_ends[node] - routes.level_starts[node]
    while count > 1:
        half = count >> 1
        low += half * (routes.levels[low + half] <= value)
        count -= half
    is_listed = count and routes.levels[low] == value
    return int(routes.level_branches[low] if is_listed else routes.missing[node])


def walk_block(routes: Routes, block: Floats, moving: Ints, reached: Ints, stops: Ints) -> None:
    """Find where each row stops: at a leaf, or at a split that blends it.

    The rows take a few steps each in turn, so the processor can overlap their memory reads. For
    the same reason, those that have stopped are dropped in a loop of its own.
    """
    count = len(stops) if routes.arity[0] else 0
    for row in range(len(stops)):
        moving[row], reached[row], stops[row] = row, 0, 0
    while count:
        for place in range(count):
            row, node = moving[place] & _INDEX, reached[place] & _INDEX
            for _ in range(_STRIDE):
                branch = branch_of(routes, node, block[routes.columns[node] & _INDEX, row])
                if branch == BLEND:
                    break
                node = routes.first_child[node] + branch & _INDEX
            reached[place] = node
        kept = 0
        for place in range(count):
            row, node = moving[place] & _INDEX, reached[place] & _INDEX
            moving[kept & _INDEX], reached[kept & _INDEX] = row, node
            kept += (node != stops[row]) & (routes.arity[node] > 0)
            stops[row] = node
        count = kept


class Arrivals(NamedTuple):
    """Parts of rows at leaves. A row's arrivals are together, from left to right."""

    rows: Ints
    leaves: Ints
    shares: Floats


def spread(
    routes: Routes, shares: Floats, block: Floats, rows: Ints, stack: Arrivals, out: Arrivals
) -> tuple[int, int]:
    """Follow blended rows to all their leaves while `out` has room. Count rows and arrivals."""
    done = count = 0
    while done < len(rows) and count + len(shares) <= len(out.rows):
        row, top = rows[done], 1
        stack.leaves[0], stack.shares[0] = 0, 1.0
        while top:
            top -= 1
            node, share = stack.leaves[top], stack.shares[top]
            if not routes.arity[node]:
                out.rows[count], out.leaves[count], out.shares[count] = row, node, share
                count += 1
                continue
            first = routes.first_child[node]
            branch = branch_of(routes, node, block[routes.columns[node], row])
            if branch != BLEND:
                stack.leaves[top] = first + branch
                top += 1
                continue
            for child in range(first + routes.arity[node] - 1, first - 1, -1):
                if shares[child]:
                    stack.leaves[top], stack.shares[top] = child, share * shares[child]
                    top += 1
        done += 1
    return done, count
