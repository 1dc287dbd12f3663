"""The utterances by which a speaker is known. Every task of that speaker has the same ones."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.corpus.recordings import Recording
from align.jobs.loop import weight

_PROBES = 24


class Probes(NamedTuple):
    utterances: tuple[tuple[Path, Utterance], ...]
    digest: str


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


def probes_of(recording: Recording, probes: Mapping[str, Probes]) -> dict[str, Probes]:
    return {own.speaker: probes[own.speaker] for own in recording.utterances}
