"""Bins, ranks and lines that are handed down all find the same tree."""

from functools import partial
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import puretree as pt
from puretree import _jit, strategies
from puretree._grow import binning, buffers, grower, job, presort
from puretree._grow.kernels import shortlist
from puretree._grow.kernels.layout import MISSING, Lines, line_bounds
from puretree._grow.kernels.ranks import sort_by_ranks
from tests.making import noisy

BUILDERS = {
    "gini": pt.cart,
    "entropy": partial(pt.cart, criterion="entropy"),
    "squared_error": pt.cart_regression,
    "poisson": partial(pt.cart_regression, criterion="poisson"),
}


def binning_from(rows, most_sorted=100, most_opened=1.0):
    """Search nodes of at least this many rows through bins."""
    limits = job.Limits(rows, rows, most_sorted, most_opened)
    return mock.patch.object(job.Job, "_limits", lambda *_, **__: limits)


def ranking(is_ranked):
    """Sort each node's sample of the features afresh, or hand all lines down."""
    return mock.patch.object(job.Job, "_suits_ranks", lambda _: is_ranked)


def both_ways(build):
    """Grow with every node sorted, then with every node through bins."""
    with _jit.forced(compiled=True):
        with binning_from(10**9), ranking(False):
            by_sorting = build()
        with binning_from(0):
            return by_sorting, build()


@st.composite
def tables(draw):
    """A table with far more values than bins, and with ties, levels, gaps and weights."""
    rng, rows = np.random.default_rng(draw(st.integers(0, 999))), draw(st.sampled_from([300, 2500]))
    X = np.column_stack(
        [
            rng.normal(size=rows),
            np.exp(rng.normal(size=rows) * 20),
            rng.normal(size=rows).round(1) * (rng.random(rows) < 0.5),
            rng.integers(0, [6, 400], (rows, 2)),
        ]
    )
    X = np.column_stack([X, -X[:, 0]])  # Every cut of it ties with one of the first.
    signal = draw(st.sampled_from([0, 1, 50])) * (X[:, 0] + (X[:, 1] > 1) + X[:, 2] + X[:, 3] % 2)
    y = (
        np.argsort(np.argsort(signal + rng.normal(size=rows)))
        * draw(st.sampled_from([2, 3, 7]))
        // rows
    )
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0.2]))] = np.nan
    weights = rng.choice(draw(st.sampled_from([[1], [0, 1, 3], [0.1, 0.7, 9.3]])), rows)
    return pt.dataset(X, y, weights=weights, categorical=["x3", "x4"])


limits = st.fixed_dictionaries(
    {"max_depth": st.just(4)},
    optional={
        "min_leaf": st.sampled_from([3, 40]),
        "min_gain": st.just(0.002),
        "max_leaves": st.just(7),
        "max_features": st.just(2),
        "level_penalty": st.just(3),
        "monotone": st.sampled_from([{"x0": 1, "x2": -1}, {"x0": -1, "x1": 1, "x5": -1}]),
    },
)


@pytest.mark.parametrize("name", BUILDERS)
@given(data=tables(), options=limits)
@settings(max_examples=60)
def test_bins_change_no_tree(name, data, options):
    event = {"event": 1} if "monotone" in options and name in ("gini", "entropy") else {}
    by_sorting, by_bins = both_ways(lambda: BUILDERS[name](data, **options, **event))
    assert by_sorting == by_bins


@pytest.mark.parametrize("name", ["gini", "squared_error"])
@given(
    data=tables(),
    fewest_binned=st.sampled_from([0, 30, 400]),
    most_sorted=st.sampled_from([0, 60, 3000]),
    most_opened=st.sampled_from([0.01, 0.2]),
    step=st.sampled_from([100, 5000, 10**6]),
    threads=st.sampled_from([1, 3]),
)
@settings(max_examples=40)
def test_it_does_not_matter_where_searches_change_or_steps_end(
    name, data, fewest_binned, most_sorted, most_opened, step, threads
):
    build = partial(BUILDERS[name], data, max_depth=9)
    with _jit.forced(compiled=True):
        with binning_from(10**9):
            expected = build(threads=1)
        with (
            binning_from(fewest_binned, most_sorted, most_opened),
            mock.patch.object(job, "_CELLS_IN_A_STEP", step),
            mock.patch.object(grower, "_FEWEST_SHARED_CELLS", 0),
        ):
            assert build(threads=threads) == expected


@pytest.mark.parametrize("name", BUILDERS)
@given(data=strategies.datasets())
@settings(max_examples=50)
def test_bins_change_no_tree_where_nearly_everything_ties(name, data):
    by_sorting, by_bins = both_ways(lambda: BUILDERS[name](data))
    assert by_sorting == by_bins


@pytest.mark.parametrize("name", BUILDERS)
@given(
    data=tables() | strategies.datasets(),
    options=limits,
    max_features=st.integers(1, 6),
    fewest_binned=st.sampled_from([400, 10**9]),
    most_sorted=st.sampled_from([0, 60]),
    step=st.sampled_from([2000, 10**6]),
    threads=st.sampled_from([1, 3]),
)
@settings(max_examples=40)
@pytest.mark.filterwarnings("ignore:max_features")
def test_ranks_change_no_tree(
    name, data, options, max_features, fewest_binned, most_sorted, step, threads
):
    options |= {"max_depth": 12, "max_features": max_features}
    if "monotone" in options and len(data) < 300:
        del options["monotone"]
    event = {"event": 1} if "monotone" in options and name in ("gini", "entropy") else {}
    build = partial(BUILDERS[name], data, **options, **event)
    with _jit.forced(compiled=True):
        with binning_from(10**9), ranking(False):
            expected = build(threads=1)
        with (
            binning_from(fewest_binned, most_sorted),
            ranking(True),
            mock.patch.object(job, "_CELLS_IN_A_STEP", step),
            mock.patch.object(grower, "_FEWEST_SHARED_CELLS", 0),
        ):
            assert build(threads=threads) == expected


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("table_rows", [200, 2**17 - 1, 2**22 + 1])
def test_lines_from_ranks_are_in_order_at_every_size(table_rows, compiled):
    rng, features = np.random.default_rng(0), np.array([0, 2, 3, 4, 6])
    by_row = np.zeros((table_rows, 7), np.int32)
    by_row[:200] = rng.choice(
        [*rng.integers(table_rows, size=99), table_rows - 1, MISSING], (200, 7)
    )
    room = Lines(False, np.empty(3500, int), 0, np.empty(8, int), *[0] * 7)
    spare = presort.new_sort_buffers(*np.empty((2, 700), np.int64))
    for size in range(1, 700) if compiled else [1, 2, 7, 33, 161]:
        ids = rng.integers(200, size=size, dtype=np.int32)
        _jit.kernel(sort_by_ranks, compiled)(buffers.new_ranks(by_row), ids, features, spare, room)
        for feature in features:
            expected = np.sort(by_row[ids, feature].astype(np.int64) << 32 | np.arange(size))
            line = room.entries[slice(*line_bounds(room, feature))]
            assert line.tolist() == expected.tolist()


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=400), st.booleans())
@settings(max_examples=40)
def test_every_value_lies_in_its_bin(values, compiled):
    cells = np.array([values]) + 0.0
    cells.flags.writeable = False
    with _jit.forced(compiled=compiled):
        bins = binning.binned(cells, binning.find_edges(cells[:, ::2]))
    codes = bins.codes[:, 0]
    assert codes.tolist() == bins.edges[0].searchsorted(cells[0]).tolist()
    single = bins.is_single[0, codes]
    np.testing.assert_array_equal(cells[0, single], bins.edges[0, codes[single]])


@pytest.mark.parametrize("name", BUILDERS)
def test_bins_interpreted_equal_bins_compiled(name):
    data = noisy(600)
    build = partial(BUILDERS[name], data, max_depth=2)
    with _jit.forced(compiled=False), binning_from(0):
        assert build() == both_ways(build)[1]


def test_with_signal_few_cells_are_opened_and_larger_children_are_not_tallied():
    X = np.random.default_rng(0).normal(size=(6000, 5))
    with (
        _jit.forced(compiled=False),
        binning_from(0),
        mock.patch.object(shortlist, "sort_values", wraps=shortlist.sort_values) as sort,
        mock.patch.object(shortlist, "tally_rows", wraps=shortlist.tally_rows) as tally,
    ):
        pt.cart(pt.dataset(X, X[:, 0] + X[:, 1] > 0), max_depth=2)
    assert (sort.call_count, tally.call_count) == (3, 1)
    assert sum(len(call.args[1]) for call in sort.call_args_list) < X.size / 10


@pytest.mark.parametrize(("builder", "work"), [(pt.cart, "bin_table"), (pt.id3, "sort_table")])
def test_a_table_is_prepared_once_for_its_folds_and_later_fits(builder, work):
    X = np.random.default_rng(0).normal(size=(3000, 5))
    data = pt.dataset(X, X[:, 0] + X[:, 1] > 0)
    with (
        _jit.forced(compiled=True),
        mock.patch.object(job, work, wraps=getattr(job, work)) as prepare,
    ):
        pt.select_ccp(partial(builder, max_depth=2), data, folds=3)
        part = builder(data.take(range(2000)), max_depth=2)
    assert prepare.call_count == 1
    assert part == builder(pt.dataset(X[:2000], data.y[:2000]), max_depth=2)
