"""Where a row goes. These are kernels."""

import math
from typing import NamedTuple

from puretree._arrays import INDEX, Floats, Ints, SmallInts
from puretree._tree.table import NO_FEATURE

_STRIDE = 4
_TOGETHER = 128


class Routes(NamedTuple):
    """The columns of a `NodeTable` that route a row."""

    ends: SmallInts
    features: SmallInts
    thresholds: Floats
    sides: SmallInts
    missing: SmallInts
    level_bounds: Ints
    levels: SmallInts
    level_children: SmallInts


def child_of(routes: Routes, node: int, value: float) -> int:
    """Return the child that an encoded value goes to; `node` itself if it is a leaf, or blends."""
    threshold = routes.thresholds[node]
    if not (math.isnan(value) or math.isnan(threshold)):
        return int(routes.sides[2 * node + (value > threshold) & INDEX])
    low = routes.level_bounds[node]
    count = routes.level_bounds[node + 1] - low
    while count > 1:  # A binary search of the node's levels.
        half = count >> 1
        low += half * (routes.levels[low + half] <= value)
        count -= half
    is_listed = count and routes.levels[low] == value
    return int(routes.level_children[low] if is_listed else routes.missing[node])


class Block(NamedTuple):
    """Encoded rows, a line each."""

    values: Floats
    columns: Ints  # Feature `i` is in column `columns[i + 1]`. A leaf reads `columns[0]`, idly.


def step(routes: Routes, block: Block, row: int, node: int) -> int:
    column = block.columns[routes.features[node] + 1 & INDEX] & INDEX
    return child_of(routes, node, block.values[row, column]) & INDEX


def descend(routes: Routes, block: Block, moving: Ints, stops: Ints) -> None:
    """Move each of `stops` down until it is at a leaf, or at a split that blends its row.

    There is one for each row or, if the block has one row, for each tree. They take a step
    each in turn, so that the processor can overlap their memory reads. `moving` is scratch.
    """
    row_mask = INDEX if len(block.values) > 1 else 0
    for start in range(0, len(stops), _TOGETHER):
        count = min(_TOGETHER, len(stops) - start)
        for place in range(count):
            moving[place] = start + place
        while count:
            for _ in range(_STRIDE - 1):
                for place in range(count):
                    walker = moving[place] & INDEX
                    stops[walker] = step(routes, block, walker & row_mask, stops[walker] & INDEX)
            for place in range(count):
                walker = moving[place] & INDEX
                before = stops[walker] & INDEX
                stops[walker] = node = step(routes, block, walker & row_mask, before)
                has_stopped = (node == before) | (routes.features[node] == NO_FEATURE)
                moving[place] = -1 if has_stopped else walker
            kept = 0
            for place in range(count):  # In a loop of its own, so that no read waits for it.
                moving[kept & INDEX] = walker = moving[place]
                kept += walker >= 0
            count = kept


class Arrivals(NamedTuple):
    """Parts of rows at leaves. A row's arrivals are together, from left to right."""

    rows: Ints
    leaves: Ints
    shares: Floats


def spread(
    routes: Routes, shares: Floats, block: Block, rows: Ints, stack: Arrivals, out: Arrivals
) -> tuple[int, int]:
    """Follow blended rows to all their leaves while `out` has room. Count rows and arrivals."""
    done = count = 0
    while done < len(rows) and count + len(shares) <= len(out.rows):
        row, top = rows[done], 1
        stack.leaves[0], stack.shares[0] = 0, 1.0
        while top:
            top -= 1
            node, share = stack.leaves[top], stack.shares[top]
            if routes.features[node] == NO_FEATURE:
                out.rows[count], out.leaves[count], out.shares[count] = row, node, share
                count += 1
                continue
            child = step(routes, block, row, node)
            stack.leaves[top] = child
            top += 1 if child != node else _push_children(routes, shares, node, share, stack, top)
        done += 1
    return done, count


def _push_children(
    routes: Routes, shares: Floats, node: int, share: float, stack: Arrivals, top: int
) -> int:
    """Stack the children that get a part of a blended row, from `top`, last first. Count them."""
    child, count = node + 1, 0
    while child < routes.ends[node]:
        count += shares[child] > 0
        child = routes.ends[child]
    child, place = node + 1, top + count
    while child < routes.ends[node]:
        if shares[child] > 0:
            place -= 1
            stack.leaves[place], stack.shares[place] = child, share * shares[child]
        child = routes.ends[child]
    return count
