"""Calls inside a compiled kernel mean what they do in Python, whenever they are compiled."""

import itertools
import math
import os
from typing import NamedTuple

import numpy as np
import pytest

from puretree import _jit
from tests.making import run_python


def extremes_and_whole(first, second, out):
    out[0], out[1], out[2] = min(first, second), max(first, second), int(out[2])


@pytest.mark.parametrize(
    ("firsts", "seconds"),
    [
        ([-math.inf, -2.5, -0.0, 0.0, math.nan], [-0.0, 0.0, 1.5, math.nan]),
        ([-3, 0, 2], [-1, 2, 2**40]),
        (np.array([0, 200], np.uint8), [-1.5, 200.5]),
    ],
)
def test_min_max_and_int_are_pythons(firsts, seconds):
    for first, second, number in itertools.product(firsts, seconds, [-2.7, 2.7]):
        plain, compiled = np.full((2, 3), number)
        extremes_and_whole(first, second, plain)
        _jit.kernel(extremes_and_whole, True)(first, second, compiled)
        assert compiled.tobytes() == plain.tobytes()


@_jit.with_kernel_methods
class Large(NamedTuple):
    a: int
    b: float
    c: int
    d: int
    out: np.ndarray

    def add(self, place):
        self.out[place] += self.a + self.b * self.c - self.d


class Outer(NamedTuple):
    a: int
    b: int
    c: int
    d: int
    inner: Large


def _next(large):
    return Large(large.a + 1, large.b, large.d, large.c, large.out)


@_jit.deferred
def _add_twice(large: Large, place: int) -> float:
    large.add(place)
    large.add(place)
    return large.out[place]


def pass_around(outer):
    current = earlier = outer.inner
    for place in range(3):
        earlier, current = current, _next(current)
        current.add(place)
        earlier.add(place + 3)
    return _add_twice(current, outer.d) + _add_twice(outer.inner, outer.c)


def test_a_tuple_that_is_passed_by_address_is_still_a_value():
    plain, compiled = (Outer(0, 0, 1, 6, Large(1, 0.5, 3, 7, np.zeros(7))) for _ in range(2))
    assert _jit.kernel(pass_around, True)(compiled) == pass_around(plain)
    assert compiled.inner.out.tolist() == plain.inner.out.tolist()


KERNELS = """
from puretree._jit import deferred, kernel

@deferred
def rare(number: int) -> int:
    if number > 100:
        raise ValueError("too large")
    return 2 * number

def common(number):
    return rare(number) if number else -1

run = kernel(common, True)
"""


@pytest.fixture
def run_kernels(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS, "utf-8")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda code: run_python(code, cwd=tmp_path, env=environment)


def test_a_deferred_function_is_compiled_once_it_is_reached(run_kernels, tmp_path):
    seen = []
    for number in 0, 4, 5:
        done = run_kernels(f"from kernels import run; print(run({number}))")
        seen.append((int(done.stdout), len(list(tmp_path.rglob("*.nbi"))), done.stderr != ""))
    assert seen == [(-1, 1, True), (8, 2, True), (10, 2, False)]


def test_errors_come_through_a_deferred_call_and_leave_no_harm(run_kernels):
    code = """
    from kernels import run
    try:
        run(101)
    except ValueError as error:
        print(error, run(1))
    """
    assert run_kernels(code).stdout == "too large 2\n"


@pytest.mark.skipif(os.name != "posix", reason="It sends a signal to a thread.")
@pytest.mark.parametrize("before", ["", "run(0)"], ids=["kernel", "deferred"])
def test_ctrl_c_ends_the_wait_and_not_the_compiling(run_kernels, before):
    code = f"""
    import signal, threading
    from numba.core import event
    from kernels import run

    class Interrupt(event.Listener):
        def on_start(self, _event):
            if not caught.is_set():
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                print(caught.wait(60))
        def on_end(self, _event):
            pass

    {before}
    caught = threading.Event()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    event.register("numba:run_pass", Interrupt())
    try:
        run(1)
    except KeyboardInterrupt:
        caught.set()
    print(run(1))
    """
    assert run_kernels(code).stdout.split() == ["True", "2"]


def test_a_kernel_may_be_compiled_at_exit(run_kernels):
    code = "import atexit, kernels; atexit.register(lambda: print(kernels.run(4)))"
    assert run_kernels(code).stdout == "8\n"


def test_a_full_disk_only_stops_the_caching(run_kernels, tmp_path):
    pytest.importorskip("resource")
    code = """
    import resource
    from kernels import run
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    print(run(4))
    """
    assert run_kernels(code).stdout == "8\n"
    assert not list(tmp_path.rglob("*.nbc"))


def test_no_two_types_share_an_index_of_the_cache(run_kernels, tmp_path):
    """Numba does not lock an index, and does not check what one leads it to."""
    assert run_kernels("from kernels import run; print(run(0), run(False))").stdout == "-1 -1\n"
    assert len(list(tmp_path.rglob("*.nbi"))) == len(list(tmp_path.rglob("*.nbc"))) == 2


def test_the_cache_notices_the_order_of_fields(run_kernels, tmp_path):
    (tmp_path / "sums.py").write_text("def difference(pair): return pair.a - pair.b", "utf-8")
    for fields in "a b", "b a":
        pairs = f"import collections; Pair = collections.namedtuple('Pair', '{fields}')"
        (tmp_path / "pairs.py").write_text(pairs, "utf-8")
        code = """
        import sys; sys.dont_write_bytecode = True
        import pairs, sums, puretree._jit
        print(puretree._jit.kernel(sums.difference, True)(pairs.Pair(a=5, b=2)))
        """
        assert run_kernels(code).stdout == "3\n"


def test_a_users_own_numba_code_is_left_alone(run_kernels):
    code = """
    import typing, numba.extending
    from kernels import run
    run(0)

    class Pair(typing.NamedTuple):
        a: int
        b: float
        def total(self):
            return sum(self._asdict().values())

    @numba.extending.overload_method(numba.types.BaseNamedTuple, "total")
    def _(pair):
        return lambda pair: pair.a + pair.b

    print(numba.njit(lambda pair: pair.total())(Pair(1, 2.0)))
    """
    assert run_kernels(code).stdout == "3.0\n"


def test_threads_may_reach_a_deferred_function_together(run_kernels):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    from kernels import run
    run(0)
    print(*ThreadPoolExecutor(8).map(run, range(1, 9)))
    """
    for _ in "compiling", "from the cache":
        assert run_kernels(code).stdout == "2 4 6 8 10 12 14 16\n"


def test_numbas_own_off_switch_is_obeyed():
    code = """
    import puretree as pt
    from puretree import _jit
    data = pt.datasets.penguins()
    expected = pt.cart(data)
    with _jit.forced(compiled=True):
        print(pt.cart(data) == expected, {a is b for a, b in _jit._compiled.items()})
    """
    assert run_python(code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}).stdout == "True {True}\n"
