"""What the exact questions return: tuples that print as sentences, of records made on demand."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self, TypeVar, final

import attrs

from puretree._tree.cells import ordered_value, plain
from puretree._tree.cuts import word_value
from puretree._tree.phrases import word_level
from puretree._tree.pickling import PickledByName
from puretree._tree.schema import Feature, Schema
from puretree._tree.wording import one_line, word_label, word_number

F = TypeVar("F", covariant=True)

_MOST_LINES = 20


@final
class Findings(tuple[F, ...]):
    """A tuple that prints a line for each item. `is_cut_short` says that `limit` left some out.

    Its `repr` is one line with the first item, which is what pytest shows of a failed `assert`.
    """

    noun, is_cut_short = "finding", False

    @classmethod
    def of(cls, items: Iterable[F], noun: str, *, is_cut_short: bool = False) -> Self:
        findings = cls(items)
        findings.noun, findings.is_cut_short = noun, is_cut_short
        return findings

    def _count(self) -> str:
        return f"{len(self):,}{'+' * self.is_cut_short} {self.noun}{'s' * (len(self) != 1)}"

    def __repr__(self) -> str:
        return f"<{self._count()}{', first' * (len(self) > 1)}: {self[0]}>" if self else "()"

    def __str__(self) -> str:
        lines = list(map(str, self[:_MOST_LINES]))
        if len(self) > len(lines) or self.is_cut_short:
            lines.append(f"... ({self._count()} in all)")
        return "\n".join(lines) or f"no {self.noun}s"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


class Deferred(PickledByName):
    """The base of records that may come by the million, so are filled in when first read."""

    __slots__ = ("_make", "_number")

    @classmethod
    def many(cls, count: int, make: Callable[[int], Self]) -> list[Self]:
        """Return the records `make(0)`, `make(1)` and so on, without calling `make` yet."""
        records = [object.__new__(cls) for _ in range(count)]
        for number, record in enumerate(records):
            object.__setattr__(record, "_make", make)
            object.__setattr__(record, "_number", number)
        return records

    if not TYPE_CHECKING:  # Or a type checker would accept any attribute.

        def __getattr__(self, name: str) -> Any:
            if name in (fields := attrs.fields_dict(type(self))):
                made = self._make(self._number)
                for field in fields:
                    object.__setattr__(self, field, getattr(made, field))
            return object.__getattribute__(self, name)


def word_cell(cell: Any, feature: Feature) -> str:
    """Print a cell exactly."""
    if (value := plain(cell)) is None:
        return "missing"
    if feature.kind == "categorical":
        return one_line(word_level(value, feature))
    return word_value(ordered_value(value, feature), feature)


def word_apart(a: float, b: float) -> tuple[str, str]:
    """Print two numbers with enough digits to tell them apart."""
    texts = word_number(a), word_number(b)
    for digits in range(5, 18):
        if texts[0] == texts[1]:
            texts = f"{a:.{digits}g}", f"{b:.{digits}g}"
    return texts


def word_quantity(schema: Schema, column: int) -> str:
    """Name a tree's value: the target, or the probability of a class."""
    name = f"P({word_label(schema.classes[column])})" if schema.classes else schema.target
    return one_line(word_label(name))
