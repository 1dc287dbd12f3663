"""Timing a whole process with its children, and printing the figures."""

import os
import platform
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

JOBS = 2
LEXALIGN = [sys.executable, "-m", "align"]


class Run(NamedTuple):
    seconds: float
    peak: int  # bytes resident, summed over the process tree
    status: int | None  # None if it ran out of time

    @property
    def time(self) -> str:
        if self.status is None:
            return f"stopped at {self.seconds:.0f} s"
        return f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s" + f" (exit {self.status})" * bool(self.status)

    @property
    def memory(self) -> str:
        return f"{self.peak / 2**30:.2f} GiB"


def measure(command: Sequence[object], out: Path, timeout: float, environment: Mapping[str, str] | None = None) -> Run:
    """Run a command that writes `out`, which is removed first. Its messages go to a log beside `out`."""
    if out.is_dir():
        shutil.rmtree(out)
    out.unlink(missing_ok=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    log = out.with_name(f"{out.name}.log")
    with log.open("w") as messages:
        start, ended = time.perf_counter(), []
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=messages,
            stderr=messages,
            env={**os.environ, **(environment or {})},
            start_new_session=True,
        )
    root, peak = psutil.Process(process.pid), 0

    def wait() -> None:
        process.wait()
        ended.append(time.perf_counter())

    waiter = threading.Thread(target=wait)
    waiter.start()
    try:
        while not ended and (elapsed := time.perf_counter() - start) < timeout:
            peak = max(peak, _resident(root))
            waiter.join(min(0.05 + elapsed / 50, 0.25))  # looking costs the tools some CPU
    finally:
        finished = bool(ended)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # also any worker left behind
        waiter.join()
    run = Run(ended[0] - start, peak, process.returncode if finished else None)
    print(f"{run.time}, {run.memory}: {log}", file=sys.stderr)
    return run


def _resident(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def files_aligned(corpus: Path, out: Path) -> str:
    if corpus.is_file():
        return f"{len(list(out.glob('*.TextGrid')))} of 1"
    return f"{len(list(out.rglob('*.TextGrid'))):,} of {len(list(corpus.rglob('*.wav'))):,}"


def print_machine() -> None:
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{os.cpu_count()} cores ({platform.machine()}), {memory:.0f} GiB, Python {platform.python_version()}, ", end=""
    )
    print(f"{JOBS} jobs; load average {os.getloadavg()[0]:.1f} at the start.")


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([str(row.get(column, "")) for column in columns] for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(cells)} |" for cells in lines), sep="\n", flush=True)
