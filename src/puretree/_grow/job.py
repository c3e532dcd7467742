"""What stays the same throughout one fit."""

import numpy as np
from attrs import frozen

from puretree._arrays import Floats, Ints
from puretree._data.dataset import (
    Dataset,
    cells_of,
    require_rows,
    target_classes,
    target_numbers,
)
from puretree._grow.kernels.layout import MULTIWAY, SUBSETS, THRESHOLD, Rows
from puretree._grow.kernels.purity import log_table
from puretree._grow.presort import fill_categorical, fill_ordered, sort_order
from puretree._grow.recipe import Recipe
from puretree._grow.workers import Workers
from puretree._tree.schema import Schema

_LARGEST_LOG_TABLE = 1 << 22
_TINY_RANGE = 0.01  # J48's slacks suit ordinary numbers. Below this range, they shrink with it.


@frozen(kw_only=True, eq=False)
class Job:
    recipe: Recipe
    schema: Schema
    workers: Workers
    cells: Floats
    weight: float
    forms: Ints
    level_counts: Ints
    logs: Floats | None
    # Release 8 alone looks at values: those of each rank, and a factor for its slacks on them.
    distinct: Floats
    slack_factors: Floats


def prepare(data: Dataset, recipe: Recipe, workers: Workers) -> tuple[Job, Rows, Ints]:
    """Return the job, and the root's rows and entries."""
    require_rows(data)
    schema, cells = data.schema, cells_of(data)
    ids = np.flatnonzero(data.weights)
    is_regression = recipe.criterion == "squared_error"
    if is_regression:
        # Partitions are stable, so every node's targets stay sorted: its median is then cheap.
        ids = ids[sort_order(target_numbers(data)[ids])[0]]
        targets = target_numbers(data)[ids]
        schema = Schema(features=schema.features, target=schema.target)
    else:
        targets = target_classes(data)[ids].astype(np.float64)
    rows = Rows(np.array([0, len(ids)], np.int64), ids.astype(np.int32), data.weights[ids], targets)
    by_levels = SUBSETS if recipe.method == "cart" else MULTIWAY
    forms = [by_levels if f.kind == "categorical" else THRESHOLD for f in schema.features]
    entries = np.empty((len(forms), len(ids)), np.int64)
    distinct = np.empty((len(forms), len(ids) if recipe.method == "release8" else 0))
    factors = np.ones(len(forms))

    def sort(features: Ints) -> None:
        for feature in features.tolist():
            as_given = len(ids) == len(data) and not is_regression
            values = cells[feature] if as_given else cells[feature].take(ids)
            if forms[feature] != THRESHOLD:
                fill_categorical(values, entries[feature])
            elif recipe.method != "release8":
                fill_ordered(values, entries[feature], None)
            else:
                fill_ordered(values, entries[feature], distinct[feature])
                factors[feature] = _slack_factor(distinct[feature])

    workers.share(sort, np.arange(len(forms)), len(ids))
    weight = float(rows.weights.sum())
    uses_logs = recipe.criterion == "entropy"
    job = Job(
        recipe=recipe,
        schema=schema,
        workers=workers,
        cells=cells,
        weight=weight,
        forms=np.array(forms, np.int64),
        level_counts=np.array([len(feature.levels) for feature in schema.features], np.int64),
        logs=log_table(int(min(weight, _LARGEST_LOG_TABLE))) if uses_logs else None,
        distinct=distinct,
        slack_factors=factors,
    )
    return job, rows, entries


def _slack_factor(distinct: Floats) -> float:
    spread = float(distinct[np.searchsorted(distinct, np.inf) - 1]) - float(distinct[0])
    return spread if spread < _TINY_RANGE else 1.0
