"""How a tree shows itself. `Tree` imports this when it is first printed."""

from puretree._show.notebook import to_html
from puretree._show.text import to_text

__all__ = ["to_html", "to_text"]
