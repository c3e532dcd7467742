"""The exact questions on large trees, and SHAP values beside the `shap` package's."""

from functools import partial

from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import puretree as pt
from benchmarks import tables
from benchmarks.timing import Result, header, race, race_header, row, timed
from puretree.sklearn import from_sklearn, from_sklearn_forest

LEAVES = 10_000


def questions() -> None:
    _on_large_trees()
    print()
    _shap_values()


def _on_large_trees() -> None:
    task = tables.generated(200_000, classes=None)
    data = pt.dataset(task.X, task.y)
    halves = data.split(0.5)
    a, b = (pt.cart_regression(half, max_leaves=LEAVES) for half in halves)
    labels = pt.dataset(task.X, task.y > task.y.mean())
    c, d = (pt.cart(half, max_leaves=LEAVES) for half in labels.split(0.5))
    feature, applicant = a.root.feature, task.X[task.y.argmin()]
    where = {feature: (None, a.root.threshold + 0.1)}
    header("Question", "Leaves", "Seconds", "Size of the answer")
    for title, tree, ask in [
        ("`restrict`", a, lambda: range(pt.leaf_count(pt.restrict(a, where)))),
        ("`extremes`", a, partial(pt.extremes, a)),
        ("`reversals`, the worst 1,000", a, partial(pt.reversals, a, feature)),
        ("`reversals`, all", a, partial(pt.reversals, a, feature, limit=None)),
        ("`counterfactuals`", a, partial(pt.counterfactuals, a, applicant, (task.y.mean(), None))),
        ("`diff` of two classifiers", c, partial(pt.diff, c, d)),
        ("`diff` of two regressions", a, partial(pt.diff, a, b)),
        ("`diff` of two regressions, `limit=1000`", a, partial(pt.diff, a, b, limit=1000)),
    ]:
        seconds, answer = timed(ask)
        row(title, f"{pt.leaf_count(tree):,}", f"{seconds:.3g}", f"{len(answer):,}")


def _shap_values() -> None:
    try:
        import shap
    except ModuleNotFoundError:
        print("shap is not installed.")
        return
    labelled, numeric = tables.generated(50_000), tables.generated(50_000, classes=None)
    forest = RandomForestRegressor(10, max_depth=10, max_features=0.3)
    race_header()
    for title, model, task, convert in [
        ("classifier", DecisionTreeClassifier(max_depth=10), labelled, from_sklearn),
        ("regression", DecisionTreeRegressor(max_depth=10), numeric, from_sklearn),
        ("10 trees", forest, numeric, from_sklearn_forest),
    ]:
        model.set_params(random_state=0).fit(task.X, task.y)
        X, explainer = task.X[:10_000], shap.TreeExplainer(model)
        seconds, ours = timed(partial(pt.shap_values, convert(model), X))
        their_seconds, theirs = timed(partial(explainer.shap_values, X, check_additivity=False))
        if abs(ours.values - theirs).max() > 1e-9:
            raise AssertionError("The two disagree.")
        race(
            f"`shap_values`, 10,000 rows, depth 10, {title}",
            Result("puretree", seconds),
            Result("shap", their_seconds),
        )
