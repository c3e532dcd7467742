"""A fit on Parquet files that are several times the size of the workers' memory limits."""

import pickle
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.timing import header, row

WORKERS, LIMIT = 2, 1e9
FILES, ROWS, COLUMNS, DEPTH = 400, 100_000, 20, 3


def _write(folder: Path) -> None:
    for number in range(FILES):
        rng = np.random.default_rng(number)
        X = rng.normal(size=(ROWS, COLUMNS))
        y = X[:, :5].sum(axis=1) + rng.normal(size=ROWS) > 0
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
        frame.to_parquet(folder / f"{number}.parquet", compression=None, use_dictionary=False)


def _peak_megabytes() -> float:
    """Read this process's peak from Linux's /proc, which starts afresh in a new program."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1e3


def _bytes_sent(dask_worker: Any) -> int:
    """Return what a worker has sent to other workers and to the client."""
    return int(dask_worker.transfer_outgoing_bytes_total)


def cluster() -> None:
    import dask
    import dask.dataframe
    from distributed import Client, LocalCluster

    import puretree as pt
    import puretree.dask

    compute, gathered, reads = dask.compute, [], []

    def counted(*tasks: Any) -> Any:
        results = compute(*tasks)
        gathered.append(len(pickle.dumps(results)))
        reads.append(len(tasks) if len(tasks) > 1 else FILES)  # One task adds up a whole pass.
        return results

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder))
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        frame = dask.dataframe.read_parquet(folder)
        with dask.config.set(scheduler="synchronous"):  # Compiling takes memory of its own.
            puretree.dask.cart(frame.partitions[0], "y", max_depth=1)
        with (
            LocalCluster(n_workers=WORKERS, memory_limit=LIMIT, **options) as local,
            Client(local) as client,
            mock.patch.object(dask, "compute", counted),
        ):
            start = time.perf_counter()
            tree = puretree.dask.cart(frame, "y", max_depth=DEPTH, progress=True)
            seconds = time.perf_counter() - start
            peak = max(client.run(_peak_megabytes).values())
            sent = sum(client.run(_bytes_sent).values())
    header(
        "Rows",
        "Files, MB",
        "Workers' limits, MB",
        "Leaves",
        "Seconds",
        "Passes",
        "MB to the client",
        "MB sent in all",
        "Worker's peak, MB",
        "Client's",
    )
    figures = size / 1e6, WORKERS * LIMIT / 1e6, pt.leaf_count(tree), seconds, sum(reads) / FILES
    moved = sum(gathered) / 1e6, sent / 1e6, peak, _peak_megabytes()
    row(*(f"{x:,.0f}" for x in (FILES * ROWS, *figures, *moved)))
