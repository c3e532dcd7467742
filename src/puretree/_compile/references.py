"""What a large named tuple is inside a compiled kernel: its address.

Numba would copy every field of it at every call, which is most of the code that it then optimises.
A reference has the tuple's fields and methods, and cannot be unpacked or indexed. No function may
return one that it was given, because the caller's next call reuses the memory.
"""

from typing import Any

from llvmlite import binding
from numba import extending, types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.extending import models

_MOST_COPIED = 4  # Of fields.


class Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target, self.instance_class = target, target.instance_class
        super().__init__(f"Reference({target})")

    @property
    def mangling_args(self) -> tuple[str, list[Any]]:
        return "Reference", [self.target]

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if other == self.target else None

    def unify(self, _context: Any, other: Any) -> Any:
        """Let a variable that is given both a tuple and a reference hold the tuple."""
        return other if other == self.target else None


def as_passed(kind: Any) -> Any:
    """Return the type in which a value of this type is handed to a function."""
    is_large = isinstance(kind, types.BaseNamedTuple) and len(kind) > _MOST_COPIED
    return Reference(kind) if is_large else types.unliteral(kind)


@extending.register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        self.fields = manager.lookup(reference.target).get_value_type()
        super().__init__(manager, reference, self.fields.as_pointer())

    def from_argument(self, builder: Any, address: Any) -> Any:
        """Mark the address `noalias`, as nothing writes to a tuple, so that loops read it once."""
        layout = binding.create_target_data(builder.module.data_layout)
        address.add_attribute("noalias")
        address.attributes.dereferenceable = self.fields.get_abi_size(layout)
        return address


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        fields = reference.target.fields
        return as_passed(reference.target[fields.index(name)]) if name in fields else None


@extending.lower_getattr_generic(Reference)
def _field(context: Any, builder: Any, reference: Reference, address: Any, name: str) -> Any:
    place = reference.target.fields.index(name)
    field = cgutils.gep_inbounds(builder, address, 0, place)
    is_large = isinstance(as_passed(reference.target[place]), Reference)
    return field if is_large else builder.load(field)


@extending.lower_cast(types.BaseNamedTuple, Reference)
def _store(_context: Any, builder: Any, _source: Any, _target: Any, value: Any) -> Any:
    return cgutils.alloca_once_value(builder, value)


@extending.lower_cast(Reference, types.BaseNamedTuple)
def _load(_context: Any, builder: Any, _source: Any, _target: Any, address: Any) -> Any:
    return builder.load(address)
