import datetime as dt
import math
import zoneinfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

import puretree as pt
from tests.making import cut, leaf, tree_of, xy


def printed_cut(low, high):
    return next(iter(pt.to_nested(pt.cart(xy([low, high], "ab")))["x"])).removeprefix("<= ")


PARIS = zoneinfo.ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (0.001, 0.003, "0.002"),
        (0.1, 0.2, "0.15"),
        (30, 31, "30.5"),
        (-31, -30, "-30.5"),
        (-1, 1.1, "0.05"),
        (1234.5, 1391, "1312.75"),
        (11, 137, "74"),
        (1 / 3, 1 / 2, "0.416667"),
        (1234560, 1234575, "1234568"),
        (1.0000001, 1.0000003, "1.0000002"),
        (1e-9, 3e-9, "2e-09"),
        (dt.date(2020, 1, 8), dt.date(2020, 1, 9), "2020-01-08 12:00"),
        (dt.date(2020, 3, 8), dt.date(2021, 2, 2), "2020-08-20 12:00"),
        (dt.datetime(2020, 1, 1, 9, 10), dt.datetime(2020, 1, 1, 10, 40), "2020-01-01 09:55"),
        (
            dt.datetime(2020, 1, 1, 9, tzinfo=PARIS),
            dt.datetime(2020, 1, 2, 9, tzinfo=PARIS),
            "2020-01-01 21:00+01:00",
        ),
    ],
)
def test_a_printed_cut_is_the_threshold_to_six_digits(low, high, text):
    assert printed_cut(low, high) == text


finite = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(finite, min_size=2, max_size=2, unique_by=lambda x: x + 0.0).map(sorted))
def test_a_printed_cut_always_parts_the_gap(pair):
    assert pair[0] <= float(printed_cut(*pair)) < pair[1]


def test_without_a_gap_the_cut_is_exact():
    assert "x <= 0.30000000000000004:" in pt.to_text(
        tree_of(cut(0.1 + 0.2, leaf(1, 0), leaf(0, 1)))
    )


@given(st.floats(0.36, 0.403))
def test_an_explanation_adds_digits_until_it_is_true(x):
    sign, number = (
        str(pt.explain(pt.cart(xy([0.36, 0.403], "ab")), [x]).tests[0]).split("(")[1][:-1].split()
    )
    assert (x <= float(number)) == (sign == "<=") == (x <= 0.3815)


def test_explanations_cover_gaps_unseen_levels_and_blends():
    data = pt.dataset({"c": ["p", "p", "p", "q", None]}, list("aaaba"))
    assert (
        str(pt.explain(pt.cart(data), [None]))
        == "Because c is missing (treated as p), y is predicted to be a."
    )
    with pytest.warns(pt.PuretreeWarning):
        assert "c = z (not seen here in training, so treated as p)" in str(
            pt.explain(pt.cart(data), ["z"])
        )
    assert str(pt.explain(pt.id3(data), [math.nan])) == (
        "Because c is missing (every branch is followed), y is predicted to be a, "
        "blending 2 leaves (75% a, 25% b)."
    )
    assert "the tree has no tests" in str(pt.explain(pt.cart(data, max_depth=0), ["p"]))


def test_text_marks_what_is_hidden_and_keeps_a_node_to_a_line():
    tree = pt.cart(xy(["two\nlines", "p", "q"], "abc"))
    assert pt.to_text(tree, max_depth=0) == "y: a (33% of 3) … 3 leaves hidden"
    assert len(pt.to_text(tree).splitlines()) == 5


def test_means_beside_a_large_offset_can_be_told_apart():
    text = pt.to_text(
        pt.cart_regression(xy(range(4), [1e6 + y for y in (0.0, 0.1, 0.5, 0.6)]), max_depth=1)
    )
    assert "1000000.05 (n = 2)" in text
    assert "1000000.55 (n = 2)" in text


def test_a_region_between_two_cuts_in_one_gap_prints_both():
    data = xy([1, 1, 2, 2], "aabb")
    assert [str(region) for region in pt.diff(pt.c45(data), pt.cart(data))] == [
        "if 1 < x <= 1.5: b -> a"
    ]


def test_release8_prints_its_own_cut_if_that_is_as_short():
    tree = pt.c45(xy([11, 12, 30, 31], "aabb"))
    assert str(tree) == pt.to_text(tree)
    assert "x <= 12: a" in str(tree)
