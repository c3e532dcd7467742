"""The arrays that the kernels share.

The open nodes of one level of the tree are searched together. Their rows lie end to end, and are
numbered afresh at each level, so that a node's rows stay close together in memory. For each
feature, each node has one *entry* per row, `rank << 32 | row`, sorted by rank. The rank of a
level is its code, and missing values come last.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints, SmallInts

Slots: TypeAlias = NDArray[np.uint16]

ROW = 0x7FFFFFFF  # As a mask, it also tells the compiler that an index is not negative.
MISSING = 0x7FFFFFFF
NOWHERE = -1  # The branch of a row that is shared out, and the new place of a row that is done.

# How a feature splits.
THRESHOLD, SUBSETS, MULTIWAY = 0, 1, 2


class Rows(NamedTuple):
    """The rows of some nodes. Node `i` has those from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: Ints
    ids: SmallInts  # Positions in the dataset.
    weights: Floats
    targets: Floats  # Numbers, or positions among the classes.


class Problem(NamedTuple):
    """What the search reads.

    Every row adds an amount to one of its node's *slots*. With a slot for each class present, the
    amount is the row's weight. Regression and two-class Gini need just one slot, for weighted
    deviations or the weight in the first class; kernels are then passed `slots=None`.
    """

    entries: Ints  # One line for each feature.
    bounds: Ints
    # The sweep reads these at random, so they are kept as small as they can be.
    weights: Floats
    weight_mask: int  # 0 if the weights are all 1, so that only the first is read; else ROW.
    amounts: Floats | NDArray[np.int8]
    totals: Floats  # Node `i` has the slots from `slot_bounds[i]` up to `slot_bounds[i + 1]`.
    slot_bounds: Ints
    node_weights: Floats
    tolerances: Floats  # Gains at a node that differ by less are equal.
    min_leaf: float


class Offers(NamedTuple):
    """Each feature's best split of each node. Gains are totals: per row, times the weight."""

    gain: Floats  # -inf where the feature has no split to offer, or none that could win.
    information: Floats  # C4.5's split information, also a total.
    cut: SmallInts  # For a threshold, how many entries lie below it.
    missing: NDArray[np.int8]  # For a threshold, the side learned for missing values.
    side: NDArray[np.int8]  # For subsets, each level's side, kept at its first entry.


def known_count(entries: Ints) -> int:
    """Count a node's entries that are not missing."""
    count = len(entries)
    while count and entries[count - 1] >> 32 == MISSING:
        count -= 1
    return count


def run_end(entries: Ints, start: int) -> int:
    """Return where the run of equal ranks that begins at `start` ends."""
    end = start + 1
    while end < len(entries) and entries[end] >> 32 == entries[start] >> 32:
        end += 1
    return end
