"""The search of a large node without sorting it.

The rows are tallied by bin, and only the bins that could hold the best cut are *opened*. The node's
*shortlist* has the rows of those, and a few rows that stand for each run of the others. The usual
search of it finds the very split that it would find among all the rows.
"""

from puretree._arrays import row_at
from puretree._grow.kernels.bins import (
    BINS,
    MISSING_BIN,
    NEGATIVE,
    POSITIVE,
    Binning,
    Bins,
    Tallies,
    any_of,
    copy,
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
    Rows,
    Rules,
    Scratch,
    Search,
    row_count,
)
from puretree._grow.kernels.sorting import SortBuffers, sort_values
from puretree._grow.kernels.totals import fill, set_amount
from puretree._jit import deferred


@deferred
def shortlist_node(
    rules: Rules,
    search: Search,
    rows: Rows,
    node: Node,
    scratch: Scratch,
    binning: Binning,
    held_at: int,
) -> bool:
    """Write a node's shortlist into `scratch.room`, unless too many of its bins are opened."""
    bins, tallies, features = binning.bins, binning.tallies, scratch.sampled
    if held_at:
        copy(binning.held[held_at - 1], tallies.flat_sums)
    else:
        tally_rows(rules, rows, node, search.origin, search.unit, bins, features, tallies.flat_sums)
    rule_out_bins(rules, search, scratch, tallies)
    count = list_closed_bins(rules, search, scratch, bins, tallies)
    most = count + int(binning.limits.most_opened * row_count(node) * len(rules.cells))
    count = list_opened_rows(rules, search, rows, node, scratch, bins, tallies, count, most)
    if count != NONE:
        sort_shortlist(scratch.room, count, binning.sort_buffers)
    return count != NONE


def list_closed_bins(
    rules: Rules, search: Search, scratch: Scratch, bins: Bins, tallies: Tallies
) -> int:
    """List rows that stand for the bins that are not opened, and leave live only the opened ones.

    A live bin of one value need not be opened. A feature with no live bin gets no rows at all.
    """
    count, out, run = 0, scratch.room, scratch.totals[LEFT, : tallies.sums.shape[2]]
    for feature in range(len(tallies.sums)):
        is_live = tallies.is_live[feature]
        for code in range(BINS if any_of(is_live[:MISSING_BIN]) else 0):
            is_live[code] = is_live[code] and weight_of(rules, tallies.sums[feature, code]) > 0
        fill(run, 0.0)
        for code in range(BINS if any_of(is_live[:MISSING_BIN]) else 0):
            ends_run = is_live[code] or code >= MISSING_BIN - 1 or is_live[code + 1]
            is_live[code] &= not bins.is_single[feature, code]
            for column in range(0 if is_live[code] else len(run)):
                run[column] += tallies.sums[feature, code, column]
            for column in range(max(rules.classes, 1) if ends_run else 0):
                if run[column] > 0:
                    out.features[count], out.weights[count] = feature, run[column]
                    out.values[count] = bins.edges[feature, code]
                    set_amount(rules, search, out, count, float(column), scratch.slot_of)
                    if not rules.classes:
                        out.amounts[count] = run[POSITIVE] + run[NEGATIVE]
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
    first: int,
    most: int,
) -> int:
    """List the rows of the live bins, from `first` on. Return the length; NONE if over `most`."""
    wanted, count, out, is_live = 0, first, scratch.room, tallies.is_live
    for feature in range(len(is_live)):
        tallies.features[wanted] = feature
        wanted += any_of(is_live[feature])
    ids, features = rows.ids[node["start"] : node["end"]], tallies.features[:wanted]
    for row in range(len(ids) if wanted else 0):
        if count > most or count + wanted > len(out.ids):
            return NONE
        codes = row_at(bins.codes, ids, row)
        for feature in features:
            if is_live[feature, codes[feature]]:
                out.features[count], out.ids[count] = feature, node["start"] + row
                count += 1
    for place in range(first, count):
        out.values[place] = rules.cells[out.features[place], rows.ids[out.ids[place]]]
    for place in range(first, count):
        row = out.ids[place]
        out.weights[place] = rows.weights[row]
        set_amount(rules, search, out, place, rows.targets[row], scratch.slot_of)
    return count


def sort_shortlist(out: Lines, count: int, buffers: SortBuffers) -> None:
    """Make a shortlist's lines: sort all its rows by value, then group them by feature."""
    bounds, by_value = out.bounds, buffers.keys[:count]
    for row in range(count):
        buffers.floats[row] = out.values[row]
    sort_values(buffers, out.entries[:count])
    for place in range(count):
        by_value[place] = out.entries[place]
    for feature in range(len(bounds)):
        bounds[feature] = 0
    for feature in out.features[: len(by_value)]:
        bounds[feature + 2] += 1
    for feature in range(2, len(bounds)):
        bounds[feature] += bounds[feature - 1]
    for entry in by_value:
        feature = out.features[entry & ROW]
        out.entries[bounds[feature + 1]] = entry
        bounds[feature + 1] += 1
