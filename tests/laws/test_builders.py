import math
from functools import partial

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import puretree as pt
from puretree import _jit, laws, strategies
from puretree._grow import grower, job
from tests import oracle
from tests.making import BUILDERS, REGRESSORS, noisy, shape

every_builder = pytest.mark.parametrize("builder", BUILDERS.values(), ids=BUILDERS)
CRITERIA = {
    "gini": pt.cart,
    "entropy": partial(pt.cart, criterion="entropy"),
    "squared_error": pt.cart_regression,
}


def remade(data, *, rows=None, y=None, weights=None):
    categorical = [x.name for x in data.schema.features if x.kind == "categorical"]
    weights = data.weights if weights is None else weights
    return pt.dataset(
        rows or data.rows(), data.y if y is None else y, weights=weights, categorical=categorical
    )


@every_builder
def test_every_builder_obeys_the_public_laws(builder):
    laws.check_builder(builder, max_examples=60)


@every_builder
@given(data=strategies.datasets())
def test_childrens_weights_add_up(builder, data):
    tree = builder(data)
    assert tree.root.summary.weight == approx(data.weights.sum())
    for _, node in pt.walk(tree):
        if node.children:
            assert sum(child.summary.weight for child in node.children) == approx(
                node.summary.weight
            )


@pytest.mark.parametrize("criterion", CRITERIA)
@given(data=strategies.datasets(), min_leaf=st.sampled_from([0, 2, 3]))
def test_carts_splits_score_as_well_as_brute_force(criterion, data, min_leaf):
    """Ordering levels is exact only without `min_leaf`, so that is tried on the other searches."""
    is_exhaustive = len(data.schema.classes) > 2 and criterion != "squared_error"
    if not is_exhaustive and any(x.kind == "categorical" for x in data.schema.features):
        min_leaf = 0
    tree = CRITERIA[criterion](data, min_leaf=min_leaf)
    at = oracle.rows_by_path(tree, data)
    for path, node in pt.walk(tree):
        gains = [
            oracle.gain(parts, criterion)
            for feature in data.schema.features
            for parts in oracle.binary_splits(at[path], feature)
            if all(part and oracle.weight(part) >= min_leaf for part in parts)
        ]
        if node.children:
            assert oracle.gain([at[*path, 0], at[*path, 1]], criterion) == approx(
                max(gains), abs=1e-9
            )
            assert min(child.summary.weight for child in node.children) >= min_leaf
        else:
            assert not gains or len({row.y for row in at[path]}) == 1


def offers(rows, feature, by_ratio):
    """The gain and gain ratio of a feature's best split."""
    total, scored = oracle.weight(rows), []
    for parts in oracle.known_splits(rows, feature):
        weights = [oracle.weight(part) for part in parts]
        if sum(weight > 1 - 1e-9 for weight in weights) >= 2:
            gain = oracle.gain(parts, "entropy") / total
            scored.append((gain, gain / pt.entropy([*weights, max(total - sum(weights), 0)])))
    return [max(scored, key=lambda pair: round(pair[by_ratio], 9))] if scored else []


@pytest.mark.parametrize("textbook", [False, True])
@given(data=strategies.datasets())
def test_id3_and_textbook_c45_choose_as_brute_force_does(textbook, data):
    tree = pt.c45(data, variant="textbook") if textbook else pt.id3(data)
    at = oracle.rows_by_path(tree, data)
    for path, node in pt.walk(tree):
        found = {
            x.name: offer for x in data.schema.features for offer in offers(at[path], x, textbook)
        }
        if not node.children:
            assert not found or len({row.y for row in at[path]}) == 1
            continue
        average = sum(gain for gain, _ in found.values()) / len(found) if textbook else -1
        scores = {
            name: offer[textbook] for name, offer in found.items() if offer[0] >= average - 1e-9
        }
        assert node.feature == next(x for x in scores if scores[x] >= max(scores.values()) - 1e-9)
        known = [
            [row for row in at[*path, i] if row.x[node.feature] is not None]
            for i in range(len(node.children))
        ]
        assert oracle.gain(known, "entropy") / oracle.weight(at[path]) == approx(
            found[node.feature][0], abs=1e-9
        )


@given(strategies.datasets(task="regression"))
def test_every_node_of_a_median_tree_has_its_weighted_median(data):
    tree = pt.cart_regression(data, leaf="median", max_depth=2)
    at = oracle.rows_by_path(tree, data)
    for path, node in pt.walk(tree):
        quarters = [row.y for row in at[path] for _ in range(int(4 * row.weight))]
        assert node.summary.prediction == np.median(quarters)
        assert node.summary.sse == approx(oracle.cost(at[path], "squared_error"))


@pytest.mark.parametrize("builder", CRITERIA.values(), ids=CRITERIA)
@given(data=strategies.datasets())
def test_a_full_cart_tree_fits_consistent_data(builder, data):
    label_of = {}
    y = [label_of.setdefault(tuple(row.x.values()), row.y) for row in oracle.rows_of(data)]
    consistent = remade(data, y=y)
    assert pt.predict(builder(consistent), consistent).tolist() == y


@every_builder
@given(data=strategies.datasets(), random=st.randoms(use_true_random=False))
def test_row_order_does_not_change_the_shape(builder, data, random):
    data = remade(data, weights=data.weights * 1.1)  # So that sums are not exact.
    order = random.sample(range(len(data)), len(data))
    assert shape(builder(data.take(order))) == shape(builder(data))


@pytest.mark.parametrize("name", sorted(BUILDERS.keys() - {"release8"}))
@given(
    data=strategies.datasets(),
    scale=st.sampled_from([1e-9, 0.3, 1e12]),
    shift=st.sampled_from([0, 273.15]),
)
def test_units_do_not_change_the_shape(name, data, scale, shift):
    """Release 8 is left out: like J48, it has absolute slacks."""
    rows = [
        {k: (x + shift) * scale if isinstance(x, float) else x for k, x in row.items()}
        for row in data.rows()
    ]
    y = (data.y + shift) * scale if name in REGRESSORS else data.y
    assert shape(BUILDERS[name](remade(data, rows=rows, y=y))) == shape(BUILDERS[name](data))


@every_builder
@given(data=strategies.datasets(weighted=False), drawn=st.data())
def test_whole_weights_are_repeats(builder, data, drawn):
    repeats = [1, *(drawn.draw(st.integers(0, 3)) for _ in range(len(data) - 1))]
    weighted = builder(remade(data, weights=repeats))
    repeated = builder(remade(data.take(np.repeat(range(len(data)), repeats))))
    assert shape(weighted) == shape(repeated)
    assert weighted.schema.classes == repeated.schema.classes
    for (_, ours), (_, theirs) in zip(pt.walk(weighted), pt.walk(repeated), strict=True):
        assert getattr(ours, "threshold", None) == getattr(theirs, "threshold", None)
        for mine, other in zip(
            attrs.astuple(ours.summary), attrs.astuple(theirs.summary), strict=True
        ):
            assert mine == approx(other)


def on_both_engines(work):
    with _jit.forced(compiled=False):
        interpreted = work()
    with _jit.forced(compiled=True):
        return interpreted, work()


@every_builder
@given(data=strategies.datasets())
def test_interpreted_equals_compiled(builder, data):
    interpreted, compiled = on_both_engines(lambda: builder(data))
    assert interpreted == compiled


@every_builder
@pytest.mark.parametrize("classes", [2, 3])
def test_interpreted_equals_compiled_all_the_way(builder, classes):
    data = noisy(150, classes=classes)

    def work():
        selection = pt.select_ccp(partial(builder, max_depth=2), data, folds=2)
        tree = builder(data, min_leaf=4, max_depth=4)
        if tree.schema.classes:
            tree = pt.prune_ebp(tree, data)
        return selection, tree, pt.predict(tree, data).tolist()

    interpreted, compiled = on_both_engines(work)
    assert interpreted == compiled


@every_builder
def test_one_thread_equals_several(builder, monkeypatch):
    monkeypatch.setattr(grower, "_FEWEST_SHARED_CELLS", 10)
    data = noisy(3000)
    with _jit.forced(compiled=True):
        assert builder(data, threads=1) == builder(data, threads=2) == builder(data, threads=5)


@every_builder
def test_the_length_of_a_step_changes_nothing(builder, monkeypatch):
    data = noisy(150, gaps=0.3)
    with _jit.forced(compiled=False):
        whole = builder(data, max_depth=4)
        monkeypatch.setattr(job, "_INTERPRETED_CELLS_IN_A_STEP", 1)
        assert builder(data, max_depth=4) == whole
    assert math.isclose(whole.root.summary.weight, data.weights.sum())
