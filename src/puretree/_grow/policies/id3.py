"""ID3: a branch for each level, and the feature of greatest gain."""

import math

from puretree._arrays import Ints
from puretree._grow.kernels.layout import Lines, Node, Rules, Scratch, Search
from puretree._grow.policies.known import first_best, search_features
from puretree._grow.policies.policy import Usual
from puretree._jit import with_kernel_methods


@with_kernel_methods
class Id3(Usual):
    def demands(self, rules: Rules, whole: Search, known_weight: float) -> tuple[float, float]:
        """Return the least weight of a side, and the tolerance for ties."""
        return whole.min_weight, whole.tolerance

    def after_trying(self, search: Search, gain: float, cuts: int) -> float:
        return gain

    def choose(
        self,
        rules: Rules,
        search: Search,
        lines: Lines,
        features: Ints,
        node: Node,
        scratch: Scratch,
    ) -> int:
        search_features(rules, search, lines, scratch)
        return first_best(scratch.gains, search.tolerance, -math.inf)


ID3 = Id3(is_binary=False)
