"""Reading `folds=`: a number, each row's fold, pairs of positions, or a splitter."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from puretree._data.columns import read_levels
from puretree._data.dataset import Dataset, arrays_of, cells_of, repeated
from puretree._data.dealing import copies, deal_folds, warn_if_counts
from puretree._data.tables import read_vector
from puretree._errors import BadValueError, require_count, warn


class Splitter(Protocol):
    """An object like scikit-learn's `KFold`."""

    def split(self, X: Any, y: Any, /) -> Iterable[Any]: ...


FoldsLike: TypeAlias = int | Iterable[Any] | Splitter


class Fold(NamedTuple):
    """How to select a fold's two parts, so that a worker that has the table needs little else."""

    train: Callable[[Dataset], Dataset]
    test: Callable[[Dataset], Dataset]


class Folds(NamedTuple):
    """Folds are made one at a time, since there may be one for each row."""

    number: int
    make: Callable[[bool], Iterator[Fold]]  # It is told whether the target is taken as classes.


def read_folds(folds: FoldsLike, data: Dataset, seed: int) -> Folds:
    require_count("seed", seed)
    is_splitter = callable(getattr(folds, "split", None)) and not isinstance(folds, str | bytes)
    if not is_splitter and not isinstance(folds, Iterable):
        return _dealt(folds, data, seed)
    if seed:
        warn(f"seed={seed} has no effect, since folds says where each row goes. Leave it out.")
    given: Any = _split_by(folds, data) if is_splitter else folds
    if isinstance(given, Iterator | list | tuple) or getattr(given, "ndim", 1) == 3:
        given = list(given)
        if not given or _is_collection(given[0]):
            return _paired(given, data)
    return _labelled(given, data)


def _dealt(number: Any, data: Dataset, seed: int) -> Folds:
    require_count("folds", number, 2)
    arrays = arrays_of(data)
    warn_if_counts(arrays, data.schema)

    def make(classifies: bool) -> Iterator[Fold]:
        for pair in deal_folds(arrays, int(number), seed, stratify=classifies):
            yield Fold(*(partial(repeated, times=times) for times in pair))

    return Folds(min(int(number), int(copies(arrays)[arrays.weights > 0].sum())), make)


def _labelled(labels: Any, data: Dataset) -> Folds:
    codes = read_levels("folds", read_vector("folds", labels)).codes
    if len(codes) != len(data) or (codes < 0).any():
        raise BadValueError(
            f"folds must give a fold for each of the {len(data):,} rows, or (train, test) pairs."
        )
    used = np.unique(codes[data.weights > 0])
    if len(used) < 2:
        raise BadValueError("folds must name at least two folds that have weight.")
    return Folds(len(used), lambda _: (_fold(codes != x, codes == x) for x in used))


def _paired(pairs: list[Any], data: Dataset) -> Folds:
    folds = []
    for number, pair in enumerate(pairs):
        parts = list(pair) if _is_collection(pair) else []
        if len(parts) != 2 or not all(map(_is_collection, parts)):
            raise BadValueError(
                f"folds[{number}] must be a pair: the positions to train on, and those to test."
            )
        fold = _fold(*(part if hasattr(part, "__array__") else list(part) for part in parts))
        if all(select(data).weights.any() for select in fold):
            folds.append(fold)
    if not folds:
        raise BadValueError(
            "folds has no pair with rows both to train on and to test. If it is a generator, it "
            "may have been used up: pass a list."
        )
    return Folds(len(folds), lambda _: iter(folds))


def _split_by(splitter: Any, data: Dataset) -> list[Any]:
    arrays = arrays_of(data)
    target = arrays.numbers if arrays.classes is None else arrays.classes
    try:
        return list(splitter.split(cells_of(data).T, target))
    except (TypeError, ValueError) as error:
        raise BadValueError(
            f"folds={splitter!r} could not split the rows: {error} If it needs more, such as "
            "groups, pass folds=splitter.split(X, y, groups)."
        ) from error


def _fold(train: Any, test: Any) -> Fold:
    return Fold(partial(Dataset.take, rows=train), partial(Dataset.take, rows=test))


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
