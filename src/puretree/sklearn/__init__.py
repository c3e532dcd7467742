"""scikit-learn estimators over the pure functions, and a way in for its fitted trees."""

from puretree._errors import needs_extra

with needs_extra("sklearn", "scikit-learn"):
    from puretree.sklearn._conversion import from_sklearn, from_sklearn_forest
    from puretree.sklearn._estimators import (
        C45Classifier,
        CARTClassifier,
        CARTRegressor,
        ID3Classifier,
    )
    from puretree.sklearn._forests import ForestClassifier, ForestRegressor
    from puretree.sklearn._small_trees import TreeClassifier, TreeRegressor

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "ID3Classifier",
    "TreeClassifier",
    "TreeRegressor",
    "from_sklearn",
    "from_sklearn_forest",
]
