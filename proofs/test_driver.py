"""The driver is not proved, so its reading and writing are checked on cases worked by hand."""

import subprocess
from pathlib import Path

import pytest

HUGE = 2**200
FALLS_AFTER_MINUS_ONE = "2 0 0/1 0 0 cut -1 0 1 1/1 leaf 0 2 0/1 leaf"


def ask(built: Path, *requests: str) -> list[str]:
    lines = "".join(f"{request}\n" for request in requests)
    done = subprocess.run(built / "driver", input=lines, capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("rep prune 2 1/1 0 1/10 0 1/10", "0"),
        ("rep keep 2 1/1 0 1/10 0 1/10", "2 0 0"),
        ("rep prune 2 1/1 0 -1/1 0 1/1", "2 0 0"),
        pytest.param(f"rep prune 2 {HUGE + 1:b}/1 0 {HUGE:b}/1 0 0/1", "2 0 0", id="201 bits"),
        ("pep 2 1000/1 100/1 0 100/1 0/1 0 100/1 0/1", "2 0 0"),
        ("pep 2 1/10 1/100 0 1/100 0/1 0 1/100 0/1", "0"),  # E is 1 and N is 1/2.
        ("ccp 1/10 3 10/1 0 0/1 0 0/1 0 0/1", "3 0 0 0"),
        ("ccp 1/1 3 10/1 0 0/1 0 0/1 0 0/1", "0"),
        ("sequence 2 110/1 0 1/1 0 1/1", "0/1 10/1 10/1 2 0 0;100/1 1/1 110/1 0"),
        ("to 2 2 11/1 2 10/1 0 0/1 0 0/1 0 0/1", "2 0 0"),
        ("to 3 2 11/1 2 10/1 0 0/1 0 0/1 0 0/1", "2 2 0 0 0"),
        ("to 2 3 11/1 0 0/1 0 0/1 0 0/1", "0"),
        ("restrict 1 0 1 1 range 10 11 2 0 0 blend cut 1 0 1 leaf 0 2 leaf", "0 2 blend"),
        (
            "restrict 1 0 1 2 missing range 1 1 3 0 0 2 levels 3 0 0 1 1 10 2 "
            "0 1 leaf 0 2 leaf 0 3 leaf",
            "2 0 1 0 2 blend 0 3 blend",
        ),
        (f"reversals 0 1 1 range -1 0 {FALLS_AFTER_MINUS_ONE}", "1 2"),
        (f"reversals 0 1 2 missing range 0 1 {FALLS_AFTER_MINUS_ONE}", ""),
    ],
)
def test_the_driver_answers(built: Path, question: str, answer: str) -> None:
    assert ask(built, question) == [answer]


@pytest.mark.parametrize(("as_leaf", "answer"), [("11/1", "0 0"), ("100/1", "2 0 0 1 0 2")])
def test_the_driver_asks_about_rows(built: Path, as_leaf: str, answer: str) -> None:
    request = "ebp plain 1/1 0/1 2 0 0 1 0 2"
    figures = {"? ": f"10/1 {as_leaf}", "? 0 0": "1/1 1/1", "? 0 1": "1/1 1/1"}
    pipe = subprocess.PIPE
    with subprocess.Popen(built / "driver", stdin=pipe, stdout=pipe, text=True) as driver:
        assert driver.stdout is not None
        print(request, file=driver.stdin, flush=True)
        while (line := driver.stdout.readline().rstrip("\n")).startswith("?"):
            print(figures.pop(line), file=driver.stdin, flush=True)
    assert (line, figures) == (answer, {})


@pytest.mark.parametrize(
    "question",
    ["", "grow", "rep often 0 1/1", "sequence 2 1/1", "sequence 0 1/0", "sequence 0 1/1 0"],
)
def test_the_driver_reports_a_bad_request_and_carries_on(built: Path, question: str) -> None:
    complaint, answer = ask(built, question, "rep keep 0 1/1")
    assert complaint.startswith("error: ")
    assert answer == "0"
