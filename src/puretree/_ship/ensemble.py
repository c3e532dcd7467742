"""Trees as the attributes of ONNX-ML's TreeEnsemble operator, which knows only binary tests."""

import math
from typing import Any, NamedTuple

import numpy as np

from puretree._arrays import Ints
from puretree._tree.conversion import listed_levels
from puretree._tree.schema import Schema
from puretree._tree.table import LEAF, THRESHOLD, NodeTable

_BRANCH_LEQ, _BRANCH_MEMBER = 0, 6


class _Branch(NamedTuple):
    position: int  # Among the leaves, or among the tests.
    is_leaf: bool


class _Test(NamedTuple):
    column: int
    true: _Branch
    false: _Branch
    threshold: float = 0.0
    missing_is_true: bool = False
    members: tuple[int, ...] = ()  # The codes of levels. Without any, it tests the threshold.


def ensemble_attributes(tables: list[NodeTable], schema: Schema, columns: Ints) -> dict[str, Any]:
    """Describe an ensemble whose target `i` is the position of a row's leaf among tree `i`'s.

    A leaf of the operator holds just one number, so the answers are looked up afterwards.
    `columns[feature]` is the input column of a tested feature.
    """
    codes = [tuple(range(len(feature.levels))) for feature in schema.features]
    tests: list[_Test] = []
    roots: list[int] = []
    leaves: list[tuple[int, int]] = []  # A tree, and a position in it.
    for tree, table in enumerate(tables):
        first, nodes = len(leaves), np.flatnonzero(table.is_leaf).tolist()
        leaves += [(tree, position) for position in range(len(nodes))]
        branches = {node: _Branch(first + i, True) for i, node in enumerate(nodes)}
        for node in np.flatnonzero(table.kinds != LEAF)[::-1].tolist():
            feature = table.features[node]
            branches[node] = _split(
                table, node, int(columns[feature]), codes[feature], branches, tests
            )
        root = branches[0]
        if root.is_leaf:  # The specification's form for a tree of one node.
            tests.append(_Test(0, root, root))
        elif tests[-1].true.position == tests[-1].false.position:
            # onnxruntime takes such a root for that form, so its leaf gets another position.
            side = "true" if tests[-1].true.is_leaf else "false"
            leaves.append(leaves[tests[-1].true.position])
            tests[-1] = tests[-1]._replace(**{side: _Branch(len(leaves) - 1, True)})
        roots.append(len(tests) - 1)
    members = [code for test in tests if test.members for code in (*test.members, math.nan)]
    return {
        "n_targets": len(tables),
        "tree_roots": roots,
        "leaf_targetids": [tree for tree, _ in leaves],
        "leaf_weights": np.array([position for _, position in leaves], np.float64),
        "nodes_featureids": [test.column for test in tests],
        "nodes_modes": np.array(
            [_BRANCH_MEMBER if x.members else _BRANCH_LEQ for x in tests], np.uint8
        ),
        "nodes_splits": np.array([test.threshold for test in tests]),
        "nodes_missing_value_tracks_true": [int(test.missing_is_true) for test in tests],
        "nodes_truenodeids": [test.true.position for test in tests],
        "nodes_trueleafs": [int(test.true.is_leaf) for test in tests],
        "nodes_falsenodeids": [test.false.position for test in tests],
        "nodes_falseleafs": [int(test.false.is_leaf) for test in tests],
    } | ({"membership_values": np.array(members)} if members else {})


def _split(
    table: NodeTable,
    node: int,
    column: int,
    codes: tuple[int, ...],
    branches: dict[int, _Branch],
    tests: list[_Test],
) -> _Branch:
    """Append the tests of a split whose children have `branches`, and return the first to run."""
    children, default = table.children(node), int(table.missing[node])
    if table.kinds[node] == THRESHOLD:
        (left, right), threshold = children, float(table.thresholds[node])
        tests.append(_Test(column, branches[left], branches[right], threshold, default == left))
        return _Branch(len(tests) - 1, False)
    rest = branches[default]
    for child, group in zip(children, listed_levels(table, node, codes), strict=True):
        if child != default and group:
            tests.append(_Test(column, branches[child], rest, members=group))
            rest = _Branch(len(tests) - 1, False)
    return rest
