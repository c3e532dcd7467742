"""The records that the kernels share.

A node's rows lie together, from `start` up to `end`, and a split reorders them so that each child's
do too. For each feature the node also has a *line*: an *entry* for each row, `rank << 32 | row`,
sorted by the rank of the row's value. Missing values come last. Rows count from the node's first.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import MAX_INT32, Floats, Ints, SmallInts
from puretree._criteria.criterion import Criterion

ROW = MAX_INT32  # `entry & ROW` is an entry's row.
MISSING = MAX_INT32  # The rank of a missing value.
NONE = -1  # No feature, branch or class.

# A sorted node hands its lines down. An unsorted one gets a shortlist, or lines for its sample.
UNSORTED, TO_BE_SORTED, SORTED = range(3)

Node: TypeAlias = np.void
NODE = np.dtype(
    [
        # Its rows. It also gets `share` of each row that its parent had no branch for.
        ("start", "i8"),
        ("end", "i8"),
        ("shared_start", "i4"),
        ("shared_end", "i4"),
        ("share", "f8"),
        ("free", "i4"),  # Rows from here on are free for its subtree to use.
        ("depth", "i4"),
        ("sorting", "i4"),  # UNSORTED, TO_BE_SORTED or SORTED.
        ("held_at", "i4"),  # One more than the place of its tallies in `Binning.held`, or 0.
        ("seed", "i8"),
        ("floor", "f8"),  # The bounds that monotone splits above it put on its value.
        ("ceiling", "f8"),
        # Its summary. Class weights are in `Nodes.counts`.
        ("weight", "f8"),
        ("risk", "f8"),
        ("lowest", "f8"),
        ("highest", "f8"),
        ("rise", "f8"),  # From the lowest target to the mean.
        ("sse", "f8"),
        ("median", "f8"),
        # Its split, if `arity` is not 0.
        ("is_open", "i4"),  # It may split, and has not been searched yet.
        ("arity", "i4"),
        ("first_child", "i4"),
        ("feature", "i4"),
        ("missing", "i4"),  # The branch for missing values, or NONE to share them.
        ("listed", "i4"),  # How many levels it has added to `Nodes.levels`.
        ("gain", "f8"),
        ("below", "f8"),  # The values on either side of the threshold.
        ("threshold", "f8"),
        ("above", "f8"),
        ("below_id", "i4"),  # The rows that have those values, if they are yet to be looked up.
        ("above_id", "i4"),
    ]
)


class Nodes(NamedTuple):
    """A part of the tree, with room to grow. Siblings are consecutive."""

    records: NDArray[Node]
    counts: Floats  # A line of class weights for each record.
    levels: SmallInts  # A line of (node, level, branch) for each level that a split lists.


class Rules(NamedTuple):
    """What stays the same throughout a tree."""

    criterion: Criterion
    policy: Any  # A `Policy`, which is defined in terms of these records.
    cells: Floats  # The dataset's, a line for each feature.
    classes: int  # 0 for regression.
    level_counts: Ints  # 0 for a feature that is cut at a threshold.
    max_arity: int
    max_listed: int  # The most levels that one split adds to `Nodes.levels`.
    directions: Ints  # 1 or -1 for a monotone feature, else 0.
    event: int  # The class whose share is constrained; 0 for regression; NONE if nothing is.
    max_depth: int
    max_features: int
    min_split: float
    min_leaf: float
    min_gain: float  # Negative to accept any gain.
    min_impurity: float
    level_smoothing: float  # Both in units of weight.
    level_penalty: float
    needs_medians: bool


class Rows(NamedTuple):
    """Training rows. For regression, each node's are in the order of their targets."""

    ids: SmallInts  # Positions in `Rules.cells`.
    targets: Floats  # Numbers, or positions among the classes.
    weights: Floats


class Lines(NamedTuple):
    """What the search of a node reads: its lines, and what each of their rows adds to which total.

    Feature `i` has the entries from `i * stride` on. If `stride` is 0, only the sampled features
    have lines, which start at `bounds[i]`.
    """

    is_shortlist: bool  # If not, each line has every row.
    entries: Ints
    stride: int
    bounds: Ints
    ids: SmallInts
    weights: Floats
    amounts: Floats
    slots: NDArray[np.uint16]  # Which total, if there are several.
    features: SmallInts  # The one that each row of a shortlist belongs to,
    values: Floats  # and its value. Those of other rows are in `Rules.cells`.
    sides: NDArray[np.int8]  # Where each level goes in the best subsets, kept at its first entry.


class Search(NamedTuple):
    """What a search for a cut divides, and what it accepts. Gains are in units of purity."""

    totals: Floats
    weight: float
    node_weight: float  # More than `weight`, if rows with missing values are left out.
    min_weight: float  # Of a side.
    tolerance: float  # Gains that differ by less are equal.
    origin: float  # A numeric target is taken as `(target - origin) / unit`.
    unit: float
    top: float  # So taken, the targets lie between this and 1 less.
    scale: float  # The risk that one unit of purity stands for.
    event: int  # The constrained total, or NONE; and the bounds on its mean.
    floor: float
    ceiling: float


class Scratch(NamedTuple):
    """One thread's buffers."""

    blank: NDArray[Node]  # One record, of zeros.
    # For each feature: its best split of the node in hand.
    gains: Floats  # -inf if it has none, or none that could win.
    informations: Floats  # C4.5's split information, times the node's weight.
    cuts: Ints  # How many entries lie below the threshold.
    missing: Ints  # The side for missing values, or NONE.
    every_feature: Ints  # Their numbers.
    sampled: Ints  # Those of the node's sample, which may be all.
    # For each class.
    totals: Floats  # Several lines, named below.
    slot_of: Ints
    # For each level.
    cursors: Ints
    level_order: Ints  # An order to try; then each level's branch; then a cursor for each branch.
    # For each of the node's rows.
    places: SmallInts
    branches: SmallInts  # The same memory, if splits are binary.
    spare: Ints
    spare_floats: Floats  # The same memory, as is the next.
    spare_ids: SmallInts
    room: Lines  # For a shortlist, or for the lines of a small subtree.


# The lines of `Scratch.totals`. From LEVELS on there is one for each level.
WHOLE, LEFT, KNOWN, DIRECTION, LEVELS = range(5)


def row_count(node: Node) -> int:
    return int(node["end"] - node["start"] + node["shared_end"] - node["shared_start"])


class Sorted(NamedTuple):
    """Lines for the rows from `first` on, `stride` entries each. A node has a slice of each."""

    entries: Ints
    stride: int
    first: int


def lines_of(node: Node, rows: Rows, order: Sorted, room: Lines) -> Lines:
    """Return the lines of all a node's rows, which borrow the other arrays of `room`."""
    start, end = node["start"], node["end"]
    return Lines(
        False,
        order.entries[start - order.first :],
        order.stride,
        room.bounds,
        rows.ids[start:end],
        rows.weights[start:end],
        room.amounts,
        room.slots,
        room.features,
        room.values,
        room.sides,
    )


def line_bounds(lines: Lines, feature: int) -> tuple[int, int]:
    """Return where a feature's line starts and ends in `lines.entries`."""
    if not lines.stride:
        return lines.bounds[feature], lines.bounds[feature + 1]
    return feature * lines.stride, feature * lines.stride + len(lines.ids)


def value_of(rules: Rules, lines: Lines, feature: int, entry: int) -> float:
    row = entry & ROW
    return float(lines.values[row] if lines.is_shortlist else rules.cells[feature, lines.ids[row]])


def is_constant(line: Ints) -> bool:
    return bool(len(line) == 0 or line[0] >> 32 == line[len(line) - 1] >> 32)


def known_count(line: Ints) -> int:
    """Count the entries that are not missing."""
    count = len(line)
    while count and line[count - 1] >> 32 == MISSING:
        count -= 1
    return count


def run_end(line: Ints, start: int) -> int:
    """Return where the run of equal ranks that begins at `start` ends."""
    end = start + 1
    while end < len(line) and line[end] >> 32 == line[start] >> 32:
        end += 1
    return end
