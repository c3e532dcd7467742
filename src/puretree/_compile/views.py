"""What an array is inside a compiled kernel: an address and a shape, and nothing else.

Numba's own arrays count references, carry seven fields and test every index for a minus sign. At a
small node that takes longer than the work. A view has `len`, `shape`, iteration, and indexing by
integers of which the last may be a slice. No index may be negative, and no slice may have a step or
start after its end. Python holds the real arrays throughout the call.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from puretree._arrays import LANES, exchange, prefetch

BUILT_IN = prefetch, exchange  # These are not compiled from their Python, but as written below.
HOT = "__hot"  # A function that indexes a view is optimised for size, unless its name has this.


class View(types.IterableType):
    def __init__(self, dtype: Any, ndim: int, is_dense: bool) -> None:
        """`is_dense` says that the items along the last axis lie side by side."""
        self.dtype, self.ndim, self.is_dense = dtype, ndim, is_dense
        super().__init__(f"View({dtype}, {ndim}, {is_dense})")

    @property
    def iterator_type(self) -> Any:
        return Cursor(self)

    def part(self, index: Any) -> Any:
        """Return the type of `view[index]`; None if a view does not take such an index."""
        *fixed, last = index if isinstance(index, types.BaseTuple) else [index]
        if len(fixed) >= self.ndim or not all(isinstance(x, types.Integer) for x in fixed):
            return None
        if isinstance(last, types.SliceType):
            return (
                None if last.has_step else View(self.dtype, self.ndim - len(fixed), self.is_dense)
            )
        ndim = self.ndim - len(fixed) - 1
        if isinstance(last, types.Integer):
            return View(self.dtype, ndim, self.is_dense) if ndim else self.dtype
        return None


class Cursor(types.SimpleIteratorType):
    def __init__(self, view: View) -> None:
        self.view = view
        super().__init__(f"Cursor({view})", view.part(types.intp))


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: View) -> None:
        shape = types.UniTuple(types.intp, view.ndim)
        strides = types.UniTuple(types.intp, view.ndim - view.is_dense)  # In bytes.
        members = [("data", types.CPointer(view.dtype)), ("shape", shape), ("strides", strides)]
        super().__init__(manager, view, members)

    def traverse(self, _builder: Any) -> list[Any]:
        """Spare Numba a search of the fields for references to count, at every assignment."""
        return []


@register_model(Cursor)
class _CursorModel(models.StructModel):
    def __init__(self, manager: Any, cursor: Cursor) -> None:
        members = [("view", cursor.view), ("place", types.EphemeralPointer(types.intp))]
        super().__init__(manager, cursor, members)


extending.make_attribute_wrapper(View, "shape", "shape")


@type_callable(len)
def _type_len(_context: Any) -> Any:
    return lambda view: types.intp if isinstance(view, View) else None


@type_callable(operator.getitem)
def _type_getitem(_context: Any) -> Any:
    return lambda view, index: view.part(index) if isinstance(view, View) else None


@type_callable(operator.setitem)
def _type_setitem(_context: Any) -> Any:
    return lambda view, index, _value: (
        types.none if isinstance(view, View) and view.part(index) == view.dtype else None
    )


class _Fields:
    """A view's fields, as the compiled code has them."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        """Take a view apart, or one of Numba's arrays, whose fields have the same names."""
        self.context, self.builder = context, builder
        if HOT not in builder.function.name:
            builder.function.attributes.add("optsize")
        fields = context.make_helper(builder, kind, value)
        self.data = fields.data
        self.shape = cgutils.unpack_tuple(builder, fields.shape)
        self.strides = cgutils.unpack_tuple(builder, fields.strides)

    def advance(self, places: Any) -> None:
        """Move along the first axis."""
        builder = self.builder
        if self.strides:
            start = builder.bitcast(self.data, cgutils.voidptr_t)
            moved = builder.gep(start, [builder.mul(places, self.strides[0])], inbounds=True)
            self.data = builder.bitcast(moved, self.data.type)
        else:
            self.data = builder.gep(self.data, [places], inbounds=True)

    def select(self, kind: Any, index: Any) -> "_Fields":
        """Narrow the view to `view[index]`."""
        context, builder = self.context, self.builder
        if isinstance(kind, types.BaseTuple):
            for part in zip(kind, cgutils.unpack_tuple(builder, index), strict=True):
                self.select(*part)
        elif isinstance(kind, types.SliceType):
            span, length = context.make_helper(builder, kind, index), self.shape[0]
            stop = builder.select(builder.icmp_signed("<", span.stop, length), span.stop, length)
            self.advance(span.start)
            self.shape[0] = builder.sub(stop, span.start)
        else:
            self.advance(context.cast(builder, index, kind, types.intp))
            self.shape, self.strides = self.shape[1:], self.strides[1:]
        return self

    def value(self, kind: Any) -> Any:
        """Return the view of this type, or its one item if no axis is left."""
        context, builder = self.context, self.builder
        if not isinstance(kind, View):
            return context.unpack_value(builder, kind, self.data, align=1)
        word = context.get_value_type(types.intp)
        shape = cgutils.pack_array(builder, self.shape)
        strides = cgutils.pack_array(builder, self.strides[: kind.ndim - kind.is_dense], word)
        return cgutils.make_anonymous_struct(builder, [self.data, shape, strides])


@lower_builtin(len, View)
def _len(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _Fields(context, builder, signature.args[0], values[0]).shape[0]


def _selected(context: Any, builder: Any, signature: Any, values: Any) -> _Fields:
    view, index = signature.args[:2]
    return _Fields(context, builder, view, values[0]).select(index, values[1])


@lower_builtin(operator.getitem, View, types.Any)
def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _selected(context, builder, signature, values).value(signature.return_type)


@lower_builtin(operator.setitem, View, types.Any, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dtype, address = signature.args[0].dtype, _selected(context, builder, signature, values).data
    item = context.cast(builder, values[2], signature.args[2], dtype)
    context.pack_value(builder, dtype, item, address, align=1)
    return context.get_dummy_value()


@lower_builtin("getiter", View)
def _iterate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    place = cgutils.alloca_once_value(builder, context.get_constant(types.intp, 0))
    return cgutils.make_anonymous_struct(builder, [values[0], place])


@lower_builtin("iternext", Cursor)
def _next(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Return a pair: the next item, and whether there is one."""
    (kind,), (view, counter) = signature.args, cgutils.unpack_tuple(builder, values[0], 2)
    fields, place = _Fields(context, builder, kind.view, view), builder.load(counter)
    item = cgutils.alloca_once(builder, context.get_value_type(kind.yield_type), zfill=True)
    with builder.if_then(has_item := builder.icmp_signed("<", place, fields.shape[0])):
        builder.store(fields.select(types.intp, place).value(kind.yield_type), item)
        builder.store(builder.add(place, place.type(1), flags=["nsw"]), counter)
    return cgutils.make_anonymous_struct(builder, [builder.load(item), has_item])


def viewed(kind: Any) -> Any:
    """Return a type with a view in the place of each array, at any depth."""
    if isinstance(kind, types.Array):
        return View(kind.dtype, kind.ndim, kind.layout == "C")
    if isinstance(kind, types.BaseTuple):
        members = [viewed(member) for member in kind]
        return types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))
    return kind


def to_views(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Turn a value of type `kind` into one of type `viewed(kind)`."""
    if isinstance(kind, types.Array):
        return _Fields(context, builder, kind, value).value(viewed(kind))
    if isinstance(kind, types.BaseTuple):
        members = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
        parts = [to_views(context, builder, *member) for member in members]
        return context.make_tuple(builder, viewed(kind), parts)
    return value


@type_callable(prefetch)
def _type_prefetch(_context: Any) -> Any:
    return lambda _view, _index: types.none


@lower_builtin(prefetch, View, types.Any)
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, flag = _selected(context, builder, signature, values).data, ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    # For reading, into the nearest cache, of data.
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *map(flag, (0, 3, 1))])
    return context.get_dummy_value()


@type_callable(exchange)
def _type_exchange(_context: Any) -> Any:
    return lambda lanes, _first, _second: types.none(lanes, types.intp, types.intp)


@lower_builtin(exchange, View, types.intp, types.intp)
def _exchange(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = _Fields(context, builder, signature.args[0], values[0]).data
    start = builder.bitcast(lanes, ir.VectorType(ir.IntType(64), LANES).as_pointer())
    lines = [builder.gep(start, [place]) for place in values[1:]]
    items = [builder.load(line, align=8) for line in lines]
    is_in_order = builder.icmp_signed("<", *items)
    builder.store(builder.select(is_in_order, *items), lines[0], align=8)
    builder.store(builder.select(is_in_order, *items[::-1]), lines[1], align=8)
    return context.get_dummy_value()
