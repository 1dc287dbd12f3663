"""Pronunciations for the words of a text or a word list, as they are written out."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import phonesets
from lexicon.entries import Pronunciation
from lexicon.openfst import GUESSING, import_pynini
from lexicon.pronouncer import Pronouncer, joined
from lexicon.text.tokens import Kind, Token, Tokeniser
from phonesets.errors import LexalignError

if TYPE_CHECKING:
    from lexicon.g2p import G2P


class Transcription(NamedTuple):
    word: str  # as it was typed
    variants: dict[str, Pronunciation]  # by their written form, best first
    reason: str = ""  # why there are none


def pronounce(text: str, pronouncer: Pronouncer) -> Iterator[Transcription]:
    """Each distinct word of a text, in order. Numbers and abbreviations are read out."""
    tokenise, seen = Tokeniser(pronouncer, english=pronouncer.accent is not None), set()
    for line in text.split("\n"):
        for token in tokenise(line):
            if token.kind in (Kind.WORD, Kind.FRAGMENT) and (token.text, token.readings) not in seen:
                seen.add((token.text, token.readings))
                yield _transcribe(token, pronouncer)


def guess_words(text: str, g2p: G2P, count: int = 1) -> Iterator[Transcription]:
    """The model's guesses for each word of a list, whether or not a dictionary has it."""
    import_pynini(GUESSING)
    for word in filter(None, (field.strip(',;"') for field in text.split())):
        try:
            yield Transcription(word, _by_written_form(g2p.guess(word, count), g2p.phone_set))
        except LexalignError as error:
            yield Transcription(word, {}, str(error))


def _transcribe(token: Token, pronouncer: Pronouncer) -> Transcription:
    readings = ((token.readings[0][0] + "-",),) if token.kind is Kind.FRAGMENT else token.readings
    variants: list[Pronunciation] = []
    for keys in readings:
        words = [pronouncer(key) for key in keys]
        if len(words) == 1:
            variants += words[0]
        elif words and all(words):  # the product of several words' variants would only bury the readings
            variants.append(joined([word[0] for word in words]))
    reasons = (pronouncer.reason(key) for keys in readings for key in keys if not variants)
    return Transcription(token.text, _by_written_form(variants, pronouncer.phone_set), next(filter(None, reasons), ""))


def _by_written_form(variants: Sequence[Pronunciation], phone_set: str | None) -> dict[str, Pronunciation]:
    written: dict[str, Pronunciation] = {}
    for variant in variants:
        text = phonesets.write(variant.phones, variant.stress, phone_set) if phone_set else " ".join(variant.phones)
        written.setdefault(text, variant)
    return written
