"""Cross-validation: growing a tree on each fold, and adding up what it loses on the rest."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial

import numpy as np

from puretree._arrays import Floats
from puretree._data.dataset import Dataset
from puretree._errors import silenced
from puretree._fit.executors import mapped
from puretree._fit.folds import Fold


def cross_validate(
    test: Callable[[Dataset, Dataset], Floats],
    shape: tuple[int, ...],
    data: Dataset,
    folds: Iterable[Fold],
    executor: Executor | None,
    advance: Callable[[float], None],
) -> tuple[Floats, Floats]:
    """Return the held-out loss per unit of weight of some candidates, and its standard error.

    `test(train, held_out)` grows a tree, and returns two arrays of the candidates' `shape`: the
    weighted sums of their losses, and of the squares.
    """
    sums, weight = np.zeros((2, *shape)), 0.0
    results = mapped(partial(_test_fold, test, data), folds, executor)
    for trees_grown, (losses, tested) in enumerate(results, 2):
        sums, weight = sums + losses, weight + tested
        advance(trees_grown)
    (totals, squares), weight = sums, weight or 1.0
    return totals / weight, np.sqrt(np.maximum(squares - totals**2 / weight, 0.0)) / weight


def _test_fold(
    test: Callable[[Dataset, Dataset], Floats], data: Dataset, fold: Fold
) -> tuple[Floats | float, float]:
    train, held_out = fold.train(data), fold.test(data)
    if not (train.weights.any() and held_out.weights.any()):  # As in a table of one row.
        return 0.0, 0.0
    with silenced():  # The tree on all the rows has given the builder's warnings.
        return test(train, held_out), float(held_out.weights.sum())
