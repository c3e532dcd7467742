"""What ID3 and C4.5 share: splits that are scored on the rows whose value is known."""

import math

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import (
    KNOWN,
    LEFT,
    NONE,
    ROW,
    Lines,
    Rules,
    Scratch,
    Search,
    is_constant,
    known_count,
    line_bounds,
    run_end,
)
from puretree._grow.kernels.scan import Side, scan
from puretree._grow.kernels.totals import add_rows, fill, sum_terms


def search_features(rules: Rules, whole: Search, lines: Lines, scratch: Scratch) -> None:
    """Write each feature's gain and split information.

    The policy also says what it `demands` of a cut, and what its gain is worth `after_trying` many.
    """
    left = scratch.totals[LEFT, : len(whole.totals)]
    for feature in range(len(rules.cells)):
        first, last = line_bounds(lines, feature)
        line = lines.entries[first:last]
        known = line[: known_count(line)]
        scratch.gains[feature], scratch.missing[feature] = -math.inf, NONE
        if is_constant(known):
            continue
        totals, weight = whole.totals, whole.weight
        if len(known) < len(line):
            totals = scratch.totals[KNOWN, : len(totals)]
            fill(totals, 0.0)
            weight = add_rows(rules, lines, known, totals)
        least, tolerance = rules.policy.demands(rules, whole, weight)
        search = Search(
            totals, weight, whole.weight, least, tolerance, 0.0, 1.0, 1.0, 1.0, NONE, 0.0, 1.0
        )
        fill(left, 0.0)
        if rules.level_counts[feature]:
            gain, information = _branch_for_each_level(rules, search, lines, known, left)
        else:
            cut = scan(rules, search, lines, feature, known, Side(left, 0.0), -math.inf)
            gain = rules.policy.after_trying(search, cut.gain, cut.tried)
            information = split_information(rules, search, cut.left_weight)
            scratch.cuts[feature] = cut.position
        scratch.gains[feature], scratch.informations[feature] = gain, information


def split_information(rules: Rules, search: Search, left_weight: float) -> float:
    """Return a binary split's information, with the missing weight as a third group."""
    criterion, right_weight = rules.criterion, search.weight - left_weight
    missing = search.node_weight - left_weight - right_weight
    parts = criterion.term(left_weight) + criterion.term(right_weight) + criterion.term(missing)
    return criterion.term(search.node_weight) - parts


def _branch_for_each_level(
    rules: Rules, search: Search, lines: Lines, line: Ints, branch: Floats
) -> tuple[float, float]:
    """Return the gain and the information; no gain, unless two branches are heavy enough."""
    criterion, whole = rules.criterion, search.node_weight
    gain = -criterion.purity(sum_terms(criterion, search.totals), search.weight)
    information = criterion.term(whole) - criterion.term(whole - search.weight)
    start = heavy = 0
    while start < len(line):
        entries = line[start : run_end(line, start)]
        weight, terms = add_rows(rules, lines, entries, branch), 0.0
        for entry in entries:  # By row, not by class: there may be far more classes than rows.
            terms += criterion.term(branch[lines.slots[entry & ROW]])
            branch[lines.slots[entry & ROW]] = 0.0
        gain += criterion.purity(terms, weight)
        information -= criterion.term(weight)
        heavy += weight >= rules.min_leaf
        start += len(entries)
    return gain if heavy >= 2 else -math.inf, information


def gain_ratios(scratch: Scratch, averaged: Ints, allowance: float) -> Floats:
    """Return the gain ratios of the features with at least average gain; -inf for the others."""
    total, count, ratios = 0.0, 0, scratch.spare_floats[: len(scratch.gains)]
    for feature in averaged:
        if scratch.gains[feature] > -math.inf:
            total, count = total + scratch.gains[feature], count + 1
    for feature in range(len(ratios)):
        gain, information = scratch.gains[feature], scratch.informations[feature]
        ratios[feature] = -math.inf
        if count and gain >= total / count - allowance:
            ratios[feature] = gain / information if information > 0 else 0.0
    return ratios


def first_best(scores: Floats, tolerance: float, floor: float) -> int:
    """Return the first feature whose score ties with the best, if that is above `floor`."""
    best = floor
    for score in scores:
        best = max(best, score)
    for feature in range(len(scores) if best > floor else 0):
        if scores[feature] >= best - tolerance:
            return feature
    return NONE
