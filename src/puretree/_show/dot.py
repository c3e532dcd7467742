"""A tree in Graphviz's DOT language."""

from html import escape
from typing import Any

from puretree._show.cards import HIGHLIGHT, INK, LINE, Card, cards
from puretree._tree.tree import Tree

_HEAD = f"""\
digraph tree {{
  graph [ordering=out, nodesep=0.25, ranksep=0.3, fontname="Helvetica"];
  node [shape=box, style="rounded,filled", color="{LINE}", fontcolor="{INK}",
        fontname="Helvetica", fontsize=12, margin="0.14,0.07"];
  edge [color="{LINE}", fontcolor="{INK}", fontname="Helvetica", fontsize=10, arrowsize=0.6];
"""


def to_dot(tree: Tree, *, max_depth: int | None = None, row: Any = None) -> str:
    """Return DOT source, down to `max_depth`, with the path of `row` highlighted.

    >>> import puretree as pt
    >>> pt.to_dot(pt.id3(pt.datasets.fish())).count("->")
    4
    """
    lines = []
    for number, card in enumerate(cards(tree, max_depth, row)):
        marked = f', color="{HIGHLIGHT}", penwidth=2.5' * card.is_on_path
        dashed = ', style="rounded,filled,dashed"' * card.is_cut_off
        lines.append(
            f'  {number} [label=<{_label(card)}>, fillcolor="{card.colour}"{dashed}{marked}];'
        )
        if number:
            lines.append(f"  {card.parent} -> {number} [label=< {_text(card.edge)} >{marked}];")
    return _HEAD + "\n".join(lines) + "\n}\n"


def _label(card: Card) -> str:
    rows = [
        f"<b>{_text(card.title)}</b>",
        f'<font point-size="9">{_text(card.details)}</font>',
    ]
    if not card.depth:
        rows.insert(0, f'<font point-size="9">{_text(card.edge)}</font>')
    cells = [f"<tr><td>{row}</td></tr>" for row in rows]
    if card.footer:
        cells.append(f'<hr/><tr><td><font point-size="11">{_text(card.footer)}</font></td></tr>')
    return (
        f'<table border="0" cellspacing="0" cellpadding="1" color="{LINE}">{"".join(cells)}</table>'
    )


def _text(text: str) -> str:
    r"""Escape for an HTML-like label, in which Graphviz still expands sequences such as `\N`."""
    return escape(text).replace("\\", "\\\\").replace("\n", "<br/>")
