"""How many threads to use."""

import os

from puretree._errors import require_count


def thread_count(threads: int | None) -> int:
    """Check a `threads` option. `None` is every core that this process may use."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    require_count("threads", threads, 1)
    return int(threads)
