"""A British dictionary from a large American one and a small British one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from data.british import conventions, correspondences, stress
from data.british.alternatives import with_alternatives
from data.british.correspondences import Choices, Spelled
from data.british.spellings import british_spelling
from lexicon.builtin.store import join_stress, split_stress
from lexicon.derivation.deriver import demoted
from lexicon.entries import Pronunciation
from lexicon.linking_r import with_linking_r

Words = Mapping[str, Sequence[Pronunciation]]

_LIKELY = 0.3  # a variant is kept if it is this likely beside the best
_MOST_VARIANTS = 3  # doubt alone adds no more
_VOWELS = frozenset(conventions.VOWELS.split())
_GLIDES = {"ia": "ih", "ua": "uh"}  # learned as this vowel and a schwa, which the conventions join again
_PREFIXES = ("un", "re", "dis", "mis", "non", "pre", "sub", "out", "in", "de")
_MORE_ENDINGS = (*stress.ENDINGS, "y", "ish", "able", "ably", "ism", "ist", "ists", "ous", "ship", "hood", "man", "men")


def carry_across(american: Words, britfone: Words, own: Words) -> dict[str, tuple[Pronunciation, ...]]:
    """Every word of all three, in BEEP's conventions. The British ones have BEEP's phones and `conventions.HAPPY`."""
    spelled = stress.restressed(_spelled({word: _careful(variants) for word, variants in american.items()}))
    american = {word: [entry.said for entry in entries] for word, entries in spelled.items()}
    british = {word: _with_main_stress(entries, spelled) for word, entries in _spelled(britfone).items()} | {**own}
    british = {word: [_open_glides(variant) for variant in variants] for word, variants in british.items()}
    models = correspondences.learn(
        [
            (next(entry for entry in spelled[word] if entry.said == _nearest(american[word], said)), said.phones)
            for word in sorted(british.keys() & american.keys())
            for said in british[word]
        ]
    )
    result = {}
    for word in sorted({*american, *british}):
        if word in british:
            lattices = [_certain(said) for said in british[word]]
        else:
            lattices = []
            for entry in spelled[word]:
                predicted = _stressed(correspondences.predict(models, entry), entry.said)
                named = _letter_names(word, entry.said, american)
                lattices += [named] if named else _from_parts(entry, predicted, american, british)
        ranked = [conventions.write(lattice, 3) for lattice in lattices]
        best = [found[0] for found in ranked if found]
        others = [variant for found in ranked for variant in found[1:] if variant.probability >= _LIKELY]
        variants = with_alternatives(word, best + others[: max(0, _MOST_VARIANTS - len(best))])
        result[word] = with_linking_r(word, _distinct(variants))
    for word, said in american.items():
        spelling = british_spelling(word, said[0])
        if spelling in british and word not in british:
            result[word] = result[spelling]
        result.setdefault(spelling, result[word])
    return result


def _spelled(words: Words) -> dict[str, list[Spelled]]:
    spelled: dict[str, list[Spelled]] = {word: [] for word in words}
    for entry in correspondences.spell([(word, said) for word, variants in words.items() for said in variants]):
        spelled[entry.word].append(entry)
    return spelled


def _with_main_stress(entries: Sequence[Spelled], american: Mapping[str, Sequence[Spelled]]) -> list[Pronunciation]:
    """Britfone's variants. Where none has a main stress, it goes where the American word has it."""
    variants = [stress.by_rule(entry, american) for entry in entries]
    models = american.get(entries[0].word, ())
    syllable = stress.main_syllable(models[0].said) if models else None if "'" in entries[0].word else 0
    if syllable is None or any(1 in said.stress for said in variants):
        return variants
    vowels = [[at for at, level in enumerate(said.stress) if level is not None] for said in variants]
    return [
        stress.stressed_at(said, own[syllable]) if syllable < len(own) else said
        for said, own in zip(variants, vowels, strict=True)
    ]


def _careful(variants: Sequence[Pronunciation]) -> list[Pronunciation]:
    """Without the variants that drop the t of `winter`, and with one way of writing the vowels of `near` and `cure`."""
    written = [" ".join(join_stress(variant)) for variant in variants]
    casual = {text.replace("n t ", "n ", 1) for text in written if re.search(r"n t \w\w0", text)}
    lax = (re.sub(r"(iy|uw)(\d r)(?! \w\w\d)", lambda m: m[1][0] + "h" + m[2], t) for t in written if t not in casual)
    return [split_stress(text.split()) for text in dict.fromkeys(lax)]


def _open_glides(said: Pronunciation) -> Pronunciation:
    pairs: list[tuple[str, int | None]] = []
    for phone, level in zip(said.phones, said.stress, strict=True):
        pairs += [(_GLIDES[phone], level), ("ax", 0)] if phone in _GLIDES else [(phone, level)]
    return Pronunciation(tuple(phone for phone, _ in pairs), tuple(level for _, level in pairs))


def _nearest(candidates: Sequence[Pronunciation], other: Pronunciation) -> Pronunciation:
    return max(candidates, key=lambda said: SequenceMatcher(None, join_stress(said), join_stress(other)).ratio())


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

    def mark(run: Sequence[str], level: int | None) -> Iterator[str]:
        for phone in run:
            if phone == "ax" and level == 1:
                phone = "ah"
            yield phone + str(0 if phone == "ax" else level or 0) if phone in _VOWELS else phone
            level = 0 if phone in _VOWELS else level

    marked = []
    for options, phone, level in zip(choices, american.phones, american.stress, strict=True):
        if level == 1:  # which can't be dropped
            options = [option for option in options if _VOWELS & set(option[0])] or [((phone,), 1.0)]
        marked.append([(tuple(mark(run, level)), probability) for run, probability in options])
    return marked


def _from_parts(entry: Spelled, choices: list[Choices], american: Words, british: Words) -> list[list[Choices]]:
    """A stem (`scheduler`) or a part of a compound (`doorknob`, `unscheduled`) keeps its British form."""
    word, said, _ = entry
    stems = stress.stems_of(word, american, _MORE_ENDINGS)
    stems += [root for stem in stems for root in stress.stems_of(stem, american)]
    for stem in (stem for stem in stems if stem in british):
        if found := _replacements(said, 0, american[stem], british[stem], whole=True):
            return [lattice + choices[length:] for lattice, length in found]
    for cut in range(2, len(word) - 3):
        head, tail = word[:cut].removesuffix("-"), word[cut:]
        if tail in american and (head in _PREFIXES or (len(head) > 3 and head in american)):
            if head in ("re", "de", "pre") and said.phones[cut - 1 :] in [("iy", *v.phones) for v in american[tail]]:
                # The prefix of REPAINT keeps its full vowel, unlike that of REPEAT.
                choices = [*choices[: cut - 1], [((f"iy{said.stress[cut - 1]}",), 1.0)], *choices[cut:]]
            for variant in american[tail] if tail in british else ():
                start = len(said.phones) - len(variant.phones)
                if start > 0 and (found := _replacements(said, start, [variant], british[tail])):
                    choices = choices[:start] + found[0][0]
                    break
            if len(head) > 3 and head in british and (found := _replacements(said, 0, american[head], british[head])):
                return [found[0][0] + choices[found[0][1] :]]
    return [choices]


def _replacements(
    said: Pronunciation, start: int, ours: Sequence[Pronunciation], theirs: Sequence[Pronunciation], whole: bool = False
) -> list[tuple[list[Choices], int]]:
    """If an American word has a part's phones at `start`: the part's British forms, each with the phones it replaces.

    The part gives its stress to the `whole` word, or else keeps a main stress only where the word has it.
    """
    for part in ours:
        span = slice(start, start + len(part.phones))
        within = Pronunciation(said.phones[span], said.stress[span])
        if _strong(within) == _strong(part) and 1 in part.stress and (1 in within.stress or not whole):
            full = [form for form in theirs if 1 in form.stress] or theirs
            forms = [form for form in full if _nearest(ours, form) == part] or full[:1]
            link: list[Choices] = [[(("r",), 1.0)]] if part.phones[-1] in ("r", "er") else []
            if within.stress[part.stress.index(1)] != (1 if 1 in within.stress else 2):
                continue
            return [(_certain(form if 1 in within.stress else demoted(form)) + link, span.stop) for form in forms]
    return []


def _strong(said: Pronunciation) -> list[str]:
    """The phones, with the weak vowels made one."""
    pairs = zip(said.phones, said.stress, strict=True)
    return ["ax" if phone in ("ih", "ah") and level == 0 else phone for phone, level in pairs]


def _distinct(variants: Iterable[Pronunciation]) -> list[Pronunciation]:
    """One of each, told apart by phones and main stress. A weak form goes if a full one has the same phones."""
    kept: dict[tuple[tuple[str, ...], int | None], Pronunciation] = {}
    for variant in variants:
        kept.setdefault((variant.phones, variant.stress.index(1) if 1 in variant.stress else None), variant)
    stressed = {phones for phones, main in kept if main is not None}
    return [variant for (phones, main), variant in kept.items() if main is not None or phones not in stressed]
