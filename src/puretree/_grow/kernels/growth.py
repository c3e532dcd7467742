"""The growing of a subtree: search a node, split it, and go on to its children."""

from puretree._arrays import Ints
from puretree._grow.kernels.bins import Binning, hold_tallies, suits_bins
from puretree._grow.kernels.children import finish_children, make_children
from puretree._grow.kernels.layout import (
    SORTED,
    TO_BE_SORTED,
    UNSORTED,
    Node,
    Nodes,
    Rows,
    Rules,
    Scratch,
    Sorted,
    lines_of,
    row_count,
)
from puretree._grow.kernels.partition import gather_rows, partition_lines, partition_rows
from puretree._grow.kernels.ranks import sort_by_ranks
from puretree._grow.kernels.sampling import sample_features
from puretree._grow.kernels.shortlist import shortlist_node
from puretree._grow.kernels.sorting import sort_into_lines
from puretree._grow.kernels.splits import find_split, look_up_thresholds
from puretree._grow.kernels.totals import pose_search

_BINS_ARE_QUICKER = 8  # By about this factor, for a row.


def grow_nodes(
    rules: Rules,
    rows: Rows,
    order: Sorted,
    nodes: Nodes,
    scratch: Scratch,
    binning: Binning | None,
    stack: Ints,
    budget: int,
) -> tuple[int, int]:
    """Grow the subtree of node 0, depth first, until about `budget` sorted rows have been searched.

    `order` has its lines, if it is sorted. Nodes for which there is no budget or no room stay open.
    Return how many nodes there are, and how many levels they list.
    """
    count, listed, pending = 1, 0, 1
    stack[0] = 0
    while pending and budget >= 0:
        number = stack[pending - 1]
        node = nodes.records[number]
        if not _has_room(rules, rows, nodes, node, count, listed):
            break  # To go on would be to reuse the free rows in which this node may lie.
        pending, held_at, node["held_at"] = pending - 1, node["held_at"], 0
        if node["shared_start"] < node["shared_end"]:
            gather_rows(rules, node, rows, order, rows, order)
        sample_features(node["seed"], len(rules.cells), scratch.sampled)
        is_shortlisted = False
        if node["sorting"] != SORTED:
            is_shortlisted = _shortlist(rules, rows, nodes, number, scratch, binning, held_at)
        if node["sorting"] != SORTED and not is_shortlisted:
            order = _sort(rows, order, node, scratch, binning)
        if node["sorting"] == TO_BE_SORTED:
            continue
        is_sorted = node["sorting"] == SORTED
        budget -= 1 + row_count(node) // _BINS_ARE_QUICKER if is_shortlisted else row_count(node)
        lines = scratch.room if is_shortlisted else lines_of(node, rows, order, scratch.room)
        find_split(rules, rows, lines, nodes, number, listed, scratch)
        if not node["arity"]:
            if not is_sorted and rules.max_features < len(rules.cells):
                # It had lines only for its sample of the features, and the others may do.
                node["sorting"], node["is_open"], pending = TO_BE_SORTED, True, pending + 1
            continue
        bounds = partition_rows(rules, rows, lines, node, scratch)
        node["first_child"], waiting = count, pending
        make_children(rules, rows, nodes, node, bounds, scratch)
        finish_children(rules, nodes, number)
        count, listed = count + node["arity"], listed + node["listed"]
        for child in range(count - 1, node["first_child"] - 1, -1):
            stack[pending] = child
            pending += nodes.records[child]["is_open"]
        if is_sorted and pending > waiting:
            partition_lines(rules, lines, bounds, scratch)
        elif pending > waiting:
            stacked = stack[waiting:pending]
            hold_tallies(rules, rows, nodes, node, binning, scratch.sampled, stacked, waiting)
    look_up_thresholds(rules, nodes.records[:count])
    return count, listed


def _shortlist(
    rules: Rules,
    rows: Rows,
    nodes: Nodes,
    number: int,
    scratch: Scratch,
    binning: Binning | None,
    held_at: int,
) -> bool:
    """Put a node's shortlist into `scratch.room`, if bins suit it."""
    if binning is None:  # ID3 and C4.5 sort the root, and so compile none of this.
        return False
    node = nodes.records[number]
    if node["sorting"] != UNSORTED or not suits_bins(rules, binning.limits, node):
        return False
    search = pose_search(rules, node, nodes.counts[number], scratch)
    return shortlist_node(rules, search, rows, node, scratch, binning, held_at)


def _sort(
    rows: Rows, order: Sorted, node: Node, scratch: Scratch, binning: Binning | None
) -> Sorted:
    """Put a node's lines into `scratch.room`, if they fit: its sample's, or all to hand down.

    Depth first, a sorted node's subtree is finished before the room is needed again.
    """
    if binning is None:
        return order
    ids, room = rows.ids[node["start"] : node["end"]], scratch.room
    if node["sorting"] == UNSORTED and len(binning.ranks.by_row):
        sort_by_ranks(binning.ranks, ids, scratch.sampled, binning.sort_buffers, room)
        return Sorted(room.entries, 0, node["start"])
    if len(ids) > binning.limits.most_sorted:
        node["sorting"] = TO_BE_SORTED
        return order
    node["sorting"] = SORTED
    sort_into_lines(binning.bits, ids, binning.sort_buffers, room.entries)
    return Sorted(room.entries, len(ids), node["start"])


def _has_room(rules: Rules, rows: Rows, nodes: Nodes, node: Node, count: int, listed: int) -> bool:
    return bool(
        count + rules.max_arity <= len(nodes.records)
        and listed + min(rules.max_listed, row_count(node)) <= len(nodes.levels)
        and (
            node["shared_start"] == node["shared_end"]
            or node["free"] + row_count(node) <= len(rows.ids)
        )
    )
