"""Making sorted lines: a radix sort on the leading bits of the values, then mending close ones."""

from typing import NamedTuple

from puretree._arrays import Floats, Ints, SmallInts
from puretree._grow.kernels.layout import MISSING, NONE, ROW
from puretree._jit import deferred, hot

MOST_DIGIT_BITS = 11
_DIGITS = 3  # An odd number, so that the last pass writes the line.
_LARGEST = 0x7FFFFFFFFFFFFFFF
_INFINITY = 0x7FF0000000000000


class SortBuffers(NamedTuple):
    values: Ints  # For each row, an integer that is ordered as its value is, with NaN last.
    floats: Floats  # The same memory.
    keys: Ints
    counts: SmallInts  # For each value of a digit.


def sort_into_lines(bits: Ints, ids: SmallInts, buffers: SortBuffers, entries: Ints) -> None:
    """Write a line for each line of floats, which are given as their `bits`, end to end."""
    for line in range(len(bits)):
        for row in range(len(ids)):  # In a loop of their own, many scattered reads overlap.
            buffers.values[row] = bits[line, ids[row]]
        sort_values(buffers, entries[line * len(ids) : (line + 1) * len(ids)])


@deferred
def sort_values(buffers: SortBuffers, line: Ints) -> None:
    """Write the line of the floats whose bits are in `buffers.values`."""
    low, high = _make_comparable(buffers.values[: len(line)])
    keys, width = buffers.keys[: len(line)], digit_bits(len(line))
    _make_keys(buffers.values, min(low, high), high, min(_DIGITS * width, 32), keys)
    radix_sort(keys, line, 31, _DIGITS, width, buffers.counts)
    _rank(buffers.values, line)


@hot
def _make_comparable(values: Ints) -> tuple[int, int]:
    """Turn bits into `SortBuffers.values`. Return the least, and the greatest that is known."""
    low, high = _LARGEST, -_LARGEST
    for row in range(len(values)):
        value = values[row] ^ (values[row] >> 63 & _LARGEST)
        is_missing = values[row] & _LARGEST > _INFINITY
        values[row] = _LARGEST if is_missing else value
        low, high = min(low, values[row]), max(high, -_LARGEST if is_missing else value)
    return low, high


@hot
def _make_keys(values: Ints, low: int, high: int, bits: int, keys: Ints) -> None:
    """Write `leading bits << 31 | row` for each row."""
    shift = 1
    while (high >> shift) - (low >> shift) >= (1 << bits) - 1:
        shift += 1
    for row in range(len(keys)):
        keys[row] = min(values[row] >> shift, (high >> shift) + 1) - (low >> shift) << 31 | row


def digit_bits(count: int) -> int:
    """Return how wide a digit suits the radix sort of this many items."""
    width = 6
    while width < MOST_DIGIT_BITS and 2 << width < count:
        width += 1
    return width


@hot
def radix_sort(
    source: Ints, target: Ints, bit: int, digits: int, width: int, counts: SmallInts
) -> None:
    """Sort by some digits from `bit` up. Each moves the items to the other of the two arrays."""
    mask = (1 << width) - 1
    for shift in range(bit, bit + digits * width, width):
        place = 0
        for bucket in range(mask + 1):
            counts[bucket] = 0
        for item in source:
            counts[item >> shift & mask] += 1
        for bucket in range(mask + 1):
            counts[bucket], place = place, place + counts[bucket]
        for item in source:
            bucket = item >> shift & mask
            target[counts[bucket]] = item
            counts[bucket] += 1
        source, target = target, source


def _rank(values: Ints, line: Ints) -> None:
    """Turn keys into entries, sorting any run whose leading bits are equal but values are not."""
    place = 1
    while place < len(line):
        if values[line[place] & ROW] < values[line[place - 1] & ROW]:
            start, key = place - 1, line[place] >> 31
            while start and line[start - 1] >> 31 == key:
                start -= 1
            while place + 1 < len(line) and line[place + 1] >> 31 == key:
                place += 1
            shell_sort(line[start : place + 1], values)
        place += 1
    rank, last = -1, -_LARGEST
    for place in range(len(line)):
        row = line[place] & ROW
        rank, last = rank + (values[row] != last), values[row]
        line[place] = (MISSING if last == _LARGEST else rank) << 32 | row


@deferred
def shell_sort(items: Ints, values: Ints) -> None:
    """Sort in place by `values[item & ROW]`, then by item. Numba's own sort allocates."""
    step = len(items)
    while step > 1:
        step = step * 4 // 9 | 1
        for end in range(step, len(items)):
            item, hole = items[end], end
            while hole >= step:
                other = items[hole - step]
                before, value = values[other & ROW], values[item & ROW]
                if before < value or (before == value and other < item):
                    break
                items[hole], hole = other, hole - step
            items[hole] = item


def select_entries(
    entries: Ints, ids: SmallInts, places: SmallInts, copies: SmallInts, selected: Ints
) -> None:
    """Make the lines of the rows `ids` from those of their table. The ranks stay.

    `places` and `copies` are scratch: each table row's first place in `ids`, and each place's next.
    """
    for row in range(len(places)):
        places[row] = NONE
    is_repeated = False
    for place in range(len(ids) - 1, -1, -1):
        copies[place], places[ids[place]] = places[ids[place]], place
        is_repeated |= copies[place] != NONE
    for feature in range(len(entries)):
        count, line = 0, selected[feature]
        for entry in entries[feature]:
            if count == len(line):
                break
            place = places[entry & ROW]
            line[count] = entry & ~ROW | place & ROW
            count += place != NONE
            while is_repeated and place != NONE and copies[place] != NONE:
                place = copies[place]
                line[count], count = entry & ~ROW | place, count + 1
