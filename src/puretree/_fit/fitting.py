"""The best small tree, from one call: grow, prune to each size, shrink, and cross-validate."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, Literal

import numpy as np

from puretree._arrays import Floats
from puretree._criteria.risks import Risk, node_risks
from puretree._data.dataset import Dataset, arrays_of, require_rows
from puretree._data.dealing import copies
from puretree._errors import require_choice, require_count
from puretree._fit.executors import require_executor
from puretree._fit.folds import FoldsLike, read_folds
from puretree._fit.heldout import HeldOut, node_losses
from puretree._fit.selection import Rule, Selection, choose, last_within
from puretree._fit.sizes import Candidates, Prunings
from puretree._fit.validation import cross_validate
from puretree._grow.builders import cart, cart_regression
from puretree._predict.router import arrivals
from puretree._progress import progress_bar
from puretree._prune.estimates import Costs, with_costs
from puretree._prune.losses import Loss
from puretree._tree.estimates import shrunk
from puretree._tree.summaries import ClassCounts, Moments, S
from puretree._tree.tree import Tree, table_of

# Amounts of weight are in rows of average weight, so that the scale of the weights does not matter.
_MIN_LEAF = 7
_STRENGTHS = 300, 100, 30, 10, 3, 0  # The last of equals is taken.
_LEVEL_SMOOTHING = 10
_LEVEL_PENALTY = 1.0
_OVERGROWTH = 2.5  # A weak split may lead to strong ones, so more leaves are grown than are kept.


def fit(
    data: Dataset,
    *,
    max_leaves: int | None = 16,
    costs: Costs | None = None,
    monotone: Mapping[Any, int] | None = None,
    event: Any = None,
    min_leaf: float | None = None,
    folds: FoldsLike = 10,
    seed: int = 0,
    rule: Rule = "min",
    executor: Executor | None = None,
    progress: bool = False,
    threads: int | None = None,
) -> Selection[ClassCounts]:
    """Find the classification tree of at most `max_leaves` leaves that predicts best.

    It grows with `cart`, takes the best pruning of each size (`prune_to`), and chooses the size
    and the strength of `shrink` together, by the cross-validated squared error of the
    probabilities. So a rare class gets a tree too. Cuts are rounded by `round_cuts`. The result's
    `tree` is the choice, and each of its `steps` has the `tree` of another size.

    `costs` (see `with_costs`) decide the labels, and leave the splits and probabilities alone.
    `monotone`, `event`, `min_leaf` and `threads` are `cart`'s; by default `min_leaf` suits the
    number of rows. `folds`, `seed`, `rule` and `executor` are `select_ccp`'s.

    >>> import puretree as pt
    >>> train, test = pt.datasets.penguins().split(0.25)
    >>> selection = pt.fit(train, max_leaves=4)
    >>> [step.leaves for step in selection.steps], pt.score(selection.tree, test) > 0.85
    ([4, 3, 2, 1], True)
    """
    options = _growth(data, max_leaves, min_leaf)
    grow = partial(cart, monotone=monotone, event=event, threads=threads, **options)
    builder = grow if costs is None else partial(_grow_with_costs, grow, costs)
    return _select(builder, data, "gini", max_leaves, folds, seed, rule, executor, progress)


def fit_regression(
    data: Dataset,
    *,
    criterion: Literal["squared_error", "poisson"] = "squared_error",
    max_leaves: int | None = 16,
    monotone: Mapping[Any, int] | None = None,
    min_leaf: float | None = None,
    folds: FoldsLike = 10,
    seed: int = 0,
    rule: Rule = "min",
    executor: Executor | None = None,
    progress: bool = False,
    threads: int | None = None,
) -> Selection[Moments]:
    """Do for a numeric target what `fit` does for classes, by squared error or Poisson deviance.

    With `"poisson"` the target is a rate: events for each unit of weight. No leaf then predicts a
    rate of 0, unless there are no events at all.

    >>> import puretree as pt
    >>> data = pt.dataset({"x": range(60)}, [1.5] * 30 + [4.0] * 30)
    >>> pt.fit_regression(data).tree.root.threshold
    29.5
    """
    options = _growth(data, max_leaves, min_leaf)
    builder = partial(
        cart_regression, criterion=criterion, monotone=monotone, threads=threads, **options
    )
    return _select(builder, data, criterion, max_leaves, folds, seed, rule, executor, progress)


def _growth(data: Dataset, max_leaves: int | None, min_leaf: float | None) -> dict[str, Any]:
    """Return the options for growing the trees that are then pruned."""
    require_rows(data)
    if max_leaves is not None:
        require_count("max_leaves", max_leaves, 1)
    row_weight = _row_weight(data)
    rows = float(data.weights.sum()) / row_weight
    return {
        "max_leaves": None if max_leaves is None else math.ceil(_OVERGROWTH * max_leaves),
        "min_leaf": min(_MIN_LEAF, round(rows) // 20) * row_weight if min_leaf is None else min_leaf,
        "level_smoothing": _LEVEL_SMOOTHING,
        "level_penalty": _LEVEL_PENALTY,
    }


def _row_weight(data: Dataset) -> float:
    return float(data.weights.sum() / copies(arrays_of(data))[data.weights > 0].sum())


def _grow_with_costs(
    grow: Callable[[Dataset], Tree[ClassCounts]], costs: Costs, data: Dataset
) -> Tree[ClassCounts]:
    return with_costs(grow(data), costs)


def _select(
    builder: Callable[[Dataset], Tree[S]],
    data: Dataset,
    risk: Literal["gini", "squared_error", "poisson"],
    max_leaves: int | None,
    folds: FoldsLike,
    seed: int,
    rule: Rule,
    executor: Executor | None,
    progress: bool,
) -> Selection[S]:
    """Cross-validate every size with every strength, and choose among each size's best."""
    require_choice("rule", rule, ("min", "1se"))
    require_executor(executor)
    plan, row_weight = read_folds(folds, data, seed), _row_weight(data)
    loss: Loss = "brier" if risk == "gini" else risk
    strengths = [rows * row_weight for rows in _STRENGTHS]
    with progress_bar(progress, "cross-validating", plan.number + 1, " trees") as advance:
        prunings = Prunings(builder(data), risk)
        advance(1)
        sizes = prunings.sizes(max_leaves)
        unit = float(node_risks(prunings.tree, risk)[0] / data.weights.sum()) or 1.0
        test = partial(_test_candidates, builder, risk, sizes, strengths, loss, unit)
        errors, spreads = cross_validate(
            test, (len(sizes), len(strengths)), data, plan.make(risk == "gini"), executor, advance
        )
    best = np.arange(len(sizes)), [last_within(line, line.min()) for line in errors]
    steps = Candidates(prunings, sizes, [strengths[x] for x in best[1]]).steps()
    spreads = spreads * math.sqrt(row_weight)  # So that they count rows, not weight.
    return choose(steps, errors[best] * unit, spreads[best] * unit, loss, rule)


def _test_candidates(
    builder: Callable[[Dataset], Tree],
    risk: Risk,
    sizes: list[int],
    strengths: list[float],
    loss: Loss,
    unit: float,
    train: Dataset,
    test: Dataset,
) -> Floats:
    """Return the held-out losses by size and strength. Shrinking and pruning commute."""
    prunings = Prunings(tree := builder(train), risk)
    table, held_out = table_of(tree), HeldOut.of(tree, test, loss, unit)
    (whole,) = arrivals(tree, test)  # `cart` blends no rows.
    answers = (shrunk(table, table.answers, strength) for strength in strengths)
    by_node = np.stack([node_losses(held_out, whole, x) for x in answers], axis=-1)
    return np.stack([by_node[:, prunings.leaves(size)].sum(axis=1) for size in sizes], axis=1)
