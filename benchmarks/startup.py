"""What a new process waits for."""

import os
import subprocess
import sys
import tempfile

from benchmarks.timing import Result, header, race, race_header, row, timed

TABLE = """
import sys, numpy as np
X = np.random.default_rng(0).normal(size=({rows}, 4))
y = (X[:, 0] > 0).astype(int) + (X[:, 1] + X[:, 2] > 0)
"""
OURS = "import puretree as pt; pt.predict(pt.cart(pt.dataset(X, y)), X)"
THEIRS = "from sklearn.tree import DecisionTreeClassifier as C; C().fit(X, y).predict(X)"
C45 = "import puretree as pt; d = pt.dataset(X, y); pt.predict(pt.prune_ebp(pt.c45(d), d), X)"


def _seconds(code: str, rows: int, repeats: int, **environment: str) -> float:
    command = [sys.executable, "-c", TABLE.format(rows=rows) + code]
    return timed(
        lambda: subprocess.run(command, env=os.environ | environment, check=True), repeats
    )[0]


def startup() -> None:
    race_header()
    ours = _seconds(OURS + "; assert 'numba' not in sys.modules", 150, 5)
    race(
        "Import to prediction, 150 rows",
        Result("puretree", ours),
        Result("scikit-learn", _seconds(THEIRS, 150, 5)),
    )
    print()
    header("A process that fits and predicts 50,000 rows", "Seconds, compiling", "From the cache")
    for title, code in ("`cart`", OURS), ("`c45` + `prune_ebp`", C45):
        with tempfile.TemporaryDirectory() as cache:
            row(
                title,
                *[f"{_seconds(code, 50_000, 1, NUMBA_CACHE_DIR=cache):.1f}" for _ in range(2)],
            )
