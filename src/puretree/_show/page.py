"""Where each part of a picture goes, in points. Importing this needs matplotlib."""

from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from puretree._show.cards import Card, Texts
from puretree._show.fonts import families_for
from puretree._show.layout import centres

FONT_SIZE, PAD = 10.0, 3.0  # Every length is for this size of font, and is scaled with it.

_STEM, _MARGIN = 6.5, 8.0
_MEASURING_DPI = 144
# The columns of a leaf's text and the space between nodes, tried in turn until the tree fits.
_DENSITIES = (None, 14.0), (None, 8.0), (22, 6.0), (16, 6.0), (12, 5.0), (10, 4.0), (8, 4.0)
_FONTS = {
    "edge": (8.5, "normal"),
    "title": (FONT_SIZE, "bold"),
    "details": (8.0, "normal"),
    "question": (9.0, "bold"),
    "remark": (8.0, "normal"),
    "axis": (7.0, "normal"),
}


class Size(NamedTuple):
    width: float
    height: float

    def scale_in(self, room: "Size") -> float:
        return min(room.width / self.width, room.height / self.height)


class Fonts:
    """The fonts of a picture, and the room that text takes in them."""

    def __init__(self, characters: str) -> None:
        self._families = families_for(characters)
        self._figure = Figure(dpi=_MEASURING_DPI)
        self._renderer = RendererAgg(1, 1, _MEASURING_DPI)  # type: ignore[no-untyped-call]
        self._sizes: dict[tuple[str, str], Size] = {}

    def style(self, role: str, scale: float) -> dict[str, Any]:
        size, weight = _FONTS[role]
        literal = {"parse_math": False, "usetex": False}
        return literal | {"family": self._families, "size": size * scale, "weight": weight}

    def size(self, role: str, text: str) -> Size:
        if text and (role, text) not in self._sizes:
            artist = Text(text=text, figure=self._figure, **self.style(role, 1.0))
            extent = artist.get_window_extent(self._renderer)
            # Hinting makes text a little larger at low resolutions.
            width, height = extent.width * 75, extent.height * 76
            self._sizes[role, text] = Size(width / _MEASURING_DPI, height / _MEASURING_DPI)
        return self._sizes.get((role, text), Size(0.0, 0.0))


class Stack:
    """One node: from the top, its branch's label, its box, its question, its chart, its remark."""

    def __init__(self, card: Card, texts: Texts, chart: Size, fonts: Fonts) -> None:
        self.card, self.texts, self.chart = card, texts, chart
        self.sizes = {role: fonts.size(role, text) for role, text in texts._asdict().items()}
        edge, title, details, question, remark = self.sizes.values()
        self.box = Size(
            max(title.width, details.width, 4 * PAD) + 2 * PAD,
            title.height + details.height + 2.5 * PAD,
        )
        parts = self.box, question, chart, remark
        self.width = max(edge.width + PAD, *(part.width for part in parts))
        self.height = sum(part.height + PAD for part in parts if part.height)
        # The centre, and the heights of the line that joins siblings, the label and the box.
        self.x = self.bar = self.label_top = self.top = 0.0


class Page:
    """The stacks of a tree, placed so that nothing overlaps."""

    def __init__(self, stacks: list[Stack], spacing: float, *, align_leaves: bool) -> None:
        self.stacks = stacks
        rows: list[list[Stack]] = [[] for _ in range(1 + max(x.card.depth for x in stacks))]
        for stack in stacks:
            rows[stack.card.depth].append(stack)
        lowered = [stack for stack in stacks if align_leaves and not stack.card.question]
        bar = 0.0
        for row in rows:
            top = bar + max(stack.sizes["edge"].height for stack in row) + 2 * _STEM + PAD
            for stack in row:
                stack.bar, stack.top = bar, top
                stack.label_top = (bar + top - stack.sizes["edge"].height) / 2
            above = [x for x in row if x.card.question or not align_leaves] or row
            bar = top + max(stack.height for stack in above) + _STEM
        for stack in lowered:
            stack.top = top
        parents, widths = [x.card.parent for x in stacks], [x.width for x in stacks]
        xs = centres(parents, widths, spacing, align_leaves=align_leaves)
        left = min(x - width / 2 for x, width in zip(xs, widths, strict=True)) - _MARGIN
        for stack, x in zip(stacks, xs, strict=True):
            stack.x = x - left
        self.size = Size(
            max(stack.x + stack.width / 2 for stack in stacks) + _MARGIN,
            max(stack.top + stack.height for stack in stacks) + _MARGIN,
        )

    def scale_in(self, rooms: list[Size]) -> float:
        return max(self.size.scale_in(room) for room in rooms)


def best_page(
    cards: list[Card], charts: list[Size], fonts: Fonts, rooms: list[Size], *, align_leaves: bool
) -> Page:
    """Lay the cards out with the fewest line breaks that fit one of `rooms`, or come near it."""
    pages = []
    for columns, spacing in _DENSITIES:
        pairs = zip(cards, charts, strict=True)
        stacks = [Stack(card, card.texts(columns), chart, fonts) for card, chart in pairs]
        pages.append(Page(stacks, spacing, align_leaves=align_leaves))
        if pages[-1].scale_in(rooms) >= 1:
            break
    best = min(max(page.scale_in(rooms) for page in pages), 1.0)
    return next(page for page in pages if page.scale_in(rooms) >= 0.95 * best)
