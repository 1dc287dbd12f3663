"""Tiers of labelled intervals, and an aligned recording seen as such tiers."""

import re
from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from pathlib import PurePosixPath
from typing import NamedTuple

from align.alignment import Alignment, Phone, Utterance, Word
from align.features import settings

UNTRANSCRIBED_WORD = "<untranscribed>"
UNTRANSCRIBED_PHONE = "spn"

_SAME_LENGTH = 0.1  # seconds, which allows for a codec's padding
_KINDS = {
    **dict.fromkeys(("word", "words", "wrd", "ort", "ort-mau"), "words"),
    **dict.fromkeys(("phone", "phones", "phn", "phoneme", "phonemes", "mau", "segments"), "phones"),
}


class Interval(NamedTuple):
    label: str
    start: float
    end: float


Tiers = dict[str, list[Interval]]


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]  # empty ones too
    points: bool = False  # each interval then starts where it ends


class Grid(NamedTuple):
    """All the tiers of a TextGrid or ELAN file."""

    start: float
    end: float
    tiers: list[Tier]

    def labelled(self) -> Tiers:
        """The labelled intervals of each interval tier. A repeated name gets ` (2)`, ` (3)` and so on."""
        tiers = [tier for tier in self.tiers if not tier.points]
        named = zip(distinct(tier.name for tier in tiers), tiers, strict=True)
        return {name: [item for item in tier.intervals if item.label] for name, tier in named}

    def on_audio(self, seconds: float) -> Grid:
        """A part that Praat extracted with its times preserved keeps them, while its sound file starts at zero."""
        if abs(self.end - self.start - seconds) >= min(abs(self.end - seconds), _SAME_LENGTH):
            return self
        moved = [
            tier._replace(intervals=[Interval(label, a - self.start, b - self.start) for label, a, b in tier.intervals])
            for tier in self.tiers
        ]
        return Grid(0.0, self.end - self.start, moved)


class Cue(NamedTuple):
    """A subtitle, a recogniser's segment or the like: text whose times, if it has any, are only a hint."""

    start: float
    end: float  # 0 if it has no times
    lines: tuple[str, ...] = ()  # as they are shown, with any markup
    turns: tuple[Utterance, ...] = ()  # what each speaker says in it
    name: str = ""
    settings: str = ""  # what follows its times
    words: tuple[Interval, ...] = ()  # as written, once they are aligned; one that nobody says has no length


class Layout(NamedTuple):
    """What a transcript has besides its words, for the outputs that give it back."""

    cues: tuple[Cue, ...] = ()
    markup: str = ""  # of the cues: `srt` or `vtt`
    header: str = ""  # of a WebVTT file
    sides: tuple[tuple[str, str, str], ...] = ()  # each tier, with its file and channel as sclite knows them


class AlignedRecording(NamedTuple):
    name: PurePosixPath  # of its outputs, relative to the output folder, without a suffix
    duration: float
    sample_rate: int  # of the audio file
    tiers: dict[str, Alignment]  # by speaker, in order; "" gives plain `words` and `phones`
    channels: dict[str, int | None] | None = None  # of each speaker, from 0
    speakers: dict[str, str] | None = None  # each tier's speaker, as the whole corpus knows them
    layout: Layout = Layout()
    source: Grid | None = None  # the transcript's own tiers, if they are to be written


class OutputOptions(NamedTuple):
    hop: int = 256  # samples in a frame of `durations`
    rate: int | None = None  # at which `hop` counts; None: the audio's own
    frames: settings.Grid | tuple[float, float] | None = None  # HTK's step and window; None: 10 ms and 25 ms
    tiers: tuple[str, ...] = ()  # to add to a TextGrid: syllables, utterances, confidence, input
    cues: str = "own"  # of subtitles: the transcript's `own` if it has any, its `lines`, or `new` ones


def distinct(names: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    counts = Counter[str]()
    for name in names:
        candidate = name
        while candidate in found:
            counts[name] += 1
            candidate = f"{name} ({counts[name] + 1})"
        found[candidate] = None
    return list(found)


def tier_name(speaker: str, kind: str) -> str:
    return f"{speaker} - {kind}" if speaker else kind


def split_tier_name(name: str) -> tuple[str, str]:
    """(speaker, "words" or "phones") under the names that aligners use, or (name, "") for any other tier."""
    speaker, _, last = name.strip().rpartition(" - ")
    kind = _KINDS.get(last.strip().lower())
    return (speaker.strip(), kind) if kind else (name, "")


def word_intervals(alignment: Alignment, duration: float) -> list[Interval]:
    gaps = [(UNTRANSCRIBED_WORD, *gap) for gap in alignment.untranscribed]
    return in_order([*alignment.words, *gaps], duration)


def phone_intervals(alignment: Alignment, duration: float) -> list[Interval]:
    gaps = [(UNTRANSCRIBED_PHONE, *gap) for gap in alignment.untranscribed]
    return in_order([*alignment.phones, *gaps], duration)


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


def in_order(rows: Iterable[Word | Phone | tuple[str, float, float]], duration: float) -> list[Interval]:
    """Sorted, inside the recording, never overlapping, and to the microsecond so that neighbours meet exactly."""
    intervals, time, latest, new = [], 0.0, duration - 1e-6, tuple.__new__
    # A corpus has a million intervals, so this does without round, min, max and Interval's own constructor.
    for row in sorted(rows, key=itemgetter(1)):
        start, end = row[1], (row[2] * 1e6 + 0.5) // 1 / 1e6
        if start <= time or (start := (start * 1e6 + 0.5) // 1 / 1e6) < time:
            start = time
        if end > latest:
            end = duration
        if start < end:
            intervals.append(new(Interval, (row[0], start, end)))
            time = end
    return intervals


def one_field(text: str) -> str:
    return re.sub(r"\s", "_", text)
