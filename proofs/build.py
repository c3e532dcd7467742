"""Check the proofs, audit their axioms and build the driver of the extracted functions.

Everything generated goes to the build folder: the program `driver`, and `assumptions.json`,
which lists the axioms under each theorem.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# What Coq's standard library assumes to construct the real numbers and their logarithm.
ALLOWED_AXIOMS = frozenset(
    {
        "ClassicalDedekindReals.sig_forall_dec",
        "ClassicalDedekindReals.sig_not_dec",
        "Classical_Prop.classic",
        "FunctionalExtensionality.functional_extensionality_dep",
    }
)

_MAX_JOBS = 4
_LIBRARY = "Puretree"
_LOAD_PATH = ("-Q", ".", _LIBRARY)
_STATEMENT = re.compile(
    r"\b(?:Theorem|Lemma|Corollary|Proposition|Fact|Remark|Property|Example)\s+([\w']+)"
)


class BuildError(Exception):
    """A tool is missing or failed, or the audit refused a proof."""


def compile_proofs(sources: Sequence[Path], build: Path) -> None:
    """Compile copies of `sources`, since coqc writes beside the file that it reads."""
    for source in sources:
        shutil.copyfile(source, build / source.name)
    in_order = _run(build, "coqdep", *_LOAD_PATH, "-sort", *(source.name for source in sources))
    for name in in_order.split():
        _run(build, "coqc", *_LOAD_PATH, name)


def find_theorems(source: Path) -> list[str]:
    """Return the name of everything that `source` states, as `File.name`."""
    code = "".join(_outside_comments(source.read_text(encoding="utf-8")))
    return [f"{source.stem}.{name}" for name in _STATEMENT.findall(code)]


def find_assumptions(sources: Sequence[Path], build: Path) -> dict[str, list[str]]:
    """Ask Coq what each theorem of the compiled `sources` rests on."""
    theorems = [name for source in sources for name in find_theorems(source)]
    imports = [f"Require {_LIBRARY}.{source.stem}." for source in sources]
    queries = [f'Redirect "{name}" Print Assumptions {_LIBRARY}.{name}.' for name in theorems]
    # Each theorem about the reals takes a second or so, so several processes share them.
    jobs = min(os.cpu_count() or 1, _MAX_JOBS)

    def ask(job: int) -> None:
        script = build / f"AxiomAudit{job}.v"
        script.write_text("\n".join(imports + queries[job::jobs]) + "\n", encoding="utf-8")
        _run(build, "coqc", *_LOAD_PATH, script.name)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(ask, range(jobs)))
    return {name: _axioms((build / f"{name}.out").read_text(encoding="utf-8")) for name in theorems}


def audit(assumptions: Mapping[str, Sequence[str]]) -> None:
    """Refuse unlisted axioms. coqc accepts `Admitted`, but records the theorem as an axiom."""
    if not assumptions:
        raise BuildError("The sources state no theorem, so there is nothing to audit.")
    refused = [
        f"{theorem} rests on {axiom}, which is not an allowed axiom."
        for theorem, axioms in assumptions.items()
        for axiom in axioms
        if axiom not in ALLOWED_AXIOMS
    ]
    if refused:
        raise BuildError("\n".join(refused))


def build_driver(source: Path, build: Path) -> None:
    """Link the driver with the code that compiling `Extract.v` left in `build`."""
    shutil.copyfile(source, build / "driver.ml")
    _run(build, "ocamlopt", "model.mli", "model.ml", "driver.ml", "-o", "driver")


def _outside_comments(text: str) -> Iterator[str]:
    # Coq's comments nest, which a regular expression cannot follow. A string opens no comment.
    depth = 0
    for piece in re.split(r'("[^"]*"|\(\*|\*\))', text):
        if piece == "(*":
            depth += 1
        elif piece == "*)" and depth:
            depth -= 1
            yield " "
        elif not depth:
            yield piece


def _axioms(report: str) -> list[str]:
    # An entry starts at the margin and its type is indented. Any line that is not known to be
    # harmless counts as an entry, so a report in a new format fails the audit.
    harmless = {"", "Axioms:", "Closed under the global context"}
    entries = (line for line in report.splitlines() if line not in harmless)
    return sorted(line.split()[0] for line in entries if not line[0].isspace())


def _run(folder: Path, program: str, *arguments: str) -> str:
    if shutil.which(program) is None:
        raise BuildError(f"{program} is not on PATH. On Debian, install the package coq.")
    command = [program, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BuildError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def main() -> None:
    """Build from the command line, and exit with status 1 on any failure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder to build in; made if missing")
    parser.add_argument(
        "--source", type=Path, default=Path(__file__).parent, help="the folder of the proofs"
    )
    options = parser.parse_args()
    source, build = options.source.resolve(), options.build.resolve()
    if build.is_relative_to(source):
        parser.error(f"{build} is in the source folder. Choose a build folder outside it.")

    build.mkdir(parents=True, exist_ok=True)
    sources = sorted(source.glob("*.v"))
    try:
        compile_proofs(sources, build)
        assumptions = find_assumptions(sources, build)
        (build / "assumptions.json").write_text(json.dumps(assumptions, indent=2), encoding="utf-8")
        audit(assumptions)
        build_driver(source / "driver.ml", build)
    except BuildError as error:
        sys.exit(str(error))
    sys.stdout.write(f"{len(assumptions)} statements are proved from the allowed axioms.\n")


if __name__ == "__main__":
    main()
