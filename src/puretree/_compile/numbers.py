"""`int`, `min` and `max` inside a compiled kernel.

Numba compiles a function for each of its own and each type of argument. These are an instruction
or two, and treat NaN as Python does.
"""

from typing import Any

from numba import extending, types


@extending.intrinsic
def _int(_typing: Any, _number: Any) -> Any:
    return types.intp(types.intp), lambda _context, _builder, _signature, values: values[0]


def _extreme(comparison: str) -> Any:
    @extending.intrinsic
    def extreme(typing: Any, first: Any, second: Any) -> Any:
        kind = typing.unify_types(types.intp, first, second)

        def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            compare = builder.icmp_signed if kind == types.intp else builder.fcmp_ordered
            return builder.select(compare(comparison, values[1], values[0]), values[1], values[0])

        return kind(kind, kind), generate

    return extreme


BUILTINS = {"int": _int, "min": _extreme("<"), "max": _extreme(">")}
