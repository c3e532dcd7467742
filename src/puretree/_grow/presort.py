"""Sorting each feature, once."""

import numpy as np

from puretree._arrays import Flags, Floats, Ints
from puretree._grow.kernels.layout import MISSING

_LARGEST = np.iinfo(np.int64).max


def sort_order(values: Floats) -> tuple[Ints, Flags]:
    """Return a stable order of `values`, with NaN last, and where each is less than the next.

    NumPy sorts integers several times faster than it finds an order. So each position goes into
    the low bits of its value, and the few values that only those bits told apart are mended.
    """
    bits, low_bits = values.view(np.int64), (1 << len(values).bit_length()) - 1
    keys = bits >> 63
    keys &= _LARGEST
    keys ^= bits  # Now ordered as the floats are.
    keys[np.isnan(values)] = _LARGEST
    keys &= ~low_bits
    order = np.arange(len(values))
    keys |= order
    keys.sort()
    np.bitwise_and(keys, low_bits, out=order)
    keys ^= order
    rises = keys[1:] != keys[:-1]
    if np.bitwise_or.reduce(bits) & low_bits and not rises.all():
        close = np.flatnonzero(np.append(~rises, False) | np.append(False, ~rises))
        found = values.take(order.take(close))
        if (found[1:] < found[:-1]).any():
            mended = np.argsort(found, kind="stable")  # Nearly sorted already, so this is quick.
            order[close], found = order.take(close.take(mended)), found.take(mended)
        rises[close[:-1]] |= found[:-1] < found[1:]
    return order, rises


def fill_ordered(values: Floats, entries: Ints, distinct: Floats | None) -> None:
    """Write the entries of a numeric feature and, if asked, the value of each rank."""
    order, rises = sort_order(values)
    known = len(values) - np.count_nonzero(np.isnan(values))
    entries[0], entries[1:] = 0, rises
    np.cumsum(entries, out=entries)
    if distinct is not None:
        distinct[:] = np.inf
        distinct[entries[:known]] = values.take(order[:known])
    entries[known:] = MISSING
    entries <<= 32
    entries |= order


def fill_categorical(codes: Floats, entries: Ints) -> None:
    entries[:] = np.where(np.isnan(codes), MISSING, codes)
    entries <<= 32
    entries |= np.arange(len(codes))
    entries.sort()
