"""The one place that answers how a word is said."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from lexicon import builtin
from lexicon.entries import DERIVED, GUESSED, Lexicon, Pronunciation, Variants, converted, distinct, unaccented
from lexicon.linking_r import with_linking_r
from lexicon.openfst import GUESSING, import_pynini
from phonesets.errors import LexalignError

if TYPE_CHECKING:
    from lexicon.derivation.deriver import Deriver
    from lexicon.g2p import G2P


_JOINTS = re.compile("[-_]+")
_INITIALS = re.compile("[b-df-hj-np-tv-xz]{2,6}")
_MOST_PARTS = 12
_ARTICLES = ("a", "the")  # cited in their weak forms


class Pronouncer:
    """Looks in `lexicons`, in order, and then in the accent's built-in dictionary; failing those, derives or guesses.

    With no accent, nothing English is assumed, and only `g2p` guesses. Results are in `phone_set`: by default BEEP's
    phones with an accent, and the dictionaries' own without. `weak_forms` keeps such built-in forms as /t ax/.
    """

    def __init__(
        self,
        accent: str | None,
        lexicons: Sequence[Lexicon] = (),
        *,
        phone_set: str | None = None,
        g2p: G2P | None = None,
        weak_forms: bool = True,
    ) -> None:
        self.accent = accent
        self._builtin = builtin.load(accent) if accent is not None else None
        self._lexicons = [*lexicons, *([self._builtin] if self._builtin else [])]
        # Words are derived and guessed in the dictionaries' own phones, and mapped last.
        self._own_set = next((lexicon.phone_set for lexicon in self._lexicons[::-1]), g2p.phone_set if g2p else None)
        self.phone_set = phone_set or self._own_set
        self._g2p = g2p
        self._weak_forms = weak_forms
        self._found: dict[str, Variants] = {}
        self._reasons: dict[str, str] = {}

    def __contains__(self, key: object) -> bool:
        """Whether a dictionary has the word."""
        return any(key in lexicon.words for lexicon in self._lexicons)

    def __iter__(self) -> Iterator[str]:
        """The dictionaries' words."""
        return iter(self._keys)

    def __call__(self, key: str) -> Variants:
        """The variants of a `word_key`. There are none if it can't even be guessed, and `reason` then says why."""
        if key not in self._found:
            try:
                known = self._look_up(key, self.phone_set, self._weak_forms)
                self._found[key] = known or self._mapped(self._invent(key), self._own_set, self.phone_set, native=True)
            except _NoGuessError as error:
                self._found[key], self._reasons[key] = (), str(error)
        return self._found[key]

    def reason(self, key: str) -> str:
        """Why a word has no pronunciation, without naming the word, so that words can share a message."""
        self(key)
        return self._reasons.get(key, "")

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
        if native and self.accent:
            return builtin.in_phone_set(variants, self.accent, target)
        return converted(variants, source, target)

    def _stem(self, key: str) -> Variants:
        return self._look_up(key, self._own_set, weak_forms=False)

    @cached_property
    def _derive(self) -> Deriver:
        from lexicon.derivation.deriver import Deriver  # its patterns are slow to compile, and most clips need none

        return Deriver(self._stem, self._own_set, self)

    def _invent(self, key: str) -> Variants:
        if derived := self._derive(key) if self.accent else ():
            guesses = self._guess_if_possible(key) if self._may_be_chance(key, derived[0].source) else ()
            marked = (variant._replace(source=DERIVED) for variant in derived)
            return distinct((*guesses, *marked), stress=False)
        parts = [part for part in _JOINTS.split(key) if part]
        if 1 < len(parts) <= _MOST_PARTS:
            return self._linked(key, (joined([(self._stem(part) or self._invent(part))[0] for part in parts]),))
        if self.accent and _INITIALS.fullmatch(key):
            return distinct((joined([self._stem(letter)[0] for letter in key]), *self._guess_if_possible(key)))
        return self._guess(key.strip("-_") or key)

    def _may_be_chance(self, key: str, derivation: str) -> bool:
        """A word may split into others by chance (`mari + vaux`). G2P is right more often, but misses other words."""
        stem, *rest = derivation.split(" + ")
        has_one_ending = len(rest) == 1 and len(rest[0]) < 4 and stem in self
        return key.isalpha() and bool(rest) and not has_one_ending

    def _guess_if_possible(self, key: str) -> Variants:
        try:
            return self._guess(key)
        except _NoGuessError:
            return ()

    def _guess(self, key: str) -> Variants:
        if self._g2p is None and self.accent is None:
            raise _NoGuessError("not in the dictionary, and there is no G2P model to guess with")
        try:
            import_pynini(GUESSING)
            g2p = self._g2p or builtin.load_g2p(self.accent or "")
            guesses = g2p.guess(key if self._g2p else unaccented(key).replace(".", ""))
        except LexalignError as error:
            raise _NoGuessError(error) from None
        return self._linked(key, self._mapped(guesses, g2p.phone_set, self._own_set, native=False))

    def _linked(self, key: str, variants: Variants) -> Variants:
        return with_linking_r(key, variants) if self.accent == "gb" else variants


class _NoGuessError(Exception):
    pass


def joined(parts: Sequence[Pronunciation]) -> Pronunciation:
    """Several words said as one."""
    phones = tuple(phone for part in parts for phone in part.phones)
    stress = tuple(level for part in parts for level in part.stress)
    source = GUESSED if any(part.source == GUESSED for part in parts) else DERIVED
    return Pronunciation(phones, stress if len(stress) == len(phones) else (), source=source)
