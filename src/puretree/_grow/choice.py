"""Chooses among the features' offers. The first feature wins a tie."""

import numpy as np

from puretree._arrays import Flags, Floats, Ints
from puretree._grow.job import Job
from puretree._grow.kernels.fractional import SLACK
from puretree._grow.kernels.layout import MULTIWAY, NOWHERE
from puretree._grow.search import Search
from puretree._tree.summaries import TIE

_BELOW_AVERAGE = 0.001  # Release 8 lets a gain fall this far short of the average.
_MANY_LEVELS = 0.3  # It leaves a column with this many levels per row out of the average.


def choose(job: Job, found: Search) -> Ints:
    """Return the feature on which each node splits, or NOWHERE."""
    gain, recipe = found.offers.gain, job.recipe
    if recipe.method == "release8":
        many = (job.forms == MULTIWAY) & (job.level_counts >= _MANY_LEVELS * job.weight - SLACK)
        ratios = _ratios(found, ~many | many.all(), _BELOW_AVERAGE / found.units)
        return _first_best(ratios, SLACK, SLACK)
    if recipe.method == "textbook":
        everyone = np.ones(len(gain), np.bool_)
        return _first_best(_ratios(found, everyone, found.tolerances), TIE, -np.inf)
    if recipe.min_gain is None:
        return _first_best(gain, found.tolerances, -np.inf)
    with np.errstate(over="ignore"):
        return _first_best(gain, found.tolerances, recipe.min_gain / found.units + found.tolerances)


def _ratios(found: Search, averaged: Flags, allowance: Floats) -> Floats:
    """Return the gain ratios of the offers with at least average gain; -inf for the others."""
    gain, information = found.offers.gain, found.offers.information
    counted = (gain > -np.inf) & averaged[:, None]
    number = counted.sum(axis=0)
    average = np.where(number, gain.sum(axis=0, where=counted) / np.maximum(number, 1), np.inf)
    ratios = np.divide(gain, information, out=np.zeros_like(gain), where=information > 0)
    return np.where(gain >= average - allowance, ratios, -np.inf)


def _first_best(scores: Floats, tolerance: Floats | float, floor: Floats | float) -> Ints:
    best = scores.max(axis=0)
    return np.where(best > floor, (scores >= best - tolerance).argmax(axis=0), NOWHERE)
