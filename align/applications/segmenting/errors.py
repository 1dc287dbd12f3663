"""Missed speech, false speech, the wrong sex and the wrong speaker, by time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.applications.references import label_files, partners
from align.applications.segmenting import FEMALE, MALE
from align.corpus.labels import find_labels
from align.formats.rttm import read_rttm
from align.formats.tiers import Interval, Tiers, split_tier_name
from phonesets.errors import LexalignError, UsageError
from phonesets.pauses import PAUSES

_SEXES = {"male": MALE, "adult_male": MALE, "female": FEMALE, "adult_female": FEMALE}
_MOST_VOICES = 200
_NOT_SPEECH = PAUSES | {"silent", "non-speech", "nonspeech"}


class SegmentErrors(NamedTuple):
    """In seconds."""

    speech: float = 0.0  # in the reference
    missed: float = 0.0
    false: float = 0.0
    sexed: float = 0.0  # speech to which both sides give a sex
    wrong_sex: float = 0.0

    def percentages(self) -> dict[str, float]:
        missed, false = (100 * time / self.speech if self.speech else 0.0 for time in (self.missed, self.false))
        shares = {"missed_%": missed, "false_%": false, "error_%": missed + false}
        return shares | {"wrong_sex_%": 100 * self.wrong_sex / (self.sexed or 1)}


class SpeakerErrors(NamedTuple):
    """In seconds, counted once for each person who speaks, as NIST's md-eval counts them."""

    speech: float = 0.0  # in the reference
    missed: float = 0.0
    false: float = 0.0
    wrong_speaker: float = 0.0

    def percentages(self) -> dict[str, float]:
        times = dict(zip(self._fields[1:], self[1:], strict=True), error=sum(self[1:]))
        return {f"{name}_%": 100 * time / self.speech if self.speech else 0.0 for name, time in times.items()}


def read_speech(source: str | PathLike[str], *, speakers: bool = False) -> dict[str, list[Interval]]:
    """The speech of each recording, from RTTM, or from the words of timed labels or else all their intervals.

    It is labelled with the sex, where that is given, or with `speakers` by who speaks.
    """
    source = Path(source)
    if not (rttms := [path for path in label_files(source) if path.suffix.lower() == ".rttm" and path.exists()]):
        if not (labelled := find_labels(source)):
            raise UsageError("no RTTM or timed labels", source)
        return {name: _speech_in(tiers, speakers) for name, tiers in labelled.items()}
    records = [record for path in rttms for record in read_rttm(path)]
    sexes = {(own.file, own.speaker): own.subtype for own in records if own.type == "SPKR-INFO" and not speakers}
    speech: dict[str, list[Interval]] = {record.file: [] for record in records}
    for own in records:
        if own.type == "SPEAKER" and own.start is not None and own.duration is not None:
            label = sexes.get((own.file, own.speaker)) or own.speaker or ""
            speech[own.file].append(Interval(label, own.start, own.start + own.duration))
    if not any(speech.values()):
        raise UsageError("no SPEAKER lines", source)
    return speech


def score_segments(
    reference: Mapping[str, Sequence[Interval]], found: Mapping[str, Sequence[Interval]]
) -> dict[str, SegmentErrors]:
    """By recording in `found`."""
    known_as = partners(found, reference)
    return {name: segment_errors(reference[known_as[name]], segments) for name, segments in found.items()}


def segment_errors(reference: Sequence[Interval], found: Sequence[Interval]) -> SegmentErrors:
    """Either side's intervals may overlap."""
    edges = np.unique([time for own in (*reference, *found) for time in (own.start, own.end)])

    def covered(intervals: Sequence[Interval], sex: str | None = None) -> np.ndarray:
        return _covered([own for own in intervals if sex is None or _SEXES.get(own.label.lower()) == sex], edges)

    said, heard = covered(reference), covered(found)
    male, female = covered(reference, MALE), covered(reference, FEMALE)
    as_male, as_female = covered(found, MALE), covered(found, FEMALE)
    sexed = (male | female) & (as_male | as_female)
    parts = said, said & ~heard, heard & ~said, sexed, sexed & ~(male & as_male | female & as_female)
    return SegmentErrors(*(float(np.diff(edges) @ part) for part in parts))


def score_speakers(
    reference: Mapping[str, Sequence[Interval]], found: Mapping[str, Sequence[Interval]], collar: float = 0.0
) -> dict[str, SpeakerErrors]:
    """By recording in `found`. Nothing is scored within `collar` seconds of either end of a reference's turn."""
    known_as = partners(found, reference)
    return {name: speaker_errors(reference[known_as[name]], turns, collar) for name, turns in found.items()}


def speaker_errors(reference: Sequence[Interval], found: Sequence[Interval], collar: float = 0.0) -> SpeakerErrors:
    """From the reference's first speech to its last, with the voices paired one to one so as to agree most."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    if not (times := [time for own in reference for time in (own.start, own.end)]):
        return SpeakerErrors()
    collars = [Interval("", time - collar, time + collar) for time in times]
    every = [time for own in (*reference, *found, *collars) for time in (own.start, own.end)]
    edges = np.unique(np.clip(every, min(times), max(times)))

    def speaking(turns: Sequence[Interval]) -> np.ndarray:
        """[voice, span between edges]"""
        if len(voices := {own.label for own in turns}) > _MOST_VOICES:
            raise LexalignError(f"a recording has {len(voices):,} speakers; the limit is {_MOST_VOICES}")
        rows = [_covered([own for own in turns if own.label == voice], edges) for voice in sorted(voices)]
        return np.array(rows, bool).reshape(len(voices), len(edges) - 1)

    said, heard, seconds = speaking(reference), speaking(found), np.diff(edges)
    ours, theirs = linear_sum_assignment((said * seconds) @ heard.T, maximize=True)
    true, given, right = said.sum(axis=0), heard.sum(axis=0), (said[ours] & heard[theirs]).sum(axis=0)
    parts = true, (true - given).clip(0), (given - true).clip(0), np.minimum(true, given) - right
    return SpeakerErrors(*(float((seconds * ~_covered(collars, edges)) @ part) for part in parts))


def total[Errors: (SegmentErrors, SpeakerErrors)](errors: Iterable[Errors]) -> Errors:
    if not (rows := list(errors)):
        raise LexalignError("there is no recording to score")
    return type(rows[0])(*map(sum, zip(*rows, strict=True)))


def _covered(intervals: Sequence[Interval], edges: np.ndarray) -> np.ndarray:
    """Whether any of them lies over each span between two edges."""
    begun = np.searchsorted(sorted(own.start for own in intervals), edges[:-1], "right")
    ended = np.searchsorted(sorted(own.end for own in intervals), edges[:-1], "right")
    return begun > ended


def _speech_in(tiers: Tiers, speakers: bool) -> list[Interval]:
    """A tier's name tells the speaker, unless it is the only one and its labels are not words."""
    by_kind = defaultdict[str, list[Interval]](list)
    for name, intervals in tiers.items():
        speaker, kind = split_tier_name(name)
        spoken = [own for own in intervals if own.label.lower() not in _NOT_SPEECH]
        if kind or (speakers and len(tiers) > 1):  # the word "male" is no sex
            spoken = [own._replace(label=speaker if speakers else "") for own in spoken]
        by_kind[kind] += spoken
    return by_kind["words"] or by_kind["phones"] or by_kind[""]
