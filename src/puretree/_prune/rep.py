"""Reduced-error pruning (Quinlan, 1987)."""

from typing import Literal

import numpy as np

from puretree._arrays import Floats
from puretree._data.dataset import Dataset, require_rows
from puretree._errors import require_choice
from puretree._predict.answers import true_answers
from puretree._predict.flat import flat_of
from puretree._tree.summaries import TIE, S
from puretree._tree.tree import Tree, with_root


def prune_rep(
    tree: Tree[S], validation: Dataset, *, on_tie: Literal["prune", "keep"] = "prune"
) -> Tree[S]:
    """Prune bottom-up wherever a leaf does as well on held-out rows.

    The loss is 0/1 or squared error, and a blended row is charged to each leaf by its share. The
    result is the smallest pruning of least loss. With `on_tie="keep"`, the textbooks' rule, only
    a strict gain prunes, so subtrees that no row reaches stay.

    >>> import puretree as pt
    >>> train, held_out = pt.datasets.penguins().split(0.3)
    >>> tree = pt.cart(train)
    >>> pt.score(pt.prune_rep(tree, held_out), held_out) >= pt.score(tree, held_out)
    True
    """
    require_choice("on_tie", on_tie, ("prune", "keep"))
    outline = flat_of(tree).outline
    losses = _losses_as_leaves(tree, validation).tolist()
    margin = 1 + TIE if on_tie == "prune" else 1 - TIE
    below, cut = [0.0] * len(losses), [False] * len(losses)
    arity, parents = outline.arity.tolist(), outline.parents.tolist()
    for node in reversed(range(len(losses))):
        own, bar = losses[node], below[node] * margin
        cut[node] = not arity[node] or own < bar or (own == bar and on_tie == "prune")
        if node:
            below[parents[node]] += own if cut[node] else below[node]
    return with_root(tree, outline.collapse(cut))


def _losses_as_leaves(tree: Tree, validation: Dataset) -> Floats:
    """Return the loss of each node on the rows that pass through it."""
    require_rows(validation)
    flat, truth = flat_of(tree), true_answers(tree, validation)
    outline = flat.outline
    losses = np.zeros(len(outline.nodes))
    for rows, nodes, shares in flat.arrivals(validation):
        weights, targets = validation.weights[rows] * shares, truth[rows]
        while len(nodes):  # Climb from the leaves to the root.
            if outline.classes:
                np.add.at(losses, nodes, weights * (outline.predicted[nodes] != targets))
            else:
                np.add.at(losses, nodes, weights * (outline.answers[nodes, 0] - targets) ** 2)
            on = nodes > 0
            nodes, weights, targets = outline.parents[nodes[on]], weights[on], targets[on]  # noqa: PLW2901
    return losses
