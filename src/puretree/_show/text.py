"""A tree as indented text."""

from puretree._show.labelled import labelled, word_hidden
from puretree._tree.tree import Tree, require_tree
from puretree._tree.wording import one_line, word_outcome

_MOST_INDENTS = 40  # Below this depth lines give their depth, so the text stays linear in size.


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
    lines: list[str] = []
    rails: list[str] = []
    for item in labelled(tree.root, tree.schema, max_depth):
        indent = ""
        if item.depth:
            del rails[item.depth - 1 :]
            indent = "".join(rails[:_MOST_INDENTS]) + ("└── " if item.is_last else "├── ")
            indent += f"[depth {item.depth}] " * (len(rails) > _MOST_INDENTS)
            rails.append("    " if item.is_last else "│   ")
        hidden = f" … {word_hidden(item.node)}" if item.is_cut_off else ""
        lines.append(
            indent + one_line(f"{item.heading}: {word_outcome(item.node.summary)}{hidden}")
        )
    return "\n".join(lines)
