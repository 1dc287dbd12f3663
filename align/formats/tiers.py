"""Tiers of labelled intervals, and an aligned recording seen as such tiers."""

import re
from collections.abc import Iterable
from operator import itemgetter
from pathlib import PurePosixPath
from typing import NamedTuple

from align.alignment import Alignment, Phone, Word

UNTRANSCRIBED_WORD = "<untranscribed>"
UNTRANSCRIBED_PHONE = "spn"

_KINDS = {
    **dict.fromkeys(("word", "words", "wrd", "ort", "ort-mau"), "words"),
    **dict.fromkeys(("phone", "phones", "phn", "phoneme", "phonemes", "mau", "segments"), "phones"),
}


class Interval(NamedTuple):
    label: str
    start: float
    end: float


Tiers = dict[str, list[Interval]]


class AlignedRecording(NamedTuple):
    name: PurePosixPath  # of its outputs, relative to the output folder, without a suffix
    duration: float
    sample_rate: int  # of the audio file
    tiers: dict[str, Alignment]  # by speaker, in order; "" gives plain `words` and `phones`
    channels: dict[str, int | None] | None = None  # of each speaker, from 0


class OutputOptions(NamedTuple):
    hop: int = 256  # samples in a frame of `durations`
    rate: int | None = None  # at which `hop` counts; None: the audio's own
    frames: tuple[float, float] | None = None  # HTK's step and window in seconds; None: 10 ms and 25 ms


def tier_name(speaker: str, kind: str) -> str:
    return f"{speaker} - {kind}" if speaker else kind


def split_tier_name(name: str) -> tuple[str, str]:
    """(speaker, "words" or "phones") under the names that aligners use, or (name, "") for any other tier."""
    *speaker, last = re.split(r"\s+-\s+(?!.*\s-\s)", name.strip())
    kind = _KINDS.get(last.lower())
    return ("".join(speaker), kind) if kind else (name, "")


def word_intervals(alignment: Alignment, duration: float) -> list[Interval]:
    gaps = [(UNTRANSCRIBED_WORD, *gap) for gap in alignment.untranscribed]
    return _in_order([*alignment.words, *gaps], duration)


def phone_intervals(alignment: Alignment, duration: float) -> list[Interval]:
    gaps = [(UNTRANSCRIBED_PHONE, *gap) for gap in alignment.untranscribed]
    return _in_order([*alignment.phones, *gaps], duration)


def as_tiers(recording: AlignedRecording) -> Tiers:
    tiers = {}
    for speaker, alignment in recording.tiers.items():
        tiers[tier_name(speaker, "words")] = word_intervals(alignment, recording.duration)
        tiers[tier_name(speaker, "phones")] = phone_intervals(alignment, recording.duration)
    return tiers


def with_silence(intervals: Iterable[Interval], duration: float) -> list[Interval]:
    """Intervals that cover the recording, with an empty label for each gap."""
    filled, time = [], 0.0
    for interval in intervals:
        _, start, end = interval
        if start > time:
            filled.append(Interval("", time, start))
        filled.append(interval)
        time = end
    return [*filled, Interval("", time, duration)] if time < duration else filled


def _in_order(rows: list[Word | Phone | tuple[str, float, float]], duration: float) -> list[Interval]:
    """Sorted, inside the recording, never overlapping, and to the microsecond so that neighbours meet exactly."""
    intervals, time = [], 0.0
    # A corpus has a million intervals, so this does without round, min, max and Interval's own constructor.
    for row in sorted(rows, key=itemgetter(1)):
        start, end = (row[1] * 1e6 + 0.5) // 1 / 1e6, (row[2] * 1e6 + 0.5) // 1 / 1e6
        if start < time:
            start = time
        if end > duration - 1e-6:
            end = duration
        if start < end:
            intervals.append(tuple.__new__(Interval, (row[0], start, end)))
            time = end
    return intervals


def one_field(text: str) -> str:
    return re.sub(r"\s", "_", text)
