"""scikit-learn estimators over the pure functions, and a way in for its fitted trees."""

from puretree._errors import needs_extra

with needs_extra("sklearn", "scikit-learn"):
    from puretree.sklearn._conversion import from_sklearn
    from puretree.sklearn._estimators import (
        C45Classifier,
        CARTClassifier,
        CARTRegressor,
        ID3Classifier,
    )

__all__ = ["C45Classifier", "CARTClassifier", "CARTRegressor", "ID3Classifier", "from_sklearn"]
