"""puretree's pruners return the same trees as the pruners extracted from the proofs.

The model is exact, while puretree takes costs within a relative 1e-10 as tied. So the two may
differ on costs that are that close without being equal, and only such cases are set aside.
Exact ties are all compared.
"""

import math
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import puretree as pt
from puretree import strategies

Cost = Callable[[pt.NodePath], Fraction]
Row = Mapping[str, Any]

NEARLY = Fraction(1, 10**9)
MANY_TREES = settings(max_examples=500, derandomize=True, deadline=None)
CLASSIFIERS = st.booleans().flatmap(
    lambda fractional: strategies.classification_trees(max_leaves=12, fractional=fractional)
)
REGRESSORS = strategies.regression_trees(max_leaves=12)
RISKS = ["misclassification", "gini", "squared_error"]


class Step(NamedTuple):
    alpha: Fraction
    leaves: Fraction
    risk: Fraction
    tree: pt.Tree[Any]


class Model:
    """The extracted pruners, on puretree's trees. `driver.ml` describes the protocol."""

    def __init__(self, driver: subprocess.Popen[str]) -> None:
        self._driver = driver

    def prune(self, command: str, tree: pt.Tree[Any], *summary: Cost) -> pt.Tree[Any]:
        return with_shape(tree, self._ask(command, tree, summary).split())

    def sequence(self, tree: pt.Tree[Any], risk: Cost) -> list[Step]:
        steps = (step.split() for step in self._ask("sequence", tree, [risk]).split(";"))
        return [
            Step(from_bits(alpha), from_bits(leaves), from_bits(total), with_shape(tree, shape))
            for alpha, leaves, total, *shape in steps
        ]

    def _ask(self, command: str, tree: pt.Tree[Any], summary: Sequence[Cost]) -> str:
        words = [command]
        for path, node in pt.walk(tree):
            words += [str(len(node.children)), *(to_bits(field(path)) for field in summary)]
        assert self._driver.stdout is not None
        print(*words, file=self._driver.stdin, flush=True)
        answer: str = self._driver.stdout.readline()
        assert answer[:1].isdigit(), answer
        return answer


@pytest.fixture(scope="module")
def model(built: Path) -> Iterator[Model]:
    pipe = subprocess.PIPE
    with subprocess.Popen(built / "driver", stdin=pipe, stdout=pipe, text=True) as driver:
        yield Model(driver)


def to_bits(number: Fraction) -> str:
    return f"{number.numerator:b}/{number.denominator:b}"


def from_bits(word: str) -> Fraction:
    above, below = word.split("/")
    return Fraction(int(above, 2), int(below, 2))


def with_shape(tree: pt.Tree[Any], shape: Sequence[str]) -> pt.Tree[Any]:
    """Return the pruning whose nodes, in pre-order, have these numbers of children."""
    arities = map(int, shape)

    def rebuild(node: pt.Node[Any]) -> pt.Node[Any]:
        if next(arities) == 0:
            return pt.Leaf(summary=node.summary)
        return pt.with_children(node, tuple(rebuild(child) for child in node.children))

    return pt.Tree(root=rebuild(tree.root), schema=tree.schema)


# What a node costs, in exact arithmetic.


def weight(tree: pt.Tree[Any], path: pt.NodePath) -> Fraction:
    return Fraction(pt.node_at(tree, path).summary.weight)


def errors(tree: pt.Tree[Any], path: pt.NodePath) -> Fraction:
    counts = pt.node_at(tree, path).summary
    by_class = zip(tree.schema.classes, counts.weights, strict=True)
    return sum((Fraction(w) for label, w in by_class if label != counts.prediction), Fraction())


def unit_risk(tree: pt.Tree[Any], risk: str) -> Cost:
    def cost(path: pt.NodePath) -> Fraction:
        summary = pt.node_at(tree, path).summary
        if risk == "squared_error":
            return Fraction(summary.sse)
        if risk == "gini":
            weights = [Fraction(w) for w in summary.weights if w]
            return sum((w * (1 - w / sum(weights)) for w in weights), Fraction())
        return errors(tree, path)

    return lambda path: cost(path) / weight(tree, ())


def as_number(value: Any) -> float:
    if not isinstance(value, date):
        return float(value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    since_epoch = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return since_epoch / timedelta(microseconds=1)


def branch(node: pt.Node[Any], row: Row) -> int | None:
    """Return the child that `row` goes to, or None if it goes to all of them."""
    assert not isinstance(node, pt.Leaf)
    value = row[node.feature]
    if isinstance(node, pt.ThresholdSplit):
        number = math.nan if value is None else as_number(value)
        return node.missing if math.isnan(number) else int(number > node.threshold)
    groups = [[v] for v in node.values] if isinstance(node, pt.DiscreteSplit) else node.subsets
    return next((i for i, group in enumerate(groups) if value in group), node.missing)


def held_out_loss(
    tree: pt.Tree[Any], rows: Sequence[Row], labels: Sequence[Any]
) -> dict[pt.NodePath, Fraction]:
    losses: dict[pt.NodePath, Fraction] = defaultdict(Fraction)

    def send(row: Row, label: Any, path: pt.NodePath, share: Fraction) -> None:
        node = pt.node_at(tree, path)
        if isinstance(node.summary, pt.Moments):
            losses[path] += share * (Fraction(label) - Fraction(node.summary.prediction)) ** 2
        else:
            losses[path] += share * (label != node.summary.prediction)
        if not node.children:
            return
        if (chosen := branch(node, row)) is not None:
            send(row, label, (*path, chosen), share)
            return
        weights = [Fraction(child.summary.weight) for child in node.children]
        if not any(weights):  # Empty children all predict as their parent, so any shares will do.
            weights = [Fraction(1) for _ in weights]
        for i, child_weight in enumerate(weights):
            send(row, label, (*path, i), share * child_weight / sum(weights))

    for row, label in zip(rows, labels, strict=True):
        send(row, label, (), Fraction(1))
    return losses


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
