"""Compilation, its cache, sorting and interruption."""

import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import puretree as pt
from puretree import _jit
from puretree._grow import job
from puretree._grow.kernels.layout import MISSING, ROW
from puretree._grow.presort import sort_lines
from tests.making import run_python

NOTICE = "puretree: compiling"
# Predicting many rows compiles just one small kernel.
PREDICT = """
import numpy as np, puretree as pt
tree = pt.cart(pt.dataset([[0], [1]], [0, 1]))
print(pt.predict(tree, np.full((1_000_000, 1), 0.5)).sum())
"""


@given(
    st.lists(
        st.floats(allow_infinity=False) | st.integers(0, 9).map(lambda k: 1 + k * 2**-52),
        min_size=1,
    )
)
def test_the_packed_sort_is_a_stable_sort(values):
    array = np.array(values) + 0.0
    with _jit.forced(compiled=False):
        (entries,) = sort_lines(array[None], np.arange(len(array), dtype=np.int32))
    order, rises = entries & ROW, np.diff(entries >> 32) > 0
    assert (entries >> 32 == MISSING).tolist() == np.isnan(array[order]).tolist()
    assert order.tolist() == np.argsort(array, kind="stable").tolist()
    ordered = np.nan_to_num(array[order], nan=np.inf, posinf=np.inf)
    assert rises.tolist() == (ordered[:-1] < ordered[1:]).tolist()


def test_small_jobs_import_nothing_heavy():
    code = """
    import sys, puretree as pt
    data = pt.datasets.penguins()
    tree = pt.prune_ebp(pt.c45(data), data)
    pt.to_text(tree), pt.to_json(tree), pt.score(tree, data), pt.select_ccp(pt.cart, data)
    heavy = {"numba", "networkx", "matplotlib", "pandas", "sklearn", "hypothesis", "dask"}
    print(*heavy & set(sys.modules))
    """
    assert run_python(code).stdout.strip() == ""


def test_many_small_jobs_come_to_be_compiled():
    code = """
    import sys, puretree as pt
    data = pt.datasets.penguins()
    print(len({pt.cart(data) for _ in range(100)}), "numba" in sys.modules)
    """
    assert run_python(code).stdout.split() == ["1", "True"]


def test_a_small_job_does_not_compile_because_of_a_large_one_of_another_kind():
    code = """
    import puretree as pt
    from puretree import _jit
    pt.predict(pt.cart(pt.dataset([[0], [1]], [0, 1])), [[0.5]] * 1_000_000)
    pt.id3(pt.datasets.fish())
    print(*sorted(kernel.__name__ for kernel in _jit._compiled))
    """
    compiled = run_python(code).stdout.split()
    assert ("descend" in compiled, "grow_nodes" in compiled) == (True, False)


def test_quick_kernels_are_compiled_once_the_grower_is():
    code = """
    import numpy as np, puretree as pt
    from puretree import _jit
    X = np.arange(60_000.0)[:, None]
    pt.predict(pt.cart(pt.dataset(X, X[:, 0] > 7)), X[:9000])
    print(*sorted(kernel.__name__ for kernel in _jit._compiled))
    """
    assert {"descend", "grow_nodes"} <= set(run_python(code).stdout.split())


def installed_copy(folder):
    package = folder / "site" / "puretree"
    shutil.copytree(Path(pt.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return package, environment | {
        "PYTHONPATH": str(package.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def test_the_cache_is_used_until_a_helper_changes(tmp_path):
    package, environment = installed_copy(tmp_path)
    # The helper is moved to another file, where Numba itself would not watch it.
    routing, helper = package / "_predict/routing.py", package / "_predict/helper.py"
    helper.write_text(routing.read_text("utf-8"), "utf-8")
    routing.write_text(
        routing.read_text("utf-8") + "from puretree._predict.helper import child_of\n", "utf-8"
    )
    first, second = (run_python(PREDICT, env=environment) for _ in range(2))
    assert (first.stderr.count(NOTICE), second.stderr, second.stdout) == (1, "", "0\n")
    helper.write_text(
        helper.read_text("utf-8").replace("value > threshold", "value >= threshold"), "utf-8"
    )
    assert run_python(PREDICT, env=environment).stdout == "1000000\n"


def test_the_notice_has_an_off_switch(tmp_path):
    quiet = "import logging; logging.getLogger('puretree').setLevel('ERROR')"
    done = run_python(quiet + PREDICT, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert (done.stderr, len(list(tmp_path.rglob("*.nbi")))) == ("", 1)


def test_it_works_with_no_folder_to_write_to(tmp_path):
    package, environment = installed_copy(tmp_path)
    # Permissions do not stop root, but a file in the folder's place does.
    blocker = package / "_predict/__pycache__"
    blocker.touch()
    homeless = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocker))
    assert run_python(PREDICT, env=environment | homeless).stdout == "0\n"
    assert not list(tmp_path.rglob("*.nbi"))


def test_ctrl_c_stops_every_thread_and_leaves_no_harm():
    code = """
    import signal, threading, numpy as np, puretree as pt
    from puretree._grow import job
    rng = np.random.default_rng(0)
    data = pt.dataset(rng.normal(size=(50_000, 8)), rng.integers(0, 2, 50_000))
    pt.cart(data)  # So that no thread is left compiling.
    expected, real, calls = pt.cart(data, max_depth=3), job.kernel, []
    def interrupting(*arguments):
        calls.append(1)
        if len(calls) == 10:
            signal.raise_signal(signal.SIGINT)
        return real(*arguments)
    job.kernel = interrupting
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    try:
        pt.cart(data, threads=2)
    except KeyboardInterrupt:
        print(len(calls) <= 16, threading.active_count(), pt.cart(data, max_depth=3) == expected)
    """
    assert run_python(code).stdout.split() == ["True", "1", "True"]


@pytest.mark.parametrize("seed", [0, 1, 7, 15])
@pytest.mark.parametrize("builder", [pt.id3, partial(pt.c45, variant="textbook")])
def test_shared_rows_may_outgrow_their_room(builder, seed, monkeypatch):
    """Noise with gaps makes long paths, along which each node gets a copy of its rows."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(120, 3)), rng.integers(0, 2, 120)
    X[rng.random(X.shape) < 0.1] = np.nan
    with _jit.forced(compiled=False):
        tree = builder(pt.dataset(X, y))
        monkeypatch.setattr(job, "_INTERPRETED_CELLS_IN_A_STEP", 0)  # Each node in its own arrays.
        assert tree == builder(pt.dataset(X, y))
