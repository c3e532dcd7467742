"""Making sorted lines.

NumPy sorts integers several times faster than it finds an order. So each row's number goes into the
low bits of its value, and after the sort the few values that only those bits told apart are mended.
"""

from puretree._arrays import INDEX, Ints, SmallInts
from puretree._grow.kernels.layout import MISSING, NONE, ROW

_LARGEST = 0x7FFFFFFFFFFFFFFF
_INFINITY = 0x7FF0000000000000


def pack_keys(bits: Ints, ids: SmallInts, row_bits: int, exact: Ints, keys: Ints) -> None:
    """Write a line of keys for each line of floats, which are given as their `bits`.

    `exact` gets integers that are ordered as the floats at `ids` are, with NaN last.
    """
    for line in range(len(bits)):
        for row in range(len(ids)):  # In a loop of their own, many scattered reads overlap.
            exact[line, row] = bits[line, ids[row] & INDEX]
        for row in range(len(ids)):
            value = exact[line, row]
            value = _LARGEST if value & _LARGEST > _INFINITY else value ^ (value >> 63 & _LARGEST)
            exact[line, row], keys[line, row] = value, value & ~row_bits | row


def rank_keys(exact: Ints, row_bits: int, keys: Ints) -> None:
    """Turn lines of sorted keys into entries."""
    for line in range(len(keys)):
        entries, values = keys[line], exact[line]
        start = rank = 0
        while start < len(entries):
            key, end = entries[start], start + 1
            while end < len(entries) and entries[end] ^ key | row_bits == row_bits:
                end += 1
            if key | row_bits == _LARGEST:
                rank = MISSING
            if end - start > 1:
                rank = _rank_close_values(entries[start:end], values, row_bits, rank)
            else:
                entries[start] = rank << 32 | key & row_bits
            start, rank = end, rank + 1


def _rank_close_values(keys: Ints, values: Ints, row_bits: int, rank: int) -> int:
    """Sort and rank values that are equal but for their low bits. Return the last rank."""
    is_sorted, last = True, 0
    for place in range(len(keys)):
        row = keys[place] & row_bits & INDEX
        keys[place] = key = (values[row] & row_bits) << 32 | row
        is_sorted, last = is_sorted & (key >= last), key
    if not is_sorted:
        shell_sort(keys)
    last = keys[0] >> 32
    for place in range(len(keys)):
        rank += keys[place] >> 32 != last
        last, keys[place] = keys[place] >> 32, rank << 32 | keys[place] & ROW
    return rank


def select_entries(entries: Ints, places: SmallInts, selected: Ints) -> None:
    """Copy the entries of the rows that have a place, renumbered to it."""
    for line in range(len(entries)):
        count = 0
        for entry in entries[line]:
            if count == selected.shape[1]:
                break
            place = places[entry & ROW]
            selected[line, count & INDEX] = entry & ~ROW | place & ROW
            count += place != NONE


def shell_sort(keys: Ints) -> None:
    """Sort in place, because Numba's own sort allocates and takes seconds to compile."""
    step = len(keys)
    while step > 1:
        step = step * 4 // 9 | 1
        for end in range(step, len(keys)):
            key, hole = keys[end], end
            while hole >= step and keys[hole - step] > key:
                keys[hole] = keys[hole - step]
                hole -= step
            keys[hole] = key
