"""Pictures with matplotlib, which is imported only when one is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from puretree._errors import needs_extra, require_count, require_type, warn
from puretree._fit.selection import Selection
from puretree._show.cards import cards
from puretree._show.palette import HIGHLIGHT, LINE, Palette
from puretree._show.visible import depth_showing, visible_nodes
from puretree._tree.traversal import depth
from puretree._tree.tree import Tree, classifies, require_tree
from puretree._tree.wording import Wording

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NODES, _MOST_DEPTH = 600, 30
_MOST_BARS = 60
_BLUE = "#0072B2"


def plot(
    tree: Tree, *, max_depth: int | None = None, row: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the tree down to `max_depth`, with the path of `row` highlighted, and return the Axes.

    A new figure is sized to the tree; on your own `ax` the text is scaled to fit. Past 600 nodes
    or 30 levels the rest is hidden, with a warning, unless you give `max_depth`.

    >>> import puretree as pt
    >>> ax = pt.plot(pt.prune_pep(pt.cart(pt.datasets.penguins())))
    >>> "flipper_length_mm" in [text.get_text() for text in ax.texts]
    True
    """
    with needs_extra("plot", "matplotlib"):
        from puretree._show.drawing import Drawing
    require_tree(tree)
    if max_depth is None:
        max_depth = depth_showing(tree, _MOST_NODES, _MOST_DEPTH)
        if max_depth < depth(tree):
            warn(
                f"The tree is too large to draw whole, so it is shown to depth {max_depth}. "
                "Prune it, or pass max_depth."
            )
    require_count("max_depth", max_depth)
    return Drawing(
        cards(
            tree,
            visible_nodes(tree, max_depth, None),
            Wording(tree),
            Palette(tree),
            row=row,
            show=None,
        )
    ).draw(ax)


def plot_selection(selection: Selection, *, ax: Axes | None = None) -> Axes:
    """Draw cross-validated error against tree size, with the choice marked, and return the Axes.

    Bars are one standard error; the dotted line is the limit of the 1-SE rule.

    >>> import puretree as pt
    >>> pt.plot_selection(pt.select_ccp(pt.cart, pt.datasets.penguins())).get_xlabel()
    'leaves'
    """
    with needs_extra("plot", "matplotlib"):
        from matplotlib import pyplot, ticker
    require_type("selection", selection, Selection, "Make one with select_ccp.")
    if ax is None:
        ax = pyplot.figure(figsize=(6.4, 4), layout="constrained").add_subplot()
    sizes, chosen = [step.leaves for step in selection.steps], selection.chosen
    errors, spreads = selection.errors, selection.standard_errors
    is_crowded = len(sizes) > _MOST_BARS
    ax.errorbar(
        sizes,
        errors,
        spreads,
        fmt="-" if is_crowded else "o-",
        color=_BLUE,
        ecolor=_BLUE + ("22" if is_crowded else "88"),
        markersize=4,
        capsize=0 if is_crowded else 2.5,
        label="cross-validated error ± 1 SE",
    )
    best = min(reversed(range(len(errors))), key=errors.__getitem__)
    ax.axhline(errors[best] + spreads[best], color=LINE, linestyle=":", label="least error + 1 SE")
    label = f"chosen: {chosen.leaves:,} {'leaf' if chosen.leaves == 1 else 'leaves'}"
    ax.plot(
        chosen.leaves,
        errors[chosen],
        "o",
        markersize=11,
        mfc="none",
        mec=HIGHLIGHT,
        mew=2,
        label=label,
        zorder=3,
    )
    if sizes[0] > 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if sizes[0] < 2000 else (1,)))
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(
        xlabel="leaves", ylabel="error rate" if classifies(selection.tree) else "mean squared error"
    )
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return ax
