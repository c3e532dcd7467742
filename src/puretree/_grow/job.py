"""One step of growing: from an open node to a part of the tree, by whichever search suits it."""

from typing import NamedTuple

import attrs
import numpy as np

from puretree._arrays import MAX_INT32, Floats, Ints
from puretree._data.columns import are_multiples
from puretree._data.dataset import Dataset, prepared, row_ids
from puretree._grow import buffers
from puretree._grow.binning import bin_table
from puretree._grow.kernels.bins import Limits, suits_bins
from puretree._grow.kernels.children import start_root
from puretree._grow.kernels.growth import grow_nodes
from puretree._grow.kernels.layout import (
    NODE,
    ROW,
    SORTED,
    TO_BE_SORTED,
    Nodes,
    Rows,
    Rules,
    Sorted,
    row_count,
)
from puretree._grow.kernels.partition import gather_rows
from puretree._grow.kernels.sampling import mix
from puretree._grow.kernels.sorting import select_entries
from puretree._grow.kernels.subsets import MOST_EXHAUSTIVE
from puretree._grow.presort import rank_table, sort_lines, sort_table
from puretree._jit import kernel, worth_compiling

_BINNED_ROWS, _BINNED_ROWS_NEAR_THE_END = 800, 200  # For each column of the tallies.
_MOST_RANKED = 0.5  # Of the features. With more in a sample, handing all lines down is quicker.
_MOST_OPENED = 0.2  # Of a node's cells. With more in opened bins, sorting them all is quicker.
_MOST_BINNED_CLASSES = 16  # Past this, a feature's tallies outgrow the cache.
_CELLS_IN_A_STEP = 8_000_000  # Ctrl-C is noticed between steps.
_INTERPRETED_CELLS_IN_A_STEP = 30_000
_NO_ORDER = Sorted(np.empty(0, np.int64), 0, 0)


@attrs.define(eq=False)
class Part:
    """Some nodes of the tree. The first is node `place` of the `parent` part, grown further."""

    nodes: Nodes
    parent: "Part | None" = None
    place: int = 0


class OpenNode(NamedTuple):
    part: Part
    place: int
    rows: Rows
    order: Sorted | None = None  # None until its rows are sorted.
    tallies: Floats | None = None  # Its flat sums, if they are known already.

    @property
    def record(self) -> np.void:
        return self.part.nodes.records[self.place]  # type: ignore[no-any-return]


class Job:
    """What the steps of one tree share. Each changes only its own node's rows."""

    def __init__(self, data: Dataset, rules: Rules, targets: Floats, *, is_brief: bool) -> None:
        """`is_brief` says that few nodes will be split."""
        self.data, self.rules = data, rules
        self.rows = self._training_rows(targets)
        self.size = len(self.rows.ids)
        self.copies_rows = not rules.policy.is_binary and any(
            feature.has_missing for feature in data.schema.features
        )
        levels = min(self.size.bit_length(), rules.max_depth + 1)
        self.account = type(rules.criterion), type(rules.policy)
        self.compiled = worth_compiling(
            2 * self._loop_steps(self.size), repeats=(levels + 1) // 2, account=self.account
        )
        self.is_ranked = not is_brief and self._suits_ranks()
        self.limits = self._limits(is_brief=is_brief)
        self.is_binned = suits_bins(rules, self.limits, new_root(rules, self.size, 0).records[0])
        bins = prepared(data, bin_table) if self.is_binned else None
        ranks = prepared(data, rank_table) if self.is_ranked else None
        # The smaller child is grown first, so at most this many nodes wait with their tallies.
        most_held = min(self.size.bit_length(), rules.max_depth) + 1
        most_held *= self.is_binned and self._subtracts_exactly()
        self.buffers = buffers.ThreadBuffers(rules, self.size, self.limits, bins, ranks, most_held)

    def _suits_ranks(self) -> bool:
        return self.compiled and self.rules.max_features <= _MOST_RANKED * len(self.rules.cells)

    def _limits(self, *, is_brief: bool) -> Limits:
        rules, features, width = self.rules, len(self.rules.cells), buffers.tally_width(self.rules)
        usual, near_the_end = width * _BINNED_ROWS, width * _BINNED_ROWS_NEAR_THE_END
        if not (self.compiled and rules.policy.is_binary and rules.classes <= _MOST_BINNED_CLASSES):
            usual = near_the_end = MAX_INT32
        elif is_brief:
            usual = near_the_end
        return Limits(usual, near_the_end, min(buffers.ROOM // features, self.size), _MOST_OPENED)

    def _subtracts_exactly(self) -> bool:
        """Say whether a node's tallies less one child's are the other's, to the last digit."""
        rules, weights = self.rules, self.rows.weights
        if not rules.classes or rules.max_features < len(rules.cells):
            return False
        return bool(are_multiples(weights, 1, 1) and weights.sum() < 2**53)

    def _training_rows(self, targets: Floats) -> Rows:
        weights, ids = self.data.weights, row_ids(self.data).astype(np.int32)
        if self.rules.classes and weights.all():
            return Rows(ids, targets.astype(np.float64), weights.copy())
        kept = np.flatnonzero(weights).astype(np.int32)
        if not self.rules.classes:  # In order, a node's targets give its range and its median.
            kept = kept[sort_lines(targets[None], kept)[0] & ROW]
        return Rows(ids[kept], targets[kept].astype(np.float64, copy=False), weights[kept])

    def _loop_steps(self, rows: int) -> int:
        """Estimate the work of searching and splitting a node."""
        steps = rows * (len(self.rules.cells) + 3)
        if self.rules.classes > 2 and self.rules.max_listed:
            levels = np.minimum(self.rules.level_counts, min(rows, MOST_EXHAUSTIVE))
            steps += int((1 << levels).sum()) * min(rows, self.rules.classes) // 4
        return steps

    def root(self, seed: int) -> OpenNode:
        nodes = new_root(self.rules, self.size, seed)
        kernel(start_root, self.compiled)(self.rules, self.rows, nodes)
        return OpenNode(Part(nodes), 0, self.rows)

    def expand(self, node: OpenNode, *, deeply: bool) -> tuple[Part, list[OpenNode]]:
        """Split a node, and if `deeply` those below it for a while. Return those left open."""
        size = row_count(node.record)
        if not self.compiled and node.place:
            steps = self._loop_steps(size) + _INTERPRETED_CELLS_IN_A_STEP * deeply
            self.compiled = worth_compiling(steps, account=self.account)
        cells = _CELLS_IN_A_STEP if self.compiled else _INTERPRETED_CELLS_IN_A_STEP
        searched = max(self.rules.max_features, len(self.rules.cells) // 5)  # The others only move.
        budget = cells // searched if deeply else 0
        levels_left = min(self.rules.max_depth - int(node.record["depth"]), 31)
        splits = min(
            size if self.rules.policy.is_binary else 4 * size,
            budget // 4 + 1,
            self.rules.max_arity**levels_left,
        )
        nodes = self.buffers.lend_nodes(splits, size)
        nodes.records[0], nodes.counts[0] = node.record, node.part.nodes.counts[node.place]
        record = nodes.records[0]
        stays_unsorted = self.is_ranked or self._suits_bins(record)
        if node.order or record["sorting"] == TO_BE_SORTED or not stays_unsorted:
            return self._grow(node, *self._sorted(node, nodes, budget), nodes, budget)
        if node.tallies is not None and self.buffers.binning:
            self.buffers.binning.held[0], record["held_at"] = node.tallies, 1
        part, still_open = self._grow(node, node.rows, None, nodes, budget)
        if still_open and not still_open[0].place:  # It needs all its lines after all.
            node.record["sorting"] = TO_BE_SORTED
            return self.expand(node, deeply=deeply)
        return part, still_open

    def _suits_bins(self, record: np.void) -> bool:
        return self.is_binned and suits_bins(self.rules, self.limits, record)

    def _sorted(self, node: OpenNode, nodes: Nodes, budget: int) -> tuple[Rows, Sorted]:
        """Return sorted lines for node 0 of `nodes`, moving it to arrays of its own if need be."""
        rules, record, rows, order = self.rules, nodes.records[0], node.rows, node.order
        size = row_count(record)
        if order is None:
            rows = Rows(*(column[record["start"] : record["end"]] for column in rows))  # type: ignore[arg-type]
            order = Sorted(self._sort(rows).reshape(-1), size, 0)
            record["start"], record["end"] = 0, size
        record["free"], record["sorting"] = len(rows.ids), SORTED
        # Shared rows are copied into each child, which takes free rows until its subtree is grown.
        if not self.copies_rows and size == record["end"] - record["start"]:
            return rows, order
        room = size + (min(8 * size, budget) if budget > size else 0)
        roomy_rows, roomy_order = buffers.new_rows(room), buffers.new_order(rules, room)
        record["free"] = 0
        kernel(_gather_first, self.compiled)(rules, nodes, rows, order, roomy_rows, roomy_order)
        return roomy_rows, roomy_order

    def _sort(self, rows: Rows) -> Ints:
        """Sort some rows or, for a root that bins do not suit, pick them from the sorted table."""
        cells, size = self.rules.cells, len(rows.ids)
        if size < self.size or self.is_binned or self.is_ranked:
            return sort_lines(cells, rows.ids)
        entries = np.empty((len(cells), size), np.int64)
        places, copies = np.empty(cells.shape[1], np.int32), np.empty(size, np.int32)
        select = kernel(select_entries, worth_compiling(cells.size))
        select(prepared(self.data, sort_table), rows.ids, places, copies, entries)
        return entries

    def _grow(
        self, node: OpenNode, rows: Rows, order: Sorted | None, nodes: Nodes, budget: int
    ) -> tuple[Part, list[OpenNode]]:
        own, stack = self.buffers, np.empty(len(nodes.records), np.int64)
        count, listed = kernel(grow_nodes, self.compiled)(
            self.rules, rows, order or _NO_ORDER, nodes, own.scratch, own.binning, stack, budget
        )
        part, still_open = Part(own.copy_out(nodes, count, listed), node.part, node.place), []
        for place in part.nodes.records["is_open"].nonzero()[0].tolist():
            record, tallies = part.nodes.records[place], None
            if record["held_at"] and own.binning:
                tallies, record["held_at"] = own.binning.held[record["held_at"] - 1].copy(), 0
            if order is None and record["sorting"] == SORTED:
                record["sorting"] = TO_BE_SORTED  # Its lines were in the thread's room.
            still_open.append(OpenNode(part, place, rows, order, tallies))
        return part, still_open


def _gather_first(
    rules: Rules, nodes: Nodes, rows: Rows, order: Sorted, new_rows: Rows, new_order: Sorted
) -> None:
    gather_rows(rules, nodes.records[0], rows, order, new_rows, new_order)


def new_root(rules: Rules, rows: int, seed: int) -> Nodes:
    """Return a root that has no summary yet."""
    records = np.zeros(1, NODE)
    records["end"], records["floor"], records["ceiling"] = rows, -np.inf, np.inf
    records["seed"] = mix(int(seed) % (2**32 - 5), 0)
    return Nodes(records, np.zeros((1, rules.classes)), np.empty((0, 3), np.int32))
