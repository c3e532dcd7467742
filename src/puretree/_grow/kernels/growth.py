"""The growing of a subtree: search a node, split it, and go on to its children."""

import math

from puretree._arrays import INDEX, Ints
from puretree._grow.kernels.children import finish_children, make_children
from puretree._grow.kernels.layout import (
    MISSING,
    NONE,
    Lines,
    Node,
    Nodes,
    Rows,
    Rules,
    Scratch,
    line_bounds,
    run_end,
    value_of,
)
from puretree._grow.kernels.partition import (
    assign_branches,
    gather_rows,
    partition_lines,
    partition_rows,
    row_count,
)
from puretree._grow.kernels.sampling import sample_features
from puretree._grow.kernels.totals import (
    pose_search,
    set_amount,
)
from puretree._jit import inlined


def grow_nodes(
    rules: Rules, rows: Rows, lines: Lines, nodes: Nodes, scratch: Scratch, stack: Ints, budget: int
) -> tuple[int, int]:
    """Grow the subtree of node 0, depth first, until about `budget` rows have been searched.

    Nodes for which there is no budget or no room stay open. Return how many nodes there are, and
    how many levels they list.
    """
    count, listed, pending = 1, 0, 1
    stack[0] = 0
    while pending and budget >= 0:
        pending -= 1
        number = stack[pending]
        node = nodes.records[number]
        if not _has_room(rules, rows, nodes, node, count, listed):
            continue
        if node["shared_start"] < node["shared_end"]:
            gather_rows(rules, node, rows, lines, rows, lines)
        budget -= row_count(node)
        find_split(rules, rows, lines, nodes, number, listed, scratch)
        if not node["arity"]:
            continue
        assign_branches(rules, rows, node, scratch)
        bounds = partition_rows(rows, node, scratch)
        node["first_child"], waiting = count, pending
        make_children(rules, rows, nodes, node, bounds, scratch)
        finish_children(rules, nodes, number)
        count, listed = count + node["arity"], listed + node["listed"]
        for child in range(count - 1, node["first_child"] - 1, -1):
            stack[pending] = child
            pending += nodes.records[child]["is_open"]
        if pending > waiting and lines.stride:
            partition_lines(rules, lines, node, bounds, scratch)
    return count, listed


def _has_room(rules: Rules, rows: Rows, nodes: Nodes, node: Node, count: int, listed: int) -> bool:
    return bool(
        count + rules.max_arity <= len(nodes.records)
        and listed + min(rules.max_listed, row_count(node)) <= len(nodes.levels)
        and (
            node["shared_start"] == node["shared_end"]
            or node["free"] + row_count(node) <= len(rows.ids)
        )
    )


@inlined
def find_split(
    rules: Rules, rows: Rows, lines: Lines, nodes: Nodes, number: int, listed: int, scratch: Scratch
) -> None:
    """Close a node, and write its best split into it if that gains enough."""
    node = nodes.records[number]
    node["is_open"] = False
    search = pose_search(rules, node, nodes.counts[number], scratch)
    for row in range(node["start"], node["end"] if lines.stride else 0):
        set_amount(rules, search, lines, row & INDEX, rows.targets[row & INDEX], scratch.slot_of)
    feature, wanted = NONE, rules.max_features
    while feature == NONE and wanted:  # If no feature of the sample can split, all are tried.
        sample_features(node["seed"], wanted, scratch.sampled)
        feature = rules.policy.choose(rules, search, lines, node, scratch)
        wanted = len(rules.cells) if wanted < len(rules.cells) else 0
    if feature == NONE:
        return
    gain = scratch.gains[feature]
    if rules.min_gain >= 0 and (
        (gain - search.tolerance) * search.scale <= rules.min_gain * search.weight
    ):
        return
    node["feature"], node["gain"], node["arity"] = feature, gain * search.scale, 2
    node["missing"], node["threshold"] = scratch.missing[feature], math.nan
    first, last = line_bounds(lines, node, feature)
    if not rules.level_counts[feature]:
        above = first + scratch.cuts[feature]
        low = value_of(rules, lines, feature, lines.entries[above - 1])
        high = value_of(rules, lines, feature, lines.entries[above])
        node["below"], node["threshold"], node["above"] = low, _midpoint(low, high), high
    elif not rules.policy.is_binary:
        node["arity"] = rules.level_counts[feature]
        for level in range(node["arity"]):
            scratch.level_order[level] = level
    else:
        place = first
        while place < last:
            branch = lines.sides[place] ^ lines.sides[first]  # The first level's side comes first.
            if lines.entries[place] >> 32 == MISSING:
                node["missing"] = branch
            else:
                level = int(value_of(rules, lines, feature, lines.entries[place]))
                scratch.level_order[level], line = branch, nodes.levels[listed + node["listed"]]
                line[0], line[1], line[2] = number, level, branch
                node["listed"] += 1
            place = run_end(lines.entries[:last], place)


def _midpoint(low: float, high: float) -> float:
    """Return a threshold that parts two values; inf, to part the missing ones from the rest."""
    if math.isnan(high):
        return math.inf
    middle = low / 2 + high / 2  # The sum might overflow.
    return middle if low <= middle < high else low  # Neighbouring floats have none between them.
