"""A tree or a forest as an ONNX model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from puretree._data.limits import require_within
from puretree._errors import BadValueError, brief, needs_extra
from puretree._predict.router import tested_columns, tested_features
from puretree._ship.ensemble import ensemble_attributes
from puretree._tree.cells import as_number, family
from puretree._tree.forest import Forest, trees_of
from puretree._tree.portable import portable
from puretree._tree.schema import Feature, Schema
from puretree._tree.schema_rules import repeated
from puretree._tree.summaries import TIE
from puretree._tree.table import NodeTable
from puretree._tree.tree import Tree, table_of

if TYPE_CHECKING:
    import onnx

_ML = "ai.onnx.ml"
_OPSETS, _IR_VERSION = {"": 18, _ML: 5}, 10
_MAX_BYTES = 2**31 - 1  # Of a protocol buffer.
_LEAF_BYTES = 50  # A leaf and a test, besides the leaf's answers and the test's levels.


def to_onnx(model: Tree | Forest) -> onnx.ModelProto:
    """Return an ONNX model that equals `predict`, in double precision. It needs `puretree[onnx]`.

    Each tested feature is an input of shape (rows, 1): a string for text levels, and otherwise a
    double, with NaN for missing and dates in microseconds since 1970. The outputs are `label` and
    `probabilities`, or `prediction`. Trees that blend rows, as `c45` and `id3` do, are refused.

    >>> import puretree as pt
    >>> graph = pt.to_onnx(pt.cart(pt.datasets.fish())).graph
    >>> [x.name for x in graph.input], [x.name for x in graph.output]
    (['no surfacing', 'flippers'], ['label', 'probabilities'])
    """
    tables, schema = [table_of(tree) for tree in trees_of(model)], model.schema
    _require_expressible(tables, schema)
    # A lone leaf tests nothing, but needs an input from which to count the rows.
    features = tested_features(model) or schema.features[:1]
    graph = _Graph(features, ("label", "probabilities") if schema.classes else ("prediction",))
    cells = graph.add("Concat", *(_encoded(graph, feature) for feature in features), axis=1)
    attributes = ensemble_attributes(tables, schema, tested_columns(model)[1:])
    positions = graph.cast(graph.add("TreeEnsemble", cells, domain=_ML, **attributes), np.int64)
    leaves = [graph.add("Gather", positions, np.array(i), axis=1) for i in range(len(tables))]
    answers = _mean(graph, tables, leaves)
    if not schema.classes:
        graph.output("prediction", graph.add("Squeeze", answers, np.array([1])), np.float64)
        return graph.model()
    if len(tables) == 1:
        chosen = graph.add("Gather", tables[0].predictions[tables[0].is_leaf], leaves[0])
    else:
        chosen = _cheapest(graph, answers, schema)
    labels = _labels(schema.classes)
    graph.output("label", graph.add("Gather", labels, chosen), labels.dtype)
    graph.output("probabilities", answers, np.float64, len(labels))
    return graph.model()


def _require_expressible(tables: list[NodeTable], schema: Schema) -> None:
    for table in tables:
        if table.blends:
            node = np.flatnonzero((table.missing == np.arange(len(table))) & ~table.is_leaf)[0]
            raise BadValueError(
                f"The split on {schema.features[table.features[node]].name!r} blends a row with a "
                "missing value among its branches, which an ONNX tree cannot. Grow the model with "
                "fit, cart or random_forest, or use to_sql or to_python."
            )
    size = sum(
        x.is_leaf.sum() * (_LEAF_BYTES + x.answers[0].nbytes) + 8 * len(x.levels) for x in tables
    )
    require_within(int(size), _MAX_BYTES, "Bytes of ONNX", "Use fewer or smaller trees.")


def _encoded(graph: _Graph, feature: Feature) -> str:
    """Declare a feature's input. Return its numbers, or the codes of its levels."""
    if feature.kind != "categorical":
        return graph.input(feature.name, np.float64)
    levels = [portable(level) for level in feature.levels]
    is_text = "text" in map(family, levels)
    keys = _texts(levels) if is_text else np.array([as_number(x) + 0.0 for x in levels])
    if alike := repeated(keys.tolist()):
        raise BadValueError(
            f"Several levels of {feature.name!r} would be {brief(alike)} in ONNX. Grow the model "
            "on distinct strings."
        )
    cells = graph.input(feature.name, keys.dtype)
    if not levels:
        return cells
    # An unknown level gets a code that no split lists, and so goes where missing values do.
    codes = {"values_tensor": np.arange(len(keys)), "default_tensor": np.array([len(keys)])}
    return graph.cast(
        graph.add("LabelEncoder", cells, domain=_ML, keys_tensor=keys, **codes), np.float64
    )


def _mean(graph: _Graph, tables: list[NodeTable], leaves: list[str]) -> str:
    """Average the trees' answers. Adding them in order gives the very digits of `predict`."""
    pairs = zip(tables, leaves, strict=True)
    total, *others = (graph.add("Gather", x.answers[x.is_leaf], leaf) for x, leaf in pairs)
    for answers in others:
        total = graph.add("Add", total, answers)
    return graph.add("Div", total, np.array(float(len(tables))))


def _cheapest(graph: _Graph, probabilities: str, schema: Schema) -> str:
    """Choose the likeliest class or, with costs, the cheapest; the first of equals."""
    merits, slack = probabilities, 1 - TIE
    if schema.costs is not None:
        merits, slack = graph.add("MatMul", probabilities, -np.array(schema.costs)), 1 + TIE
    bar = graph.add("Mul", graph.add("ReduceMax", merits, np.array([1])), np.array(slack))
    is_best = graph.cast(graph.add("GreaterOrEqual", merits, bar), np.int32)
    return graph.add("ArgMax", is_best, axis=1, keepdims=0)


def _labels(classes: tuple[Any, ...]) -> NDArray[Any]:
    """Hold the classes as booleans, integers or doubles if that changes none, else as text."""
    labels = [portable(label) for label in classes]
    if {type(label) for label in labels} <= {bool, int, float}:
        array = np.array(labels)
        if array.dtype.kind in "bif" and array.tolist() == labels:
            return array.astype(np.int64) if array.dtype.kind == "i" else array
    return _texts(labels)


def _texts(values: Sequence[Any]) -> NDArray[np.object_]:
    for text in map(str, values):
        if text.encode(errors="replace").decode() != text:
            raise BadValueError(f"{text!r} holds a character that ONNX cannot. Remove it.")
    return np.array([str(value) for value in values], object)


class _Graph:
    """An ONNX graph in the making. Values are known by name, and arrays become constants."""

    def __init__(self, features: Sequence[Feature], outputs: Sequence[str]) -> None:
        with needs_extra("onnx", "onnx"):
            import onnx

        self.onnx, self.graph = onnx, onnx.GraphProto(name="puretree")
        names = _texts([feature.name for feature in features]).tolist()
        if unfit := [name for name in names if name in ("", *outputs)]:
            raise BadValueError(
                f"An ONNX input cannot be called {unfit[0]!r}: it needs a name, and not that of an "
                f"output ({brief(outputs)}). Rename the column."
            )
        if not names:
            raise BadValueError("The model has no features, but ONNX needs an input.")
        self.prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in names))

    def input(self, name: str, dtype: Any) -> str:
        self.graph.input.append(self._declared(name, dtype, 1))
        return name

    def output(self, name: str, value: str, dtype: Any, *shape: int) -> None:
        self.graph.node.append(self.onnx.helper.make_node("Identity", [value], [name]))
        self.graph.output.append(self._declared(name, dtype, *shape))

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add an operator, and return the name of its result."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        tensors = {
            name: self.onnx.numpy_helper.from_array(value)
            for name, value in attributes.items()
            if isinstance(value, np.ndarray)
        }
        result = f"{self.prefix}{operator}{len(self.graph.node)}"
        node = self.onnx.helper.make_node(operator, names, [result], **attributes | tensors)
        self.graph.node.append(node)
        return result

    def cast(self, value: str, dtype: Any) -> str:
        return self.add("Cast", value, to=self._type(dtype))

    def model(self) -> onnx.ModelProto:
        helper = self.onnx.helper
        opsets = [helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()]
        return helper.make_model(
            self.graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="puretree"
        )

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"{self.prefix}constant{len(self.graph.initializer)}"
        self.graph.initializer.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def _declared(self, name: str, dtype: Any, *shape: int) -> onnx.ValueInfoProto:
        return self.onnx.helper.make_tensor_value_info(name, self._type(dtype), ["rows", *shape])

    def _type(self, dtype: Any) -> int:
        return int(self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
