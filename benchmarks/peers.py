"""Each library growing one exact tree on one thread. A peer that is not installed gives `None`."""

import importlib.util
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import puretree as pt
from benchmarks.tables import Task
from benchmarks.timing import REPEATS, Result, timed

WEKA = Path("/usr/share/java/weka.jar")

RPART = """
library(rpart)
train <- read.csv("train.csv", stringsAsFactors = TRUE)
test <- read.csv("test.csv", stringsAsFactors = TRUE)
for (name in names(train)) if (is.factor(train[[name]]))
    test[[name]] <- factor(test[[name]], levels(train[[name]]))
limits <- rpart.control(minsplit = 2, minbucket = 1, cp = 0, maxcompete = 0, maxsurrogate = 0,
                        maxdepth = {depth}, xval = {folds})
seconds <- Inf
for (run in 1:{repeats}) seconds <- min(seconds, system.time(
    fit <- rpart(y ~ ., train, method = "class", control = limits))[["elapsed"]])
if ({folds}) fit <- prune(fit, fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
cat(seconds, sum(fit$frame$var == "<leaf>"), mean(predict(fit, test, type = "class") == test$y))
"""


def score_of(task: Task, predictions: Any) -> float:
    return float((r2_score if task.is_regression else accuracy_score)(task.test_y, predictions))


def as_frame(X: Any, y: Any) -> pd.DataFrame:
    named = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    return named.assign(y=y)


def coded(X: Any, like: Any) -> Any:
    """Put numbers for levels, for the libraries that have no exact split of categories."""
    if not isinstance(X, pd.DataFrame):
        return X
    texts = X.select_dtypes(exclude="number").columns
    return X.assign(**{name: pd.Index(like[name].unique()).get_indexer(X[name]) for name in texts})


def puretree(task: Task, build: Callable[[pt.Dataset], pt.Tree]) -> Result:
    seconds, tree = timed(lambda: build(pt.dataset(task.X, task.y)))
    return Result(
        "puretree", seconds, pt.leaf_count(tree), score_of(task, pt.predict(tree, task.test_X))
    )


def sklearn(task: Task, depth: int | None, criterion: str = "gini", **limits: int) -> Result:
    model = (
        DecisionTreeRegressor()
        if task.is_regression
        else DecisionTreeClassifier(criterion=criterion)
    )
    model.set_params(max_depth=depth, random_state=0, **limits)
    seconds, _ = timed(lambda: model.fit(coded(task.X, task.X), task.y))
    score = score_of(task, model.predict(coded(task.test_X, task.X)))
    return Result("scikit-learn", seconds, model.get_n_leaves(), score)


def xgboost(task: Task, depth: int | None, method: str = "exact") -> Result | None:
    """With two classes, one unregularised tree on squared error is the Gini tree."""
    if importlib.util.find_spec("xgboost") is None or task.y.max() > 1:
        return None
    import xgboost as xgb

    options = {
        "tree_method": method,
        "max_depth": depth or 200,
        "nthread": 1,
        "eta": 1,
        "lambda": 0,
        "min_child_weight": 0,
    }
    seconds, model = timed(
        lambda: xgb.train(options, xgb.DMatrix(coded(task.X, task.X), task.y, nthread=1), 1)
    )
    predictions = model.predict(xgb.DMatrix(coded(task.test_X, task.X))) > 0.5
    return Result(
        f"XGBoost, {method}",
        seconds,
        model.get_dump()[0].count("leaf="),
        score_of(task, predictions),
    )


def lightgbm(task: Task, depth: int) -> Result | None:
    """Grow the same kind of tree as `xgboost` does, but on 255 bins. Binning is timed too."""
    if importlib.util.find_spec("lightgbm") is None:
        return None
    import lightgbm as lgb

    options = {"max_depth": depth, "num_leaves": 2**depth, "min_data_in_leaf": 1}
    options |= {"num_threads": 1, "learning_rate": 1, "verbose": -1}
    seconds, model = timed(lambda: lgb.train(options, lgb.Dataset(task.X, task.y), 1))
    leaves = model.dump_model()["tree_info"][0]["num_leaves"]
    return Result("LightGBM", seconds, leaves, score_of(task, model.predict(task.test_X) > 0.5))


def ydf(task: Task, depth: int | None) -> Result | None:
    if importlib.util.find_spec("ydf") is None:
        return None
    import ydf

    learner = ydf.CartLearner(
        label="y",
        max_depth=-1 if depth is None else depth + 1,  # It counts the root.
        min_examples=1,
        validation_ratio=0.0,
        num_threads=1,
    )
    train = as_frame(task.X, task.y)
    seconds, model = timed(lambda: learner.train(train, verbose=0))
    predictions = np.asarray(model.predict_class(as_frame(task.test_X, task.test_y))).astype(int)
    return Result("YDF", seconds, (model.num_nodes() + 1) // 2, score_of(task, predictions))


def run_on_files(
    task: Task, command: list[str], write: Callable[[pd.DataFrame, Path], object]
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, X, y in ("train", task.X, task.y), ("test", task.test_X, task.test_y):
            write(as_frame(X, [f"c{label}" for label in y]), Path(folder, name))
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout


def rpart(task: Task, depth: int | None, folds: int = 0) -> Result | None:
    """Time the fit alone. Its depth is limited to 30."""
    if shutil.which("Rscript") is None:
        return None
    command = ["Rscript", "-e", RPART.format(depth=depth or 30, folds=folds, repeats=REPEATS)]
    output = run_on_files(
        task, command, lambda frame, path: frame.to_csv(f"{path}.csv", index=False)
    )
    seconds, leaves, score = output.split()
    return Result("rpart", float(seconds), int(leaves), float(score))


def j48(task: Task) -> Result | None:
    """Time the fit alone, as Weka reports it, on numeric columns and two classes."""
    if shutil.which("java") is None or not WEKA.exists():
        return None

    def write(frame: pd.DataFrame, path: Path) -> None:
        columns = "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1])
        cells = frame.to_csv(header=False, index=False, na_rep="?")
        path.with_suffix(".arff").write_text(
            f"@relation r\n{columns}@attribute y {{c0,c1}}\n@data\n{cells}"
        )

    command = (
        f"java -Xmx8g -cp {WEKA} weka.classifiers.trees.J48 -t train.arff -T test.arff".split()
    )
    outputs = [run_on_files(task, command, write) for _ in range(REPEATS)]
    patterns = (
        r"build model: ([\d.]+)",
        r"Number of Leaves\s*:\s*(\d+)",
        r"Correctly Classified Instances\s+(\d+)",
    )
    seconds, leaves, right = min(
        [float(re.findall(x, text)[-1]) for x in patterns] for text in outputs
    )
    return Result("J48", seconds, int(leaves), right / len(task.test_y))
