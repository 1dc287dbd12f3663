"""Between a pronunciation as it is written and its phones, with stress kept apart."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from phonesets import ipa, segments
from phonesets.inventory import NON_SPEECH, TIE, PhoneSet, SetName, load
from phonesets.memo import Memo
from phonesets.syllables import syllabify

Phones = tuple[str, ...]
Stress = tuple[int | None, ...]  # empty if unknown; otherwise 0, 1, 2 or None for each phone
Splitter = Callable[[str], list[str]]  # from a written pronunciation to its labels

SYLLABLE_MARKS = (".", "-")
_POSITION = re.compile(r"(?<=\S)_[BEIS](?!\S)")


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
    phone, stress = unicodedata.normalize("NFC", label.replace("\u200d", "")), None
    if phone not in phone_set.sounds and phone not in NON_SPEECH:
        if phone in SYLLABLE_MARKS:
            return Label("", None, False)
        if _digits(phone_set) and phone[-1:] in ("0", "1", "2"):
            phone, stress = phone[:-1], int(phone[-1])
        elif phone_set.stress and not _digits(phone_set):
            marks = phone_set.stress + "',’" * (phone_set.open == "ipa")
            phone = phone.strip(segments.BREAKS if phone_set.open == "ipa" else "./[]- ")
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
def _symbol_cutter(phone_set: PhoneSet) -> Splitter:
    """What finds the labels in a pronunciation written without spaces, in a set other than IPA."""
    symbol = f"(?:{_long_symbols(phone_set)}|\\S)"
    marks = sorted((symbol for symbol in phone_set.sounds if symbol not in phone_set.symbols), key=len, reverse=True)
    tail = f"(?:{'|'.join([*map(re.escape, marks), TIE + symbol])})*" if phone_set.open else ""
    return re.compile(symbol + tail).findall


@cache
def _is_whole(token: str, phone_set: PhoneSet) -> bool:
    """Whether something between spaces is one label, and needs no cutting."""
    label = read_label(token, phone_set)
    return label is not None and (not label.phone or ipa.is_one_phone(phone_set.sound(label.phone) or ""))


def spread[Item](items: Sequence[Item]) -> Sequence[Item]:
    """Enough of a dictionary's items, from all parts of it, to show how it is written."""
    return items[:: len(items) // 2000 + 1]


def _is_spaced(phone_set: PhoneSet, sample: Sequence[str]) -> bool:
    if not phone_set.open:
        return not phone_set.joiner
    if not any(" " in line.strip() for line in sample):
        return False
    tokens = " ".join(sample).split()
    return 3 * sum(_is_whole(token, phone_set) or segments.is_loose(token) for token in tokens) >= 2 * len(tokens)


def is_plain(phone_set: PhoneSet, sample: Sequence[str], tokens: Iterable[str]) -> bool:
    """Whether `str.split` does what `splitter` would, given all the `tokens` that stand between spaces."""
    return _is_spaced(phone_set, sample) and (not phone_set.open or all(_is_whole(own, phone_set) for own in tokens))


def splitter(phone_set: PhoneSet, sample: Sequence[str]) -> Splitter:
    """How to find the labels in pronunciations that are written as those of `sample` are: with spaces or without."""
    if not phone_set.open:
        return _symbol_cutter(phone_set) if phone_set.joiner else str.split
    spaced, is_ipa = _is_spaced(phone_set, sample), phone_set.open == "ipa"
    # A cutter is slow to make, and phones with spaces seldom need one.
    cutter = cache(lambda: segments.cutter("\n".join(sample)) if is_ipa else _symbol_cutter(phone_set))
    labels_of = Memo[str, list[str]](lambda token: [token] if _is_whole(token, phone_set) else cutter()(token))

    def split(written: str) -> list[str]:
        if written.strip() in NON_SPEECH:
            return written.split()
        labels = [label for token in written.split() for label in labels_of[token]] if spaced else cutter()(written)
        return segments.attach_marks(labels, spaced=spaced) if is_ipa else labels

    return split


def run_on_labels(text: str, phone_set: PhoneSet) -> set[str]:
    """The labels that occur in a long text, in a set with a joiner. There are far fewer matches than labels."""
    pieces = re.split(f"({_long_symbols(phone_set)})", text)
    return {*pieces[1::2], *"".join(pieces[::2])} - {" "}


def without_positions(text: str) -> str:
    """Labels without Kaldi's marks for a phone's place in its word: `K_B AE1_I T_E` is `K AE1 T`."""
    return _POSITION.sub("", text)


def has_positions(labels: Iterable[str]) -> bool:
    """Whether all of a file's labels for speech have those marks, so that they can't be parts of phones."""
    speech = [label for label in labels if label not in NON_SPEECH and not label.startswith("#")]
    return any(map(_POSITION.search, speech[:100])) and all(map(_POSITION.search, speech))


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
    return parser(phone_set)(splitter(phone_set, [text])(text) if isinstance(text, str) else text)


def split_ipa(text: str, like: Sequence[str] = ()) -> Phones:
    """The phones of any IPA string, each with its diacritics, length and tone: `/ˈt͡sʰaɪ̯˥n/` is `t͡sʰ`, `aɪ̯˥`, `n`.

    Stress marks, syllable breaks and brackets are left out; `parse(text, "ipa")` gives the stress too. Phones that are
    already parted by spaces stay as they are. `like` is more of the same dictionary or transcript, which shows whether
    an untied `ts` is one phone, and whether `'` is stress or an ejective. A character that is not IPA is an error.
    """
    return parser(load("ipa"))(splitter(load("ipa"), [text, *like])(text))[0]


def marked_syllables(labels: Sequence[str], phone_set: PhoneSet) -> tuple[int, ...]:
    """The ends of the stretches of phones that dots, or stress marks before consonants, set apart. It may be none."""
    ends, count, parted, last = set[int](), 0, False, ""
    hiatus = "." not in labels  # with no dots, nothing says that two vowels share a syllable
    between_vowels = []
    for written in labels:
        phone, stress, syllabic = read_label(written, phone_set) or Label(written, None, False)
        parted = parted or stress is not None
        if written in SYLLABLE_MARKS or (phone and parted and not syllabic):
            ends.add(count)
        if phone:
            if hiatus and syllabic and last and (parted or last + phone not in segments.CLOSING):
                between_vowels.append(count)
            count, parted, last = count + 1, False, phone * syllabic
    if not ends - {0}:
        return ()
    return tuple(sorted({*ends, *(between_vowels if phone_set.open else ()), count} - {0}))


def spell(
    phones: Sequence[str], stress: Sequence[int | None], phone_set: SetName | None, syllables: Sequence[slice] = ()
) -> Phones:
    """A label for each phone, with its stress where the set writes it: AH0, ˈæ.

    Given `syllables`, a stress mark that goes before its vowel stands at the start of the syllable.
    """
    marks = load(phone_set).stress if stress and phone_set else ""
    if not marks:
        return tuple(phones)
    if marks.isdigit():
        return tuple([phone + str(n) if str(n) in marks else phone for phone, n in zip(phones, stress, strict=True)])
    levels = list(stress)
    for syllable in syllables:
        if stressed := [i for i in range(syllable.start, syllable.stop) if levels[i]]:
            levels[stressed[0]], levels[syllable.start] = None, stress[stressed[0]]
    return tuple([marks[level - 1] + phone if level else phone for phone, level in zip(phones, levels, strict=True)])


def spell_syllables(
    phones: Sequence[str], stress: Sequence[int | None], phone_set: SetName | None, marked: Sequence[int] = ()
) -> Phones:
    """As `spell`, with a dot between syllables: `ə . ˈb aʊ t`. `marked` is as for `syllabify`."""
    syllables = syllabify(phones, stress, phone_set, marked)
    labels = spell(phones, stress, phone_set, syllables)
    return tuple([label for syllable in syllables for label in (".", *labels[syllable])][1:])


def write(phones: Sequence[str], stress: Sequence[int | None], phone_set: SetName, *, syllables: bool = False) -> str:
    """A pronunciation as its set writes it: with spaces or, in OTA, without. With `syllables`, dots part them."""
    phone_set = load(phone_set)
    if syllables:
        labels = spell_syllables(phones, stress, phone_set)
    else:
        labels = spell(phones, stress, phone_set, syllabify(phones, stress, phone_set) if phone_set.joiner else ())
    if not phone_set.joiner:
        return " ".join(labels)
    pieces: list[str] = []
    cut, following = _symbol_cutter(phone_set), ""
    for label in reversed(labels):  # from the end, since a symbol's reading depends on what follows
        phone = label.lstrip(phone_set.stress)
        pieces.append(label if cut(phone + following)[0] == phone else label + phone_set.joiner)
        following = (pieces[-1] + following)[:16]
    return "".join(reversed(pieces))
