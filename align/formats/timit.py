"""TIMIT's `.wrd` and `.phn` files, which count samples."""

import re
from pathlib import Path

from align.formats.tiers import AlignedRecording, Interval, one_field, phone_intervals, with_silence, word_intervals
from phonesets.errors import LexalignError

_SAMPLES = re.compile(r"(\d{1,15})\s+(\d{1,15})\s+(\S.*)")


def parse_timit(text: str, rate: int, path: Path | None = None) -> list[Interval]:
    intervals = []
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for index, (number, line) in enumerate(lines):
        match = _SAMPLES.fullmatch(line)
        if match and int(match[1]) <= int(match[2]):
            intervals.append(Interval(match[3], int(match[1]) / rate, int(match[2]) / rate))
        elif index or len(lines) == 1 or line[0].isdigit():  # otherwise a title
            raise LexalignError(f"expected `first-sample last-sample label`, found {line[:60]!r}", path, number)
    return intervals


def format_wrd(recording: AlignedRecording) -> str:
    words = [word for tier in recording.tiers.values() for word in word_intervals(tier, recording.duration)]
    return _in_samples(sorted(words, key=lambda word: word.start), recording.sample_rate)


def format_phn(recording: AlignedRecording) -> str:
    """As in TIMIT, silence is `h#` at the edges and `pau` inside."""
    phones = [phone for tier in recording.tiers.values() for phone in phone_intervals(tier, recording.duration)]
    filled = with_silence(sorted(phones, key=lambda phone: phone.start), recording.duration)
    edges = (0, len(filled) - 1)
    labelled = [
        Interval(label or ("h#" if at in edges else "pau"), *times) for at, (label, *times) in enumerate(filled)
    ]
    return _in_samples(labelled, recording.sample_rate)


def _in_samples(intervals: list[Interval], rate: int) -> str:
    rows = ((round(start * rate), round(end * rate), one_field(label)) for label, start, end in intervals)
    return "".join(f"{start} {end} {label}\n" for start, end, label in rows if start < end)
