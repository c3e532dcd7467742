"""The flat record of the splits that were made, with their thresholds."""

from typing import NamedTuple

import numpy as np

from puretree._arrays import Floats, Ints
from puretree._grow.frontier import Brood, Frontier
from puretree._grow.job import Job
from puretree._grow.kernels.branches import Division
from puretree._grow.kernels.fractional import SLACK
from puretree._grow.kernels.layout import NOWHERE, ROW, THRESHOLD, Offers
from puretree._tree.summaries import TIE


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
