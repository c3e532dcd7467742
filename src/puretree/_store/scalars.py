"""Labels and levels as JSON values that keep their types."""

import datetime as dt
import decimal
import math
from collections.abc import Callable
from typing import Any

from puretree._errors import BadTypeError
from puretree._tree.times import MICROSECOND, zone_name, zone_named

_MOST_NESTING = 8


def write_scalar(value: Any) -> Any:
    """Return JSON's own form of a value if it has one, else `{type: spelling}`."""
    kind = type(value)
    if kind in (str, bool, int) or (kind is float and math.isfinite(value)):
        return value
    if kind is dt.datetime:
        zone = getattr(value.tzinfo, "key", None) and zone_name(value.tzinfo)
        return {"datetime": value.isoformat() + (f"[{zone}]" if zone else "")}
    if kind in (dt.date, dt.time):
        return {kind.__name__: value.isoformat()}
    if kind is dt.timedelta:
        return {"microseconds": str(value // MICROSECOND)}
    if kind is decimal.Decimal:
        return {"decimal": str(value)}
    if kind is bytes:
        return {"bytes": value.hex()}
    if kind is tuple:
        return [write_scalar(part) for part in value]
    raise BadTypeError(
        f"The label or level {value!r}, of type {kind.__name__}, cannot be saved. Grow the tree on "
        "strings (astype(str) makes them), numbers, booleans, dates or times."
    )


def read_scalar(written: Any, nesting: int = 0) -> Any:
    """Invert `write_scalar`, or raise `ValueError`."""
    if type(written) in (str, bool, int) or (type(written) is float and math.isfinite(written)):
        return written
    if isinstance(written, list) and nesting < _MOST_NESTING:
        return tuple(read_scalar(part, nesting + 1) for part in written)
    if isinstance(written, dict) and len(written) == 1:
        ((tag, text),) = written.items()
        if tag in _READERS and isinstance(text, str):
            try:
                return _READERS[tag](text)
            except (ArithmeticError, ValueError):
                raise ValueError(f"{text[:60]!r} is not a valid {tag}") from None
    raise ValueError("expected a string, a finite number, a boolean or a tagged value")


def _read_datetime(text: str) -> dt.datetime:
    spelling, _, zone = text.removesuffix("]").partition("[")
    moment = dt.datetime.fromisoformat(spelling)
    if zone and moment.tzinfo is None:
        raise ValueError(text)
    return moment.astimezone(zone_named(zone)) if zone else moment


def _read_decimal(text: str) -> decimal.Decimal:
    if not (number := decimal.Decimal(text)).is_finite():
        raise ValueError(text)
    return number


_READERS: dict[str, Callable[[str], Any]] = {
    "datetime": _read_datetime,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "microseconds": lambda text: int(text) * MICROSECOND,
    "decimal": _read_decimal,
    "bytes": bytes.fromhex,
}
