"""Sorting each feature, once."""

import numpy as np

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import MISSING


def sort_order(values: Floats) -> tuple[Ints, Floats]:
    """Return a stable order of `values`, with NaN last, and the values in that order.

    NumPy sorts integers several times faster than it finds an order. So each position goes into
    the low bits of its value, and the few values that only those bits told apart are mended.
    """
    bits = values.view(np.int64)
    keys = bits >> 63
    keys &= np.iinfo(np.int64).max
    keys ^= bits  # Now ordered as the floats are.
    keys[np.isnan(values)] = np.iinfo(np.int64).max
    low_bits = (1 << len(values).bit_length()) - 1
    keys &= ~low_bits
    keys |= np.arange(len(values))
    keys.sort()
    keys &= low_bits
    ordered = values.take(keys)
    wrong = np.flatnonzero(ordered[1:] < ordered[:-1])
    if len(wrong):
        mended = np.argsort(ordered, kind="stable")  # Nearly sorted already, so this is quick.
        return keys.take(mended), ordered.take(mended)
    return keys, ordered


def fill_ordered(values: Floats, entries: Ints, distinct: Floats | None) -> None:
    """Write the entries of a numeric feature and, if asked, the value of each rank."""
    order, ordered = sort_order(values)
    known = int(np.searchsorted(ordered, np.inf))
    entries[0] = 0
    entries[1:] = ordered[1:] != ordered[:-1]
    np.cumsum(entries, out=entries)
    if distinct is not None:
        distinct[:] = np.inf
        distinct[entries[:known]] = ordered[:known]
    entries[known:] = MISSING
    entries <<= 32
    entries |= order


def fill_categorical(codes: Floats, entries: Ints) -> None:
    entries[:] = np.where(np.isnan(codes), MISSING, codes)
    entries <<= 32
    entries |= np.arange(len(codes))
    entries.sort()
