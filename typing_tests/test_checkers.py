"""Runs both type checkers on the snippets, away from the source, against the installed package."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def run(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def mypy(folder, name):
    output = run(folder, "mypy", "--strict", name)
    assert "source file" in output
    return {int(line): text for line, text in re.findall(r":(\d+): error: (.*)", output)}


def basedpyright(folder, name):
    (folder / "pyrightconfig.json").write_text('{"typeCheckingMode": "strict"}')
    report = json.loads(
        run(folder, "basedpyright", "--outputjson", "--pythonpath", sys.executable, name)
    )
    assert report["summary"]["filesAnalyzed"] == 1
    errors = [found for found in report["generalDiagnostics"] if found["severity"] == "error"]
    return {error["range"]["start"]["line"] + 1: error["message"] for error in errors}


@pytest.mark.parametrize("checker", [mypy, basedpyright])
@pytest.mark.parametrize("name", ["accepted.py", "rejected.py"])
def test_exactly_the_marked_lines_are_errors(checker, name, tmp_path):
    lines = Path(shutil.copy(Path(__file__).with_name(name), tmp_path)).read_text().splitlines()
    errors = checker(tmp_path, name)
    assert set(errors) == {n for n, line in enumerate(lines, 1) if line.endswith("# error")}, errors
