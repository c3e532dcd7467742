"""One step of growing: from an open node to a part of the tree, by whichever search suits it."""

from typing import NamedTuple

import attrs
import numpy as np

from puretree._arrays import INDEX, Floats, Ints
from puretree._data.dataset import Dataset, prepared, row_ids
from puretree._grow import buffers
from puretree._grow.binning import bin_table
from puretree._grow.kernels.children import start_root
from puretree._grow.kernels.growth import grow_nodes
from puretree._grow.kernels.layout import NODE, NONE, Lines, Nodes, Rows, Rules
from puretree._grow.kernels.partition import gather_rows, row_count
from puretree._grow.kernels.sampling import mix
from puretree._grow.kernels.shortlist import Shortlist, group_by_feature, shortlist_node
from puretree._grow.kernels.sorting import select_entries
from puretree._grow.kernels.subsets import MOST_EXHAUSTIVE
from puretree._grow.presort import sort_lines, sort_table
from puretree._jit import kernel, worth_compiling

# Sorting pays for itself over many levels of a subtree, so bins serve smaller nodes near the end.
BINNED_CELLS, BINNED_CELLS_NEAR_THE_END = 80_000, 10_000
# A forest's trees share one sort of the table, and its threads need steps that are few and long.
BINNED_CELLS_IN_A_FOREST = 4_000_000
MOST_OPENED = 0.2  # Of a node's cells. With more in opened bins, sorting them all is quicker.
MOST_BINNED_CLASSES = 16  # Past this, a feature's tallies outgrow the cache.
_CELLS_IN_A_STEP = 8_000_000  # Ctrl-C is noticed between steps.
_INTERPRETED_CELLS_IN_A_STEP = 30_000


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
    lines: Lines | None  # None until its rows are sorted.

    @property
    def record(self) -> np.void:
        return self.part.nodes.records[self.place]  # type: ignore[no-any-return]


class Job:
    """What the steps of one tree share. Each changes only its own node's rows."""

    def __init__(self, data: Dataset, rules: Rules, targets: Floats, *, is_brief: bool) -> None:
        """`is_brief` says that few nodes will be split."""
        self.data, self.rules, self.is_brief = data, rules, is_brief
        self.rows = self._training_rows(targets)
        self.size = len(self.rows.ids)
        self.copies_rows = not rules.policy.is_binary and any(
            feature.has_missing for feature in data.schema.features
        )
        self.may_bin = rules.policy.is_binary and rules.classes <= MOST_BINNED_CLASSES
        levels = min(self.size.bit_length(), rules.max_depth + 1)
        self.account = type(rules.criterion), type(rules.policy)
        self.compiled = worth_compiling(
            2 * self._loop_steps(self.size), repeats=(levels + 1) // 2, account=self.account
        )
        self.buffers = buffers.ThreadBuffers(rules, self.size, self._most_opened(self.size))

    def _training_rows(self, targets: Floats) -> Rows:
        weights, ids = self.data.weights, row_ids(self.data).astype(np.int32)
        if self.rules.classes and weights.all():
            return Rows(ids, targets.astype(np.float64), weights.copy())
        kept = np.flatnonzero(weights).astype(np.int32)
        if not self.rules.classes:  # In order, a node's targets give its range and its median.
            kept = kept[sort_lines(targets[None], kept, worth_compiling(len(kept)))[0] & INDEX]
        return Rows(ids[kept], targets[kept].astype(np.float64, copy=False), weights[kept])

    def _loop_steps(self, rows: int) -> int:
        """Estimate the work of searching and splitting a node."""
        steps = rows * (len(self.rules.cells) + 3)
        if self.rules.classes > 2 and self.rules.max_listed:
            levels = np.minimum(self.rules.level_counts, min(rows, MOST_EXHAUSTIVE))
            steps += int((1 << levels).sum()) * min(rows, self.rules.classes) // 4
        return steps

    def root(self, seed: int) -> OpenNode:
        nodes = new_root(self.rules, seed)
        nodes.records["end"] = self.size
        kernel(start_root, self.compiled)(self.rules, self.rows, nodes)
        return OpenNode(Part(nodes), 0, self.rows, None)

    def expand(self, node: OpenNode, *, deeply: bool) -> tuple[Part, list[OpenNode]]:
        """Split a node, and if `deeply` those below it for a while. Return those left open."""
        size = row_count(node.record)
        if not self.compiled and node.place:
            steps = self._loop_steps(size) + _INTERPRETED_CELLS_IN_A_STEP * deeply
            self.compiled = worth_compiling(steps, account=self.account)
        if node.lines is None and self._suits_bins(size, int(node.record["depth"])):
            nodes = self._nodes_below(node, 1)
            if (lines := self._shortlist(node.rows, nodes)) is not None:
                part, still_open = self._grow(node, node.rows, lines, nodes, 0)
                # If its sample of features has no split, the others must be searched too.
                if len(part.nodes.records) > 1 or self.rules.max_features == len(self.rules.cells):
                    return part, still_open
        cells = _CELLS_IN_A_STEP if self.compiled else _INTERPRETED_CELLS_IN_A_STEP
        budget = cells // len(self.rules.cells) if deeply else 0
        levels_left = min(self.rules.max_depth - int(node.record["depth"]), 31)
        splits = min(
            size if self.rules.policy.is_binary else 4 * size,
            budget // 4 + 1,
            self.rules.max_arity**levels_left,
        )
        nodes = self._nodes_below(node, splits)
        return self._grow(node, *self._sorted(node, nodes, budget), nodes, budget)

    def _suits_bins(self, rows: int, depth: int) -> bool:
        is_near_the_end = self.is_brief or self.rules.max_depth - depth <= 3
        least = BINNED_CELLS_NEAR_THE_END if is_near_the_end else BINNED_CELLS
        features = len(self.rules.cells)
        if self.rules.max_features < features and not is_near_the_end:
            least = BINNED_CELLS_IN_A_FOREST
        return self.compiled and self.may_bin and rows * features >= least and rows >= least // 32

    def _most_opened(self, rows: int) -> int:
        return int(MOST_OPENED * rows * len(self.rules.cells))

    def _nodes_below(self, node: OpenNode, splits: int) -> Nodes:
        nodes = self.buffers.lend_nodes(splits, row_count(node.record))
        nodes.records[0], nodes.counts[0] = node.record, node.part.nodes.counts[node.place]
        return nodes

    def _shortlist(self, rows: Rows, nodes: Nodes) -> Lines | None:
        """Return the lines of node 0's shortlist; None if too many of its bins are opened."""
        rules, own, bins = self.rules, self.buffers, prepared(self.data, bin_table)
        room = buffers.most_closed_rows(rules) + self._most_opened(row_count(nodes.records[0]))
        out = Shortlist(own.shortlist.lines, own.shortlist.features[:room])
        count = kernel(shortlist_node, self.compiled)(
            rules, rows, nodes, own.scratch, bins, own.tallies, out
        )
        return None if count == NONE else sort_shortlist(out, count, self.compiled)

    def _sorted(self, node: OpenNode, nodes: Nodes, budget: int) -> tuple[Rows, Lines]:
        """Return sorted lines for node 0 of `nodes`, moving it to arrays of its own if need be."""
        rules, record, rows, lines = self.rules, nodes.records[0], node.rows, node.lines
        size = row_count(record)
        if lines is None:
            rows = Rows(*(column[record["start"] : record["end"]] for column in rows))  # type: ignore[arg-type]
            lines = buffers.new_lines(rules, rows, self._sort(rows))
            record["start"], record["end"] = 0, size
        record["free"] = len(rows.ids)
        # Shared rows are copied into each child, which takes free room that no other node uses.
        if not self.copies_rows and size == record["end"] - record["start"]:
            return rows, lines
        roomy_rows = buffers.new_rows(size + (min(8 * size, budget) if budget > size else 0))
        roomy_lines, record["free"] = buffers.new_lines(rules, roomy_rows), 0
        kernel(_gather_first, self.compiled)(rules, nodes, rows, lines, roomy_rows, roomy_lines)
        return roomy_rows, roomy_lines

    def _sort(self, rows: Rows) -> Ints:
        """Sort some rows or, for a root that bins do not suit, pick them from the sorted table."""
        cells, size = self.rules.cells, len(rows.ids)
        if size == self.size and not self._suits_bins(size, 0) and 4 * size >= cells.shape[1]:
            places = np.full(cells.shape[1], NONE, np.int32)
            places[rows.ids] = np.arange(size)
            if np.count_nonzero(places != NONE) == size:  # No row is repeated.
                entries = np.empty((len(cells), size), np.int64)
                table = prepared(self.data, sort_table)
                kernel(select_entries, self.compiled)(table, places, entries)
                return entries
        return sort_lines(cells, rows.ids, self.compiled)

    def _grow(
        self, node: OpenNode, rows: Rows, lines: Lines, nodes: Nodes, budget: int
    ) -> tuple[Part, list[OpenNode]]:
        stack = np.empty(len(nodes.records), np.int64)
        count, listed = kernel(grow_nodes, self.compiled)(
            self.rules, rows, lines, nodes, self.buffers.scratch, stack, budget
        )
        grown = self.buffers.copy_out(nodes, count, listed)
        part, kept = Part(grown, node.part, node.place), lines if lines.stride else None
        places = grown.records["is_open"].nonzero()[0].tolist()
        return part, [OpenNode(part, place, rows, kept) for place in places]


def _gather_first(
    rules: Rules, nodes: Nodes, rows: Rows, lines: Lines, new_rows: Rows, new_lines: Lines
) -> None:
    gather_rows(rules, nodes.records[0], rows, lines, new_rows, new_lines)


def new_root(rules: Rules, seed: int) -> Nodes:
    """Return a root that has no rows and no summary yet."""
    records = np.zeros(1, NODE)
    records["floor"], records["ceiling"] = -np.inf, np.inf
    records["seed"] = mix(int(seed) % (2**32 - 5), 0)
    return Nodes(records, np.zeros((1, rules.classes)), np.empty((0, 3), np.int32))


def sort_shortlist(shortlist: Shortlist, count: int, compiled: bool) -> Lines:
    values, ids = shortlist.lines.values[None], np.arange(count, dtype=np.int32)
    kernel(group_by_feature, compiled)(sort_lines(values, ids, compiled)[0], shortlist)
    return shortlist.lines
