import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import r2_score

import puretree as pt
from puretree._predict.router import row_reader
from tests.making import cut, fan, leaf, noisy, tree_of, xy


def test_an_empty_leaf_answers_with_its_parents_probabilities():
    tree = tree_of(fan(leaf(3, 0), leaf(0, 0), leaf(0, 1)))
    assert pt.predict_proba(tree, {"c": ["q", "r"]}).tolist() == [[0.75, 0.25], [0, 1]]


def test_infinite_values_have_a_side():
    tree = tree_of(cut(0, leaf(1, 0), leaf(0, 1)))
    assert pt.predict(tree, {"x": [-np.inf, np.inf]}).tolist() == ["a", "b"]


def test_equal_trees_do_not_share_a_cache():
    ones, trues = pt.cart(xy([0, 1], [0, 1])), pt.cart(xy([0, 1], [False, True]))
    assert ones == trues
    assert [repr(pt.predict_one(tree, [1])) for tree in (ones, trues)] == ["1", "True"]


def test_the_cache_does_not_keep_a_tree_alive():
    tree = pt.cart(xy([0, 1], "ab"))
    pt.predict(tree, [[0]])
    references = weakref.ref(tree), weakref.ref(row_reader(tree))
    del tree
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_many_blocks_of_blended_rows():
    data = noisy(300, gaps=0.6)
    tree, repeats = pt.id3(data), np.tile(np.arange(300), 20)
    np.testing.assert_array_equal(
        pt.predict_proba(tree, data.take(repeats)), pt.predict_proba(tree, data)[repeats]
    )


def test_one_tree_serves_many_threads():
    data = noisy(3000)
    expected, tree = pt.predict(pt.c45(data), data).tolist(), pt.c45(data)
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda _: pt.predict(tree, data).tolist(), range(16))) == [expected] * 16
        )
        assert (
            list(pool.map(lambda row: pt.predict_one(tree, row), data.rows()[:300]))
            == expected[:300]
        )


def test_regression_scores_are_weighted_r_squared():
    data = noisy(200)
    tree = pt.cart_regression(data, max_depth=2)
    assert pt.score(tree, data) == approx(
        r2_score(data.y, pt.predict(tree, data), sample_weight=data.weights)
    )
    constant = xy([1, 2, 3], [0.1] * 3)
    assert [pt.score(pt.cart_regression(constant), x) for x in (constant, xy([1], [5.0]))] == [1, 0]


def test_importances_are_scikit_learns():
    from sklearn.tree import DecisionTreeClassifier

    X = np.random.default_rng(0).normal(size=(300, 3))
    y = X[:, 0] + X[:, 1] * X[:, 2] > 0
    for criterion in "gini", "entropy":
        ours = pt.cart(pt.dataset(X, y), criterion=criterion, min_leaf=30)
        theirs = DecisionTreeClassifier(
            criterion=criterion, min_samples_leaf=30, random_state=0
        ).fit(X, y)
        assert list(pt.feature_importances(ours, criterion=criterion).values()) == approx(
            theirs.feature_importances_
        )


def test_the_wrong_kind_of_argument_is_explained():
    data = xy([0, 1], [0.5, 1.5])
    regression = pt.cart_regression(data)
    for call, message in [
        (lambda: pt.predict_proba(regression, data), "needs a classification tree"),
        (lambda: pt.prune_pep(regression), "needs a classification tree"),
        (lambda: pt.prune_ebp(regression, data), "needs a classification tree"),
        (lambda: pt.predict(data, regression), "tree must be a Tree, not Dataset"),
        (lambda: pt.predict_one(regression, np.zeros((1, 1))), "For a table, use predict"),
        (lambda: pt.predict(regression, {"x": 1}), "use predict_one"),
        (lambda: pt.diff(regression, pt.cart(xy([0, 1], "ab"))), "two classification trees"),
        (lambda: pt.diff(regression, pt.cart_regression(pt.dataset([[0]], [0]))), "same features"),
    ]:
        with pytest.raises(pt.PuretreeError, match=message):
            call()
