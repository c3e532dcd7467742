"""From the grower's flat records to frozen nodes."""

import math
from typing import Any, NamedTuple

import numpy as np

from puretree._arrays import Floats, Ints
from puretree._grow.frontier import Brood, Frontier
from puretree._grow.job import Job
from puretree._grow.kernels.branches import Division
from puretree._grow.kernels.fractional import SLACK
from puretree._grow.kernels.layout import NOWHERE, ROW, SUBSETS, THRESHOLD, Offers
from puretree._tree.nodes import BinarySubsetSplit, DiscreteSplit, Leaf, Node, ThresholdSplit
from puretree._tree.schema import Feature
from puretree._tree.summaries import TIE, ClassCounts, Summary


class Splits(NamedTuple):
    """The splits that one frontier made."""

    numbers: Ints
    features: Ints
    first_children: Ints
    missing: Ints
    cuts: Floats  # Three lines: the value below, the threshold and the value above.
    level_starts: Ints
    level_ends: Ints
    levels: list[int]
    level_branches: list[int]


def record(
    job: Job, frontier: Frontier, offers: Offers, division: Division, brood: Brood
) -> Splits:
    nodes = np.flatnonzero(division.features != NOWHERE)
    features, eldest, missing = (
        division.features[nodes],
        brood.families[nodes],
        division.missing[nodes],
    )
    if job.recipe.method == "cart":  # Where nothing was missing, the heavier child will do.
        weights = brood.tally.weights
        missing = np.where(
            missing == NOWHERE, weights[eldest + 1] > weights[eldest] * (1 + TIE), missing
        )
    numeric = job.forms[features] == THRESHOLD
    cuts = np.zeros((3, len(nodes)))
    cuts[:, numeric] = find_cuts(job, frontier, offers, features[numeric], nodes[numeric])
    bounds = division.level_bounds
    return Splits(
        numbers=frontier.numbers[nodes],
        features=features,
        first_children=brood.first_number + eldest,
        missing=missing,
        cuts=cuts,
        level_starts=bounds[nodes],
        level_ends=bounds[nodes + 1],
        levels=division.levels[: bounds[-1]].tolist(),
        level_branches=division.level_branches[: bounds[-1]].tolist(),
    )


def find_cuts(job: Job, frontier: Frontier, offers: Offers, features: Ints, nodes: Ints) -> Floats:
    """Return the thresholds that features offer at nodes, with the values on either side."""
    above = frontier.rows.bounds[nodes] + offers.cut[features, nodes]
    low, high = job.cells[
        features, frontier.rows.ids[frontier.entries[features, [above - 1, above]] & ROW]
    ]
    middle = low / 2 + high / 2  # The sum might overflow.
    middle = np.where((low <= middle) & (middle < high), middle, low)  # Neighbouring floats.
    if job.recipe.method == "release8":  # It lowers the cut to a value of the training set.
        for feature in np.unique(features).tolist():
            mine, values = features == feature, job.distinct[feature]
            reach = middle[mine] + SLACK * job.slack_factors[feature]
            rank = np.minimum(
                np.searchsorted(values, reach, "right"), np.searchsorted(values, high[mine])
            )
            low[mine], high[mine] = values[rank - 1], values[rank]
        middle = low
    return np.stack([low, np.where(np.isnan(high), np.inf, middle), high])


def assemble(job: Job, summaries: list[Summary], records: list[Splits]) -> Node:
    """Make every node, children first."""
    features, forms = job.schema.features, job.forms.tolist()
    made: dict[int, Node] = {}

    def node(number: int) -> Node:
        return made.pop(number) if number in made else Leaf(summary=summaries[number])

    for splits in reversed(records):
        figures = *splits[:4], *splits.cuts, splits.level_starts, splits.level_ends
        for number, column, first, side, low, threshold, high, start, end in zip(
            *(figure.tolist() for figure in figures), strict=True
        ):
            summary, feature = summaries[number], features[column]
            if forms[column] == THRESHOLD:
                made[number] = ThresholdSplit(
                    summary=summary,
                    feature=feature.name,
                    threshold=threshold,
                    children=(node(first), node(first + 1)),
                    missing=None if side == NOWHERE else side,
                    gap=None if threshold == math.inf else (low, high),
                )
            elif forms[column] == SUBSETS:
                groups: tuple[list[Any], list[Any]] = [], []
                for code, branch in zip(
                    splits.levels[start:end], splits.level_branches[start:end], strict=True
                ):
                    groups[branch].append(feature.levels[code])
                made[number] = BinarySubsetSplit(
                    summary=summary,
                    feature=feature.name,
                    subsets=(tuple(groups[0]), tuple(groups[1])),
                    children=(node(first), node(first + 1)),
                    missing=side,
                )
            else:
                present = {code: node(first + i) for i, code in enumerate(splits.levels[start:end])}
                made[number] = _every_level(summary, feature, present)
    return node(0)


def _every_level(summary: Summary, feature: Feature, present: dict[int, Node]) -> Node:
    """Make a split with a branch for every level; the absent ones share an empty leaf."""
    assert isinstance(summary, ClassCounts)
    empty = Leaf(
        summary=ClassCounts(prediction=summary.prediction, weights=(0.0,) * len(summary.weights))
    )
    children = tuple(present.get(code, empty) for code in range(len(feature.levels)))
    return DiscreteSplit(
        summary=summary,
        feature=feature.name,
        values=feature.levels,
        children=children,
        missing=None,
    )
