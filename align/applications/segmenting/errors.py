"""Missed speech, false speech and the wrong sex, by time and with no allowance at boundaries."""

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
from phonesets.errors import UsageError
from phonesets.pauses import PAUSES

_SEXES = {"male": MALE, "adult_male": MALE, "female": FEMALE, "adult_female": FEMALE}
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


def read_speech(source: str | PathLike[str]) -> dict[str, list[Interval]]:
    """The speech of each recording, from RTTM, or from the words of timed labels or else all their intervals."""
    source = Path(source)
    if not (rttms := [path for path in label_files(source) if path.suffix.lower() == ".rttm" and path.exists()]):
        if not (labelled := find_labels(source)):
            raise UsageError("no RTTM or timed labels", source)
        return {name: _speech_in(tiers) for name, tiers in labelled.items()}
    records = [record for path in rttms for record in read_rttm(path)]
    sexes = {(own.file, own.speaker): own.subtype for own in records if own.type == "SPKR-INFO"}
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
        chosen = [own for own in intervals if sex is None or _SEXES.get(own.label.lower()) == sex]
        begun = np.searchsorted(sorted(own.start for own in chosen), edges[:-1], "right")
        ended = np.searchsorted(sorted(own.end for own in chosen), edges[:-1], "right")
        return begun > ended

    said, heard = covered(reference), covered(found)
    male, female = covered(reference, MALE), covered(reference, FEMALE)
    as_male, as_female = covered(found, MALE), covered(found, FEMALE)
    sexed = (male | female) & (as_male | as_female)
    parts = said, said & ~heard, heard & ~said, sexed, sexed & ~(male & as_male | female & as_female)
    return SegmentErrors(*(float(np.diff(edges) @ part) for part in parts))


def total(errors: Iterable[SegmentErrors]) -> SegmentErrors:
    return SegmentErrors(*map(sum, zip(*errors, strict=True)))


def _speech_in(tiers: Tiers) -> list[Interval]:
    by_kind = defaultdict[str, list[Interval]](list)
    for name, intervals in tiers.items():
        kind = split_tier_name(name)[1]
        spoken = [own for own in intervals if own.label.lower() not in _NOT_SPEECH]
        by_kind[kind] += [own._replace(label="") for own in spoken] if kind else spoken  # the word "male" is no sex
    return by_kind["words"] or by_kind["phones"] or by_kind[""]
