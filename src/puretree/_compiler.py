"""Compiling a kernel. Only this module and `_views` import Numba."""

import functools
import hashlib
import inspect
import logging
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numba
from numba import extending, types
from numba.core import event

from puretree import _arrays, _views

_Classes = tuple[type, ...]

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_log = logging.getLogger("puretree")
_method_names: set[str] = set()
_entries: list[Any] = []


def compile_kernel(function: Any, classes: _Classes) -> Any:
    """Return the compiled twin of `function`, which may call the methods of `classes`.

    It is `function` behind one more line, which turns its arrays into views.
    """
    names = ", ".join(inspect.signature(function).parameters)
    source = f"def entry({names}):\n {names}, = as_views(({names},))\n return body({names})"
    body = numba.njit(_linked(function, classes), inline="always", **_OPTIONS)
    scope = {"__name__": function.__module__, "as_views": _views.as_views, "body": body}
    exec(compile(source, function.__code__.co_filename, "exec"), scope)
    # Numba's cache watches only the kernel's own file, but it is keyed by name. So the name carries
    # a digest of every helper and constant that the kernel reaches.
    digest = hashlib.sha256("".join(_describe(function, classes)).encode()).hexdigest()[:12]
    entry: Any = scope["entry"]
    entry.__qualname__ = f"{_name(function)}_{digest}"
    try:
        _entries.append(numba.njit(entry, cache=True, nogil=True, **_OPTIONS))
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        _entries.append(numba.njit(entry, nogil=True, **_OPTIONS))
    return _entries[-1]


class _Announcer(event.Listener):
    """Says, once, that a kernel is being compiled. Loading one from the cache is no such event."""

    has_spoken = False

    def on_start(self, event: Any) -> None:
        if not self.has_spoken and event.data["dispatcher"] in _entries:
            self.has_spoken = True
            _log.warning("puretree: compiling for heavy work; later runs reuse the result.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _methods(name: str, classes: _Classes) -> list[FunctionType]:
    found = (getattr(kind, name, None) for kind in classes)
    return [method for method in found if isinstance(method, FunctionType)]


def _describe(function: FunctionType, classes: _Classes) -> Iterator[str]:
    """Yield the code and the constants of all that `function` can reach."""
    reached = [function]
    for current in reached:
        code = current.__code__
        yield repr((_name(current), code.co_code, code.co_consts, code.co_names))
        for name in code.co_names:
            for value in current.__globals__.get(name), *_methods(name, classes):
                if isinstance(value, FunctionType) and value not in reached:
                    reached.append(value)
                elif isinstance(value, int | float):
                    yield repr(value)


@functools.cache
def _linked(function: FunctionType, classes: _Classes) -> FunctionType:
    """Return a copy of `function` that calls compiled helpers."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(scope.get(name), FunctionType):
            scope[name] = _helper(scope[name], classes)
        if name not in _method_names and _methods(name, classes):
            _register_method(name, classes)
    linked = FunctionType(function.__code__, scope, function.__name__)
    linked.__qualname__ = _name(function)
    return linked


def _name(function: FunctionType) -> str:
    return function.__name__ + _views.HOT * hasattr(function, "is_hot")


@functools.cache
def _helper(function: FunctionType, classes: _Classes) -> Any:
    if function in (_arrays.prefetch, _arrays.exchange):
        return getattr(_views, function.__name__)
    inline: Any = "always" if hasattr(function, "is_inlined") else "never"
    return numba.njit(_linked(function, classes), inline=inline, **_HELPER_OPTIONS)


def _register_method(name: str, classes: _Classes) -> None:
    """Let Numba look a method up on the class of any named tuple. All take the same arguments."""

    def find(owner: Any, *_arguments: Any) -> Any:
        method = getattr(owner.instance_class, name, None)
        return method and _linked(method, classes)

    find.__signature__ = inspect.signature(_methods(name, classes)[0])  # type: ignore[attr-defined]
    _method_names.add(name)
    options: dict[str, Any] = {"jit_options": _HELPER_OPTIONS, "strict": False}
    extending.overload_method(types.BaseNamedTuple, name, **options)(find)
