"""The search of a large node without sorting it.

The rows are tallied by bin, and only the bins that could hold the best cut are *opened*. The node's
*shortlist* has the rows of those, and a few rows that stand for each run of the others. The usual
search of it finds the very split that it would find among all the rows.
"""

from typing import NamedTuple

from puretree._arrays import INDEX, Ints, SmallInts
from puretree._grow.kernels.bins import (
    BINS,
    MISSING_BIN,
    NEGATIVE,
    POSITIVE,
    Bins,
    Tallies,
    tally_rows,
    weight_of,
)
from puretree._grow.kernels.bounds import rule_out_bins
from puretree._grow.kernels.layout import (
    LEFT,
    NONE,
    ROW,
    Lines,
    Node,
    Nodes,
    Rows,
    Rules,
    Scratch,
    Search,
)
from puretree._grow.kernels.totals import fill, pose_search, set_amount


class Shortlist(NamedTuple):
    """Rows that each belong to one feature. Their `lines` are not sorted yet."""

    lines: Lines
    features: SmallInts


def shortlist_node(
    rules: Rules,
    rows: Rows,
    nodes: Nodes,
    scratch: Scratch,
    bins: Bins,
    tallies: Tallies,
    out: Shortlist,
) -> int:
    """Write the shortlist of node 0, and return its length; NONE if it does not fit."""
    node = nodes.records[0]
    search = pose_search(rules, node, nodes.counts[0], scratch)
    tally_rows(rules, search, rows, node, scratch, bins, tallies)
    rule_out_bins(rules, search, scratch, tallies)
    count = list_closed_bins(rules, search, scratch, bins, tallies, out)
    return list_opened_rows(rules, search, rows, node, scratch, bins, tallies, out, count)


def list_closed_bins(
    rules: Rules, search: Search, scratch: Scratch, bins: Bins, tallies: Tallies, out: Shortlist
) -> int:
    """List rows that stand for the bins that are not opened, and leave live only the opened ones.

    A live bin of one value need not be opened. A feature with no live bin gets no rows at all.
    """
    count, run = 0, scratch.totals[LEFT, : tallies.sums.shape[2]]
    for feature in range(len(tallies.sums)):
        is_live, is_wanted = tallies.is_live[feature], False
        for code in range(BINS if scratch.sampled[feature] else 0):
            is_live[code] &= weight_of(rules, tallies.sums[feature, code]) > 0
            is_wanted |= is_live[code] and code != MISSING_BIN
        fill(run, 0.0)
        for code in range(BINS if is_wanted else 0):
            ends_run = is_live[code] or code >= MISSING_BIN - 1 or is_live[code + 1]
            is_live[code] &= not bins.is_single[feature, code]
            for column in range(0 if is_live[code] else len(run)):
                run[column] += tallies.sums[feature, code, column]
            for column in range(max(rules.classes, 1) if ends_run else 0):
                if run[column] > 0:
                    out.features[count], out.lines.weights[count] = feature, run[column]
                    out.lines.values[count] = bins.edges[feature, code]
                    set_amount(rules, search, out.lines, count, float(column), scratch.slot_of)
                    if not rules.classes:
                        out.lines.amounts[count] = run[POSITIVE] + run[NEGATIVE]
                    count += 1
            if ends_run:
                fill(run, 0.0)
        is_live[MISSING_BIN] = False
    return count


def list_opened_rows(
    rules: Rules,
    search: Search,
    rows: Rows,
    node: Node,
    scratch: Scratch,
    bins: Bins,
    tallies: Tallies,
    out: Shortlist,
    first: int,
) -> int:
    """List the rows of the live bins, from `first` on. Return the length, or NONE if too long."""
    wanted, count, lines = 0, first, out.lines
    for feature in range(len(tallies.is_live)):
        tallies.features[wanted], is_wanted = feature, False
        for code in range(BINS):
            is_wanted |= tallies.is_live[feature, code]
        wanted += is_wanted
    for row in range(node["start"], node["end"] if wanted else 0):
        if count + wanted > len(out.features):
            return NONE
        codes = bins.codes[rows.ids[row & INDEX] & INDEX]
        for feature in tallies.features[:wanted]:
            if tallies.is_live[feature & INDEX, codes[feature & INDEX]]:
                out.features[count], lines.ids[count] = feature, row
                count += 1
    for place in range(first, count):
        lines.values[place] = rules.cells[out.features[place], rows.ids[lines.ids[place]]]
    for place in range(first, count):
        row = lines.ids[place]
        lines.weights[place] = rows.weights[row]
        set_amount(rules, search, lines, place, rows.targets[row], scratch.slot_of)
    return count


def group_by_feature(by_value: Ints, out: Shortlist) -> None:
    """Make a shortlist's lines, from the entries of all its rows sorted by value."""
    bounds = out.lines.bounds
    for feature in range(len(bounds)):
        bounds[feature] = 0
    for feature in out.features[: len(by_value)]:
        bounds[feature + 2] += 1
    for feature in range(2, len(bounds)):
        bounds[feature] += bounds[feature - 1]
    for entry in by_value:
        feature = out.features[entry & ROW]
        out.lines.entries[bounds[feature + 1]] = entry
        bounds[feature + 1] += 1
