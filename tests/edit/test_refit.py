from functools import partial

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import puretree as pt
from puretree import strategies
from tests.making import BUILDERS, chain, cut, fan, leaf, noisy, tree_of, xy

MORE = BUILDERS | {
    "poisson": partial(pt.cart_regression, criterion="poisson"),
    "monotone": partial(pt.cart, monotone={"x1": 1}, event=0),
    "monotone medians": partial(pt.cart_regression, monotone={"x1": -1}, leaf="median"),
    "shrunk": lambda data: pt.with_costs(pt.shrink(pt.cart(data), 9), {0: 3}),
    "shrunk medians": lambda data: pt.shrink(pt.cart_regression(data, leaf="median"), 9),
    "fit": lambda data: pt.fit(data, max_leaves=4, folds=2).steps[0].tree,
    "raised": lambda data: pt.prune_ebp(pt.c45(data), data),
}
trees = strategies.classification_trees(ordered=True) | strategies.regression_trees(ordered=True)
with_rows = trees.flatmap(lambda x: st.tuples(st.just(x), strategies.validation_sets(x)))


@pytest.mark.parametrize("builder", MORE.values(), ids=MORE)
def test_the_training_rows_give_a_builders_tree_back(builder):
    data = noisy(100)
    tree = builder(data)
    assert pt.refit(tree, data) is tree
    other = pt.refit(tree, data.take(range(60)))
    assert other != tree
    assert pt.check(other) == ()


@settings(max_examples=60)
@given(strategies.datasets(ordered=True), st.sampled_from(list(BUILDERS.values())))
def test_so_they_do_on_any_small_table(data, builder):
    tree = builder(data)
    assert pt.refit(tree, data) == tree


@pytest.mark.filterwarnings("ignore::puretree.PuretreeWarning")
@settings(max_examples=60)
@given(with_rows)
def test_every_summary_and_gap_is_that_of_the_rows_at_its_node(pair):
    tree, data = pt.refit(*pair), pair[1]
    assert pt.check(tree) == ()
    for path, node in pt.walk(tree):
        rows, summary = pt.rows_at(tree, data, path), node.summary
        assert summary.weight == pytest.approx(rows.weights.sum())
        if not summary.weight:
            assert summary.prediction == pt.node_at(tree, path[:-1]).summary.prediction
        elif tree.schema.classes:
            found = [rows.weights[rows.y == label].sum() for label in tree.schema.classes]
            assert summary.weights == pytest.approx(found)
        else:
            mean = np.average(rows.y, weights=rows.weights)
            sse = rows.weights @ (rows.y - mean) ** 2
            assert (summary.prediction, summary.sse) == pytest.approx((mean, sse), abs=1e-9)
        if getattr(node, "gap", None) and isinstance(rows.rows()[0][node.feature], float):
            values = [x for row in rows.rows() if (x := row[node.feature]) is not None]
            low = max(x for x in values if x <= node.threshold)
            assert node.gap == (low, min(x for x in values if x > node.threshold))


def test_a_leaf_without_rows_answers_as_its_parent_does():
    tree = pt.refit(pt.cart(xy([1, 2, 9], "aab")), xy([1, 2, 3, 4], "abaa"))
    assert pt.predict_proba(tree, {"x": [9]}).tolist() == [[0.75, 0.25]]
    assert tree.root.gap is None


def test_blended_rows_are_shared_as_the_new_rows_are():
    tree = tree_of(fan(leaf(9, 0), leaf(0, 1)))
    data = pt.dataset({"c": ["p", "q", "q", "q", None]}, list("abbba"))
    assert [x.summary.weights for x in pt.refit(tree, data).root.children] == [(1.25, 0), (0.75, 3)]
    assert pt.rows_at(tree, data, (0,)).weights.tolist() == [1, 0.9]


def test_columns_and_classes_are_matched_by_name():
    tree = tree_of(cut(1.5, leaf(3, 0), fan(leaf(0, 2), leaf(1, 0), leaf(0, 4))))
    data = pt.dataset({"other": [0, 0], "c": ["r", "q"], "x": [5, 5]}, ["b", "b"], weights=[2, 3])
    result = pt.refit(tree, data)
    assert [x.summary.weights for x in result.root.children[1].children] == [(0, 0), (0, 3), (0, 2)]
    assert result.schema.weighted
    with pytest.raises(pt.PuretreeError, match="holds 'z', but the tree's classes are 'a', 'b'"):
        pt.refit(tree, pt.dataset({"c": ["p", "q"], "x": [1, 2]}, ["a", "z"]))
    with pytest.raises(pt.PuretreeError, match="'c'"):
        pt.refit(tree, xy([1, 2], "ab"))


def test_subtrees_whose_rows_are_the_same_are_shared():
    tree = pt.cart(xy(range(8), "abbbaaab"))
    result = pt.refit(tree, xy([0, *range(8)], "aabbbaaab"))
    assert result.root.children[0].summary.weights == (2, 3)
    assert result.root.children[1] is tree.root.children[1]


def test_a_cut_that_was_moved_by_hand_is_counted_again():
    data = xy(range(6), "aaabbb")
    tree = pt.cart(data)
    moved = pt.refit(attrs.evolve(tree, root=attrs.evolve(tree.root, threshold=0.5)), data)
    assert (moved.root.gap, moved.root.children[1].summary.weights) == ((0, 1), (2, 3))


def test_a_tree_ten_thousand_deep():
    deep, data, path = chain(10_000), xy([0, 9_999, 10_000], "aba"), (1,) * 9_999
    assert pt.node_at(pt.refit(deep, data), path) == pt.node_at(deep, path)
    assert len(pt.rows_at(deep, data, path)) == 2
