"""A tree as a Python module."""

import datetime as dt
import decimal
import math
from collections.abc import Iterable, Iterator
from typing import Any

from puretree._predict.flat import Flat, flat_of
from puretree._ship import prelude
from puretree._store.scalars import write_scalar
from puretree._tree.cells import level_key
from puretree._tree.cuts import word_value
from puretree._tree.nodes import Leaf, Split, ThresholdSplit, level_groups
from puretree._tree.schema import features_by_name
from puretree._tree.summaries import TIE, ClassCounts
from puretree._tree.tree import Tree
from puretree._tree.wording import confidence, word_number, word_share

_MOST_NESTING = 30  # Python refuses 100 levels of indentation.
_READER_OF = {"numeric": "_number", "datetime": "_instant", "categorical": "_level"}


def to_python(tree: Tree) -> str:
    """Return the source of a module whose `predict(row)` equals `predict_one`.

    It imports only the standard library, and reads as nested `if` statements.

    >>> import puretree as pt
    >>> module = {}
    >>> exec(pt.to_python(pt.id3(pt.datasets.fish())), module)
    >>> module["predict"]({"no surfacing": 1, "flippers": 1})
    'yes'
    """
    flat, schema = flat_of(tree), tree.schema
    blends = flat.blends
    constants = [
        f"TARGET = {_literal(schema.target)}",
        f"CLASSES = {_literal(schema.classes)}",
        f"FEATURES = {_literal(tuple(feature.name for feature in schema.features))}",
    ]
    if blends:
        constants.append(f"_TIE = {1 - TIE!r}  # Totals this close to the best are equal to it.")
    writer = _Writer(flat)
    functions = writer.functions(blends=blends)
    readers = "".join(f"    {_literal(x.name)}: {_READER_OF[x.kind]},\n" for x in flat.needed)
    parts = [
        "\n".join([prelude.HEAD, *constants, ""]),
        prelude.PREDICT_BLENDED if blends else prelude.PREDICT,
        *functions,
        prelude.READERS,
        f"_READERS = {{\n{readers}}}\n"
        + "".join(f"{name} = {text}\n" for text, name in writer.sets.items()),
    ]
    return "\n\n".join(parts)


def _literal(value: Any) -> str:
    write_scalar(value)  # Refuses foreign objects, whose repr could be anything.
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, dt.datetime | dt.time):
        return f"datetime.{type(value).__name__}.fromisoformat({value.isoformat()!r})"
    return f"decimal.{value!r}" if isinstance(value, decimal.Decimal) else repr(value)


def _set(levels: Iterable[Any]) -> str:
    listed = ", ".join(_literal(level_key(level)) for level in levels)
    return f"{{{listed}}}" if listed else "()"


class _Writer:
    """Writes the tree as functions. Each starts where the one above grew too deep."""

    def __init__(self, flat: Flat) -> None:
        self.outline = flat.outline
        self.features = features_by_name(flat.schema)
        self.roots = [0]
        self.sets: dict[str, str] = {}

    def functions(self, *, blends: bool) -> list[str]:
        texts = []
        for root in self.roots:
            name = f"_from_node_{root}" if root else "_tree"
            lines = [f"def {name}(x{', share1' * blends}):"]
            pending: list[tuple[int, int | str]] = [(1, root)]
            while pending:
                level, item = pending.pop()
                if isinstance(item, str):
                    lines.append("    " * level + item)
                else:
                    pending += reversed(list((self.shared if blends else self.whole)(item, level)))
            texts.append("\n".join(lines) + "\n")
        return texts

    def whole(self, number: int, level: int) -> Iterator[tuple[int, int | str]]:
        """Yield a node's lines and children, for a tree that sends each row one way."""
        node, first = self.outline.nodes[number], int(self.outline.first_child[number])
        if isinstance(node, Leaf):
            yield level, f"return {self.prediction(number)}{self.support(number)}"
        elif level > _MOST_NESTING:
            self.roots.append(number)
            yield level, f"return _from_node_{number}"
        else:
            tests = self.tests(node)
            last = 1 if isinstance(node, ThresholdSplit) else node.missing or 0
            # Every branch returns, so no `elif` is needed; a long chain of them would not compile.
            for branch, test in enumerate(tests):
                if branch != last:
                    yield level, f"if {test}:{self.remark(node)}"
                    yield level + 1, first + branch
            yield level, "else:"
            yield level + 1, first + last

    def shared(self, number: int, level: int) -> Iterator[tuple[int, int | str]]:
        """Yield a node's lines and children, for a tree that may share a row among branches."""
        node, first = self.outline.nodes[number], int(self.outline.first_child[number])
        if isinstance(node, Leaf):
            answers = tuple(self.outline.answers[number].tolist())
            yield (
                level,
                f"yield share{level}, {self.prediction(number)}, {answers}{self.support(number)}",
            )
        elif level > _MOST_NESTING:
            self.roots.append(number)
            yield level, f"yield _from_node_{number}(x, share{level})"
        else:
            unknown = self.unknown(node) if node.missing is None else ""
            for child, test in enumerate(self.tests(node), first):
                part = f"{float(self.outline.shares[child])!r} if {unknown} else " * bool(unknown)
                yield (
                    level,
                    f"if share{level + 1} := share{level} * ({part}{test}):{self.remark(node)}",
                )
                yield level + 1, child

    def tests(self, split: Split) -> list[str]:
        """Spell each branch's test. If the split blends, they assume that the value is known."""
        cell = f"x[{_literal(split.feature)}]"
        if isinstance(split, ThresholdSplit):
            cut = "float('inf')" if split.threshold == math.inf else repr(split.threshold)
            tests = [f"{cell} <= {cut}", f"{cell} > {cut}"]
            if split.missing is None:
                return tests
            if (split.threshold, split.missing) == (math.inf, 1):
                return [f"{cell} is not None", f"{cell} is None"]
            guards = "is not None and", "is None or"
            return [f"{cell} {guards[i == split.missing]} {test}" for i, test in enumerate(tests)]
        groups = level_groups(split)
        tests = [
            f"{cell} == {_set(x)[1:-1]}" if len(x) == 1 else f"{cell} in {_set(x)}" for x in groups
        ]
        if split.missing is not None:
            others = [x for i, group in enumerate(groups) if i != split.missing for x in group]
            tests[split.missing] = f"{cell} not in {_set(others)}"
        return tests

    def unknown(self, split: Split) -> str:
        cell = f"x[{_literal(split.feature)}]"
        if isinstance(split, ThresholdSplit):
            return f"{cell} is None"
        listed = _set(level for group in level_groups(split) for level in group)
        return f"{cell} not in {self.sets.setdefault(listed, f'_LEVELS_{len(self.sets)}')}"

    def prediction(self, leaf: int) -> str:
        summary = self.outline.nodes[leaf].summary
        return _literal(
            summary.prediction if isinstance(summary, ClassCounts) else float(summary.prediction)
        )

    # Comments hold only figures, never users' text.
    def support(self, leaf: int) -> str:
        summary = self.outline.nodes[leaf].summary
        if isinstance(summary, ClassCounts) and summary.weight:
            return f"  # {word_share(confidence(summary))} of {word_number(summary.weight)}"
        return f"  # n = {word_number(summary.weight)}"

    def remark(self, split: Split) -> str:
        feature = self.features[split.feature]
        if (
            isinstance(split, ThresholdSplit)
            and feature.kind == "datetime"
            and split.threshold < math.inf
        ):
            return f"  # {word_value(split.threshold, feature)}"
        return ""
