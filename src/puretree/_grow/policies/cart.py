"""CART: binary splits by gain, which learn a side for missing values."""

import math

from puretree._arrays import Ints
from puretree._grow.kernels.layout import (
    LEFT,
    NONE,
    Lines,
    Node,
    Rules,
    Scratch,
    Search,
    is_constant,
    known_count,
    line_bounds,
)
from puretree._grow.kernels.scan import Side, scan
from puretree._grow.kernels.subsets import best_subsets, find_levels
from puretree._grow.kernels.totals import add_rows, fill
from puretree._grow.policies.policy import Usual
from puretree._jit import with_kernel_methods


@with_kernel_methods
class Cart(Usual):
    def choose(
        self,
        rules: Rules,
        search: Search,
        lines: Lines,
        features: Ints,
        node: Node,
        scratch: Scratch,
    ) -> int:
        """Take the feature of greatest gain. The first wins a tie, so each must beat the last."""
        winner, to_beat, risk = NONE, -math.inf, node["risk"] / search.scale
        for feature in features:
            first, last = line_bounds(lines, feature)
            line = lines.entries[first:last]
            if is_constant(line):
                continue
            if rules.level_counts[feature]:
                levels = find_levels(line, lines.sides[first:last], scratch.cursors)
                gain = best_subsets(rules, search, lines, feature, levels, scratch)
                gain -= _chance_gain(rules, search, risk, len(levels.starts) - 1)
                scratch.missing[feature] = NONE
            else:
                gain = _best_threshold(rules, search, lines, feature, line, scratch, to_beat)
            if gain > to_beat:
                winner, to_beat, scratch.gains[feature] = feature, gain + search.tolerance, gain
                if to_beat > risk > search.tolerance:  # Nothing beats a perfect split.
                    break
        return winner


CART = Cart(is_binary=True)


def _best_threshold(
    rules: Rules,
    search: Search,
    lines: Lines,
    feature: int,
    line: Ints,
    scratch: Scratch,
    to_beat: float,
) -> float:
    """Scan with missing values on the right, where the last cut is "is missing"; then left."""
    known, left = known_count(line), scratch.totals[LEFT, : len(search.totals)]
    best, has_missing = -math.inf, known < len(line)
    for on_left in range(1 + has_missing):
        end = known if on_left else len(line)
        fill(left, 0.0)
        side = Side(left, add_rows(rules, lines, line[end:], left))
        cut = scan(rules, search, lines, feature, line[:end], side, to_beat)
        is_tied = cut.gain >= best - search.tolerance and 0 < cut.position < scratch.cuts[feature]
        if cut.gain > best + search.tolerance or is_tied:
            best, scratch.cuts[feature] = cut.gain, cut.position
            scratch.missing[feature] = 1 - on_left if has_missing else NONE
    return best


def _chance_gain(rules: Rules, search: Search, risk: float, levels: int) -> float:
    """Return what a split of this many levels is charged, for what it could gain by chance.

    Each level lets it fit about one more row's risk. Of several classes it can fit only a part.
    """
    dimensions = max(len(search.totals) - 1, 1)
    return rules.level_penalty * (levels - 2) * risk / search.weight / math.sqrt(dimensions)
