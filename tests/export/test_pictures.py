import html.parser
import io
import itertools
import os
import shutil
import subprocess
import warnings
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from matplotlib import font_manager, pyplot

import puretree as pt
from puretree import strategies
from puretree._show import cards, fonts
from tests.making import chain, noisy, xy
from tests.shared import lacking, table

AWKWARD = [
    "O'Neil",
    "R&D <5",
    'a"b',
    "$x$",
    "select",
    "&amp;",
    "\\N \\n",
    "<script>alert(1)</script>",
    "]]>",
]
PENGUINS = pt.prune_pep(pt.cart(pt.datasets.penguins()))


@pytest.fixture(autouse=True)
def closing():
    yield
    pyplot.close("all")


def program(name):
    return shutil.which(name) or lacking(name)


def needs_cjk():
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        lacking("The font Noto Sans CJK")


def texts(ax):
    return [text.get_text() for text in ax.texts]


def assert_tidy(ax):
    """Nothing overlaps or leaves the figure, each box holds its text, and no glyph is lacking."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        ax.figure.canvas.draw()
    words, boxes = ([x.get_window_extent() for x in artists] for artists in (ax.texts, ax.patches))
    for group in words, boxes:
        assert not any(a.overlaps(b) for a, b in itertools.combinations(group, 2))
        assert all(ax.figure.bbox.count_contains(x.corners()) == 4 for x in group)
    for box in boxes:
        assert [box.count_contains(x.corners()) for x in words if box.overlaps(x)] == [4, 4]


def svg_texts(dot):
    svg = subprocess.run(
        [program("dot"), "-Tsvg"], input=dot.encode(), capture_output=True, check=True
    )
    assert b"rror" not in svg.stderr
    return [x.text.strip() for x in ElementTree.fromstring(svg.stdout).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    "name", ["watermelon-3.0", "penguins", "credit-g", "soybean", "cpu-vendor"]
)
def test_real_trees_draw_tidily(name):
    if name.startswith("watermelon"):
        needs_cjk()
    data = table(name)
    builder = {"cpu-vendor": pt.cart_regression, "soybean": pt.c45}.get(name, pt.cart)
    tree = builder(data, min_leaf=len(data) // 50 + 1)
    ax = pt.plot(tree, row=data.rows()[0])
    assert_tidy(ax)
    assert len(ax.patches) == len(list(pt.walk(tree)))
    assert tree.root.feature in svg_texts(pt.to_dot(tree))


@settings(max_examples=15)
@given(strategies.classification_trees() | strategies.regression_trees())
def test_any_tree_draws_tidily(tree):
    needs_cjk()
    assert_tidy(pt.plot(tree))
    assert svg_texts(pt.to_dot(tree))
    pyplot.close("all")


def test_a_picture_says_what_matters():
    for found in texts(pt.plot(PENGUINS, max_depth=1)), svg_texts(pt.to_dot(PENGUINS, max_depth=1)):
        lines = "\n".join(found).splitlines()
        assert {
            "flipper_length_mm",
            "≤ 206",
            "or missing",
            "Gentoo",
            "prob. 0.95",
            "38% of data",
        } <= set(lines)
        assert sum(line.endswith("leaves hidden") for line in lines) == 2
    assert "> 206\n+ 38% of missing" in texts(pt.plot(pt.c45(pt.datasets.penguins(), max_depth=1)))


def test_a_rows_path_is_highlighted():
    row = pt.datasets.penguins().rows()[200]
    steps = len(pt.explain(PENGUINS, row).tests)
    assert sum(box.get_linewidth() > 1 for box in pt.plot(PENGUINS, row=row).patches) == steps + 1
    assert pt.to_dot(PENGUINS, row=row).count(cards.HIGHLIGHT) == 2 * steps + 1
    assert cards.HIGHLIGHT not in pt.to_dot(PENGUINS)


def test_twelve_classes_get_twelve_labelled_leaves():
    assert set(map(str, range(12))) <= set(texts(pt.plot(pt.cart(xy(range(12), range(12))))))


def test_on_the_users_axes_it_is_scaled_to_fit():
    _, (left, _) = pyplot.subplots(1, 2, figsize=(9, 4))
    assert pt.plot(PENGUINS, ax=left) is left
    assert_tidy(left)


def test_a_huge_tree_is_capped_with_a_warning():
    with pytest.warns(pt.PuretreeWarning, match="shown to depth 30"):
        assert "… 9,971 leaves hidden" in texts(pt.plot(chain(10_000)))


@pytest.mark.filterwarnings("ignore:Glyph .* missing from")
def test_a_lacking_font_is_named(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", lambda: iter(()))
    with pytest.warns(pt.PuretreeWarning, match="年.*fonts-noto-cjk"):
        pt.plot(pt.cart(pt.dataset({"年齢": [1, 2]}, ["合格", "不合格"])))


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", AWKWARD)
def test_users_text_stays_text(name):
    tree = pt.id3(pt.dataset({name: [*AWKWARD, "two\nlines"]}, [*AWKWARD, "two\nlines"]))
    assert {*AWKWARD, "two", "lines"} <= set(svg_texts(pt.to_dot(tree)))
    page = Page(tree._repr_html_())
    assert set(page.tags) == {"div", "style", "details", "summary", "span"}
    assert all(f"{name} = {level}" in page.text for level in AWKWARD)
    with pyplot.rc_context({"svg.fonttype": "none"}):
        pt.plot(tree).figure.savefig(file := io.BytesIO(), format="svg")
    assert set(AWKWARD) <= {
        x.text for x in ElementTree.fromstring(file.getvalue()).iterfind(".//{*}text")
    }


def test_a_huge_tree_in_a_notebook_is_capped():
    wide = pt.id3(xy(range(3000), [0, 1] * 1500, categorical=True))
    for tree in pt.cart(noisy(5000)), wide:
        page = Page(tree._repr_html_())
        assert page.tags.count("span") <= 1000
        assert "hidden" in page.text


def test_a_browser_shows_the_tree_and_folds_it(tmp_path):
    probe = (
        "<script>const box = document.querySelector('.puretree'), open = box.offsetHeight;"
        "box.querySelector('summary').click();"
        "document.title = Math.round(open / box.offsetHeight) + ' lines';</script>"
    )
    (tmp_path / "page.html").write_text(
        f"<meta charset=utf-8>{PENGUINS._repr_html_()}{probe}", "utf-8"
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        program("chromium"),
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/profile",
    ]
    shown = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, check=True, timeout=120
    )
    assert f"<title>{len(list(pt.walk(PENGUINS)))} lines</title>".encode() in shown.stdout


def test_the_selection_plot_marks_the_choice():
    selection = pt.select_ccp(pt.cart, pt.datasets.penguins(), rule="1se")
    ax = pt.plot_selection(selection)
    assert ax.containers[0].lines[0].get_ydata().tolist() == list(selection.errors)
    assert ax.lines[-1].get_xydata().tolist() == [
        [selection.chosen.leaves, selection.errors[selection.chosen]]
    ]
