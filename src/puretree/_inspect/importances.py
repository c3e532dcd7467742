"""Which features a tree leans on."""

import math
from typing import Literal

from puretree._errors import require_choice
from puretree._predict.flat import flat_of
from puretree._prune.risks import node_risks, split_gains
from puretree._tree.nodes import Leaf
from puretree._tree.summaries import TIE
from puretree._tree.tree import Tree


def feature_importances(
    tree: Tree, *, criterion: Literal["gini", "entropy"] = "gini"
) -> dict[str, float]:
    """Return each feature's share of the impurity that the splits remove; all 0 if none is.

    Regression trees use squared error, whatever `criterion` is. Like any measure taken on
    training rows, it flatters features that offer many splits.

    >>> import puretree as pt
    >>> shares = pt.feature_importances(pt.id3(pt.datasets.fish()))
    >>> {name: round(share, 2) for name, share in shares.items()}
    {'no surfacing': 0.44, 'flippers': 0.56}
    """
    require_choice("criterion", criterion, ("gini", "entropy"))
    outline = flat_of(tree).outline
    risks = node_risks(outline, criterion if outline.classes else None)
    totals = {feature.name: 0.0 for feature in tree.schema.features}
    for node, gain, risk in zip(
        outline.nodes, split_gains(outline, risks).tolist(), risks.tolist(), strict=True
    ):
        if not isinstance(node, Leaf) and gain > risk * TIE:
            totals[node.feature] += gain
    whole = math.fsum(totals.values()) or 1.0
    return {name: total / whole for name, total in totals.items()}
