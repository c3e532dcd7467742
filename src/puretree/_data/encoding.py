"""From the user's table to a `Dataset`."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from puretree._arrays import BLOCK_ROWS, Flags, Floats
from puretree._data import limits, mistakes
from puretree._data.columns import Instants, Levels, Vector, lookup, read_column, read_levels
from puretree._data.dataset import Arrays, Dataset
from puretree._data.ordering import in_order
from puretree._data.tables import (
    Table,
    TableLike,
    no_such_column,
    read_table,
    read_vector,
    require_distinct,
)
from puretree._data.targets import read_counts, read_target, read_weights, used_levels
from puretree._errors import BadTypeError, BadValueError, warn
from puretree._tree.cells import as_level
from puretree._tree.schema import Feature, Schema


class Named(NamedTuple):
    """A target that has lost its name on the way here."""

    name: object
    vector: Vector


def dataset(
    X: TableLike,
    y: Any,
    *,
    weights: Any = None,
    counts: Any = None,
    categorical: Iterable[str | int] | bool = (),
    ordered: Iterable[str | int] | Mapping[Any, Iterable[Any]] = (),
    drop: Iterable[str | int] = (),
    names: Iterable[str] | None = None,
) -> Dataset:
    """Check and encode a table once, into a read-only copy.

    `X` is a pandas, Polars or Arrow table, a 2-D array, rows (lists or dicts) or a dict of
    columns. `y` and `weights` are each a column's name or a vector. Weights are frequencies.
    Strings, booleans and categoricals are categorical; `categorical` names more such columns,
    or is `True` for all. `names` names the columns, which are otherwise `x0, x1, ...`.

    >>> import puretree as pt
    >>> data = pt.dataset({"age": [31, None], "plan": ["a", "b"], "left": [0, 1]}, "left")
    >>> [(feature.name, feature.kind) for feature in data.schema.features]
    [('age', 'numeric'), ('plan', 'categorical')]
    """
    table = read_table(X)
    if not table.length:
        raise BadValueError("X has no rows.")
    columns = table.columns if names is None else _renamed(table, names)
    chosen = _categorical_names(categorical, list(columns))
    orders = dict.fromkeys(_column_names("ordered", ordered, list(columns)))
    if isinstance(ordered, Mapping):
        orders = dict(zip(orders, ordered.values(), strict=True))
    chosen |= orders.keys()
    target, labels = _pick("y", y, columns, table.length)
    taken = {target} if _is_name(y) else set()
    taken |= set(_column_names("drop", drop, list(columns)))
    row_weights, row_counts = np.ones(table.length), None
    if weights is not None:
        name, vector = _pick("weights", weights, columns, table.length)
        row_weights = read_weights(name, vector)
        taken |= {name} if _is_name(weights) else set()
    weighted = bool((row_weights != 1).any())
    if counts is not None:
        if _is_name(counts) and counts == 1:
            counts = np.ones(table.length)
        name, vector = _pick("counts", counts, columns, table.length)
        row_counts = read_counts(name, vector)
        row_weights = row_weights * row_counts
        taken |= {name} if _is_name(counts) else set()
    present = row_weights > 0
    is_chosen = categorical is not True and target in chosen
    classes, codes, amounts = read_target(target, labels, present, chosen=is_chosen)
    columns = {name: vector for name, vector in columns.items() if name not in taken}
    if not columns:
        raise BadValueError("X has no feature columns.")
    mistakes.review_names(list(columns))
    if target in columns and _is_same(target, columns[target], labels):
        warn(f"Column {target!r} of X is the target itself. Drop it, or pass y={target!r}.")
    cells = np.empty((len(columns), table.length))
    columns |= _copy_strided(
        {name: columns[name] for name in columns if name not in chosen},
        dict(zip(columns, cells, strict=True)),
    )
    features = tuple(
        _encode(name, vector, present, out, orders, chosen=name in chosen)
        for (name, vector), out in zip(columns.items(), cells, strict=True)
    )
    schema = Schema(features=features, target=target, classes=classes, weighted=weighted)
    return Dataset(schema, Arrays(cells, row_weights, codes, amounts, counts=row_counts))


def _is_name(value: object) -> bool:
    return isinstance(value, str | numbers.Integral) and not isinstance(value, bool)


def _is_same(name: str, a: Vector, b: Vector) -> bool:
    ours, theirs = read_levels(name, a), read_levels(name, b)
    return ours.levels == theirs.levels and np.array_equal(ours.codes, theirs.codes)


def _renamed(table: Table, names: Iterable[str]) -> dict[str, Vector]:
    if not isinstance(names, Iterable):
        raise BadTypeError(f"names={names!r} must be a list of names.")
    texts = [names] if isinstance(names, str) else [str(name) for name in names]
    require_distinct(texts)
    if len(texts) != len(table.columns):
        raise BadValueError(f"names has {len(texts)} names for {len(table.columns)} columns.")
    if table.named and set(texts) == table.columns.keys():
        return {name: table.columns[name] for name in texts}
    return dict(zip(texts, table.columns.values(), strict=True))


def _resolve(name: object, names: Sequence[str], purpose: str) -> str:
    """Find a column by name or, failing that, by position."""
    if str(name) in names:
        return str(name)
    if isinstance(name, numbers.Integral) and -len(names) <= int(name) < len(names):
        return names[int(name)]
    raise no_such_column(str(name), names, purpose)


def _categorical_names(categorical: Iterable[str | int] | bool, names: list[str]) -> set[str]:
    if isinstance(categorical, bool):
        return set(names) if categorical else set()
    return set(_column_names("categorical", categorical, names))


def _column_names(option: str, value: Any, names: list[str]) -> list[str]:
    given = list(value) if isinstance(value, Iterable) and not _is_name(value) else [value]
    if any(isinstance(name, bool | np.bool_ | None) for name in given):
        raise BadTypeError(f"{option}={value!r} must be column names.")
    return [
        _resolve(name, names, "to drop" if option == "drop" else f"to make {option}")
        for name in given
    ]


def _pick(role: str, given: Any, columns: dict[str, Vector], length: int) -> tuple[str, Vector]:
    """Return the name and values of `y` or `weights`."""
    if _is_name(given):
        # weights=1 is likelier to mean "one each" than a position.
        name = _resolve(given if role == "y" else str(given), list(columns), f"to use as {role}")
        return name, columns[name]
    vector = given.vector if isinstance(given, Named) else read_vector(role, given)
    if len(vector) != length:
        hint = " To name a column, leave out the brackets." * (len(vector) == 1)
        raise BadValueError(f"{role} has length {len(vector):,}, but X has {length:,} rows.{hint}")
    own = getattr(given if isinstance(given, Named) else vector, "name", None)
    return (own if isinstance(own, str) and own else role), vector


def _copy_strided(columns: dict[str, Vector], lines: dict[str, Floats]) -> dict[str, Floats]:
    """Copy the columns of a row-major array a block of rows at a time, reading its memory once."""
    strided = {
        name: lines[name]
        for name, vector in columns.items()
        if isinstance(vector, np.ndarray)
        and vector.dtype.kind in "iuf"
        and not vector.flags.contiguous
    }
    for start in range(0, max(map(len, strided.values()), default=0), BLOCK_ROWS):
        for name, line in strided.items():
            line[start : start + BLOCK_ROWS] = columns[name][start : start + BLOCK_ROWS]
    return strided


def _encode(
    name: str, vector: Vector, present: Flags, out: Floats, orders: dict[str, Any], *, chosen: bool
) -> Feature:
    """Fill `out` and describe it. Only the rows that count decide the description."""
    column = read_levels(name, vector) if chosen else read_column(name, vector)
    if isinstance(column, Levels):
        column = in_order(name, column, orders[name]) if name in orders else column
        levels = _encode_levels(name, column, present, out, chosen=chosen)
        if levels or chosen:
            gaps = bool(np.isnan(out[present]).any())
            return Feature(
                name=name,
                kind="categorical",
                levels=levels,
                has_missing=gaps,
                ordered=column.ordered,
            )
    else:
        np.add(column.values, 0.0, out=out)  # Turns -0.0 into 0.0.
    odd = np.flatnonzero(~np.isfinite(out))
    if len(infinite := odd[np.isinf(out[odd])]):
        raise BadValueError(
            f"Column {name!r} is infinite in row {infinite[0]}: {out[infinite[0]]}. "
            "Replace it with a number, or with NaN for missing."
        )
    gaps = bool(present[odd].any())
    if isinstance(column, Instants) and len(odd) < len(out):
        return Feature(name=name, kind="datetime", time_zone=column.time_zone, has_missing=gaps)
    mistakes.review_numbers(name, out)
    return Feature(name=name, kind="numeric", has_missing=gaps)


def _encode_levels(
    name: str, column: Levels, present: Flags, out: Floats, *, chosen: bool
) -> tuple[Any, ...]:
    used = used_levels(column, present) | column.ordered
    limits.require_within(
        int(used.sum()), limits.MAX_LEVELS, f"Levels of column {name!r}", "Group them, or drop it."
    )
    code_of: dict[Any, int] = {}
    recoded = [
        code_of.setdefault(as_level(level), len(code_of)) if is_used else np.nan
        for level, is_used in zip(column.levels, used.tolist(), strict=True)
    ]
    out[:] = lookup(recoded, column.codes)
    levels = tuple(code_of)
    if infinite := [level for level in (np.inf, -np.inf) if level in code_of]:
        raise BadValueError(f"Column {name!r} is infinite: {infinite[0]}. Replace it with NaN.")
    known = int(np.count_nonzero(column.codes >= 0))
    mistakes.review_levels(name, levels, known, chosen=chosen or column.declared)
    return levels
