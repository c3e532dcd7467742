"""Putting each feature's values into bins. No result depends on where their edges lie."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, SmallInts
from puretree._grow.kernels.bins import BINS, MISSING_BIN, Bins
from puretree._jit import hot, kernel, worth_compiling

_SAMPLE = 8 * BINS
_CELLS_AT_ONCE = 1 << 21  # Ctrl-C is noticed between parts.
_ROWS_AT_ONCE = 2048
_FINEST_GRID = 8192


def bin_table(cells: Floats) -> Bins:
    return binned(cells, find_edges(cells))


def find_edges(cells: Floats) -> Floats:
    """Return edges for bins of about equal size, from a sample of the rows."""
    edges = np.full((len(cells), BINS), np.inf)
    edges[:, MISSING_BIN] = np.nan
    samples = np.sort(cells[:, :: max(cells.shape[1] // _SAMPLE, 1)], axis=1)
    for line, sample in zip(edges, samples, strict=True):
        known = sample[: sample.searchsorted(np.nan)]
        picks = np.unique(known).repeat(2)
        if len(picks) >= MISSING_BIN:
            picks = known[np.arange(1, MISSING_BIN) * len(known) // MISSING_BIN]
        # A value that is picked twice gets a bin to itself, which begins at the float before it.
        with np.errstate(over="ignore"):
            found = np.union1d(picks, np.nextafter(picks[1:][picks[1:] == picks[:-1]], -np.inf))
        line[: len(found)] = found
    return edges


def binned(cells: Floats, edges: Floats) -> Bins:
    features, rows = cells.shape
    is_single = np.zeros(edges.shape, np.bool_)
    with np.errstate(over="ignore"):
        is_single[:, 1:] = np.nextafter(edges[:, :-1], np.inf) == edges[:, 1:]
    is_single &= np.isfinite(edges)
    is_single[:, MISSING_BIN] = True
    bins = Bins(np.empty((rows, features), np.uint8), edges, is_single)
    assign, together = kernel(_assign_bins, worth_compiling(cells.size)), _CELLS_AT_ONCE // features
    grids = _Grids(
        np.empty((features, min(rows // 8 + 2, _FINEST_GRID)), np.uint8),
        np.empty((features, 3)),
        np.empty(_ROWS_AT_ONCE, np.int32),
    )
    for start in range(0, rows, together + 1):
        assign(cells, bins, grids, start, min(start + together + 1, rows))
    return bins


class _Grids(NamedTuple):
    """For each feature, an even grid over its edges, which shortens the search for a bin."""

    first_bins: NDArray[np.uint8]  # How many edges lie before each place on the grid.
    layouts: Floats  # Its origin, its places to a unit, and the first step of a search in one.
    places: SmallInts  # Scratch.


@hot
def _assign_bins(cells: Floats, bins: Bins, grids: _Grids, start: int, end: int) -> None:
    """Find the bins of some rows. A kernel."""
    if not start:
        for feature in range(len(cells)):
            _lay_grid(bins.edges[feature], grids.first_bins[feature], grids.layouts[feature])
    for first in range(start, end, _ROWS_AT_ONCE):
        codes = bins.codes[first : min(first + _ROWS_AT_ONCE, end)]
        for feature in range(len(cells)):
            values, edges = cells[feature, first:], bins.edges[feature]
            first_bins, layout = grids.first_bins[feature], grids.layouts[feature]
            origin, scale, first_step = layout[0], layout[1], int(layout[2])
            for row in range(len(codes)):  # In a loop of its own, this is vectorised.
                grids.places[row] = _place(values[row], origin, scale, len(first_bins) - 1)
            for row in range(len(codes)):
                value, code = values[row], int(first_bins[grids.places[row]])
                step = first_step if value > edges[code] else 0
                while step:
                    code += step * (value > edges[min(code + step - 1, MISSING_BIN)])
                    step >>= 1
                codes[row, feature] = MISSING_BIN if math.isnan(value) else code


def _lay_grid(edges: Floats, first_bins: NDArray[np.uint8], layout: Floats) -> None:
    count, last = 0, len(first_bins) - 1
    while edges[count] < math.inf:
        count += 1
    origin = edges[0] if count and edges[0] > -math.inf else 0.0
    scale = last / max(edges[count - 1] / 2 - origin / 2, 1e-290) if count else 0.0
    passed, step = 0, 1
    for place in range(last + 1):
        first_bins[place] = before = passed
        while passed < count and _place(edges[passed], origin, scale, last) <= place:
            passed += 1
        while 2 * step <= passed - before:
            step *= 2
    layout[0], layout[1], layout[2] = origin, scale, step


def _place(value: float, origin: float, scale: float, last: int) -> int:
    """Return a value's place on a grid, which never falls as the value rises; 0 for NaN."""
    place = (float(value) / 2 - float(origin) / 2) * float(scale)
    place = place if place > 0 else 0.0
    return int(place if place < last else float(last))
