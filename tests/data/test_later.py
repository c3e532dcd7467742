"""A later table means what the training table meant, or the cause is named."""

import datetime as dt
import enum
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import puretree as pt
from tests.making import xy

DAYS = [dt.date(2024, month, 1) for month in (1, 4, 7)]
ISO = [day.isoformat() for day in DAYS]
MONTHS = pd.Series(pd.to_datetime(DAYS)).dt.to_period("M")
Size = enum.Enum("Size", {"SMALL": "s", "MEDIUM": "m", "LARGE": "l"})
SAME = [
    (["2", "3", "4"], [2, 3, 4]),
    (["2", "3.50", "-4"], [2.0, 3.5, -4.0]),
    (["01", "02", "10"], pl.Series([1, 2, 10])),
    (["TRUE", "FALSE"], [True, False]),
    ([True, False], [1, 0]),
    (ISO, DAYS),
    (ISO, pd.Series(pd.to_datetime(DAYS))),
    (MONTHS, ["2024-01", "2024-04", "2024-07"]),
    (MONTHS, DAYS),
    (MONTHS.dt.asfreq("Q"), DAYS),
    (pd.Series(pd.period_range("2020", periods=3, freq="Y")), [2020, 2021, 2022]),
    (pd.Series(pd.cut([1, 6], [0, 5, 10])), ["(0, 5]", "(5, 10]"]),
    (list(Size), ["s", "m", "l"]),
]
BOTH_WAYS = SAME + [pair[::-1] for pair in SAME]


@pytest.mark.parametrize(("first", "later"), BOTH_WAYS)
def test_a_level_is_found_in_another_type(first, later):
    labels = list("abc")[: len(first)]
    tree = pt.cart(xy(first, labels, categorical=True))
    assert pt.predict(tree, {"x": later}).tolist() == labels
    assert [pt.predict_one(tree, {"x": cell}) for cell in later] == labels
    assert pt.score(tree, xy(later, labels, categorical=True)) == 1


@pytest.mark.parametrize(("first", "later"), BOTH_WAYS)
def test_a_class_is_found_in_another_type(first, later):
    rows = range(len(first))
    tree = pt.cart(labelled(rows, first))
    assert pt.score(tree, labelled(rows, later)) == 1


def labelled(rows, labels):
    return pt.dataset({"x": rows, "y": labels}, "y", categorical=["y"])


@pytest.mark.parametrize(
    ("first", "later"), [([1, 2.5, 30], ["1", " 2.5", "3e1"]), (DAYS, ISO), (DAYS, MONTHS)]
)
def test_numbers_and_dates_are_read_from_plain_text(first, later):
    tree = pt.cart(xy(first, "abc"))
    assert pt.predict(tree, {"x": later}).tolist() == list("abc")
    assert [pt.predict_one(tree, [cell]) for cell in later] == list("abc")


@pytest.mark.parametrize(("levels", "cell"), [(["1.1", "x"], "1.10"), (["yes", "no"], 1)])
def test_nothing_is_matched_by_a_guess(levels, cell):
    tree = pt.cart(pt.dataset({"x": pd.Categorical(levels)}, ["a", "b"]))
    with pytest.warns(pt.PuretreeWarning, match="never seen"):
        pt.predict_one(tree, [cell])


def test_the_cell_that_made_a_column_text_is_blamed():
    later = pd.read_csv(io.StringIO("x\n118.78\n3\n12 kg\n1 lb\n"))
    with pytest.raises(pt.PuretreeError, match="'x' was numeric .* '12 kg' in row 2"):
        pt.predict(pt.cart(xy([1, 2], "ab")), later)
    with pytest.raises(pt.PuretreeError, match="row 1 has '2,5'"):
        xy([1, 2], "ab", weights=["1", "2,5"])
    with pytest.raises(pt.PuretreeError, match="such as 'about 3'"):
        pt.cart_regression(labelled([1, 2], ["-1.5", "about 3"]))


TWO = pt.cart(pt.dataset({"age": [1, 2, 3, 3], "plan": list("pppq")}, list("abbc")))


def test_a_lost_column_gets_one_warning():
    with pytest.warns(pt.PuretreeWarning, match="Every value is missing in 'age', 'plan'") as got:
        pt.predict(TWO, pd.DataFrame({"age": [np.nan] * 5, "plan": np.nan}))
    assert len(got) == 1
    assert len(pt.predict(TWO, {"age": [None, None, 1], "plan": ["p"] * 3})) == 3
    assert len(pt.predict(pt.cart(xy([1, 2, None], "abb")), [[None]] * 5)) == 5


@pytest.mark.parametrize("row", [{"age": 3}, {"plan": "q", "id": 7}, {}])
def test_an_absent_key_is_a_missing_value(row):
    expected = pt.predict_one(TWO, {"age": None, "plan": None} | row)
    assert pt.predict_one(TWO, row) == pt.explain(TWO, row).prediction == expected
    assert pt.predict(TWO, [row])[0] == expected
    assert pt.predict(TWO, [row, {"age": 1, "plan": "p"}])[0] == expected


def test_a_misspelled_key_is_not_taken_for_missing():
    row = {"Age": 3, "plan": "p"}
    for table in [row], [{"age": 1, "plan": "p"}, row], pd.DataFrame({"plan": ["p"]}):
        with pytest.raises(pt.PuretreeError, match="no column 'age'"):
            pt.predict(TWO, table)
    with pytest.raises(pt.PuretreeError, match="Did you mean 'Age'"):
        pt.predict_one(TWO, row)
    with pytest.warns(pt.PuretreeWarning, match="no key 'age'.* 'ages'"):
        pt.predict_one(TWO, {"ages": 3, "plan": "p"})


@pytest.mark.parametrize("label", ["Yes", "yes.", "?"])
def test_a_misspelled_later_label_gets_a_warning(label):
    tree = pt.cart(xy([0, 1], ["no", "yes"]))
    with pytest.warns(pt.PuretreeWarning, match="count as wrong"):
        assert pt.score(tree, labelled([0, 1], ["no", label])) == 0.5


def test_a_number_that_two_levels_spell_matches_neither():
    with pytest.warns(pt.PuretreeWarning, match="spellings of one: '01', '1'"):
        tree = pt.cart(xy(["1", "01"], "ab", categorical=True))
    with pytest.warns(pt.PuretreeWarning, match="never seen"):
        pt.predict_one(tree, [1])
