"""The worked examples of Harrington's and Zhou's books, and of the pruning tutorial."""

import pytest
from pytest import approx

import puretree as pt
from tests.making import fan, leaf, tree_of
from tests.shared import frame, table

FISH = [[1, 1, "yes"], [1, 1, "yes"], [1, 0, "no"], [0, 1, "no"], [0, 1, "no"]]


def fish(*more):
    return pt.dataset(
        [*FISH, *more], "fish", names=["no surfacing", "flippers", "fish"], categorical=True
    )


def test_fish():
    assert fish() == pt.datasets.fish()
    assert pt.entropy(pt.class_counts(fish())) == 0.9709505944546686
    assert pt.entropy(pt.class_counts(fish([1, 1, "maybe"]))) == approx(
        1.4591479170272448, abs=3e-16
    )
    tree = pt.id3(fish())
    assert pt.to_nested(tree) == {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    assert (pt.leaf_count(tree), pt.depth(tree), pt.predict_one(tree, (1, 1))) == (3, 2, "yes")
    assert [child.feature for child in pt.id3(fish([0, 0, "yes"])).root.children] == [
        "flippers"
    ] * 2


@pytest.mark.parametrize(
    ("name", "gains"),
    [
        ("watermelon-3.0", [0.109, 0.143, 0.141, 0.381, 0.289, 0.006, 0.262, 0.349]),
        ("watermelon-2.0-alpha", [0.252, 0.171, 0.145, 0.424, 0.289, 0.006]),
    ],
)
def test_watermelon_gains(name, gains):
    data = table(name)
    assert pt.entropy(pt.class_counts(data)) == approx(0.998, abs=1e-3)
    assert [score.gain for score in pt.score_features(data).values()] == approx(gains, abs=1e-3)


def test_watermelon_thresholds_and_textbook_c45():
    data = pt.datasets.watermelon()
    scores = pt.score_features(data)
    assert [scores[name].threshold for name in ("密度", "含糖率", "纹理")] == [
        approx(0.3815),
        approx(0.126),
        None,
    ]
    root = pt.c45(data, variant="textbook").root
    assert (root.feature, root.threshold) == ("含糖率", approx(0.126))
    assert scores["含糖率"].gain_ratio == approx(0.400, abs=1e-3)


TOUCH = {"触感": {"硬滑": "否", "软粘": "是"}}


def test_figure_4_4():
    colour = {"色泽": {"青绿": "是", "乌黑": {"触感": {"硬滑": "是", "软粘": "否"}}, "浅白": "是"}}
    stem = {"根蒂": {"蜷缩": "是", "稍蜷": colour, "硬挺": "否"}}
    assert pt.to_nested(pt.id3(table("watermelon-2.0"))) == {
        "纹理": {"清晰": stem, "稍糊": TOUCH, "模糊": "否"}
    }


def test_figure_4_8():
    tree = pt.id3(table("watermelon-3.0"))
    density = {"密度": {"<= 0.3815": "否", "> 0.3815": "是"}}
    assert pt.to_nested(tree) == {"纹理": {"清晰": density, "稍糊": TOUCH, "模糊": "否"}}
    assert tree.root.children[0].threshold == approx(0.3815)


def test_rep_lifts_figure_4_5_to_figure_4_7():
    train, validation = frame("watermelon-2.0-train"), table("watermelon-2.0-validation")
    tree = pt.id3(pt.dataset(train[["脐部", *train.columns.drop("脐部")]], "好瓜"))
    kept, stump = pt.prune_rep(tree, validation, on_tie="keep"), pt.prune_rep(tree, validation)
    assert [pt.score(x, validation) for x in (tree, kept, stump)] == approx([3 / 7, 5 / 7, 5 / 7])
    stem = {
        "根蒂": {
            "蜷缩": "否",
            "稍蜷": {"色泽": {"青绿": "是", "乌黑": "是", "浅白": "是"}},
            "硬挺": "是",
        }
    }
    assert pt.to_nested(kept) == {"脐部": {"凹陷": "是", "稍凹": stem, "平坦": "否"}}
    assert pt.to_nested(stump) == {"脐部": {"凹陷": "是", "稍凹": "是", "平坦": "否"}}


def test_basketball_splits_on_the_weather_alone():
    assert pt.to_nested(pt.id3(table("basketball"))) == {"天气": {"晴朗": "是", "下雨": "否"}}


def test_balloons_size_and_action_tie_and_the_first_wins():
    scores = pt.score_features(table("balloon"))
    assert (
        scores["大小"].gain == approx(scores["动作"].gain) == max(x.gain for x in scores.values())
    )
    assert pt.id3(table("balloon")).root.feature == "大小"


def test_the_pep_example_is_pruned():
    tree = tree_of(fan(leaf(4, 2), leaf(3, 1), leaf(2, 4)))
    assert tree.root.summary.weights == (9, 7)
    assert pt.prune_pep(tree) == tree_of(leaf(9, 7))
