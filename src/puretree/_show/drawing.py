"""Drawing cards with matplotlib, in points. Importing this needs matplotlib."""

import itertools
from typing import Any, NamedTuple

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text

from puretree._show.cards import Card
from puretree._show.fonts import families_for
from puretree._show.layout import centres
from puretree._show.palette import HIGHLIGHT, LINE

INK, FAINT = "#000000", "#555555"
_PAD, _SPACING, _STEM, _MARGIN = 4.0, 9.0, 7.0, 10.0
_MEASURING_DPI = 144
_MOST_PIXELS = 30_000
_STYLES: dict[str, dict[str, Any]] = {
    "edge": {"size": 8.5, "color": INK},
    "title": {"size": 10.0, "color": INK, "weight": "bold"},
    "details": {"size": 7.5, "color": INK},
    "question": {"size": 9.0, "color": INK, "weight": "bold"},
}


class _Size(NamedTuple):
    width: float
    height: float


class Drawing:
    """Each node is a stack: its branch's label, its box, and the feature that it tests."""

    def __init__(self, cards: list[Card]) -> None:
        self.cards = cards
        texts = {(role, getattr(card.texts(), role)) for card in cards for role in _STYLES}
        self.families = families_for("".join(text for _, text in texts))
        figure, renderer = Figure(dpi=_MEASURING_DPI), RendererAgg(1, 1, _MEASURING_DPI)  # type: ignore[no-untyped-call]
        self.sizes = {}
        for role, text in texts:
            extent = Text(text=text, figure=figure, **self.style(role, 1.0)).get_window_extent(
                renderer
            )
            # Hinting makes text a little wider at low resolutions.
            self.sizes[role, text] = _Size(
                extent.width * 75 / _MEASURING_DPI, extent.height * 74 / _MEASURING_DPI
            )
        widths = [
            max(
                self.box(x).width,
                self.size(x, "edge").width + 3 * _PAD,
                self.size(x, "question").width,
            )
            for x in cards
        ]
        self.xs = centres([card.parent for card in cards], widths, _SPACING)
        self.left = min(x - width / 2 for x, width in zip(self.xs, widths, strict=True)) - _MARGIN
        self.width = (
            max(x + width / 2 for x, width in zip(self.xs, widths, strict=True))
            + _MARGIN
            - self.left
        )
        # For each depth: the bar that joins siblings, and the top of their boxes.
        self.bars, self.tops = [0.0], []
        for _, group in itertools.groupby(sorted(cards, key=lambda x: x.depth), lambda x: x.depth):
            row = list(group)
            self.tops.append(
                self.bars[-1] + max(self.size(x, "edge").height for x in row) + 2 * _STEM + _PAD
            )
            below = max(self.box(x).height + self.size(x, "question").height for x in row)
            self.bars.append(self.tops[-1] + below + _STEM + 2 * _PAD)
        self.height = self.bars[-1]

    def style(self, role: str, scale: float) -> dict[str, Any]:
        literal = {"parse_math": False, "usetex": False, "family": self.families}
        return (
            _STYLES[role]
            | literal
            | {"size": _STYLES[role]["size"] * scale, "ha": "center", "va": "center"}
        )

    def size(self, card: Card, role: str) -> _Size:
        return self.sizes[role, getattr(card.texts(), role)]

    def box(self, card: Card) -> _Size:
        title, details = self.size(card, "title"), self.size(card, "details")
        return _Size(
            max(title.width, details.width) + 3 * _PAD, title.height + details.height + 3 * _PAD
        )

    def draw(self, ax: Axes | None) -> Axes:
        if ax is None:
            inches = self.width / 72, self.height / 72
            dpi = min(pyplot.rcParams["figure.dpi"], _MOST_PIXELS / max(inches))
            ax = pyplot.figure(figsize=inches, dpi=dpi, layout="none").add_axes((0, 0, 1, 1))
        room = ax.get_window_extent()
        scale = min(room.width / self.width, room.height / self.height) * 72 / ax.figure.dpi
        ax.set(xlim=(self.left, self.left + self.width), ylim=(self.height, 0))
        ax.set_axis_off()
        lines: dict[bool, list[list[tuple[float, float]]]] = {False: [], True: []}
        for card, x in zip(self.cards, self.xs, strict=True):
            lines[card.is_on_path] += self.draw_card(ax, card, x, scale)
        for is_marked, colour, width in (False, LINE, 0.9), (True, HIGHLIGHT, 2.0):
            ax.add_collection(
                LineCollection(
                    lines[is_marked], colors=colour, linewidths=width * scale, capstyle="butt"
                ),
                autolim=False,
            )
        return ax

    def draw_card(
        self, ax: Axes, card: Card, x: float, scale: float
    ) -> list[list[tuple[float, float]]]:
        """Draw a node, and return the lines that lead to it."""

        def write(role: str, top: float, **changes: Any) -> float:
            height = self.size(card, role).height
            if text := getattr(card.texts(), role):
                ax.text(x, top + height / 2, text, **self.style(role, scale) | changes)
            return top + height

        box, top = self.box(card), self.tops[card.depth]
        outline = FancyBboxPatch(
            (x - box.width / 2, top),
            box.width,
            box.height,
            boxstyle="round,pad=0,rounding_size=5",
            facecolor=card.colour,
            edgecolor=HIGHLIGHT if card.is_on_path else FAINT if card.is_cut_off else LINE,
            linewidth=(2.0 if card.is_on_path else 0.8) * scale,
            linestyle="--" if card.is_cut_off else "-",
        )
        ax.add_patch(outline)
        write("details", write("title", top + 1.4 * _PAD) + _PAD / 2)
        write(
            "question",
            top + box.height + _PAD,
            **({"weight": "normal", "color": FAINT} if card.is_cut_off else {}),
        )
        label_top = top - _STEM - self.size(card, "edge").height
        write("edge", label_top)
        if not card.depth:
            return []
        parent, parent_x, bar = self.cards[card.parent], self.xs[card.parent], self.bars[card.depth]
        start = (
            self.tops[parent.depth]
            + self.box(parent).height
            + self.size(parent, "question").height
            + 1.5 * _PAD
        )
        return [
            [(parent_x, start), (parent_x, bar), (x, bar), (x, label_top - _PAD / 2)],
            [(x, top - _STEM + _PAD / 2), (x, top)],
        ]
