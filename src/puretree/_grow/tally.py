"""The children of a level's splits: what they hold, and whether they may split in turn."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from puretree._arrays import Flags, Floats, Ints, SmallInts
from puretree._criteria.measures import entropies, ginis
from puretree._grow.job import Job
from puretree._grow.kernels.branches import (
    HIGH,
    LOW,
    SSE,
    WEIGHT,
    tally_classes,
    tally_medians,
    tally_moments,
)
from puretree._grow.kernels.fractional import SLACK
from puretree._grow.kernels.layout import Rows
from puretree._jit import kernel
from puretree._tree.summaries import TIE


class Tally(NamedTuple):
    """One value, or line, for each child."""

    figures: Floats  # Class weights, or the columns of `tally_moments`.
    weights: Floats
    impurities: Floats
    mixed: Flags
    sizes: Ints  # Rows, with copies of the shared ones.
    shared: Ints  # How many of them are copies.
    shares: Floats  # The weight of a copy, as a part of its row's.


def take_tally(job: Job, rows: Rows, branches: SmallInts, families: Ints, compiled: bool) -> Tally:
    count, parents = families[-1], np.repeat(np.arange(len(families) - 1), np.diff(families))
    sizes = np.zeros(count + len(families) - 1, np.int64)

    def fill(
        tally: Callable[[Ints, Rows, SmallInts, Ints, Ints, Floats], None], figures: Floats
    ) -> None:
        run = kernel(tally, compiled)
        job.workers.share_nodes(
            lambda nodes: run(nodes, rows, branches, families, sizes, figures), np.diff(rows.bounds)
        )

    if job.recipe.criterion == "squared_error":
        moments = np.zeros((count, 6))
        fill(tally_moments, moments)
        if job.recipe.median:
            fill(tally_medians, moments)
        weights, mixed = moments[:, WEIGHT].copy(), moments[:, LOW] < moments[:, HIGH]
        shared = sizes[count + parents]
        return Tally(
            moments,
            weights,
            moments[:, SSE] / weights,
            mixed,
            sizes[:count],
            shared,
            np.ones(count),
        )
    tallied = np.zeros((len(sizes), len(job.schema.classes)))
    fill(tally_classes, tallied)
    counts, shared = tallied[:count], sizes[count + parents]
    known = counts.sum(axis=1)
    shares = known / np.bincount(parents, known)[parents]
    if shared.any():
        counts += shares[:, None] * tallied[count + parents]
    weights = counts.sum(axis=1)
    mixed = np.count_nonzero(counts, axis=1) > 1
    if job.recipe.method == "release8":
        mixed = weights - counts.max(axis=1) >= SLACK
    impurities = ginis(counts) if job.recipe.criterion == "gini" else entropies(counts)
    return Tally(counts, weights, impurities, mixed, sizes[:count] + shared, shared, shares)


def may_split(job: Job, tally: Tally, depth: int) -> Flags:
    recipe = job.recipe
    allowed = tally.mixed & (tally.weights >= recipe.lightest_split) & (depth != recipe.max_depth)
    if recipe.min_impurity:
        allowed &= tally.impurities > recipe.min_impurity * (1 + TIE)
    return allowed
