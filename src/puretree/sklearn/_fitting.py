"""What the estimators share: reading scikit-learn's arguments, and pruning by name."""

import numbers
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from sklearn.utils.validation import check_array, validate_data

from puretree._arrays import Floats, Ints
from puretree._data.dataset import Dataset, cells_of
from puretree._data.tables import TableLike, read_vector
from puretree._data.targets import read_weights
from puretree._errors import BadValueError, require_choice
from puretree._fit.folds import MOSTLY_COPIES
from puretree._fit.selection import select_ccp
from puretree._prune.ccp import prune_ccp
from puretree._prune.ebp import prune_ebp
from puretree._prune.pep import prune_pep
from puretree._tree.summaries import ClassCounts, S
from puretree._tree.tree import Tree

Pruning: TypeAlias = (
    Literal["auto", "ccp", "1se", "pep", "ebp"]
    | float
    | Callable[[Tree[S], Dataset], Tree[S]]
    | None
)

_FOLDS = 10


def checked_table(estimator: Any, X: TableLike, *, reset: bool) -> TableLike:
    """Check a table as scikit-learn does, but let frames, strings and gaps through."""
    if not hasattr(X, "columns"):
        dtype = object if isinstance(X, list | tuple) else None  # Else numbers would become text.
        X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X


def frequencies(sample_weight: Any, rows: int) -> Floats:
    """Read weights. Those that average under 1, as in boosting, are not counts: scale them up."""
    if sample_weight is None or isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(rows, 1.0 if sample_weight is None else sample_weight)
    weights = read_weights("sample_weight", read_vector("sample_weight", sample_weight))
    if len(weights) != rows:
        raise BadValueError(f"sample_weight has length {len(weights):,}, but y has {rows:,}.")
    return weights / min(float(weights[weights > 0].mean()), 1.0)


def grow_pruned(
    builder: Callable[[Dataset], Tree[S]], data: Dataset, pruning: Pruning[S], seed: int
) -> Tree[S]:
    if pruning is None:
        return builder(data)
    if callable(pruning):
        return pruning(builder(data), data)
    if not isinstance(pruning, str):
        return prune_ccp(builder(data), pruning)
    require_choice("pruning", pruning, ("auto", "ccp", "1se", "pep", "ebp"))
    if pruning in ("pep", "ebp"):
        tree = cast(Tree[ClassCounts], builder(data))  # Both refuse a regression tree.
        return cast(Tree[S], prune_pep(tree) if pruning == "pep" else prune_ebp(tree, data))
    rule: Literal["min", "1se"] = "1se" if pruning == "1se" else "min"
    return select_ccp(builder, data, folds=_folds(data, seed), seed=seed, rule=rule).tree


def _folds(data: Dataset, seed: int) -> Ints | int:
    """Keep a row's copies in one fold, as a weighted row is, so that resampling does not leak.

    In a table that is mostly copies they are the evidence itself, and rows are dealt singly.
    """
    counted = np.flatnonzero(data.weights)
    cells = np.nan_to_num(cells_of(data).T[counted], nan=np.inf)
    _, copy_of = np.unique(
        np.ascontiguousarray(cells).view(f"V{cells[0].nbytes}"), return_inverse=True
    )
    distinct = int(copy_of.max()) + 1
    if distinct < 2 or data.weights.sum() > MOSTLY_COPIES * distinct:
        return _FOLDS
    folds = np.zeros(len(data), np.int64)
    folds[counted] = np.random.default_rng(seed).permutation(distinct)[copy_of.ravel()] % _FOLDS
    return folds
