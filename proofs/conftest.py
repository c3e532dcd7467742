"""Builds the proofs once for all the tests. Without Coq the tests fail; they never skip."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def built(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Return a temporary folder in which `build.py` has succeeded."""
    folder = tmp_path_factory.mktemp("proofs")
    command = [sys.executable, str(Path(__file__).with_name("build.py")), str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)
    return folder
