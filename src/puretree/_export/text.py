"""A tree as text."""

from puretree._tree.text import as_text
from puretree._tree.tree import Tree, require_tree


def to_text(tree: Tree, *, max_depth: int | None = None) -> str:
    """Return a line for each node: the test that leads to it, its prediction and its support.

    A cut is printed as the shortest number that parts the training values around it. `str(tree)`
    gives the same text.

    >>> import puretree as pt
    >>> print(pt.to_text(pt.id3(pt.datasets.fish())))
    fish: no (60% of 5)
    ├── no surfacing = 0: no (100% of 2)
    └── no surfacing = 1: yes (67% of 3)
        ├── flippers = 0: no (100% of 1)
        └── flippers = 1: yes (100% of 2)
    """
    require_tree(tree)
    return as_text(tree.root, tree.schema, max_depth)
