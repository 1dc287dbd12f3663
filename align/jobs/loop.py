"""The one loop over a corpus. A recording gives a result or a `LexalignError`, and fails alone."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from align.corpus.recordings import Recording
from align.jobs.workers import workers
from phonesets.errors import LexalignError, UsageError

type Progress = Callable[[int, int], None]  # of how many are done, and how many there are
type Work[Item, Result] = Callable[[Sequence[Item]], Iterable[Result | LexalignError]]

_TASK_BYTES, _TASK_FILES = 16_000_000, 256  # about eight minutes of 16 kHz WAV
_FEW_BYTES, _FEW_FILES = 4_000_000, 100  # less than this is done before a worker could start
_COMPRESSION = 6  # roughly, of anything but WAV and SPHERE


def over_corpus[Item, Result](
    work: Work[Item, Result],
    items: Sequence[Item],
    recording: Callable[[Any], Recording] = lambda item: item,
    *,
    mixed: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[Item, Result | LexalignError]]:
    """Each item with its result, as they come. Items are recordings, or else `recording` gives an item's.

    `work` is sent to workers. It takes some of one speaker's items, and gives a result or an error for each, in order.
    With `mixed`, speakers who have little are sent together.
    """
    recordings = [recording(item) for item in items]
    weights = [weight(own) for own in recordings]
    division = divide(recordings, weights)
    groups = [[items[at] for at in group] for group in (_packed(division, weights) if mixed else division)]
    few, done = len(items) < _FEW_FILES and sum(weights) < _FEW_BYTES, 0
    with workers(1 if few else len(groups), jobs, scheduler) as pool:
        if progress:
            progress(0, len(items))
        for number, results in pool.unordered(partial(_numbered, work), list(enumerate(groups))):
            for item, result in zip(groups[number], results, strict=True):
                if isinstance(result, LexalignError) and not result.path:
                    result = LexalignError(result.message, recording(item).audio)
                yield item, result
            done += len(results)
            if progress:
                progress(done, len(items))


def likely_tasks(corpus: Path) -> int:
    """At a glance, before a folder's recordings are found: one for each core, if it has work for them all."""
    size, most = 0, os.process_cpu_count() or 1
    with suppress(OSError):
        for path in (folder / name for folder, _, names in corpus.walk() for name in names):
            if (size := size + min(path.stat().st_size, _TASK_BYTES // 2)) >= most * _TASK_BYTES:
                return most
    return 0


def each[Item, Result](function: Callable[[Item], Result]) -> Work[Item, Result]:
    """Work that is done an item at a time."""
    return partial(_each, function)


def attempt[Result](function: Callable[..., Result], *arguments: Any) -> Result | LexalignError:
    """The result, or why there is none. Only a call that is wrong as a whole goes on to end the run."""
    try:
        return function(*arguments)
    except UsageError:
        raise
    except LexalignError as error:
        return error
    except Exception as error:  # whatever goes wrong with one file, the others must not suffer
        return LexalignError(f"internal error: {error!r}")


def weight(recording: Recording) -> int:
    """How much work a recording is, judged without opening it."""
    with suppress(OSError, ValueError):
        compressed = recording.audio.suffix.lower() not in (".wav", ".sph")
        return recording.audio.stat().st_size * (_COMPRESSION if compressed else 1)
    return 0


def divide(recordings: Sequence[Recording], weights: Sequence[int]) -> list[list[int]]:
    """Even groups of one speaker's recordings, by index. They do not depend on how many workers there are.

    The heaviest come first, so that no worker is left with one at the end.
    """
    by_speaker, groups = defaultdict(list), []
    for at, recording in enumerate(recordings):
        by_speaker[recording.utterances[0].speaker if recording.utterances else ""].append(at)
    for own in by_speaker.values():
        needed = max(sum(weights[at] for at in own) / _TASK_BYTES, len(own) / _TASK_FILES)
        count = min(len(own), int(needed) + 1)
        own.sort(key=lambda at: -weights[at])
        groups += [own[first::count] for first in range(count)]
    return sorted(groups, key=lambda group: -sum(weights[at] for at in group))


def _packed(groups: Iterable[list[int]], weights: Sequence[int]) -> Iterator[list[int]]:
    packed, total = list[int](), 0
    for group in groups:
        packed, total = packed + group, total + sum(weights[at] for at in group)
        if total >= _FEW_BYTES or len(packed) >= _FEW_FILES:
            yield packed
            packed, total = [], 0
    if packed:
        yield packed


def _each[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | LexalignError]:
    return [attempt(function, item) for item in items]


def _numbered[Item, Result](
    work: Work[Item, Result], task: tuple[int, Sequence[Item]]
) -> tuple[int, list[Result | LexalignError]]:
    return task[0], _results(work, task[1])


def _results[Item, Result](work: Work[Item, Result], items: Sequence[Item]) -> list[Result | LexalignError]:
    """Not a closure, whose cycle would keep each task's `work`, and any large model in it, until a rare collection."""
    found = attempt(lambda: list(work(items)))
    if not isinstance(found, LexalignError):
        return found
    return [found] if len(items) == 1 else [result for item in items for result in _results(work, [item])]
