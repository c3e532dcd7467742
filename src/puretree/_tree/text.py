"""A tree as indented text."""

from puretree._tree.labelled import labelled, word_hidden
from puretree._tree.nodes import Node
from puretree._tree.schema import Schema
from puretree._tree.wording import one_line, word_outcome

_MOST_INDENTS = 40  # Below this depth lines give their depth, so the text stays linear in size.


def as_text(root: Node, schema: Schema, max_depth: int | None = None) -> str:
    lines: list[str] = []
    rails: list[str] = []
    for item in labelled(root, schema, max_depth):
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
