"""Where a row goes. These are kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import MAX_INT32, Floats, Ints, SmallInts, prefetch
from puretree._jit import hot

TOGETHER = 12  # This many rows go down a tree side by side.
_STRIDE = 4  # Steps between looks at which have arrived.
_FLOATS_IN_A_CACHE_LINE, _MOST_FETCHED = 8, 32


class Routes(NamedTuple):
    """The columns of a `NodeTable` that route a row."""

    ends: SmallInts
    tests: NDArray[np.void]
    missing: SmallInts
    level_bounds: Ints
    levels: SmallInts
    level_children: SmallInts


def is_leaf(routes: Routes, node: int) -> bool:
    return not routes.tests[node]["jump"]


def child_of(routes: Routes, node: int, value: float) -> int:
    """Return the child that an encoded value goes to; `node` itself if it is a leaf, or blends."""
    test = routes.tests[node]
    threshold = test["threshold"]
    if (value <= threshold) | (value > threshold):  # Neither is NaN.
        # Arithmetic is quicker than a choice that the processor cannot predict.
        return node + min(int(test["jump"]), 1 + MAX_INT32 * int(value > threshold))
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
    column = block.columns[routes.tests[node]["feature"] + 1]
    return child_of(routes, node, block.values[row, column])


@hot
def descend(routes: Routes, block: Block, moving: Ints, reached: Ints, stops: Ints) -> None:
    """Move each of `stops` down until it is at a leaf, or at a split that blends its row.

    There is one for each row or, if the block has one row, for each tree. They take a step each in
    turn, so that the processor can overlap their memory reads. `moving` and `reached` are scratch.
    """
    rows, fetched = len(block.values), min(block.values.shape[1], _MOST_FETCHED)
    row_mask, count, begun = MAX_INT32 if rows > 1 else 0, 0, 0
    while count or begun < len(stops):
        while count < TOGETHER and begun < len(stops):  # New rows replace those that have arrived.
            moving[count], reached[count] = begun, stops[begun]
            for column in range(0, fetched, _FLOATS_IN_A_CACHE_LINE):
                prefetch(block.values, (min(begun + TOGETHER, rows - 1), column))
            count, begun = count + 1, begun + 1
        for _ in range(_STRIDE):
            for place in range(count):
                reached[place] = step(routes, block, moving[place] & row_mask, reached[place])
        kept = 0
        for place in range(count):
            walker, node = moving[place], reached[place]
            goes_on = (node != stops[walker]) & (not is_leaf(routes, node))
            stops[walker], moving[kept], reached[kept] = node, walker, node
            kept += goes_on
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
            if is_leaf(routes, node):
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
