"""A weighted row stays whole, counted rows are dealt one by one, and every row has its chance."""

import pickle

import numpy as np
import pytest

import puretree as pt
from puretree._data import dealing
from puretree._data.dataset import arrays_of, repeated
from tests.making import xy

COUNTS = np.array([30, 1, 0, 12, 7, 50])
LABELS = np.array(list("aabbab"))


def totals(data):
    """Return the weight of each of the six original rows."""
    return np.bincount([int(row["x"]) for row in data.rows()], data.weights, 6).tolist()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("stratify", [True, False])
def test_counted_rows_are_dealt_as_their_copies_would_be(seed, stratify):
    counted = xy(range(6), LABELS, counts=COUNTS)
    written = xy(np.repeat(range(6), COUNTS), np.repeat(LABELS, COUNTS))

    def parts(data):
        folds = dealing.deal_folds(arrays_of(data), 4, seed, stratify=stratify)
        dealt = [repeated(data, times) for fold in folds for times in fold]
        return [totals(x) for x in (*data.split(0.3, seed=seed, stratify=stratify), *dealt)]

    assert parts(counted) == parts(written)
    assert pt.cart(counted) == pt.cart(written)


def test_growing_uses_weights_times_counts():
    data = xy(range(6), LABELS, counts=COUNTS, weights=[0.5] * 6)
    assert data.weights.tolist() == (COUNTS / 2).tolist()
    assert data == xy(range(6), LABELS, counts=COUNTS).with_weights([0.5] * 6)
    assert data == pickle.loads(pickle.dumps(data)) != xy(range(6), LABELS, weights=COUNTS / 2)
    assert data.take([5, 0]).counts.tolist() == [50, 30]
    train, test = data.split(0.25)
    assert (train.counts.sum(), test.counts.sum(), test.weights.sum()) == (75, 25, 12.5)
    assert data.schema.weighted
    assert not data.with_weights([1] * 6).schema.weighted
    assert not xy(range(6), LABELS, counts=COUNTS).schema.weighted


def test_huge_counts_are_dealt_without_being_written_out():
    data = xy(range(6), LABELS, counts=COUNTS * 10**10)
    train, test = data.split(0.25)
    assert np.add(totals(train), totals(test)).tolist() == totals(data)
    np.testing.assert_allclose(totals(test), data.weights / 4, rtol=1e-3)
    tests = [x for _, x in dealing.deal_folds(arrays_of(data), 3, 0, stratify=True)]
    assert sum(tests).tolist() == totals(data)
    np.testing.assert_allclose(tests, [data.weights / 3] * 3, rtol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_split_of_ordinary_classes_is_evenly_spaced_in_the_shuffled_classes(seed):
    labels = np.repeat([0, 1, 2], [60, 38, 2])
    order = np.random.default_rng(seed).permutation(100)
    expected = order[np.argsort(labels[order], kind="stable")][2::4]
    _, test = xy(range(100), labels).split(0.25, seed=seed)
    assert [row["x"] for row in test.rows()] == sorted(expected)


@pytest.mark.parametrize(
    "prices",
    [
        np.random.default_rng(0).integers(100, 400, 300),
        np.random.default_rng(0).geometric(0.2, 300),
        np.arange(8),
        np.arange(60) / 7,
        [f"product {i // 2}" for i in range(60)],
    ],
)
def test_rows_with_rare_values_all_have_the_same_chance(prices):
    arrays = arrays_of(xy(range(len(prices)), prices))
    tests = np.array([dealing.deal_split(arrays, 0.25, s, stratify=True)[1] for s in range(400)])
    assert np.abs(tests.mean(axis=0) - 0.25).max() < 0.1  # 4.6 standard errors.
    assert len(np.unique(tests, axis=0)) > 20


def test_weights_that_look_like_counts_stay_whole_with_a_warning():
    grid, rng = np.indices((4, 4, 4)).reshape(3, -1).T, np.random.default_rng(0)
    holders, rates = rng.integers(3, 500, 64), rng.random(64)
    with pytest.warns(pt.PuretreeWarning, match="counts=") as caught:
        train, test = pt.dataset(grid, rates, weights=holders).split(0.25)
    assert (len(caught), len(train), len(test)) == (1, 48, 16)
    for quiet in (
        pt.dataset(grid, rates, weights=holders, counts=1),
        pt.dataset(grid, rates, weights=holders + 0.5),
        pt.dataset(grid, rates < 0.5, weights=np.where(rates < 0.5, 10, 1)),
        pt.dataset(rng.random((64, 3)), rates, weights=holders),
    ):
        assert [len(part) for part in quiet.split(0.25)] == [48, 16]
