"""puretree's pruners return the same trees as the pruners extracted from the proofs.

The model is exact, while puretree takes costs within a relative 1e-10 as tied. So the two may
differ on costs that are that close without being equal, and only such cases are set aside.
Exact ties are all compared.
"""

from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import puretree as pt
from proofs.exact import errors, held_out_loss, unit_risk, weight
from proofs.model import Model, Step, to_bits
from puretree import laws, strategies

NEARLY = Fraction(1, 10**9)
MANY_TREES = settings(max_examples=200, derandomize=True, deadline=None)
CLASSIFIERS = st.booleans().flatmap(
    lambda fractional: strategies.classification_trees(max_leaves=12, fractional=fractional)
)
REGRESSORS = strategies.regression_trees(max_leaves=12)
RISKS = ["misclassification", "gini", "squared_error"]


def draw_sequence(data: st.DataObject, model: Model, risk: str) -> tuple[pt.Tree[Any], list[Step]]:
    """Draw a tree whose alphas are clearly apart, and return it with the model's steps."""
    tree = data.draw(REGRESSORS if risk == "squared_error" else CLASSIFIERS)
    steps = model.sequence(tree, unit_risk(tree, risk))
    assume(all(b.alpha - a.alpha > NEARLY * steps[-1].risk for a, b in pairwise(steps)))
    return tree, steps


@pytest.mark.filterwarnings("ignore::puretree.PuretreeWarning")
@pytest.mark.parametrize("on_tie", ["prune", "keep"])
@pytest.mark.parametrize("task", ["classification", "regression"])
@MANY_TREES
@given(data=st.data(), missing=st.booleans())
def test_prune_rep_matches_the_model(
    model: Model, task: str, on_tie: Literal["prune", "keep"], data: st.DataObject, missing: bool
) -> None:
    tree: pt.Tree[Any] = data.draw(CLASSIFIERS if task == "classification" else REGRESSORS)
    if task == "classification":
        label = st.sampled_from(tree.schema.classes)
    else:
        # Targets at the tree's own predictions favour its splits, so that some survive.
        predictions = [node.summary.prediction for _, node in pt.walk(tree)]
        label = st.sampled_from(predictions) | st.integers(-40, 40).map(lambda n: n / 4)
    rows = data.draw(st.lists(strategies.rows(tree, missing=missing), min_size=1, max_size=16))
    labels = [data.draw(label) for _ in rows]

    loss = held_out_loss(tree, rows, labels)
    expected = model.prune(f"rep {on_tie}", tree, lambda path: loss[path])
    # A small charge for each leaf, or a small reward, moves only what was nearly tied.
    nudge = NEARLY * max(loss.values()) * (1 if on_tie == "prune" else -1)
    assume(expected == model.prune(f"rep {on_tie}", tree, lambda path: loss[path] + nudge))

    categorical = [f.name for f in tree.schema.features if f.kind == "categorical"]
    validation = pt.dataset(rows, labels, categorical=categorical)
    assert pt.prune_rep(tree, validation, on_tie=on_tie) == expected


@MANY_TREES
@given(tree=CLASSIFIERS)
def test_prune_pep_matches_the_model(model: Model, tree: pt.Tree[pt.ClassCounts]) -> None:
    expected = model.prune("pep", tree, lambda p: weight(tree, p), lambda p: errors(tree, p))
    assert pt.prune_pep(tree) == expected


@pytest.mark.parametrize("risk", RISKS)
@MANY_TREES
@given(data=st.data())
def test_prune_ccp_matches_the_model(model: Model, risk: Any, data: st.DataObject) -> None:
    tree, steps = draw_sequence(data, model, risk)
    # The tree changes only at these alphas, so try each, one in every gap, and one beyond.
    breakpoints = [step.alpha for step in steps]
    between = [(low + high) / 2 for low, high in pairwise(breakpoints)]
    for alpha in [*breakpoints, *between, 2 * breakpoints[-1] + 1]:
        expected = model.prune(f"ccp {to_bits(alpha)}", tree, unit_risk(tree, risk))
        assert pt.prune_ccp(tree, float(alpha), risk=risk) == expected


@pytest.mark.parametrize("risk", RISKS)
@MANY_TREES
@given(data=st.data())
def test_ccp_sequence_matches_the_model(model: Model, risk: Any, data: st.DataObject) -> None:
    tree, expected = draw_sequence(data, model, risk)
    steps = pt.ccp_sequence(tree, risk=risk)
    assert [step.tree for step in steps] == [step.tree for step in expected]
    assert [step.leaves for step in steps] == [step.leaves for step in expected]
    # A link is a difference of risks, so its rounding error is on the scale of the root's risk.
    rounding = 1e-12 * float(expected[-1].risk)
    for step, exact in zip(steps, expected, strict=True):
        assert step.alpha == pytest.approx(float(exact.alpha), rel=0, abs=rounding)
        assert step.risk == pytest.approx(float(exact.risk), rel=0, abs=rounding)


@pytest.mark.parametrize("risk", RISKS)
@MANY_TREES
@given(data=st.data())
def test_prune_to_matches_the_model(model: Model, risk: Any, data: st.DataObject) -> None:
    tree = data.draw(REGRESSORS if risk == "squared_error" else CLASSIFIERS)
    cost = unit_risk(tree, risk)

    def total(pruned: pt.Tree[Any]) -> Fraction:
        return sum((cost(path) for path, node in pt.walk(pruned) if not node.children), Fraction())

    sizes = range(1, pt.leaf_count(tree) + 2)
    expected = [model.prune(f"to {size}", tree, cost) for size in sizes]
    assume(not any(0 < total(a) - total(b) <= NEARLY * cost(()) for a, b in pairwise(expected)))
    # Several prunings may share the least risk and the fewest leaves, and any of them will do.
    for size, best in zip(sizes, expected, strict=True):
        found = pt.prune_to(tree, size, risk=risk)
        assert laws.is_pruning(found, tree)
        assert (total(found), pt.leaf_count(found)) == (total(best), pt.leaf_count(best))
