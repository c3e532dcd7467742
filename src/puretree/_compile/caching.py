"""Keeping compiled code for later processes, and saying when it must be compiled after all."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core import event

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

_COMPILER = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
_log = logging.getLogger("puretree")
_dispatchers: list[Any] = []  # They own the code, which must stay.


def load_or_compile(function: FunctionType, signature: Any, version: str, **options: Any) -> Any:
    """Return Numba's result of compiling `function` for these types, from its cache if it can.

    The cache watches only the function's own file, and can mix up the types that share a name if
    a write fails or two processes race. So `function` is renamed to carry a `digest` as `version`.
    """
    function.__qualname__ += f"_{version}"

    def attempt(*, cache: bool) -> Any:
        _dispatchers.append(dispatcher := numba.njit(function, cache=cache, **OPTIONS, **options))
        dispatcher.compile(signature)
        return next(iter(dispatcher.overloads.values()))

    try:
        return attempt(cache=True)
    except (RuntimeError, OSError):  # No folder is writable, or the disk is full.
        return attempt(cache=False)


def digest(function: FunctionType, kinds: tuple[Any, ...]) -> str:
    """Digest all that the compiled code depends on: this folder, the types, and what is called."""
    text = "".join([repr(kinds), *_describe(function, _classes_in(kinds))])
    return hashlib.sha256(_COMPILER + text.encode()).hexdigest()[:12]


def _classes_in(kinds: Any) -> list[type]:
    """List the named tuples' classes, at any depth."""
    targets = (getattr(kind, "target", kind) for kind in kinds)
    tuples = (kind for kind in targets if isinstance(kind, types.BaseNamedTuple))
    return [found for kind in tuples for found in (kind.instance_class, *_classes_in(kind))]


def _describe(function: FunctionType, classes: list[Any]) -> Iterator[str]:
    """Describe the functions, methods, constants and named tuples that `function` can reach."""
    yield repr([named_tuple._fields for named_tuple in classes])
    reached = [function]
    for current in reached:
        code, result = current.__code__, current.__annotations__.get("return")
        yield repr((code.co_name, code.co_code, code.co_consts, code.co_names))
        yield repr((vars(current), result))
        for name in code.co_names:
            for value in current.__globals__.get(name), *(getattr(x, name, None) for x in classes):
                if isinstance(value, FunctionType) and value not in reached:
                    reached.append(value)
                elif isinstance(value, int | float):
                    yield repr(value)
                elif isinstance(value, type):
                    yield repr(getattr(value, "_fields", ()))


class _Announcer(event.Listener):
    """Says, once, that a kernel is being compiled. Loading one from the cache is no such event."""

    has_spoken = False

    def on_start(self, event: Any) -> None:
        if not self.has_spoken and event.data["dispatcher"] in _dispatchers:
            self.has_spoken = True
            _log.warning("puretree: compiling for heavy work; later runs reuse the result.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
