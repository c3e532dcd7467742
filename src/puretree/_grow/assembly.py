"""From the parts that were grown to the tree's table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints, SmallInts, offsets
from puretree._grow.job import Part
from puretree._grow.kernels.layout import NODE, NONE, Node, Nodes
from puretree._grow.settings import Settings
from puretree._jit import kernel, worth_compiling
from puretree._tree.estimates import estimated
from puretree._tree.schema import Schema
from puretree._tree.table import (
    DISCRETE,
    LEAF,
    NO_FEATURE,
    SUBSETS,
    THRESHOLD,
    NodeTable,
)


def assemble(parts: list[Part], settings: Settings, schema: Schema) -> NodeTable:
    """Join parts, of which the first is the root alone, and number their nodes in pre-order."""
    (records, counts, levels), latest = _joined(parts)
    order, ends, numbers, stack = np.empty((4, len(records)), np.int32)
    count = kernel(_pre_order, worth_compiling(len(records)))(
        records, latest, order, ends, numbers, stack
    )
    order, ends = order[:count], ends[:count].copy()

    def column(name: str) -> NDArray[Any]:
        return records[name][order]

    is_leaf, is_binary = ends == np.arange(1, count + 1), settings.policy.is_binary
    features = np.where(is_leaf, np.int32(NO_FEATURE), column("feature"))
    level_counts = np.array([*(len(x.levels) for x in schema.features), 0])[features]
    kinds = np.where(level_counts, SUBSETS if is_binary else DISCRETE, THRESHOLD).astype(np.int8)
    kinds[is_leaf] = LEAF
    cuts = np.where(is_leaf, np.inf, column("threshold"))
    gaps = np.stack([column("below"), column("above")], axis=1)
    gaps[(kinds != THRESHOLD) | (cuts == np.inf)] = np.nan

    def child(nodes: Ints, branches: Ints) -> SmallInts:
        return numbers[latest[records["first_child"][order[nodes]] + branches]]  # type: ignore[no-any-return]

    missing, sides = np.arange(count, dtype=np.int32), column("missing")
    sided = np.flatnonzero(~is_leaf & (sides != NONE))
    missing[sided] = child(sided, sides[sided])
    levels[:, 0] = numbers[levels[:, 0]]
    nodes, codes, branches = _all_levels(levels, kinds, cuts, level_counts)
    moments = _moments(column, settings) if settings.is_regression else np.empty((count, 0))
    table = NodeTable(
        ends=ends,
        kinds=kinds,
        features=features,
        thresholds=np.where(level_counts, np.nan, cuts),
        gaps=gaps,
        missing=missing,
        counts=counts[order],
        moments=moments,
        predictions=column("median"),
        probabilities=np.empty((count, 0)),
        level_nodes=nodes,
        levels=codes,
        level_children=child(nodes, branches),
        level_places=_places(nodes, branches),
    )
    return estimated(table, schema)


def _joined(parts: list[Part]) -> tuple[Nodes, Ints]:
    """Put the parts end to end. Also return where each node's latest record is."""
    sizes = np.array([len(part.nodes.records) for part in parts])
    starts = offsets(sizes)[:-1]
    # NumPy copies bytes faster than it does fields.
    records = np.concatenate([part.nodes.records.view(np.uint8) for part in parts]).view(NODE)
    records["first_child"] += starts.repeat(sizes)
    levels = np.concatenate([part.nodes.levels for part in parts])
    levels[:, 0] += starts.repeat([len(part.nodes.levels) for part in parts])
    start_of, latest = dict(zip(parts, starts.tolist(), strict=True)), np.arange(len(records))
    for part in parts:
        if part.parent is not None:
            latest[start_of[part.parent] + part.place] = start_of[part]
    return Nodes(records, np.concatenate([part.nodes.counts for part in parts]), levels), latest


def _pre_order(
    records: NDArray[Node],
    latest: Ints,
    order: SmallInts,
    ends: SmallInts,
    numbers: SmallInts,
    stack: SmallInts,
) -> int:
    """List the records in pre-order, with their numbers and ends, and count them. A kernel."""
    stack[0], pending, count = latest[0], 1, 0
    while pending:
        pending -= 1
        order[count] = place = stack[pending]
        numbers[place], count = count, count + 1
        for branch in range(records[place]["arity"] - 1, -1, -1):
            stack[pending] = latest[records[place]["first_child"] + branch]
            pending += 1
    for number in range(count - 1, -1, -1):
        node = records[order[number]]
        ends[number] = number + 1
        if node["arity"]:
            ends[number] = ends[numbers[latest[node["first_child"] + node["arity"] - 1]]]
    return count


def _all_levels(listed: SmallInts, kinds: NDArray[np.int8], cuts: Floats, sizes: Ints) -> SmallInts:
    """Return the lines of nodes, levels and branches, sorted.

    The kernels list those of subsets. A discrete split has every level, and so does a cut through
    ordered levels.
    """
    whole = np.flatnonzero((kinds == DISCRETE) | ((kinds == SUBSETS) & ~np.isnan(cuts)))
    nodes = whole.repeat(sizes[whole])
    codes = np.arange(len(nodes)) - offsets(sizes[whole])[:-1].repeat(sizes[whole])
    branches = np.where(kinds[nodes] == DISCRETE, codes, codes > cuts[nodes])
    lines = np.concatenate([listed.T, [nodes, codes, branches]], axis=1).astype(np.int32)
    return np.ascontiguousarray(lines[:, np.argsort(lines[0], kind="stable")])


def _places(nodes: SmallInts, branches: SmallInts) -> SmallInts:
    places = np.empty(len(nodes), np.int32)
    places[np.lexsort((branches, nodes))] = np.arange(len(nodes)) - nodes.searchsorted(nodes)
    return places


def _moments(column: Callable[[str], Floats], settings: Settings) -> Floats:
    columns = [column("weight"), column("lowest") + column("rise"), column("sse")]
    if settings.criterion != "squared_error":
        columns.append(column("risk"))
    return np.stack(columns, axis=1)
