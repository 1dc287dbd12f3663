"""From any phone set to any other, by way of IPA."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from os import PathLike

from phonesets import ipa
from phonesets.errors import LexalignError
from phonesets.inventory import DELETED, NON_SPEECH, PhoneSet, SetName, load
from phonesets.memo import Memo
from phonesets.notation import Phones, Stress, parse, read_label, spell, write

Piece = tuple[Phones, Stress]  # what one source phone becomes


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
    if sound == ipa.SILENCE:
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


class Mapper:
    """The map from one set to another. Get one from `mapper`, which keeps it."""

    def __init__(self, source: PhoneSet, target: PhoneSet) -> None:
        self._source, self._target = source, target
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

    def pieces(self, phones: Sequence[str], stress: Sequence[int | None]) -> list[Piece]:
        """What each phone becomes."""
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


mapper = cache(Mapper)


def convert(phones: Sequence[str], stress: Sequence[int | None], source: SetName, target: SetName) -> Piece:
    """A pronunciation in another set. Stress is kept even if the target doesn't write it; linking r is dropped."""
    return mapper(load(source), load(target)).convert(phones, stress)


def convert_variants(
    phones: Sequence[str], stress: Sequence[int | None], source: SetName, target: SetName
) -> list[Piece]:
    """As `convert`, but a linking r that the target can't write gives a second variant, with a plain r."""
    return mapper(load(source), load(target)).variants(phones, stress)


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
    return [
        spell(part, () if plain else levels, target) for part, levels in mapper(source, target).pieces(phones, stress)
    ]


def merges(source: SetName, target: SetName, labels: Iterable[str] | None = None) -> dict[str, tuple[str, ...]]:
    """What the target can't tell apart: each result, with the source's phones that give it.

    The key is empty for phones that are dropped. Given `labels`, only the merges that touch them are listed.
    """
    source, target = load(source), load(target)
    used = None if labels is None else {found.phone for label in labels if (found := read_label(label, source))} - {""}
    results: dict[str, list[str]] = {}
    listed = () if source.open and used is not None else source.symbols  # no one uses all of IPA
    for phone in dict.fromkeys([*listed, *sorted(used or ())]):
        try:
            part, levels = _piece(phone, None, False, source, target)
        except LexalignError:
            continue
        results.setdefault(" ".join(spell(part, levels, target)), []).append(phone)
    return {
        result: tuple(group)
        for result, group in results.items()
        if (used is None or used.intersection(group))
        and (not result or " " in result or len({source.sound(phone) for phone in group}) > 1)
    }


def describe_merges(source: SetName, target: SetName, labels: Iterable[str] | None = None) -> str:
    """`merges` as a sentence, which is empty if nothing is lost."""
    source, target = load(source), load(target)
    found = merges(source, target, labels)
    linking = found.get("") == (source.stands_for.get(ipa.LINKING_R),)
    nothing = "nothing (in a dictionary, a second variant with r)" if linking else "nothing"
    parts = [f"{' and '.join(group)} as {result or nothing}" for result, group in found.items()]
    return f"from {source.name} to {target.name} merges {'; '.join(parts)}" if parts else ""


def map_text(
    text: str, source: SetName, target: SetName, *, stress: bool = True, path: PathLike[str] | None = None
) -> tuple[str, str]:
    """Lines of pronunciations in another set, and what that merged. Anything up to a line's last tab is kept."""
    source, target = load(source), load(target)
    lines, used = [], set[str]()
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else [], 1):
        word, tab, written = line.rstrip().rpartition("\t")
        try:
            phones, levels = parse(written, source)
            used.update(phones)
            phones, levels = convert(phones, levels, source, target)
        except LexalignError as error:
            raise LexalignError(error.message, path, number) from None
        lines.append(f"{word}{tab}{write(phones, levels if stress else (), target)}\n")
    return "".join(lines), describe_merges(source, target, used)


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
