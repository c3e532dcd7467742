"""A tree as flat records of JSON values: what the saved format and graphs both hold."""

import math
from typing import Any, TypeAlias, assert_never

from puretree._store.scalars import write_scalar
from puretree._tree.nodes import (
    BinarySubsetSplit,
    DiscreteSplit,
    Leaf,
    Node,
    ThresholdSplit,
    descend,
)
from puretree._tree.schema import Feature, Schema
from puretree._tree.summaries import ClassCounts, Summary
from puretree._tree.tree import Tree
from puretree._tree.validity import require_valid

FORMAT = "puretree"
VERSION = 1

Record: TypeAlias = dict[str, Any]


def write_document(tree: Tree) -> Record:
    """Return the whole tree. Nodes are in pre-order, and name their children by position."""
    require_valid(tree, "The tree is not valid, so it could not be read back")
    nodes: list[Record] = []
    for number, (_, _, parent, node) in enumerate(descend(tree.root)):
        nodes.append(_write_node(node))
        if number:
            nodes[parent]["children"].append(number)
    return {
        "format": FORMAT,
        "version": VERSION,
        "schema": _write_schema(tree.schema),
        "nodes": nodes,
    }


def _write_schema(schema: Schema) -> Record:
    return {
        "target": schema.target,
        "classes": [write_scalar(label) for label in schema.classes],
        "features": [_write_feature(feature) for feature in schema.features],
    }


def _write_feature(feature: Feature) -> Record:
    return {
        "name": feature.name,
        "kind": feature.kind,
        "levels": [write_scalar(level) for level in feature.levels],
        "time_zone": feature.time_zone,
        "has_missing": feature.has_missing,
    }


def _write_summary(summary: Summary) -> Record:
    if isinstance(summary, ClassCounts):
        return {
            "prediction": write_scalar(summary.prediction),
            "weights": list(map(float, summary.weights)),
        }
    return {name: float(getattr(summary, name)) for name in ("prediction", "weight", "mean", "sse")}


def _write_node(node: Node) -> Record:
    test: Record
    match node:
        case Leaf():
            return {"kind": "leaf", **_write_summary(node.summary)}
        case ThresholdSplit(threshold=threshold, gap=gap):
            kind = "threshold"
            test = {
                "threshold": "inf" if threshold == math.inf else threshold,
                "gap": gap and list(map(float, gap)),
            }
        case DiscreteSplit():
            kind, test = "discrete", {"values": [write_scalar(value) for value in node.values]}
        case BinarySubsetSplit():
            kind, test = (
                "subsets",
                {"subsets": [list(map(write_scalar, group)) for group in node.subsets]},
            )
        case _:
            assert_never(node)
    missing = None if node.missing is None else int(node.missing)
    return {
        "kind": kind,
        "feature": node.feature,
        **test,
        "missing": missing,
        "children": [],
        **_write_summary(node.summary),
    }
