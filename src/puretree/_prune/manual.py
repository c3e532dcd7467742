"""Pruning by hand, and merging subtrees that say one thing."""

from puretree._tree.editing import as_leaf, predicting, replace_at, with_children
from puretree._tree.nodes import Leaf, Node, NodePath
from puretree._tree.summaries import T
from puretree._tree.traversal import fold, node_at
from puretree._tree.tree import Tree, require_tree, with_root


def prune_at(tree: Tree[T], path: NodePath) -> Tree[T]:
    """Make the node at `path` a leaf.

    >>> import puretree as pt
    >>> pt.to_nested(pt.prune_at(pt.id3(pt.datasets.fish()), (1,)))
    {'no surfacing': {0: 'no', 1: 'yes'}}
    """
    return replace_at(tree, path, as_leaf(node_at(tree, path)))


def simplify(tree: Tree[T]) -> Tree[T]:
    """Merge every subtree whose leaves all predict the same.

    Rows that are not blended keep their labels, but probabilities change.

    >>> import puretree as pt
    >>> tree = pt.cart(pt.dataset({"x": [0, 0, 0, 1, 1, 1]}, list("aaaaab")))
    >>> pt.leaf_count(tree), pt.leaf_count(pt.simplify(tree))
    (2, 1)
    """
    require_tree(tree)

    def merge(node: Node[T], below: tuple[Node[T], ...]) -> Node[T]:
        labels = {child.summary.prediction for child in below}
        if len(labels) != 1 or any(child.children for child in below):
            return with_children(node, below)
        # The node's own prediction can differ from the label: by a tie, or by rounding.
        label = below[0].summary.prediction
        same = label == node.summary.prediction
        return Leaf(summary=node.summary if same else predicting(node.summary, label))

    return with_root(tree, fold(tree, merge))
