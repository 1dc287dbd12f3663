"""A transcript as tokens, each with the ways in which it may be spoken."""

from collections.abc import Container
from enum import Enum
from typing import NamedTuple

from lexicon.entries import word_key


class Kind(Enum):
    WORD = "word"  # each reading is a sequence of dictionary keys
    PHONES = "phones"  # the one reading is a sequence of phone symbols
    FRAGMENT = "fragment"  # the one reading is (the letters spoken,) or (the letters spoken, the whole word)
    NOISE = "noise"  # a sound that is no word, such as [loud_breath]; no readings
    PAUSE = "pause"  # no readings


class Token(NamedTuple):
    text: str  # as spelled in the source, without edge punctuation
    start: int  # character offsets of `text` in the source
    end: int
    readings: tuple[tuple[str, ...], ...]  # likeliest first
    kind: Kind = Kind.WORD


def tokenise(text: str, known: Container[str]) -> list[Token]:
    """Split a transcript. `known` holds the dictionary's keys, whose spellings win over any stripping."""
    tokens, position = [], 0
    for piece in text.split():
        word = piece if word_key(piece) in known else piece.strip('.,;:!?"')
        position = text.index(word, position)
        if word:
            tokens.append(Token(word, position, position + len(word), ((word_key(word),),)))
        position += len(word)
    return tokens
