"""Later tables and rows, matched to the schema that a tree was grown with."""

import math
from collections.abc import Collection, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from puretree._arrays import Floats, Ints
from puretree._data.columns import (
    Column,
    Instants,
    Levels,
    Numbers,
    lookup,
    read_column,
    read_levels,
)
from puretree._data.dataset import Dataset, arrays_of, column_of, decode, target_numbers
from puretree._data.mistakes import warn_of_unseen
from puretree._data.tables import TableLike, default_names, named_cells, no_such_column, read_table
from puretree._errors import BadTypeError, BadValueError, brief, warn
from puretree._tree.cells import (
    as_level,
    level_codes,
    level_key,
    not_a_scalar,
    ordered_value,
    plain,
    require_family,
)
from puretree._tree.schema import Feature, Schema, features_by_name


class Matched(NamedTuple):
    """The needed features of a table, encoded."""

    columns: list[Floats]
    length: int
    matrix: Floats | None = None  # If set, it has every feature of the schema, encoded already.


def match_table(X: TableLike | Dataset, schema: Schema, needed: Sequence[Feature]) -> Matched:
    matrix = None
    if isinstance(X, Dataset):
        theirs = features_by_name(X.schema)
        columns, length, named = {name: at for at, name in enumerate(theirs)}, len(X), True
    else:
        columns, length, named, matrix = read_table(X)
    if not (length or columns):
        return Matched([np.empty(0) for _ in needed], 0)
    source = _sources(list(columns), schema, named=named)
    unseen: dict[str, list[Any]] = {}
    encoded = []
    for feature in needed:
        if feature.name not in source:
            raise no_such_column(feature.name, list(columns), "for the tree to test")
        name = source[feature.name]
        if isinstance(X, Dataset):
            encoded.append(_recode(column_of(X, columns[name]), theirs[name], feature, unseen))
        else:
            read = read_levels if feature.kind == "categorical" else read_column
            encoded.append(_conform(read(name, columns[name]), feature, unseen))
    warn_of_unseen(unseen)
    return Matched(encoded, length, matrix if all(x.kind == "numeric" for x in needed) else None)


def match_classes(data: Dataset, classes: tuple[Any, ...]) -> Ints:
    """Return each row's position in `classes`; -1 for a class that is not there."""
    codes = arrays_of(data).classes
    labels = (
        Levels(list(data.schema.classes), codes)
        if codes is not None
        else read_levels(data.schema.target, target_numbers(data))
    )
    known = level_codes(classes)
    found = np.array([*(known.get(level_key(x), -1) for x in labels.levels), -1])
    if (found < 0).all():
        warn(
            f"None of the labels of {data.schema.target!r} ({brief(labels.levels)}) is a class of "
            f"the tree ({brief(classes)}), so every row counts as wrong. Spell them alike."
        )
    return found[labels.codes]


class RowReader:
    """Encodes single rows, with the schema indexed once."""

    def __init__(self, schema: Schema, needed: Sequence[Feature]) -> None:
        self.schema = schema
        self.needed = needed
        self.names = [feature.name for feature in needed]
        place = {feature.name: position for position, feature in enumerate(schema.features)}
        self.places = [place[name] for name in self.names]
        self.codes = [level_codes(feature.levels) for feature in needed]

    def cells(self, row: Any) -> list[Any]:
        """Pick the needed cells out of a mapping or a sequence, as they are."""
        if type(row) is np.ndarray and row.ndim == 1 and row.dtype.kind not in "mM":
            row = row.tolist()
        if type(row) is dict:
            try:
                return [row[name] for name in self.names]
            except KeyError:
                pass
        elif type(row) in (list, tuple) and len(row) == len(self.schema.features):
            return [row[place] for place in self.places]
        named, values = _read_row(row)
        source = _sources(list(values), self.schema, named=named)
        if absent := [name for name in self.names if name not in source]:
            raise no_such_column(absent[0], list(values), "for the tree to test")
        return [values[source[name]] for name in self.names]

    def encode(self, cell: Any, column: int, unseen: dict[str, list[Any]]) -> float:
        """Encode a cell of `needed[column]`, noting an unseen level."""
        feature, value = self.needed[column], plain(cell)
        if feature.kind != "categorical":
            return ordered_value(value, feature)
        if isinstance(value, list | dict | set | np.ndarray):
            raise not_a_scalar(feature.name, value)
        if value is None:
            return math.nan
        code = self.codes[column].get(level_key(as_level(value)))
        if code is None:
            unseen[feature.name] = [value]
        return math.nan if code is None else float(code)


def _read_row(row: Any) -> tuple[bool, dict[str, Any]]:
    """Return whether a row names its cells, and the cells by name."""
    unfit = isinstance(row, str | bytes | Set) or len(getattr(row, "shape", ())) > 1
    cells = None if unfit else named_cells(row)
    if cells is None and (unfit or not isinstance(row, Collection)):
        raise BadTypeError(
            f"A row must be a mapping or a sequence of cells, not {type(row).__name__}. "
            "For a table, use predict; for one of its rows, frame.iloc[i] or frame.row(i)."
        )
    if cells is not None:
        return True, {str(name): value for name, value in cells.items()}
    return False, dict(zip(default_names(len(row)), row, strict=True))


def _sources(given: list[str], schema: Schema, *, named: bool) -> dict[str, str]:
    """Map features to a table's columns: by name, or by position if it has no real names."""
    wanted = [feature.name for feature in schema.features]
    is_numbered = given == [str(position) for position in range(len(wanted))]  # As pandas does.
    if named and (not is_numbered or set(given) == set(wanted)):
        return {name: name for name in given}
    if named and not set(given).isdisjoint(wanted):
        raise BadValueError(
            f"The tree's features are {brief(wanted)}, but the columns are {brief(given)}, which "
            "could be names or positions. Name them as in training, or pass an array."
        )
    if len(given) != len(wanted):
        raise BadValueError(
            f"The tree has {len(wanted)} features, but got {len(given)} unnamed columns. "
            "Pass every feature in training order, or pass named columns."
        )
    return dict(zip(wanted, given, strict=True))


def _recode(values: Floats, old: Feature, new: Feature, unseen: dict[str, list[Any]]) -> Floats:
    """Encode a column of one dataset for another's schema."""
    column: Column
    if old == new:
        return values
    if old.kind == "categorical":
        column = Levels(list(old.levels), np.nan_to_num(values, nan=-1).astype(np.int64))
    elif new.kind == "categorical":
        column = read_levels(old.name, [decode(value, old) for value in values.tolist()])
    else:
        column = Numbers(values) if old.kind == "numeric" else Instants(values, old.time_zone)
    return _conform(column, new, unseen)


def _conform(column: Column, feature: Feature, unseen: dict[str, list[Any]]) -> Floats:
    if not isinstance(column, Levels):
        is_dated = isinstance(column, Instants)
        if (is_dated or feature.kind != "numeric") and not np.isnan(column.values).all():
            if isinstance(column, Instants):
                require_family(feature, "aware" if column.time_zone else "naive", "datetimes")
            else:
                require_family(feature, "number", "numbers")
        return column.values
    occurs = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
    levels = [level if count else None for level, count in zip(column.levels, occurs, strict=True)]
    if feature.kind != "categorical":
        # Digits become text because of some other cell, which is the one to name.
        for text in sorted((x for x in levels if isinstance(x, str)), key=_has_digit)[:1]:
            ordered_value(text, feature)
        return lookup([ordered_value(level, feature) for level in levels], column.codes)
    known = level_codes(feature.levels)
    codes = [math.nan if x is None else known.get(level_key(as_level(x)), math.nan) for x in levels]
    if new := [
        x for x, code in zip(levels, codes, strict=True) if x is not None and math.isnan(code)
    ]:
        unseen[feature.name] = new
    return lookup(codes, column.codes)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
