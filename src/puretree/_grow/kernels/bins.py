"""The search of a large node without sorting it.

The rows are tallied by bin, and the best cut between bins is a gain to beat. Purity is convex, so
no cut inside a run of bins can gain more than the best corner of the box that their tallies span.
Only bins whose box reaches the gain to beat are *opened*. The node's *shortlist* then has the rows
of those, and a few rows that stand for each run of the others, and the usual search of it finds
the very split that it would find among all the rows.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import INDEX, Flags, Floats, Ints, SmallInts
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
from puretree._grow.kernels.sampling import sample_features
from puretree._grow.kernels.scan import constraint_cost, purity_of_sides
from puretree._grow.kernels.totals import fill, has_one_total, pose_search, set_amount, sum_terms
from puretree._jit import inlined

BINS = 256
MISSING_BIN = BINS - 1
WEIGHT, POSITIVE, NEGATIVE = range(3)  # What is tallied of numbers. Of classes, each one's weight.
_PREFETCHED = 128
_MOST_CORNERED = 5  # A box has 2 ** classes corners.
_WIDE = 16  # Runs of this many bins are ruled out first.


class Bins(NamedTuple):
    """A table's values by bin. Bin `i` has those above edge `i - 1`, up to edge `i`."""

    codes: NDArray[np.uint8]  # A line for each row.
    edges: Floats  # A line for each feature: padded with inf, then NaN.
    is_single: Flags  # Whether a bin can hold just one value, which is its edge.


class Tallies(NamedTuple):
    """A node's rows by feature and bin."""

    sums: Floats
    flat_sums: Floats  # The same memory.
    running: Floats  # The sums of all the bins before each.
    is_live: Flags  # Whether the best cut could be in the bin, or beside it.
    features: Ints  # A list of those to work on.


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


def tally_rows(
    rules: Rules,
    search: Search,
    rows: Rows,
    node: Node,
    scratch: Scratch,
    bins: Bins,
    tallies: Tallies,
) -> None:
    """Tally a node's rows, for the features of its sample."""
    sample_features(node["seed"], rules.max_features, scratch.sampled)
    sums, count = tallies.sums, 0
    for feature in range(len(sums)):
        tallies.features[count] = feature
        count += scratch.sampled[feature]
        for code in range(BINS if scratch.sampled[feature] else 0):
            fill(sums[feature, code], 0.0)
    features, width, flat = tallies.features[:count], sums.shape[2], tallies.flat_sums
    for start in range(node["start"], node["end"], _PREFETCHED):
        ids = rows.ids[start : min(start + _PREFETCHED, node["end"])]
        for place in range(len(ids)):  # Reading ahead in a short loop lets the reads overlap.
            line = bins.codes[ids[place] & INDEX]
            scratch.branches[place] = line[0] + line[len(line) - 1]
        for place in range(len(ids)):
            codes, row = bins.codes[ids[place] & INDEX], start + place & INDEX
            target, weight = rows.targets[row], rows.weights[row]
            if rules.criterion.for_classes:
                for feature in features:
                    cell = (feature * BINS + codes[feature & INDEX]) * width + int(target)
                    flat[cell & INDEX] += weight
            else:
                amount = (target - search.origin) / search.unit * weight
                for feature in features:
                    cell = (feature * BINS + codes[feature & INDEX]) * 3
                    flat[cell + WEIGHT & INDEX] += weight
                    flat[cell + POSITIVE + (amount < 0) & INDEX] += amount


@inlined
def rule_out_bins(rules: Rules, search: Search, scratch: Scratch, tallies: Tallies) -> None:
    """Leave live only the bins that could hold the best cut; of levels, all."""
    sums, running, is_live = tallies.sums, tallies.running, tallies.is_live
    for feature in range(len(sums)):
        for code in range(BINS):
            is_live[feature, code] = scratch.sampled[feature]
        for column in range(sums.shape[2] if scratch.sampled[feature] else 0):
            total = 0.0
            for code in range(BINS):
                running[feature, code, column] = total
                total += sums[feature, code, column]
    to_beat = -math.inf
    for stage in range(4):  # Score the cuts between runs, then bound the runs: wide, then single.
        width = _WIDE if stage < 2 else 1
        for feature in range(len(sums)):
            has_missing = _weight(rules, sums[feature, MISSING_BIN]) > 0
            for low in range(0, 0 if rules.level_counts[feature] else MISSING_BIN, width):
                if not is_live[feature, low]:
                    continue
                high, best = min(low + width, MISSING_BIN), -math.inf
                is_empty = _is_same(running[feature, low], running[feature, high])
                for missing in range(0 if is_empty else 1 + has_missing):
                    if stage % 2:
                        purity = _bound(rules, search, tallies, feature, low, high, missing)
                    else:
                        purity = _score(rules, search, scratch, tallies, feature, high, missing)
                    best = max(best, purity)
                if not stage % 2:
                    to_beat = max(to_beat, best)
                elif best < to_beat - 4 * search.tolerance - search.weight * 1e-12 and not is_empty:
                    for code in range(low, high):
                        is_live[feature, code] = False


def _is_same(first: Floats, second: Floats) -> bool:
    same = True
    for column in range(len(first)):
        same &= first[column] == second[column]
    return same


def _weight(rules: Rules, tally: Floats) -> float:
    weight = 0.0
    for column in range(max(rules.classes, 1)):
        weight += tally[column]
    return weight


def _score(
    rules: Rules,
    search: Search,
    scratch: Scratch,
    tallies: Tallies,
    feature: int,
    code: int,
    missing: int,
) -> float:
    """Return the purity after the cut below a bin, as `scan` would; `missing` goes left if 1."""
    criterion, left = rules.criterion, scratch.totals[LEFT, : tallies.sums.shape[2]]
    for column in range(len(left)):
        shared = missing * tallies.sums[feature, MISSING_BIN, column]
        left[column] = tallies.running[feature, code, column] + shared
    weight, left_terms, right_terms = _weight(rules, left), 0.0, 0.0
    if not rules.classes:
        left[0] = left[POSITIVE] + left[NEGATIVE]
    for column in range(1 if has_one_total(rules) else rules.classes):
        left_terms += criterion.term(left[column])
        right_terms += criterion.term(
            _whole(rules, search, tallies, feature, column) - left[column]
        )
    whole_terms = sum_terms(criterion, search.totals)
    purity = purity_of_sides(rules, search, left_terms, weight, right_terms, whole_terms)
    if search.event != NONE and purity > -math.inf:
        purity -= constraint_cost(
            rules, search, rules.directions[feature], left[rules.event], weight
        )
    return purity


def _whole(rules: Rules, search: Search, tallies: Tallies, feature: int, column: int) -> float:
    """Return the node's total, for a column of the tallies."""
    if has_one_total(rules):
        return float(search.totals[0])
    known = tallies.running[feature, MISSING_BIN, column]
    return float(known + tallies.sums[feature, MISSING_BIN, column])


def _bound(
    rules: Rules, search: Search, tallies: Tallies, feature: int, low: int, high: int, missing: int
) -> float:
    """Return the most purity at any corner of the box between the cuts below two bins."""
    criterion, columns, best = rules.criterion, tallies.sums.shape[2], -math.inf
    if columns > _MOST_CORNERED:
        return _loose_bound(rules, search, tallies, feature, low, high, missing)
    for corner in range(1 << columns):
        if not rules.classes and corner >> POSITIVE & 1 == corner >> NEGATIVE & 1:
            continue  # Its total lies between those of two others.
        weight = total = left_terms = right_terms = 0.0
        for column in range(columns):
            part = tallies.running[feature, high if corner >> column & 1 else low, column]
            part += missing * tallies.sums[feature, MISSING_BIN, column]
            weight += part * (column < max(rules.classes, 1))
            if has_one_total(rules):
                total += part * (column == 0 if rules.classes else column != WEIGHT)
            else:
                left_terms += criterion.term(part)
                right_terms += criterion.term(
                    _whole(rules, search, tallies, feature, column) - part
                )
        rest = search.weight - weight
        if has_one_total(rules):
            purity = _extended(rules, search, total, weight)
            purity += _extended(rules, search, search.totals[0] - total, rest)
        else:
            purity = criterion.purity(left_terms, weight) if weight > 0 else 0.0
            purity += criterion.purity(right_terms, rest) if rest > 0 else 0.0
        best = max(best, purity)
    return best


def _loose_bound(
    rules: Rules, search: Search, tallies: Tallies, feature: int, low: int, high: int, missing: int
) -> float:
    """Return the purity if the bins' rows were set apart, class by class, which no cut can beat."""
    criterion, left_terms, right_terms, left, inside = rules.criterion, 0.0, 0.0, 0.0, 0.0
    for label in range(rules.classes):
        below = tallies.running[feature, low, label]
        within = tallies.running[feature, high, label] - below
        below += missing * tallies.sums[feature, MISSING_BIN, label]
        left_terms += criterion.term(below)
        right_terms += criterion.term(
            _whole(rules, search, tallies, feature, label) - below - within
        )
        left, inside = left + below, inside + within
    right = search.weight - left - inside
    purity = criterion.purity(criterion.term(inside), inside)
    purity += criterion.purity(left_terms, left) if left > 0 else 0.0
    return purity + (criterion.purity(right_terms, right) if right > 0 else 0.0)


def _extended(rules: Rules, search: Search, total: float, weight: float) -> float:
    """Return the purity of one total. A corner's mean may lie beyond the range of the targets.

    There it goes on along its tangent, and so stays convex and finite.
    """
    edge = search.top if total > 0 else search.top - 1
    within = min(max(total, (search.top - 1) * weight), search.top * weight)
    purity = rules.criterion.purity(rules.criterion.term(within), weight) if weight > 0 else 0.0
    return purity + 2 * edge * (total - within)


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
            is_live[code] &= _weight(rules, tallies.sums[feature, code]) > 0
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
