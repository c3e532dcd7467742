"""Choosing a step of the cost-complexity sequence by cross-validation."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, Generic, Literal, final

import numpy as np
from attrs import frozen

from puretree._arrays import Floats
from puretree._data.dataset import Dataset, require_rows
from puretree._errors import (
    BadTypeError,
    require_choice,
    require_count,
    require_type,
    warn,
)
from puretree._fit.folds import Folds, deal, read_folds
from puretree._fit.heldout import step_losses
from puretree._progress import progress_bar
from puretree._prune.ccp import CcpStep, Ladder, ladder_of
from puretree._prune.risks import Risk
from puretree._tree.summaries import TIE, S
from puretree._tree.tree import Tree, classifies

_MOST_LINES = 40


@final
@frozen(kw_only=True, repr=False)
class Selection(Generic[S]):
    """The result of `select_ccp`. It prints as a table, from the root to the largest tree.

    `chosen` is one of `steps`, and `tree` is its tree. `errors` and `standard_errors` have a
    value for each step: held-out loss per unit of weight.
    """

    tree: Tree[S]
    chosen: CcpStep[S]
    steps: tuple[CcpStep[S], ...]
    errors: tuple[float, ...]
    standard_errors: tuple[float, ...]

    def __repr__(self) -> str:
        lines = [f"{'leaves':>7} {'alpha':>11} {'risk':>11} {'cv error':>11} {'std error':>11}"]
        stride = -(-len(self.steps) // _MOST_LINES)
        for rank, step in enumerate(reversed(self.steps)):
            is_near = abs(int(step) - int(self.chosen)) <= 3
            if rank % stride and rank >= 5 and int(step) and not is_near:
                continue
            figures = step.alpha, step.risk, self.errors[step], self.standard_errors[step]
            mark = "  <- chosen" if step == self.chosen else ""
            lines.append(f"{step.leaves:>7} " + " ".join(f"{x:>11.5g}" for x in figures) + mark)
        if hidden := len(self.steps) + 1 - len(lines):
            lines.append(f"({hidden:,} of {len(self.steps):,} steps are not shown)")
        return "\n".join(lines)


def select_ccp(
    builder: Callable[[Dataset], Tree[S]],
    data: Dataset,
    *,
    folds: int | Iterable[Any] = 10,
    seed: int = 0,
    rule: Literal["min", "1se"] = "min",
    risk: Risk | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Selection[S]:
    """Grow a tree, and prune it as far as cross-validation says is best.

    `folds` is a count (stratified for classes; one row each if rows are fewer) or each row's fold.
    `"min"` takes the smallest tree of least held-out loss, and `"1se"` the smallest within a
    standard error of it. An `executor` grows the folds' trees, with the same result.

    >>> import puretree as pt
    >>> selection = pt.select_ccp(pt.cart, pt.datasets.penguins(), rule="1se")
    >>> selection.chosen.leaves < selection.steps[0].leaves
    True
    """
    if not callable(builder):
        raise BadTypeError(
            f"builder must be a function, not {type(builder).__name__}. Pass cart itself or, with "
            "options, functools.partial(cart, min_leaf=5)."
        )
    require_choice("rule", rule, ("min", "1se"))
    require_count("seed", seed)
    require_rows(data)
    if executor is not None:
        require_type("executor", executor, Executor, "With Dask, pass client.get_executor().")
    if rule == "1se" and data.weights[data.weights > 0].mean() < 0.5:
        warn(
            f"The weights of {len(data):,} rows sum to {data.weights.sum():.3g}, and standard "
            "errors count weight, so rule='1se' will prune too far. Scale them to average 1."
        )
    plan = read_folds(folds, data)
    count = plan if isinstance(plan, int) else plan.number
    with progress_bar(progress, "cross-validating", count + 1, " trees") as advance:
        ladder = ladder_of(builder(data), risk)
        advance(1)
        if isinstance(plan, int):
            plan = deal(data, plan, seed, stratify=classifies(ladder.tree))
        errors, spreads = _cross_validate(builder, ladder, plan, risk, executor, advance)
    steps = ladder.steps()
    chosen = steps[_choose(errors, spreads, rule)]
    return Selection(
        tree=chosen.tree,
        chosen=chosen,
        steps=steps,
        errors=tuple(errors.tolist()),
        standard_errors=tuple(spreads.tolist()),
    )


def _cross_validate(
    builder: Callable[[Dataset], Tree],
    ladder: Ladder,
    plan: Folds,
    risk: Risk | None,
    executor: Executor | None,
    advance: Callable[[float], None],
) -> tuple[Floats, Floats]:
    """Return each step's held-out loss per unit of weight, and its standard error."""
    # A step is tried at the geometric middle of its range. The root's has no end, so it is
    # tried, as in rpart, at ten times its start.
    alphas = [math.sqrt(a) * math.sqrt(b) for a, b in itertools.pairwise(ladder.alphas)]
    alphas.append(10 * ladder.alphas[-1])
    unit = 1.0 if classifies(ladder.tree) else math.sqrt(ladder.risks[-1]) or 1.0
    test = functools.partial(_test_fold, builder, plan, alphas, risk, unit)
    results = (map if executor is None else executor.map)(test, range(plan.number))
    sums = np.zeros((2, len(alphas)))
    for trees_grown, losses in enumerate(results, 2):
        sums += losses
        advance(trees_grown)
    weight = plan.data.weights.sum()
    spreads = np.sqrt(np.maximum(sums[1] - sums[0] ** 2 / weight, 0.0))
    return sums[0] / weight * unit**2, spreads / weight * unit**2


def _test_fold(
    builder: Callable[[Dataset], Tree],
    plan: Folds,
    alphas: list[float],
    risk: Risk | None,
    unit: float,
    fold: int,
) -> Floats:
    data, held_out = plan.data, plan.fold_of == fold
    if not data.weights[~held_out].any():  # A table of one row has nothing to train on.
        return np.zeros((2, len(alphas)))
    ladder = ladder_of(builder(data.take(~held_out)), risk)
    return step_losses(ladder, data.take(held_out), unit)[:, [ladder.step_at(x) for x in alphas]]


def _choose(errors: Floats, spreads: Floats, rule: str) -> int:
    """Return the last step, and so the smallest tree, that is good enough."""
    rounding = errors.min() * TIE + errors.max() * 1e-14
    best = int(np.flatnonzero(errors <= errors.min() + rounding)[-1])
    if rule == "min":
        return best
    return int(np.flatnonzero(errors <= errors[best] + spreads[best] + rounding)[-1])
