import math

import attrs
import pytest

import puretree as pt
from tests.making import SCHEMA, chain, counts, cut, fan, leaf, tree_of

TREE = tree_of(cut(1.5, leaf(3, 0), fan(leaf(0, 2), leaf(1, 0), leaf(0, 4))))


@pytest.mark.parametrize(
    "value", [TREE, TREE.root, leaf(1, 0), counts(1, 0), SCHEMA, SCHEMA.features[0]]
)
def test_values_are_frozen_and_slotted(value):
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        setattr(value, attrs.fields(type(value))[0].name, None)
    assert not hasattr(value, "__dict__")


def test_lists_become_tuples():
    summary = pt.ClassCounts(prediction="a", weights=[1, 1])
    children = [leaf(1, 0), leaf(0, 1)]
    subsets = pt.BinarySubsetSplit(
        summary=summary, feature="c", subsets=[["p"], ["q"]], children=children, missing=0
    )
    assert (summary.weights, subsets.subsets, subsets.children) == (
        (1.0, 1.0),
        (("p",), ("q",)),
        tuple(children),
    )
    threshold = cut(1, *children, gap=[0.0, 2.0])
    assert (repr(threshold.threshold), threshold.gap) == ("1.0", (0.0, 2.0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"threshold": math.nan}, "threshold=nan"),
        ({"threshold": -math.inf}, "threshold=-inf"),
        ({"children": (leaf(1, 0),)}, "2 branches and 1 children"),
        ({"children": (leaf(1, 0), "b")}, "must be a node, not str"),
        ({"missing": 2}, "missing=2"),
        ({"missing": -1}, "missing=-1"),
    ],
)
def test_a_node_cannot_be_half_built(change, message):
    with pytest.raises(pt.PuretreeError, match=message):
        attrs.evolve(TREE.root, **change)


def test_a_split_needs_two_children():
    with pytest.raises(pt.PuretreeError, match="at least two"):
        fan(leaf(1, 0))


@pytest.mark.parametrize(
    "other",
    [
        attrs.evolve(TREE.root, threshold=2.5),
        attrs.evolve(TREE.root, missing=None),
        cut(1.5, leaf(3, 0), fan(leaf(0, 4), leaf(1, 0), leaf(0, 2))),
        cut(1.5, leaf(3, 0), leaf(1, 6)),
        pt.Leaf(summary=TREE.root.summary),
        "a",
    ],
)
def test_any_difference_makes_nodes_unequal(other):
    assert TREE.root != other
    assert hash(TREE.root) != hash(other)


def test_traversal():
    assert [path for path, _ in pt.walk(TREE)] == [(), (0,), (1,), (1, 0), (1, 1), (1, 2)]
    assert all(pt.node_at(TREE, path) is node for path, node in pt.walk(TREE))
    assert (pt.leaf_count(TREE), pt.depth(TREE), pt.depth(leaf(1, 0))) == (4, 2, 0)
    assert pt.fold(TREE.root, lambda node, below: below or node.summary.weight) == (3, (2, 1, 4))


@pytest.mark.parametrize("path", [(2,), (-1,), (0, 0), (1, 3), ("a",), 1])
def test_a_path_that_leaves_the_tree_is_refused(path):
    with pytest.raises(pt.PuretreeError, match="path="):
        pt.node_at(TREE, path)


def test_replacing_updates_the_ancestors_and_shares_the_rest():
    edited = pt.replace_at(TREE, (1, 1), leaf(9, 0))
    assert edited == tree_of(cut(1.5, leaf(3, 0), fan(leaf(0, 2), leaf(9, 0), leaf(0, 4))))
    assert edited.root.children[0] is TREE.root.children[0]
    assert pt.replace_at(TREE, (1,), TREE.root.children[1]) is TREE


def test_an_empty_leaf_follows_its_parents_new_majority():
    edited = pt.replace_at(tree_of(fan(leaf(2, 0), leaf(0, 0), leaf(0, 1))), (2,), leaf(0, 5))
    assert [child.summary.prediction for child in edited.root.children] == ["a", "b", "b"]


def test_replacing_pools_moments_and_pruning_keeps_medians():
    data = pt.dataset({"x": [1, 2, 3, 4]}, [1.0, 2.0, 4.0, 9.0])
    tree = pt.cart_regression(data, leaf="median")
    assert pt.prune_at(tree, (0,)).root.summary == tree.root.summary
    other = pt.Leaf(summary=pt.Moments(prediction=5.0, weight=1.0, mean=5.0, sse=0.0))
    assert attrs.astuple(pt.replace_at(tree, (1,), other).root.summary) == pytest.approx(
        (3, 4, 3, 10)
    )


def test_edits_that_do_not_fit_are_refused():
    with pytest.raises(pt.PuretreeError, match="takes 2 children, not 1"):
        pt.with_children(TREE.root, [leaf(1, 0)])
    with pytest.raises(pt.PuretreeError, match="holds Moments, not 2 class weights"):
        pt.replace_at(
            TREE, (0,), pt.Leaf(summary=pt.Moments(prediction=0, weight=1, mean=0, sse=0))
        )
    with pytest.raises(pt.PuretreeError, match="root must be a node"):
        pt.Tree(root=TREE, schema=SCHEMA)
    with pytest.raises(pt.PuretreeError, match="schema must be a Schema"):
        pt.Tree(root=TREE.root, schema=None)


def test_a_long_repr_stops_at_500_nodes():
    text = repr(chain(300).root)
    assert (text.count("summary="), text.count("(") - text.count(")")) == (500, 0)
    assert ", ...))" in text
