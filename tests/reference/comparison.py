"""Comparing one of our trees with a reference tool's."""

from pytest import approx

import puretree as pt


def assert_same_tree(node, theirs, *, threshold_tolerance=1e-8, exact_ties=False):
    """Compare down to the tied nodes, and return whether that was the whole tree."""
    summary = node.summary
    assert summary.weight == approx(theirs["weight"], abs=1e-8)
    if "counts" in theirs:
        assert summary.weights == approx(theirs["counts"], abs=1e-8)
        assert theirs.get("prediction") in (None, summary.prediction)
    else:
        assert (summary.mean, summary.sse) == approx((theirs["mean"], theirs["sse"]), 1e-8, 1e-8)
    if "tied" in theirs and not exact_ties:
        return False
    assert getattr(node, "feature", None) == theirs.get("feature")
    children = theirs.get("children", [])
    if "threshold" in theirs:
        assert node.threshold == approx(theirs["threshold"], threshold_tolerance, 1e-12)
    elif "levels" in theirs:
        is_binary = isinstance(node, pt.BinarySubsetSplit)
        ours = [frozenset(x) for x in (node.subsets if is_binary else zip(node.values))]
        child_of = dict(zip(map(frozenset, theirs["levels"]), children, strict=True))
        assert set(ours) == set(child_of)
        children = [child_of[group] for group in ours]
    options = {"threshold_tolerance": threshold_tolerance, "exact_ties": exact_ties}
    pairs = zip(node.children, children, strict=True)
    return all([assert_same_tree(mine, other, **options) for mine, other in pairs])  # noqa: C419


def assert_same_predictions(tree, data, case):
    expected = case["predictions"]
    assert pt.predict(tree, data).tolist() == (
        expected if case["classes"] else approx(expected, 1e-8)
    )


def assert_same_sequence(tree, case):
    steps = pt.ccp_sequence(tree, risk=case["pruning"]["risk"])
    exact = case["pruning"]["exact"]
    assert [step.leaves for step in steps] == [step["leaves"] for step in exact]
    assert [step.alpha for step in steps] == approx([step["alpha"] for step in exact], 1e-8)
    assert [step.risk for step in steps] == approx([step["risk"] for step in exact], 1e-8)
    for step in steps:
        assert pt.prune_ccp(tree, step.alpha, risk=case["pruning"]["risk"]) == step.tree
