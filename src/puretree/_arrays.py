"""Names for the array types that the engine passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Each dtype that reaches a kernel is another compilation, so there are few.
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
SmallInts: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]

MAX_INT32 = 0x7FFFFFFF
LANES = 4  # This many integers fit in one of the processor's vectors.
BLOCK_ROWS = 4096  # This many rows of a usual table stay in the cache together.
AHEAD = 40  # A loop starts to fetch what it will want this many steps later.


def prefetch(array: NDArray[Any], index: Any) -> None:
    """In a compiled kernel, start fetching `array[index]` from memory, without waiting for it."""


def row_at(table: NDArray[Any], ids: SmallInts, place: int) -> NDArray[Any]:
    """Return the row `ids[place]` of a table, and start fetching one that is wanted later."""
    later = ids[min(place + AHEAD, len(ids) - 1)]
    prefetch(table, (later, 0))
    prefetch(table, (later, table.shape[1] - 1))
    return table[ids[place]]  # type: ignore[no-any-return]


def exchange(lanes: Ints, first: int, second: int) -> None:
    """In each of `LANES` columns, put the lesser of two lines' items in the first.

    A compiled kernel does all the columns at once.
    """
    lanes[first], lanes[second] = np.sort([lanes[first], lanes[second]], axis=0)


def offsets(sizes: Ints) -> Ints:
    """Return where each of some consecutive runs starts, then where the last one ends."""
    return np.concatenate((np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)))


def blocks(rows: int, width: int) -> list[slice]:
    """Cut the rows of a matrix into slices that are small enough to copy freely."""
    size = max((1 << 18) // width, 1)
    return [slice(start, start + size) for start in range(0, rows, size)]


def runs(groups: NDArray[Any]) -> list[Ints]:
    """Return the positions in each run of equal values."""
    return np.split(np.arange(len(groups)), np.flatnonzero(np.diff(groups)) + 1)
