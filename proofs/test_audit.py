"""The proofs are complete, the audit would notice if they were not, and the README is true."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

PROOFS = Path(__file__).parent
README = (PROOFS / "README.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def assumptions(built: Path) -> dict[str, list[str]]:
    report: dict[str, list[str]] = json.loads((built / "assumptions.json").read_bytes())
    return report


def run_build(
    folder: Path, coq: str, *, env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run `build.py` on a single file, `Sample.v`, and a driver that does nothing."""
    source = folder / "source"
    source.mkdir()
    extraction = '\nRequire Extraction. Extraction "model.ml" negb.\n'
    (source / "Sample.v").write_text(coq + extraction, encoding="utf-8")
    (source / "driver.ml").touch()
    paths = [PROOFS / "build.py", folder / "build"]
    command = [sys.executable, *map(str, paths), f"--source={source}"]
    return subprocess.run(command, capture_output=True, text=True, check=False, env=env)


def test_the_audit_passes_with_the_axioms_in_the_readme(assumptions: dict[str, list[str]]) -> None:
    used = {axiom for axioms in assumptions.values() for axiom in axioms}
    assert used == set(re.findall(r"^- `([\w.]+)`$", README, flags=re.MULTILINE))


def test_only_theorems_about_reals_use_axioms(assumptions: dict[str, list[str]]) -> None:
    files = {name.partition(".")[0] for name, axioms in assumptions.items() if axioms}
    assert files == {"Entropy", "Pep"}
    assert assumptions["Pep.pep_never_grows"] == []


def test_every_theorem_in_the_readme_exists(assumptions: dict[str, list[str]]) -> None:
    rows = [line.split("|") for line in README.splitlines() if line.startswith("|")]
    header, _rule, *claims = rows
    column = header.index(" Theorem ")
    assert claims
    for claim in claims:
        named = set(re.findall(r"`([^`]+)`", claim[column]))
        assert named
        assert named <= assumptions.keys()


def test_a_sound_file_passes_and_its_folder_is_untouched(tmp_path: Path) -> None:
    coq = "(* A (* nested *) Lemma in a comment. *) Theorem sound : True. Proof. easy. Qed."
    done = run_build(tmp_path, coq)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "build/assumptions.json").read_bytes()) == {"Sample.sound": []}
    assert {path.name for path in (tmp_path / "source").iterdir()} == {"Sample.v", "driver.ml"}


@pytest.mark.parametrize("keyword", ["Theorem", "Lemma", "Corollary", "Example", "Local Fact"])
def test_the_audit_refuses_an_admitted_proof(tmp_path: Path, keyword: str) -> None:
    done = run_build(tmp_path, f"{keyword} wrong : 0 = 1. Proof. Admitted.")
    assert done.returncode == 1
    assert "Sample.wrong rests on Sample.wrong" in done.stderr


def test_the_audit_refuses_a_home_made_axiom(tmp_path: Path) -> None:
    coq = "Axiom classic : False. Theorem wrong : 0 = 1. Proof. destruct classic. Qed."
    done = run_build(tmp_path, coq)
    assert done.returncode == 1
    assert "Sample.wrong rests on Sample.classic" in done.stderr


def test_the_audit_refuses_unchecked_recursion(tmp_path: Path) -> None:
    coq = """
        Unset Guard Checking. Fixpoint loop (n : nat) : False := loop n. Set Guard Checking.
        Theorem wrong : False. Proof. exact (loop 0). Qed.
    """
    done = run_build(tmp_path, coq)
    assert done.returncode == 1
    assert "Sample.wrong rests on Sample.loop" in done.stderr


def test_the_audit_refuses_to_pass_on_nothing(tmp_path: Path) -> None:
    done = run_build(tmp_path, "Definition one := 1.")
    assert done.returncode == 1
    assert "no theorem" in done.stderr


def test_a_missing_coq_fails_the_build(tmp_path: Path) -> None:
    done = run_build(tmp_path, "", env={"PATH": str(tmp_path)})
    assert done.returncode == 1
    assert "install the package coq" in done.stderr
