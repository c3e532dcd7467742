"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984)."""

import bisect
import heapq
from typing import Generic, final

import numpy as np
from attrs import field, frozen

from puretree._arrays import Floats, Ints
from puretree._errors import require_number
from puretree._predict.flat import flat_of
from puretree._prune.risks import Risk, node_risks, split_gains
from puretree._tree.outline import Outline
from puretree._tree.summaries import TIE, S
from puretree._tree.tree import Tree, with_root

_NO_GAIN = 1e-12  # Of a node's risk: a gain this small is rounding.


@frozen(eq=False)
class Ladder(Generic[S]):
    """A whole sequence, in linear space. Every decision about ties is made once, here."""

    tree: Tree[S]
    cut_at: Ints  # The first step at which each node is a leaf, or gone.
    alphas: list[float]
    leaves: list[int]
    risks: list[float]

    def tree_at(self, step: int) -> Tree[S]:
        return with_root(
            self.tree, flat_of(self.tree).outline.collapse((self.cut_at <= step).tolist())
        )

    def step_at(self, alpha: float) -> int:
        # Less than the tolerance that parts steps, so a step's own alpha finds that step.
        return bisect.bisect_right(self.alphas, alpha * (1 + TIE / 10)) - 1

    def steps(self) -> "tuple[CcpStep[S], ...]":
        figures = enumerate(zip(self.alphas, self.leaves, self.risks, strict=True))
        return tuple(
            CcpStep(alpha=alpha, leaves=leaves, risk=risk, ladder=self, position=position)
            for position, (alpha, leaves, risk) in figures
        )


@final
@frozen(kw_only=True)
class CcpStep(Generic[S]):
    """The best tree from `alpha` up to the next step's. Risk and alpha are per unit of weight.

    A step also serves as its own position, as in `selection.errors[selection.chosen]`.
    """

    alpha: float
    leaves: int
    risk: float
    _ladder: Ladder[S] = field(eq=False, repr=False, alias="ladder")
    _position: int = field(repr=False, alias="position")

    @property
    def tree(self) -> Tree[S]:
        """The pruned tree, built each time it is asked for."""
        return self._ladder.tree_at(self._position)

    def __index__(self) -> int:
        return self._position


def ccp_sequence(tree: Tree[S], *, risk: Risk | None = None) -> tuple[CcpStep[S], ...]:
    """Return the weakest-link sequence, from alpha 0 to the root. Equal links are cut together.

    `risk` is `"misclassification"` (the default, as in rpart), `"gini"` or `"entropy"` (as in
    scikit-learn), and for regression `"squared_error"`.

    >>> import puretree as pt
    >>> pt.ccp_sequence(pt.id3(pt.datasets.fish()))
    (CcpStep(alpha=0.0, leaves=3, risk=0.0), CcpStep(alpha=0.2, leaves=1, risk=0.4))
    """
    return ladder_of(tree, risk).steps()


def prune_ccp(tree: Tree[S], alpha: float, *, risk: Risk | None = None) -> Tree[S]:
    """Return the smallest pruning that minimises its risk plus `alpha` for each leaf.

    At the `alpha` of a step of `ccp_sequence`, it is exactly that step's tree.

    >>> import puretree as pt
    >>> [pt.leaf_count(pt.prune_ccp(pt.id3(pt.datasets.fish()), alpha)) for alpha in (0.19, 0.2)]
    [3, 1]
    """
    require_number("alpha", alpha)
    ladder = ladder_of(tree, risk)
    return ladder.tree_at(ladder.step_at(float(alpha)))


def ladder_of(tree: Tree[S], risk: Risk | None) -> Ladder[S]:
    outline = flat_of(tree).outline
    risks = node_risks(outline, risk)
    gains, weight = split_gains(outline, risks), outline.weights[0] or 1.0
    distinct, which = np.unique(
        _breaking_points(outline, risks, gains) / weight, return_inverse=True
    )
    alphas, step_of = [0.0], []
    for alpha in distinct.tolist():
        if alpha > alphas[-1] * (1 + TIE):
            alphas.append(alpha)
        step_of.append(len(alphas) - 1)
    cut_at = np.array(step_of, np.int64)[which]
    is_leaf = outline.arity == 0
    lost = np.cumsum(np.bincount(cut_at, np.where(is_leaf, 0, outline.arity - 1)))
    totals = risks[is_leaf].sum() + np.cumsum(np.bincount(cut_at, gains))
    leaves = (is_leaf.sum() - lost).astype(np.int64)
    return Ladder(tree, cut_at, alphas, leaves.tolist(), (totals / weight).tolist())


def _breaking_points(outline: Outline, risks: Floats, gains: Floats) -> Floats:
    """Return the price of a leaf at which each node becomes one, or is cut away above.

    A link is a group of splits that fall together, at their gain per leaf added. From the bottom
    up, a node's link takes in the links below that would outlast it, strongest first. Pouring the
    smaller heap into the larger keeps this near n log n.
    """
    first, arity, parents = (
        outline.first_child.tolist(),
        outline.arity.tolist(),
        outline.parents.tolist(),
    )
    own_gains, noise = gains.tolist(), (risks * _NO_GAIN).tolist()
    prices = [0.0] * len(arity)
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    splits = np.flatnonzero(outline.arity).tolist()
    for node in reversed(splits):
        links: list[tuple[float, float, int]] = []
        for child in range(first[node], first[node] + arity[node]):
            if arity[child]:
                smaller = heaps.pop(child)
                if len(smaller) > len(links):
                    smaller, links = links, smaller
                for link in smaller:
                    heapq.heappush(links, link)
        gain, added = (
            own_gains[node] if abs(own_gains[node]) > noise[node] else 0.0,
            arity[node] - 1,
        )
        while links and -links[0][0] > gain / added:
            _, more_gain, more_leaves = heapq.heappop(links)
            gain, added = gain + more_gain, added + more_leaves
        prices[node] = max(gain / added, 0.0)
        heapq.heappush(links, (-prices[node], gain, added))
        heaps[node] = links
    for node in splits[1:]:
        prices[node] = min(prices[node], prices[parents[node]])
    return np.array(prices)
