"""Held-out score and size on the shared tables, beside scikit-learn, on the same folds."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import puretree as pt
from benchmarks.timing import header, row

DATA = Path(os.environ.get("PURETREE_SHARED", Path(__file__).parents[2] / "shared")) / "data"
CLASSIFICATION = [
    "credit-g",
    "diabetes",
    "glass",
    "iris",
    "labor",
    "penguins",
    "soybean",
    "vote",
    "wine",
]
REGRESSION = ["car-mileage", "cpu", "cpu-vendor", "diabetes-progression", "penguins-mass", "servo"]
MOST_ALPHAS = 40


def _one_fold(frame: pd.DataFrame, train: Any, test: Any, *, classify: bool) -> list[float]:
    """Return the score and leaves of ours, then scikit-learn's default, then its tuned tree."""
    data = pt.dataset(frame, frame.columns[-1])
    tree: pt.Tree = pt.select_ccp(
        pt.cart if classify else pt.cart_regression, data.take(train)
    ).tree
    figures = [pt.score(tree, data.take(test)), pt.leaf_count(tree)]
    X, y = pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float), frame.iloc[:, -1].to_numpy()
    model = (DecisionTreeClassifier if classify else DecisionTreeRegressor)(random_state=0)
    path = np.unique(model.cost_complexity_pruning_path(X[train], y[train]).ccp_alphas.clip(0))
    alphas = path[np.unique(np.linspace(0, len(path) - 1, MOST_ALPHAS).round().astype(int))]
    inner = (StratifiedKFold if classify else KFold)(10, shuffle=True, random_state=0)
    scoring = "accuracy" if classify else "neg_mean_squared_error"
    tuned = GridSearchCV(model, {"ccp_alpha": alphas}, cv=inner, scoring=scoring).fit(
        X[train], y[train]
    )
    for fitted in model.fit(X[train], y[train]), tuned.best_estimator_:
        figures += [fitted.score(X[test], y[test]), fitted.get_n_leaves()]
    return figures


def _print(name: str, figures: Any) -> None:
    row(name, *(f"{score:.3f} ({leaves:.1f})" for score, leaves in figures.reshape(3, 2)))


def accuracy() -> None:
    if not DATA.exists():
        print("../shared/data is absent.")
        return
    warnings.filterwarnings("ignore", "The least populated class")
    nominal = json.loads((DATA / "columns.json").read_text("utf-8"))
    header("Score (leaves)", "`select_ccp`", "scikit-learn", "scikit-learn, `ccp_alpha` tuned")
    for names, measure in (CLASSIFICATION, "accuracy"), (REGRESSION, "R²"):
        classify, means = names is CLASSIFICATION, []
        for name in names:
            types = dict.fromkeys(nominal[f"{name}.csv"], "category")
            frame = pd.read_csv(
                DATA / f"{name}.csv", dtype=types, keep_default_na=False, na_values=[""]
            )
            outer = (StratifiedKFold if classify else KFold)(10, shuffle=True, random_state=1)
            folds = outer.split(frame, frame.iloc[:, -1])
            means.append(
                np.mean([_one_fold(frame, *fold, classify=classify) for fold in folds], axis=0)
            )
            _print(name, means[-1])
        _print(f"**Mean {measure}**", np.mean(means, axis=0))
