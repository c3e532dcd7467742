"""How a tree shows itself in a notebook: nested `<details>`, with no script and no network."""

from html import escape

from puretree._show.labelled import Labelled, depth_showing, labelled, word_hidden
from puretree._show.palette import palette
from puretree._tree.nodes import Leaf
from puretree._tree.tree import Tree
from puretree._tree.wording import word_outcome

_MOST_NODES = 1000
_MOST_DEPTH = 40  # Browsers stop nesting elements at a few hundred.
_OPEN_NODES = 40

_STYLE = (
    "<style>.puretree{font:13px/1.9 system-ui,sans-serif;text-align:left;overflow-x:auto}"
    ".puretree details>details,.puretree details>div{margin-left:.3em;padding-left:1.1em;"
    "border-left:1px solid #9996}"
    ".puretree summary{cursor:pointer;display:list-item}"
    ".puretree details>div{padding-left:2.15em}"
    ".puretree span{color:#111;padding:.1em .5em;margin-left:.3em;border-radius:.6em;"
    "white-space:nowrap}"
    ".puretree i{opacity:.7}</style>"
)


def to_html(tree: Tree) -> str:
    root, schema = tree.root, tree.schema
    colour = palette(root, schema)
    max_depth = max(depth_showing(root, _MOST_NODES, _MOST_DEPTH), 1)
    open_depth = max(depth_showing(root, _OPEN_NODES, _MOST_DEPTH), 1)

    def line(item: Labelled) -> str:
        summary = item.node.summary
        outcome = (
            f'<span style="background:{colour(summary)}">{escape(word_outcome(summary))}</span>'
        )
        hidden = f" <i>… {word_hidden(item.node)}</i>" if item.is_cut_off else ""
        return f"{escape(item.heading)} {outcome}{hidden}"

    parts, nesting = [], 0
    for number, item in enumerate(labelled(root, schema, max_depth, most_levels=12)):
        parts.append("</details>" * (nesting - item.depth))
        nesting = item.depth
        if number == _MOST_NODES:  # Only a root with this many children gets here.
            parts.append(
                f"<div><i>… {len(root.children) - item.position:,} branches hidden</i></div>"
            )
            break
        if isinstance(item.node, Leaf) or item.is_cut_off:
            parts.append(f"<div>{line(item)}</div>")
        else:
            parts.append(
                f"<details{' open' * (item.depth < open_depth)}><summary>{line(item)}</summary>"
            )
            nesting += 1
    return f'<div class="puretree">{_STYLE}{"".join(parts)}{"</details>" * nesting}</div>'
