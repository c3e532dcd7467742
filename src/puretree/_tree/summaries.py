"""What a node remembers about the training rows that reached it."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias, final

import numpy as np
from attrs import frozen
from typing_extensions import TypeVar

from puretree._arrays import Floats, Ints

# Weights this close, relatively, are equal: the order of a sum must not decide a tie.
TIE = 1e-10


@final
@frozen(kw_only=True)
class ClassCounts:
    """The weight of each class at a node, in the order of `schema.classes`.

    >>> import puretree as pt
    >>> pt.ClassCounts(prediction="no", weights=(3.0, 2.0)).weight
    5.0
    """

    prediction: Any
    weights: tuple[float, ...]

    def __attrs_post_init__(self) -> None:
        if type(self.weights) is not tuple:
            object.__setattr__(self, "weights", tuple(map(float, self.weights)))

    @property
    def weight(self) -> float:
        """The total weight."""
        return math.fsum(self.weights)


@final
@frozen(kw_only=True)
class Moments:
    """A numeric target at a node. `prediction` is its mean or median; `sse` is about the mean."""

    prediction: float
    weight: float
    mean: float
    sse: float


Summary: TypeAlias = ClassCounts | Moments
S = TypeVar("S", bound=Summary, default=Summary, covariant=True)
T = TypeVar("T", bound=Summary)


def majorities(weights: Floats) -> Ints:
    """Return the position of the heaviest class in each row; the first of equals."""
    heaviest = weights >= weights.max(axis=-1, keepdims=True) * (1 - TIE)
    return np.asarray(heaviest.argmax(axis=-1), np.int64)


def majority(weights: Sequence[float] | Floats) -> int:
    """Return `majorities` of a single row. This one is also a kernel."""
    most = 0.0
    for weight in weights:
        most = max(most, weight)
    position = 0
    while weights[position] < most * (1 - TIE):
        position += 1
    return position


def counted(weights: Sequence[float], classes: Sequence[Any]) -> ClassCounts:
    """Return the summary that predicts the majority of `weights`."""
    return ClassCounts(prediction=classes[majority(weights)], weights=tuple(weights))


def misclassified(counts: ClassCounts, positions: dict[Any, int]) -> float:
    """Return the weight outside the predicted class; `positions` numbers the classes."""
    right = positions[counts.prediction]
    return math.fsum(counts.weights[:right] + counts.weights[right + 1 :])


def pooled_counts(parts: Sequence[ClassCounts], classes: Sequence[Any]) -> ClassCounts:
    """Return the summary of all the rows in `parts`."""
    columns = zip(*(part.weights for part in parts), strict=True)
    return counted([math.fsum(column) for column in columns], classes)


def pooled_moments(parts: Sequence[Moments]) -> Moments:
    """Return the summary of all the rows in `parts`, predicting their mean."""
    weight = math.fsum(part.weight for part in parts)
    # Measured from the heaviest part, so that a large offset costs no precision.
    origin = max(parts, key=lambda part: part.weight).mean
    shift = sum(part.weight * (part.mean - origin) for part in parts) / (weight or 1.0)
    gaps = [part.mean - origin - shift for part in parts]
    sse = sum(part.sse + part.weight * gap * gap for part, gap in zip(parts, gaps, strict=True))
    return Moments(prediction=origin + shift, weight=weight, mean=origin + shift, sse=sse)
