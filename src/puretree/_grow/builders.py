"""ID3, C4.5 and CART.

Every builder returns the unpruned tree, and takes `max_depth`, `progress` (show a bar) and
`threads` (all cores by default; the tree never depends on it). Sizes count weight.
"""

from typing import Literal, cast

from puretree._data.dataset import Dataset
from puretree._errors import require_choice
from puretree._grow.grower import grow
from puretree._grow.recipe import Recipe
from puretree._tree.editing import as_leaf, with_children
from puretree._tree.nodes import Node
from puretree._tree.summaries import ClassCounts, Moments
from puretree._tree.traversal import fold
from puretree._tree.tree import Tree, with_root

_NO_BETTER = 0.001  # Release 8 collapses a subtree that saves fewer errors than this.


def id3(
    data: Dataset,
    *,
    max_depth: int | None = None,
    min_split: float = 2,
    min_leaf: float = 1,
    min_gain: float | None = None,
    progress: bool = False,
    threads: int | None = None,
) -> Tree[ClassCounts]:
    """Grow a tree by information gain, with a branch for every level and midpoints for numbers.

    A row with a missing value goes down every branch, in fractions. A node splits if it weighs
    `min_split`, two children get `min_leaf` of known weight, and the gain in bits is above
    `min_gain`; `None` accepts zero gain, so XOR is learned.

    >>> import puretree as pt
    >>> pt.to_nested(pt.id3(pt.datasets.fish()))
    {'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}
    """
    recipe = Recipe(
        method="id3",
        criterion="entropy",
        max_depth=max_depth,
        min_split=min_split,
        min_leaf=min_leaf,
        min_gain=min_gain,
    )
    return cast(Tree[ClassCounts], grow(data, recipe, progress=progress, threads=threads))


def c45(
    data: Dataset,
    *,
    variant: Literal["release8", "textbook"] = "release8",
    max_depth: int | None = None,
    min_leaf: float | None = None,
    progress: bool = False,
    threads: int | None = None,
) -> Tree[ClassCounts]:
    """Grow a tree by gain ratio, among the splits of at least average gain.

    `"release8"` is Weka's `J48 -U`; follow it with `prune_ebp` for J48's default. `"textbook"` is
    `id3` with that choice, each number offering its midpoint of best gain ratio. `min_leaf`
    defaults to 2, and to 1 for the textbook.

    >>> import puretree as pt
    >>> pt.c45(pt.datasets.watermelon(), variant="textbook").root.feature
    '含糖率'
    """
    require_choice("variant", variant, ("release8", "textbook"))
    is_textbook = variant == "textbook"
    recipe = Recipe(
        method=variant,
        criterion="entropy",
        max_depth=max_depth,
        min_split=2 if is_textbook else 0,
        min_leaf=(1 if is_textbook else 2) if min_leaf is None else min_leaf,
    )
    tree = cast(Tree[ClassCounts], grow(data, recipe, progress=progress, threads=threads))
    return tree if is_textbook else with_root(tree, fold(tree, _collapse)[0])


def _collapse(
    node: Node[ClassCounts], below: tuple[tuple[Node[ClassCounts], float], ...]
) -> tuple[Node[ClassCounts], float]:
    """Return a node, as a leaf if its subtree saves no errors, and the errors of its old leaves."""
    own = node.summary.weight - max(node.summary.weights)
    if not below:
        return node, own
    children, errors = zip(*below, strict=True)
    total = sum(errors)
    return as_leaf(node) if total >= own - _NO_BETTER else with_children(node, children), total


def cart(
    data: Dataset,
    *,
    criterion: Literal["gini", "entropy"] = "gini",
    max_depth: int | None = None,
    min_split: float = 0,
    min_leaf: float = 0,
    min_gain: float | None = None,
    min_impurity: float = 0,
    progress: bool = False,
    threads: int | None = None,
) -> Tree[ClassCounts]:
    """Grow a binary classification tree, on midpoints and the best subsets of levels.

    Missing values go the way that scored best in training, else to the heavier child. A node
    splits if it weighs `min_split`, its impurity is above `min_impurity`, both children get
    `min_leaf`, and its impurity falls by more than `min_gain`; `None` accepts zero gain.

    >>> import puretree as pt
    >>> print(pt.to_text(pt.cart(pt.datasets.penguins(), max_depth=1)))
    species: Adelie (44% of 344)
    ├── flipper_length_mm <= 206 or missing: Adelie (70% of 215)
    └── flipper_length_mm > 206: Gentoo (95% of 129)
    """
    require_choice("criterion", criterion, ("gini", "entropy"))
    recipe = Recipe(
        method="cart",
        criterion=criterion,
        max_depth=max_depth,
        min_split=min_split,
        min_leaf=min_leaf,
        min_gain=min_gain,
        min_impurity=min_impurity,
    )
    return cast(Tree[ClassCounts], grow(data, recipe, progress=progress, threads=threads))


def cart_regression(
    data: Dataset,
    *,
    leaf: Literal["mean", "median"] = "mean",
    max_depth: int | None = None,
    min_split: float = 0,
    min_leaf: float = 0,
    min_gain: float | None = None,
    min_impurity: float = 0,
    progress: bool = False,
    threads: int | None = None,
) -> Tree[Moments]:
    """Grow a binary regression tree by squared error. The limits are `cart`'s, on the variance.

    `leaf` chooses what nodes predict; it does not change the splits.

    >>> import puretree as pt
    >>> data = pt.dataset({"x": [1, 2, 3, 4]}, [1.0, 2.0, 9.0, 50.0])
    >>> pt.predict_one(pt.cart_regression(data, leaf="median", max_depth=1), {"x": 0})
    2.0
    """
    require_choice("leaf", leaf, ("mean", "median"))
    recipe = Recipe(
        method="cart",
        criterion="squared_error",
        median=leaf == "median",
        max_depth=max_depth,
        min_split=min_split,
        min_leaf=min_leaf,
        min_gain=min_gain,
        min_impurity=min_impurity,
    )
    return cast(Tree[Moments], grow(data, recipe, progress=progress, threads=threads))
