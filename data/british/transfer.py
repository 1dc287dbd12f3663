"""A British dictionary from a large American one and a small British one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from data.british import conventions, correspondences
from data.british.correspondences import Choices, Spelled
from data.british.spellings import british_spelling
from lexicon.builtin.store import join_stress, split_stress
from lexicon.entries import Pronunciation
from lexicon.linking_r import with_linking_r

Words = Mapping[str, Sequence[Pronunciation]]

_LIKELY = 0.3  # a variant is kept if it is this likely beside the best
_MOST_VARIANTS = 3  # doubt alone adds no more
_VOWELS = frozenset(conventions.VOWELS.split())
_GLIDES = {"ia": "ih", "ua": "uh"}  # learned as this vowel and a schwa, which the conventions join again
_ENDINGS = ("s", "es", "'s", "s'", "'", "d", "ed", "ing", "ings", "r", "er", "rs", "ers", "est", "ly", "ness", "ment")


def carry_across(american: Words, british: Words) -> dict[str, tuple[Pronunciation, ...]]:
    """Every word of both dictionaries, in BEEP's conventions. `british` has BEEP's phones and `conventions.HAPPY`."""
    american = {word: _careful(variants) for word, variants in american.items()}
    british = {word: [_open_glides(variant) for variant in variants] for word, variants in british.items()}
    spelled: dict[str, list[Spelled]] = {word: [] for word in american}
    for entry in correspondences.spell([(word, said) for word, variants in american.items() for said in variants]):
        spelled[entry.word].append(entry)
    models = correspondences.learn(
        [(_nearest(spelled[w], said), said.phones) for w in british if w in american for said in british[w]]
    )
    result = {}
    for word in sorted({*american, *british}):
        if word in british:
            lattices = [_certain(said) for said in british[word]]
        else:
            predicted = [_stressed(correspondences.predict(models, entry), entry.said) for entry in spelled[word]]
            inflected = _inflections(spelled[word], predicted, american, british)
            lattices = [_letter_names(word, said, american) or lattice for said, lattice in inflected]
        ranked = [conventions.write(lattice, 3) for lattice in lattices]
        best = [found[0] for found in ranked if found]
        others = [variant for found in ranked for variant in found[1:] if variant.probability >= _LIKELY]
        result[word] = with_linking_r(word, _distinct(best + others[: max(0, _MOST_VARIANTS - len(best))]))
    for word, variants in american.items():
        spelling = british_spelling(word, variants[0])
        if spelling in british and word not in british:
            result[word] = result[spelling]
        result.setdefault(spelling, result[word])
    return result


def _careful(variants: Sequence[Pronunciation]) -> list[Pronunciation]:
    """Without the variants that drop the t of `winter`, and with one way of writing the vowels of `near` and `cure`."""
    written = [" ".join(join_stress(variant)) for variant in variants]
    casual = {text.replace("n t ", "n ", 1) for text in written if re.search(r"n t \w\w0", text)}
    lax = (re.sub(r"(iy|uw)(\d r)(?! \w\w\d)", lambda m: m[1][0] + "h" + m[2], t) for t in written if t not in casual)
    return [split_stress(text.split()) for text in dict.fromkeys(lax)]


def _open_glides(said: Pronunciation) -> Pronunciation:
    pairs: list[tuple[str, int | None]] = []
    for phone, stress in zip(said.phones, said.stress, strict=True):
        pairs += [(_GLIDES[phone], stress), ("ax", 0)] if phone in _GLIDES else [(phone, stress)]
    return Pronunciation(tuple(phone for phone, _ in pairs), tuple(stress for _, stress in pairs))


def _nearest(candidates: Sequence[Spelled], british: Pronunciation) -> Spelled:
    return max(candidates, key=lambda c: SequenceMatcher(None, join_stress(c.said), join_stress(british)).ratio())


def _certain(said: Pronunciation) -> list[Choices]:
    return [[((symbol,), 1.0)] for symbol in join_stress(said)]


def _letter_names(word: str, said: Pronunciation, american: Words) -> list[Choices]:
    """Letters have the same names in both accents, but for z. Empty unless the word is spelled out (`u.s.`)."""
    letters = [letter + "." for letter in word.removesuffix("'s") if letter != "."]
    if not all(letter in american for letter in letters):
        return []
    names = tuple(phone for letter in letters for phone in american[letter][0].phones)
    if said.phones[: len(names)] != names or len(said.phones) - len(names) > 2 * word.endswith("'s"):
        return []
    text = " ".join(join_stress(said))
    return _certain(split_stress((re.sub(r"z iy(\d)", r"z eh\1 d", text) if "z" in word else text).split()))


def _stressed(choices: Sequence[Choices], american: Pronunciation) -> list[Choices]:
    """Give each American vowel's stress to the first full vowel that it becomes."""

    def mark(run: Sequence[str], stress: int | None) -> Iterator[str]:
        for phone in run:
            if phone == "ax" and stress == 1:
                phone = "ah"
            yield phone + str(0 if phone == "ax" else stress or 0) if phone in _VOWELS else phone
            stress = 0 if phone in _VOWELS else stress

    return [
        [(tuple(mark(run, stress)), probability) for run, probability in options]
        for options, stress in zip(choices, american.stress, strict=True)
    ]


def _inflections(
    entries: Sequence[Spelled], predicted: Sequence[list[Choices]], american: Words, british: Words
) -> Iterator[tuple[Pronunciation, list[Choices]]]:
    """Where a word is a known stem and an ending, the stem keeps its British form (`tomato's`, `scheduler`)."""
    word = entries[0].word
    bases = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
    stems = [stem for base in bases for stem in (base + "e", base) if len(base) > 2 and stem != word]
    for entry, choices in zip(entries, predicted, strict=True):
        matches = (
            (stem, said)
            for stem in stems
            if stem in british
            for said in american.get(stem, ())
            if join_stress(entry.said)[: len(said.phones)] == join_stress(said)
        )
        if match := next(matches, None):
            stem, said = match
            rivals = [Spelled(stem, variant, []) for variant in american[stem]]
            full = [form for form in british[stem] if 1 in form.stress] or british[stem]
            for form in [form for form in full if _nearest(rivals, form).said == said] or full[:1]:
                link: list[Choices] = [[(("r",), 1.0)]] if said.phones[-1] in ("r", "er") else []
                yield entry.said, _certain(form) + link + choices[len(said.phones) :]
        else:
            yield entry.said, choices


def _distinct(variants: Iterable[Pronunciation]) -> list[Pronunciation]:
    """One of each, told apart by phones and main stress. A weak form goes if a full one has the same phones."""
    kept: dict[tuple[tuple[str, ...], int | None], Pronunciation] = {}
    for variant in variants:
        kept.setdefault((variant.phones, variant.stress.index(1) if 1 in variant.stress else None), variant)
    stressed = {phones for phones, main in kept if main is not None}
    return [variant for (phones, main), variant in kept.items() if main is not None or phones not in stressed]
