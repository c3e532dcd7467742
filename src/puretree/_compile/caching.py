"""Keeping compiled code for later processes, and saying when it must be compiled after all."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

_COMPILER = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
_log = logging.getLogger("puretree")
_cached: list[Any] = []


def cached(function: FunctionType, version: str, **options: Any) -> Any:
    """Return a function that is compiled, or loaded from Numba's cache, when it is needed.

    The cache watches only the function's own file, but it is keyed by name. So `function` is
    renamed to carry its `version`.
    """
    function.__qualname__ += f"_{version}"
    try:
        _cached.append(numba.njit(function, cache=True, **OPTIONS, **options))
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        _cached.append(numba.njit(function, **OPTIONS, **options))
    return _cached[-1]


def digest(function: FunctionType, classes: Sequence[type], more: str = "") -> str:
    """Digest this folder, and the helpers, constants and methods of `classes` that are reached."""
    text = "".join([*_describe(function, classes), more])
    return hashlib.sha256(_COMPILER + text.encode()).hexdigest()[:12]


def _describe(function: FunctionType, classes: Sequence[type]) -> Iterator[str]:
    reached = [function]
    for current in reached:
        code = current.__code__
        yield repr((code.co_name, code.co_code, code.co_consts, code.co_names, vars(current)))
        for name in code.co_names:
            for value in current.__globals__.get(name), *(getattr(x, name, None) for x in classes):
                if isinstance(value, FunctionType) and value not in reached:
                    reached.append(value)
                elif isinstance(value, int | float):
                    yield repr(value)


class _Announcer(event.Listener):
    """Says, once, that a kernel is being compiled. Loading one from the cache is no such event."""

    has_spoken = False

    def on_start(self, event: Any) -> None:
        if not self.has_spoken and event.data["dispatcher"] in _cached:
            self.has_spoken = True
            _log.warning("puretree: compiling for heavy work; later runs reuse the result.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
