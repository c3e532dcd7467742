"""From the grower's flat records to frozen nodes.

A full regression tree has two nodes for each row, and calling their constructors would take
several times as long as growing it. So the common kinds are made a column at a time.
"""

import contextlib
import gc
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import repeat, starmap
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints
from puretree._grow.job import Job
from puretree._grow.kernels.branches import MEAN, MEDIAN, SSE, WEIGHT
from puretree._grow.kernels.layout import SUBSETS, THRESHOLD
from puretree._grow.splits import Splits
from puretree._tree.nodes import BinarySubsetSplit, DiscreteSplit, Leaf, Node, ThresholdSplit
from puretree._tree.summaries import ClassCounts, Moments, majorities

_Objects: TypeAlias = NDArray[np.object_]

_SIDES = np.array([0, 1, None], object)  # The last is found at -1, which is NOWHERE.


def assemble(job: Job, figures: list[Floats], records: list[Splits]) -> Node:
    """Make every node, children first. `figures` has each level's tallies, and is used up."""
    names = _boxed([feature.name for feature in job.schema.features])
    with _no_collection():
        summaries = np.concatenate(
            [_summaries(job, figures.pop()) for _ in range(len(figures))][::-1]
        )
        nodes, is_leaf = np.empty(len(summaries), object), np.ones(len(summaries), np.bool_)
        for splits in records:
            is_leaf[splits.numbers] = False
        nodes[is_leaf] = _produce(Leaf, int(is_leaf.sum()), summary=summaries[is_leaf])
        for splits in reversed(records):
            is_threshold = job.forms[splits.features] == THRESHOLD
            some = np.flatnonzero(is_threshold)
            nodes[splits.numbers[some]] = _thresholds(splits, some, names, summaries, nodes)
            for one in np.flatnonzero(~is_threshold).tolist():
                number = splits.numbers[one]
                nodes[number] = _by_levels(job, splits, one, summaries[number], nodes)
    root: Node = nodes[0]
    return root


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Pause the cycle collector, which would scan the new nodes again and again for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _boxed(values: list[Any] | tuple[Any, ...]) -> _Objects:
    return np.fromiter(values, object, len(values))


def _produce(kind: type, count: int, **columns: Iterable[Any]) -> _Objects:
    """Make instances of a slotted class from every field's values, without checking them."""
    # Unlike `map`, `starmap` makes no new tuple of arguments for each call.
    made: list[Any] = list(starmap(object.__new__, repeat((kind,), count)))
    for name, values in columns.items():
        deque(starmap(getattr(kind, name).__set__, zip(made, values, strict=True)), maxlen=0)
    return _boxed(made)


def _summaries(job: Job, figures: Floats) -> _Objects:
    if not job.schema.classes:
        weights, means, errors = figures.T[[WEIGHT, MEAN, SSE]].tolist()
        predictions = figures[:, MEDIAN].tolist() if job.recipe.median else means
        return _produce(
            Moments, len(means), prediction=predictions, weight=weights, mean=means, sse=errors
        )
    # With many classes most weights are zero, and one object can stand for them all.
    boxed = np.full(figures.shape, np.array(0.0, object), object)
    present = figures > 0
    boxed[present] = figures[present]
    labels = _boxed(job.schema.classes)[majorities(figures)]
    return _produce(
        ClassCounts,
        len(labels),
        prediction=labels,
        weights=map(tuple, boxed.tolist()),
        _probabilities=[None] * len(labels),
    )


def _thresholds(
    splits: Splits, some: Ints, names: _Objects, summaries: _Objects, nodes: _Objects
) -> _Objects:
    first = splits.first_children[some]
    lows, thresholds, highs = splits.cuts[:, some].tolist()
    gaps = _boxed(list(zip(lows, highs, strict=True)))
    gaps[np.isinf(splits.cuts[1, some])] = None
    return _produce(
        ThresholdSplit,
        len(some),
        summary=summaries[splits.numbers[some]],
        feature=names[splits.features[some]],
        threshold=thresholds,
        children=zip(nodes[first], nodes[first + 1], strict=True),
        missing=_SIDES[splits.missing[some]],
        gap=gaps,
    )


def _by_levels(job: Job, splits: Splits, one: int, summary: Any, nodes: _Objects) -> Node:
    feature, first = job.schema.features[splits.features[one]], splits.first_children[one]
    part = slice(splits.level_starts[one], splits.level_ends[one])
    codes = splits.levels[part]
    if job.forms[splits.features[one]] == SUBSETS:
        groups: tuple[list[Any], list[Any]] = [], []
        for code, branch in zip(codes, splits.level_branches[part], strict=True):
            groups[branch].append(feature.levels[code])
        return BinarySubsetSplit(
            summary=summary,
            feature=feature.name,
            subsets=(tuple(groups[0]), tuple(groups[1])),
            children=(nodes[first], nodes[first + 1]),
            missing=int(splits.missing[one]),
        )
    # There is a branch for every level, and the absent ones share an empty leaf.
    nothing = ClassCounts(prediction=summary.prediction, weights=(0.0,) * len(summary.weights))
    children = _boxed([Leaf(summary=nothing)]).repeat(len(feature.levels))
    children[codes] = nodes[first : first + len(codes)]
    return DiscreteSplit(
        summary=summary,
        feature=feature.name,
        values=feature.levels,
        children=tuple(children),
        missing=None,
    )
