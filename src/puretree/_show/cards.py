"""What a picture of a tree says, whichever program draws it."""

import unicodedata
from typing import Any, NamedTuple

from puretree._inspect.explanation import explain
from puretree._show.labelled import Labelled, labelled, word_hidden
from puretree._show.palette import palette
from puretree._tree.nodes import Leaf, NodePath
from puretree._tree.summaries import ClassCounts
from puretree._tree.tree import Tree, require_tree
from puretree._tree.wording import (
    OR_MISSING,
    confidence,
    word_label,
    word_prediction,
    word_share,
)

INK, FAINT, LINE, HIGHLIGHT = "#1A1A1A", "#555555", "#9A9A9A", "#B2182B"

_MOST_LEVELS = 12
_EDGE_COLUMNS = 24


class Card(NamedTuple):
    """One node, in pre-order."""

    parent: int
    depth: int
    edge: str  # The branch that leads here.
    title: str
    details: str
    footer: str  # The feature tested next, or what is hidden.
    is_cut_off: bool
    colour: str
    is_on_path: bool


def cards(tree: Tree, max_depth: int | None, row: Any) -> list[Card]:
    require_tree(tree)
    colour, total = palette(tree.root, tree.schema), tree.root.summary.weight or 1.0
    visited = set()
    if row is not None:
        explanation = explain(tree, row)
        visited = {test.path for test in explanation.tests} | {x for x, _ in explanation.leaves}
    on_path: dict[int, NodePath] = {}
    result = []
    for number, item in enumerate(labelled(tree.root, tree.schema, max_depth, _MOST_LEVELS)):
        if not number or item.parent in on_path:
            path = (*on_path[item.parent], item.position) if number else ()
            on_path |= {number: path} if path in visited else {}
        summary = item.node.summary
        details = f"{word_share(summary.weight / total)} of data" if summary.weight else "no rows"
        if isinstance(summary, ClassCounts) and summary.weight:
            details = f"prob. {confidence(summary):.2f}\n{details}"
        card = Card(
            parent=item.parent,
            depth=item.depth,
            edge=_edge(item) if number else item.feature,
            title=word_prediction(summary),
            details=details,
            footer=_footer(item),
            is_cut_off=item.is_cut_off,
            colour=colour(summary),
            is_on_path=number in on_path,
        )
        result.append(card)
    return result


def _footer(item: Labelled) -> str:
    if isinstance(item.node, Leaf):
        return ""
    return f"… {word_hidden(item.node)}" if item.is_cut_off else word_label(item.node.feature)


def _edge(item: Labelled) -> str:
    """Shorten a test for an edge, where the levels alone say enough, and break it between them."""
    bare = item.test.removesuffix(OR_MISSING)
    if bare.startswith("in {"):
        lines = [""]
        for level in bare[4:-1].split(", "):
            if lines[-1] and _columns(lines[-1] + level) > _EDGE_COLUMNS:
                lines.append("")
            lines[-1] += level + ", "
        text = "\n".join(line.rstrip() for line in lines).removesuffix(",")
    else:
        text = "≤" + bare[2:] if bare.startswith("<= ") else bare.removeprefix("= ")
    if item.blended_share:
        return f"{text}\n+ {word_share(item.blended_share)} of missing"
    return text if bare == item.test else f"{text}\n{OR_MISSING.strip()}"


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
