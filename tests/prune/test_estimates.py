"""Shrinking, costs, and what the pruners do with trees that have them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import puretree as pt
from puretree import strategies
from tests import oracle
from tests.making import cut, leaf, leaves, noisy, tree_of, xy
from tests.prune.losses import row_losses
from tests.prune.test_ebp import gappy

few = settings(max_examples=30)


def estimate(summary):
    return np.array(getattr(summary, "probabilities", summary.prediction))


@few
@given(strategies.classification_trees() | strategies.regression_trees(), st.floats(0, 50))
def test_shrink_divides_each_step(tree, strength):
    shrunk = pt.shrink(tree, strength)
    assert pt.check(shrunk) == ()
    assert estimate(shrunk.root.summary) == approx(estimate(tree.root.summary))
    for path, node in pt.walk(tree):
        new = pt.node_at(shrunk, path)
        assert new.summary.weight == node.summary.weight
        for child, moved in zip(node.children, new.children, strict=True):
            if child.summary.weight:
                step = estimate(child.summary) - estimate(node.summary)
                expected = step / (1 + strength / node.summary.weight)
                assert estimate(moved.summary) - estimate(new.summary) == approx(expected, abs=1e-9)


@few
@given(strategies.classification_trees(), st.data())
def test_every_node_predicts_its_cheapest_class_and_probabilities_stay(tree, data):
    classes = tree.schema.classes
    costs = {a: {b: data.draw(st.integers(0, 5)) for b in classes if b != a} for a in classes}
    priced = pt.with_costs(tree, costs)
    assert pt.check(priced) == ()
    for path, node in pt.walk(priced):
        chances = node.summary.probabilities
        assert chances == pt.node_at(tree, path).summary.probabilities
        expected = {
            b: sum(p * costs[a].get(b, 0) for a, p in zip(classes, chances, strict=True))
            for b in classes
        }
        assert expected[node.summary.prediction] == approx(min(expected.values()))


def test_the_two_forms_of_costs():
    tree = pt.cart(xy(range(3), "abc"))
    priced = pt.with_costs(tree, {"a": 5, "b": {"c": 2}})
    assert priced.schema.costs == ((0, 5, 5), (1, 0, 2), (1, 1, 0))
    assert pt.with_costs(priced, None) == tree
    assert pt.shrink(tree, 0) is tree


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: pt.with_costs(tree, {"z": 2}), "'z', which is not a class"),
        (lambda tree: pt.with_costs(tree, {"a": {"b": -1}}), r"costs\['a'\]\['b'\]=-1"),
        (lambda tree: pt.with_costs(tree, {"a": np.inf}), "finite"),
        (lambda tree: pt.with_costs(tree, [[0, 1], [5, 0]]), "must be a dict"),
        (lambda tree: pt.shrink(tree, np.nan), "strength=nan"),
        (lambda tree: pt.prune_to(tree, 0), "max_leaves=0"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(pt.PuretreeError, match=message):
        call(tree_of(leaf(1, 2)))


PRUNERS = {
    "to": lambda tree, _: pt.prune_to(tree, 6),
    "ccp": lambda tree, _: pt.prune_ccp(tree, 0),
    "rep": pt.prune_rep,
    "pep": lambda tree, _: pt.prune_pep(tree),
    "ebp": pt.prune_ebp,
    "simplify": lambda tree, _: pt.simplify(tree),
}
every_pruner = pytest.mark.parametrize("pruner", PRUNERS.values(), ids=PRUNERS)


@every_pruner
def test_a_split_that_saves_only_cost_is_kept_only_with_costs(pruner):
    tree = tree_of(cut(0.5, leaf(100, 0), leaf(70, 30)))
    data = pt.dataset({"x": [0] * 100 + [1] * 100, "c": ["p"] * 200}, ["a"] * 170 + ["b"] * 30)
    assert pt.leaf_count(pruner(tree, data)) == 1
    assert pt.leaf_count(pruner(pt.with_costs(tree, {"b": 10}), data)) == 2


@every_pruner
def test_the_unit_of_cost_does_not_matter(pruner):
    data = gappy(1)
    tree = pt.cart(data)
    for costs in [1, 1, 1], [1, 4, 2]:
        small, large = (
            pt.with_costs(tree, dict(enumerate(np.array(costs) * unit))) for unit in (1, 64)
        )
        assert pruner(small, data).root == pruner(large, data).root
    assert pruner(pt.with_costs(tree, {}), data).root == pruner(tree, data).root


@pytest.mark.parametrize("loss", ["cost", "poisson"])
def test_rep_finds_the_pruning_of_least_cost_or_deviance(loss):
    train, held_out = gappy(0).split(0.5)
    tree = pt.cart_regression(train, criterion="poisson", max_leaves=7)
    if loss == "cost":
        tree = pt.with_costs(pt.cart(train, max_leaves=7), {1: 6})

    def total(root):
        return held_out.weights @ row_losses(pt.Tree(root=root, schema=tree.schema), held_out, loss)

    best = min(map(total, oracle.prunings(tree.root)))
    assert total(pt.prune_rep(tree, held_out).root) == approx(best)


def test_a_poisson_tree_is_pruned_by_its_deviance():
    tree = pt.cart_regression(noisy(80), criterion="poisson", max_leaves=8)
    for size in 3, 5:
        deviances = [[x.summary.deviance for x in leaves(p)] for p in oracle.prunings(tree.root)]
        found = sum(x.summary.deviance for x in leaves(pt.prune_to(tree, size)))
        assert found == approx(min(sum(x) for x in deviances if len(x) <= size))


def test_after_raising_gaps_are_true_and_a_monotone_tree_is_still_monotone():
    raisings = 0
    for seed in range(24):
        data = gappy(seed)
        tree = pt.shrink(pt.cart(data, monotone={"x4": 1}, event=1), seed % 2 * 3)
        raised = pt.prune_ebp(tree, data, confidence=0.4)
        raisings += raised != pt.prune_ebp(tree, data, confidence=0.4, raising=False)
        assert pt.check(raised) == ()
        assert not pt.reversals(raised, "x4", event=1)
        for path, rows in oracle.rows_by_path(raised, data).items():
            if getattr(node := pt.node_at(raised, path), "gap", None):
                values = {row.x[node.feature] for row in rows} - {None}
                low = {x for x in values if x <= node.threshold}
                assert node.gap == (max(low), min(values - low))
    assert raisings >= 3


@every_pruner
@pytest.mark.parametrize("strength", [0, 20])
def test_a_monotone_tree_is_monotone_after_shrinking_and_any_pruner(pruner, strength):
    data = noisy(90, classes=2, seed=strength)
    assert pt.reversals(pt.cart(data), "x0", direction=-1)
    tree = pt.shrink(pt.cart(data, monotone={"x0": -1, "x1": 1}), strength)
    for result in tree, pruner(tree, data), pt.shrink(pruner(tree, data), 5):
        assert not pt.reversals(result, "x0", direction=-1)
        assert not pt.reversals(result, "x1")
