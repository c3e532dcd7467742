"""C4.5's error-based pruning, with subtree raising (Quinlan, 1993)."""

import statistics

import numpy as np

from puretree._data.dataset import Dataset, require_rows
from puretree._data.matching import match_classes
from puretree._errors import BadValueError, brief, require_number
from puretree._grow.policies.release8 import SLACK
from puretree._jit import kernel, worth_compiling
from puretree._predict.flat import flat_of
from puretree._predict.old_routing import Routes
from puretree._prune.pouring import NO_ROOM, Pile, Sample, Seen, deal, leaf_estimate, pour
from puretree._tree.editing import as_leaf, with_children, with_summary
from puretree._tree.nodes import Node
from puretree._tree.summaries import ClassCounts, counted
from puretree._tree.tree import Tree, require_classifier, with_root

_ALLOWANCE = 0.1 + SLACK  # J48 takes a simpler tree that is worse by at most this many errors.


def prune_ebp(
    tree: Tree[ClassCounts], data: Dataset, *, confidence: float = 0.25, raising: bool = True
) -> Tree[ClassCounts]:
    """Prune on upper confidence limits of the errors on `data`, the tree's training rows.

    A lower `confidence`, at most 0.5, prunes more. With `raising`, a node may be replaced by its
    heaviest child's subtree, whose counts are then taken again. After `c45` this is J48's default.

    >>> import puretree as pt
    >>> data = pt.datasets.watermelon()
    >>> pt.leaf_count(pt.id3(data)), pt.leaf_count(pt.prune_ebp(pt.id3(data), data))
    (5, 5)
    """
    require_classifier(tree, "prune_ebp", "prune_ccp or prune_rep")
    require_number("confidence", confidence, 0, 0.5)
    if not confidence:
        raise BadValueError("confidence=0 must be above 0.")
    require_rows(data)
    pruning = _Pruning(tree, data, float(confidence))
    return with_root(tree, pruning.run(raising=raising))


class _Pruning:
    """A working copy of the routes, in which raising overwrites a node with its child."""

    def __init__(self, tree: Tree[ClassCounts], data: Dataset, confidence: float) -> None:
        flat = flat_of(tree)
        columns, length, _ = flat.encode(data)
        classes, ids = match_classes(data, tree.schema.classes), np.flatnonzero(data.weights)
        _require_training_rows(
            tree, np.bincount(classes + 1, data.weights, len(tree.schema.classes) + 1).tolist()
        )
        self.classes, self.nodes = tree.schema.classes, flat.outline.nodes.copy()
        count = len(self.nodes)
        self.routes = Routes(*(array.copy() for array in flat.routes))  # type: ignore[arg-type]
        z = -statistics.NormalDist().inv_cdf(confidence)
        self.sample = Sample(
            np.array(columns).reshape(len(columns), length), classes, confidence, z
        )
        starts, ends, sizes, self.stack = (np.zeros(count, np.int64) for _ in range(4))
        ends[0] = len(ids)
        self.pile = Pile(ids, data.weights[ids], np.empty_like(ids), starts, ends, np.empty(count))
        self.seen = Seen(sizes, np.zeros(count), np.zeros(count))
        self.counts = np.empty(len(self.classes))
        self.compiled = worth_compiling(
            len(ids) * count.bit_length() ** 2 + count * len(self.classes)
        )

    def run(self, *, raising: bool) -> Node[ClassCounts]:
        """Visit each node before its children, to deal their rows, and after them, to judge it."""
        # The pile is free from `top`; `raised` says that counts must be taken again.
        pending = [(0, int(self.pile.ends[0]), False, -1, True)]
        while pending:
            node, top, raised, parent, entering = pending.pop()
            if entering:
                self.weigh(node, parent, recount=raised)
                if children := self.children(node):
                    while not kernel(deal, self.compiled)(
                        self.routes, self.sample, self.pile, node, top
                    ):
                        self.enlarge()
                    pending.append((node, top, raised, parent, False))
                    top = int(self.pile.ends[children[-1]])
                    pending += [(child, top, raised, node, True) for child in children]
            elif self.judge(node, top, raising=raising):
                pending.append((node, top, True, parent, True))
        return self.nodes[0]

    def children(self, node: int) -> range:
        first = int(self.routes.first_child[node])
        return range(first, first + int(self.routes.arity[node]))

    def weigh(self, node: int, parent: int, *, recount: bool) -> None:
        """Note a node's rows, and its estimate as a leaf."""
        pile, seen = self.pile, self.seen
        seen.estimates[node] = kernel(leaf_estimate, self.compiled)(
            self.sample, pile, node, self.counts
        )
        seen.sizes[node], seen.weights[node] = (
            pile.ends[node] - pile.starts[node],
            self.counts.sum(),
        )
        if recount:
            summary = counted(self.counts.tolist(), self.classes)
            if not seen.weights[node]:
                summary = ClassCounts(
                    prediction=self.nodes[parent].summary.prediction, weights=summary.weights
                )
            self.nodes[node] = with_summary(self.nodes[node], summary)

    def judge(self, node: int, top: int, *, raising: bool) -> bool:
        """Keep a split, make it a leaf, or raise a child. Say whether to prune it again."""
        children, seen = self.children(node), self.seen
        as_it_is = seen.estimates[children.start : children.stop].sum()
        weights = seen.weights[children.start : children.stop]
        heaviest = children[np.flatnonzero(weights >= weights.max() - SLACK)[-1]]
        # A leaf that is raised is the node as a leaf, which is considered anyway.
        if_raised = (
            self.poured(node, heaviest, top) if raising and self.routes.arity[heaviest] else np.inf
        )
        if seen.estimates[node] <= min(as_it_is, if_raised) + _ALLOWANCE:
            self.routes.arity[node] = 0
            self.nodes[node] = as_leaf(self.nodes[node])
        elif if_raised <= as_it_is + _ALLOWANCE:
            for figure in self.routes[:-2]:  # All but the lists of levels, which nodes point into.
                figure[node] = figure[heaviest]
            self.nodes[node] = self.nodes[heaviest]
            return True
        else:
            seen.estimates[node] = as_it_is
            self.nodes[node] = with_children(
                self.nodes[node], self.nodes[children.start : children.stop]
            )
        return False

    def poured(self, node: int, child: int, top: int) -> float:
        """Estimate the errors of a child's subtree on all the rows of `node`."""
        self.pile.starts[child], self.pile.ends[child] = (
            self.pile.starts[node],
            self.pile.ends[node],
        )
        run = kernel(pour, self.compiled)
        while (
            estimate := run(
                self.routes, self.sample, self.pile, self.seen, child, top, self.stack, self.counts
            )
        ) == NO_ROOM:
            self.enlarge()
        return estimate

    def enlarge(self) -> None:
        pile = self.pile
        ids, weights, branches = (
            np.tile(pile.ids, 2),
            np.tile(pile.weights, 2),
            np.tile(pile.branches, 2),
        )
        self.pile = pile._replace(ids=ids, weights=weights, branches=branches)


def _require_training_rows(tree: Tree[ClassCounts], found: list[float]) -> None:
    """Compare the weight of unknown classes, then of each class, with the root's."""
    expected = tree.root.summary.weights
    if not np.allclose(found, (0.0, *expected), rtol=1e-6, atol=0):
        raise BadValueError(
            f"prune_ebp needs the rows that the tree was grown on, whose classes weigh "
            f"{brief(expected)}; these weigh {brief(found[1:])}. For held-out rows use prune_rep."
        )
