"""What a call is inside a compiled kernel.

Most functions are compiled with their caller, and become part of it. One that is `deferred` is
compiled and cached by itself when it is first reached, and is called by its address.
"""

import functools
import inspect
from types import FunctionType
from typing import Any

import numba
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate

from puretree._compile import views
from puretree._compile.caching import OPTIONS, digest, load_or_compile
from puretree._compile.numbers import BUILTINS
from puretree._compile.references import Reference, as_passed
from puretree._compile.shield import shielded

_RESULTS = {None: types.none, bool: types.boolean, int: types.intp, float: types.float64}


def compilable(function: FunctionType) -> FunctionType:
    """Teach Numba the calls that `function` makes. Return a copy whose name says if it is `hot`."""
    for name in function.__code__.co_names:
        if isinstance(called := function.__globals__.get(name), FunctionType):
            _teach(called)
    copy = FunctionType(function.__code__, function.__globals__ | BUILTINS)
    copy.__qualname__ = function.__name__ + views.HOT * hasattr(function, "is_hot")
    return copy


@functools.cache
def _teach(function: FunctionType) -> None:
    if function in views.BUILT_IN:
        return

    def find_signature(*kinds: Any) -> Any:
        return _signature(function, kinds)

    find_signature.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    extending.type_callable(function)(lambda _context: find_signature)
    call = _call_deferred if hasattr(function, "is_deferred") else _call_helper
    extending.lower_builtin(function, types.VarArg(types.Any))(functools.partial(call, function))


def _signature(function: FunctionType, arguments: tuple[Any, ...]) -> Any:
    kinds = tuple(map(as_passed, arguments))
    if hasattr(function, "is_deferred"):
        return _RESULTS[function.__annotations__["return"]](*kinds)
    _helper(function).compile(kinds)
    return next(x for x in _helper(function).nopython_signatures if x.args == kinds)


@extending.infer_getattr
class _TupleMethods(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        method: Any = getattr(owner.instance_class, name, None)
        is_ours = hasattr(owner.instance_class, "has_kernel_methods")
        if not (is_ours and isinstance(method, FunctionType)):
            return None
        _teach(method)

        class Call(AbstractTemplate):
            key = method

            def generic(self, kinds: Any, _named: Any) -> Any:
                whole = _signature(method, (owner, *kinds))
                return whole.replace(recvr=whole.args[0], args=whole.args[1:])

        return types.BoundFunction(Call, as_passed(owner))


@extending.infer_getattr
class _ReferenceMethods(_TupleMethods):
    key = Reference


@functools.cache
def _helper(function: FunctionType) -> Any:
    return numba.njit(compilable(function), forceinline=True, no_cpython_wrapper=True, **OPTIONS)


def _call_helper(
    function: FunctionType, context: Any, builder: Any, signature: Any, values: Any
) -> Any:
    return context.get_function(numba.typeof(_helper(function)), signature)(builder, values)


def _call_deferred(
    function: FunctionType, context: Any, builder: Any, signature: Any, values: Any
) -> Any:
    """Call through a global variable of the caller's, which Python fills the first time."""
    module, convention, result = builder.module, context.call_conv, signature.return_type
    kept = cgutils.add_global_variable(module, cgutils.intp_t, function.__name__)
    kept.linkage, kept.initializer = "internal", cgutils.intp_t(0)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(kept))):
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        found = python.unserialize(python.serialize_object(_Address(function, signature.args)))
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, found)):  # By Ctrl-C, say.
            python.gil_release(gil)
            convention.return_exc(builder)
        builder.store(python.number_as_ssize_t(found), kept)
        python.decref(found)
        python.gil_release(gil)
    pointer = convention.get_function_type(result, signature.args).as_pointer()
    callee = builder.inttoptr(builder.load(kept), pointer)
    status, value = convention.call_function(builder, callee, result, signature.args, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return value


class _Address:
    """Stands for a deferred function in its caller's code, and unpickles as its address."""

    def __init__(self, function: FunctionType, kinds: tuple[Any, ...]) -> None:
        self.function, self.kinds = function, kinds

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_address, (self.function, self.kinds)


def _find_address(function: FunctionType, kinds: tuple[Any, ...]) -> int:
    return shielded(lambda: _address(function, kinds))


@functools.cache
def _address(function: FunctionType, kinds: tuple[Any, ...]) -> int:
    signature, version = _signature(function, kinds), digest(function, kinds)
    code = load_or_compile(compilable(function), signature, version, no_cpython_wrapper=True)
    return int(code.library.get_pointer_to_function(code.fndesc.llvm_func_name))
