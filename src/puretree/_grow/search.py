"""Asks the features for their best splits of every open node."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints, offsets, runs
from puretree._grow.frontier import Frontier, subset_steps
from puretree._grow.job import Job
from puretree._grow.kernels.binary import offer_thresholds
from puretree._grow.kernels.branches import HIGH, LOW, MEAN
from puretree._grow.kernels.fractional import (
    offer_known_thresholds,
    offer_multiway,
    offer_release8_thresholds,
)
from puretree._grow.kernels.layout import (
    MULTIWAY,
    NOWHERE,
    ROW,
    SUBSETS,
    THRESHOLD,
    Offers,
    Problem,
    Slots,
)
from puretree._grow.kernels.subsets import MOST_EXHAUSTIVE, Room, offer_subsets
from puretree._jit import kernel
from puretree._tree.summaries import TIE

_SPACING = 1e-5  # Release 8 cuts only between values further apart than this.
_ROUNDING = 1e-14  # Per unit of weight: what is left of a tolerance at a nearly pure node.
_TASK_STEPS = 5_000_000
_RACE_CELLS = 100_000


class Search(NamedTuple):
    offers: Offers
    tolerances: Floats
    units: Floats  # What turns each node's gains into impurity per unit of weight.


def search(job: Job, frontier: Frontier, *, losers: bool = False) -> Search:
    """Collect the offers. Unless `losers` are wanted, some that cannot win are left out."""
    problem, slots, units = _pose(job, frontier)
    shape = len(job.forms), len(frontier.numbers)
    offers = Offers(
        gain=np.full(shape, -np.inf),
        information=np.zeros(shape),
        cut=np.zeros(shape, np.int32),
        missing=np.full(shape, NOWHERE, np.int8),
        side=np.empty((shape[0], len(problem.weights) if SUBSETS in job.forms else 0), np.int8),
    )
    if job.recipe.method == "cart":
        _search_binary(job, problem, slots, offers, frontier.compiled, losers=losers)
    else:
        assert slots is not None
        _search_fractional(job, problem, slots, offers, frontier.compiled)
    return Search(offers, problem.tolerances, units)


def _pose(job: Job, frontier: Frontier) -> tuple[Problem, Slots | None, Floats]:
    rows, tally = frontier.rows, frontier.tally
    figures, starts = tally.figures, rows.bounds[:-1]
    is_unweighted = bool((rows.weights == 1).all())
    slots: Slots | None = None
    amounts: Floats | NDArray[np.int8]
    slot_bounds = np.arange(len(starts) + 1)
    if not job.schema.classes:
        # Centred, and scaled to at most 1, so that the target's units and offset are moot.
        ranges = figures[:, HIGH] - figures[:, LOW]
        amounts = rows.targets - np.repeat(figures[:, MEAN], tally.sizes)
        amounts /= np.repeat(ranges, tally.sizes)
        amounts *= rows.weights
        totals = np.add.reduceat(amounts, starts)
        scales = np.maximum(ranges * ranges, np.finfo(np.float64).tiny)
    elif job.logs is None and len(job.schema.classes) == 2:
        # Two-class Gini is twice the variance of "is the first class".
        is_first = rows.targets == 0
        amounts = is_first.view(np.int8) if is_unweighted else is_first * rows.weights
        totals, scales = figures[:, 0].copy(), np.full(len(starts), 2.0)
    else:
        # Numbering only the classes present keeps small nodes cheap among many classes.
        present = figures > 0
        slot_of = np.cumsum(present, axis=1, dtype=np.uint16) - present
        cells = np.repeat(np.arange(0, figures.size, figures.shape[1]), tally.sizes)
        slots = slot_of.take(cells + rows.targets.astype(np.int64))
        amounts, scales = rows.weights, np.ones(len(starts))
        totals, slot_bounds = figures[present], offsets(present.sum(axis=1))
    problem = Problem(
        entries=frontier.entries,
        bounds=rows.bounds,
        weights=rows.weights,
        weight_mask=0 if is_unweighted else ROW,
        amounts=amounts,
        totals=totals,
        slot_bounds=slot_bounds,
        node_weights=tally.weights,
        tolerances=tally.weights * (TIE * tally.impurities / scales + _ROUNDING),
        min_leaf=job.recipe.lenient(job.recipe.min_leaf),
    )
    return problem, slots, scales / tally.weights


def _search_binary(
    job: Job, problem: Problem, slots: Slots | None, offers: Offers, compiled: bool, *, losers: bool
) -> None:
    width, sizes = len(job.schema.classes) + 1, np.diff(problem.bounds)
    largest, many_classes = int(sizes.max()) + 1, len(job.schema.classes) > 2

    def thresholds(features: Ints, nodes: Ints) -> None:
        kernel(offer_thresholds, compiled)(
            features, nodes, problem, slots, job.logs, _totals(width), offers
        )

    def subsets(task: tuple[int, Ints]) -> None:
        starts, order, reordered = job.workers.scratch(3 * largest)[: 3 * largest].reshape(3, -1)
        table = np.empty((MOST_EXHAUSTIVE + 1, width))
        room = Room(starts, order, reordered, _totals(width), _totals(width), table)
        kernel(offer_subsets, compiled)(
            task[0], task[1], problem, slots, job.logs, many_classes, room, offers
        )

    # Most cuts are dismissed sooner when an earlier feature has set a mark, so features race in
    # groups, as large as the nodes allow. The number of threads must have no say in that.
    ordered = np.flatnonzero(job.forms == THRESHOLD)
    racing = 1 if losers else max(_RACE_CELLS // largest, 1)
    job.workers.share_both(
        thresholds, np.split(ordered, range(racing, len(ordered), racing)), sizes
    )
    tasks, steps = [], 0
    for feature in np.flatnonzero(job.forms == SUBSETS).tolist():
        spent = np.cumsum(subset_steps(job, sizes, job.level_counts[feature]))
        tasks += [(feature, nodes) for nodes in runs(spent // _TASK_STEPS)]
        steps += spent[-1]
    job.workers.run(subsets, tasks, steps)


def _search_fractional(
    job: Job, problem: Problem, slots: Slots, offers: Offers, compiled: bool
) -> None:
    logs, classes, method = job.logs, len(job.schema.classes), job.recipe.method
    assert logs is not None

    def thresholds(features: Ints) -> None:
        scratch = _totals(2 * classes)
        if method == "release8":
            spacings = _SPACING * job.slack_factors
            kernel(offer_release8_thresholds, compiled)(
                features, problem, slots, logs, job.distinct, spacings, classes, scratch, offers
            )
        else:
            by_ratio = method == "textbook"
            kernel(offer_known_thresholds, compiled)(
                features, problem, slots, logs, by_ratio, scratch, offers
            )

    def multiway(features: Ints) -> None:
        kernel(offer_multiway, compiled)(
            features, problem, slots, logs, _totals(2 * classes), offers
        )

    job.workers.share(thresholds, np.flatnonzero(job.forms == THRESHOLD), len(problem.weights))
    job.workers.share(multiway, np.flatnonzero(job.forms == MULTIWAY), len(problem.weights))


def _totals(size: int) -> Floats:
    """Return a small buffer, padded so that it shares no cache line with another thread's."""
    return np.empty(size + 32)[16:-16]
