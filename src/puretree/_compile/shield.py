"""Keeping Ctrl-C from Numba, which can lose an interruption or be left broken by it."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

R = TypeVar("R")

_lock = threading.Lock()


def shielded(work: Callable[[], R]) -> R:
    """Do one piece of `work` at a time, off the main thread. Ctrl-C ends only the wait for it."""
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():  # At exit, none may start.
        with _lock:
            return work()
    pool = ThreadPoolExecutor(1, "puretree")
    try:
        return pool.submit(lambda: shielded(work)).result()
    finally:
        pool.shutdown(wait=False)
