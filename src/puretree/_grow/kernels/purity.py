"""Both criteria, in one form that a single row can update in constant time.

The purity of a group of rows is minus its weight times its impurity, up to a constant:

    squared error and Gini    sum(total ** 2) / weight
    entropy                   sum(total * log2(total)) - weight * log2(weight)

over the totals of its slots. A split gains the purity of its parts less that of the whole.
`logs` chooses: `None` for squares, else `log_table()`.
"""

import math

import numpy as np

from puretree._arrays import Floats, Ints
from puretree._grow.kernels.layout import ROW, Problem, Slots

_BITS = 1 / math.log(2)
_LARGEST = float(ROW)


def log_table(size: int) -> Floats:
    """Tabulate `n * log2(n)` for whole weights, which saves most of the logarithms."""
    whole = np.arange(size + 1, dtype=np.float64)
    return np.asarray(whole * np.log(np.maximum(whole, 1.0)) * _BITS)


def term(total: float, logs: Floats | None) -> float:
    """Return what one slot adds to the sum."""
    if logs is None:
        return total * total
    whole = int(min(total, _LARGEST)) & ROW
    if whole == total and whole < len(logs):
        return logs[whole]  # type: ignore[no-any-return]
    return total * math.log(total) * _BITS if total > 0 else 0.0


def terms(totals: Floats, logs: Floats | None) -> float:
    result = 0.0
    for slot in range(len(totals)):
        result += term(totals[slot], logs)
    return result


def purity(summed: float, weight: float, logs: Floats | None) -> float:
    if logs is None:
        # The bound always holds; it stops a running sum's rounding from blowing up in the division.
        return min(summed, weight * weight) / weight
    return summed - term(weight, logs)


def information(left: float, right: float, whole: float, logs: Floats | None) -> float:
    """Return a binary split's information, with the missing weight as a third group."""
    return (
        term(whole, logs) - term(left, logs) - term(right, logs) - term(whole - left - right, logs)
    )


def lightest(min_leaf: float, weight: float) -> float:
    """Return the least weight a child may have: never so little that it could be rounding."""
    return max(min_leaf, weight * 1e-14, 1e-150)


def fill(totals: Floats, value: float) -> None:
    for slot in range(len(totals)):
        totals[slot] = value


def add_rows(entries: Ints, problem: Problem, slots: Slots | None, totals: Floats) -> float:
    """Add some rows to `totals`, and return their weight."""
    weight = 0.0
    for entry in entries:
        row = entry & ROW
        weight += problem.weights[row]
        if slots is None:
            totals[0] += problem.amounts[row]
        else:
            totals[slots[row]] += problem.amounts[row]
    return weight
