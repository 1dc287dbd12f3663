"""Between a pronunciation as it is written and its phones, with stress kept apart."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from phonesets import ipa
from phonesets.inventory import NON_SPEECH, PhoneSet, SetName, load
from phonesets.memo import Memo

Phones = tuple[str, ...]
Stress = tuple[int | None, ...]  # empty if unknown; otherwise 0, 1, 2 or None for each phone

_BREAKS = "./[]‿ -"  # between syllables or words, or round a transcription
_ONSET = re.compile("s?([ptkbdɡf]ɹ|[pkbɡf]l|[tkdɡ]w|[pbtdkɡfvmnhl]j|[ptkmnlw])|[θʃ]ɹ|tʃ|dʒ|[^ŋʳ]")


class Label(NamedTuple):
    """One written label, taken apart."""

    phone: str  # empty for a bare mark
    stress: int | None
    syllabic: bool


def _digits(phone_set: PhoneSet) -> bool:
    return phone_set.stress.isdigit()


@cache
def read_label(label: str, phone_set: PhoneSet) -> Label | None:
    """The phone and stress in a label such as AH0 or ˈæ, or None if the set has no such phone."""
    phone, stress = unicodedata.normalize("NFC", label), None
    if phone not in phone_set.sounds and phone not in NON_SPEECH:
        if _digits(phone_set) and phone[-1:] in ("0", "1", "2"):
            phone, stress = phone[:-1], int(phone[-1])
        elif phone_set.stress and not _digits(phone_set):
            marks = phone_set.stress + "'," * (phone_set.open == "ipa")
            phone = phone.strip(_BREAKS)
            if phone and phone[0] in marks:
                phone, stress = phone[1:], marks.index(phone[0]) % 2 + 1
            if phone in ("", phone_set.joiner):
                return Label("", stress, False)
        phone = phone_set.folded.get(phone.lower(), phone)
    if phone not in phone_set:
        return None
    syllabic = phone_set.describe(phone).syllabic
    return None if stress is not None and _digits(phone_set) and not syllabic else Label(phone, stress, syllabic)


def _long_symbols(phone_set: PhoneSet) -> str:
    """A pattern for the symbols of several characters. In OTA's I@U (RADIO), the @ belongs to @U."""
    symbols = sorted((symbol for symbol in phone_set.sounds if len(symbol) > 1), key=len, reverse=True)
    return "|".join(re.escape(symbol) + "(?!U(?!@))" * symbol.endswith("@") for symbol in symbols) or "(?!)"


@cache
def segments(phone_set: PhoneSet) -> re.Pattern[str]:
    """What finds the labels in a pronunciation written without spaces."""
    if phone_set.open == "ipa":
        pairs = "|".join(symbol for symbol in (*phone_set.sounds, "eə") if len(ipa.bare(symbol)) > 1)
        return re.compile(rf"(?:\S[{ipa.MARKS}]*(?<=[\u0361\u035c])\S|{pairs}|\S)[{ipa.MARKS}]*")
    marks = "|".join(re.escape(symbol) for symbol, sound in phone_set.sounds.items() if not ipa.features(sound))
    return re.compile(rf"(?:{_long_symbols(phone_set)}|\S)" + f"(?:{marks})*" * bool(marks))


def distinct_labels(text: str, phone_set: PhoneSet) -> set[str]:
    """The labels that occur in a long text of pronunciations written without spaces."""
    if phone_set.open:
        return set(segments(phone_set).findall(text))
    pieces = re.split(f"({_long_symbols(phone_set)})", text)  # far fewer matches than there are labels
    return {*pieces[1::2], *"".join(pieces[::2])} - {" "}


def split_labels(text: str, phone_set: PhoneSet, spaced: bool | None = None) -> list[str]:
    """The labels in a written pronunciation. `spaced` says whether spaces part them, where that is known."""
    labels = text.split()
    if not phone_set.joiner and (text in NON_SPEECH or not phone_set.open):  # in OTA, sil is SEAL
        return labels
    if spaced is None:
        short = all(len(ipa.bare(label.lstrip(phone_set.stress))) < 3 or label in phone_set.sounds for label in labels)
        spaced = len(labels) > 1 and not phone_set.joiner and (short or len(labels) > 3)
    return labels if spaced else segments(phone_set).findall(text)


@cache
def parser(phone_set: PhoneSet) -> Callable[[Sequence[str]], tuple[Phones, Stress]]:
    """`parse` for the labels of one set."""

    def read(written: str) -> tuple[str, int | None, bool]:
        label = read_label(written, phone_set)
        if label is None:
            raise phone_set.unknown(written)
        return label[:]  # a plain tuple unpacks faster

    table = Memo(read)
    unmarked = None if phone_set.stress == "012" else 0

    def parse_labels(labels: Sequence[str]) -> tuple[Phones, Stress]:
        phones, stress, waiting, marked = [], [], unmarked, False
        for label in labels:
            phone, mark, syllabic = table[label]
            if mark is not None:  # a mark may stand at the start of its syllable
                waiting, marked = mark, True
            if syllabic:
                phones.append(phone)
                stress.append(waiting)
                waiting = unmarked
            elif phone:
                phones.append(phone)
                stress.append(None)
        return tuple(phones), tuple(stress) if marked else ()

    return parse_labels


def parse(text: str | Sequence[str], phone_set: SetName) -> tuple[Phones, Stress]:
    """The phones and stress of a written pronunciation, or of a sequence of labels."""
    phone_set = load(phone_set)
    return parser(phone_set)(split_labels(text, phone_set) if isinstance(text, str) else text)


def spell(phones: Sequence[str], stress: Sequence[int | None], phone_set: SetName | None) -> Phones:
    """A label for each phone, with its stress where the set writes it: AH0, ˈæ."""
    marks = load(phone_set).stress if stress and phone_set else ""
    if not marks:
        return tuple(phones)
    pairs = zip(phones, stress, strict=True)
    if marks.isdigit():
        return tuple([phone + str(level) if str(level) in marks else phone for phone, level in pairs])
    return tuple([marks[level - 1] + phone if level else phone for phone, level in pairs])


def write(phones: Sequence[str], stress: Sequence[int | None], phone_set: SetName) -> str:
    """A pronunciation as its set writes it: with spaces or, in OTA, without."""
    phone_set = load(phone_set)
    if not phone_set.joiner:
        return " ".join(spell(phones, stress, phone_set))
    labels = list(phones)
    sounds = [phone_set.sound(phone) or "" for phone in phones]
    for vowel, level in enumerate(stress if phone_set.stress else ()):
        if level:
            start = vowel
            while start and not phone_set.describe(phones[start - 1]).syllabic:
                start -= 1
            while 0 < start < vowel and not _ONSET.fullmatch("".join(sounds[start:vowel])):
                start += 1
            labels[start] = phone_set.stress[level - 1] + labels[start]
    text = ""
    for count in range(len(labels), 0, -1):  # from the end, since a symbol's reading depends on what follows
        joined = labels[count - 1] + text
        read = [label for label in split_labels(joined, phone_set, False) if label not in phone_set.stress]
        text = joined if read[0] == phones[count - 1] else labels[count - 1] + phone_set.joiner + text
    return text
