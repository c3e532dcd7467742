"""The four estimators."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_random_state, column_or_1d

from puretree._arrays import Floats
from puretree._data.columns import read_levels
from puretree._data.dataset import label_array
from puretree._data.encoding import Named, dataset
from puretree._data.tables import TableLike, read_table
from puretree._data.targets import require_present
from puretree._errors import BadValueError
from puretree._grow.builders import c45, cart, cart_regression, id3
from puretree._inspect.importances import feature_importances
from puretree._predict.answers import predict, predict_proba
from puretree._tree.summaries import ClassCounts, Moments, T
from puretree._tree.tree import Tree
from puretree.sklearn._fitting import Pruning, checked_table, frequencies, grow_pruned

_Names: TypeAlias = Iterable[str | int] | bool
_ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None

_NOT_THE_BUILDERS = ("pruning", "categorical", "class_weight", "random_state")


class _Estimator(BaseEstimator, Generic[T]):  # type: ignore[misc]
    _builder: ClassVar[Callable[..., Any]]
    _usual_pruning: ClassVar[Literal["ccp", "ebp"]] = "ccp"

    tree_: Tree[T]
    pruning: Pruning[T]
    max_depth: int | None
    categorical: _Names
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the impurity removed."""
        check_is_fitted(self)
        criterion = getattr(self, "criterion", "entropy")
        return np.array(list(feature_importances(self.tree_, criterion=criterion).values()))  # type: ignore[arg-type]

    def _fit(self, X: TableLike, y: NDArray[Any], weights: Floats, given_y: object) -> Self:
        data = dataset(
            X,
            Named(getattr(given_y, "name", None), y),
            weights=weights,
            categorical=self.categorical,
        )
        options = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name not in _NOT_THE_BUILDERS
        }
        pruning = self.pruning
        if pruning == "auto":
            pruning = self._usual_pruning if self.max_depth is None else None
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.tree_ = grow_pruned(
            functools.partial(type(self)._builder, **options), data, pruning, seed
        )
        return self

    def _table(self, X: TableLike) -> TableLike:
        check_is_fitted(self)
        table = checked_table(self, X, reset=False)
        # Fitted without names, it matches a frame's columns by position.
        if hasattr(table, "columns") and not hasattr(self, "feature_names_in_"):
            names = [feature.name for feature in self.tree_.schema.features]
            return dict(zip(names, read_table(table).columns.values(), strict=True))
        return table

    def _read(
        self, X: TableLike, y: Any, sample_weight: Any
    ) -> tuple[TableLike, NDArray[Any], Floats]:
        if y is None:
            raise BadValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        table = checked_table(self, X, reset=True)
        targets = column_or_1d(y, warn=True)
        if targets.dtype == object:  # scikit-learn would fail on sorting None.
            require_present("y", read_levels("y", targets).codes < 0)
        targets = check_array(targets, ensure_2d=False, dtype=None, input_name="y")
        return table, targets, frequencies(sample_weight, len(targets))


class _Classifier(ClassifierMixin, _Estimator[ClassCounts]):  # type: ignore[misc]
    class_weight: _ClassWeight
    classes_: NDArray[Any]

    def fit(self, X: TableLike, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune `tree_`."""
        table, labels, weights = self._read(X, y, sample_weight)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if self.class_weight is not None:
            weights = frequencies(
                weights * compute_sample_weight(self.class_weight, labels), len(labels)
            )
        return self._fit(table, labels, weights, y)

    def predict(self, X: TableLike) -> NDArray[Any]:
        """Return each row's class."""
        table = self._table(X)
        return predict(self.tree_, table).astype(self.classes_.dtype)

    def predict_proba(self, X: TableLike) -> Floats:
        """Return each row's probabilities, in the order of `classes_`."""
        table = self._table(X)
        known = predict_proba(self.tree_, table)
        # A class whose rows all weigh nothing is not in the tree.
        columns = np.searchsorted(
            self.classes_, label_array(self.tree_.schema.classes).astype(self.classes_.dtype)
        )
        result = np.zeros((len(known), len(self.classes_)))
        result[:, columns] = known
        return result


class ID3Classifier(_Classifier):
    """`id3` as an estimator. The frozen result is `tree_`; see `CARTClassifier` for `pruning`."""

    _builder = id3

    def __init__(
        self,
        *,
        pruning: Pruning[ClassCounts] = "auto",
        max_depth: int | None = None,
        min_split: float = 2,
        min_leaf: float = 1,
        min_gain: float | None = None,
        categorical: _Names = (),
        class_weight: _ClassWeight = None,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        _keep(locals())


class C45Classifier(_Classifier):
    """`c45` as an estimator. Its usual pruning is `"ebp"`, so by default it is Weka's J48."""

    _builder = c45
    _usual_pruning = "ebp"

    def __init__(
        self,
        *,
        pruning: Pruning[ClassCounts] = "auto",
        variant: Literal["release8", "textbook"] = "release8",
        max_depth: int | None = None,
        min_leaf: float | None = None,
        categorical: _Names = (),
        class_weight: _ClassWeight = None,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        _keep(locals())


class CARTClassifier(_Classifier):
    """`cart` as an estimator. The frozen result is `tree_`.

    `pruning` is `"ccp"` or `"1se"` (`select_ccp` on ten folds dealt by `random_state`), `"pep"`,
    `"ebp"`, an alpha for `prune_ccp`, a function of the tree and its `Dataset`, or `None`.
    `"auto"` is `"ccp"`, unless `max_depth` already sets the size. Weights are frequencies; if they
    average under 1, as in boosting, they are scaled to average 1.

    >>> from puretree.sklearn import CARTClassifier
    >>> CARTClassifier(pruning=None).fit([["red"], ["blue"]], [1, 0]).predict([["red"]]).tolist()
    [1]
    """

    _builder = cart

    def __init__(
        self,
        *,
        pruning: Pruning[ClassCounts] = "auto",
        criterion: Literal["gini", "entropy"] = "gini",
        max_depth: int | None = None,
        min_split: float = 0,
        min_leaf: float = 0,
        min_gain: float | None = None,
        min_impurity: float = 0,
        categorical: _Names = (),
        class_weight: _ClassWeight = None,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        _keep(locals())


class CARTRegressor(RegressorMixin, _Estimator[Moments]):  # type: ignore[misc]
    """`cart_regression` as an estimator. See `CARTClassifier` for `pruning` and weights."""

    _builder = cart_regression

    def __init__(
        self,
        *,
        pruning: Pruning[Moments] = "auto",
        leaf: Literal["mean", "median"] = "mean",
        max_depth: int | None = None,
        min_split: float = 0,
        min_leaf: float = 0,
        min_gain: float | None = None,
        min_impurity: float = 0,
        categorical: _Names = (),
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        _keep(locals())

    def fit(self, X: TableLike, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune `tree_`."""
        return self._fit(*self._read(X, y, sample_weight), y)

    def predict(self, X: TableLike) -> Floats:
        """Return each row's number."""
        table = self._table(X)
        return predict(self.tree_, table)


def _keep(arguments: dict[str, Any]) -> None:
    """Store a constructor's arguments unchanged, which is all that scikit-learn lets it do."""
    estimator = arguments["self"]
    vars(estimator).update({name: value for name, value in arguments.items() if name != "self"})
