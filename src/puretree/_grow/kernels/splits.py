"""The search of one node, and the writing of its best split into its record."""

import math

from numpy.typing import NDArray

from puretree._grow.kernels.layout import (
    MISSING,
    NONE,
    ROW,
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
from puretree._grow.kernels.totals import pose_search, set_amount
from puretree._jit import deferred


@deferred
def find_split(
    rules: Rules, rows: Rows, lines: Lines, nodes: Nodes, number: int, listed: int, scratch: Scratch
) -> None:
    """Close a node, and write its best split into it if that gains enough."""
    node = nodes.records[number]
    node["is_open"] = False
    search = pose_search(rules, node, nodes.counts[number], scratch)
    for row in range(0 if lines.is_shortlist else len(lines.ids)):
        set_amount(rules, search, lines, row, rows.targets[node["start"] + row], scratch.slot_of)
    feature, features = NONE, scratch.sampled
    while feature == NONE and len(features):  # If none of the sample can split, all are tried.
        feature = rules.policy.choose(rules, search, lines, features, node, scratch)
        has_others = lines.stride and len(features) < len(rules.cells)
        features = scratch.every_feature if has_others else features[:0]
    if feature == NONE:
        return
    gain = scratch.gains[feature]
    if rules.min_gain >= 0 and (
        (gain - search.tolerance) * search.scale <= rules.min_gain * search.weight
    ):
        return
    node["feature"], node["gain"], node["arity"] = feature, gain * search.scale, 2
    node["missing"], node["threshold"], node["below_id"] = scratch.missing[feature], math.nan, NONE
    first, last = line_bounds(lines, feature)
    if not rules.level_counts[feature]:
        place = first + scratch.cuts[feature]
        below, above = lines.entries[place - 1], lines.entries[place]
        if lines.is_shortlist:
            _place_threshold(node, lines.values[below & ROW], lines.values[above & ROW])
        else:
            node["below_id"], node["above_id"] = lines.ids[below & ROW], lines.ids[above & ROW]
            node["threshold"] = math.inf if above >> 32 == MISSING else 0.0  # For now.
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


def look_up_thresholds(rules: Rules, records: NDArray[Node]) -> None:
    """Read the values beside the cuts. All at once, the cache misses overlap."""
    for node in records:
        if node["arity"] and node["below_id"] != NONE:
            cells = rules.cells[node["feature"]]
            _place_threshold(node, cells[node["below_id"]], cells[node["above_id"]])


def _place_threshold(node: Node, low: float, high: float) -> None:
    """Put the threshold between two values; at inf, to part the missing ones from the rest."""
    middle = low / 2 + high / 2  # The sum might overflow.
    middle = middle if low <= middle < high else low  # Neighbouring floats have none between them.
    node["below"], node["above"] = low, high
    node["threshold"] = math.inf if math.isnan(high) else middle
