"""A progress bar, on request."""

import contextlib
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(
    shown: bool, title: str, total: int | None, unit: str
) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with how much of `total` is done."""
    if not shown:
        yield lambda _done: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, unit=unit) as bar:

        def advance(done: float) -> None:
            bar.update(min(round(done), total or round(done)) - bar.n)

        yield advance
        advance(total or bar.n)
