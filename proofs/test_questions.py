"""`restrict` and `reversals` give the same answers as the functions extracted from the proofs."""

import math
import struct
import sys
from collections.abc import Iterable, Iterator
from fractions import Fraction
from random import Random
from typing import Any

import pytest

import puretree as pt
from proofs.exact import as_number
from proofs.model import Model, numbering, pairs, to_bits, what_it_tests
from proofs.random_trees import FEATURES, random_tree, random_where

NAMES = list(FEATURES)


def code(name: str, value: Any) -> int:
    """Return the integer that stands for a known cell in the model."""
    feature = FEATURES[name]
    if feature.levels:
        return feature.levels.index(value)
    number = as_number(value)
    if feature.kind == "datetime" and math.isfinite(number):
        return math.floor(number)
    # Floats of one sign are in the order of their bits.
    rank: int = struct.unpack("q", struct.pack("d", abs(number)))[0]
    return -rank if number < 0 else rank


def write_list(items: Iterable[object]) -> str:
    words = list(map(str, items))
    return " ".join([str(len(words)), *words])


def write_range(name: str, low: Any, high: Any) -> str:
    levels, end = FEATURES[name].levels, code("x", sys.float_info.max)
    first, last = (0, len(levels) - 1) if levels else (-end, end)
    ends = first if low is None else code(name, low), last if high is None else code(name, high)
    return "range {:b} {:b}".format(*ends)


def write_box(where: dict[str, Any]) -> str:
    def pieces(name: str) -> list[str]:
        if name not in where:
            return ["missing", write_range(name, None, None)]
        if isinstance(wanted := where[name], tuple):
            return [write_range(name, *wanted)]
        cells = wanted if isinstance(wanted, set) else [wanted]
        return ["missing" if x is None else write_range(name, x, x) for x in cells]

    return write_list(write_list(pieces(name)) for name in NAMES)


def write_test(node: pt.Node[Any]) -> str:
    if isinstance(node, pt.Leaf):
        return "leaf"
    name = node.feature
    start = f"{NAMES.index(name)} {'blend' if node.missing is None else node.missing}"
    if isinstance(node, pt.ThresholdSplit):
        return f"{start} cut {code(name, node.threshold):b}"
    groups = [[x] for x in node.values] if isinstance(node, pt.DiscreteSplit) else node.subsets
    listed = (f"{code(name, x):b} {child}" for child, group in enumerate(groups) for x in group)
    return f"{start} levels {write_list(listed)}"


def assert_same_nodes(
    found: pt.Node[Any], tree: pt.Tree[Any], answer: Iterator[str]
) -> pt.NodePath:
    """Read the model's next subtree, compare it with `found`, and return where it was in `tree`."""
    arity, number, missing = int(next(answer)), int(next(answer)), next(answer)
    path, old = list(pt.walk(tree))[number]
    assert len(found.children) == arity
    kept = [assert_same_nodes(child, tree, answer)[len(path)] for child in found.children]
    if isinstance(old, pt.Leaf):
        assert found == old
    elif arity == len(old.children):
        assert what_it_tests(found) == what_it_tests(old)
    else:
        assert isinstance(found, pt.DiscreteSplit)
        assert isinstance(old, pt.DiscreteSplit)
        assert (found.feature, found.values) == (old.feature, tuple(old.values[i] for i in kept))
        if old.missing in (None, *kept):  # Or else no row of `where` needs it.
            assert found.missing == (None if missing == "blend" else int(missing))
    return path


def restricted_by_the_model(model: Model, tree: pt.Tree[Any], where: dict[str, Any]) -> list[str]:
    numbers = numbering(tree)
    command = f"restrict {write_list(map(NAMES.index, where))} {write_box(where)}"
    return model.ask(
        command, tree, lambda path: f"{numbers[path]} {write_test(pt.node_at(tree, path))}"
    ).split()


def test_restrict_matches_the_model(model: Model) -> None:
    changed = 0
    for rng in map(Random, range(1000)):
        tree, where = random_tree(rng), random_where(rng)
        found = pt.restrict(tree, where)
        assert_same_nodes(found.root, tree, iter(restricted_by_the_model(model, tree, where)))
        changed += found != tree
    assert 200 < changed < 800


def reversed_in_the_model(
    model: Model, tree: pt.Tree[Any], name: str, direction: int, where: dict[str, Any]
) -> set[tuple[int, int]]:
    numbers = numbering(tree)

    def describe(path: pt.NodePath) -> str:
        node = pt.node_at(tree, path)
        value = direction * Fraction(node.summary.prediction)
        return f"{numbers[path]} {to_bits(value)} {write_test(node)}"

    command = f"reversals {NAMES.index(name)} {write_box(where)}"
    return set(pairs(model.ask(command, tree, describe)))


@pytest.mark.parametrize("name", ["x", "day", "grade"])
def test_reversals_match_the_model(model: Model, name: str) -> None:
    monotone = []
    for rng in map(Random, range(1000)):
        tree, where, direction = random_tree(rng), random_where(rng), rng.choice([1, -1])
        found = pt.reversals(tree, name, direction=direction, where=where, limit=None)
        expected = reversed_in_the_model(model, tree, name, direction, where)
        assert sorted(reversal.leaves for reversal in found) == sorted(expected)
        if any(name in what_it_tests(node) for _, node in pt.walk(tree)):
            monotone.append(not found)
    assert min(monotone.count(True), monotone.count(False)) > 50
