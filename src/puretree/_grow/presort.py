"""Sorting rows into lines."""

import numpy as np

from puretree._arrays import Floats, Ints, SmallInts
from puretree._grow.kernels.sorting import pack_keys, rank_keys
from puretree._jit import kernel, worth_compiling

_CELLS_AT_ONCE = 1 << 17  # So many stay in the cache, and Ctrl-C is noticed between parts.


def sort_lines(cells: Floats, ids: SmallInts, compiled: bool) -> Ints:
    """Return a line of entries for each line of `cells`. Row `i` is the cell at `ids[i]`."""
    entries = np.empty((len(cells), len(ids)), np.int64)
    bits, row_bits = cells.view(np.int64), (1 << len(ids).bit_length()) - 1
    bits.flags.writeable = False  # One type, and so one compilation.
    together = max(_CELLS_AT_ONCE // max(len(ids), 1), 1)
    exact = np.empty_like(entries[:together])
    for first in range(0, len(cells), together):
        keys = entries[first : first + together]
        kernel(pack_keys, compiled)(bits[first : first + together], ids, row_bits, exact, keys)
        keys.sort()
        kernel(rank_keys, compiled)(exact, row_bits, keys)
    return entries


def sort_table(cells: Floats) -> Ints:
    return sort_lines(cells, np.arange(cells.shape[1], dtype=np.int32), worth_compiling(cells.size))
