"""Release 8 of C4.5, as Weka's J48 has it."""

import math
from typing import NamedTuple

import attrs
import numpy as np

from puretree._arrays import Flags, Floats, Ints
from puretree._data.dataset import Dataset, column_of, prepared
from puretree._grow.kernels.layout import Lines, Node, Rules, Scratch, Search, value_of
from puretree._grow.kernels.totals import least_weight
from puretree._grow.policies.known import first_best, gain_ratios, search_features
from puretree._jit import with_kernel_methods
from puretree._tree.table import THRESHOLD, NodeTable

SLACK = 1e-6  # J48 compares everything with this much to spare.
_SPACING = 1e-5  # It cuts only between values further apart than this.
_TINY_RANGE = 0.01  # Those suit ordinary numbers. Below this range, they shrink with it.
_MOST_DEMANDED = 25.0  # It asks for larger sides at larger nodes, up to this weight.
_BELOW_AVERAGE = 0.001  # It lets a gain fall this far short of the average,
_MANY_LEVELS = 0.3  # which leaves out a column with this many levels for each row.
_NO_BETTER = 0.001  # It collapses a subtree that saves fewer errors than this.


@with_kernel_methods
class Release8(NamedTuple):
    slack_factors: Floats  # For each feature, a factor for the slacks on its values.
    averaged: Flags
    close_ranks: Ints  # For each feature, the most by which the ranks of close values differ.
    is_binary: bool = False

    def lenient(self, limit: float) -> float:
        return limit - SLACK

    def is_mixed(self, counts: Floats) -> bool:
        weight = most = 0.0
        for count in counts:
            weight, most = weight + count, max(most, count)
        return weight - most >= SLACK

    def may_cut(self, rules: Rules, lines: Lines, feature: int, low: int, high: int) -> bool:
        if (high >> 32) - (low >> 32) > self.close_ranks[feature]:
            return True  # This saves looking the values up.
        reach = value_of(rules, lines, feature, low) + _SPACING * self.slack_factors[feature]
        return bool(reach < value_of(rules, lines, feature, high))

    def score(
        self, rules: Rules, search: Search, gain: float, left_weight: float
    ) -> tuple[float, float]:
        return gain, search.tolerance

    def demands(self, rules: Rules, whole: Search, known_weight: float) -> tuple[float, float]:
        demanded, least = 0.1 * known_weight / rules.classes - SLACK, rules.min_leaf
        if demanded > least + SLACK:
            least = min(demanded, _MOST_DEMANDED - SLACK)
        return least_weight(least, whole.weight), SLACK * whole.weight

    def after_trying(self, search: Search, gain: float, cuts: int) -> float:
        """Charge the bits that it takes to say which cut."""
        gain -= math.log(max(cuts, 1)) / math.log(2.0)
        return gain if gain > search.tolerance else -math.inf

    def choose(
        self, rules: Rules, search: Search, lines: Lines, node: Node, scratch: Scratch
    ) -> int:
        search_features(rules, search, lines, node, scratch)
        ratios = gain_ratios(scratch, self.averaged, _BELOW_AVERAGE * search.weight)
        return first_best(ratios, SLACK, SLACK)


def release8_for(data: Dataset) -> Release8:
    features = data.schema.features
    columns = (_training_values(data, feature) for feature in range(len(features)))
    ranges = np.array([float(x.max()) - float(x.min()) if len(x) else 1.0 for x in columns])
    levels = np.array([len(feature.levels) for feature in features])
    many = (levels > 0) & (levels >= _MANY_LEVELS * data.weights.sum() - SLACK)
    factors = np.where(ranges < _TINY_RANGE, ranges, 1.0)
    return Release8(factors, ~many | many.all(), prepared(data, _close_ranks))


def _close_ranks(cells: Floats) -> Ints:
    def most(distinct: Floats) -> int:
        reached = distinct.searchsorted(distinct + _SPACING, "right") - 1
        return int((reached - np.arange(len(distinct))).max(initial=0))

    return np.array([most(np.unique(line)) for line in cells], np.int64)


def finished(policy: Release8, table: NodeTable, data: Dataset) -> NodeTable:
    """Collapse the subtrees that save no errors, and lower each cut to a training value."""
    errors = table.weights - table.counts.max(axis=1)
    before = np.append(0.0, np.cumsum(errors * table.is_leaf))
    table = table.keep(~table.below(before[table.ends] - before[:-1] >= errors - _NO_BETTER))
    thresholds, gaps, is_cut = table.thresholds.copy(), table.gaps.copy(), table.kinds == THRESHOLD
    for feature in np.unique(table.features[is_cut]).tolist():
        nodes, values = table.features == feature, np.unique(_training_values(data, feature))
        reach = thresholds[nodes] + SLACK * policy.slack_factors[feature]
        above = np.minimum(values.searchsorted(reach, "right"), values.searchsorted(gaps[nodes, 1]))
        thresholds[nodes] = gaps[nodes, 0] = values[above - 1]
        gaps[nodes, 1] = values[above]
    return attrs.evolve(table, thresholds=thresholds, gaps=gaps)


def _training_values(data: Dataset, feature: int) -> Floats:
    values = column_of(data, feature)
    return values[(data.weights > 0) & ~np.isnan(values)]
