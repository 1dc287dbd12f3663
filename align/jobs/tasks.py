"""Dividing a corpus into tasks, in a way that does not depend on how many workers there are."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from align.corpus.recordings import Recording
from align.formats.utterances import Utterance
from align.jobs.ledger import Plan
from align.jobs.settings import Settings

_TASK_BYTES = 16_000_000  # about eight minutes of 16 kHz WAV
_TASK_FILES = 256
_COMPRESSION = 6  # roughly, of anything but WAV and SPHERE
_PROBES = 24


class Probes(NamedTuple):
    """The utterances that choose a speaker's accent. Every task of that speaker has the same ones."""

    utterances: tuple[tuple[Path, Utterance], ...]
    digest: str


class Task(NamedTuple):
    settings: Settings
    digest: str  # of the settings' files, so that a worker never reuses an aligner that is out of date
    recordings: list[tuple[Recording, Plan]]
    probes: dict[str, Probes]


def choose_probes(recordings: Iterable[Recording]) -> dict[str, Probes]:
    """By speaker. They are picked by a hash, so that adding or editing other files seldom changes them."""
    candidates = defaultdict(list)
    for recording in recordings:
        for index, utterance in enumerate(recording.utterances):
            rank = zlib.crc32(f"{recording.name} {index}".encode(errors="replace"))
            candidates[utterance.speaker].append((rank, recording, utterance))
    chosen = {}
    for speaker, own in candidates.items():
        picked = [(recording, utterance) for _, recording, utterance in sorted(own, key=lambda c: c[0])[:_PROBES]]
        described = repr([(recording.file, weight(recording), utterance) for recording, utterance in picked])
        digest = hashlib.sha256(described.encode(errors="replace")).hexdigest()
        chosen[speaker] = Probes(tuple((recording.audio, utterance) for recording, utterance in picked), digest)
    return chosen


def weight(recording: Recording) -> int:
    """How much work a recording is, judged without opening it."""
    with suppress(OSError, ValueError):
        return recording.audio.stat().st_size * (
            1 if recording.audio.suffix.lower() in (".wav", ".sph") else _COMPRESSION
        )
    return 0


def divide(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """Groups of one speaker's recordings, the heaviest first so that no worker is left with one at the end."""
    by_speaker = defaultdict(list)
    for recording in recordings:
        by_speaker[recording.utterances[0].speaker].append((weight(recording), recording))
    groups = [group for own in by_speaker.values() for group in _even_groups(own)]
    return [[recording for _, recording in group] for group in sorted(groups, key=lambda g: -sum(w for w, _ in g))]


def _even_groups(weighed: list[tuple[int, Recording]]) -> Iterator[list[tuple[int, Recording]]]:
    needed = max(sum(size for size, _ in weighed) / _TASK_BYTES, len(weighed) / _TASK_FILES)
    count = min(len(weighed), int(needed) + 1)
    weighed.sort(key=lambda pair: -pair[0])
    for first in range(count):
        yield weighed[first::count]
