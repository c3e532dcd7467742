"""Builds the proofs once for all the tests. Without Coq the tests fail; they never skip."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from proofs.model import Model


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """In a few drawn rows, a whole column is often missing by chance."""
    for item in items:
        item.add_marker(pytest.mark.filterwarnings("ignore:Every value is missing"))


@pytest.fixture(scope="session")
def built(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Return a temporary folder in which `build.py` has succeeded."""
    folder = tmp_path_factory.mktemp("proofs")
    command = [sys.executable, str(Path(__file__).with_name("build.py")), str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)
    return folder


@pytest.fixture(scope="module")
def model(built: Path) -> Iterator[Model]:
    pipe = subprocess.PIPE
    with subprocess.Popen(built / "driver", stdin=pipe, stdout=pipe, text=True) as driver:
        yield Model(driver)
