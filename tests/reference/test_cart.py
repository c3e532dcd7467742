from functools import partial

import pytest
from pytest import approx

import puretree as pt
from tests.reference.comparison import (
    assert_same_predictions,
    assert_same_sequence,
    assert_same_tree,
)
from tests.shared import case, cases, table


def rpart_builder(rpart):
    options = rpart["options"]
    return partial(
        pt.cart if rpart["classes"] else pt.cart_regression,
        min_split=options["minsplit"],
        min_leaf=options["minbucket"],
        max_depth=options.get("maxdepth"),
        min_gain=0,
    )


@pytest.mark.parametrize("name", cases("rpart__*"))
def test_cart_is_rpart(name):
    rpart = case(name)
    data = table(rpart["dataset"].removesuffix(".csv"))
    tree = pt.prune_ccp(rpart_builder(rpart)(data), 0)
    whole = assert_same_tree(tree.root, rpart["tree"])
    assert whole == rpart["checks"]["no_tied_node"]
    if whole:
        assert_same_predictions(tree, data, rpart)
        assert_same_sequence(tree, rpart)


def selected(rpart):
    """Our selection on rpart's folds, and a reader of its table in our order and units."""
    data = table(rpart["dataset"].removesuffix(".csv"))
    selection = pt.select_ccp(rpart_builder(rpart), data, folds=rpart["options"]["xval"])
    root_risk, rows = selection.steps[-1].risk, rpart["cptable"][::-1]
    return selection, lambda column: approx([row[column] * root_risk for row in rows], 1e-8)


@pytest.mark.parametrize("name", cases("rpart__*__xval*"))
def test_select_ccp_gives_rparts_table(name):
    rpart = case(name)
    if not rpart["checks"]["no_tied_node"]:
        pytest.skip(
            "the full tree has tied splits, so its sequence depends on the order of columns"
        )
    if not rpart["pruning"]["agrees"]:
        pytest.skip("rpart's sequence is not the exact one, which test_cart_is_rpart compares")
    selection, theirs = selected(rpart)
    assert [step.alpha for step in selection.steps] == theirs("cp")
    if not rpart["checks"]["xerror_stable"]:
        pytest.skip("the alphas match; rpart's own errors change when the columns are rearranged")
    assert list(selection.errors) == theirs("xerror")
    assert list(selection.standard_errors) == theirs("xstd")


@pytest.mark.parametrize("name", cases("sklearn__*"))
def test_cart_is_scikit_learns(name):
    sklearn = case(name)
    data, options = table(sklearn["dataset"].removesuffix(".csv")), sklearn["options"]
    builder = (
        partial(pt.cart, criterion=options["criterion"])
        if sklearn["classes"]
        else pt.cart_regression
    )
    tree = builder(data, max_depth=options["max_depth"], min_leaf=options["min_samples_leaf"])
    assert assert_same_tree(tree.root, sklearn["tree"], threshold_tolerance=1e-6)
    assert_same_predictions(tree, data, sklearn)
    assert_same_sequence(tree, sklearn)
