"""From a transcript to the ways in which each of its tokens may be said, in a model's phones."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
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
from phonesets.pauses import GARBAGE
from phonesets.segments import BREAKS, attach_marks, cutter

MAX_TEXT = 20_000_000  # characters
_CAUTION = 0.02  # noise hides a weak sound as well as a speaker can, so dropping one needs evidence
_CASUAL_SHARE = 1e-4  # a shorter form fits some speech by chance, so it must fit far better
_PHONES_AT_A_TIME = 64  # by which a universal model grows, since each size is compiled anew
_FRAMES_A_LETTER, _MOST_FRAMES = 3, 45  # the least length of a word of unknown sound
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
        self._use(model)
        self._labeller = None
        if keywords:
            from lexicon.keywords import Labeller

            self._labeller = Labeller(keywords, pronouncer, model.phone_set)

    def tokens(self, text: str, *, as_phones: bool = False) -> list[Token]:
        return [token for token in self._tokenise(text, phones=as_phones) if token.kind is not Kind.PAUSE]

    def transcript(self, text: str, *, as_phones: bool = False) -> list[Token]:
        """The tokens of a text that must have some."""
        if len(text) > MAX_TEXT:
            raise LexalignError(f"the transcript has {len(text):,} characters; the limit is {MAX_TEXT:,}")
        if not (tokens := self.tokens(text, as_phones=as_phones)):
            raise LexalignError("the transcript has no words")
        return tokens

    def prepare(self, tokens: Iterable[Token]) -> None:
        """Guess all the unknown words of several transcripts at once, which is far quicker than one by one."""
        self.pronouncer.prepare(key for token in self._unread(tokens) for key in self._keys(token))

    def extend(self, tokens: Iterable[Token]) -> None:
        """Give a universal model the phones of these tokens. If `model` changes, earlier scripts no longer hold."""
        self.prepare(unread := self._unread(tokens))
        said = [own for token in unread for key in self._keys(token) for own in self.pronouncer(key)]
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
            self.prepare(unread)
            self._readings |= {token[3:]: self._read(token) for token in unread}
        return Script(tokens, [self._readings[token[3:]] for token in tokens])

    def variants(self, key: str) -> tuple[Variant, ...]:
        """Likeliest first. A word that the pronouncer cannot even guess may be any sound at all."""
        distinct: dict[tuple[int, ...], Variant] = {}  # the model cannot tell some variants apart
        full = sorted(self.pronunciations(key), key=lambda own: -own.probability)
        for variant in (*(self._variant(own, key) for own in full), *self._reduced(key, full)):
            distinct.setdefault(variant.phones, variant)
        return (*distinct.values(), *([] if self.pronouncer(key) else [self._any_sound(key)._replace(unknown=key)]))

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
        self._readings: dict[tuple[tuple[tuple[str, ...], ...], Kind], tuple[Reading, ...]] = {}

    def _unread(self, tokens: Iterable[Token]) -> list[Token]:
        return [token for said, token in {token[3:]: token for token in tokens}.items() if said not in self._readings]

    def _keys(self, token: Token) -> Iterable[str]:
        """The words that a token's pronunciations come from."""
        if token.kind is Kind.WORD:
            return (key for keys in token.readings for key in keys)
        return [self._source(*token.readings[0][-2:])] if token.kind in (Kind.FRAGMENT, Kind.STUTTER) else []

    def _reduced(self, key: str, full: Sequence[Pronunciation]) -> Iterator[Variant]:
        """A user's own entries and keywords are aligned as they are written."""
        for own in full if self._reductions else ():
            if own.source != self.pronouncer.accent or (self._labeller and self._labeller.label(key, own).keyword):
                continue
            for reduction in (*omissions(own.phones), *(casual_forms(key, own.phones) if own is full[0] else ())):
                rule, lost, said = reduction
                if share := _CASUAL_SHARE if rule == CASUAL else self._reductions.get(rule):
                    phones = own.phones[: lost.start] + said + own.phones[lost.stop :]
                    probability = own.probability * _CAUTION * share / (1 - share)
                    shorter = self._variant(Pronunciation(phones, reduced_stress(own.stress, reduction), probability))
                    yield shorter._replace(reduction=rule, dictionary=self._variant(own).dictionary)

    def _variant(self, pronunciation: Pronunciation, key: str = "") -> Variant:
        phones, stress, probability, source = pronunciation[:4]
        if len(phones) > 1 and phones[-1].lower() in ("sp", "sil"):  # as in HTK's dictionaries; any word may have one
            return self._variant(pronunciation._replace(phones=phones[:-1], stress=stress[: len(phones) - 1]), key)
        spelled = phonesets.spell(phones, stress, self._phone_set)
        suffixes = self._labeller.label(key, pronunciation).suffixes if self._labeller and key else ("",) * len(phones)
        index = self._index
        indices = [
            index[name] if (name := phone + suffix) in index else index.get(label, index.get(phone))
            for phone, label, suffix in zip(phones, spelled, suffixes, strict=True)
        ]
        written: Sequence[tuple[str, ...]] = [(label,) for label in spelled]
        if self._output_set and self._phone_set:
            american = self.pronouncer.accent == "us"
            written = phonesets.relabel(phones, stress, self._phone_set, self._output_set, american=american)
            written[0] = written[0] or spelled[:1]
        if any(suffixes):
            written = [tuple(label + suffix for label in own) for own, suffix in zip(written, suffixes, strict=True)]
        return Variant(
            tuple(
                [self._stand_in(label, source) if i is None else i for i, label in zip(indices, spelled, strict=True)]
            ),
            math.log(max(probability, 1e-6)),
            tuple(written),
            key if source in (DERIVED, GUESSED) else "",
            stress=stress,
            dictionary=sum(written, ()),
        )

    def _stand_in(self, phone: str, source: str) -> int:
        if self._phone_set is None:
            raise LexalignError(f"the model has no phone {phone!r}", source or None)
        return self._index[phonesets.nearest(phone, self._phone_set, self.phones[:-1], self._phone_set)]

    def _read(self, token: Token) -> tuple[Reading, ...]:
        readings: tuple[Reading, ...]
        if (length := len(token.text)) > LONGEST_TOKEN:
            raise LexalignError(
                f"'{token.text[:20]}...' has {length:,} characters; a word's limit is {LONGEST_TOKEN:,}"
            )
        match token.kind:
            case Kind.PHONES:
                readings = (((self._variant(self._typed(token.readings[0])),),),)
            case Kind.FRAGMENT:
                readings = ((self._fragment(*token.readings[0]),),)
            case Kind.STUTTER:  # it may have fewer false starts than are written
                *starts, whole = token.readings[0]
                words = (*(self._fragment(start, whole) for start in starts), self.variants(whole))
                readings = tuple(words[first:] for first in range(len(words)))
            case Kind.MASKED:
                readings = (((self._any_sound(token.readings[0][0]),),),)
            case _:
                readings = tuple(tuple(map(self.variants, keys)) for keys in token.readings)
                if len(readings) > 1:
                    sure = [own for own in readings if all(word[0].labels[0] != (GARBAGE,) for word in own)]
                    readings = tuple(sure) or readings[:1]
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
            return Pronunciation(*phonesets.convert(*phonesets.parse(symbols, typed_in), typed_in, self._phone_set))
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
        if not whole:  # all but the carrier's two phones
            return (Variant(full.phones[:-2], 0.0, full.labels[:-2]) if length > 2 else self._any_sound(spoken),)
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
