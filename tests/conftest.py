import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "speech").is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def example():
    return ROOT / "data" / "example"


@pytest.fixture(scope="session")
def lexalign():
    """Run the command as a user would. No call may end in a traceback."""

    def run(*arguments, stdin=None, status=0, cwd=None):
        command = [sys.executable, "-m", "align", *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, check=False)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def aligner():
    from align import Aligner

    return Aligner()


@pytest.fixture(scope="session")
def clips(example):
    """(samples at 16 kHz, text) for each clip of the example."""
    import soundfile

    paths = sorted(example.rglob("*.wav"))
    return [(soundfile.read(path, dtype="float32")[0], path.with_suffix(".lab").read_text().strip()) for path in paths]
