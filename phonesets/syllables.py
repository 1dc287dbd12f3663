"""Dividing a pronunciation into syllables, in any phone set."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from phonesets import ipa
from phonesets.inventory import PhoneSet, SetName, load
from phonesets.segments import CLOSING

_ENGLISH_ONSET = re.compile(
    r"(s )?([ptkbdɡf] ɹ|[pkbɡf] l|[tkdɡ] w|[pbtdkɡfvmnhl] j|[ptkfmnlw])|[θʃ] ɹ|θ [wj]|[^ŋʳ ][^ ]?"
)
_PHONEMES = str.maketrans("rɾɻɫʎcɟɲg", "ɹɹɹllkɡnɡ")
_OBSTRUENTS = ("stop", "affricate", "fricative")
_TONE = re.compile(f"[{ipa.TONES}]")
_UNKNOWN = ipa.Features("silence")


def syllabify(
    phones: Sequence[str], stress: Sequence[int | None], phone_set: SetName | None, marked: Sequence[int] = ()
) -> list[slice]:
    """Each syllable, as a slice of `phones`. Together they cover it, and phones with no vowel are one syllable.

    A syllable starts with as many consonants as can start a word: by the rules of English, or by sonority in other
    languages. Phones of no known set are read as IPA. `marked` has the ends of the syllables that a dictionary
    gives; they are kept if they still fit the phones. In IPA, where people often mark only some, the rest are found.
    """
    inventory = load(phone_set or "ipa")
    marked = marked if marked and marked[-1] == len(phones) else ()
    if marked and not (phone_set and inventory.open):
        return [slice(*ends) for ends in pairwise([0, *marked])]
    sounds = [_sound(phone, inventory) for phone in phones]
    found = [ipa.features(sound) or _UNKNOWN for sound in sounds]
    english = ipa.is_english("".join(sounds)) if inventory.open else _is_english(inventory)
    marks, levels = set(marked), stress or [None] * len(phones)
    nuclei = _nuclei(sounds, found, levels, marks, english=english, split=bool(inventory.open))
    starts = [0]
    for (_, start), (vowel, _) in pairwise(nuclei):
        if mark := next((end for end in range(start, vowel + 1) if end in marks), None):
            starts.append(mark)
            continue
        # A tone that is written after a consonant closes its syllable.
        start = max([start, *(i + 1 for i in range(start, vowel) if _TONE.search(sounds[i]))])
        start = max(start, vowel - (3 if found[vowel].syllabic else 1))
        while start < vowel and not _is_onset(tuple(sounds[start:vowel]), english=english):
            start += 1
        starts.append(start)
    return [slice(*ends) for ends in pairwise([*starts, len(phones)])] if phones else []


@cache
def _sound(phone: str, inventory: PhoneSet) -> str:
    return inventory.sound(phone) or ""


@cache
def _is_english(inventory: PhoneSet) -> bool:
    return ipa.is_english("".join(inventory.sounds.values()))


def _nuclei(
    sounds: list[str],
    found: list[ipa.Features],
    stress: Sequence[int | None],
    marks: set[int],
    *,
    english: bool,
    split: bool,
) -> list[tuple[int, int]]:
    """Where each nucleus starts and ends. With `split`, the halves of a diphthong may be two phones."""
    tonal = split and any(map(_TONE.search, sounds))
    nuclei: list[tuple[int, int]] = []
    for i, own in enumerate(found):
        follows = bool(nuclei) and nuclei[-1][1] == i and i not in marks
        if own.syllabic or stress[i] is not None:
            pair = sounds[i - 1] + sounds[i]
            halves = pair in CLOSING or (english and pair == "əʊ") or (tonal and not _TONE.search(sounds[i - 1]))
            joins = split and follows and (marks or (halves and not stress[i]))
            nuclei.append((nuclei.pop()[0] if joins else i, i + 1))
        elif follows and own.manner == "vowel":  # marked as no syllable
            nuclei[-1] = nuclei[-1][0], i + 1
        elif english and nuclei and _is_peak(*[*found[i - 1 : i + 2], _UNKNOWN][:3]):
            nuclei.append((i, i + 1))
    return nuclei


def _is_peak(before: ipa.Features, own: ipa.Features, after: ipa.Features) -> bool:
    """BEEP and others write the syllabic consonants of BUTTON and FINAL as plain ones."""
    if after.syllabic or (after.manner, after.place) == ("glide", "palatal"):
        return False
    if own.lateral:
        return before.manner in (*_OBSTRUENTS, "nasal")
    return own.manner == "nasal" and before.manner in _OBSTRUENTS


@cache
def _is_onset(sounds: tuple[str, ...], *, english: bool) -> bool:
    found = [ipa.features(sound) or _UNKNOWN for sound in sounds]
    if any(own.manner == "silence" for own in found) or ipa.UNRELEASED in sounds[-1]:
        return False
    if ipa.UNRELEASED in sounds[0] and sounds[0][0] == sounds[1][0]:  # a closure and its release
        return _is_onset(sounds[1:], english=english)
    if english:
        return _ENGLISH_ONSET.fullmatch(" ".join(map(ipa.bare, sounds)).translate(_PHONEMES)) is not None
    if len(found) > 1 and found[-1].manner == "glide" and found[-2].manner != "glide":
        found.pop()
    if len(found) != 2:
        return len(found) == 1
    first, second = found
    coronal = first.place in ("dental", "alveolar")
    return (
        (first.manner == "stop" or first.place in ("bilabial", "labiodental"))
        and first.manner in _OBSTRUENTS
        and (second.manner == "liquid" or sounds[1] in ("ʁ", "χ"))
        and not (coronal and second.lateral)
    )
