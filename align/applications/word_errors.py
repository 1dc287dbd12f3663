"""Substitutions, deletions and insertions, counted as NIST's sclite counts them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from align.applications.references import read_conditions, read_utterances
from align.corpus.names import match_names
from align.review.edit_distance import Costs, pair_all
from lexicon.entries import word_key
from phonesets.errors import LexalignError, UsageError

_COSTS = Costs(gap=3, unlike=4, alike=4, insert_on_tie=True, exact_cells=2**28)
_MOST_WORDINGS = 1024

Source = str | PathLike[str] | Mapping[str, str]  # a file or a folder, or what it would hold for each id


class WordErrors(NamedTuple):
    sentences: int = 0
    words: int = 0  # in the reference
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    sentences_correct: int = 0

    @property
    def correct(self) -> int:
        return self.words - self.substitutions - self.deletions

    @property
    def accuracy(self) -> float:
        """In percent: 100 less the word error rate."""
        return 100 * (self.correct - self.insertions) / max(self.words, 1)

    def percentages(self) -> dict[str, float]:
        counts = {"sub": self.substitutions, "del": self.deletions, "ins": self.insertions, "correct": self.correct}
        counts["wer"] = self.substitutions + self.deletions + self.insertions
        shares = {f"{name}_%": 100 * count / max(self.words, 1) for name, count in counts.items()}
        right = 100 * self.sentences_correct / max(self.sentences, 1)
        return shares | {"accuracy_%": self.accuracy, "sentences_correct_%": right}


class WordScores(NamedTuple):
    total: WordErrors
    conditions: dict[str, WordErrors]  # or speakers, if either was asked for
    missing: list[str]  # utterances with no hypothesis, which count as deleted


def score_words(
    reference: Source, hypothesis: Source, *, conditions: Source | None = None, by_speaker: bool = False
) -> WordScores:
    """All that `lexalign score` prints. An id in `hypothesis` may leave out its folders."""
    if conditions is not None and by_speaker:
        raise UsageError("give --conditions or --by-speaker, not both")
    said, heard = (own if isinstance(own, Mapping) else read_utterances(Path(own)) for own in (reference, hypothesis))
    if not said:
        raise LexalignError("no utterances", None if isinstance(reference, Mapping) else reference)
    renamed = {theirs: ours for ours, theirs in match_names(said, heard).items()}
    heard = {renamed.get(name, name): text for name, text in heard.items()}
    errors = count_errors(said, heard)
    if by_speaker:
        conditions = {name: speaker_of(name) for name in said}
    if isinstance(conditions, str | PathLike):
        conditions = read_conditions(Path(conditions))
    rows = {} if conditions is None else by_condition(errors, conditions)
    return WordScores(total(errors.values()), rows, [name for name in said if name not in heard])


def count_errors(reference: Mapping[str, str], hypothesis: Mapping[str, str]) -> dict[str, WordErrors]:
    """The errors in each reference utterance, by id. Case is ignored; a missing hypothesis is an empty one."""
    if strangers := [name for name in hypothesis if name not in reference]:
        raise LexalignError(f"the reference has no utterance {strangers[0]!r} ({len(strangers)} such in all)")
    trials = [
        (name, wording, word_key(hypothesis.get(name, "")).split())
        for name, text in reference.items()
        for wording in _wordings(word_key(text), name)
    ]
    best: dict[str, WordErrors] = {}
    for (name, said, heard), pairs in zip(trials, pair_all([trial[1:] for trial in trials], _COSTS), strict=True):
        wrong = sum(said[i] != heard[j] for i, j in pairs)
        errors = WordErrors(1, len(said), wrong, len(said) - len(pairs), len(heard) - len(pairs), int(said == heard))
        best[name] = min(best.get(name, errors), errors, key=_cost)
    return best


def total(errors: Iterable[WordErrors]) -> WordErrors:
    return WordErrors(*map(sum, zip(*errors, strict=True)))


def by_condition(errors: Mapping[str, WordErrors], conditions: Mapping[str, str]) -> dict[str, WordErrors]:
    """Totals for each condition. `conditions` gives that of an utterance, or of its speaker."""
    groups = defaultdict(list)
    for name, counts in errors.items():
        condition = conditions.get(name) or conditions.get(speaker_of(name))
        if not condition:
            raise LexalignError(f"no condition is given for utterance {name!r}")
        groups[condition].append(counts)
    return {condition: total(groups[condition]) for condition in sorted(groups)}


def speaker_of(name: str) -> str:
    """An utterance's folder or, as in sclite, its id up to the first hyphen or else underscore."""
    return name.rpartition("/")[0] or name.partition("-" if "-" in name else "_")[0]


def _cost(errors: WordErrors) -> float:
    return _COSTS.unlike * errors.substitutions + _COSTS.gap * (errors.deletions + errors.insertions)


def _wordings(text: str, name: str) -> list[list[str]]:
    """Each way through sclite's alternations, `{ it's / it is / @ }`, where `@` is no word."""
    if "{" not in text:
        return [text.split()]
    parts = re.split(r"\{([^{}]*/[^{}]*)\}", text)
    choices = [part.split("/") if index % 2 else [part] for index, part in enumerate(parts)]
    if math.prod(map(len, choices)) > _MOST_WORDINGS or re.search(r"\{[^{}]*\{", text):
        raise LexalignError(f"the alternations in {name!r} are nested, or give over {_MOST_WORDINGS} wordings")
    return [[word for word in " ".join(wording).split() if word != "@"] for wording in product(*choices)]
