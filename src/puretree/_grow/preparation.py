"""Sorting and binning a table. A `Dataset` keeps both, for its subsets and for later fits."""

import numpy as np

from puretree._arrays import Flags, Floats, Ints, SmallInts
from puretree._grow.kernels.bins import BINS, MISSING_BIN, Bins, assign_bins
from puretree._grow.kernels.sorting import pack_keys, rank_keys
from puretree._jit import kernel, worth_compiling

_CELLS_AT_ONCE = 1 << 17  # So many stay in the cache, and Ctrl-C is noticed between parts.
_SAMPLE = 8 * BINS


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


def bin_table(cells: Floats) -> Bins:
    """Put each feature's values into bins of about equal size. No result depends on the edges."""
    return binned(cells, *find_edges(cells))


def binned(cells: Floats, edges: Floats, is_single: Flags) -> Bins:
    features, rows = cells.shape
    bins = Bins(np.empty((rows, features), np.uint8), edges, is_single)
    assign, together = (
        kernel(assign_bins, worth_compiling(cells.size)),
        8 * _CELLS_AT_ONCE // features + 1,
    )
    for start in range(0, rows, together):
        assign(cells, bins, start, min(start + together, rows))
    return bins


def find_edges(cells: Floats) -> tuple[Floats, Flags]:
    """Return each feature's edges, and which bins hold one value, from a sample of the rows."""
    edges = np.full((len(cells), BINS), np.inf)
    edges[:, MISSING_BIN] = np.nan
    samples = np.sort(cells[:, :: max(cells.shape[1] // _SAMPLE, 1)], axis=1)
    for line, sample in zip(edges, samples, strict=True):
        known = sample[: sample.searchsorted(np.nan)]
        picks = np.unique(known)
        if 2 * len(picks) < MISSING_BIN:
            picks = picks.repeat(2)
        else:
            picks = known[np.arange(1, MISSING_BIN) * len(known) // MISSING_BIN]
        # A value that is picked twice gets a bin to itself, which begins at the float before it.
        found = np.union1d(picks, np.nextafter(picks[1:][picks[1:] == picks[:-1]], -np.inf))
        line[: len(found)] = found
    is_single = np.zeros(edges.shape, np.bool_)
    with np.errstate(over="ignore"):
        is_single[:, 1:] = np.nextafter(edges[:, :-1], np.inf) == edges[:, 1:]
    is_single &= np.isfinite(edges)
    is_single[:, MISSING_BIN] = True
    return edges, is_single
