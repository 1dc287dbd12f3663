"""Pronunciations for the words of a text or a word list, as they are written out."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple

import phonesets
from lexicon.entries import Pronunciation
from lexicon.pronouncer import Pronouncer, joined
from lexicon.text.tokens import Kind, Token, Tokeniser

if TYPE_CHECKING:
    from lexicon.g2p import G2P

_BATCH = 20_000  # words guessed before any is written


class Transcription(NamedTuple):
    word: str  # as it was typed
    variants: dict[str, Pronunciation]  # by their written form, best first
    reason: str = ""  # why there are none


def pronounce(text: str, pronouncer: Pronouncer, *, syllables: bool = False) -> Iterator[Transcription]:
    """Each distinct word of a text, in order. Numbers and abbreviations are read out."""
    tokenise = Tokeniser(pronouncer, english=pronouncer.accent is not None, language=pronouncer.language)
    spoken = (token for line in text.split("\n") for token in tokenise(line) if _readings(token))
    tokens = {(token.text, token.readings): token for token in spoken}.values()
    pronouncer.prepare(key for token in tokens for keys in _readings(token) for key in keys)
    return (_transcribe(token, pronouncer, syllables) for token in tokens)


def guess_words(text: str, g2p: G2P, count: int = 1) -> Iterator[Transcription]:
    """The model's guesses for each word of a list, whether or not a dictionary has it."""
    words = filter(None, (field.strip(',;"') for field in text.split()))
    for batch in batched(words, _BATCH, strict=False):
        guesses = g2p.guess_all(batch, count)
        for word in batch:
            written = _by_written_form(guesses[word], g2p.phone_set)
            yield Transcription(word, written, "" if written else g2p.reason(word))


def _readings(token: Token) -> Sequence[Sequence[str]]:
    match token.kind:
        case Kind.WORD:
            return token.readings
        case Kind.STUTTER:
            return (token.readings[0][-1:],)
        case Kind.FRAGMENT if letters := token.readings[0][0]:
            return ((f"{letters}-",),)
    return ()


def _transcribe(token: Token, pronouncer: Pronouncer, syllables: bool) -> Transcription:
    readings = _readings(token)
    variants: list[Pronunciation] = []
    for keys in readings:
        words = [pronouncer(key) for key in keys]
        if len(words) == 1:
            variants += words[0]
        elif words and all(words):  # the product of several words' variants would only bury the readings
            variants.append(joined([word[0] for word in words]))
    reasons = (pronouncer.reason(key) for keys in readings for key in keys if not variants)
    written = _by_written_form(variants, pronouncer.phone_set, syllables)
    return Transcription(token.text, written, next(filter(None, reasons), ""))


def _by_written_form(
    variants: Sequence[Pronunciation], phone_set: str | None, syllables: bool = False
) -> dict[str, Pronunciation]:
    written: dict[str, Pronunciation] = {}
    for variant in variants:
        phones, stress, *_ = variant
        text = phonesets.write(phones, stress, phone_set, syllables=syllables) if phone_set else " ".join(phones)
        written.setdefault(text, variant)
    return written
