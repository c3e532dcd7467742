"""Handing the memory for nodes' records on, from one tree of a forest to the next.

The records take twice the memory of the finished tree. The forest keeps its trees, so to free the
records after each would leave holes in the heap.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from puretree._grow.kernels.layout import NODE, Node

Spares: TypeAlias = list[NDArray[Node]]

_spare_and_lent: ContextVar[tuple[Spares, Spares]] = ContextVar("spare_and_lent")


@contextlib.contextmanager
def recycling(spares: Spares) -> Iterator[None]:
    """Grow one tree in some of `spares`, which threads may share, and then put them back."""
    lent: Spares = []
    token = _spare_and_lent.set((spares, lent))
    try:
        yield
    finally:
        _spare_and_lent.reset(token)
        spares.extend(lent)


def new_records(size: int) -> NDArray[Node]:
    """Return at least this many records, with anything in them."""
    spares, lent = _spare_and_lent.get(([], []))
    with contextlib.suppress(IndexError):
        while len(records := spares.pop()) < size:
            pass
        lent.append(records)
        return records
    lent.append(np.empty(size + size // 16, NODE))  # The next tree may have a few more rows.
    return lent[-1]
