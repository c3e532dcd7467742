"""The way from Python into a compiled kernel."""

import inspect
from typing import Any

import numba
from numba import extending, types
from numba.core import cgutils

from puretree._compile.caching import OPTIONS, digest, load_or_compile
from puretree._compile.calls import compilable
from puretree._compile.references import as_passed
from puretree._compile.shield import shielded
from puretree._compile.views import to_views, viewed


def compile_kernel(function: Any) -> Any:
    """Return the twin of `function`, which is compiled for each set of types that it is given."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher: Any = numba.njit(function)

    def add(kinds: tuple[Any, ...]) -> Any:
        if kinds not in dispatcher.overloads:
            version = digest(function, kinds)
            dispatcher.add_overload(load_or_compile(_entry(function), kinds, version, nogil=True))
        return dispatcher.overloads[kinds].entry_point

    dispatcher.compile = lambda kinds: shielded(lambda: add(kinds))
    return dispatcher


def _entry(function: Any) -> Any:
    """Put `function` behind a line that turns its arguments into views and references."""
    names = ", ".join(inspect.signature(function).parameters)
    source = f"def entry({names}):\n {names}, = convert(({names},))\n return body({names})"
    body = compilable(function)
    scope: dict[str, Any] = {
        "__name__": function.__module__,
        "convert": _convert,
        "body": numba.njit(body, inline="always", **OPTIONS),
    }
    exec(compile(source, function.__code__.co_filename, "exec"), scope)
    scope["entry"].__qualname__ = body.__qualname__
    return scope["entry"]


@extending.intrinsic
def _convert(_typing: Any, arguments: Any) -> Any:
    """Return the arguments as kernels hand them to each other."""
    kinds = [as_passed(viewed(kind)) for kind in arguments]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        members = zip(arguments, cgutils.unpack_tuple(builder, values[0]), kinds, strict=True)
        parts = [
            context.cast(builder, to_views(context, builder, given, value), viewed(given), kind)
            for given, value, kind in members
        ]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.BaseTuple.from_types(kinds)(arguments), generate
