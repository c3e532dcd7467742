"""What a node would cost as a leaf."""

from typing import Literal, TypeAlias

import numpy as np

from puretree._arrays import Floats
from puretree._criteria.measures import entropies, ginis
from puretree._errors import require_choice
from puretree._tree.outline import Outline

Risk: TypeAlias = Literal["misclassification", "gini", "entropy", "squared_error"]


def node_risks(outline: Outline, risk: Risk | None) -> Floats:
    """Return each node's risk as a total: its impurity or error rate, times its weight."""
    choices = ("misclassification", "gini", "entropy") if outline.classes else ("squared_error",)
    if risk is not None:
        require_choice("risk", risk, choices)
    if not outline.classes:
        return outline.figure("sse")
    counts = outline.figure("weights")
    if risk in ("gini", "entropy"):
        return outline.weights * (ginis if risk == "gini" else entropies)(counts)
    counts[np.arange(len(counts)), outline.predicted] = 0.0
    return np.asarray(counts.sum(axis=1))


def split_gains(outline: Outline, risks: Floats) -> Floats:
    """Return how much less risk each node's children have than it; 0 at a leaf."""
    below = np.bincount(outline.parents[1:], risks[1:], len(risks))
    return np.where(outline.arity > 0, risks - below, 0.0)
