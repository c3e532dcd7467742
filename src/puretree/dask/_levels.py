"""Growing a tree level by level, with the in-memory grower's kernels and two passes a level."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints, runs
from puretree._data.limits import require_within
from puretree._grow import buffers
from puretree._grow.assembly import assemble
from puretree._grow.binning import binned
from puretree._grow.job import Part, new_root, sort_shortlist
from puretree._grow.kernels.bounds import rule_out_bins
from puretree._grow.kernels.children import finish_children
from puretree._grow.kernels.growth import find_split
from puretree._grow.kernels.layout import NODE, Nodes, Rules
from puretree._grow.kernels.shortlist import Shortlist, list_closed_bins
from puretree._grow.kernels.totals import judge, pose_search
from puretree._grow.settings import Settings
from puretree._jit import kernel, worth_compiling
from puretree._tree.schema import Schema
from puretree._tree.table import NodeTable
from puretree.dask._partitions import Reader, combined, each, gathered
from puretree.dask._passes import (
    Opened,
    Opening,
    Plan,
    Totals,
    add_totals,
    merged,
    open_bins,
    tally,
)

_TALLY_BYTES = 16 << 20  # For one partition in one pass. More nodes take more passes.
_OPENED_IN_A_PASS = 10_000_000  # Cells, which the client holds at about 100 bytes each.
MAX_OPENED = 100_000_000  # For one node.
_SUMMARY = ["start", "end", "weight", "risk", "lowest", "highest", "rise", "sse"]


class _Searched(NamedTuple):
    """An open node whose bins have been judged."""

    number: int
    leaf: int  # Its number in the table of the tree so far.
    opening: Opening
    closed: Opened  # The rows that stand for its other bins.
    cells: float  # About how many cells its opened bins hold.


class Levels:
    """The tree so far. Its nodes are in the order of their making: by depth, then left to right."""

    def __init__(
        self,
        partitions: list[Any],
        reader: Reader,
        settings: Settings,
        schema: Schema,
        rules: Rules,
        edges: Floats,
    ) -> None:
        self.partitions, self.reader, self.settings = partitions, reader, settings
        self.schema, self.rules, self.bins = schema, rules, binned(rules.cells, edges)
        self.nodes = new_root(rules, settings.seed)
        self.tallies = buffers.new_tallies(rules)
        self.scratch = buffers.new_scratch(rules, MAX_OPENED)

    def table(self) -> NodeTable:
        return assemble([Part(self.nodes)], self.settings, self.schema)

    def grow(self, settle: Callable[[float], None]) -> NodeTable:
        """Grow the whole tree, calling `settle` with the depth that has been reached."""
        parents, first, depth = np.empty(0, np.int64), 0, 0
        while first < len(self.nodes.records):
            table, count = self.table(), len(self.nodes.records) - first
            plan = Plan(
                self.reader,
                self.schema,
                self.rules,
                self.bins.edges,
                table,
                table.generations[depth],
            )
            together = 2 * max(_TALLY_BYTES // (2 * self.tallies.sums.nbytes), 1)
            for start in range(0, count, together):
                batch = plan._replace(leaves=plan.leaves[start : start + together])
                totals = self._summarise(batch, first + start, depth < self.rules.max_depth)
                if not depth:
                    judge(self.rules, self.nodes.records[0], self.nodes.counts[0])
                for parent in parents[start // 2 : (start + together) // 2].tolist():
                    finish_children(self.rules, self.nodes, parent)
                self._split(batch, list(self._judge_bins(batch, first + start, totals)))
            parents = first + np.flatnonzero(self.nodes.records["arity"][first:])
            first, depth = first + count, depth + 1
            self._add_children(parents)
            settle(depth)
        return self.table()

    def _summarise(self, plan: Plan, first: int, is_tallied: bool) -> Totals:
        """Make the first pass, for the nodes from `first` on."""
        totals = combined(each(self.partitions, tally, (plan, is_tallied)), add_totals)
        assert totals is not None  # The survey found rows.
        batch = slice(first, first + len(plan.leaves))
        for name in _SUMMARY:
            self.nodes.records[name][batch] = totals.records[name]
        self.nodes.counts[batch] = totals.counts
        return totals

    def _judge_bins(self, plan: Plan, first: int, totals: Totals) -> Iterator[_Searched]:
        rules, scratch, tallies = self.rules, self.scratch, self.tallies
        out = buffers.new_shortlist(rules, buffers.most_closed_rows(rules))
        for place, leaf in enumerate(plan.leaves.tolist()):
            node = self.nodes.records[first + place]
            if not node["is_open"]:
                continue
            search = pose_search(rules, node, self.nodes.counts[first + place], scratch)
            tallies.sums[:], scratch.sampled[:] = totals.sums[place], True
            tallies.sums[..., max(rules.classes, 1) :] /= search.unit
            compiled = worth_compiling(4 * tallies.sums.size)
            kernel(rule_out_bins, compiled)(rules, search, scratch, tallies)
            count = kernel(list_closed_bins, compiled)(
                rules, search, scratch, self.bins, tallies, out
            )
            listed = (column[:count].copy() for column in columns_of(out))
            closed = Opened._make([np.empty(0, np.int64), *listed])
            opening = Opening(
                search._replace(totals=np.empty(0)), scratch.slot_of.copy(), tallies.is_live.copy()
            )
            opened = tallies.sums[tallies.is_live & (rules.level_counts == 0)[:, None]]
            share = opened[:, : max(rules.classes, 1)].sum() / node["weight"]
            yield _Searched(
                first + place, leaf, opening, closed, share * (node["end"] - node["start"])
            )

    def _split(self, plan: Plan, searched: list[_Searched]) -> None:
        """Make the second pass, as often as the client's memory demands, and choose the splits."""
        sizes = np.array([round(node.cells) for node in searched], np.int64)
        require_within(
            int(sizes.max(initial=0)),
            MAX_OPENED,
            "Cells that could hold a node's best cut",
            "The target is close to noise there: lower max_depth, or grow on a sample.",
        )
        for places in runs(sizes.cumsum() // _OPENED_IN_A_PASS) if searched else ():
            batch = [searched[place] for place in places]
            leaves, openings = np.array([x.leaf for x in batch]), [x.opening for x in batch]
            parts: list[Opened] = []
            if any(opening.is_live.any() for opening in openings):
                tasks = each(self.partitions, open_bins, (plan._replace(leaves=leaves), openings))
                parts = gathered(tasks)
            parts.append(Opened._make(column[:0] for column in batch[0].closed))
            opened = merged(Opened(*map(np.concatenate, zip(*parts, strict=True))))
            bounds = opened.nodes.searchsorted(np.arange(len(batch) + 1))
            for node, start, end in zip(batch, bounds, bounds[1:], strict=False):
                self._choose(node, Opened._make(column[start:end] for column in opened))

    def _choose(self, node: _Searched, opened: Opened) -> None:
        rules, count = self.rules, len(node.closed.values) + len(opened.values)
        out = buffers.new_shortlist(rules, count)
        for column, first, second in zip(columns_of(out), node.closed[1:], opened[1:], strict=True):
            column[:] = np.concatenate([first, second])
        compiled = worth_compiling(count + (1 << 15) * (rules.classes > 2 and rules.max_listed > 8))
        lines = sort_shortlist(out, count, compiled)
        room = self.nodes._replace(levels=np.empty((rules.max_listed, 3), np.int32))
        rows = buffers.new_rows(0)
        kernel(find_split, compiled)(rules, rows, lines, room, node.number, 0, self.scratch)
        listed = room.levels[: self.nodes.records[node.number]["listed"]]
        self.nodes = self.nodes._replace(levels=np.concatenate([self.nodes.levels, listed]))

    def _add_children(self, parents: Ints) -> None:
        records, counts, levels = self.nodes
        records["first_child"][parents] = len(records) + 2 * np.arange(len(parents))
        self.nodes = Nodes(
            np.concatenate([records, np.zeros(2 * len(parents), NODE)]),
            np.concatenate([counts, np.zeros((2 * len(parents), self.rules.classes))]),
            levels,
        )


def columns_of(shortlist: Shortlist) -> list[NDArray[Any]]:
    """Return a shortlist's columns as `Opened` has them, after its `nodes`."""
    lines = shortlist.lines
    return [shortlist.features, lines.values, lines.slots, lines.weights, lines.amounts]
