"""A tree as rules."""

from collections.abc import Mapping
from typing import Any, Generic, final

from attrs import frozen

from puretree._tree.conditions import Condition, all_hold, leaf_boxes, word_conditions
from puretree._tree.nodes import NodePath
from puretree._tree.summaries import ClassCounts, S
from puretree._tree.tree import Tree, require_tree
from puretree._tree.wording import confidence, one_line, word_outcome


@final
@frozen(kw_only=True)
class Rule(Generic[S]):
    """The leaf at `path`, and what a row must be to reach it: one condition for each feature."""

    path: NodePath
    conditions: tuple[Condition, ...]
    summary: S

    @property
    def prediction(self) -> Any:
        """The leaf's label or number."""
        return self.summary.prediction

    @property
    def weight(self) -> float:
        """The training weight that the rule covers."""
        return self.summary.weight

    @property
    def confidence(self) -> float | None:
        """The share of that weight in the predicted class (0 if empty); `None` for regression."""
        return confidence(self.summary) if isinstance(self.summary, ClassCounts) else None

    def matches(self, row: Mapping[Any, Any]) -> bool:
        """Say whether the whole row reaches this leaf. A blended row matches no rule."""
        return all_hold(self.conditions, row)

    def __str__(self) -> str:
        return f"{word_conditions(self.conditions)}: {one_line(word_outcome(self.summary))}"


def to_rules(tree: Tree[S]) -> tuple[Rule[S], ...]:
    r"""Return a rule for each leaf, from left to right.

    >>> import puretree as pt
    >>> print(*pt.to_rules(pt.cart(pt.dataset({"age": [30, 31, 45, 46]}, list("abba")))), sep="\n")
    if age <= 30: a (100% of 1)
    if 30 < age <= 45: b (100% of 2)
    if age > 45: a (100% of 1)
    """
    require_tree(tree)
    return tuple(
        Rule(path=tuple(path), conditions=tuple(box.values()), summary=leaf.summary)
        for path, leaf, box in leaf_boxes(tree)
    )
