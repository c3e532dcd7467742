"""`prune_ebp` keeps, cuts and raises the same splits as the pruner extracted from the proofs.

The model leaves the rows and their estimate open, so this file supplies C4.5's.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pytest

import puretree as pt
from proofs.exact import Row, branch
from proofs.model import Model, numbering, pairs, to_bits, what_it_tests

SLACK = 1e-6
ALLOWANCE = 0.1 + SLACK


class Case(NamedTuple):
    row: Row
    label: int
    weight: float


def total_weight(cases: Sequence[Case]) -> float:
    return sum(case.weight for case in cases)


def upper_limit(n: float, errors: float, confidence: float) -> float:
    """Return the most errors that are plausible in a weight of `n`, given those seen."""
    if errors < 1:
        faultless = n * (1 - confidence ** (1 / n))
        return faultless + errors * (upper_limit(n, 1, confidence) - faultless)
    if errors + 0.5 >= n:
        return max(n, errors)
    rate, z = (errors + 0.5) / n, NormalDist().inv_cdf(1 - confidence)
    spread = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)


def leaf_estimate(cases: Sequence[Case], confidence: float) -> float:
    by_class: Counter[int] = Counter()
    for case in cases:
        by_class[case.label] += case.weight
    n = by_class.total()
    return upper_limit(n, n - max(by_class.values()), confidence) if cases else 0.0


def deal(split: pt.Node[Any], child: int, cases: Sequence[Case]) -> list[Case]:
    """Return a child's own cases, and its share of those that are blended."""
    taken = [(branch(split, case.row), case) for case in cases]
    own = [case for at, case in taken if at == child]
    known = total_weight([case for at, case in taken if at is not None])
    share = total_weight(own) / known if known else 1 / len(split.children)
    blended = [case._replace(weight=case.weight * share) for at, case in taken if at is None]
    return own + blended if share else own


def in_small_units(*figures: float) -> str:
    """Write whole numbers of a unit far below the slack. The model adds fractions slowly."""
    return " ".join(to_bits(Fraction(round(figure * 1e12))) for figure in figures)


def pruned_by_the_model(
    model: Model, tree: pt.Tree[Any], cases: list[Case], confidence: float, raising: bool
) -> list[tuple[Any, ...]]:
    """Return the tests of the pruned tree, in pre-order."""
    numbers, nodes = numbering(tree), [node for _, node in pt.walk(tree)]

    @cache
    def dealt(steps: tuple[tuple[int, int], ...]) -> list[Case]:
        if not steps:
            return cases
        node, child = steps[-1]
        return deal(nodes[node], child, dealt(steps[:-1]))

    def measure(steps: tuple[tuple[int, int], ...]) -> str:
        return in_small_units(total_weight(dealt(steps)), leaf_estimate(dealt(steps), confidence))

    command = f"ebp {'raise' if raising else 'plain'} {in_small_units(ALLOWANCE, SLACK)}"
    answer = model.ask(command, tree, lambda path: str(numbers[path]), measure)
    return [what_it_tests(nodes[number]) if arity else () for arity, number in pairs(answer)]


def noisy_cases(seed: int) -> list[Case]:
    """Draw a table whose trees overfit. Its few weights make siblings tie."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [2, 3, 4, 5, 9], (40, 5))
    labels = (X[:, 1] + (X[:, 2] > 1) + (X[:, 4] > 3) + (rng.random(40) < 0.2)) % 3
    cells = np.where(rng.random(X.shape) < seed % 3 * 0.1, None, X).tolist()
    weights = rng.choice([0.5, 1, 3] if seed % 2 else [1.0], 40)
    rows = [dict(zip("abcde", row, strict=True)) for row in cells]
    return list(map(Case, rows, labels.tolist(), weights.tolist()))


@pytest.mark.parametrize("builder", [pt.id3, pt.c45, pt.cart])
def test_prune_ebp_matches_the_model(
    model: Model, builder: Callable[[pt.Dataset], pt.Tree[pt.ClassCounts]]
) -> None:
    raisings = 0
    for seed in range(100):
        cases, confidence = noisy_cases(seed), (0.1, 0.25, 0.4, 0.5)[seed // 6 % 4]
        rows, labels, weights = map(list, zip(*cases, strict=True))
        data = pt.dataset(rows, labels, weights=weights, categorical=["b", "c", "d"])
        tree, found = builder(data), {}
        for raising in (False, True):
            pruned = pt.prune_ebp(tree, data, confidence=confidence, raising=raising)
            found[raising] = [what_it_tests(node) for _, node in pt.walk(pruned)]
            assert found[raising] == pruned_by_the_model(model, tree, cases, confidence, raising)
        raisings += found[True] != found[False]
    assert raisings >= 5
