"""How a threshold is printed: as briefly as the training data allows."""

import datetime as dt
import decimal
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from puretree._tree.schema import Feature
from puretree._tree.times import from_micros, to_micros

_DIGITS = decimal.Context(prec=40)  # Our own, because users can change the shared one.


class Cut(NamedTuple):
    """A threshold, and the training values on each side of it if they are known."""

    threshold: float
    gap: tuple[float, float] | None = None


def word_cut(cut: Cut, feature: Feature, value: float = math.nan) -> str:
    """Print the shortest cut that parts the gap, and leaves `value` on the side where it goes."""
    threshold, gap = cut
    exact = word_value(threshold, feature)
    if gap is not None:
        low, high = gap
        low = value if low < value <= threshold else low
        high = value if threshold < value < high else high
        dated = feature.kind == "datetime"
        for pair in _round_times(threshold, feature) if dated else _round_numbers(threshold, gap):
            if parting := [candidate for candidate in pair if low <= candidate < high]:
                short = word_value(min(parting, key=lambda x: abs(x - threshold)), feature)
                # Release 8 cuts at a training value, which is shown if it takes no more room.
                return min(exact, short, key=len) if threshold == gap[0] else short
    return exact


def word_value(value: float, feature: Feature) -> str:
    """Print a value of an ordered feature exactly."""
    if feature.kind != "datetime":
        return repr(value + 0.0).removesuffix(".0")
    moment = from_micros(value, feature.time_zone)
    if moment.tzinfo is None and moment.time() == dt.time():
        return moment.date().isoformat()
    return moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")


def _round_numbers(threshold: float, gap: tuple[float, float]) -> Iterator[list[float]]:
    """Yield the neighbours of `threshold` with one digit, then two, and so on."""
    exact = decimal.Decimal(repr(threshold))
    largest = decimal.Decimal(repr(max(map(abs, gap)))).adjusted()
    for exponent in range(largest, largest - 18, -1):
        unit = decimal.Decimal((0, (1,), exponent))
        ways = decimal.ROUND_FLOOR, decimal.ROUND_CEILING
        yield [float(exact.quantize(unit, way, _DIGITS)) for way in ways]


def _round_times(threshold: float, feature: Feature) -> Iterator[list[float]]:
    """Yield the new years around `threshold` on the feature's clock, then months, and so on."""
    moment = from_micros(threshold, feature.time_zone)
    clock = np.datetime64(moment.replace(tzinfo=None))
    for unit in ("Y", "M", "D", "h", "m", "s", "ms"):
        start = clock.astype(f"datetime64[{unit}]")
        ends = start + np.array([0, 1], f"timedelta64[{unit}]")
        yield [
            to_micros(x.replace(tzinfo=moment.tzinfo))
            for x in ends.astype("datetime64[us]").tolist()
            if isinstance(x, dt.datetime)
        ]
