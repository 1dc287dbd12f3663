"""The utterances by which a speaker is known. Every task of that speaker has the same ones."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import nsmallest
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.corpus.recordings import Recording
from align.jobs.loop import weight

_PROBES = 24
_VOICES = 16  # speakers who stand for the corpus

type Places = tuple[tuple[Path, Utterance], ...]


class Probes(NamedTuple):
    utterances: Places
    corpus: Places  # one of each of several speakers, for a speaker whose own accent is not clear
    digest: str


def choose_probes(recordings: Iterable[Recording], *, corpus: bool = False) -> dict[str, Probes]:
    """By speaker. They are picked by a hash, so that adding or editing other files seldom changes them."""
    candidates = defaultdict(list)
    for recording in recordings:
        for index, utterance in enumerate(recording.utterances):
            rank = zlib.crc32(f"{recording.name} {index}".encode(errors="replace"))
            candidates[utterance.speaker].append((rank, recording, utterance))
    picked = {speaker: nsmallest(_PROBES, own, key=itemgetter(0)) for speaker, own in candidates.items()}
    firsts = [own[0] for own in picked.values()] if corpus and len(picked) > 1 else []
    voices, shared = _described(nsmallest(_VOICES, firsts, key=itemgetter(0)))
    described = {speaker: _described(own) for speaker, own in picked.items()}
    return {speaker: Probes(places, voices, own + shared) for speaker, (places, own) in described.items()}


def _described(picked: list[tuple[int, Recording, Utterance]]) -> tuple[Places, str]:
    described = repr([(recording.file, weight(recording), utterance) for _, recording, utterance in picked])
    places = tuple((recording.audio, utterance) for _, recording, utterance in picked)
    return places, hashlib.sha256(described.encode(errors="replace")).hexdigest()


def probes_of(recording: Recording, probes: Mapping[str, Probes]) -> dict[str, Probes]:
    return {own.speaker: probes[own.speaker] for own in recording.utterances}
