"""The facts about a recording that a worker gathers, as values that JSON can hold."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from align.alignment import Alignment, Word
from align.corpus.provenance import Provenance, read_provenance
from align.corpus.recordings import Recording
from align.jobs.report import FAILED, Row
from align.review.sound import Sound, measure
from lexicon.entries import word_key
from phonesets.errors import LexalignError
from phonesets.pauses import GARBAGE, is_pause

type Stored = dict[str, Any]  # a recording's facts, as a worker returns them and the ledger keeps them

_TEXT = 200  # characters of a transcript that the index shows
_KEYWORD_PHONE = re.compile(r"(.+)_\d{2,}[A-Z]?")
_NEAR_EDGE = (0.6, 1.0)  # seconds, in a short clip and in a longer one: stray words may be given the last sounds


class Speech(NamedTuple):
    words: int
    unknown: dict[str, int]
    phones: dict[str, int]  # the model's, even those that are never used
    speakers: dict[str, list[float]]  # each one's share of the speech, and keywords
    speaking: float  # seconds in which anyone speaks...
    overlapped: float  # ...and in which several do
    turns: list[int]  # all, and those that overlap another
    fit: float  # the mean confidence of the spoken words' phones
    missing: list[int]  # words that are not spoken: at the start, in between and at the end
    margins: list[float]  # seconds before the first speech and after the last
    untranscribed: float  # seconds


class Facts(NamedTuple):
    row: Row
    sound: Sound | None
    provenance: Provenance
    speech: Speech | None

    @classmethod
    def of(cls, row: Row, stored: Stored) -> Facts:
        sound = Sound(*stored["sound"]) if "sound" in stored else None
        speech = Speech(*stored["speech"]) if "speech" in stored and row.status != FAILED else None
        return cls(row, sound, Provenance(*stored.get("labels", ())), speech)


def recording_facts(recording: Recording, sound: Sound | None = None) -> Stored:
    """Those that need no alignment. If the audio cannot be read, aligning has said why."""
    text = " ".join(" ".join(own.text[: 2 * _TEXT] for own in recording.utterances[:_TEXT]).split())
    stored: Stored = {"name": str(recording.name), "audio": str(recording.audio)}
    stored["text"] = text if len(text) <= _TEXT else f"{text[:_TEXT]}…"
    with suppress(LexalignError):
        stored |= {"sound": sound or measure(recording.audio), "labels": read_provenance(recording.audio)}
    return stored


def speech_facts(
    recording: Recording, tiers: Mapping[str, Alignment], inventory: Iterable[str], seconds: float
) -> Speech:
    phones = dict.fromkeys([_plain(phone) for phone in inventory if not is_pause(phone)], 0)
    words = [word for own in tiers.values() for word in own.words]
    spans = [word[1:3] for word in words]
    spoken = sum(end - start for start, end in spans)
    first, last = min((start for start, _ in spans), default=0), max((end for _, end in spans), default=seconds)
    times = [token.time for own in tiers.values() for token in own.unspoken]
    near = _NEAR_EDGE[seconds > 3]
    late = sum(time >= last - near for time in times)
    early = sum(time <= first + near and time < last - near for time in times)
    turns = sorted((own.start, own.end or seconds) for own in recording.utterances)
    speaking, overlapped = overlap(spans) if len(tiers) > 1 else (round(spoken, 2), 0.0)
    return Speech(
        words=len(words),
        unknown=_unknown(words, {key for own in tiers.values() for key in own.unknown}),
        phones=_phone_counts(words, phones),
        speakers=_shares(recording, tiers, spoken),
        speaking=speaking,
        overlapped=overlapped,
        turns=[len(turns), _overlapping(turns)],
        fit=round(
            sum(own.confidence * (own.end - own.start) for word in words for own in word.phones) / (spoken or 1), 3
        ),
        missing=[early, len(times) - early - late, late],
        margins=[round(first, 3), round(seconds - last, 3)],
        untranscribed=round(sum(end - start for own in tiers.values() for start, end in own.untranscribed), 2),
    )


def _unknown(words: list[Word], strange: set[str]) -> dict[str, int]:
    """Counts of the words that are strange, or have a strange part."""
    keys = [word_key(word.label) for word in words] if strange else []
    return dict(Counter(key for key in keys if key in strange or strange.intersection(re.split(r"[^\w']", key))))


def _phone_counts(words: list[Word], zeros: dict[str, int]) -> dict[str, int]:
    counts = Counter(zeros)
    for label, count in Counter(phone.label for word in words for phone in word.phones).items():
        counts[_plain(label)] += count
    counts.pop(GARBAGE, None)
    return dict(counts)


def _shares(recording: Recording, tiers: Mapping[str, Alignment], spoken: float) -> dict[str, list[float]]:
    speakers: dict[str, list[float]] = {}
    for tier, speaker in {own.tier: own.speaker for own in recording.utterances}.items():
        words = tiers[tier].words
        totals = speakers.setdefault(speaker, [0, 0])
        totals[0] += sum(word.end - word.start for word in words) / spoken if spoken else 1 / len(tiers)
        totals[1] += sum(bool(_KEYWORD_PHONE.fullmatch(word.phones[0].label)) for word in words)
    return speakers


def overlap(spans: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """The time that at least one span covers, and that at least two do."""
    covered, depth, before = [0.0, 0.0, 0.0], 0, 0.0
    for time, change in sorted(event for start, end in spans for event in ((start, 1), (end, -1))):
        covered[max(0, min(depth, 2))] += time - before
        depth, before = depth + change, time
    return round(covered[1] + covered[2], 2), round(covered[2], 2)


def _overlapping(turns: list[tuple[float, float]]) -> int:
    count, reach = 0, 0.0
    for (start, end), following in zip(turns, [*turns[1:], (float("inf"), 0)], strict=True):
        count += start < reach or following[0] < end
        reach = max(reach, end)
    return count


def _plain(phone: str) -> str:
    """Without its keyword's number, or a digit for stress."""
    return re.sub(r"(?<=[A-Za-z]{2})[012]$", "", match[1] if (match := _KEYWORD_PHONE.fullmatch(phone)) else phone)
