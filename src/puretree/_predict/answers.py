"""Predictions and scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from puretree._arrays import Floats, Ints
from puretree._data.dataset import Dataset, label_array, require_rows, target_numbers
from puretree._data.matching import Matched, match_classes
from puretree._data.mistakes import warn_of_unseen
from puretree._data.tables import TableLike
from puretree._predict.flat import Flat, flat_of
from puretree._predict.routing import BLEND, Arrivals, branch_of
from puretree._tree.summaries import ClassCounts, majorities
from puretree._tree.tree import Tree, classifies, require_classifier


def predict(tree: Tree, X: TableLike | Dataset) -> NDArray[Any]:
    """Return the label or number for each row of a table or `Dataset`.

    Columns are matched by name, or by position if they have none. A level never seen counts as
    missing, with a warning.

    >>> import puretree as pt
    >>> pt.predict(pt.id3(pt.datasets.fish()), [[1, 1], [1, 0]]).tolist()
    ['yes', 'no']
    """
    flat = flat_of(tree)
    return _decoded(flat, _predictions(flat, flat.encode(X)))


def predict_proba(tree: Tree[ClassCounts], X: TableLike | Dataset) -> Floats:
    """Return each row's probabilities, unsmoothed, in the order of `tree.schema.classes`.

    >>> import puretree as pt
    >>> pt.predict_proba(pt.id3(pt.datasets.fish()), [[1, None]]).round(2).tolist()
    [[0.33, 0.67]]
    """
    require_classifier(tree, "predict_proba", "predict")
    flat = flat_of(tree)
    table = flat.encode(X)
    result = np.empty((table.length, len(tree.schema.classes)))
    for start, stops, blends in flat.land(table):
        result[start : start + len(stops)] = flat.outline.answers[stops]
        for arrivals in blends:
            rows, mixed = _mix(flat, arrivals)
            result[start + rows] = mixed
    return result


def predict_one(tree: Tree, row: Any) -> Any:
    """Return the label or number for one row: a mapping, or a sequence of every feature.

    Only the cells that the row's path tests are read.

    >>> import puretree as pt
    >>> pt.predict_one(pt.id3(pt.datasets.fish()), {"no surfacing": 1, "flippers": 1})
    'yes'
    """
    flat = flat_of(tree)
    cells, steps = flat.reader.cells(row), flat.steps
    unseen: dict[str, list[Any]] = {}
    node = 0
    column, threshold, first, prediction = steps[0]
    while column >= 0:
        cell = cells[column]
        # A shortcut for plain floats. Both tests fail if the cell or the threshold is NaN.
        if type(cell) is float and cell <= threshold:
            node = first
        elif type(cell) is float and cell > threshold:
            node = first + 1
        else:
            branch = branch_of(flat.routes, node, flat.reader.encode(cell, column, unseen))
            if branch == BLEND:
                values = [flat.reader.encode(x, i, unseen) for i, x in enumerate(cells)]
                prediction = predict_encoded(flat, values)
                break
            node = first + branch
        column, threshold, first, prediction = steps[node]
    if unseen:
        warn_of_unseen(unseen)
    return prediction


def predict_encoded(flat: Flat, values: list[float]) -> Any:
    """Return the prediction for one row's encoded `flat.needed` features."""
    table = Matched(list(np.array(values)[:, None]), 1)
    return _decoded(flat, _predictions(flat, table)).item()


def score(tree: Tree, data: Dataset) -> float:
    """Return the weighted accuracy or, for regression, R².

    On a constant target R² is 1 for perfect predictions, and otherwise 0.

    >>> import puretree as pt
    >>> pt.score(pt.id3(pt.datasets.fish(), max_depth=1), pt.datasets.fish())
    0.8
    """
    flat = flat_of(tree)
    require_rows(data)
    weights, truth = data.weights, true_answers(tree, data)
    predictions = _predictions(flat, flat.encode(data))
    if classifies(tree):
        return float(np.average(predictions == truth, weights=weights))
    shifted = truth - truth[weights.argmax()]  # Exactly zero, if the target is constant.
    total = (weights * (shifted - np.average(shifted, weights=weights)) ** 2).sum()
    residual = (weights * (truth - predictions) ** 2).sum()
    return float(1 - residual / total if total else residual == 0)


def true_answers(tree: Tree, data: Dataset) -> Floats:
    """Return each row's number, or the position of its class in the tree's schema (else -1)."""
    if classifies(tree):
        return match_classes(data, tree.schema.classes).astype(np.float64)
    return target_numbers(data)


def _predictions(flat: Flat, table: Matched) -> Ints | Floats:
    """Return positions among the classes, or numbers."""
    classes = flat.schema.classes
    own: NDArray[Any] = flat.outline.predicted if classes else flat.outline.answers[:, 0]
    result = np.empty(table.length, own.dtype)
    for start, stops, blends in flat.land(table):
        result[start : start + len(stops)] = own.take(stops)
        for arrivals in blends:
            rows, mixed = _mix(flat, arrivals)
            result[start + rows] = majorities(mixed) if classes else mixed[:, 0]
    return result


def _decoded(flat: Flat, predictions: NDArray[Any]) -> NDArray[Any]:
    classes = flat.schema.classes
    return label_array(classes).take(predictions) if classes else predictions


def _mix(flat: Flat, arrivals: Arrivals) -> tuple[Ints, Floats]:
    """Add up each row's answers, from left to right, as the exported code does."""
    rows, numbers = np.unique(arrivals.rows, return_inverse=True)
    sums = [
        np.bincount(numbers, arrivals.shares * answers[arrivals.leaves])
        for answers in flat.outline.answers.T
    ]
    return rows, np.stack(sums, axis=1).astype(np.float64, copy=False)
