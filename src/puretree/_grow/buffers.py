"""Allocating what the kernels fill."""

import threading
from functools import cached_property

import numpy as np

from puretree._arrays import Ints
from puretree._grow.kernels.bins import BINS, Tallies
from puretree._grow.kernels.layout import LEVELS, NODE, Lines, Nodes, Rows, Rules, Scratch
from puretree._grow.kernels.shortlist import Shortlist
from puretree._grow.kernels.subsets import MOST_EXHAUSTIVE

_MOST_COUNTS = 1 << 22  # Of class weights in one part of a tree.
_NO_INTS, _NO_FLOATS = np.empty(0, np.int64), np.empty(0)


class ThreadBuffers(threading.local):
    """What each thread keeps from step to step, because fresh memory is slow to touch."""

    def __init__(self, rules: Rules, rows: int, opened: int) -> None:
        self.rules, self.opened = rules, opened
        self.scratch = new_scratch(rules, rows)
        self.records = np.zeros(0, NODE)

    @cached_property
    def tallies(self) -> Tallies:
        return new_tallies(self.rules)

    @cached_property
    def shortlist(self) -> Shortlist:
        return new_shortlist(self.rules, most_closed_rows(self.rules) + self.opened)

    def lend_nodes(self, splits: int, rows: int) -> Nodes:
        """Make room for about `splits` splits of `rows` rows, and always for one."""
        rules = self.rules
        size = 1 + rules.max_arity + min(2 * (splits - 1), _MOST_COUNTS // max(rules.classes, 1))
        if len(self.records) < size:
            self.records = np.zeros(2 * size, NODE)
        levels = np.empty((min(rules.max_listed * splits, rows * min(splits, 8)), 3), np.int32)
        return Nodes(self.records[:size], np.empty((size, rules.classes)), levels)

    def copy_out(self, nodes: Nodes, count: int, listed: int) -> Nodes:
        """Return the nodes that were made in the lent room, and clear it."""
        used = nodes.records[:count].view(np.uint8)  # NumPy copies bytes faster than fields.
        records, used[:] = used.copy().view(NODE), 0
        return Nodes(records, nodes.counts[:count].copy(), nodes.levels[:listed].copy())


def new_rows(size: int) -> Rows:
    return Rows(np.empty(size, np.int32), np.empty(size), np.empty(size))


def new_lines(rules: Rules, rows: Rows, entries: Ints | None = None) -> Lines:
    """Make the lines of all of `rows`, from a matrix of their entries if there is one yet."""
    size = len(rows.ids)
    flat = np.empty(size * len(rules.cells), np.int64) if entries is None else entries.reshape(-1)
    return Lines(
        entries=flat,
        stride=size,
        bounds=_NO_INTS,
        ids=rows.ids,
        weights=rows.weights,
        amounts=np.empty(size),
        slots=np.empty(size, np.uint16),
        values=_NO_FLOATS,
        sides=np.empty(len(flat), np.int8),
    )


def tally_width(rules: Rules) -> int:
    return rules.classes or 3


def most_closed_rows(rules: Rules) -> int:
    """Return how many rows of a shortlist can stand for bins that are not opened."""
    return len(rules.cells) * (BINS * max(rules.classes, 1) + 1)


def new_shortlist(rules: Rules, size: int) -> Shortlist:
    lines = Lines(
        entries=np.empty(size, np.int64),
        stride=0,
        bounds=np.empty(len(rules.cells) + 2, np.int64),
        ids=np.empty(size, np.int32),
        weights=np.empty(size),
        amounts=np.empty(size),
        slots=np.empty(size, np.uint16),
        values=np.empty(size),
        sides=np.empty(size, np.int8),
    )
    return Shortlist(lines, np.empty(size, np.int32))


def new_tallies(rules: Rules) -> Tallies:
    features = len(rules.cells)
    sums, running = np.zeros((2, features, BINS, tally_width(rules)))
    return Tallies(
        sums,
        sums.reshape(-1),
        running,
        np.empty((features, BINS), np.bool_),
        np.empty(features + 1, "i8"),
    )


def new_scratch(rules: Rules, rows: int) -> Scratch:
    """Make buffers for nodes of up to `rows` rows. Memory that is never touched costs nothing."""
    features, levels = len(rules.cells), max(int(rules.level_counts.max()), 2) + 4
    spare = np.empty(rows + features + BINS * tally_width(rules), np.int64)
    return Scratch(
        gains=np.empty(features),
        informations=np.zeros(features),
        cuts=np.zeros(features, np.int64),
        missing=np.empty(features, np.int64),
        sampled=np.empty(features, np.bool_),
        totals=np.zeros((LEVELS + MOST_EXHAUSTIVE + 1, tally_width(rules) + 1)),
        slot_of=np.zeros(tally_width(rules), np.int64),
        cursors=np.empty(levels, np.int64),
        level_order=np.empty(levels, np.int64),
        places=np.empty(rows, np.int32),
        branches=np.empty(rows, np.int32),
        spare=spare,
        spare_floats=spare.view(np.float64),
    )
