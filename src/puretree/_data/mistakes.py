"""Warnings for what is probably a mistake in a table: at most one for each column."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from puretree._arrays import Floats
from puretree._errors import brief, warn
from puretree._tree.cells import family

_PLACEHOLDERS = frozenset(
    {
        "",
        "?",
        "??",
        ".",
        "-",
        "--",
        "\u2013",
        "\u2014",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "nan",
        "null",
        "<na>",
        "\\n",
    }
)
# Digits as people type them: with a sign, currency, grouping, a decimal comma or a percent sign.
_NUMBER = re.compile(
    r"['(]?[-+\u2212]?[$€£¥]?\s?[-+\u2212]?(?:\d+(?:[.,'\u2019\s]\d+)*[.,]?|[.,]\d+)(?:e[-+]?\d+)?\s?[%$€£¥]?[-)]?",
    re.IGNORECASE,
)
_PYTHON_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/. ])(?:\d\d?|[A-Za-z]{3,9})\1(?:\d{4}|\d\d)"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})(?:[ T]\d\d?:\d\d.*)?"
)
_ID_NAME = re.compile(r"(?i:id|index|row|unnamed: 0|.*[ _]id)|.*[a-z]I[dD]")
_FEW_LEVELS = 10
_FEWEST_IDS = 20  # Fewer distinct values than this prove nothing.


def review_levels(name: str, levels: Sequence[Any], rows: int, *, chosen: bool) -> None:
    """Warn about a column of categories; `chosen` if the user asked for it to be one."""
    texts = [level for level in levels if isinstance(level, str)]
    keep = f" If they are categories, pass categorical=[{name!r}]."
    suspicion = None
    if not chosen:
        suspicion = _misread(texts, levels) or _all_distinct(levels, rows) or _placeholders(texts)
    if suspicion:
        warn(f"Column {name!r} {suspicion}{keep}")
    elif suspicion := _near_twins(texts) or _padded(texts):
        warn(f"Column {name!r} {suspicion}")


def review_classes(name: str, classes: Sequence[Any], *, chosen: bool) -> None:
    """Warn about a target. Labels such as "1" and "2" are ordinary, so they pass."""
    ordinary = all(isinstance(label, str) and label.lstrip("+-").isdecimal() for label in classes)
    review_levels(name, classes, sys.maxsize, chosen=chosen or ordinary)


def review_numbers(name: str, values: Floats) -> None:
    """Warn about a column that is named like a row id and behaves like one."""
    if _ID_NAME.fullmatch(name) and _FEWEST_IDS <= len(values) == len(np.unique(values)):
        warn(f"Column {name!r} looks like a row id, which says nothing about new rows. Drop it.")


def review_names(names: Sequence[str]) -> None:
    if padded := [name for name in names if name != name.strip()]:
        warn(
            f"Column names have stray spaces: {brief(padded)}. Strip them, or read the file with "
            "skipinitialspace=True."
        )


def warn_of_unseen(unseen: dict[str, list[Any]]) -> None:
    if unseen:
        found = "; ".join(f"column {name!r} has {brief(levels)}" for name, levels in unseen.items())
        warn(
            f"Levels never seen in training count as missing: {found}. "
            "Correct their spelling, or train on rows that have them."
        )


def _misread(texts: list[str], levels: Sequence[Any]) -> str | None:
    """Recognise numbers or dates that a few odd cells, or their spelling, turned into text."""
    meant = [text.strip() for text in texts if text.strip().casefold() not in _PLACEHOLDERS]
    if len(meant) > _FEW_LEVELS:  # Many values that end alike, as "38.6 mm" does, have a unit.
        unit = re.split(r"\d", meant[0])[-1]
        meant = [text.removesuffix(unit) for text in meant]
    others = [family(level) for level in levels if not isinstance(level, str)]
    half = (len(meant) + len(others)) / 2
    dates = sum(bool(_DATE.fullmatch(text)) for text in meant)
    if texts and dates + others.count("naive") + others.count("aware") > half:
        odd = next((text for text in texts if not _DATE.fullmatch(text)), texts[0])
        return (
            f"looks like dates read as text, such as {odd!r}, so it is treated as categories. "
            "Convert it, for instance with pandas.to_datetime."
        )
    if (
        texts
        and sum(bool(_NUMBER.fullmatch(text)) for text in meant) + others.count("number") > half
    ):
        odd_ones = [text for text in texts if not _PYTHON_NUMBER.fullmatch(text.strip())]
        odd_ones.sort(key=lambda text: bool(_NUMBER.fullmatch(text.strip())))
        return (
            f"looks like numbers, but {brief(odd_ones or texts, 3)} made it text, so it is treated "
            "as categories. Convert it, or read the file with na_values=, decimal= or thousands=."
        )
    return None


def _all_distinct(levels: Sequence[Any], rows: int) -> str | None:
    if len(levels) < max(_FEWEST_IDS, 0.9 * rows):
        return None
    return (
        f"has {len(levels):,} different values in {rows:,} rows, so it looks like a row id, "
        "which a tree can only memorise. Drop it."
    )


def _placeholders(texts: list[str]) -> str | None:
    found = [text for text in texts if text.strip().casefold() in _PLACEHOLDERS]
    if not found or (found == ["-"] and "+" in texts):
        return None
    return (
        f"holds {brief(found)}, which is treated as a level and not as missing. Replace it with "
        f"None, or read the file with na_values={found!r}."
    )


def _near_twins(texts: list[str]) -> str | None:
    groups = defaultdict(list)
    for text in texts:
        groups[" ".join(unicodedata.normalize("NFKC", text).casefold().split())].append(text)
    twins = [text for group in groups.values() if len(group) > 1 for text in group]
    if not twins:
        return None
    return (
        f"has levels that differ only in case, spaces or encoding: {brief(twins)}. "
        "They are kept apart; spell them alike if they mean the same."
    )


def _padded(texts: list[str]) -> str | None:
    padded = [text for text in texts if text != text.strip(" \t\xa0")]
    if not padded:
        return None
    return (
        f"has levels with stray spaces: {brief(padded, 3)}. They will not match clean ones; "
        "strip them, or read the file with skipinitialspace=True."
    )
