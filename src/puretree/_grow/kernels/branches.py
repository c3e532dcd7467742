"""Applying the chosen splits: each row's branch, and what each child then holds."""

from typing import NamedTuple

from puretree._arrays import Floats, Ints, SmallInts
from puretree._grow.kernels.layout import (
    MISSING,
    MULTIWAY,
    NOWHERE,
    ROW,
    THRESHOLD,
    Offers,
    Rows,
    known_count,
    run_end,
)
from puretree._tree.summaries import TIE

# The columns of a tally of moments.
WEIGHT, MEAN, SSE, LOW, HIGH, MEDIAN = range(6)


class Division(NamedTuple):
    """The splits of a level's nodes. Only branches that some known value takes are counted."""

    features: Ints  # NOWHERE for a node that stays a leaf.
    arity: Ints
    missing: Ints  # The branch that missing values took, or NOWHERE.
    level_bounds: Ints  # Each node's part of the next two.
    levels: SmallInts
    level_branches: SmallInts
    branches: SmallInts  # For each row.


def divide(entries: Ints, bounds: Ints, forms: Ints, offers: Offers, division: Division) -> None:
    """Fill in a division, of which only `features` is given."""
    listed = 0
    for node in range(len(bounds) - 1):
        feature, first, last = division.features[node], bounds[node], bounds[node + 1]
        if feature != NOWHERE:
            line = entries[feature, first:last]
            known = known_count(line)
            if forms[feature] == THRESHOLD:
                cut = offers.cut[feature, node]
                _send(line[:cut], 0, division.branches)
                _send(line[cut:known], 1, division.branches)
                division.arity[node], division.missing[node] = 2, offers.missing[feature, node]
            else:
                start = count = 0
                while start < len(line):
                    end, branch = run_end(line, start), count
                    if forms[feature] != MULTIWAY:  # The first level's side comes first.
                        branch = offers.side[feature, first + start] ^ offers.side[feature, first]
                    if line[start] >> 32 != MISSING:
                        _send(line[start:end], branch, division.branches)
                        division.levels[listed + count] = line[start] >> 32
                        division.level_branches[listed + count] = branch
                        count += 1
                    elif forms[feature] != MULTIWAY:
                        division.missing[node] = branch
                    start = end
                division.arity[node] = count if forms[feature] == MULTIWAY else 2
                listed += count
            _send(line[known:], division.missing[node], division.branches)
        division.level_bounds[node + 1] = listed


def _send(entries: Ints, branch: int, branches: SmallInts) -> None:
    for entry in entries:
        branches[entry & ROW] = branch


def tally_classes(
    nodes: Ints, rows: Rows, branches: SmallInts, families: Ints, sizes: Ints, counts: Floats
) -> None:
    """Count each child's rows and weigh its classes.

    Node `i` has the children from `families[i]` up to `families[i + 1]`. The rows that it shares
    out are counted after all the children, at position `i`.
    """
    for node in nodes:
        if families[node] < families[node + 1]:
            for row in range(rows.bounds[node], rows.bounds[node + 1]):
                shared = branches[row] == NOWHERE
                child = families[-1] + node if shared else families[node] + branches[row]
                sizes[child] += 1
                counts[child, int(rows.targets[row])] += rows.weights[row]


def tally_moments(
    nodes: Ints, rows: Rows, branches: SmallInts, families: Ints, sizes: Ints, moments: Floats
) -> None:
    """Count each child's rows and take their moments. Rows come in the order of their targets."""
    for node in nodes:
        eldest, count = families[node], families[node + 1] - families[node]
        if not count:
            continue
        # Measured from the lowest target, a constant's mean is exact and an offset is harmless.
        for row in range(rows.bounds[node], rows.bounds[node + 1]):
            child = eldest + branches[row]
            tally, weight, target = moments[child], rows.weights[row], rows.targets[row]
            if not sizes[child]:
                tally[LOW] = target
            sizes[child] += 1
            tally[HIGH] = target
            tally[WEIGHT] += weight
            tally[MEAN] += weight * (target - tally[LOW])
        for child in range(eldest, eldest + count):
            moments[child, MEAN] /= moments[child, WEIGHT]
        for row in range(rows.bounds[node], rows.bounds[node + 1]):
            tally = moments[eldest + branches[row]]
            deviation = rows.targets[row] - tally[LOW] - tally[MEAN]
            tally[SSE] += rows.weights[row] * deviation * deviation
        for child in range(eldest, eldest + count):
            moments[child, MEAN] += moments[child, LOW]


def tally_medians(
    nodes: Ints, rows: Rows, branches: SmallInts, families: Ints, sizes: Ints, moments: Floats
) -> None:
    """Add each child's weighted median to its moments: the midpoint, at exactly half."""
    for node in nodes:
        for child in range(families[node], families[node + 1]):
            weight, below, lower, upper = moments[child, WEIGHT], 0.0, 0.0, 0.0
            for row in range(rows.bounds[node], rows.bounds[node + 1]):
                if branches[row] == child - families[node] and below <= weight * (0.5 + TIE):
                    upper = rows.targets[row]
                    if below < weight * (0.5 - TIE):
                        lower = upper
                    below += rows.weights[row]
            moments[child, MEDIAN] = (lower + upper) / 2
