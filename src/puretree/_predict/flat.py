"""The form of a tree that predicts: arrays, made once for each tree object."""

import math
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Generic, NamedTuple

import numpy as np

from puretree._arrays import BLOCK_ROWS, Floats, Ints, offsets
from puretree._data.dataset import Dataset
from puretree._data.matching import Matched, RowReader, match_table
from puretree._data.tables import TableLike
from puretree._errors import BadValueError
from puretree._jit import kernel, worth_compiling
from puretree._predict.old_routing import BLEND, Arrivals, Routes, spread, walk_block
from puretree._tree.nodes import Leaf, ThresholdSplit, level_groups
from puretree._tree.outline import Outline
from puretree._tree.schema import Feature, positions
from puretree._tree.summaries import S
from puretree._tree.tree import Tree, require_tree

_ARRIVALS = 1 << 16


class Landing(NamedTuple):
    """Where the rows of a block, from `start` on, stop. `blends` follows those that stop early."""

    start: int
    stops: Ints
    blends: Iterator[Arrivals]


class Flat(Generic[S]):
    """It holds no reference to the `Tree`, which would keep that alive."""

    def __init__(self, tree: Tree[S]) -> None:
        self.schema = tree.schema
        self.outline = Outline(tree.root, tree.schema.classes)

    @cached_property
    def needed(self) -> list[Feature]:
        """The features that some split tests."""
        tested = {node.feature for node in self.outline.nodes if not isinstance(node, Leaf)}
        needed = [feature for feature in self.schema.features if feature.name in tested]
        if len(needed) != len(tested):
            raise BadValueError("The tree tests features that its schema lacks. See check(tree).")
        return needed

    @cached_property
    def routes(self) -> Routes:
        column_of = {feature.name: column for column, feature in enumerate(self.needed)}
        code_of = {feature.name: positions(feature.levels) for feature in self.needed}
        outline = self.outline
        columns, missing, sizes = (np.zeros(len(outline.nodes), np.int64) for _ in range(3))
        thresholds = np.where(outline.arity > 0, math.nan, math.inf)
        following = np.where(outline.arity > 0, outline.first_child, np.arange(len(outline.nodes)))
        listed: list[tuple[int, int]] = []
        for number, node in enumerate(outline.nodes):
            if isinstance(node, Leaf):
                continue
            columns[number] = column_of[node.feature]
            missing[number] = BLEND if node.missing is None else node.missing
            if isinstance(node, ThresholdSplit):
                thresholds[number] = node.threshold
            else:
                codes, groups = code_of[node.feature], enumerate(level_groups(node))
                pairs = sorted((codes[x], branch) for branch, group in groups for x in group)
                sizes[number] = len(pairs)
                listed += pairs
        levels, branches = np.array(listed, np.int64).reshape(-1, 2).T.copy()
        bounds = offsets(sizes)
        return Routes(
            columns,
            thresholds,
            missing,
            following,
            outline.arity,
            bounds[:-1],
            bounds[1:],
            levels,
            branches,
        )

    @cached_property
    def blends(self) -> bool:
        """Whether some split shares rows among its branches."""
        return bool((self.routes.missing == BLEND).any())

    @cached_property
    def reader(self) -> RowReader:
        return RowReader(self.schema, self.needed)

    @cached_property
    def steps(self) -> list[tuple[int, float, int, Any]]:
        """For single rows: each node's column (-1 at a leaf), plain threshold, child and answer."""
        routes = self.routes
        is_plain = np.array([*(feature.kind == "numeric" for feature in self.needed), False])
        columns = np.where(routes.arity > 0, routes.columns, -1)
        thresholds = np.where(is_plain[columns], routes.thresholds, math.nan)
        predictions = [node.summary.prediction for node in self.outline.nodes]
        return list(
            zip(
                columns.tolist(),
                thresholds.tolist(),
                routes.first_child.tolist(),
                predictions,
                strict=True,
            )
        )

    def encode(self, X: TableLike | Dataset) -> Matched:
        return match_table(X, self.schema, self.needed)

    def land(self, table: Matched) -> Iterator[Landing]:
        """Send encoded rows down the tree. Use each landing before asking for the next."""
        routes, (columns, length, matrix) = self.routes, table
        compiled = worth_compiling(length * len(routes.arity).bit_length() // 2)
        size = min(length, BLOCK_ROWS)
        block = np.empty((len(columns), size + 8))
        moving, reached = np.empty((2, size), np.int64)
        if matrix is not None:
            routes = routes._replace(columns=np.array([*self.reader.places, 0])[routes.columns])
        for start in range(0, length, BLOCK_ROWS):
            stops = np.empty(min(size, length - start), np.int64)
            if matrix is not None:
                block = matrix[start : start + size].T
            else:
                for line, column in zip(block, columns, strict=True):
                    line[: len(stops)] = column[start : start + size]
            kernel(walk_block, compiled)(routes, block, moving, reached, stops)
            yield Landing(start, stops, self.blend(routes, block, stops))

    def blend(self, routes: Routes, block: Floats, stops: Ints) -> Iterator[Arrivals]:
        """Yield the arrivals of the rows that stopped at a split, in batches of whole rows."""
        if not self.blends or not len(rows := np.flatnonzero(routes.arity[stops])):
            return
        shares = self.outline.shares
        compiled = worth_compiling(len(rows) * math.sqrt(len(shares)))
        stack = _arrivals(len(shares))
        while len(rows):
            out = _arrivals(len(shares) + min(_ARRIVALS, len(rows) * len(shares)))
            done, count = kernel(spread, compiled)(routes, shares, block, rows, stack, out)
            yield Arrivals(out.rows[:count], out.leaves[:count], out.shares[:count])
            rows = rows[done:]

    def arrivals(self, data: Dataset) -> Iterator[Arrivals]:
        """Yield every row's arrivals; a row that is not blended has one, with a share of 1."""
        for start, stops, blends in self.land(self.encode(data)):
            whole = np.flatnonzero(self.outline.arity[stops] == 0)
            yield Arrivals(start + whole, stops[whole], np.ones(len(whole)))
            for rows, leaves, shares in blends:
                yield Arrivals(start + rows, leaves, shares)


def _arrivals(size: int) -> Arrivals:
    return Arrivals(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))


# By identity, not by value: trees that predict 1 and True are equal.
_flats: dict[int, Flat[Any]] = {}


def flat_of(tree: Tree[S]) -> Flat[S]:
    flat = _flats.get(id(tree))
    if flat is None:
        require_tree(tree)
        flat = _flats[id(tree)] = Flat(tree)
        weakref.finalize(tree, _flats.pop, id(tree), None)
    return flat
