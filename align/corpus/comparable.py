"""Labels from any phone set or labeller, reduced to what two labellings can be compared on."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import phonesets
from align.formats.tiers import Interval
from lexicon.entries import word_key
from phonesets import ipa
from phonesets.notation import read_label
from phonesets.pauses import GARBAGE, SILENCE, is_pause

PAUSE = "pause"
_GAP = 0.0005  # seconds without a label that make a pause
# These agree on every symbol that they share, once the sounds below are merged. The first includes ARPAbet.
_ARPABET_FAMILY = ("timit", "beep", "vmr")
# Sounds that dictionaries and labellers use for one another.
_MERGED = {
    "ɔ": "ɑ", "ɒ": "ɑ", "ə": "ʌ", "ɐ": "ʌ", "ɚ": "ɝ", "ɜ": "ɝ", "ɨ": "ɪ", "ʉ": "u", "əʊ": "oʊ", "ɦ": "h", "r": "ɹ",
    "ɫ": "l", "ej": "eɪ", "aj": "aɪ", "ɔj": "ɔɪ", "aw": "aʊ", "ow": "oʊ", "əw": "oʊ",
}  # fmt: skip
_CLASSES = {"affricate": "stop", "liquid": "approximant", "glide": "approximant"}
_RELEASES = {"bcl": "b", "dcl": "d jh", "gcl": "g", "pcl": "p", "tcl": "t ch", "kcl": "k"}


class Segment(NamedTuple):
    label: str
    start: float
    end: float
    start_class: str | None  # of the boundary; None if it is not scored
    end_class: str | None


def sounds_of(labels: Collection[str]) -> dict[str, str]:
    """Each phone label's broad IPA, in the set that the labels are mostly from. Others stand for themselves."""
    phones = {label for label in labels if not _is_silent(label) and label != GARBAGE}
    in_family = sum(bool(_sound(label, _ARPABET_FAMILY)) for label in phones) > 0.8 * len(phones)
    names = _ARPABET_FAMILY if in_family else (phonesets.identify(phones) or "ipa",)
    return {label: _sound(label, names) or label for label in labels}


def _sound(label: str, names: Sequence[str]) -> str | None:
    for phone_set in map(phonesets.load, names):
        found = read_label(label.rstrip("012") if phone_set.folded else label, phone_set)
        if found and (sound := phone_set.sound(found.phone)) and sound != ipa.SILENCE:
            bare = "n" if sound == "ɾ̃" else ipa.bare(sound)
            return _MERGED.get(bare, bare)
    return None


def manner(sound: str) -> str | None:
    features = None if sound in (SILENCE, GARBAGE) else ipa.features(sound)
    if features is None:
        return None
    return "stop" if sound == "ɾ" else _CLASSES.get(features.manner, features.manner)


def phone_segments(intervals: Sequence[Interval], sounds: Mapping[str, str]) -> list[Segment]:
    """Phones without pauses. A TIMIT closure joins its release, and its glottal stop `q` belongs to neither side."""
    joined: list[Interval] = []
    for interval in intervals:
        if joined and interval.start - joined[-1].end > _GAP:
            joined.append(Interval("", joined[-1].end, interval.start))
        if joined and interval.label.lower() in _RELEASES.get(joined[-1].label.lower(), "").split():
            interval = interval._replace(start=joined.pop().start)
        joined.append(interval)
    classes: dict[str, str | None] = {}
    for label in {interval.label for interval in joined}:
        glottal = label.lower() == "q" and sounds[label] == "ʔ"
        classes[label] = PAUSE if _is_silent(label) else None if glottal else manner(sounds[label]) or "other"
    row = [PAUSE, *(classes[interval.label] for interval in joined), PAUSE]
    return [
        Segment(sounds[label], start, end, before and f"{before}-{own}", f"{own}-{PAUSE}" if after == PAUSE else None)
        for (label, start, end), before, own, after in zip(joined, row, row[1:], row[2:], strict=False)
        if own not in (PAUSE, None)
    ]


def word_segments(intervals: Sequence[Interval]) -> list[Segment]:
    spoken = (interval for interval in intervals if not is_pause(interval.label, among_words=True))
    return [Segment(_bare_word(label), start, end, "start", "end") for label, start, end in spoken]


def _is_silent(phone: str) -> bool:
    return is_pause(phone) or phone.lower() == "epi"  # TIMIT's silence within a word


def _bare_word(label: str) -> str:
    key = word_key(label)
    if key.isalpha():
        return key
    return key.strip("".join(mark for mark in key if unicodedata.category(mark)[0] == "P" and mark != "'")) or key
