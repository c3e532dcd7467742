"""The least that a row must change to get another answer."""

import datetime as dt
import heapq
import math
from collections.abc import Iterable
from typing import Any, final

import attrs
import numpy as np
from attrs import field, frozen

from puretree._arrays import Flags, Floats
from puretree._data.dataset import Dataset
from puretree._data.matching import RowReader, match_table
from puretree._data.mistakes import warn_of_unseen
from puretree._data.tables import TableLike, named_cells
from puretree._errors import BadValueError, brief, require_count
from puretree._inspect.findings import Findings, word_cell
from puretree._inspect.regions import MISSING_BIT, Box, leaf_boxes, partition
from puretree._inspect.where import Where, read_numbers, read_where
from puretree._inspect.witnesses import Witnesses
from puretree._predict.router import tested_features
from puretree._tree.cells import LevelIndex, plain
from puretree._tree.schema import Feature, feature_position, features_by_name
from puretree._tree.times import to_datetime
from puretree._tree.tree import Tree, table_of
from puretree._tree.wording import Wording, one_line, word_label


@final
@frozen(kw_only=True)
class Counterfactual:
    """A changed row that gets `prediction`, at this `distance` from the row as it was."""

    prediction: Any
    distance: float
    _row: dict[str, Any] = field(repr=False, hash=False, alias="row")
    _changes: dict[str, tuple[Any, Any]] = field(hash=False, alias="changes")
    _text: str = field(repr=False, alias="text")

    @property
    def row(self) -> dict[str, Any]:
        """The whole row, as changed."""
        return dict(self._row)

    @property
    def changes(self) -> dict[str, tuple[Any, Any]]:
        """`(old, new)` for each feature that changes."""
        return dict(self._changes)

    def __str__(self) -> str:
        return self._text


def counterfactuals(
    tree: Tree,
    row: Any,
    to: Any,
    *,
    fixed: Iterable[Any] = (),
    where: Where | None = None,
    data: Dataset | TableLike | None = None,
    limit: int | None = 3,
) -> Findings[Counterfactual]:
    """Return the nearest rows that get class `to`, or a prediction in the closed range `to`.

    Each is the nearest in its leaf that meets `where`, is not blended and leaves `fixed` alone. No
    value is made missing, and a number moves by the least that serves at the data's precision. If
    the row needs no change, it is the only result.

    Fewest changes come first, then least distance. A move counts in standard deviations of `data`,
    or else in quarters of the feature's range; another unordered level, or filling a missing
    value in, counts 1.

    >>> import puretree as pt
    >>> tree = pt.cart(pt.dataset({"income": [21, 28, 33, 46]}, ["no", "no", "yes", "yes"]))
    >>> print(pt.counterfactuals(tree, {"income": 25}, "yes"))
    If income were 31 instead of 25, y would be predicted to be yes.
    """
    is_wanted, schema = _wanted_nodes(tree, to), tree.schema
    if limit is not None:
        require_count("limit", limit, 1)
    names = [fixed] if isinstance(fixed, str) or not isinstance(fixed, Iterable) else fixed
    held = {feature_position(schema, name, "fixed") for name in names}
    box = read_where(where, schema)
    start = _Start(tree, row, box, data)
    options = [
        (changed, leaf, box)
        for leaf, box in leaf_boxes(partition(tree, schema.features, box)).items()
        if is_wanted[leaf]
        and held.isdisjoint(changed := start.outside(box))
        and all(box[at].bits > MISSING_BIT for at in changed)
    ]
    counts = sorted(len(changed) for changed, _, _ in options)[:limit]
    most = counts[-1] if counts and counts[0] else 0
    moves = [
        (len(changed), *start.move(changed, box), leaf)
        for changed, leaf, box in options
        if len(changed) <= most
    ]
    nearest = heapq.nsmallest(len(counts), moves, key=lambda move: move[:2])
    found = (start.moved(values, distance, leaf) for _, distance, values, leaf in nearest)
    return Findings.of(found, "counterfactual")


def _wanted_nodes(tree: Tree, to: Any) -> Flags:
    predictions, classes = table_of(tree).predictions, tree.schema.classes
    if not classes:
        target = Feature(name=tree.schema.target, kind="numeric")
        if (wanted := read_numbers(to, target, "to")).bits <= MISSING_BIT:
            raise BadValueError(f"to={to!r} must be a range (low, high), the lower end first.")
        return (wanted.low < predictions) & (predictions <= wanted.high)
    if (position := LevelIndex(classes).find(plain(to))) is None:
        raise BadValueError(f"to={to!r} is not a class. Use one of {brief(classes)}.")
    return np.asarray(predictions == position)


class _Start:
    """The row as it is, and what it takes to move it into a box."""

    def __init__(self, tree: Tree, row: Any, where: Box, data: Dataset | TableLike | None) -> None:
        self.tree, schema = tree, tree.schema
        tested = {feature.name for feature in tested_features(tree)}
        needed = {at: x for at, x in enumerate(schema.features) if x.name in tested or at in where}
        reader, unseen = RowReader(schema, list(needed.values())), dict[str, list[Any]]()
        cells = reader.cells(row)
        self.values = {at: reader.encode(cells[i], i, unseen) for i, at in enumerate(needed)}
        warn_of_unseen(unseen)
        given = named_cells(row) or dict(zip(features_by_name(schema), row, strict=False))
        self.row = {str(name): cell for name, cell in given.items()}
        self.row |= dict(zip(reader.names, cells, strict=True))
        features = [_with_hints(feature, data) for feature in schema.features]
        self.witnesses = Witnesses([tree], features, also=self.values)
        self.units = {at: self._quarter_range(at) for at in needed}
        if data is not None:
            columns, length, _ = match_table(data, schema, reader.needed)
            weights = data.weights if isinstance(data, Dataset) else np.ones(length)
            for at, column in zip(needed, columns, strict=True):
                self.units[at] = _deviation(column, weights) or self.units[at]

    def _quarter_range(self, position: int) -> float:
        levels = self.witnesses.features[position].levels
        width = len(levels) - 1 if levels else self.witnesses.scale(position).width
        return width / 4 if 0 < width < math.inf else 1.0

    def outside(self, box: Box) -> list[int]:
        """List the features in which the row lies outside a box."""
        features = self.witnesses.features
        return [at for at, values in box.items() if not values.holds(self.values[at], features[at])]

    def move(self, changed: list[int], box: Box) -> tuple[float, dict[int, float]]:
        """Return the distance to a box, and the values that change on the way."""
        distance, values = 0.0, {}
        for at in sorted(changed):
            feature, old = self.witnesses.features[at], self.values[at]
            values[at] = self.witnesses.nearest(at, box[at], old)
            has_order = feature.ordered or feature.kind != "categorical"
            is_measured = has_order and not math.isnan(old)
            distance += abs(values[at] - old) / self.units[at] if is_measured else 1.0
        return distance, values

    def moved(self, values: dict[int, float], distance: float, leaf: int) -> Counterfactual:
        schema, changes, clauses = self.tree.schema, {}, []
        for at, value in values.items():
            feature = schema.features[at]
            old, new = self.row[feature.name], self.witnesses.cell(at, value)
            if isinstance(old, dt.datetime) and feature.kind == "datetime":
                new = to_datetime(new)
            changes[feature.name] = old, new
            before, after = word_cell(old, feature), word_cell(new, feature)
            clauses.append(f"{word_label(feature.name)} were {after} instead of {before}")
        prediction = table_of(self.tree).predictions[leaf].item()
        prediction = schema.classes[prediction] if schema.classes else prediction
        target, answer = word_label(schema.target), Wording(self.tree).answer(prediction)
        text = (
            f"If {' and '.join(clauses)}, {target} would be" if changes else f"{target} is already"
        )
        return Counterfactual(
            prediction=prediction,
            distance=distance,
            row=self.row | {name: new for name, (_, new) in changes.items()},
            changes=changes,
            text=one_line(f"{text} predicted to be {answer}."),
        )


def _with_hints(feature: Feature, data: object) -> Feature:
    """Give the feature of an imported tree the `span` and `step` that it has in `data`."""
    theirs = features_by_name(data.schema).get(feature.name) if isinstance(data, Dataset) else None
    if theirs is None or feature.span:
        return feature
    return attrs.evolve(feature, span=theirs.span, step=theirs.step)


def _deviation(column: Floats, weights: Floats) -> float:
    """Return the weighted standard deviation of the known values; 0 if there are none."""
    known = np.isfinite(column) & (weights > 0)
    if not (size := np.abs(column[known]).max(initial=0)):
        return 0.0
    values = column[known] / size  # So that no square overflows.
    squares = (values - np.average(values, weights=weights[known])) ** 2
    return float(size * np.sqrt(np.average(squares, weights=weights[known])))
