"""Tallying a node's rows by bin."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import INDEX, Flags, Floats, Ints
from puretree._grow.kernels.layout import (
    Node,
    Rows,
    Rules,
    Scratch,
    Search,
)
from puretree._grow.kernels.sampling import sample_features
from puretree._grow.kernels.totals import fill

BINS = 256
MISSING_BIN = BINS - 1
WEIGHT, POSITIVE, NEGATIVE = range(3)  # What is tallied of numbers. Of classes, each one's weight.
_PREFETCHED = 128


class Bins(NamedTuple):
    """A table's values by bin. Bin `i` has those above edge `i - 1`, up to edge `i`."""

    codes: NDArray[np.uint8]  # A line for each row.
    edges: Floats  # A line for each feature: padded with inf, then NaN.
    is_single: Flags  # Whether a bin can hold just one value, which is its edge.


class Tallies(NamedTuple):
    """A node's rows by feature and bin."""

    sums: Floats
    flat_sums: Floats  # The same memory.
    running: Floats  # The sums of all the bins before each.
    is_live: Flags  # Whether the best cut could be in the bin, or beside it.
    features: Ints  # A list of those to work on.


def tally_rows(
    rules: Rules,
    search: Search,
    rows: Rows,
    node: Node,
    scratch: Scratch,
    bins: Bins,
    tallies: Tallies,
) -> None:
    """Tally a node's rows, for the features of its sample."""
    sample_features(node["seed"], rules.max_features, scratch.sampled)
    sums, count = tallies.sums, 0
    for feature in range(len(sums)):
        tallies.features[count] = feature
        count += scratch.sampled[feature]
        for code in range(BINS if scratch.sampled[feature] else 0):
            fill(sums[feature, code], 0.0)
    features, width, flat = tallies.features[:count], sums.shape[2], tallies.flat_sums
    for start in range(node["start"], node["end"], _PREFETCHED):
        ids = rows.ids[start : min(start + _PREFETCHED, node["end"])]
        for place in range(len(ids)):  # Reading ahead in a short loop lets the reads overlap.
            line = bins.codes[ids[place] & INDEX]
            scratch.branches[place] = line[0] ^ line[len(line) - 1]
        for place in range(len(ids)):
            codes, row = bins.codes[ids[place] & INDEX], start + place & INDEX
            target, weight = rows.targets[row], rows.weights[row]
            if rules.criterion.for_classes:
                for feature in features:
                    cell = (feature * BINS + codes[feature & INDEX]) * width + int(target)
                    flat[cell & INDEX] += weight
            else:
                amount = (target - search.origin) / search.unit * weight
                for feature in features:
                    cell = (feature * BINS + codes[feature & INDEX]) * 3
                    flat[cell + WEIGHT & INDEX] += weight
                    flat[cell + POSITIVE + (amount < 0) & INDEX] += amount


def weight_of(rules: Rules, tally: Floats) -> float:
    weight = 0.0
    for column in range(max(rules.classes, 1)):
        weight += tally[column]
    return weight
