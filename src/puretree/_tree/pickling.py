"""What lets the frozen records gain fields, and old pickles still open."""

from typing import Any

import attrs


class PickledByName:
    """A pickle holds the fields by name, and a field that it lacks gets its default."""

    __slots__ = ()

    def __getstate__(self) -> dict[str, Any]:
        return {field.alias: getattr(self, field.name) for field in attrs.fields(type(self))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **{name.lstrip("_"): value for name, value in state.items()})
