"""From a transcript to the ways in which each of its tokens may be said, in a model's phones."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import phonesets
from align.acoustics.model import Model
from align.forced.reductions import CASUAL, casual_forms, omissions, reduced_stress
from lexicon.entries import Pronunciation
from lexicon.pronouncer import DERIVED, GUESSED, Pronouncer
from lexicon.text.tokens import Kind, Token, Tokeniser
from phonesets.errors import LexalignError
from phonesets.pauses import GARBAGE

MAX_TEXT = 20_000_000  # characters
_CAUTION = 0.02  # noise hides a weak sound as well as a speaker can, so dropping one needs evidence
_CASUAL_SHARE = 1e-4  # a shorter form fits some speech by chance, so it must fit far better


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
        self._tokenise = Tokeniser(pronouncer, english=pronouncer.accent is not None)
        self.phones = [*model.hmms, GARBAGE]
        self._phone_set, self._output_set = model.phone_set, output_set
        self._reductions = model.reductions if reduced else {}
        self._index = {phone: index for index, phone in enumerate(self.phones)}
        self._anything = Variant((self._index[GARBAGE],), 0.0, ((GARBAGE,),))
        self._readings: dict[tuple[Kind, tuple[tuple[str, ...], ...]], tuple[Reading, ...]] = {}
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

    def script(self, tokens: list[Token]) -> Script:
        return Script(tokens, [self._readings.get((t.kind, t.readings)) or self._read(t) for t in tokens])

    def variants(self, key: str) -> tuple[Variant, ...]:
        """Likeliest first. A word that cannot even be guessed is any sound at all."""
        distinct: dict[tuple[int, ...], Variant] = {}  # the model cannot tell some variants apart
        full = sorted(self.pronouncer(key), key=lambda own: -own.probability)
        for variant in (*(self._variant(own, key) for own in full), *self._reduced(key, full)):
            distinct.setdefault(variant.phones, variant)
        return tuple(distinct.values()) or (self._anything._replace(unknown=key),)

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
        if token.kind is Kind.PHONES:
            readings = (((self._typed(token.readings[0]),),),)
        elif token.kind is Kind.FRAGMENT:
            readings = ((self._fragment(*token.readings[0]),),)
        else:
            readings = tuple(tuple(map(self.variants, keys)) for keys in token.readings)
            sure = tuple(
                reading for reading in readings if not any(word[0].phones == self._anything.phones for word in reading)
            )
            readings = sure or readings[:1]
        self._readings[token.kind, token.readings] = readings
        return readings

    def _typed(self, symbols: Sequence[str]) -> Variant:
        """Phones as a transcript gives them: the model's own, or those of any set that can be told."""
        if all(symbol in self._index for symbol in symbols):
            return self._variant(Pronunciation(tuple(symbols)))
        typed_in = self._phone_set and phonesets.identify(symbols, prefer=self._phone_set)
        if not (typed_in and self._phone_set):
            stranger = next(symbol for symbol in symbols if symbol not in self._index)
            raise LexalignError(f"the transcript has the phone {stranger!r}, which the model lacks")
        return self._variant(
            Pronunciation(*phonesets.convert(*phonesets.parse(symbols, typed_in), typed_in, self._phone_set))
        )

    def _fragment(self, spoken: str, whole: str = "") -> tuple[Variant, ...]:
        """Letters and phones don't pair off exactly, so the audio chooses among a few lengths."""
        if not whole:
            return tuple(variant._replace(unknown="") for variant in self.variants(spoken))
        full = self.variants(whole)[0]
        expected = round(len(full.phones) * len(spoken) / len(whole))
        counts = range(max(1, expected - 1), min(len(full.phones), expected + 1) + 1)
        cuts = [slice(count) if whole.startswith(spoken) else slice(-count, None) for count in counts]
        return tuple(
            Variant(full.phones[cut], 0.0, full.labels[cut], "", "", full.stress[cut], full.dictionary) for cut in cuts
        )
