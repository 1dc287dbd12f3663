"""N-gram models of words: training, ARPA files and perplexity."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexicon import builtin
from lexicon.arpa import CLOSING, MAX_ORDER, OPENING, format_arpa, parse_arpa
from lexicon.entries import word_key
from lexicon.formats.archives import pack, read_bytes
from lexicon.ngrams import END, Automaton, Ngrams, automaton, estimate
from lexicon.text.tokens import Kind, Tokeniser
from phonesets.errors import LexalignError, UsageError
from phonesets.files import decode, write_bytes
from phonesets.memo import Memo
from phonesets.outputs import check_output

UNKNOWN = "<unk>"
_STOP = re.compile("[.?!…。？！]")
_LONGEST_WORD = 100  # characters

type Text = str | PathLike[str] | Iterable[str]  # a file, compressed or not, or its lines


class Perplexity(NamedTuple):
    sentences: int
    words: int
    unknown: int  # words that the model lacks
    log_probability: float  # to base 10, of the known words and the sentences' ends

    @property
    def unknown_rate(self) -> float:
        """In percent."""
        return 100 * self.unknown / self.words

    @property
    def perplexity(self) -> float:
        return 10 ** min(-self.log_probability / (self.words - self.unknown + self.sentences), 300)


class LanguageModel:
    """A backed-off n-gram model. `words` has the spelling of each token, from `</s>` on."""

    def __init__(self, words: Sequence[str], ngrams: Ngrams) -> None:
        self.words, self.ngrams = words, ngrams

    @classmethod
    def load(cls, path: str | PathLike[str]) -> LanguageModel:
        """From an ARPA file, compressed or not."""
        return cls(*parse_arpa(_read(Path(path)), Path(path)))

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """As an ARPA file, compressed if its name ends in .gz, .bz2 or .xz."""
        check_output(path, is_arpa, overwrite=overwrite)
        write_bytes(Path(path), pack(Path(path), format_arpa(self.words, self.ngrams).encode()))

    @cached_property
    def automaton(self) -> Automaton:
        return automaton(self.ngrams)

    def perplexity(self, text: Text, *, verbatim: bool = False) -> Perplexity:
        """An unknown word is not scored, and the words after it have `<unk>` in their history."""
        numbers = {word_key(word): at for at, word in enumerate(self.words)}
        numbers |= {word: at for at, word in enumerate(self.words)}
        unknown = numbers.get(UNKNOWN, len(self.words))
        tokens = array("i")
        for sentence in sentences(text, verbatim=verbatim, kept=numbers):
            tokens.extend([numbers.get(word) or numbers.get(word_key(word), unknown) for word in sentence])
            tokens.append(END)
        said = np.asarray(tokens)
        # A state is decided by the last few tokens, so each round makes it right for one more of them.
        states, opens = np.zeros(len(said), int), np.roll(said == END, 1)
        for _ in self.ngrams.levels:
            costs, following = self.automaton.step(np.where(opens, self.automaton.start, states), said)
            states = np.roll(np.where(np.isinf(costs), 0, following), 1)
        ends, known = int(opens.sum()), said != unknown
        return Perplexity(
            ends, len(said) - ends, int((~known).sum()), -float(costs[known].sum(dtype=float)) / math.log(10)
        )


def is_arpa(path: Path) -> bool:
    return b"\\data\\" in read_bytes(path)[:100_000]


def train_language_model(
    text: Text,
    *,
    order: int = 3,
    words: int = 20_000,
    include: Iterable[str] = (),
    prune: float = 0.0,
    verbatim: bool = False,
) -> LanguageModel:
    """A Kneser-Ney model of the words to `include` and then the commonest, `words` in all. The others are `<unk>`.

    An n-gram is left out if the text's log likelihood gains less than `prune` by it.
    """
    if not (1 <= order <= MAX_ORDER and words >= 1 and prune >= 0):
        raise UsageError(f"the order must be from 1 to {MAX_ORDER}, the words at least 1, and the pruning at least 0")
    numbers = defaultdict(count(2).__next__, {CLOSING: END, UNKNOWN: 1})
    wanted = {numbers["_".join((word if verbatim else word_key(word)).split())] for word in include} - {END, 1}
    tokens = array("i")
    for sentence in sentences(text, verbatim=verbatim, kept=set(numbers)):
        tokens.extend(map(numbers.__getitem__, sentence))
        tokens.append(END)
    spellings, times = list(numbers), np.bincount(tokens, minlength=len(numbers)).tolist()
    for unseen in sorted(token for token in wanted if not times[token]):  # a sentence of its own gives it a chance
        tokens.extend([unseen, END])
    ranked = sorted(range(2, len(numbers)), key=lambda token: (token not in wanted, -times[token], spellings[token]))
    kept = ranked[: max(words, len(wanted))]
    kept = [END, *sorted(kept + [1] * bool(times[1] or len(kept) < len(ranked)), key=spellings.__getitem__)]
    renumbered = np.full(len(numbers), kept.index(1) if 1 in kept else END)
    renumbered[kept] = np.arange(len(kept))
    said = renumbered[np.asarray(tokens)]
    ends = np.flatnonzero(said == END).tolist()
    sequences = (said[before + 1 : end].tolist() for before, end in zip([-1, *ends], ends, strict=False))
    return LanguageModel([spellings[token] for token in kept], estimate(sequences, order, least_gain=prune))


def sentences(text: Text, *, verbatim: bool = False, kept: Container[str] = ()) -> Iterator[list[str]]:
    """The words of English text as they would be spoken, except those `kept`; or `verbatim`, a sentence a line."""
    path = Path(text) if isinstance(text, str | PathLike) else None
    lines = _read(Path(text)).split("\n") if isinstance(text, str | PathLike) else text
    found = False
    for sentence in _as_written(lines) if verbatim else _as_spoken(lines, kept):
        if sentence:
            found = True
            yield sentence
    if not found:
        raise LexalignError("the text has no words", path)


def _read(path: Path) -> str:
    return decode(read_bytes(path), path)


def _as_written(lines: Iterable[str]) -> Iterator[list[str]]:
    return ([word for word in line.split() if word.lower() not in (OPENING, CLOSING)] for line in lines)


def _as_spoken(lines: Iterable[str], kept: Container[str]) -> Iterator[list[str]]:
    def spoken(token: tuple[str, tuple[tuple[str, ...], ...]]) -> list[str]:
        written, readings = token
        if written in kept or word_key(written) in kept:
            return [written if written in kept else word_key(written)]
        parts = (part.strip(".") for key in readings[0] for part in re.split(r"[-\s]", key))
        return [part if len(part) <= _LONGEST_WORD else UNKNOWN for part in parts if part]

    tokenise, words = Tokeniser(builtin.load("us").words), Memo(spoken)
    for line in lines:
        sentence, position = list[str](), 0
        for written, start, end, readings, kind in tokenise(line):
            if line[position:start] != " " and _STOP.search(line, position, start):
                yield sentence
                sentence = []
            if kind is Kind.WORD:
                sentence += words[written, readings]
            elif written.lower() == UNKNOWN:
                sentence.append(UNKNOWN)
            position = end
        yield sentence
