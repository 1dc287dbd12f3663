"""Hits, false alarms and the figure of merit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.applications.decoding.corpus import Findings
from align.applications.references import partners, read_utterances
from align.applications.spotting.spotter import THRESHOLD, Hit
from align.corpus.labels import find_labels
from align.formats.tiers import Interval, split_tier_name
from lexicon.entries import word_key
from phonesets.errors import UsageError

References = Mapping[str, Sequence[Interval]]  # words by recording; one with no time lasts from 0 to infinity

_TOLERANCE = 0.1  # seconds by which a hit's middle may lie outside the word
_PUNCTUATION = ".,;:!?\"'()[]{}_*-–—…“”‘«»"
_RATES = range(1, 11)


class Merit(NamedTuple):
    occurrences: int
    hits: int
    false_alarms: int
    found: float  # in percent
    alarm_rate: float  # false alarms per keyword per hour
    figure_of_merit: float  # the percentage found, averaged over alarm rates of 1 to 10


def read_references(source: str | PathLike[str]) -> References:
    """Timed words where there are any, as in TextGrids or a CTM, and otherwise transcripts as `score` reads them."""
    source = Path(source)
    timed = source.is_dir() or source.suffix.lower() in (".textgrid", ".wrd", ".json", ".mlf", ".ctm")
    references = {
        name: [word for tier in chosen for word in tier]
        for name, tiers in (find_labels(source) if timed else {}).items()
        if (chosen := [own for tier, own in tiers.items() if split_tier_name(tier)[1] == "words"])
    }
    if not references:
        texts = read_utterances(source)
        references = {name: [Interval(word, 0.0, inf) for word in text.split()] for name, text in texts.items()}
    if not references:
        raise UsageError("no transcripts or timed words", source)
    return references


def judge(
    findings: Findings[Hit], references: References, keyword_of: Mapping[str, str]
) -> tuple[dict[tuple[str, Hit], bool], Counter[str]]:
    """Whether each hit is true, and how often each keyword is said. Any form of a keyword stands for any other."""
    known_as = partners(findings.found, references)
    verdicts, occurrences = {}, Counter[str]()
    for name, hits in findings.found.items():
        said = defaultdict(list)
        for keyword, start, end in _keywords_in(references[known_as[name]], keyword_of):
            said[keyword].append((start - _TOLERANCE, end + _TOLERANCE))
            occurrences[keyword] += 1
        for hit in sorted(hits, key=lambda hit: -hit.score):
            own, middle = said[hit.keyword], (hit.start + hit.end) / 2
            if match := next((times for times in own if times[0] <= middle <= times[1]), None):
                own.remove(match)
            verdicts[name, hit] = match is not None
    return verdicts, occurrences


def score_hits(
    findings: Findings[Hit], references: References, keyword_of: Mapping[str, str], threshold: float = THRESHOLD
) -> tuple[Merit, dict[str, Merit]]:
    """In all, and by keyword. The figure of merit needs every candidate, so spot with a threshold of 0."""
    verdicts, occurrences = judge(findings, references, keyword_of)
    hours = sum(findings.durations.values()) / 3600
    trials: dict[str, list[tuple[float, bool]]] = {keyword: [] for keyword in keyword_of.values()}
    for (_, hit), true in verdicts.items():
        trials[hit.keyword].append((hit.score, true))
    pooled = [trial for own in trials.values() for trial in own]
    by_keyword = {keyword: _merit(own, occurrences[keyword], hours, threshold) for keyword, own in trials.items()}
    return _merit(pooled, occurrences.total(), hours * len(trials), threshold), by_keyword


def _merit(trials: Iterable[tuple[float, bool]], occurrences: int, keyword_hours: float, threshold: float) -> Merit:
    ranked = sorted(trials, key=lambda trial: (-trial[0], trial[1]))
    true = np.array([own for _, own in ranked], bool)
    alarms = np.cumsum(~true)
    kept = sum(score >= threshold for score, _ in ranked)
    hits, share = int(true[:kept].sum()), 100 / max(occurrences, 1)
    figure = share * float(np.mean([true[alarms <= rate * keyword_hours].sum() for rate in _RATES]))
    return Merit(occurrences, hits, kept - hits, share * hits, (kept - hits) / (keyword_hours or inf), figure)


def _keywords_in(words: Sequence[Interval], keyword_of: Mapping[str, str]) -> Iterator[tuple[str, float, float]]:
    keys = [word_key(word.label) for word in words]
    keys = [key if key in keyword_of else key.strip(_PUNCTUATION) for key in keys]
    for length in {1, *(form.count("_") + 1 for form in keyword_of)}:
        for at in range(len(keys) - length + 1):
            if keyword := keyword_of.get("_".join(keys[at : at + length])):
                yield keyword, words[at].start, words[at + length - 1].end
