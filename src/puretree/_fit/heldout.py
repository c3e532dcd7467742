"""The held-out loss of every step of a cost-complexity sequence, in one pass over the rows."""

from typing import NamedTuple

import numpy as np

from puretree._arrays import Floats, Ints
from puretree._data.dataset import Dataset
from puretree._jit import kernel, worth_compiling
from puretree._predict.answers import true_answers
from puretree._predict.flat import flat_of
from puretree._predict.old_routing import Arrivals
from puretree._prune.ccp import Ladder
from puretree._tree.summaries import majority


class _Climb(NamedTuple):
    parents: Ints
    cut_at: Ints
    answers: Floats
    predicted: Ints  # Empty for regression.
    truth: Floats
    weights: Floats
    unit: float  # Of errors: their fourth powers must neither overflow nor vanish.


def step_losses(ladder: Ladder, held_out: Dataset, unit: float) -> Floats:
    """Return two lines with a value for each step: the sums of losses, and of their squares."""
    tree = ladder.tree
    flat = flat_of(tree)
    outline = flat.outline
    predicted = outline.predicted if outline.classes else np.empty(0, np.int64)
    truth, weights = true_answers(tree, held_out).copy(), held_out.weights.copy()
    climb = _Climb(outline.parents, ladder.cut_at, outline.answers, predicted, truth, weights, unit)
    changes, mix = np.zeros((2, len(ladder.alphas))), np.empty(outline.answers.shape[1])
    for arrivals in flat.arrivals(held_out):
        compiled = worth_compiling(len(arrivals.rows) * len(outline.nodes).bit_length())
        kernel(_charge_rows, compiled)(climb, arrivals, mix, changes)
    return np.maximum(np.cumsum(changes, axis=1), 0.0)


def _charge_rows(climb: _Climb, arrivals: Arrivals, mix: Floats, changes: Floats) -> None:
    """Record how each row's loss changes as pruning lifts it towards the root. A kernel."""
    start, steps = 0, changes.shape[1]
    while start < len(arrivals.rows):
        row, end = arrivals.rows[start], start + 1
        while end < len(arrivals.rows) and arrivals.rows[end] == row:
            end += 1
        nodes, shares = arrivals.leaves[start:end], arrivals.shares[start:end]
        step, before = 0, 0.0
        while step < steps:
            count, following = _lift(climb, nodes, shares, step, steps)
            nodes, shares = nodes[:count], shares[:count]
            loss = _loss(climb, row, nodes, shares, mix)
            changes[0, step] += climb.weights[row] * (loss - before)
            changes[1, step] += climb.weights[row] * (loss * loss - before * before)
            step, before = following, loss
        start = end


def _lift(climb: _Climb, nodes: Ints, shares: Floats, step: int, following: int) -> tuple[int, int]:
    """Move a row's parts up to their leaves at `step`, joining those that meet.

    Return how many parts are left, and the next step at which one of them moves.
    """
    count = 0
    for part in range(len(nodes)):
        node = nodes[part]
        while node and climb.cut_at[climb.parents[node]] <= step:
            node = climb.parents[node]
        if node:
            following = min(following, climb.cut_at[climb.parents[node]])
        if count and nodes[count - 1] == node:
            shares[count - 1] += shares[part]
        else:
            nodes[count], shares[count] = node, shares[part]
            count += 1
    return count, following


def _loss(climb: _Climb, row: int, nodes: Ints, shares: Floats, mix: Floats) -> float:
    if len(climb.predicted) and len(nodes) == 1:
        return 1.0 if climb.predicted[nodes[0]] != climb.truth[row] else 0.0
    for slot in range(len(mix)):
        mix[slot] = 0.0
        for part in range(len(nodes)):
            mix[slot] += shares[part] * climb.answers[nodes[part], slot]
    if len(climb.predicted):
        return 1.0 if majority(mix) != climb.truth[row] else 0.0
    error: float = (mix[0] - climb.truth[row]) / climb.unit
    return error * error
