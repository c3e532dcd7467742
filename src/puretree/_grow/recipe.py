"""All that tells one builder from another."""

from typing import Literal

from attrs import frozen

from puretree._errors import require_count, require_number
from puretree._grow.kernels.fractional import SLACK
from puretree._tree.summaries import TIE


@frozen(kw_only=True)
class Recipe:
    """A configuration of the grower.

    `method` decides the form of splits, what missing values do and how a split is chosen.
    """

    method: Literal["cart", "id3", "textbook", "release8"]
    criterion: Literal["gini", "entropy", "squared_error"]
    median: bool = False
    max_depth: int | None = None
    min_split: float = 0
    min_leaf: float = 0
    min_gain: float | None = None
    min_impurity: float = 0

    def __attrs_post_init__(self) -> None:
        if self.max_depth is not None:
            require_count("max_depth", self.max_depth)
        if self.min_gain is not None:
            require_number("min_gain", self.min_gain)
        require_number("min_split", self.min_split)
        require_number("min_leaf", self.min_leaf)
        require_number("min_impurity", self.min_impurity)

    def lenient(self, limit: float) -> float:
        """Lower a limit on weight by as much as rounding could have taken from the weight."""
        return float(limit - SLACK if self.method == "release8" else limit * (1 - TIE))

    @property
    def lightest_split(self) -> float:
        return self.lenient(max(self.min_split, 2 * self.min_leaf))
