"""The colours of nodes. Text always says what colour does, so it is never the only cue."""

from collections.abc import Callable

from puretree._tree.nodes import Node, level_order
from puretree._tree.schema import Schema, positions
from puretree._tree.summaries import ClassCounts, Summary
from puretree._tree.wording import confidence

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_HUES = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#999999")
_EMPTY = "#FFFFFF"
_PALEST, _DEEPEST = 0.12, 0.68  # Dark text stays readable on the deepest.


def palette(root: Node, schema: Schema) -> Callable[[Summary], str]:
    """Give each class a hue, deeper with confidence; for regression, deeper with the value."""
    predictions = {node.summary.prediction for node in level_order(root)}
    hue_of = positions(
        tuple(
            label
            for label in schema.classes
            if label in predictions or len(schema.classes) <= len(_HUES)
        )
    )
    low, high = (0.0, 0.0) if schema.classes else (min(predictions), max(predictions))

    def colour(summary: Summary) -> str:
        if not summary.weight:
            return _EMPTY
        if isinstance(summary, ClassCounts):
            chance = 1 / max(len(schema.classes), 2)
            hue = _HUES[hue_of[summary.prediction] % len(_HUES)]
            return _tint(hue, (confidence(summary) - chance) / (1 - chance))
        return _tint("#2B8FCB", (summary.prediction - low) / (high - low or 1.0))

    return colour


def _tint(hue: str, strength: float) -> str:
    amount = _PALEST + (_DEEPEST - _PALEST) * strength
    return (
        "#"
        + bytes(round(255 - (255 - part) * amount) for part in bytes.fromhex(hue[1:])).hex().upper()
    )
