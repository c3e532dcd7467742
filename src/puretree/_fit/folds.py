"""Dealing rows into folds."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from puretree._arrays import Ints
from puretree._data.columns import read_levels
from puretree._data.dataset import Dataset, cells_of, shuffled
from puretree._data.tables import read_vector
from puretree._errors import BadValueError, require_count

MOSTLY_COPIES = 4  # The mean weight above which a row may stand for many observations.


class Folds(NamedTuple):
    data: Dataset
    fold_of: Ints
    number: int


def read_folds(folds: int | Iterable[Any], data: Dataset) -> int | Folds:
    """Return how many folds to deal, or the user's own."""
    if not isinstance(folds, Iterable):
        require_count("folds", folds, 2)
        return int(folds)
    codes = read_levels("folds", read_vector("folds", folds)).codes
    if len(codes) != len(data) or (codes < 0).any():
        raise BadValueError(f"folds must give a fold for each of the {len(data):,} rows.")
    if len(np.unique(codes[data.weights > 0])) < 2:
        raise BadValueError("folds must name at least two folds that have weight.")
    return Folds(data, codes, int(codes.max()) + 1)


def deal(data: Dataset, number: int, seed: int, *, stratify: bool) -> Folds:
    """Deal rows whole, lest one be tested on itself; but in a table of counts, what they count."""
    if not data.weights.all():
        data = data.take(data.weights > 0)
    if _is_table_of_counts(data):
        chances = np.full(number, 1 / number)
        parts = np.random.default_rng(seed).multinomial(data.weights.astype(np.int64), chances)
        rows, fold_of = parts.nonzero()
        return Folds(data.take(rows).with_weights(parts[rows, fold_of]), fold_of, number)
    number = min(number, len(data))
    fold_of = np.empty(len(data), np.int64)
    fold_of[shuffled(data, seed, stratify=stratify)] = np.arange(len(data)) % number
    return Folds(data, fold_of, number)


def _is_table_of_counts(data: Dataset) -> bool:
    """Recognise large whole weights on a small grid of values, where a row is a whole cell."""
    weights = data.weights
    if not MOSTLY_COPIES < weights.mean() < 2**31 or (weights % 1).any():
        return False
    sides = [len(np.unique(column)) for column in cells_of(data)]
    return 2 * max(sides) <= len(data) and math.prod(sides) <= 4 * len(data)
