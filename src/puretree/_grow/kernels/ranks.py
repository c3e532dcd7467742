"""Lines for just a node's sample of the features, sorted afresh from the table's ranks.

With a small sample, that is less work than to hand every feature's line down.
"""

from typing import NamedTuple

from puretree._arrays import LANES, Ints, SmallInts, exchange, row_at
from puretree._grow.kernels.layout import Lines
from puretree._grow.kernels.sorting import SortBuffers, digit_bits, radix_sort
from puretree._jit import deferred, hot

MOST_EXCHANGED = 160  # Of rows. More are sorted sooner by digits.


class Ranks(NamedTuple):
    by_row: SmallInts  # By row of the table, then by feature. Empty if lines are handed down.
    bits: int  # This many tell all ranks apart, MISSING included.
    lanes: Ints  # Scratch: a column of entries for each of the features that are sorted together.


@deferred
def sort_by_ranks(
    ranks: Ranks, ids: SmallInts, features: Ints, buffers: SortBuffers, out: Lines
) -> None:
    """Write the lines of some features for the rows `ids`, end to end."""
    size = len(ids)
    for place in range(len(features)):
        out.bounds[features[place]] = place * size
        out.bounds[features[place] + 1] = (place + 1) * size
    if size <= MOST_EXCHANGED:
        for first in range(0, len(features), LANES):
            _sort_in_lanes(ranks, ids, features[first:], out.entries[first * size :])
        return
    for row in range(size):
        of_row = row_at(ranks.by_row, ids, row)
        for place in range(len(features)):
            out.entries[place * size + row] = int(of_row[features[place]]) << 32 | row
    # Each digit moves the entries to the other array, so an even number leaves them in the line.
    digits = 2 * ((ranks.bits - 1) // (2 * digit_bits(4 * size)) + 1)
    for place in range(len(features)):
        line, width = out.entries[place * size :][:size], (ranks.bits - 1) // digits + 1
        radix_sort(line, buffers.keys[:size], 32, digits, width, buffers.counts)


@hot
def _sort_in_lanes(ranks: Ranks, ids: SmallInts, features: Ints, entries: Ints) -> None:
    """Write the lines of the first `LANES` features."""
    size, lanes, last = len(ids), ranks.lanes, min(len(features), LANES) - 1
    for row in range(size):
        of_row = ranks.by_row[ids[row]]
        for lane in range(LANES):
            lanes[row, lane] = int(of_row[features[min(lane, last)]]) << 32 | row
    _merge_exchange(lanes, size)
    for row in range(size):
        for lane in range(LANES):
            entries[min(lane, last) * size + row] = lanes[row, lane]


def _merge_exchange(lanes: Ints, size: int) -> None:
    """Batcher's sort (Knuth's Algorithm 5.2.2M).

    Which places it compares does not depend on the items, so all lanes take each step together.
    """
    top = 1
    while 2 * top < size:
        top *= 2
    bit = top
    while bit:
        reach, wanted, distance = top, 0, bit
        while distance:
            first = wanted
            while first + distance < size:
                exchange(lanes, first, first + distance)
                first = ((first | bit) + 1) & ~bit | wanted  # The next with the wanted bit.
            reach, wanted, distance = reach >> 1, bit, reach - bit
        bit >>= 1
