"""The figures by which the textbooks compare features."""

from typing import final

import numpy as np
from attrs import frozen

from puretree._data.dataset import Dataset
from puretree._grow.frontier import Frontier, root_frontier
from puretree._grow.job import Job, prepare
from puretree._grow.kernels.layout import THRESHOLD
from puretree._grow.recipe import Recipe
from puretree._grow.search import Search, search
from puretree._grow.splits import find_cuts
from puretree._grow.workers import Workers


@final
@frozen(kw_only=True)
class FeatureScore:
    """How well one feature splits a whole dataset. Entropies are in bits.

    `gain` is taken on the rows where the feature is known, and scaled by their share;
    `conditional_entropy` is the entropy less that. `split_information` counts missing values as
    one more branch. For a number, these are at `threshold`, the midpoint of best gain.
    `gini_index` is the impurity left by the best binary split, as `cart` would make it.
    """

    gain: float
    conditional_entropy: float
    split_information: float
    gain_ratio: float
    gini_index: float
    threshold: float | None


def score_features(data: Dataset) -> dict[str, FeatureScore]:
    """Score every feature as a split of the root.

    >>> import puretree as pt
    >>> round(pt.score_features(pt.datasets.watermelon())["纹理"].gain, 3)
    0.381
    """
    job, root, found, gains = _search_root(data, Recipe(method="id3", criterion="entropy"))
    _, gini_root, _, gini_gains = _search_root(data, Recipe(method="cart", criterion="gini"))
    entropy, gini = float(root.tally.impurities[0]), float(gini_root.tally.impurities[0])
    offered = found.offers.gain[:, 0] > -np.inf
    cut = np.flatnonzero(offered & (job.forms == THRESHOLD))
    midpoints = find_cuts(job, root, found.offers, cut, np.zeros_like(cut))[1]
    thresholds = dict(zip(cut.tolist(), midpoints.tolist(), strict=True))
    spreads = np.where(offered, found.offers.information[:, 0] / job.weight, 0.0).tolist()
    return {
        feature.name: FeatureScore(
            gain=gains[column],
            conditional_entropy=entropy - gains[column],
            split_information=spreads[column],
            gain_ratio=min(gains[column] / spreads[column], 1.0) if spreads[column] > 0 else 0.0,
            gini_index=gini - gini_gains[column],
            threshold=thresholds.get(column),
        )
        for column, feature in enumerate(data.schema.features)
    }


def _search_root(data: Dataset, recipe: Recipe) -> tuple[Job, Frontier, Search, list[float]]:
    """Search the root, and return each feature's gain too, kept within its true bounds."""
    with Workers(None) as workers:
        job, rows, entries = prepare(data, recipe, workers)
        root = root_frontier(job, rows, entries)
        found = search(job, root, losers=True)
    gains = np.where(found.offers.gain > found.tolerances, found.offers.gain * found.units, 0.0)
    return job, root, found, np.minimum(gains[:, 0], root.tally.impurities).tolist()
