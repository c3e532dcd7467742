"""Sorting rows into lines."""

import numpy as np

from puretree._arrays import Floats, Ints, SmallInts
from puretree._grow.kernels.layout import ROW
from puretree._grow.kernels.sorting import MOST_DIGIT_BITS, SortBuffers, sort_into_lines
from puretree._jit import kernel, worth_compiling

_CELLS_AT_ONCE = 1 << 21  # Ctrl-C is noticed between parts.


def sort_lines(cells: Floats, ids: SmallInts) -> Ints:
    """Return a line of entries for each line of `cells`. Row `i` is the cell at `ids[i]`."""
    entries = np.empty((len(cells), len(ids)), np.int64)
    bits, buffers = bits_of(cells), new_sort_buffers(*np.empty((2, len(ids)), np.int64))
    compiled = worth_compiling(4 * entries.size, repeats=4)  # The growing that follows is longer.
    together = _CELLS_AT_ONCE // max(len(ids), 1) + 1
    for first in range(0, len(cells), together):
        some = slice(first, first + together)
        kernel(sort_into_lines, compiled)(bits[some], ids, buffers, entries[some].reshape(-1))
    return entries


def bits_of(cells: Floats) -> Ints:
    bits = cells.view(np.int64)
    bits.flags.writeable = False  # One type, and so one compilation.
    return bits


def new_sort_buffers(values: Ints, keys: Ints) -> SortBuffers:
    counts = np.empty(1 << MOST_DIGIT_BITS, np.int32)
    return SortBuffers(values, values.view(np.float64), keys, counts)


def sort_table(cells: Floats) -> Ints:
    return sort_lines(cells, np.arange(cells.shape[1], dtype=np.int32))


def rank_table(cells: Floats) -> SmallInts:
    """Return a line for each row, with the rank of each of its values."""
    ranks = np.empty(cells.shape, np.int32)
    for feature, of_feature in enumerate(ranks):
        (line,) = sort_table(cells[feature : feature + 1])
        of_feature[line & ROW] = line >> 32
    return np.ascontiguousarray(ranks.T)
