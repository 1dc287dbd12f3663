"""Choosing sentences that cover the phones and diphones."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lexicon.entries import word_key
from lexicon.formats import read_lexicon
from lexicon.formats.archives import read_bytes
from lexicon.pronouncer import Pronouncer
from phonesets.errors import LexalignError, UsageError, as_usage_error
from phonesets.files import decode
from phonesets.memo import Memo

SHORTEST, LONGEST = 5, 15  # words

_AGAIN = 0.05  # what a unit is worth each further time, against the time before
_THRIFT = 0.75  # the power of its length by which a sentence is marked down; at 1, only the shortest are chosen
_STOP = r"[.?!…。？！]"
_QUOTES = "\"“”«»„‘’'_* "
_TITLES = "".join(rf"(?<!\b{title}\.)" for title in "[A-HJ-Z] Mr Mrs Ms Dr St Mt Col Capt Gen Prof Rev Messrs".split())
_END = re.compile(rf"({_STOP}{_TITLES}(?:(?<=\.)|(?![\"”’»']*+ [a-z]))[\"”’»']*+) ")
_WRAP = re.compile(r"\n(?<!\n\n)(?!\n)")
_PUNCTUATION = ",;:.?!…。？！"
_PAUSE = "\0"

type AnyPath = str | PathLike[str]
type Phones = str  # a character for each phone


class Selection(NamedTuple):
    sentences: list[str]  # in the order of choice, so the richest come first
    phones: tuple[int, int]  # how many they cover, and how many all the usable sentences have
    diphones: tuple[int, int]
    usable: int


def choose_sentences(
    text: AnyPath,
    count: int = 100,
    *,
    accent: str | None = "gb",
    lexicons: Iterable[AnyPath] = (),
    shortest: int = SHORTEST,
    longest: int = LONGEST,
) -> Selection:
    """From a text file, which may be compressed. With no `accent`, only `lexicons` give pronunciations."""
    with as_usage_error():
        pronouncer = Pronouncer(accent, [read_lexicon(path) for path in lexicons], derive=False, guess=False)
        usable = usable_sentences(decode(read_bytes(Path(text)), text), pronouncer, shortest, longest)
    if count < 1:
        raise UsageError("at least one sentence must be chosen")
    if len(usable) < count:
        kind = f"{shortest} to {longest} words, all in the dictionary"
        raise LexalignError(f"{count} sentences are wanted, but only {len(usable)} have {kind}", text)
    chosen = most_varied(usable, count)
    own = [usable[sentence] for sentence in chosen]
    phones = (len(set(chain.from_iterable(said)) - {_PAUSE}) for said in (own, usable.values()))
    return Selection(chosen, (next(phones), next(phones)), (diphones(own), diphones(usable.values())), len(usable))


def diphones(sentences: Iterable[Phones]) -> int:
    """How many different pairs of phones there are, within words and across them. A pause counts as a phone."""
    return len(set(chain.from_iterable(map(pairwise, sentences))))


def usable_sentences(text: str, pronouncer: Pronouncer, shortest: int, longest: int) -> dict[str, Phones]:
    """Those that can be read in only one way, with their phones: no numbers, abbreviations or unknown words."""

    def said(chunk: str) -> Phones | None:
        word = chunk.rstrip(_PUNCTUATION)
        keys = word_key(word.replace("’", "'")).split("-")
        if "." in word or any(map(str.isdigit, word)) or not all(key in pronouncer for key in keys):
            return None
        return "".join(codes[own] for key in keys for own in pronouncer(key)[0].phones) + _PAUSE * (word != chunk)

    codes: Memo[str, str] = Memo(lambda _: chr(len(codes) + 1))
    words, usable, has_capitals = Memo(said), {}, not text.islower()
    for sentence in _sentences(text):
        chunks = sentence.split()
        if not shortest <= len(chunks) <= longest or (has_capitals and sentence[0].islower()):
            continue
        parts = [words[chunk] for chunk in chunks]
        if None not in parts and "." not in sentence.rstrip(".") and sentence[-1] not in ",;:":
            usable[sentence] = _PAUSE + "".join(filter(None, parts)).removesuffix(_PAUSE) + _PAUSE
    return usable


def _sentences(text: str) -> Iterator[str]:
    """A line's end is a sentence's too, except in prose that is wrapped, which is known by stops in mid-line."""
    lines = [" ".join(line.split()) for line in text.split("\n")]
    sample = [line for line in lines[:: len(lines) // 2000 + 1] if line]
    if 10 * sum(bool(_END.search(line)) for line in sample) >= len(sample):
        lines = _WRAP.sub(" ", "\n".join(lines)).split("\n")
    for line in lines:
        for sentence in _END.sub("\\1\n", line).split("\n"):
            yield sentence.strip(_QUOTES)


def most_varied(sentences: Mapping[str, Phones], count: int) -> list[str]:
    """Greedily, by the phones and diphones that each adds, against its length."""
    texts, lengths = list(sentences), np.fromiter(map(len, sentences.values()), np.int64)
    symbols, phones = np.unique(
        np.frombuffer("".join(sentences.values()).encode("utf-32-le"), "<u4"), return_inverse=True
    )
    # Each phone gives two units: itself, and its pair with the phone before, which may be another sentence's pause.
    units = np.column_stack([phones, (np.roll(phones, 1) + 1) * len(symbols) + phones]).ravel()
    has = csr_array((np.ones(len(units), bool), units, 2 * np.cumulative_sum(lengths, include_initial=True)))
    has.sum_duplicates()
    has, worth, scale, chosen = has.astype(float), np.ones(has.shape[1]), lengths**-_THRIFT, []
    for _ in range(count):
        best = int(np.where(scale, has @ worth * scale, -1).argmax())
        chosen.append(texts[best])
        worth[has.indices[has.indptr[best] : has.indptr[best + 1]]] *= _AGAIN
        scale[best] = 0
    return chosen
