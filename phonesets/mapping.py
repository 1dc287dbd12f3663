"""From any phone set to any other, by way of IPA."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice, repeat, starmap
from os import PathLike

from phonesets import ipa
from phonesets.errors import LexalignError
from phonesets.inventory import DELETED, NAMES, NON_SPEECH, PhoneSet, SetName, load
from phonesets.memo import Memo
from phonesets.notation import (
    Phones,
    Stress,
    has_positions,
    parser,
    read_label,
    spell,
    splitter,
    spread,
    without_positions,
    write,
)
from phonesets.pauses import SILENCE

Piece = tuple[Phones, Stress]  # what one source phone becomes
Readings = frozenset[tuple[str, int | None, str]]  # an IPA letter, its stress, and the English sound that it stands for

_PALATALS = dict.fromkeys("cɟʎç", "iɪeɛæa") | {"ɲ": "iɪe"}  # with the vowels before which they are plain consonants


@cache
def _substitutes() -> dict[str, list[list[str]]]:
    rows = ipa.table_rows("substitutes.txt")
    return {sound: [choice.split() for choice in choices.split(",")] for sound, choices in rows}


def _stand_ins(sound: str, target: PhoneSet, tried: tuple[str, ...] = ()) -> list[str] | None:
    """The target's own sounds that stand for `sound`: itself, a listed substitute, or it with a diacritic fewer."""
    if target.symbol(sound):
        return [sound]
    if sound in tried:
        return None
    choices = _substitutes().get(sound, [])
    if sound == "ɚ" and not target.symbol("ɝ"):
        choices = choices[1:]
    marks = sorted((i for i, mark in enumerate(sound) if not ipa.bare(mark)), key=lambda i: sound[i] in "ː\u0329")
    choices = choices + [[sound[:i] + sound[i + 1 :]] for i in marks[:1]]
    if len(sound) > 1 and not marks:
        choices.append(list(sound))
    for choice in choices:
        parts = [_stand_ins(part, target, (*tried, sound)) for part in choice]
        if None not in parts:
            return [found for part in parts for found in part or ()]
    return None


@cache
def _piece(phone: str, level: int | None, final: bool, source: PhoneSet, target: PhoneSet) -> Piece:
    sound = source.sound(phone)
    if sound is None:
        raise source.unknown(phone)
    if source is target:
        return (phone,), (level,)
    if sound == SILENCE:
        if target.joiner:  # its letters would be read as phones
            return (), ()
        keep = phone in NON_SPEECH and (phone.lower() != "sil" or sound not in target.stands_for)
        return (phone if keep else target.stands_for.get(sound, sound),), (None,)
    if level == 0:
        sound = source.unstressed.get(phone, sound)
    if final and not level and not target.final:
        sound = source.final.get(phone, sound)
    if final and level == 0:
        for symbol, weak in target.final.items():
            if weak == sound:
                return (symbol,), (0,)
    if sound == ipa.LINKING_R and not target.symbol(sound):
        return (), ()
    sounds = _stand_ins(sound, target)
    if sounds is None:
        if source.open:
            raise LexalignError(f"phone '{phone}' has no counterpart in the {target.name} set")
        sounds = [min(target.stands_for, key=lambda other: ipa.distance(sound, other))]
    phones: list[str] = []
    stress: list[int | None] = []
    for part in sounds:
        symbol = target.symbol(part) or DELETED
        if symbol != DELETED:
            # Only its digit tells ARPAbet's schwa from the vowel of BUT.
            schwa = level is None and target.stress.isdigit() and target.unstressed.get(symbol) == part
            syllabic = target.describe(symbol).syllabic
            phones.append(symbol)
            stress.append(0 if schwa else level if syllabic else None)
            level = 0 if syllabic and level else level
    return tuple(phones), tuple(stress)


def _readings(sample: str) -> Readings:
    """What the letters that dictionaries of English use in different ways mean in lines of IPA from one of them."""
    sample, found = ipa.normalise(sample), dict[str, str]()
    if "ɹ" in sample and ipa.is_english(sample):
        found |= {"t̪": "θ", "d̪": "ð"}
    if re.search("ɛ(?! ?[əːɹ])", sample) and not re.search("[eɛ] ?[ɪij]", sample):  # FACE, where DRESS is ɛ
        found["e"] = "eɪ"
    before_r = len(re.findall(f"ɒ ?ɹ(?![ ˈˌ]*[{ipa.VOWELS}])", sample))
    if 50 * before_r > sample.count("ɒ") > 4 * len(re.findall("ɔ(?! ?[ɪij])", sample)):  # MFA's American BORN and BALL
        found["ɒ"] = "ɔ"
    readings = {(letter, level, sound) for letter, sound in found.items() for level in (None, 0, 1, 2)}
    # ɐ is STRUT in some dictionaries, and in others a schwa.
    if "ʌ" in sample:
        readings.add(("ɐ", None, "ə"))
    if "ʌ" in sample or not re.search(f"ˈ[^{ipa.VOWELS}\n]{{0,9}}ɐ", sample):
        readings.add(("ɐ", 0, "ə"))
    return frozenset(readings)


def _phonemes(sound: str, level: int | None, following: str, readings: Readings) -> list[str]:
    """What a narrow symbol stands for before another: MFA's mʲ is m before i, but m and j in MUTE."""
    letter, found, after = ipa.bare(sound), ipa.features(sound), ipa.features(following)
    for written, stress, meant in readings:
        if sound.startswith(written) and stress == level and len(letter) == 1:
            sound = meant + sound.removeprefix(written)
    if letter == "ɲ" and following[:1] in ("c", "ɟ"):
        return ["ŋ"]
    if not (found and after) or found.syllabic or not after.syllabic:
        return [sound]
    if "ʷ" in sound:
        return [sound.replace("ʷ", ""), "w"]
    if ("ʲ" in sound or letter in _PALATALS) and following[0] not in _PALATALS.get(letter, "iɪ"):
        return [sound.replace("ʲ", ""), "j"]
    return [sound]


class Mapper:
    """The map from one set to another. Get one from `mapper`, which keeps it."""

    def __init__(self, source: PhoneSet, target: PhoneSet, readings: Readings) -> None:
        self._source, self._target, self._readings = source, target, readings
        self._narrow = Memo(self._broadened) if source.open and not target.open else None
        self._table: Memo[str, Memo[int | None, Piece]] = Memo(
            lambda phone: Memo(lambda level: _piece(phone, level, False, source, target))
        )
        # The phones whose neighbour matters, each with its release if it is a closure.
        finals = [*source.final, *(source.stands_for.get(sound) for sound in target.final.values())]
        self._contextual = dict.fromkeys(finals, "") | {
            symbol: sound[0]
            for symbol, sound in source.sounds.items()
            if sound.endswith(ipa.UNRELEASED) and not target.symbol(sound)
        }
        self._linking = None if target.symbol(ipa.LINKING_R) else source.stands_for.get(ipa.LINKING_R)
        self._syllabic: set[str] = set()  # the syllabic consonants that the target writes as plain ones
        for phone in source.symbols:
            self._note_if_syllabic(phone)

    def pieces(self, phones: Sequence[str], stress: Sequence[int | None]) -> list[Piece]:
        """What each phone becomes."""
        pieces = self._by_next_phone(phones, stress)
        if not self._syllabic.isdisjoint(phones):
            for i in range(1, len(phones)):
                if phones[i] in self._syllabic and self._needs_schwa(phones[i - 1], phones[i]):
                    schwa = _piece("ə", None, False, load("ipa"), self._target)
                    pieces[i] = schwa[0] + pieces[i][0], schwa[1] + pieces[i][1]
        if self._narrow is not None and phones[1:] and self._source.sound(phones[0]) == "ʔ":
            pieces[0] = pieces[0] if self._target.symbol("ʔ") else ((), ())  # it only starts a vowel, and is no t
        return pieces

    def _needs_schwa(self, previous: str, phone: str) -> bool:
        """BEEP's plain n can only be syllabic in BUTTON, but would make LION into LINE."""
        manner = self._source.describe(previous).manner
        return manner in ("vowel", "glide", "liquid") or (
            manner == "nasal" and not self._source.describe(phone).lateral
        )

    def _note_if_syllabic(self, phone: str) -> None:
        sound, target = self._source.sound(phone) or "", self._target
        parts = _stand_ins(sound, target) if "\u0329" in sound and target.name != "timit39" else None  # a fixed folding
        symbol = target.symbol(parts[0]) if parts and len(parts) == 1 else None
        if symbol and symbol in target.sounds and not target.describe(symbol).syllabic:
            self._syllabic.add(phone)

    def _by_next_phone(self, phones: Sequence[str], stress: Sequence[int | None]) -> list[Piece]:
        if self._narrow is not None:
            contexts = zip(phones, stress or repeat(None), [*phones[1:], ""], strict=False)
            return [self._narrow[context] for context in contexts]
        table, contextual, sounds = self._table, self._contextual, self._source.sounds
        pieces = []
        for i, phone in enumerate(phones):
            level = stress[i] if stress else None
            piece = table[phone][level]
            if phone in contextual:
                following = sounds.get(phones[i + 1], "?") if i + 1 < len(phones) else ""
                if following in ("", "əʊ", "oʊ"):  # the last vowel of CITY is also the middle one of RADIO
                    piece = _piece(phone, level, True, self._source, self._target)
                elif contextual[phone] == following[0]:
                    piece = (), ()  # a closure and its release are one stop
            pieces.append(piece)
        return pieces

    def _broadened(self, context: tuple[str, int | None, str]) -> Piece:
        """What a phone of IPA or X-SAMPA becomes, by its stress and the phone after it."""
        phone, level, following = context
        sound, after = self._source.sound(phone) or "", self._source.sound(following) or ""
        final = not following or after in ("əʊ", "oʊ", "əw", "ow")
        whole = _piece(phone, level, final, self._source, self._target)
        self._note_if_syllabic(phone)
        if sound.endswith(ipa.UNRELEASED) and sound[0] == after[:1] and not self._target.symbol(sound):
            return (), ()
        if sound == SILENCE or (self._target.symbol(sound) and self._target.name not in NAMES):
            return whole
        first, *glide = _phonemes(sound, level, after, self._readings)
        phones, stress = whole if first == sound else _piece(first, level, final, load("ipa"), self._target)
        rest = tuple(part for own in glide for part in _piece(own, None, False, load("ipa"), self._target)[0])
        return phones + rest, stress + (None,) * len(rest)

    def alone(self, phone: str) -> Piece:
        """What a phone becomes where neither its stress nor a neighbour matters."""
        return self._table[phone][None] if self._narrow is None else self._narrow[phone, None, SILENCE]

    def convert(self, phones: Sequence[str], stress: Sequence[int | None]) -> Piece:
        mapped: list[str] = []
        levels: list[int | None] = []
        for part, part_levels in self.pieces(phones, stress):
            mapped += part
            levels += part_levels
        return tuple(mapped), tuple(levels) if stress or 0 in levels else ()

    def variants(self, phones: Sequence[str], stress: Sequence[int | None]) -> list[Piece]:
        variants = [self.convert(phones, stress)]
        if self._linking and self._linking in phones:
            sounded = [self._source.symbol("ɹ") or phone if phone == self._linking else phone for phone in phones]
            variants.append(self.convert(sounded, stress))
        return variants


_mappers = cache(Mapper)


def mapper(source: PhoneSet, target: PhoneSet, sample: Iterable[Piece] = ()) -> Mapper:
    """`sample` has pronunciations of the dictionary that is to be mapped, which show what it means by its IPA."""
    if not source.open or target.open or target.name not in NAMES:
        return _mappers(source, target, frozenset())
    lines = (spell([source.sound(phone) or "" for phone in phones], stress, "ipa") for phones, stress in sample)
    return _mappers(source, target, _readings("\n".join(map(" ".join, lines))))


def convert(phones: Sequence[str], stress: Sequence[int | None], source: SetName, target: SetName) -> Piece:
    """A pronunciation in another set. Stress is kept even if the target doesn't write it; linking r is dropped."""
    return mapper(load(source), load(target), [(tuple(phones), tuple(stress))]).convert(phones, stress)


def convert_variants(
    phones: Sequence[str], stress: Sequence[int | None], source: SetName, target: SetName
) -> list[Piece]:
    """As `convert`, but a linking r that the target can't write gives a second variant, with a plain r."""
    return mapper(load(source), load(target), [(tuple(phones), tuple(stress))]).variants(phones, stress)


def relabel(
    phones: Sequence[str], stress: Sequence[int | None], source: SetName, target: SetName, *, american: bool = False
) -> list[Phones]:
    """For each timed phone, the labels that share its interval: usually one, at times two or none.

    With `american`, BEEP's phones are read as the ARPAbet ones that they stand for, so `er` is ɝ and `ow` is oʊ.
    """
    source, target = load(source), load(target)
    if american and source.name == "beep" and target.name in ("ipa", "xsampa", "timit"):
        steps = mapper(source, load("arpabet")).pieces(phones, stress)
        labels = iter(relabel(*convert(phones, stress, source, "arpabet"), "arpabet", target))
        return [sum(islice(labels, len(step[0])), ()) for step in steps]
    plain = target.stress == "12" or target.joiner  # TIMIT and OTA mark stress in dictionaries only
    pieces = mapper(source, target, [(tuple(phones), tuple(stress))]).pieces(phones, stress)
    return [spell(part, () if plain else levels, target) for part, levels in pieces]


def merges(
    source: SetName, target: SetName, labels: Iterable[str] | None = None, sample: Iterable[Piece] = ()
) -> dict[str, tuple[str, ...]]:
    """What the target can't tell apart: each result, with the source's phones that give it.

    The key is empty for phones that are dropped. Given `labels`, only the merges that touch them are listed.
    `sample` is as for `mapper`.
    """
    source, target = load(source), load(target)
    used = None if labels is None else {found.phone for label in labels if (found := read_label(label, source))} - {""}
    results: dict[str, list[str]] = {}
    mapping = mapper(source, target, sample)
    listed = () if source.open and used is not None else source.symbols  # no one uses all of IPA
    for phone in dict.fromkeys([*listed, *sorted(used or ())]):
        try:
            part, levels = mapping.alone(phone)
        except LexalignError:
            continue
        results.setdefault(" ".join(spell(part, levels, target)), []).append(phone)
    return {
        result: tuple(group)
        for result, group in results.items()
        if (used is None or used.intersection(group))
        and (not result or " " in result or len({source.sound(phone) for phone in group}) > 1)
    }


def describe_merges(source: SetName, target: SetName, labels: Iterable[str], sample: Iterable[Piece]) -> str:
    """`merges` as a sentence, which is empty if nothing is lost."""
    source, target = load(source), load(target)
    found = merges(source, target, labels, sample)
    linking = found.get("") == (source.stands_for.get(ipa.LINKING_R),)
    nothing = "nothing (in a dictionary, a second variant with r)" if linking else "nothing"
    parts = [f"{' and '.join(group)} as {result or nothing}" for result, group in found.items()]
    return f"from {source.name} to {target.name} merges {'; '.join(parts)}" if parts else ""


def map_text(
    text: str,
    source: SetName,
    target: SetName,
    *,
    stress: bool = True,
    syllables: bool = False,
    path: PathLike[str] | None = None,
) -> tuple[str, str]:
    """Lines of pronunciations in another set, and what that merged. Anything up to a line's last tab is kept."""
    source, target = load(source), load(target)
    rows = [line.rstrip().rpartition("\t") for line in (text.removesuffix("\n").split("\n") if text else [])]
    written = [row[2] for row in rows]
    if source.open != "joined" and has_positions(set(" ".join(written).split())):
        written = list(map(without_positions, written))
    split, said, lines = splitter(source, spread(written)), list[Piece](), list[str]()
    try:
        said.extend(parser(source)(split(own)) for own in written)
    except LexalignError as error:
        raise LexalignError(error.message, path, len(said) + 1) from None
    mapped = starmap(mapper(source, target, spread(said)).convert, said)
    try:
        for (word, tab, _), (phones, levels) in zip(rows, mapped, strict=True):
            lines.append(f"{word}{tab}{write(phones, levels if stress else (), target, syllables=syllables)}\n")
    except LexalignError as error:
        raise LexalignError(error.message, path, len(lines) + 1) from None
    return "".join(lines), describe_merges(
        source, target, {phone for phones, _ in said for phone in phones}, spread(said)
    )


def nearest(symbol: str, source_set: SetName | None, candidates: Iterable[str], candidate_set: SetName | None) -> str:
    """The candidate that is most like `symbol`. Labels may carry stress; those of no known set are read as IPA."""

    def sound_of(label: str, name: SetName | None) -> str:
        phone_set = load(name or "ipa")
        found = read_label(label, phone_set) or (None if name else read_label(label.lower(), phone_set))
        if found is None:
            return ""
        return (found.stress == 0 and phone_set.unstressed.get(found.phone)) or phone_set.sound(found.phone) or ""

    sound = sound_of(symbol, source_set)
    if not sound:
        raise load(source_set or "ipa").unknown(symbol)
    sounds = {candidate: sound_of(candidate, candidate_set) for candidate in sorted(candidates)}
    if not any(sounds.values()):
        raise LexalignError(f"no phone of a known sound to stand for '{symbol}'")
    return min(sounds, key=lambda candidate: ipa.distance(sound, sounds[candidate]) + (not sounds[candidate]))
