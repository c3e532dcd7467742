"""Moving rows, and then each feature's entries, down to the next level's nodes."""

from typing import NamedTuple

from puretree._arrays import Floats, Ints, SmallInts
from puretree._grow.kernels.layout import NOWHERE, ROW, Rows

_TINY = 1e-300  # A fraction of a fraction of a row must not vanish.


class Moves(NamedTuple):
    """Where the rows of some parents go. Their *heirs* are the children that will be searched."""

    parents: Ints
    families: Ints  # Every node's first child, as in `tally_classes`.
    heir_of: Ints  # For each child, its number among the heirs, or NOWHERE.
    heir_bounds: Ints  # Each parent's heirs.
    shares: Floats  # The part of a shared row that each heir gets.
    shared: Ints  # How many rows each parent shares out. They come last in each of its heirs.
    branches: SmallInts
    places: SmallInts  # Each row's new number; for a shared row, its number from the end.


def move_rows(indices: Ints, old: Rows, moves: Moves, cursors: Ints, new: Rows) -> None:
    """Fill in `new`, whose bounds are given, and `moves.places`, for some of the parents."""
    for index in indices:
        parent, remaining = moves.parents[index], moves.shared[index]
        for row in range(old.bounds[parent], old.bounds[parent + 1]):
            if moves.branches[row] == NOWHERE:
                for heir in range(moves.heir_bounds[index], moves.heir_bounds[index + 1]):
                    _copy(old, row, moves.shares[heir], new, new.bounds[heir + 1] - remaining)
                moves.places[row] = remaining
                remaining -= 1
                continue
            heir = moves.heir_of[moves.families[parent] + moves.branches[row]]
            moves.places[row] = NOWHERE
            if heir != NOWHERE:
                _copy(old, row, 1.0, new, cursors[heir])
                moves.places[row] = cursors[heir]
                cursors[heir] += 1


def _copy(old: Rows, row: int, share: float, new: Rows, place: int) -> None:
    new.ids[place] = old.ids[row]
    new.weights[place] = max(old.weights[row] * share, _TINY)
    new.targets[place] = old.targets[row]


def move_entries_in_two(
    features: Ints, entries: Ints, bounds: Ints, moves: Moves, new_bounds: Ints, scratch: Ints
) -> None:
    """Partition stably, in place and without branches: for binary splits that share no rows."""
    places, renumbered = moves.places, scratch[: bounds[-1]]
    for feature in features:
        line = entries[feature]
        # In a loop of their own, many of these scattered reads are under way at once.
        for position in range(len(renumbered)):
            renumbered[position] = line[position] & ~ROW | places[line[position] & ROW] & ROW
        for index in range(len(moves.parents)):
            parent, heir = moves.parents[index], moves.heir_bounds[index]
            # With a lone heir, no row is placed beyond the middle.
            left, middle = new_bounds[heir], new_bounds[heir + 1]
            right = middle
            for entry in renumbered[bounds[parent] : bounds[parent + 1]]:
                # NOWHERE has become ROW, the largest. Such an entry is written, then written over.
                place = entry & ROW
                line[(left if place < middle else right) & ROW] = entry
                left += place < middle
                right += (place >= middle) & (place != ROW)


def move_entries(
    features: Ints,
    entries: Ints,
    bounds: Ints,
    moves: Moves,
    new_bounds: Ints,
    cursors: Ints,
    new_entries: Ints,
) -> None:
    """Partition stably into another array, giving each heir a copy of the shared rows."""
    for feature in features:
        line = new_entries[feature]
        for heir in range(len(new_bounds) - 1):
            cursors[heir] = new_bounds[heir]
        for index in range(len(moves.parents)):
            parent = moves.parents[index]
            for entry in entries[feature, bounds[parent] : bounds[parent + 1]]:
                branch, place = moves.branches[entry & ROW], moves.places[entry & ROW]
                if branch == NOWHERE:
                    for heir in range(moves.heir_bounds[index], moves.heir_bounds[index + 1]):
                        line[cursors[heir]] = entry & ~ROW | new_bounds[heir + 1] - place
                        cursors[heir] += 1
                elif place != NOWHERE:
                    heir = moves.heir_of[moves.families[parent] + branch]
                    line[cursors[heir]] = entry & ~ROW | place
                    cursors[heir] += 1
