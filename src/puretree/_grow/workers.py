"""Threads for one fit. Each task writes its own part of the result, so their number is moot."""

import itertools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

import numpy as np

from puretree._arrays import Ints, runs
from puretree._errors import require_count

Task = TypeVar("Task")

_FEWEST_CELLS = 50_000  # Below this, handing work to a thread costs more than it saves.
_MOST_CELLS = 2_000_000  # Ctrl-C is noticed between tasks, so none may be long.


class Workers:
    def __init__(self, threads: int | None) -> None:
        if threads is None:
            affinity = getattr(os, "sched_getaffinity", None)
            threads = len(affinity(0)) if affinity else os.cpu_count() or 1
        require_count("threads", threads, 1)
        self.threads = int(threads)
        self._pool = ThreadPoolExecutor(self.threads, "puretree")  # Starts none until it is used.
        self._local = threading.local()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def run(self, work: Callable[[Task], object], tasks: Iterable[Task], cells: float) -> None:
        """Do every task; in parallel, if there are enough `cells` in all."""
        queue = deque(tasks)

        def drain() -> None:
            try:
                while (task := _next(queue)) is not None:
                    work(task)
            finally:
                queue.clear()  # After an error or Ctrl-C, the other threads stop too.

        # This thread works as well: it is awake already, and the others take time to start.
        others = min(self.threads, len(queue)) - 1 if cells >= _FEWEST_CELLS else 0
        helpers = [self._pool.submit(drain) for _ in range(others)]
        drain()
        for helper in helpers:
            helper.result()

    def share(self, work: Callable[[Ints], object], features: Ints, rows: int) -> None:
        """Do `work` on groups of features that have `rows` entries each."""
        if cells := len(features) * rows:
            self.run(work, np.array_split(features, min(self._parts(cells), len(features))), cells)

    def share_nodes(self, work: Callable[[Ints], object], sizes: Ints) -> None:
        """Do `work` on runs of nodes that hold about equally many rows."""
        self.run(work, _even_runs(sizes, self.threads), sizes.sum())

    def share_both(
        self, work: Callable[[Ints, Ints], object], groups: list[Ints], sizes: Ints
    ) -> None:
        """Do `work` on each of some given groups of features, and runs of nodes."""
        if cells := sum(map(len, groups)) * int(sizes.sum()):
            nodes = _even_runs(sizes, math.ceil(self._parts(cells) / len(groups)))
            self.run(lambda pair: work(*pair), itertools.product(groups, nodes), cells)

    def _parts(self, cells: int) -> int:
        return max(min(10 * self.threads, cells // _FEWEST_CELLS), cells // _MOST_CELLS, 1)

    def scratch(self, size: int) -> Ints:
        """Return this thread's buffer. Fresh memory is slow to touch, so it is kept."""
        if len(getattr(self._local, "buffer", ())) < size:
            self._local.buffer = np.empty(size, np.int64)
        buffer: Ints = self._local.buffer
        return buffer


def _even_runs(sizes: Ints, count: int) -> list[Ints]:
    ends = np.cumsum(sizes)
    return runs((2 * ends - sizes) * count // (2 * ends[-1]))  # By where each one's middle lies.


def _next(queue: deque[Task]) -> Task | None:
    try:
        return queue.popleft()
    except IndexError:  # Asking first would race with the other threads.
        return None
