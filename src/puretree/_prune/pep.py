"""Pessimistic error pruning (Quinlan, 1987)."""

import math
from typing import NamedTuple

from puretree._tree.editing import as_leaf, with_children
from puretree._tree.nodes import Node
from puretree._tree.schema import positions
from puretree._tree.summaries import TIE, ClassCounts, misclassified
from puretree._tree.traversal import fold
from puretree._tree.tree import Tree, require_classifier, with_root


class _Pruned(NamedTuple):
    node: Node[ClassCounts]
    charge: float  # The errors of the unpruned subtree's leaves, and a half for each.


def prune_pep(tree: Tree[ClassCounts]) -> Tree[ClassCounts]:
    """Prune from the root down, on training errors with a penalty of a half for each leaf.

    A subtree of weight N whose leaves are charged E becomes a leaf if that would be charged at
    most E + sqrt(E (N - E) / N). It needs no rows.

    >>> import puretree as pt
    >>> tree = pt.cart(pt.datasets.penguins())
    >>> pt.leaf_count(pt.prune_pep(tree)) < pt.leaf_count(tree)
    True
    """
    require_classifier(tree, "prune_pep", "prune_ccp or prune_rep")
    position = positions(tree.schema.classes)

    # Each node is judged on its unpruned subtree, so a fold gives what the top-down rule does.
    def judge(node: Node[ClassCounts], below: tuple[_Pruned, ...]) -> _Pruned:
        own = misclassified(node.summary, position) + 0.5
        if not below:
            return _Pruned(node, own)
        charge, weight = math.fsum(child.charge for child in below), node.summary.weight
        error = math.sqrt(charge * (weight - charge) / weight) if charge < weight else 0.0
        if own <= (charge + error) * (1 + TIE):
            return _Pruned(as_leaf(node), charge)
        return _Pruned(with_children(node, [child.node for child in below]), charge)

    return with_root(tree, fold(tree, judge).node)
