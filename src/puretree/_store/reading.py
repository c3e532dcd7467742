"""From records back to a tree. Nothing in them is trusted, and every error says where."""

import math
import reprlib
from collections.abc import Callable
from typing import Any, TypeVar

from puretree._errors import BadValueError, brief
from puretree._store.records import FORMAT, VERSION
from puretree._store.scalars import read_scalar
from puretree._tree.nodes import BinarySubsetSplit, DiscreteSplit, Leaf, Node, ThresholdSplit
from puretree._tree.schema import Feature, Schema
from puretree._tree.summaries import ClassCounts, Moments, Summary
from puretree._tree.tree import Tree, expecting
from puretree._tree.validity import require_valid

V = TypeVar("V")

_SPLITS: dict[str, Callable[..., Node]] = {
    "threshold": ThresholdSplit,
    "discrete": DiscreteSplit,
    "subsets": BinarySubsetSplit,
}


class _Fields:
    """A JSON object whose fields are each taken once."""

    def __init__(self, record: object, where: str) -> None:
        if not isinstance(record, dict):
            raise BadValueError(f"{where} must be an object, not {reprlib.repr(record)}.")
        self.left: dict[str, Any] = dict(record)
        self.where = where

    def take(self, name: str, read: Callable[[Any], V]) -> V:
        if name not in self.left:
            raise BadValueError(f"{self.where} has no {name!r}.")
        value = self.left.pop(name)
        try:
            return read(value)
        except (ValueError, OverflowError) as error:
            raise BadValueError(
                f"{self.where} has {name}={reprlib.repr(value)}: {error}."
            ) from None

    def finish(self, result: V) -> V:
        if self.left:
            raise BadValueError(f"{self.where} has unknown fields: {brief(list(self.left))}.")
        return result


def _exactly(kind: type[V], wanted: str) -> Callable[[Any], V]:
    def read(value: Any) -> V:
        if type(value) is not kind:
            raise ValueError(f"expected {wanted}")
        return value

    return read


def _many(read: Callable[[Any], V]) -> Callable[[Any], tuple[V, ...]]:
    return lambda value: tuple(map(read, _list(value)))


def _pair(read: Callable[[Any], V]) -> Callable[[Any], tuple[V, V]]:
    def read_pair(value: Any) -> tuple[V, V]:
        if len(_list(value)) != 2:
            raise ValueError("expected a list of two")
        return read(value[0]), read(value[1])

    return read_pair


def _optional(read: Callable[[Any], V]) -> Callable[[Any], V | None]:
    return lambda value: None if value is None else read(value)


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError("expected a finite number")
    return float(value)


def _whole(value: Any) -> int:
    if type(value) not in (int, float) or value != value // 1:
        raise ValueError("expected a whole number")
    return int(value)  # JSON does not tell 1 from 1.0, and some tools write the point.


def _as_it_is(value: Any) -> Any:
    return value


_text = _exactly(str, "a string")
_list: Callable[[Any], list[Any]] = _exactly(list, "a list")
_scalars, _numbers = _many(read_scalar), _many(_number)


def read_document(document: object, expect: type | None) -> Tree[Any]:
    fields = _Fields(document, "The tree")
    if fields.left.pop("format", None) != FORMAT:
        raise BadValueError(f'This is not a saved tree: it lacks "format": "{FORMAT}".')
    if (version := fields.take("version", _whole)) != VERSION:
        advice = " A newer puretree wrote it: upgrade to read it." if version > VERSION else ""
        raise BadValueError(
            f"The format version is {version}, but only {VERSION} is known.{advice}"
        )
    schema = _read_schema(fields.take("schema", _as_it_is))
    tree = fields.finish(Tree(root=_read_nodes(fields.take("nodes", _list), schema), schema=schema))
    require_valid(tree, "The tree is not valid")
    return expecting(tree, expect)


def _read_schema(record: object) -> Schema:
    fields = _Fields(record, "The schema")
    features = tuple(
        _read_feature(_Fields(x, f"Feature {i}"))
        for i, x in enumerate(fields.take("features", _list))
    )
    return fields.finish(
        Schema(
            features=features,
            target=fields.take("target", _text),
            classes=fields.take("classes", _scalars),
        )
    )


def _read_feature(fields: _Fields) -> Feature:
    kind: Any = fields.take("kind", _text)  # `check` knows the kinds.
    feature = Feature(
        name=fields.take("name", _text),
        kind=kind,
        levels=fields.take("levels", _scalars),
        time_zone=fields.take("time_zone", _optional(_text)),
        has_missing=fields.take("has_missing", _exactly(bool, "true or false")),
    )
    return fields.finish(feature)


def _read_nodes(records: list[Any], schema: Schema) -> Node:
    if not records:
        raise BadValueError("The tree has no nodes.")
    # Each is read from the root down, and then built from the leaves up.
    order: list[tuple[int, _Fields, tuple[int, ...]]] = []
    parent_of, pending = {0: 0}, [0]
    for number in pending:
        fields = _Fields(records[number], f"Node {number}")
        is_leaf = fields.left.get("kind") == "leaf"
        children = () if is_leaf else fields.take("children", _many(_whole))
        for child in children:
            if not 0 <= child < len(records):
                raise BadValueError(
                    f"Node {number} has the child {child}, but there is no such node."
                )
            if child in parent_of:
                role = f"already a child of node {parent_of[child]}" if child else "the root"
                raise BadValueError(
                    f"Node {number} has the child {child}, which is {role}. A tree has no cycles, "
                    "and no child with two parents."
                )
            parent_of[child] = number
        pending += children
        order.append((number, fields, children))
    if lost := [number for number in range(len(records)) if number not in parent_of]:
        raise BadValueError(f"Nodes cannot be reached from the root, node 0: {brief(lost)}.")
    built: dict[int, Node] = {}
    for number, fields, children in reversed(order):
        built[number] = fields.finish(
            _read_node(fields, [built.pop(child) for child in children], schema)
        )
    return built[0]


def _read_summary(fields: _Fields, schema: Schema) -> Summary:
    if schema.classes:
        return ClassCounts(
            prediction=fields.take("prediction", read_scalar),
            weights=fields.take("weights", _numbers),
        )
    return Moments(
        **{name: fields.take(name, _number) for name in ("prediction", "weight", "mean", "sse")}
    )


def _read_node(fields: _Fields, children: list[Node], schema: Schema) -> Node:
    kind, summary = fields.take("kind", _text), _read_summary(fields, schema)
    if kind == "leaf":
        return Leaf(summary=summary)
    test: dict[str, Any]
    if kind == "threshold":
        threshold = fields.take("threshold", lambda x: math.inf if x == "inf" else _number(x))
        test = {"threshold": threshold, "gap": fields.take("gap", _optional(_pair(_number)))}
    elif kind == "discrete":
        test = {"values": fields.take("values", _scalars)}
    elif kind == "subsets":
        test = {"subsets": fields.take("subsets", _pair(_scalars))}
    else:
        raise BadValueError(f"{fields.where} has the unknown kind {reprlib.repr(kind)}.")
    feature, missing = fields.take("feature", _text), fields.take("missing", _optional(_whole))
    try:
        return _SPLITS[kind](
            summary=summary, feature=feature, children=tuple(children), missing=missing, **test
        )
    except BadValueError as error:
        raise BadValueError(f"{fields.where}: {error}") from None
