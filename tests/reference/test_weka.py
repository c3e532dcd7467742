import numpy as np
import pytest

import puretree as pt
from tests.reference.comparison import assert_same_predictions, assert_same_tree
from tests.shared import case, cases, shared_path, table


def test_all_sixty_j48_cases_are_there():
    shared_path("reference")
    assert len(cases("j48__*")) == 60


@pytest.mark.parametrize("name", cases("j48__*"))
def test_c45_and_ebp_are_j48(name):
    j48 = case(name)
    data, words = table(j48["dataset"].removesuffix(".csv")), j48["options"].split()
    tree = pt.c45(data, min_leaf=int(words[words.index("-M") + 1]))
    if "-U" not in words:
        confidence = float(words[words.index("-C") + 1])
        tree = pt.prune_ebp(tree, data, confidence=confidence, raising="-S" not in words)
    assert pt.check(tree) == ()
    assert assert_same_tree(tree.root, j48["tree"])
    assert_same_predictions(tree, data, j48)
    np.testing.assert_allclose(pt.predict_proba(tree, data), j48["probabilities"], atol=1e-8)


@pytest.mark.parametrize("name", cases("id3__*"))
def test_id3_is_wekas(name):
    weka = case(name)
    data = table(weka["dataset"].removesuffix(".csv"))
    tree = pt.id3(data, min_gain=0)
    assert assert_same_tree(tree.root, weka["tree"]) == weka["checks"]["no_tied_node"]
    if weka["tie_free"]:
        assert_same_predictions(tree, data, weka)
