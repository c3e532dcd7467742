"""The grower: search a level, choose, divide, and go on to the children that are still open."""

from collections.abc import Callable

import numpy as np

from puretree._arrays import Ints, offsets
from puretree._data.dataset import Dataset
from puretree._errors import warn
from puretree._grow.assembly import assemble
from puretree._grow.choice import choose
from puretree._grow.frontier import Brood, Frontier, batches, descend, root_frontier
from puretree._grow.job import Job, prepare
from puretree._grow.kernels.branches import Division, divide
from puretree._grow.kernels.layout import NOWHERE, Offers
from puretree._grow.recipe import Recipe
from puretree._grow.search import search
from puretree._grow.splits import Splits, record
from puretree._grow.tally import may_split, take_tally
from puretree._grow.workers import Workers
from puretree._jit import kernel
from puretree._progress import progress_bar
from puretree._tree.tree import Tree

_FEW_CLASSES = 100


def grow(data: Dataset, recipe: Recipe, *, progress: bool, threads: int | None) -> Tree:
    with Workers(threads) as workers:
        job, rows, entries = prepare(data, recipe, workers)
        count = len(rows.ids)
        _review_weights(job, count)
        _review_classes(job, count)
        growth = _Growth(job, root_frontier(job, rows, entries))
        del rows, entries  # So that each level's arrays are freed as the next ones are made.
        with progress_bar(progress, "growing", count, " rows") as advance:
            growth.run(lambda settled: advance(count * settled / job.weight))
    return Tree(root=assemble(job, growth.figures, growth.records), schema=job.schema)


class _Growth:
    """The flat tree so far, and the work that is left."""

    def __init__(self, job: Job, root: Frontier) -> None:
        self.job = job
        self.figures = [root.tally.figures]
        self.node_count = 1
        self.records: list[Splits] = []
        self.settled = 0.0  # The weight that has reached a leaf.
        self.pending: list[tuple[Frontier, Brood, list[Ints]]] = []
        self.frontier = root if may_split(job, root.tally, 0)[0] else None

    def run(self, report: Callable[[float], None]) -> None:
        while self.frontier is not None:
            self.split(self.frontier)
            report(self.settled)
            self.frontier = self.next_frontier()

    def split(self, frontier: Frontier) -> None:
        job = self.job
        found = search(job, frontier)
        division = _divide(job, frontier, found.offers, choose(job, found))
        families = offsets(division.arity)
        tally = take_tally(job, frontier.rows, division.branches, families, frontier.compiled)
        brood = Brood(self.node_count, families, division.branches, tally)
        self.figures.append(tally.figures)
        self.node_count += len(tally.figures)
        self.records.append(record(job, frontier, found.offers, division, brood))
        heirs = np.flatnonzero(may_split(job, tally, frontier.depth + 1))
        self.settled += frontier.tally.weights.sum() - tally.weights[heirs].sum()
        if len(heirs):
            self.pending.append((frontier, brood, batches(job, brood, heirs)))

    def next_frontier(self) -> Frontier | None:
        if not self.pending:
            return None
        parent, brood, groups = self.pending[-1]
        heirs = groups.pop()
        if not groups:
            self.pending.pop()
        return descend(self.job, parent, brood, heirs, last=not groups)


def _divide(job: Job, frontier: Frontier, offers: Offers, features: Ints) -> Division:
    nodes, rows = len(features), len(frontier.rows.ids)
    most_levels = int(np.minimum(job.level_counts[features], frontier.tally.sizes).sum())
    division = Division(
        features=features,
        arity=np.zeros(nodes, np.int64),
        missing=np.full(nodes, NOWHERE, np.int64),
        level_bounds=np.zeros(nodes + 1, np.int64),
        levels=np.empty(most_levels, np.int32),
        level_branches=np.empty(most_levels, np.int32),
        branches=np.empty(rows, np.int32),
    )
    kernel(divide, frontier.compiled)(
        frontier.entries, frontier.rows.bounds, job.forms, offers, division
    )
    return division


def _review_weights(job: Job, rows: int) -> None:
    needed = job.recipe.lightest_split
    if job.weight < needed <= rows:
        warn(
            f"The weights of {rows:,} rows sum to {job.weight:.3g}, but a split needs a weight of "
            f"{needed:.3g} (min_leaf, min_split), so the tree is one leaf. Weights are "
            "frequencies: scale them to average 1, or lower those limits."
        )


def _review_classes(job: Job, rows: int) -> None:
    classes = job.schema.classes
    if len(classes) > max(_FEW_CLASSES, rows / 2) and isinstance(classes[0], int | float):
        warn(
            f"The target {job.schema.target!r} has {len(classes):,} different numbers in {rows:,} "
            "rows, and each is treated as a class. If they are amounts, use cart_regression."
        )
