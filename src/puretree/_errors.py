"""The errors and warnings that users see, and the checks of options that raise them."""

import contextlib
import inspect
import math
import numbers
import os
import warnings
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

_PACKAGE = os.path.dirname(__file__) + os.sep
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


class PuretreeError(Exception):
    """The base of every error. Bad input is also a `ValueError` or a `TypeError`."""


class PuretreeWarning(UserWarning):
    """Something is probably a mistake, though there is a result."""


class BadValueError(PuretreeError, ValueError):
    """An argument has the right type, but a value that cannot be used."""


class BadTypeError(PuretreeError, TypeError):
    """An argument is the wrong kind of thing."""


class MissingExtraError(PuretreeError, ImportError):
    """An optional dependency is not installed."""


def warn(message: str) -> None:
    """Warn at the first line outside this package, which is the user's."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PuretreeWarning, stacklevel=level)


@contextlib.contextmanager
def silenced() -> Iterator[list[str]]:
    """Collect this thread's warnings, and do not give them."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)


@contextlib.contextmanager
def needs_extra(extra: str, package: str) -> Iterator[None]:
    """Turn a failed import into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {package}, which puretree[{extra}] brings. Run: pip install {package}"
            f' (or, in a clone of puretree: pip install ".[{extra}]")'
        ) from error


def brief(values: Sequence[object], most: int = 8) -> str:
    """List the first few values, for a message."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(repr, values[:most])) + more


def require_type(name: str, value: object, expected: type, remedy: str) -> None:
    if not isinstance(value, expected):
        raise BadTypeError(
            f"{name} must be a {expected.__name__}, not {type(value).__name__}. {remedy}"
        )


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise BadValueError(f"{name}={value!r} must be one of {brief(choices)}.")


def require_number(name: str, value: object, low: float = 0, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise BadTypeError(f"{name}={value!r} must be a number.")
    if not low <= float(value) <= high:
        allowed = f"at least {low}" if high == math.inf else f"between {low} and {high}"
        raise BadValueError(f"{name}={value!r} must be {allowed}.")


def require_count(name: str, value: object, low: int = 0) -> None:
    if not isinstance(value, numbers.Integral):
        raise BadTypeError(f"{name}={value!r} must be a whole number.")
    require_number(name, value, low)
