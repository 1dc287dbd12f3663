"""The built-in model against boundaries that people placed, by the shared scorer."""

import json
import subprocess
import sys

import pytest

from align import align_corpus


@pytest.fixture(scope="module")
def measure(shared, tmp_path_factory):
    folder, tools = tmp_path_factory.mktemp("cases"), shared / "tools"
    subprocess.run(
        [sys.executable, tools / "make_cases.py", shared / "gold/timit", shared / "noise", folder], check=True
    )

    def figures(case):
        align_corpus(folder / case / "corpus", folder / case / "out", jobs=1)
        scorer = [
            sys.executable,
            tools / "score_boundaries.py",
            folder / case / "gold",
            folder / case / "out",
            "--json",
        ]
        return json.loads(subprocess.run(scorer, check=True, capture_output=True).stdout)

    return figures


def test_clean_and_joined(measure):
    clean, joined = measure("clean"), measure("joined")
    assert clean["phones"]["paired"] >= 98
    assert clean["phones"]["mean_ms"] <= 11.5
    assert clean["phones"]["within_10"] >= 67
    assert clean["phones"]["within_20"] >= 85
    assert clean["words"]["mean_ms"] <= 16
    assert clean["words"]["paired"] == joined["words"]["paired"] == 100
    assert joined["phones"]["mean_ms"] <= clean["phones"]["mean_ms"] + 0.5


@pytest.mark.parametrize(("case", "most"), [("noisy", 16), ("telephone", 13.5)])
def test_degraded(measure, case, most):
    phones = measure(case)["phones"]
    assert phones["paired"] >= 98
    assert phones["mean_ms"] <= most


def test_loose(measure):
    words = measure("loose")["words"]
    assert words["paired"] >= 76
    assert words["mean_ms"] <= 25
    assert words["within_50"] >= 90
