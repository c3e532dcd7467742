"""The way from Python into a compiled kernel."""

import inspect
from typing import Any

import numba
from numba import extending, types
from numba.core import cgutils

from puretree._compile.caching import OPTIONS, cached, digest
from puretree._compile.calls import compilable
from puretree._compile.references import as_passed
from puretree._compile.views import to_views, viewed


def compile_kernel(function: Any, classes: tuple[type, ...]) -> Any:
    """Return the compiled twin of `function`, which may call the methods of `classes`.

    It is `function` behind one more line, which turns its arguments into views and references.
    """
    if numba.config.DISABLE_JIT:
        return function
    names = ", ".join(inspect.signature(function).parameters)
    source = f"def entry({names}):\n {names}, = convert(({names},))\n return body({names})"
    body = compilable(function)
    scope = {
        "__name__": function.__module__,
        "convert": _convert,
        "body": numba.njit(body, inline="always", **OPTIONS),
    }
    exec(compile(source, function.__code__.co_filename, "exec"), scope)
    entry: Any = scope["entry"]
    entry.__qualname__ = body.__qualname__
    return cached(entry, digest(function, classes), nogil=True)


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
