"""The nodes that a view of a tree shows, each with the wording of the branch that leads to it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from puretree._errors import require_count
from puretree._tree.nodes import Leaf, Node, descend, level_order
from puretree._tree.schema import Schema, features_by_name
from puretree._tree.wording import word_branches, word_label


class Labelled(NamedTuple):
    node: Node
    depth: int
    parent: int  # In pre-order; -1 for the root.
    position: int
    is_last: bool
    feature: str  # What the parent tests, and
    test: str  # how this branch reads. At the root they are the target's name and nothing.
    is_cut_off: bool
    blended_share: float  # Of the missing values, if training had any and the parent shares them.

    @property
    def heading(self) -> str:
        return f"{self.feature} {self.test}" if self.depth else self.feature


def labelled(
    root: Node, schema: Schema, max_depth: int | None = None, most_levels: int | None = None
) -> Iterator[Labelled]:
    """Yield the nodes down to `max_depth` in pre-order."""
    if max_depth is not None:
        require_count("max_depth", max_depth)
    features = features_by_name(schema)
    splits = {-1: (word_label(schema.target), [""], math.inf)}
    for number, (depth, position, parent, node) in enumerate(descend(root, max_depth)):
        name, tests, blended_weight = splits[parent]
        is_last, is_cut_off = position == len(tests) - 1, depth == max_depth and bool(node.children)
        share = node.summary.weight / blended_weight
        yield Labelled(
            node, depth, parent, position, is_last, name, tests[position], is_cut_off, share
        )
        if not (isinstance(node, Leaf) or is_cut_off):
            feature = features[node.feature]
            blends = feature.has_missing and node.missing is None and node.summary.weight
            worded = word_branches(node, feature, most=most_levels)
            splits[number] = word_label(node.feature), worded, blends or math.inf


def depth_showing(root: Node, most_nodes: int, most_depth: int) -> int:
    """Return the greatest depth, up to `most_depth`, that shows at most `most_nodes` nodes."""
    level, shown = [root], 1
    for depth in range(most_depth):
        level = [child for node in level for child in node.children]
        shown += len(level)
        if shown > most_nodes:
            return depth
    return most_depth


def word_hidden(node: Node) -> str:
    """Word what lies under a node at which a view stops."""
    return f"{sum(isinstance(below, Leaf) for below in level_order(node)):,} leaves hidden"
