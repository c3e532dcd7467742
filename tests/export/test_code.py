"""Exported SQL and Python are run, and must equal `predict` on every row."""

import contextlib
import datetime as dt
import decimal
import enum
import math
import sqlite3
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import puretree as pt
from puretree import strategies
from tests.export.agreement import assert_python_agrees, assert_sql_agrees, models, outputs_of
from tests.export.database import Database
from tests.export.version1.table import COLUMNS_OF_LABELS, LABELS
from tests.making import chain, cut, leaf, tree_of, xy
from tests.shared import table

pytestmark = pytest.mark.filterwarnings(
    "ignore:Levels never seen", "ignore:.*look like spellings", "ignore:.*treated as a class"
)


@settings(max_examples=settings().max_examples // 2)
@given(tree=models, data=st.data())
def test_sql_equals_predict(database, tree, data):
    rows = data.draw(st.lists(strategies.rows(tree, unseen=True), min_size=3))
    output = data.draw(st.sampled_from(outputs_of(tree)))
    assert_sql_agrees(database, tree, rows, cast=data.draw(st.booleans()), **output)


@given(tree=models, data=st.data())
def test_python_equals_predict(tree, data):
    assert_python_agrees(tree, data.draw(st.lists(strategies.rows(tree, unseen=True), min_size=3)))


@pytest.mark.parametrize(
    ("name", "builder"),
    [
        ("penguins", pt.cart),
        ("penguins", pt.c45),
        ("soybean", pt.c45),
        ("soybean", pt.cart),
        ("labor", pt.id3),
        ("vote", pt.c45),
        ("credit-g", pt.cart),
        ("glass", pt.cart),
        ("watermelon-2.0-alpha", pt.id3),
        ("cpu-vendor", partial(pt.cart_regression, leaf="median")),
    ],
)
def test_the_shared_tables(database, name, builder):
    data = table(name)
    tree = builder(data.split(0.3)[0])
    assert_sql_agrees(database, tree, data.rows())
    assert_python_agrees(tree, data.rows())


@given(st.floats(-1.7e308, 1.7e308), st.sampled_from([0, 1, None]))
def test_any_threshold_reads_back_exactly(database, threshold, missing):
    tree = tree_of(cut(threshold, leaf(2, 0), leaf(0, 3), missing=missing))
    around = [math.nextafter(threshold, way) for way in (-math.inf, threshold, math.inf)]
    rows = [{"x": x, "c": None} for x in [*around, None, math.nan, math.inf, -math.inf]]
    assert_sql_agrees(database, tree, rows)
    assert_python_agrees(tree, rows)


def test_missing_as_the_signal(database):
    tree, rows = (
        pt.cart(xy([1, 2, None, None], [0, 0, 1, 1])),
        [{"x": x} for x in (1.0, None, math.nan, math.inf)],
    )
    assert_sql_agrees(database, tree, rows)
    assert_python_agrees(tree, rows)


def test_columns_of_other_types(database):
    dates = [dt.date(2020, 1, day) for day in (1, 2, 3, 5)]
    for values, kind, options in [
        (dates, "DATE", {}),
        (dates, "DATE", {"categorical": True}),
        ([2**60, 2**60 + 256, 2**60 + 300, 2**60 + 512], "BIGINT", {}),
        ([0.5, 1.5, 2.25, 3.0], "REAL", {}),
        ([0.1, 0.2, 0.3, 0.4], "DECIMAL(3, 1)", {}),
    ]:
        for builder in pt.cart, partial(pt.c45, min_leaf=1):
            tree, rows = builder(xy(values, "abab", **options)), [{"x": x} for x in [*values, None]]
            assert_sql_agrees(database, tree, rows, [kind])
            assert_python_agrees(tree, rows)


def test_sqlite_reads_numbers_that_were_imported_as_text():
    tree, database = (
        pt.cart(xy([9, 10, 100, None], "abcd")),
        Database("sqlite", sqlite3.connect(":memory:")),
    )
    rows = [{"x": text} for text in ("9", "10", "100", "")]
    with contextlib.closing(database.connection):
        assert database.evaluate(
            pt.to_sql(tree, dialect="sqlite"), tree.schema.features, rows, ["TEXT"]
        ) == list("abcd")


AWKWARD = [
    "O'Neil",
    "R&D <5",
    'a"b',
    "$x$",
    "select",
    "two\nlines",
    "\\'; --",
    "`",
    "%s ?",
    '"""',
    "_p0",
    "年齢",
]


@pytest.mark.parametrize("builder", [pt.cart, pt.id3])
@pytest.mark.parametrize("name", AWKWARD)
def test_users_text_stays_text(database, builder, name):
    tree = builder(pt.dataset({name: AWKWARD}, AWKWARD[::-1]))
    rows = [{name: level} for level in [*AWKWARD, None]]
    assert_sql_agrees(database, tree, rows)
    assert_python_agrees(tree, rows)


@pytest.mark.parametrize("missing", [1, None])
def test_deep_trees(database, missing):
    assert_sql_agrees(
        database,
        chain(1500, missing=missing),
        [{"x": x, "c": None} for x in (0.0, 777.0, 1500.0, None)],
        cast=False,
    )


def test_many_levels_and_classes_are_blended(database):
    levels = [f"level {i}" for i in range(300)]
    tree = pt.id3(xy([*levels, levels[7]], [i % 130 for i in [*range(300), 7]], categorical=True))
    rows = [{"x": x} for x in (levels[0], levels[-1], None, "other")]
    assert_sql_agrees(database, tree, rows)
    assert_python_agrees(tree, rows)


@pytest.mark.parametrize(
    ("data", "dialect", "message"),
    [
        (xy([0, 1], "ab"), "mysql", "dialect='mysql'"),
        (xy(["a\0", "b"], "ab"), "postgres", "character that SQL cannot"),
        (xy([0, 1], ["a", 1]), "duckdb", "classes mix types"),
        (
            pt.dataset({"a": [0, 0, 1], "A": [0, 1, 0]}, [0, 1, 2]),
            "sqlite",
            "cannot tell the columns",
        ),
        (
            pt.dataset({"x": range(1700), "y": range(1700)}, "y", categorical=["x", "y"]),
            "postgres",
            "past the limit of 1,600",
        ),
    ],
)
def test_what_a_dialect_cannot_hold_is_refused(data, dialect, message):
    with pytest.raises(pt.PuretreeError, match=message):
        pt.to_sql(pt.id3(data), dialect=dialect)


def test_python_takes_any_kind_of_cell():
    module = {}
    exec(pt.to_python(pt.cart(pt.dataset(COLUMNS_OF_LABELS, LABELS, categorical=True))), module)
    assert [module["predict"]([label]) for label in LABELS] == LABELS
    cells = [
        np.float32(0.5),
        decimal.Decimal(9),
        dt.timedelta(seconds=9),
        dt.time(0, 0, 1),
        np.timedelta64(10**9, "ns"),
    ]
    assert_python_agrees(
        pt.cart(xy([1, 9, None], "abc")), [{"x": x} for x in [*cells[:2], pd.NA, pd.NaT]]
    )
    for cell in cells[2:]:
        assert_python_agrees(pt.cart(xy([1, 9], "ab")), [{"x": cell}])
    times = [
        pd.Timestamp("2020-01-01"),
        np.datetime64("2020-01-09", "ns"),
        dt.date(2020, 1, 5),
        pd.NaT,
    ]
    assert_python_agrees(pt.cart(xy(times, "abcd")), [{"x": x} for x in times])


def test_the_python_module_needs_no_packages(tmp_path):
    (tmp_path / "model.py").write_text(pt.to_python(pt.id3(pt.datasets.watermelon())), "utf-8")
    code = "import model; assert model.predict(dict.fromkeys(model.FEATURES)) == '\\u5426'"
    assert (
        subprocess.run([sys.executable, "-S", "-c", code], cwd=tmp_path, check=False).returncode
        == 0
    )


def test_blended_sql_has_no_subquery_and_its_ties_go_to_the_first(database):
    tree = pt.id3(xy("pqr", "abc", weights=[3.3, math.nextafter(3.3, 4), 3.3]))
    for output in outputs_of(tree):
        assert "SELECT" not in pt.to_sql(tree, dialect=database.dialect, **output).upper()
        assert_sql_agrees(database, tree, [{"x": None}, {"x": "q"}], **output)


def test_a_bushy_tree_nests_no_deeper_than_sqlite_allows():
    days = [dt.date(2020, 1, 1) + dt.timedelta(i) for i in range(512)]
    tree = pt.cart_regression(xy(days, range(512)))
    forest = pt.Forest(trees=(tree, tree), schema=tree.schema)
    database = Database("sqlite", sqlite3.connect(":memory:"))
    with contextlib.closing(database.connection):
        assert_sql_agrees(database, forest, [{"x": day} for day in [*days, None]])


DAYS = [dt.date(2024, 1, 1), dt.date(2024, 2, 1), dt.date(2024, 3, 1)]


@pytest.mark.parametrize("builder", [pt.cart, partial(pt.c45, min_leaf=1)], ids=["cart", "c45"])
@pytest.mark.parametrize(
    ("trained", "categorical", "stored", "kind"),
    [
        ([1, 2.5, 10], False, ["1", " 2.50", "1e1"], "TEXT"),
        ([0, 1], False, [False, True], "BOOLEAN"),
        ([0, 1], False, ["FALSE", "True"], "TEXT"),
        (DAYS, False, ["2024-01-01", "2024-02-01 00:00:00", "2024-03-01T00:00:00"], "TEXT"),
        (["2", "03", "4.0", "5more"], True, [2, 3, 4], "BIGINT"),
        (["2", "03", "4.0", "5more"], True, [2.0, 3.0, 4.0], "FLOAT8"),
        (["2", "03", "4.0", "5more"], True, [2, 3, 4], "DECIMAL(4, 2)"),
        (["2", "03", "4.0", "5more"], True, ["2", "03", "4.0", "5more", "2.0", "3"], "TEXT"),
        (["1", "01", "2"], True, [1, 2], "BIGINT"),
        (["1", "01", "2"], True, ["1", "01", "001"], "TEXT"),
        (["1", 1, 2], True, ["1", "1.0", "2"], "TEXT"),
        (["1", 1, 2], True, [1, 2], "BIGINT"),
        ([2, 3, 4.5], True, ["2", "3.0", "4.5", "5more", "."], "TEXT"),
        ([2**60, 2**60 + 1, 2**60 + 2], True, [2**60, 2**60 + 1, 2**60 + 2], "BIGINT"),
        (["FALSE", "TRUE", "maybe"], True, [False, True], "BOOLEAN"),
        ([False, True], True, ["FALSE", "true", "0", "1"], "TEXT"),
        ([False, True], True, [0, 1], "BIGINT"),
        (DAYS, True, ["2024-01-01", "2024-02-01 00:00:00", "soon"], "TEXT"),
        (["2024-01", "2024-02", "2024-03"], True, DAYS, "DATE"),
    ],
)
def test_a_value_of_another_type(database, builder, trained, categorical, stored, kind):
    # Missing values go their own way, so a value that is misread as one shows.
    tree = builder(xy([*trained, None], "abcde"[: len(trained) + 1], categorical=categorical))
    rows = [{"x": x} for x in [*stored, None]]
    assert_sql_agrees(database, tree, rows, [kind], output="leaf")
    assert_python_agrees(tree, rows)


@pytest.mark.parametrize("x", [[1, 2, 8, 9], [0, 0, 1, 1], [DAYS[0], DAYS[0], DAYS[1], DAYS[2]]])
def test_text_that_spells_no_value_is_missing(database, x):
    tree = pt.cart(xy([*x, None, None], "aabbcc"))
    rows = [{"x": text} for text in ("NA", "", "?", "NaN", ".", "12 kg")]
    expression = pt.to_sql(tree, dialect=database.dialect)
    assert database.evaluate(expression, tree.schema.features, rows, ["TEXT"]) == ["c"] * 6


def test_foreign_labels_and_levels_are_exported_as_text_or_values(database):
    colours = list(enum.Enum("Colour", {"red": "r", "blue": "b"}))
    tree = pt.cart(xy(colours, pd.cut([1, 9], [0, 5, 10])))
    expression, module = pt.to_sql(tree, dialect=database.dialect), {}
    exec(pt.to_python(tree), module)
    found = database.evaluate(expression, tree.schema.features, [{"x": "r"}, {"x": "b"}], ["TEXT"])
    assert found == [module["predict"]([x]) for x in colours] == ["(0, 5]", "(5, 10]"]


def test_outputs_that_a_model_lacks_are_refused():
    tree = pt.cart(xy([1, 2, 3], "abc"))
    for model, options, message in [
        (tree, {"output": "probability"}, "output='probability' must be one of"),
        (tree, {"output": "proba"}, "pass event="),
        (tree, {"event": "a"}, "no effect"),
        (pt.cart_regression(xy([1, 2], [1, 2])), {"output": "proba"}, "needs a classification"),
        (pt.Forest(trees=(tree,), schema=tree.schema), {"output": "leaf"}, "needs one tree"),
    ]:
        with pytest.raises(pt.PuretreeError, match=message):
            pt.to_sql(model, dialect="sqlite", **options)


def test_python_reads_absent_keys_as_predict_one_does():
    tree, module = pt.cart(pt.dataset({"Age": [1, 9, None], "z": [0, 0, 0]}, list("abc"))), {}
    exec(pt.to_python(tree), module)
    assert_python_agrees(tree, [{"z": 0}, {"Age": 9}, {"z": 0, "other": 1}, {}])
    for row in {"age ": 1, "z": 0}, {"other": 1}, pd.Series({"z": 0}), {"Age": "12 kg"}:
        for predict in module["predict"], partial(pt.predict_one, tree):
            with pytest.raises((KeyError, TypeError, ValueError), match="'Age'"):
                predict(row)


def test_python_calls_a_weight_by_its_name():
    assert "# n = 1" in pt.to_python(pt.cart(xy([1, 2], "ab")))
    assert "# n =" not in pt.to_python(pt.cart(xy([1, 2], "ab", weights=[1, 2.5])))


@pytest.mark.parametrize("levels", [("yes", "no"), ("T", "F")])
def test_words_that_were_read_as_booleans_keep_their_levels(levels, database):
    tree = pt.c45(pt.dataset({"x": [*levels, "maybe"] * 2}, list("abc") * 2))
    rows, module = [{"x": True}, {"x": False}], {}
    exec(pt.to_python(tree), module)
    assert list(map(module["predict"], rows)) == pt.predict(tree, rows).tolist() == ["a", "b"]
    if database.dialect != "sqlite":  # It has no booleans.
        sql = pt.to_sql(tree, dialect=database.dialect)
        assert database.evaluate(sql, tree.schema.features, rows, ["BOOLEAN"]) == ["a", "b"]
