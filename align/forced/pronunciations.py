"""From a transcript to the ways in which each of its tokens may be said, in a model's phones."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from operator import add, itemgetter
from typing import NamedTuple

import phonesets
from align.acoustics.model import Model
from align.acoustics.universal import with_phones
from align.forced.reductions import CASUAL, casual_forms, omissions, reduced_stress
from lexicon.entries import Pronunciation, Variants
from lexicon.pronouncer import DERIVED, GUESSED, Pronouncer
from lexicon.text.tokens import LONGEST_TOKEN, Kind, Token, Tokeniser
from phonesets import ipa
from phonesets.errors import LexalignError
from phonesets.inventory import NON_SPEECH
from phonesets.memo import Memo
from phonesets.pauses import GARBAGE
from phonesets.segments import BREAKS, attach_marks, cutter

MAX_TEXT = 20_000_000  # characters
_CAUTION = 0.02  # noise hides a weak sound as well as a speaker can, so dropping one needs evidence
_CASUAL_SHARE = 1e-4  # a shorter form fits some speech by chance, so it must fit far better
_PHONES_AT_A_TIME = 64  # by which a universal model grows, since each size is compiled anew
_FRAMES_A_LETTER, _MOST_FRAMES = 3, 45  # the least length of a word of unknown sound
_SAID = itemgetter(slice(3, 5))  # a token's readings and kind, which are all that its variants depend on
_CARRIER = "ack"  # after lone consonants, it makes a word in which they have their usual sounds


class Variant(NamedTuple):
    phones: tuple[int, ...]  # into `Vocabulary.phones`
    weight: float
    labels: tuple[tuple[str, ...], ...]  # how each phone is written: as one label or, in another set, two or none
    unknown: str = ""  # the word, if no dictionary has it
    reduction: str = ""  # the rule that made it from a fuller variant
    stress: tuple[int | None, ...] = ()  # by phone; empty if unknown
    dictionary: tuple[str, ...] = ()  # the labels of that fuller variant, or else its own


Reading = tuple[tuple[Variant, ...], ...]  # the variants of each word that a token is read as


class Script(NamedTuple):
    tokens: list[Token]
    readings: list[tuple[Reading, ...]]  # by token; none for a noise

    def part(self, first: int, last: int) -> Script:
        return Script(self.tokens[first:last], self.readings[first:last])


class Vocabulary:
    """One accent's pronunciations for one model, remembered word by word."""

    def __init__(
        self,
        model: Model,
        pronouncer: Pronouncer,
        *,
        output_set: str | None = None,
        keywords: Sequence[str] = (),
        reduced: bool = True,
    ) -> None:
        self.pronouncer = pronouncer
        self._tokenise = Tokeniser(pronouncer, english=pronouncer.accent is not None, language=pronouncer.language)
        self._phone_set, self._output_set = model.phone_set, output_set
        self._reductions = model.reductions if reduced else {}
        self._universal, self.needed = model if model.attributes else None, set[str]()
        self.inventory = [] if self._universal else list(model.hmms)  # a universal model has no fixed one
        self._use(model)
        self._labeller = None
        if keywords:
            from lexicon.keywords import Labeller

            self._labeller = Labeller(keywords, pronouncer, model.phone_set)

    def tokens(self, text: str, *, as_phones: bool = False) -> list[Token]:
        tokens, pause = self._tokenise(text, phones=as_phones), Kind.PAUSE
        return [token for token in tokens if token.kind is not pause]

    def transcript(self, text: str, *, as_phones: bool = False) -> list[Token]:
        """The tokens of a text that must have some."""
        if len(text) > MAX_TEXT:
            raise LexalignError(f"the transcript has {len(text):,} characters; the limit is {MAX_TEXT:,}")
        if not (tokens := self.tokens(text, as_phones=as_phones)):
            raise LexalignError("the transcript has no words")
        return tokens

    def prepare(self, tokens: Iterable[Token]) -> None:
        """Guess all the unknown words of several transcripts at once, which is far quicker than one by one."""
        self._guess(self._unread(tokens))

    def extend(self, tokens: Iterable[Token]) -> None:
        """Give a universal model the phones of these tokens. If `model` changes, earlier scripts no longer hold."""
        self._guess(unread := self._unread(tokens))
        said = [own for key in self._keys(unread) for own in self.pronouncer(key)]
        for token in unread:
            with suppress(LexalignError):  # reported with its own transcript
                said += [self._typed(token.readings[0])] if token.kind is Kind.PHONES else []
        phones = {phone for own in said for phone in own.phones}
        if self._universal and (self.model is self._universal or not phones <= self.needed):
            self.needed |= phones
            spare = [f"ə{number:04}" for number in range(-len(self.needed - NON_SPEECH) % _PHONES_AT_A_TIME)]
            self._use(with_phones(self._universal, [*self.needed, *spare]))

    def script(self, tokens: list[Token]) -> Script:
        if unread := self._unread(tokens):
            self._guess(unread)
            self._readings.update(zip(map(_SAID, unread), map(self._read, unread), strict=True))
        return Script(tokens, list(map(self._readings.__getitem__, map(_SAID, tokens))))

    def variants(self, key: str) -> tuple[Variant, ...]:
        """Likeliest first. A word that the pronouncer cannot even guess may be any sound at all."""
        said: Sequence[Pronunciation] = self.pronouncer(key)
        anything = [] if said else [self._any_sound(key)._replace(unknown=key)]
        if len(said) != 1:
            said = sorted(self.pronunciations(key), key=lambda own: -own.probability)
        full = [self._variant(own, key) for own in said]
        found = [*full, *(self._reduced(key, said, full) if self._reductions else ()), *anything]
        if len(found) > 1:  # the model cannot tell some apart
            first = {variant.phones: variant for variant in reversed(found)}
            found = [variant for variant in found if first[variant.phones] is variant]
        return tuple(found)

    def pronunciations(self, key: str) -> Variants:
        """The pronouncer's; or, for a word in another script among English ones, those of its Latin spelling."""
        if (found := self.pronouncer(key)) or not self.pronouncer.accent or not (latin := _romanised(key)):
            return found
        return tuple(own._replace(source=GUESSED) for own in self.pronouncer(latin))

    def _any_sound(self, word: str) -> Variant:
        """It has a least length, or one of several such words would take the time of them all."""
        frames = min(_FRAMES_A_LETTER * len(word if word.isascii() else _romanised(word) or word), _MOST_FRAMES) or 1
        return Variant((self._index[GARBAGE],) * frames, 0.0, ((GARBAGE,), *[()] * (frames - 1)))

    def _use(self, model: Model) -> None:
        self.model, self.phones = model, [*model.hmms, GARBAGE]
        self._index = {phone: index for index, phone in enumerate(self.phones)}
        self._phone = Memo(self._find_phone)
        self._readings: dict[tuple[tuple[tuple[str, ...], ...], Kind], tuple[Reading, ...]] = {}

    def _unread(self, tokens: Iterable[Token]) -> list[Token]:
        return list({said: token for token in tokens if (said := _SAID(token)) not in self._readings}.values())

    def _guess(self, tokens: Iterable[Token]) -> None:
        known = self._tokenise.known  # it remembers, where the dictionary would be searched again
        if unknown := [key for key in self._keys(tokens) if key not in known]:
            self.pronouncer.prepare(unknown)

    def _keys(self, tokens: Iterable[Token]) -> Iterator[str]:
        """The words that their pronunciations come from."""
        for _, _, _, readings, kind in tokens:
            if kind is Kind.WORD:
                yield from chain(*readings)
            elif kind in (Kind.FRAGMENT, Kind.STUTTER):
                yield self._source(*readings[0][-2:])

    def _reduced(self, key: str, said: Sequence[Pronunciation], full: Sequence[Variant]) -> Iterator[Variant]:
        """A user's own entries and keywords are aligned as they are written."""
        for own, variant in zip(said, full, strict=True):
            if own.source != self.pronouncer.accent or (self._labeller and self._labeller.label(key, own).keyword):
                continue
            for reduction in (*omissions(own.phones), *(casual_forms(key, own.phones) if own is said[0] else ())):
                rule, lost, instead = reduction
                if share := _CASUAL_SHARE if rule == CASUAL else self._reductions.get(rule):
                    phones = own.phones[: lost.start] + instead + own.phones[lost.stop :]
                    probability = own.probability * _CAUTION * share / (1 - share)
                    shorter = self._variant(Pronunciation(phones, reduced_stress(own.stress, reduction), probability))
                    yield shorter._replace(reduction=rule, dictionary=variant.dictionary)

    def _variant(self, pronunciation: Pronunciation, key: str = "") -> Variant:
        phones, stress, probability, source = pronunciation[:4]
        if len(phones) > 1 and phones[-1].lower() in ("sp", "sil"):  # as in HTK's dictionaries; any word may have one
            return self._variant(pronunciation._replace(phones=phones[:-1], stress=stress[: len(phones) - 1]), key)
        try:
            indices, spelled, written = zip(*map(self._phone.__getitem__, zip_longest(phones, stress)))  # noqa: B905
        except LexalignError as error:
            raise LexalignError(error.message, source or None) from None
        if self._output_set and self._phone_set:
            american = self.pronouncer.accent == "us"
            first, *rest = phonesets.relabel(phones, stress, self._phone_set, self._output_set, american=american)
            written = (first or spelled[:1], *rest)
            spelled = sum(written, ())
        if self._labeller and key and any(suffixes := self._labeller.label(key, pronunciation).suffixes):
            indices = tuple(map(self._index.get, map(add, phones, suffixes), indices))
            written = tuple(tuple(label + end for label in own) for own, end in zip(written, suffixes, strict=True))
            spelled = sum(written, ())
        unknown = key if source in (DERIVED, GUESSED) else ""
        weight = 0.0 if probability == 1 else math.log(max(probability, 1e-6))
        return Variant(indices, weight, written, unknown, "", stress, spelled)

    def _find_phone(self, stressed: tuple[str, int | None]) -> tuple[int, str, tuple[str]]:
        """The model's phone for it, or the nearest; and its label, bare and as `Variant.labels` has it."""
        phone, stress = stressed
        [label] = phonesets.spell([phone], [stress], self._phone_set)
        if (index := self._index.get(label, self._index.get(phone))) is None:
            if self._phone_set is None:
                raise LexalignError(f"the model has no phone {phone!r}")
            index = self._index[phonesets.nearest(label, self._phone_set, self.phones[:-1], self._phone_set)]
        return index, label, (label,)

    def _read(self, token: Token) -> tuple[Reading, ...]:
        readings: tuple[Reading, ...]
        if (length := len(token.text)) > LONGEST_TOKEN:
            raise LexalignError(
                f"'{token.text[:20]}...' has {length:,} characters; a word's limit is {LONGEST_TOKEN:,}"
            )
        match token.kind:
            case Kind.WORD | Kind.NOISE | Kind.PAUSE:
                readings = tuple([tuple(map(self.variants, keys)) for keys in token.readings])
                if len(readings) > 1:
                    sure = [own for own in readings if all(word[0].labels[0] != (GARBAGE,) for word in own)]
                    readings = tuple(sure) or readings[:1]
            case Kind.PHONES:
                readings = (((self._variant(self._typed(token.readings[0])),),),)
            case Kind.FRAGMENT:
                readings = ((self._fragment(*token.readings[0]),),)
            case Kind.STUTTER:  # it may have fewer false starts than are written
                *starts, whole = token.readings[0]
                words = (*(self._fragment(start, whole) for start in starts), self.variants(whole))
                readings = tuple(words[first:] for first in range(len(words)))
            case _:  # masked
                readings = (((self._any_sound(token.readings[0][0]),),),)
        return readings

    def _typed(self, symbols: Sequence[str]) -> Pronunciation:
        """Phones as a transcript gives them: the model's own, or those of any set that can be told."""
        if self._universal:  # it takes any label, so only capitals and @ show another set than IPA
            if not all(map(str.isascii, symbols)) or all(own.islower() and "@" not in own for own in symbols):
                return Pronunciation(tuple(_ipa_phones(symbols)))
        elif all(symbol in self._index for symbol in symbols):
            return Pronunciation(tuple(symbols))
        typed_in = self._phone_set and phonesets.identify(symbols, prefer=self._phone_set)
        if typed_in and self._phone_set:
            phones, stress = phonesets.convert(*phonesets.parse(symbols, typed_in), typed_in, self._phone_set)
            if phones:
                return Pronunciation(phones, stress)
        if self._universal:
            return Pronunciation(tuple(symbols))
        stranger = next(symbol for symbol in symbols if symbol not in self._index)
        raise LexalignError(f"the transcript has the phone {stranger!r}, which the model lacks")

    def _source(self, spoken: str, whole: str = "") -> str:
        """The word whose sounds a fragment has. On their own, consonants would be read as the letters' names."""
        return whole or spoken + _CARRIER * (self.pronouncer.accent is not None and not re.search("[aeiouy]", spoken))

    def _fragment(self, spoken: str, whole: str = "") -> tuple[Variant, ...]:
        """Letters and phones don't pair off exactly, so the audio chooses among a few lengths; any, with no letters."""
        source = self._source(spoken, whole)
        if source == spoken:
            return tuple(variant._replace(unknown="") for variant in self.variants(spoken))
        full = self.variants(source)[0]
        length = len(full.phones)
        if full.labels[0] == (GARBAGE,) or (not whole and length <= 2):
            return (self._any_sound(spoken),)
        if not whole:  # all but the carrier's two phones
            return (Variant(full.phones[:-2], 0.0, full.labels[:-2]),)
        expected = round(length * len(spoken) / len(whole))
        counts = range(max(1, expected - 1), min(length, expected + 1) + 1) if spoken else range(1, length + 1)
        cuts = [slice(count) if whole.startswith(spoken) else slice(-count, None) for count in counts]
        return tuple(
            Variant(full.phones[cut], 0.0, full.labels[cut], "", "", full.stress[cut], full.dictionary) for cut in cuts
        )


def _romanised(word: str) -> str:
    from anyascii import anyascii

    return re.sub("[^a-z]", "", anyascii(word).lower())


def _ipa_phones(symbols: Sequence[str]) -> list[str]:
    """Each symbol as it is typed, unless it is plainly several phones, such as a syllable or a whole word."""
    phones = []
    for symbol in symbols:
        manners = [own.manner for letter in ipa.normalise(symbol) if (own := ipa.features(letter))]
        several = len(manners) > 3 or ("vowel" in manners and not {"vowel", "glide"}.issuperset(manners))
        phones += cutter(symbol)(symbol) if several else [symbol]
    return attach_marks([phone for phone in phones if phone.strip("ˈˌ" + BREAKS)], spaced=True) or list(symbols)
