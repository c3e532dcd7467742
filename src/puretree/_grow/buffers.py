"""Allocating what the kernels fill. Memory that they do not touch is free."""

import threading

import numpy as np

from puretree._arrays import LANES, SmallInts
from puretree._grow.kernels.bins import BINS, Binning, Bins, Limits, Tallies
from puretree._grow.kernels.layout import LEVELS, NODE, Lines, Nodes, Rows, Rules, Scratch, Sorted
from puretree._grow.kernels.ranks import MOST_EXCHANGED, Ranks
from puretree._grow.kernels.subsets import MOST_EXHAUSTIVE
from puretree._grow.presort import bits_of, new_sort_buffers
from puretree._grow.recycling import new_records

_MOST_COUNTS = 1 << 22  # Of class weights in one part of a tree.
ROOM = 400_000  # Cells that a thread sorts for itself. A shortlist may also hold two for each row.
_NO_BINS = Bins(np.empty((0, 0), np.uint8), np.empty((0, 0)), np.empty((0, 0), np.bool_))
_NO_RANKS = np.empty((0, 0), np.int32)


class ThreadBuffers(threading.local):
    """What each thread keeps from step to step, because fresh memory is slow to touch."""

    def __init__(
        self,
        rules: Rules,
        rows: int,
        limits: Limits,
        bins: Bins | None,
        ranks: SmallInts | None,
        most_held: int,
    ):
        """`bins` and `ranks` are None if no node uses them."""
        features, room = len(rules.cells), 0
        if bins is not None:
            opened = min(int(limits.most_opened * rows * features), max(2 * rows, ROOM))
            room = most_closed_rows(rules) + opened + features
        if bins is not None or ranks is not None:
            room = max(room, rows, limits.most_sorted * features)
        self.rules, self.records = rules, np.zeros(0, NODE)
        sampled = 0 if ranks is None else rows * rules.max_features
        self.scratch, self.binning = new_scratch(rules, rows, room, sampled), None
        if rules.policy.is_binary:
            tallies = new_tallies(rules, features if bins else 0)
            self.binning = Binning(
                limits=limits,
                bins=bins or _NO_BINS,
                tallies=tallies,
                held=np.empty((most_held, tallies.sums.size)),
                ranks=new_ranks(_NO_RANKS if ranks is None else ranks),
                bits=bits_of(rules.cells),
                sort_buffers=new_sort_buffers(self.scratch.spare, np.empty(room, np.int64)),
            )

    def lend_nodes(self, splits: int, rows: int) -> Nodes:
        """Make room for about `splits` splits of `rows` rows, and always for one."""
        rules = self.rules
        size = 1 + rules.max_arity + min(2 * (splits - 1), _MOST_COUNTS // max(rules.classes, 1))
        if len(self.records) < size:
            self.records = new_records(size)
        levels = np.empty((min(rules.max_listed * splits, rows * min(splits, 8)), 3), np.int32)
        return Nodes(self.records[:size], np.empty((size, rules.classes)), levels)

    def copy_out(self, nodes: Nodes, count: int, listed: int) -> Nodes:
        """Return the nodes that were made in the lent room. If they fill it, they keep it."""
        if 2 * count > len(self.records):
            self.records = np.zeros(0, NODE)
            return Nodes(nodes.records[:count], nodes.counts[:count], nodes.levels[:listed].copy())
        used = nodes.records[:count].view(np.uint8)  # NumPy copies bytes faster than fields.
        return Nodes(
            used.copy().view(NODE), nodes.counts[:count].copy(), nodes.levels[:listed].copy()
        )


def new_ranks(by_row: SmallInts) -> Ranks:
    memory = np.empty((MOST_EXCHANGED + 1) * LANES, np.int64)
    start = -memory.ctypes.data // 8 % LANES  # No vector then straddles two lines of the cache.
    lanes = memory[start : start + MOST_EXCHANGED * LANES].reshape(-1, LANES)
    return Ranks(by_row, len(by_row).bit_length(), lanes)


def new_rows(size: int) -> Rows:
    return Rows(np.empty(size, np.int32), np.empty(size), np.empty(size))


def new_order(rules: Rules, size: int) -> Sorted:
    return Sorted(np.empty(size * len(rules.cells), np.int64), size, 0)


def tally_width(rules: Rules) -> int:
    return rules.classes or 3


def most_closed_rows(rules: Rules) -> int:
    """Return how many rows of a shortlist can stand for bins that are not opened."""
    return len(rules.cells) * (BINS * max(rules.classes, 1) + 1)


def _new_room(rules: Rules, rows: int, size: int, entries: int) -> Lines:
    """Make room for a shortlist of `size`, and for what the lines of `rows` rows borrow."""
    return Lines(
        is_shortlist=True,
        entries=np.empty(max(size, entries), np.int64),
        stride=0,
        bounds=np.empty(len(rules.cells) + 2, np.int64),
        ids=np.empty(size, np.int32),
        weights=np.empty(size),
        amounts=np.empty(max(size, rows)),
        slots=np.empty(max(size, rows), np.uint16),
        features=np.empty(size, np.int32),
        values=np.empty(size),
        sides=np.empty(max(size, rows * len(rules.cells)), np.int8),
    )


def new_tallies(rules: Rules, features: int) -> Tallies:
    sums, running = np.zeros((2, features, BINS, tally_width(rules)))
    return Tallies(
        sums,
        sums.reshape(-1),
        running,
        np.empty((features, BINS), np.bool_),
        np.empty(features + 1, "i8"),
    )


def new_scratch(rules: Rules, rows: int, room: int, entries: int = 0) -> Scratch:
    """Make buffers for nodes of `rows` rows, shortlists of `room`, and `entries` sorted by rank."""
    features, levels = len(rules.cells), max(int(rules.level_counts.max()), 2) + 4
    spare = np.empty(max(rows, room, features), np.int64)
    places = np.empty(rows, np.int32)
    return Scratch(
        blank=np.zeros(1, NODE),
        gains=np.empty(features),
        informations=np.zeros(features),
        cuts=np.zeros(features, np.int64),
        missing=np.empty(features, np.int64),
        every_feature=np.arange(features),
        sampled=np.arange(rules.max_features),
        totals=np.zeros((LEVELS + MOST_EXHAUSTIVE + 1, tally_width(rules) + 1)),
        slot_of=np.zeros(tally_width(rules), np.int64),
        cursors=np.empty(levels, np.int64),
        level_order=np.empty(levels, np.int64),
        places=places,
        branches=places if rules.policy.is_binary else np.empty_like(places),
        spare=spare,
        spare_floats=spare.view(np.float64),
        spare_ids=spare.view(np.int32),
        room=_new_room(rules, rows, room, entries),
    )
