"""Which recordings a run must align, and which it need not or cannot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from align.corpus.recordings import Recording
from align.formats.outputs import output_paths
from align.jobs.ledger import Ledger
from align.jobs.report import FAILED, Outcome, Row
from align.jobs.settings import Settings
from align.jobs.tasks import Probes, Task, divide, weight

_FEW_FILES, _FEW_BYTES = 100, 4_000_000  # less than this is done before a worker could start


class Schedule(NamedTuple):
    refused: list[Outcome]
    reused: list[Outcome]  # of recordings whose outputs are up to date
    kept: list[Path]  # those of their outputs that someone has edited
    tasks: list[Task]

    @property
    def is_small(self) -> bool:
        stale = [recording for task in self.tasks for recording, _ in task.recordings]
        return len(stale) < _FEW_FILES and sum(map(weight, stale)) < _FEW_BYTES


def plan_run(
    recordings: Sequence[Recording], probes: Mapping[str, Probes], settings: Settings, digest: str, ledger: Ledger
) -> Schedule:
    """`digest` is that of the settings."""
    schedule, stale, plans = Schedule([], [], [], []), [], {}
    for recording in recordings:
        if recording.problem:
            schedule.refused.append(Outcome(Row(recording.file, FAILED, recording.problem)))
            continue
        # With an accent to choose, a recording's result depends on its speakers' probes as well.
        shared = sorted(own.digest for own in _probes_of([recording], probes).values() if settings.accent == "auto")
        paths = output_paths(recording.name, ledger.out, settings.formats)
        plan = plans[recording.name] = ledger.plan(recording, " ".join([digest, *dict.fromkeys(shared)]), paths)
        if plan.problem:
            schedule.refused.append(Outcome(Row(recording.file, FAILED, plan.problem)))
        elif plan.current:
            schedule.reused.append(Outcome.restored(plan.result))
            schedule.kept.extend(plan.kept)
        else:
            stale.append(recording)
    for group in divide(stale):
        planned = [(recording, plans[recording.name]) for recording in group]
        schedule.tasks.append(Task(settings, digest, planned, _probes_of(group, probes)))
    return schedule


def _probes_of(recordings: Sequence[Recording], probes: Mapping[str, Probes]) -> dict[str, Probes]:
    return {own.speaker: probes[own.speaker] for recording in recordings for own in recording.utterances}
