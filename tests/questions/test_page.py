"""The manual's pytest file does what its page says, and so does its code for `shap`'s plots."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/testing.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@pytest.fixture
def names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python")), defined := {})
    return defined


def test_just_one_of_the_pages_tests_fails(names):
    with pytest.raises(AssertionError):
        names.pop("test_a_higher_income_never_hurts")()
    passed = [test() for name, test in names.items() if name.startswith("test_")]
    assert len(passed) == 4
    assert repr(names["pt"].reversals(names["MODEL"], "income")) in blocks("text")[0]


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_shap_draws_the_values(names):
    pytest.importorskip("shap")
    from matplotlib import pyplot

    names["explained"] = names["pt"].shap_values(names["MODEL"], names["data"])
    exec(blocks("py")[0], names)
    labels = [label.get_text() for label in pyplot.gcf().axes[0].get_yticklabels()]
    pyplot.close("all")
    assert any("income" in label for label in labels)
