"""Runs kernels as plain Python while that is quick, and compiled once it is not.

A kernel is a typed function over arrays and numbers that allocates nothing: its caller passes
every buffer. That lets Numba drop reference counting, which would dominate on small nodes.
An argument that is `None` removes its `is None` branches when the kernel is compiled.
"""

import contextlib
import functools
import hashlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")

# About a second of interpreted loop steps: what importing Numba and loading its cache costs.
PATIENCE = 400_000

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_forced: ContextVar[bool | None] = ContextVar("forced", default=None)
_lock = threading.Lock()
_compiled: dict[object, Any] = {}
_spent = 0


def worth_compiling(steps: float, *, repeats: int = 1) -> bool:
    """Say whether to compile for `steps` loop steps, which will recur about `repeats` times."""
    global _spent
    if (choice := _forced.get()) is not None:
        return choice
    if _spent + steps * repeats > PATIENCE:
        _spent = PATIENCE + 1
        return True
    _spent += int(steps)
    return False


@contextlib.contextmanager
def forced(*, compiled: bool) -> Iterator[None]:
    """Override `worth_compiling`, so that a law can compare the two ways."""
    token = _forced.set(compiled)
    try:
        yield
    finally:
        _forced.reset(token)


def kernel(function: Callable[P, R], compiled: bool) -> Callable[P, R]:
    """Return `function` itself, or its compiled twin."""
    if not compiled:
        return function
    if function not in _compiled:
        with _lock:
            if function not in _compiled:
                _compiled[function] = _compile(cast(FunctionType, function))
    return cast(Callable[P, R], _compiled[function])


def _compile(function: FunctionType) -> Any:
    import numba

    _announce_compilations()
    # Numba's cache watches only the entry function's file, but it is keyed by name. So the
    # name carries a digest of every helper and constant that the function reaches.
    twin = FunctionType(function.__code__, function.__globals__, function.__name__)
    digest = hashlib.sha256(_link(function).encode()).hexdigest()[:12]
    twin.__qualname__ = f"{function.__name__}_{digest}"
    njit: Any = numba.njit
    try:
        return njit(twin, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return njit(twin, nogil=True, **_OPTIONS)


def _link(function: FunctionType) -> str:
    """Make the helpers of `function` callable from compiled code, and describe all its code."""
    code = function.__code__
    parts = [repr((code.co_code, code.co_consts, code.co_names))]
    for name in code.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType):
            parts.append(_link_helper(value))
        elif isinstance(value, int | float):
            parts.append(repr(value))
    return "".join(parts)


@functools.cache
def _link_helper(helper: FunctionType) -> str:
    from numba import extending

    cast(Any, extending).register_jitable(forceinline=True, **_OPTIONS)(helper)
    return _link(helper)


@functools.cache
def _announce_compilations() -> None:
    """Explain the pause, once. Numba raises this event only when its cache has no answer."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, event: Any) -> None:
            if not self.given and event.data["dispatcher"] in list(_compiled.values()):
                self.given = True
                message = "puretree: compiling for heavy work; later runs reuse the result."
                print(message, file=sys.stderr)

        def on_end(self, event: Any) -> None:
            pass

    cast(Any, event).register("numba:compile", Notice())
