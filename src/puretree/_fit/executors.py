"""Running many tasks on the same data, here or on an executor."""

import contextlib
import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from puretree._errors import require_type
from puretree._threads import thread_count

T = TypeVar("T")
R = TypeVar("R")


def require_executor(executor: Executor | None) -> None:
    if executor is not None:
        require_type("executor", executor, Executor, "With Dask, pass client.get_executor().")


@contextlib.contextmanager
def thread_pool(threads: int | None) -> Iterator[Executor | None]:
    """Yield an executor with this many threads; None for one thread, which is the caller's."""
    if (count := thread_count(threads)) == 1:
        yield None
        return
    pool = ThreadPoolExecutor(count, "puretree")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)  # After an error or Ctrl-C, no other task is begun.


def mapped(task: Callable[[T], R], items: Iterable[T], executor: Executor | None) -> Iterator[R]:
    """Return `task(item)` for each item, in order. Bind the data to `task`, with `partial`.

    A Dask cluster is sent `task` once for each worker, and then only the items.
    """
    require_executor(executor)
    if executor is None:
        return map(task, items)
    client = getattr(executor, "_client", None)  # Dask's executor has no public way to it.
    if client is None or not hasattr(client, "scatter") or not client.nthreads():
        return executor.map(task, items)
    items, (sent,) = list(items), client.scatter([task], broadcast=True, hash=False)
    return executor.map(operator.call, [sent] * len(items), items)
