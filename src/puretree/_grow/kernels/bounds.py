"""Ruling out the bins that cannot hold a node's best cut.

The best cut between bins is a gain to beat. Purity is convex, so no cut inside a run of bins can
gain more than the best corner of the box that their tallies span.
"""

import math

from puretree._arrays import Floats
from puretree._grow.kernels.bins import (
    BINS,
    MISSING_BIN,
    NEGATIVE,
    POSITIVE,
    WEIGHT,
    Tallies,
    any_of,
    weight_of,
)
from puretree._grow.kernels.layout import (
    LEFT,
    NONE,
    Rules,
    Scratch,
    Search,
)
from puretree._grow.kernels.scan import constraint_cost, purity_of_sides
from puretree._grow.kernels.totals import fill, has_one_total, sum_terms
from puretree._jit import deferred

_MOST_CORNERED = 5  # A box has 2 ** classes corners.
_WIDE = 16  # Runs of this many bins are ruled out first.


def rule_out_bins(rules: Rules, search: Search, scratch: Scratch, tallies: Tallies) -> None:
    """Leave live only the bins that could hold the best cut; of levels, all."""
    sums, running, is_live = tallies.sums, tallies.running, tallies.is_live
    for feature in range(len(sums)):
        fill(is_live[feature], False)
    for feature in scratch.sampled:
        fill(is_live[feature], True)
        for column in range(sums.shape[2]):
            total = 0.0
            for code in range(BINS):
                running[feature, code, column] = total
                total += sums[feature, code, column]
    to_beat = -math.inf
    for stage in range(4):  # Score the cuts between runs, then bound the runs: wide, then single.
        width = _WIDE if stage < 2 else 1
        for feature in scratch.sampled:
            if rules.level_counts[feature] or not any_of(is_live[feature, :MISSING_BIN]):
                continue
            has_missing = weight_of(rules, sums[feature, MISSING_BIN]) > 0
            for low in range(0, MISSING_BIN, width):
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
                    fill(is_live[feature, low:high], False)


def _is_same(first: Floats, second: Floats) -> bool:
    same = True
    for column in range(len(first)):
        same &= first[column] == second[column]
    return same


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
    weight, left_terms, right_terms = weight_of(rules, left), 0.0, 0.0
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


@deferred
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
