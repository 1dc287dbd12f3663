"""Substitutions, deletions and insertions, counted as NIST's sclite counts them, or HTK's HResults for an MLF."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.applications.alternations import closest_wordings
from align.applications.references import Transcripts, read_conditions, read_transcripts
from align.corpus.names import match_names
from align.formats.nist import IGNORED
from align.review.edit_distance import Costs, pair_all
from lexicon.entries import word_key
from phonesets.errors import LexalignError, UsageError

_SCLITE = Costs(gap=3, unlike=4, alike=4, insert_on_tie=True, exact_cells=2**28)
_HRESULTS = Costs(gap=7, unlike=10, alike=10, exact_cells=2**28)

Source = str | PathLike[str] | Mapping[str, str]  # a file or a folder, or what it would hold for each id
Timed = Sequence[tuple[str, Utterance]]  # by recording, channel and time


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
    reference: Source | Transcripts,
    hypothesis: Source | Transcripts,
    *,
    conditions: Source | None = None,
    by_speaker: bool = False,
) -> WordScores:
    """All that `lexalign score` prints. An id in `hypothesis` may leave out its folders."""
    if conditions is not None and by_speaker:
        raise UsageError("give --conditions or --by-speaker, not both")
    references, hypotheses = map(_transcripts, (reference, hypothesis))
    if not references.texts:
        raise LexalignError("no utterances", reference if isinstance(reference, str | PathLike) else None)
    renamed = {theirs: ours for ours, theirs in match_names(references.texts, hypotheses.texts).items()}
    said, heard = references.texts, {renamed.get(name, name): text for name, text in hypotheses.texts.items()}
    missing = [name for name in said if name not in heard]
    if hypotheses.words and (segments := references.segments or _whole_channels(references.words)):
        said, heard = _by_segment(segments, [(renamed.get(name, name), word) for name, word in hypotheses.words])
    errors = count_errors(said, heard, htk=references.htk)
    if by_speaker:
        conditions = {name: speaker_of(name) for name in said}
    if isinstance(conditions, str | PathLike):
        conditions = read_conditions(Path(conditions))
    rows = {} if conditions is None else by_condition(errors, conditions)
    return WordScores(total(errors.values()), rows, missing)


def count_errors(
    reference: Mapping[str, str], hypothesis: Mapping[str, str], *, htk: bool = False
) -> dict[str, WordErrors]:
    """The errors in each reference utterance, by id. Case is ignored; a missing hypothesis is an empty one.

    With `htk`, the costs are those of HResults, and `@`, `;` and braces are no markup.
    """
    if strangers := [name for name in hypothesis if name not in reference]:
        raise LexalignError(f"the reference has no utterance {strangers[0]!r} ({len(strangers)} such in all)")
    trials = []
    for name, text in reference.items():
        ours, theirs = word_key(text), word_key(hypothesis.get(name, ""))
        trials.append((ours.split(), theirs.split()) if htk else closest_wordings(ours, theirs, _SCLITE, name))
    errors = {}
    for name, (said, heard), pairs in zip(
        reference, trials, pair_all(trials, _HRESULTS if htk else _SCLITE), strict=True
    ):
        wrong = sum(said[i] != heard[j] for i, j in pairs)
        errors[name] = WordErrors(
            1, len(said), wrong, len(said) - len(pairs), len(heard) - len(pairs), int(said == heard)
        )
    return errors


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


def _transcripts(source: Source | Transcripts) -> Transcripts:
    if isinstance(source, str | PathLike):
        return read_transcripts(Path(source))
    return source if isinstance(source, Transcripts) else Transcripts(source)


def _whole_channels(words: Timed) -> Timed:
    """A CTM as a reference has one segment for each channel."""
    channels = groupby(words, lambda own: (own[0], own[1].channel))
    return [
        (name, Utterance(" ".join(word.text for _, word in own), speaker_of(name), channel=channel))
        for (name, channel), own in channels
    ]


def _by_segment(segments: Timed, words: Timed) -> tuple[dict[str, str], dict[str, str]]:
    """Each segment's reference and hypothesis. A word goes to the first segment that ends after its middle."""
    channels = defaultdict[str, dict[int | None, list[int]]](dict)  # each one's segments, the current one last
    for at, (name, segment) in reversed(list(enumerate(segments))):
        channels[name].setdefault(segment.channel, []).append(at)
    heard = defaultdict(list)
    for name, word in words:
        own = channels[name]
        if not (waiting := own.get(word.channel) if len(own) != 1 else next(iter(own.values()))):
            raise LexalignError(
                f"the reference has nothing for {name!r}" + f" on channel {(word.channel or 0) + 1}" * bool(own)
            )
        while len(waiting) > 1 and (word.end or 0) >= (segments[waiting[-1]][1].end or 0):
            waiting.pop()
        heard[waiting[-1]].append(word.text)
    ids = {
        at: f"{own.speaker.lower()}/{at + 1}" if own.end is not None or len(channels[name]) > 1 else name
        for at, (name, own) in enumerate(segments)
        if not IGNORED.search(own.text)
    }
    return {name: segments[at][1].text for at, name in ids.items()}, {
        name: " ".join(heard[at]) for at, name in ids.items()
    }
