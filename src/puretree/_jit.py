"""Runs kernels as plain Python while that is quick, and compiled once it is not.

A kernel is a typed function over numbers, arrays and named tuples of them. It allocates nothing:
its caller passes every buffer. It may call other such functions, and the methods of a named tuple
that is marked `with_kernel_methods`. It may do with an array only what `_compile.views` allows.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar, cast

from puretree._compile.shield import shielded

P = ParamSpec("P")
R = TypeVar("R")

# About a second of interpreted loop steps: what importing Numba and loading its cache costs.
PATIENCE = 400_000

_forced: ContextVar[bool | None] = ContextVar("forced", default=None)
_compiled: dict[object, Any] = {}
_spent: Counter[object] = Counter()


def worth_compiling(steps: float, *, repeats: int = 1, account: object = None) -> bool:
    """Say whether to compile for `steps` loop steps, which will recur about `repeats` times.

    Kernels that are slow to compile have an `account` of their own, so that a small job with one
    does not wait because of a large job with another. The rest are compiled once any kernel is.
    """
    if (choice := _forced.get()) is not None:
        return choice
    if _spent[account] + steps * repeats > PATIENCE:
        _spent[account] = _spent[None] = PATIENCE + 1
        return True
    _spent[account] += int(steps)
    return False


@contextlib.contextmanager
def forced(*, compiled: bool) -> Iterator[None]:
    """Override `worth_compiling`, so that a law can compare the two ways."""
    token = _forced.set(compiled)
    try:
        yield
    finally:
        _forced.reset(token)


def with_kernel_methods(named_tuple: type[R]) -> type[R]:
    """Let kernels call the methods of a named tuple, which must have at least one field.

    A kernel is compiled again for each such class that it is given.
    """
    cast(Any, named_tuple).has_kernel_methods = True
    return named_tuple


def deferred(function: Callable[P, R]) -> Callable[P, R]:
    """Have a function compiled by itself, and only once a kernel reaches it.

    It suits one that many jobs never call, or that is large. It returns a number or None.
    """
    vars(function)["is_deferred"] = True
    return function


def hot(function: Callable[P, R]) -> Callable[P, R]:
    """Have a function's loops unrolled and vectorised, which makes it slower to compile."""
    vars(function)["is_hot"] = True
    return function


def kernel(function: Callable[P, R], compiled: bool) -> Callable[P, R]:
    """Return `function` itself, or its compiled twin."""
    if not compiled:
        return function
    if function not in _compiled:
        shielded(lambda: _add_twin(function))
    return cast(Callable[P, R], _compiled[function])


def _add_twin(function: object) -> None:
    from puretree._compile.entries import compile_kernel

    _compiled.setdefault(function, compile_kernel(function))
