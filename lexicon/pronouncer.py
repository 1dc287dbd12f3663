"""The one place that answers how a word is said."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from lexicon.builtin import PHONE_SET, check_accent, in_phone_set, load, load_g2p
from lexicon.derivation.deriver import Deriver, demoted
from lexicon.entries import DERIVED, GUESSED, Lexicon, Pronunciation, Variants, converted, distinct, unaccented
from lexicon.languages import standard_code
from lexicon.linking_r import with_linking_r

if TYPE_CHECKING:
    from lexicon.espeak import Guesser
    from lexicon.g2p import G2P


_JOINTS = re.compile("[-_]+")
_CONSONANT = "[b-df-hj-np-tv-xz]"
# Short words with no vowel (`xkcd`), or that start as no English word or name does (`dvla`).
_INITIALS = re.compile(
    f"{_CONSONANT}{{2,6}}|(?![cpt]h[lrw]|s[chkpt][hlmnrw]|s[qz]|mc|[dpt][fjsz]){_CONSONANT}{{3}}[a-z]{{1,3}}"
)
_MOST_PARTS = 12
_ARTICLES = ("a", "the")  # cited in their weak forms


class Pronouncer:
    """Looks in `lexicons`, in order, and then in the accent's built-in dictionary; failing those, derives or guesses.

    With no accent, nothing English is assumed, and only `g2p` guesses. Results are in `phone_set`: by default BEEP's
    phones with an accent, and the dictionaries' own without. `weak_forms` keeps such built-in forms as /t ax/.
    `g2p` may be a function, which is called when a word first needs a model. `builtin`, `derive` and `guess` can each
    turn a step off. With the ISO 639 code of another `language`, eSpeak NG pronounces what `g2p` does not.
    """

    def __init__(
        self,
        accent: str | None,
        lexicons: Sequence[Lexicon] = (),
        *,
        language: str | None = None,
        phone_set: str | None = None,
        g2p: G2P | Callable[[], G2P] | None = None,
        weak_forms: bool = True,
        builtin: bool = True,
        derive: bool = True,
        guess: bool = True,
    ) -> None:
        self.accent = check_accent(accent) if accent is not None else None
        self.language = language and standard_code(language)
        self._builtin = load(self.accent) if self.accent and builtin else None
        self._lexicons = [*lexicons, *([self._builtin] if self._builtin else [])]
        self._g2p, self._weak_forms, self._derives, self._guessing = g2p, weak_forms, derive and not language, guess
        # Words are derived and guessed in the dictionaries' own phones, and mapped last.
        last = self._lexicons[-1] if self._lexicons else self._model
        self._own_set = last.phone_set if last else None
        self.phone_set = phone_set or self._own_set
        self._found: dict[str, Variants] = {}
        self._derived: dict[str, Variants] = {}
        self._guesses: dict[str, Variants] = {}  # the model's, in its own phones

    def __contains__(self, key: object) -> bool:
        """Whether a dictionary has the word."""
        return any(key in lexicon.words for lexicon in self._lexicons)

    def __iter__(self) -> Iterator[str]:
        """The dictionaries' words."""
        return iter(self._keys)

    def __call__(self, key: str) -> Variants:
        """The variants of a `word_key`. There are none if it can't even be guessed, and `reason` then says why."""
        if key not in self._found:
            known = self._look_up(key, self.phone_set, self._weak_forms)
            self._found[key] = known or self._mapped(self._invent(key), self._own_set, self.phone_set, native=True)
        return self._found[key]

    def prepare(self, keys: Iterable[str]) -> None:
        """Guess, in one batch, all that these words will need. That is many times quicker than one by one."""
        self._ask_model(word for key in dict.fromkeys(keys) if key not in self._found for word in self._to_guess(key))

    def derivation(self, key: str) -> str:
        """How a derived word was made (`mail + ed`)."""
        derived = self._derivation(key)
        return derived[0].source if derived else " + ".join(self._parts(key)) or "letters"

    def reason(self, key: str) -> str:
        """Why a word has no pronunciation, without naming the word, so that words can share a message."""
        if not (failed := [word for word in self._to_guess(key) if not self._guess(word)]) or self(key):
            return ""
        if self._model is None:
            return (
                "not in the dictionary, and there is no G2P model to guess with" if self._guessing else "in no source"
            )
        return self._model.reason(self._spelling(failed[0]))

    @cached_property
    def _keys(self) -> list[str]:
        return list(dict.fromkeys(key for lexicon in self._lexicons for key in lexicon.words))

    def _look_up(self, key: str, phone_set: str | None, weak_forms: bool) -> Variants:
        for lexicon in self._lexicons:
            if variants := lexicon.words.get(key):
                native = lexicon is self._builtin
                if native and not weak_forms and key not in _ARTICLES:
                    variants = tuple(variant for variant in variants if 1 in variant.stress) or variants
                return self._mapped(variants, lexicon.phone_set, phone_set, native=native)
        return ()

    def _mapped(self, variants: Variants, source: str | None, target: str | None, *, native: bool) -> Variants:
        if source is None or target is None or source == target:
            return variants
        if native and self.accent and source == PHONE_SET:
            return in_phone_set(variants, self.accent, target)
        return converted(variants, source, target)

    def _stem(self, key: str) -> Variants:
        return self._look_up(key, self._own_set, weak_forms=False)

    @cached_property
    def _deriver(self) -> Deriver:
        return Deriver(self._stem, self._own_set, self)

    def _derivation(self, key: str) -> Variants:
        if key not in self._derived:
            self._derived[key] = self._deriver(key) if self.accent and self._derives else ()
        return self._derived[key]

    def _to_guess(self, key: str) -> list[str]:
        """The words that `_invent` will put to the model."""
        if key in self:
            return []
        if derived := self._derivation(key):
            return [key] if self._may_be_chance(key, derived[0].source) else []
        return [word for part in self._parts(key) for word in self._to_guess(part)] if self._parts(key) else [key]

    def _invent(self, key: str) -> Variants:
        if derived := self._derivation(key):
            guesses = self._guess(key) if self._to_guess(key) else ()
            marked = (variant._replace(source=DERIVED) for variant in derived)
            return distinct((*guesses, *marked), stress=False)
        if parts := [self._stem(part) or self._invent(part) for part in self._parts(key)]:
            return (
                self._linked(key, (joined([variants[0] for variants in parts]),), self._own_set) if all(parts) else ()
            )
        return self._guess(key)

    def _may_be_chance(self, key: str, derivation: str) -> bool:
        """A word may split into others by chance (`mari + vaux`). G2P is right more often, but misses other words."""
        stem, *rest = derivation.split(" + ")
        has_one_ending = len(rest) == 1 and len(rest[0]) < 4 and stem in self
        return key.isalpha() and bool(rest) and not has_one_ending

    def _parts(self, key: str) -> list[str]:
        parts = [part for part in _JOINTS.split(key) if part]
        return parts if self._derives and 1 < len(parts) <= _MOST_PARTS else []

    def _guess(self, key: str) -> Variants:
        self._ask_model([key])
        if (guesses := self._guesses.get(key, ())) and self._model:
            guesses = self._adopted(key, guesses, self._model.phone_set, native=self._g2p is None)
        if self.accent and self._own_set and (self._derives or self._guessing) and _INITIALS.fullmatch(key):
            spelled = self._adopted(key, (_spelled_out(key, self.accent),), PHONE_SET, native=True)
            return distinct((*spelled, *guesses))
        return guesses

    def _adopted(self, key: str, variants: Variants, source: str | None, *, native: bool) -> Variants:
        """In the dictionaries' phones. A linking r is added on whichever side has BEEP's."""
        variants = self._mapped(self._linked(key, variants, source), source, self._own_set, native=native)
        return self._linked(key, variants, self._own_set)

    @cached_property
    def _model(self) -> G2P | Guesser | None:
        if not self._guessing:
            return None
        g2p = self._g2p() if callable(self._g2p) else self._g2p
        if self.language:
            from lexicon.espeak import Guesser

            return Guesser(self.language, g2p)
        return g2p or (load_g2p(self.accent) if self.accent else None)

    def _spelling(self, key: str) -> str:
        key = key.strip("-_") or key
        return key if self._g2p or self.language else unaccented(key).replace(".", "")

    def _ask_model(self, keys: Iterable[str]) -> None:
        if (spellings := {key: self._spelling(key) for key in keys if key not in self._guesses}) and self._model:
            guesses = self._model.guess_all(spellings.values())
            self._guesses |= {key: guesses[spelling] for key, spelling in spellings.items()}

    def _linked(self, key: str, variants: Variants, phone_set: str | None) -> Variants:
        return with_linking_r(key, variants) if self.accent == "gb" and phone_set == PHONE_SET else variants


def _spelled_out(letters: str, accent: str) -> Pronunciation:
    """The last letter takes the main stress, and R its linking r before a vowel."""
    names = [load(accent).words[f"{letter}."] for letter in letters]
    before = [demoted(name[0 if following[0].stress[0] is None else -1]) for name, following in pairwise(names)]
    return joined([*before, names[-1][0]])


def joined(parts: Sequence[Pronunciation]) -> Pronunciation:
    """Several words said as one."""
    phones = tuple(phone for part in parts for phone in part.phones)
    stress = tuple(level for part in parts for level in part.stress)
    source = GUESSED if any(part.source == GUESSED for part in parts) else DERIVED
    return Pronunciation(phones, stress if len(stress) == len(phones) else (), source=source)
