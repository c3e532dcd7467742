"""Compiling a kernel. This is the only module that imports Numba."""

import functools
import hashlib
import logging
from types import FunctionType
from typing import Any

import numba
from numba import extending, types

_OPTIONS = {"error_model": "numpy"}
_log = logging.getLogger("puretree")


def compile_kernel(function: Any, classes: tuple[type, ...]) -> Any:
    """Return the compiled twin of `function`, which may call the methods of `classes`."""
    # Numba's cache watches only the entry function's file, but it is keyed by name. So the name
    # carries a digest of every helper and constant that the function reaches.
    digest = hashlib.sha256(_link(function, classes).encode()).hexdigest()[:12]
    twin = FunctionType(_entry.__code__, {**globals(), "_function": function}, function.__name__)
    twin.__qualname__ = f"{function.__name__}_{digest}"
    try:
        return numba.njit(twin, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return numba.njit(twin, nogil=True, **_OPTIONS)


_function: Any = None


def _entry(*arguments: Any) -> Any:
    return _function(*_borrowed(arguments))


@extending.intrinsic
def _borrowed(_typing: Any, arguments: Any) -> Any:
    """Return the arguments with arrays that have no owner, as `numba.carray` makes them.

    Python holds the real ones throughout the call. Counting references to them at every step would
    take longer than the work does at a small node.
    """
    _announce()  # Types are inferred only when the cache has no answer.

    def disown(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            owner = context.make_helper(builder, kind, value).meminfo
            return builder.insert_value(value, owner.type(None), 0)
        for place, member in enumerate(kind) if isinstance(kind, types.BaseTuple) else ():
            part = disown(context, builder, member, builder.extract_value(value, place))
            value = builder.insert_value(value, part, place)
        return value

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return disown(context, builder, arguments, values[0])

    return arguments(arguments), generate


@functools.cache
def _announce() -> None:
    _log.warning("puretree: compiling for heavy work; later runs reuse the result.")


def _link(function: FunctionType, classes: tuple[type, ...]) -> str:
    """Make all that `function` calls callable from compiled code, and describe its code."""
    reached, parts = [function], []
    for current in reached:
        code = current.__code__
        parts.append(repr((code.co_code, code.co_consts, code.co_names)))
        for name in code.co_names:
            methods = [vars(kind).get(name) for kind in classes]
            for value in current.__globals__.get(name), *methods:
                if isinstance(value, FunctionType) and value not in reached:
                    reached.append(value)
                elif isinstance(value, int | float):
                    parts.append(repr(value))
            if any(isinstance(method, FunctionType) for method in methods):
                _register_method(name)
        _register(current)
    return "".join(parts)


@functools.cache
def _register(function: FunctionType) -> None:
    extending.register_jitable(forceinline=True, **_OPTIONS)(function)


@functools.cache
def _register_method(name: str) -> None:
    def find(owner: Any, *_arguments: Any) -> Any:
        return vars(owner.instance_class).get(name)

    options = {"forceinline": True, **_OPTIONS}
    extending.overload_method(types.BaseNamedTuple, name, jit_options=options, strict=False)(find)
