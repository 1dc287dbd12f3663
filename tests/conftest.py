import os
import signal
import subprocess
import sys
from contextlib import suppress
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


@pytest.fixture
def failing_cluster(tmp_path_factory):
    """The address of a real Dask scheduler with two workers. The first to begin a third task is killed there."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")

    class Killer(distributed.WorkerPlugin):
        begun = 0

        def transition(self, key, start, finish, **details):
            self.begun += finish == "executing"
            if self.begun == 3:
                with suppress(FileExistsError):  # the other worker got there first
                    (folder / "killed").touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)

    dask, card = [sys.executable, "-m", "dask"], folder / "scheduler.json"
    common = ["--scheduler-file", card, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = subprocess.Popen([*dask, "scheduler", "--port", "0", *common])
    workers = [subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *common]) for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=str(card), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            client.register_plugin(Killer())
            address = client.scheduler.address
        yield address
        assert {worker.poll() for worker in workers} == {-signal.SIGKILL, None}
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()
