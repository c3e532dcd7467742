"""A tree's nodes numbered level by level, with their summaries as arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Generic

import numpy as np

from puretree._arrays import Floats, Ints, offsets
from puretree._tree.editing import as_leaf, with_children
from puretree._tree.nodes import Node, level_order
from puretree._tree.schema import positions
from puretree._tree.summaries import S


class Outline(Generic[S]):
    """Parents come before their children, and siblings are consecutive. The root's parent is -1."""

    def __init__(self, root: Node[S], classes: tuple[Any, ...]) -> None:
        self.classes = classes
        self.nodes = level_order(root)
        self.arity: Ints = np.array([len(node.children) for node in self.nodes], np.int64)
        self.first_child: Ints = offsets(self.arity)[:-1] + 1
        self.parents: Ints = np.append(-1, np.repeat(np.arange(len(self.nodes)), self.arity))

    def figure(self, name: str) -> Floats:
        """Collect one field of every summary."""
        return np.array([getattr(node.summary, name) for node in self.nodes], np.float64)

    @cached_property
    def weights(self) -> Floats:
        return self.figure("weight")

    @cached_property
    def predicted(self) -> Ints:
        """Each node's prediction, as a position among the classes."""
        position = positions(self.classes)
        return np.array([position[node.summary.prediction] for node in self.nodes], np.int64)

    @cached_property
    def shares(self) -> Floats:
        """The part of a blended row at its parent that each node gets."""
        parents, weights = self.parents[1:], self.weights[1:]
        family = np.bincount(parents, weights)[parents]
        return np.append(
            1.0, np.divide(weights, family, out=1 / self.arity[parents], where=family > 0)
        )

    @cached_property
    def answers(self) -> Floats:
        """What blending adds up: each node's probabilities, or its prediction alone."""
        if not self.classes:
            return self.figure("prediction")[:, None]
        answers = self.figure("weights") / np.where(self.weights > 0, self.weights, 1.0)[:, None]
        for empty in np.flatnonzero(self.weights[1:] == 0).tolist():
            answers[empty + 1] = answers[self.parents[empty + 1]]
        return answers

    def collapse(self, cut: Sequence[bool]) -> Node[S]:
        """Return the root, with the nodes marked in `cut` made leaves."""
        first, arity = self.first_child.tolist(), self.arity.tolist()
        kept = [0]
        for number in kept:
            if not cut[number]:
                kept += range(first[number], first[number] + arity[number])
        nodes = self.nodes.copy()
        for number in reversed(kept):
            if arity[number]:
                node, children = nodes[number], nodes[first[number] : first[number] + arity[number]]
                nodes[number] = as_leaf(node) if cut[number] else with_children(node, children)
        return nodes[0]
