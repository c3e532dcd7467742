"""The nodes that are searched together, and the step from them to their children."""

from typing import NamedTuple

import numpy as np

from puretree._arrays import Ints, SmallInts, offsets, runs
from puretree._grow.job import Job
from puretree._grow.kernels.layout import NOWHERE, SUBSETS, Rows
from puretree._grow.kernels.moves import Moves, move_entries, move_entries_in_two, move_rows
from puretree._grow.kernels.subsets import MOST_EXHAUSTIVE
from puretree._grow.tally import Tally, take_tally
from puretree._jit import kernel, worth_compiling

# Copies of shared rows multiply at every level. Past this many cells, or twice the table's,
# children are taken in batches, depth first, which bounds the memory.
_BATCH_CELLS = 4_000_000


class Frontier(NamedTuple):
    """Open nodes of one depth."""

    numbers: Ints  # In the order of making, which puts parents before children.
    depth: int
    tally: Tally
    rows: Rows
    entries: Ints
    compiled: bool


class Brood(NamedTuple):
    """The children of a frontier."""

    first_number: int
    families: Ints
    branches: SmallInts
    tally: Tally


def root_frontier(job: Job, rows: Rows, entries: Ints) -> Frontier:
    compiled = _worth_compiling(job, np.diff(rows.bounds), 0)
    everyone = np.zeros(len(rows.ids), np.int32)
    tally = take_tally(job, rows, everyone, np.array([0, 1], np.int64), compiled)
    return Frontier(np.zeros(1, np.int64), 0, tally, rows, entries, compiled)


def batches(job: Job, brood: Brood, heirs: Ints) -> list[Ints]:
    """Part the children that will be searched into groups that fit in memory."""
    features, rows = job.cells.shape
    ends = np.cumsum(brood.tally.sizes[heirs]) // max(2 * rows, _BATCH_CELLS // features)
    return [heirs[part] for part in runs(ends)]


def descend(job: Job, frontier: Frontier, brood: Brood, heirs: Ints, *, last: bool) -> Frontier:
    """Make the frontier of some children. The `last` to descend may use the old one up."""
    tally = Tally(*(figure[heirs] for figure in brood.tally))  # type: ignore[arg-type]
    compiled = _worth_compiling(job, tally.sizes, frontier.depth + 1)
    old, bounds = frontier.rows, offsets(tally.sizes)
    heir_of = np.full(brood.families[-1], NOWHERE, np.int64)
    heir_of[heirs] = np.arange(len(heirs))
    parents, eldest = np.unique(
        np.searchsorted(brood.families, heirs, "right") - 1, return_index=True
    )
    moves = Moves(
        parents=parents,
        families=brood.families,
        heir_of=heir_of,
        heir_bounds=np.append(eldest, len(heirs)),
        shares=tally.shares,
        shared=tally.shared[eldest],
        branches=brood.branches,
        places=np.empty(len(old.ids), np.int32),
    )
    size = int(bounds[-1])
    rows = Rows(bounds, np.empty(size, np.int32), np.empty(size), np.empty(size))
    cursors, move_some = bounds.copy(), kernel(move_rows, compiled)
    job.workers.share_nodes(
        lambda some: move_some(some, old, moves, cursors, rows), np.diff(old.bounds)[parents]
    )
    in_place = last and not tally.shared.any() and np.diff(moves.heir_bounds).max() <= 2
    entries = frontier.entries if in_place else np.empty((len(job.forms), size), np.int64)

    def move(features: Ints) -> None:
        scratch = job.workers.scratch(max(len(old.ids), len(heirs)))
        if in_place:
            kernel(move_entries_in_two, compiled)(
                features, entries, old.bounds, moves, bounds, scratch
            )
        else:
            kernel(move_entries, compiled)(
                features, frontier.entries, old.bounds, moves, bounds, scratch, entries
            )

    job.workers.share(move, np.arange(len(job.forms)), size)
    return Frontier(brood.first_number + heirs, frontier.depth + 1, tally, rows, entries, compiled)


def subset_steps(job: Job, sizes: Ints, levels: int) -> Ints:
    """Estimate the loop steps of a search for subsets, at nodes of the given sizes."""
    classes = len(job.schema.classes)
    if classes <= 2:
        return sizes
    subsets = 1 << np.minimum(sizes, min(levels, MOST_EXHAUSTIVE))
    passes = 10 if levels > MOST_EXHAUSTIVE else 1
    return np.asarray(subsets * np.minimum(sizes, classes) // 4 + sizes * passes)


def _worth_compiling(job: Job, sizes: Ints, depth: int) -> bool:
    steps = int((sizes + 8).sum()) * (len(job.forms) + 1)
    if len(job.schema.classes) > 2:
        levels, counts = np.unique(job.level_counts[job.forms == SUBSETS], return_counts=True)
        steps += sum(
            subset_steps(job, sizes, n).sum() * k for n, k in zip(levels, counts, strict=True)
        )
    to_come = int(sizes.max()).bit_length()
    if job.recipe.max_depth is not None:
        to_come = min(to_come, job.recipe.max_depth - depth + 1)
    return worth_compiling(steps, repeats=to_come)
