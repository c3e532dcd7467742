"""What each partition does in the two passes for a level of the tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import INDEX, Flags, Floats, Ints
from puretree._data.dataset import target_numbers
from puretree._data.matching import match_classes, match_table
from puretree._errors import silenced
from puretree._grow import buffers
from puretree._grow.binning import binned
from puretree._grow.kernels.bins import NEGATIVE, POSITIVE, WEIGHT, Bins, tally_rows
from puretree._grow.kernels.children import summarise
from puretree._grow.kernels.layout import NODE, Node, Rows, Rules, Search
from puretree._grow.kernels.shortlist import list_opened_rows
from puretree._grow.presort import sort_lines
from puretree._jit import kernel, worth_compiling
from puretree._predict.router import stops_of
from puretree._predict.routing import Block
from puretree._tree.schema import Schema
from puretree._tree.table import NodeTable
from puretree.dask._partitions import Reader


class Plan(NamedTuple):
    """What a partition needs to find the rows of some nodes."""

    reader: Reader
    schema: Schema
    rules: Rules  # With no cells.
    edges: Floats
    table: NodeTable  # The tree so far.
    leaves: Ints  # The nodes in hand, in rising order.


class Totals(NamedTuple):
    """Some nodes' rows in one partition or in several: a summary, and the tallies by bin."""

    rules: Rules
    records: NDArray[Node]  # `end - start` is the number of rows.
    counts: Floats
    sums: Floats  # Numeric targets are measured from the node's `origin`, in their own units.


class Opened(NamedTuple):
    """The rows in opened bins, as columns of a shortlist. Rows that are alike are added up."""

    nodes: Ints
    features: Ints
    values: Floats
    slots: Ints
    weights: Floats
    amounts: Floats


class _Local(NamedTuple):
    rules: Rules
    rows: Rows
    records: NDArray[Node]
    bins: Bins


def _local(partition: Any, plan: Plan) -> _Local | None:
    """Encode a partition as the whole frame's schema says, and group its rows by node."""
    if (data := plan.reader.read(partition)) is None:
        return None
    schema = plan.schema
    with silenced():
        cells = np.array(match_table(data, schema, schema.features).columns)
        targets = match_classes(data, schema.classes) if schema.classes else target_numbers(data)
    cells.flags.writeable = False
    stops = stops_of(plan.table, Block(cells.T, np.append(0, np.arange(len(cells)))))
    ids = np.flatnonzero(np.isin(stops, plan.leaves)).astype(np.int32)
    if not schema.classes:
        ids = ids[sort_lines(np.array([targets]), ids, worth_compiling(len(ids)))[0] & INDEX]
    places = plan.leaves.searchsorted(stops[ids]).astype(np.uint16)
    ids, sizes = ids[places.argsort(kind="stable")], np.bincount(places, minlength=len(plan.leaves))
    records = np.zeros(len(sizes), NODE)
    records["start"], records["end"] = sizes.cumsum() - sizes, sizes.cumsum()
    rows = Rows(ids, targets[ids].astype(np.float64), data.weights[ids])
    return _Local(plan.rules._replace(cells=cells), rows, records, binned(cells, plan.edges))


def origins(rules: Rules, records: NDArray[Node]) -> Floats:
    """Return what the criterion measures each node's targets from."""
    means = records["lowest"] + records["rise"]
    return np.array([rules.criterion.standardise(mean, 0.0, 1.0)[0] for mean in means.tolist()])


def tally(partition: Any, plan: tuple[Plan, bool]) -> Totals | None:
    """Summarise the nodes' rows and, if the plan says so, tally them."""
    if (local := _local(partition, plan[0])) is None:
        return None
    (rules, rows, records, bins), is_tallied = local, plan[1]
    scratch, tallies = buffers.new_scratch(rules, len(rows.ids) + 1), buffers.new_tallies(rules)
    counts = np.zeros((len(records), rules.classes))
    sums = np.zeros((len(records) * is_tallied, *tallies.sums.shape))
    compiled = worth_compiling(len(rows.ids) * len(rules.cells) + sums.size)
    for place in np.flatnonzero(records["start"] < records["end"]).tolist():
        kernel(summarise, compiled)(rules, rows, records[place], counts[place])
        if is_tallied:
            origin = float(origins(rules, records[place : place + 1])[0])
            search = Search(counts[place], 0.0, 0.0, 0.0, 0.0, origin, 1.0, 0.0, 1.0, 0, 0.0, 0.0)
            kernel(tally_rows, compiled)(
                rules, search, rows, records[place], scratch, bins, tallies
            )
            sums[place] = tallies.sums
    return Totals(plan[0].rules, records, counts, sums)


def add_totals(first: Totals, second: Totals) -> Totals:
    rules, a, b, records = first.rules, first.records, second.records, first.records.copy()
    records["end"] += b["end"] - b["start"]
    records["weight"] = weight = a["weight"] + b["weight"]
    if rules.classes:
        return Totals(rules, records, first.counts + second.counts, first.sums + second.sums)
    for name, pick in ("lowest", np.minimum), ("highest", np.maximum):
        records[name] = np.where(a["weight"] > 0, a[name], b[name])
        records[name] = np.where(b["weight"] > 0, pick(records[name], b[name]), records[name])
    rises = [part["rise"] + (part["lowest"] - records["lowest"]) for part in (a, b)]
    share = b["weight"] / np.where(weight > 0, weight, 1.0)
    records["rise"] = np.where(share < 1, rises[0] + share * (rises[1] - rises[0]), rises[1])
    records["sse"] = records["risk"] = 0.0
    sums, means = np.zeros_like(first.sums), records["lowest"] + records["rise"]
    for part, rise, own in zip((a, b), rises, (first.sums, second.sums), strict=True):
        records["sse"] += part["sse"] + part["weight"] * (rise - records["rise"]) ** 2
        losses = map(rules.criterion.loss, (part["lowest"] + part["rise"]).tolist(), means.tolist())
        records["risk"] += part["risk"] + part["weight"] * np.array(list(losses))
        # From another origin the signs of single rows are unknown, but these still bound them.
        shifts = (origins(rules, part) - origins(rules, records))[: len(sums), None, None]
        sums += own
        sums[..., POSITIVE] += own[..., WEIGHT] * np.maximum(shifts, 0)
        sums[..., NEGATIVE] += own[..., WEIGHT] * np.minimum(shifts, 0)
    return Totals(rules, records, first.counts, sums)


class Opening(NamedTuple):
    """Which bins of a node to open, and how to measure their rows."""

    search: Search
    slot_of: Ints
    is_live: Flags


def open_bins(partition: Any, plan: tuple[Plan, list[Opening]]) -> Opened | None:
    if (local := _local(partition, plan[0])) is None or not len(local.rows.ids):
        return None
    (rules, rows, records, bins), found = local, []
    scratch, tallies = buffers.new_scratch(rules, 1), buffers.new_tallies(rules)
    sizes = records["end"] - records["start"]
    out = buffers.new_shortlist(rules, (int(sizes.max()) + 1) * len(rules.cells))
    compiled = worth_compiling(len(rows.ids) * len(rules.cells) + len(records) * tallies.sums.size)
    for place in np.flatnonzero(sizes).tolist():
        search, scratch.slot_of[:], tallies.is_live[:] = plan[1][place]
        count = kernel(list_opened_rows, compiled)(
            rules, search, rows, records[place], scratch, bins, tallies, out, 0
        )
        lines, none = out.lines, np.zeros(count, np.int64)
        has_slots = rules.criterion.total_count(rules.classes) > 1
        slots, amounts = (lines.slots, none) if has_slots else (none, lines.amounts)
        columns = none + place, out.features, lines.values, slots, lines.weights, amounts
        found.append([column[:count].copy() for column in columns])
    return merged(Opened(*map(np.concatenate, zip(*found, strict=True))))


def merged(opened: Opened) -> Opened:
    """Sort the rows by node, and add up those that differ only in weight and amount."""
    order = np.lexsort(opened[3::-1])
    keys = [column[order] for column in opened[:4]]
    differs = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    starts = np.flatnonzero(np.append(True, differs)[: len(order)])
    weights, amounts = (np.add.reduceat(column[order], starts) for column in opened[4:])
    return Opened._make([*(key[starts] for key in keys), weights, amounts])
