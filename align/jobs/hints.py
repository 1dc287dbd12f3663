"""Aligning subtitles and the like, whose times are only hints."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, islice
from typing import NamedTuple

from align.alignment import Alignment
from align.corpus.recordings import Recording
from align.forced.confidence import doubts
from align.formats.cues import local_offsets, written_words
from align.formats.tiers import Cue
from align.formats.utterances import from_cues
from align.jobs.turns import Result, Search, as_tiers, by_speaker, split
from phonesets.errors import LexalignError

_IN_TIME = 0.3  # seconds of offset that the margins around cues allow for anyway
_NEARLY = 0.98  # of the best fit, which is enough for an attempt that trusts the times more


class _Attempt(NamedTuple):
    turns: list[Alignment]  # of all the cues, in order
    omissions: list[str]

    @property
    def fit(self) -> float:
        return sum(word.confidence for turn in self.turns for word in turn.words)


def by_cues(
    recording: Recording, results: Sequence[Result], search: Search, duration: float
) -> tuple[Recording, dict[str, Alignment], list[str]]:
    """`results` has the whole text, aligned with no times.

    That stands unless it is doubtful, or speakers overlap. Then the cues are also aligned within their times, as
    given and as corrected, since those help where there is music, noise or much other speech.
    """
    cues = recording.layout.cues
    turns = [turn for cue in cues for turn in cue.turns]
    [whole] = as_tiers(recording.utterances, results, duration)[0].values()
    best = _Attempt(_divided(whole, [turn.text for turn in turns]), [])
    if all(cue.end for cue in cues if cue.turns) and (doubts(whole) or _overlap(cues)):
        attempts = [*_timed_attempts(_with_words(cues, best), search, duration), best]
        enough = _NEARLY * max(attempt.fit for attempt in attempts)
        best = next(attempt for attempt in attempts if attempt.fit >= enough)
    recording = recording._replace(layout=recording.layout._replace(cues=_with_words(cues, best)))
    named = [(turn.speaker, part) for turn, part in zip(turns, best.turns, strict=True)]
    return *by_speaker(recording, named), best.omissions


def _timed_attempts(cues: Sequence[Cue], search: Search, duration: float) -> Iterator[_Attempt]:
    spoken = [cue for cue in cues if cue.turns]
    offsets = local_offsets(spoken)
    for shifts in [[0.0] * len(spoken)] + [offsets] * (max(map(abs, offsets)) > _IN_TIME):
        starts = accumulate((max(cue.start + shift, 0.0) for cue, shift in zip(spoken, shifts, strict=True)), max)
        moved = [own._replace(start=at, end=at + own.end - own.start) for own, at in zip(spoken, starts, strict=True)]
        with suppress(LexalignError):  # they all lie beyond the audio
            yield _within_times(moved, search, duration)


def _within_times(cues: Sequence[Cue], search: Search, duration: float) -> _Attempt:
    utterances, turns = from_cues(cues), [turn for cue in cues for turn in cue.turns]
    tiers, omissions = as_tiers(utterances, search(utterances), duration)
    texts: dict[str, list[str]] = {}
    for turn in turns:
        texts.setdefault(turn.speaker, []).append(turn.text)
    parts = {name: iter(_divided(tier, own)) for (name, own), tier in zip(texts.items(), tiers.values(), strict=True)}
    return _Attempt([next(parts[turn.speaker]) for turn in turns], omissions)


def _divided(alignment: Alignment, texts: Sequence[str]) -> list[Alignment]:
    """Its text is those texts, with one character between them."""
    return split(alignment, list(accumulate((len(text) + 1 for text in texts[:-1]), initial=0)))


def _with_words(cues: Sequence[Cue], attempt: _Attempt) -> tuple[Cue, ...]:
    words = ([word for _, word in written_words(turn, unspoken=True)] for turn in attempt.turns)
    return tuple(
        cue._replace(words=tuple(word for own in islice(words, len(cue.turns)) for word in own)) for cue in cues
    )


def _overlap(cues: Sequence[Cue]) -> bool:
    """Whether a speaker starts well before another has finished."""
    end, speaker = 0.0, ""
    for cue in cues:
        if cue.turns and cue.start < end - _IN_TIME and cue.turns[0].speaker != speaker:
            return True
        if cue.turns and cue.end > end:
            end, speaker = cue.end, cue.turns[-1].speaker
    return False
