"""scikit-learn's fitted trees as `Tree`s."""

import math
from collections.abc import Iterable
from typing import Any, overload

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from puretree._data.tables import default_names, require_distinct
from puretree._errors import BadTypeError, BadValueError
from puretree._tree.cells import plain
from puretree._tree.editing import predicting, resummarised, with_summary
from puretree._tree.nodes import Leaf, Node, ThresholdSplit
from puretree._tree.schema import Feature, Schema
from puretree._tree.summaries import ClassCounts, Moments, Summary, T
from puretree._tree.tree import Tree, expecting


@overload
def from_sklearn(
    estimator: Any, *, names: Iterable[str] | None = None, expect: type[T]
) -> Tree[T]: ...
@overload
def from_sklearn(
    estimator: Any, *, names: Iterable[str] | None = None, expect: None = None
) -> Tree: ...
def from_sklearn(
    estimator: Any, *, names: Iterable[str] | None = None, expect: type | None = None
) -> Tree:
    """Convert a fitted `DecisionTreeClassifier` or `DecisionTreeRegressor`; no prediction changes.

    scikit-learn rounds inputs to float32, so each threshold moves to the last float64 that it
    would send left. Under criteria other than squared error it records no moments: a leaf's `mean`
    is then its prediction and its `sse` is 0, so prune such a tree with `prune_rep`, not on risk.

    >>> import puretree as pt
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from puretree.sklearn import from_sklearn
    >>> pt.to_nested(from_sklearn(DecisionTreeClassifier().fit([[1], [3]], ["a", "b"])))
    {'x0': {'<= 2': 'a', '> 2': 'b'}}
    """
    if not isinstance(estimator, DecisionTreeClassifier | DecisionTreeRegressor):
        raise BadTypeError(
            f"estimator must be a DecisionTreeClassifier or DecisionTreeRegressor, not "
            f"{type(estimator).__name__}. From a pipeline or an ensemble, pass the tree itself."
        )
    if not hasattr(estimator, "tree_"):
        raise BadValueError("The estimator is not fitted. Call its fit first.")
    if estimator.n_outputs_ != 1:
        raise BadValueError(f"The estimator has {estimator.n_outputs_} outputs. Fit one for each.")
    source, count = estimator.tree_, estimator.n_features_in_
    given = (
        getattr(estimator, "feature_names_in_", default_names(count)) if names is None else names
    )
    columns = [str(name) for name in given]
    require_distinct(columns)
    if len(columns) != count:
        raise BadValueError(f"names has {len(columns)} names for {count} features.")
    classes = tuple(plain(label) for label in getattr(estimator, "classes_", ()))
    summaries = _summaries(estimator, classes)
    lefts, rights, sizes = (
        source.children_left.tolist(),
        source.children_right.tolist(),
        source.n_node_samples,
    )
    tests = list(
        zip(
            source.feature.tolist(),
            source.threshold.tolist(),
            source.missing_go_to_left.tolist(),
            strict=True,
        )
    )
    nodes: dict[int, Node] = {}
    with_gaps = set()
    for number in reversed(range(source.node_count)):  # Children follow their parents.
        left, right, (column, threshold, goes_left) = lefts[number], rights[number], tests[number]
        if left < 0:
            nodes[number] = Leaf(summary=summaries[number])
            continue
        if threshold == math.inf or goes_left != (sizes[left] > sizes[right]):
            with_gaps.add(column)  # Without gaps it would have chosen the larger child.
        cut, gap = _widened(threshold)
        split: Node = ThresholdSplit(
            summary=summaries[number],
            feature=columns[column],
            threshold=cut,
            gap=gap,
            children=(nodes.pop(left), nodes.pop(right)),
            missing=0 if goes_left else 1,
        )
        # Pooled afresh: scikit-learn's own figures do not add up exactly.
        split = resummarised(split, classes)
        nodes[number] = (
            split
            if classes
            else with_summary(split, predicting(split.summary, summaries[number].prediction))
        )
    features = [
        Feature(name=name, kind="numeric", has_missing=i in with_gaps)
        for i, name in enumerate(columns)
    ]
    return expecting(
        Tree(root=nodes[0], schema=Schema(features=tuple(features), classes=classes)), expect
    )


def _summaries(estimator: Any, classes: tuple[Any, ...]) -> list[Summary]:
    source = estimator.tree_
    values, weights = source.value[:, 0], source.weighted_n_node_samples
    if classes:
        counts = values * weights[:, None]
        counts = np.where(np.isclose(counts, counts.round(), 1e-13, 0), counts.round(), counts)
        pairs = zip(values.argmax(axis=1).tolist(), counts.tolist(), strict=True)
        return [ClassCounts(prediction=classes[best], weights=tuple(line)) for best, line in pairs]
    is_squared = estimator.criterion in ("squared_error", "friedman_mse")
    errors = np.maximum(source.impurity, 0) * weights * is_squared
    figures = zip(values[:, 0].tolist(), weights.tolist(), errors.tolist(), strict=True)
    return [
        Moments(prediction=mean, weight=weight, mean=mean, sse=sse) for mean, weight, sse in figures
    ]


def _widened(threshold: float) -> tuple[float, tuple[float, float] | None]:
    """Return the last float64 whose float32 is at most `threshold`, and the float32s around it.

    No training value lies between those two, so they serve as a gap.
    """
    if threshold == math.inf:
        return threshold, None
    low = np.float32(threshold)
    if float(low) > threshold:
        low = np.nextafter(low, np.float32(-np.inf))
    gap = float(low), float(np.nextafter(low, np.float32(np.inf)))
    middle = (gap[0] + gap[1]) / 2  # It rounds to whichever is even.
    return (middle if np.float32(middle) == low else math.nextafter(middle, -math.inf)), gap
