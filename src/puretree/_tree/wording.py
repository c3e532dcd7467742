"""The one wording of tests and summaries, shared by text, rules and pictures."""

import math
import re
from collections.abc import Sequence
from typing import Any, assert_never

from puretree._tree.cuts import Cut, word_cut
from puretree._tree.nodes import (
    BinarySubsetSplit,
    DiscreteSplit,
    Split,
    ThresholdSplit,
    level_groups,
)
from puretree._tree.schema import Feature
from puretree._tree.summaries import ClassCounts, Summary

MISSING = "is missing"
KNOWN = "is not missing"
OR_MISSING = " or missing"

# Control characters and broken text, which neither a terminal nor XML can carry.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def word_label(label: Any) -> str:
    """Print a name, level or class as it is, in quotes only if spaces would hide it."""
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(label))
    return text if text and text == text.strip() else f"'{text}'"


def one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def word_levels(levels: Sequence[Any], *, negated: bool = False, most: int | None = None) -> str:
    """Word membership of some levels, listing at most `most` of them."""
    if not levels:
        return MISSING
    if len(levels) == 1:
        return f"{'!=' if negated else '='} {word_label(levels[0])}"
    names = [f'"{name}"' if "," in name else name for name in map(word_label, levels[:most])]
    if len(names) < len(levels):
        names.append(f"and {len(levels) - len(names):,} more")
    return f"{'not in' if negated else 'in'} {{{', '.join(names)}}}"


def word_branches(
    split: Split, feature: Feature, *, value: float = math.nan, most: int | None = None
) -> list[str]:
    """Word each branch of a split, without the feature's name; truly, for `value`."""
    match split:
        case ThresholdSplit(threshold=math.inf, missing=1):
            return [KNOWN, MISSING]
        case ThresholdSplit():
            cut = word_cut(Cut(split.threshold, split.gap), feature, value)
            tests = [f"<= {cut}", f"> {cut}"]
        case DiscreteSplit() | BinarySubsetSplit():
            tests = [word_levels(group, most=most) for group in level_groups(split)]
        case _:
            assert_never(split)
    if feature.has_missing and split.missing is not None and tests[split.missing] != MISSING:
        tests[split.missing] += OR_MISSING
    return tests


def word_number(number: float) -> str:
    """Print a weight or a mean: four significant digits, but never fewer than the whole part."""
    return f"{number:.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def word_share(share: float) -> str:
    """Print a percentage that says 0% or 100% only when it is so."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def word_prediction(summary: Summary) -> str:
    if isinstance(summary, ClassCounts):
        return word_label(summary.prediction)
    # Beside a large offset, four digits would print every leaf alike.
    spread = math.sqrt(summary.sse / summary.weight) if summary.weight else 0.0
    if 0 < spread < abs(summary.prediction) / 1000:
        return repr(round(summary.prediction, 1 - math.floor(math.log10(spread))))
    return word_number(summary.prediction) if spread else f"{summary.prediction:.12g}"


def confidence(counts: ClassCounts) -> float:
    """Return the share of the weight that a node classifies rightly; 0 if it is empty."""
    return max(counts.weights) / (counts.weight or 1.0)


def word_outcome(summary: Summary) -> str:
    """Word a node's answer with its support, such as `Adelie (97% of 146)`."""
    if not summary.weight:
        support = "no rows"
    elif isinstance(summary, ClassCounts):
        support = f"{word_share(confidence(summary))} of {word_number(summary.weight)}"
    else:
        support = f"n = {word_number(summary.weight)}"
    return f"{word_prediction(summary)} ({support})"
