"""Where to cut an aligned recording: in pauses, at sentences, and around whatever does not match its transcript."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from math import inf, sqrt
from statistics import median
from typing import Any, NamedTuple

from align.alignment import Alignment, Word
from align.forced.confidence import DOUBTFUL_BELOW
from align.formats.cues import ends_clause, ends_sentence, unspoken_asides
from lexicon.entries import word_key
from lexicon.text.layout import blanked
from lexicon.text.markup import Plain, stripped

MISMATCH, OVERLAP, NO_FIT = "does not match", "overlaps another speaker", "fits no clip"

_MARGIN = 0.2  # seconds of a pause that a clip keeps at each end
_PAUSE, _LONG_PAUSE, _SILENCE = 0.15, 0.5, 2.0  # seconds: enough for a clean cut; ample; too long to keep
_LONGEST_SENTENCE = 40.0  # seconds: beyond this, a fault costs only the words between two pauses
_STRAY = 0.3  # seconds: an untranscribed sound that is shorter is a breath or a click
_ODD_LOSS, _ODD_SECONDS = 0.9, 0.09  # a mismatched word counts if its loss, in garbage margins, is so high for so long
# Shortfalls in confidence add up along a run: of phones from their median, by the second; and of doubtful words.
_SLACK, _MISFIT_SECONDS, _MISFIT_WORDS = 0.25, 0.15, 0.8
_NEAR = 30  # words
_LOST_WORD = 10.0  # against the cost of a cut


class Limits(NamedTuple):
    shortest: float
    longest: float


class Passage(NamedTuple):
    """Some of one speaker's words, and the audio and text that they account for."""

    start: float
    end: float
    span: tuple[int, int]  # of `text`, in the same terms as its words' spans
    text: str
    words: Sequence[Word]
    reason: str = ""  # why it is left out


class _Join(NamedTuple):
    """What lies between two words, or before the first or after the last."""

    offset: int  # where the transcript is divided
    end: float  # of a clip that stops here
    start: float  # of one that begins here
    pause: float
    ends_sentence: bool
    cost: float  # of cutting here; below zero where it is better to cut than not
    is_broken: bool  # by speech that the transcript lacks, or words that nobody says: no clip may cross it


def passages(alignment: Alignment, others: Sequence[tuple[float, float]], limits: Limits) -> list[Passage]:
    """All the words, as clips and as what is left out. `others` are the times at which other voices are heard."""
    alignment = _in_plain_text(alignment)
    words, text = alignment.words, alignment.text
    gaps = [gap for gap in alignment.untranscribed if gap.end - gap.start >= _STRAY]
    joins = list(_joins(alignment, text, _Spans([*gaps, *others])))
    reasons, voices = [""] * len(words), _Spans(others)
    spans = {own.span for own in alignment.mismatched}
    odd = [at for at, word in enumerate(words) if word.span in spans and _is_odd(word)]
    for reason, places, by_sentence in (
        (OVERLAP, [at for at, word in enumerate(words) if voices.within(word.start, word.end)], False),
        (MISMATCH, odd, False),
        (MISMATCH, sorted({*_differences(alignment, joins, _Spans(gaps)), *_misfits(words, joins, odd)}), True),
    ):
        for first, last in _stretches(places, words, joins, by_sentence):
            reasons[first:last] = [reason] * (last - first)
    found = []
    for first, last, reason in _best_division(joins, reasons, limits):
        span = _own_text(text, words[first].span[0], words[last - 1].span[1], joins[first].offset, joins[last].offset)
        found.append(Passage(joins[first].start, joins[last].end, span, text[slice(*span)], words[first:last], reason))
    return list(_with_what_lies_between(found, alignment, text, _Spans(gaps)))


def _in_plain_text(alignment: Alignment) -> Alignment:
    """Without speaker labels, unread headings, markup, or breaks within words."""
    alignment = replace(alignment, text=blanked(alignment.text, unspoken_asides(alignment)))
    for step in stripped(alignment.text, {word_key(word.label) for word in alignment.words}):
        moved: dict[str, Any] = {
            name: tuple(own._replace(span=_span_after(step, own.span)) for own in getattr(alignment, name))
            for name in ("words", "unspoken", "mismatched")
        }
        alignment = replace(alignment, text=step.text, **moved)
    return alignment


def _span_after(step: Plain, span: tuple[int, int]) -> tuple[int, int]:
    places = range(len(step.text))
    start = bisect_left(places, span[0], key=lambda at: step.source_span(at, at)[0])
    return start, bisect_left(places, span[1], key=lambda at: step.source_span(at, at)[1])


def _with_what_lies_between(
    found: Sequence[Passage], alignment: Alignment, text: str, gaps: _Spans
) -> Iterator[Passage]:
    """Words that nobody says, and speech that the transcript lacks."""
    unspoken = _Spans([token.span for token in alignment.unspoken])
    edges = [Passage(time, time, (at, at), "", ()) for time, at in ((0.0, 0), (alignment.duration, len(text)))]
    for before, after in pairwise([edges[0], *found, edges[1]]):
        span = before.span[1], after.span[0]
        if unspoken.within(*span) or gaps.within(before.end, after.start):
            yield Passage(before.end, after.start, span, text[slice(*span)], (), MISMATCH)
        if after.words:
            yield after


class _Spans:
    def __init__(self, spans: Sequence[tuple[float, float]]) -> None:
        ordered = sorted(spans)
        self._starts, self._reach = [start for start, _ in ordered], list(accumulate((end for _, end in ordered), max))

    def within(self, start: float, end: float) -> tuple[float, float] | None:
        """From the first to the last moment that any covers, between two times."""
        first, last = bisect_right(self._reach, start + 1e-3), bisect_left(self._starts, end - 1e-3)
        return (max(start, self._starts[first]), min(end, self._reach[last - 1])) if first < last else None


def _joins(alignment: Alignment, text: str, sounds: _Spans) -> Iterator[_Join]:
    words, unspoken = alignment.words, _Spans([token.span for token in alignment.unspoken])
    first, last = Word("", 0.0, 0.0), Word("", alignment.duration, alignment.duration, span=(len(text),) * 2)
    for before, after in pairwise([first, *words, last]):
        is_edge, pause = before is first or after is last, after.start - before.end
        stray = sounds.within(before.end, after.start)
        is_broken = bool(stray or unspoken.within(before.span[1], after.span[0]))
        room = (stray[0] - before.end, after.start - stray[1]) if stray else (pause / (1 if is_edge else 2),) * 2
        between = text[before.span[1] : after.span[0]]
        spaces = [match.end() for match in re.finditer(r"\s+", between)]
        offset = before.span[1] + (spaces[-1] if spaces else len(between))
        written = text[before.span[0] : offset].split() or [""]
        is_full_stop = is_edge or any(ends_sentence(own, after.label) for own in written) or "\n\n" in between
        if is_edge or is_broken:
            cost = 0.0
        elif before.span[1] > after.span[0] or (not spaces and pause < _PAUSE):  # one number, or a compound
            cost = inf
        else:
            cost = _cost(pause, is_full_stop, ends_clause(written[-1]))
        end, start = before.end + min(_MARGIN, room[0]), after.start - min(_MARGIN, room[1])
        offset = 0 if before is first else len(text) if after is last else offset
        yield _Join(offset, end, start, pause, is_full_stop, cost, is_broken)


def _cost(pause: float, is_full_stop: bool, is_comma: bool) -> float:
    if pause > _SILENCE:
        return -5.0
    cost = 3 * max(0.0, 1 - pause / _PAUSE) + max(0.0, 1 - pause / _LONG_PAUSE)
    return cost + (-2.5 if is_full_stop else 0.5 if is_comma else 1.0)


def _own_text(text: str, first: int, last: int, low: int, high: int) -> tuple[int, int]:
    """From `first` to `last`, with the punctuation that belongs to those words."""
    while first > low and not (text[first - 1].isspace() or text[first - 1].isalnum()):
        first -= 1
    while last < high and not text[last].isspace():
        last += 1
    closing = re.match(r"(?:[^\S\n]+[?!:;»…]+(?!\S))+", text[last:high])  # as French sets them
    return first, last + (closing.end() if closing else 0)


def _is_odd(word: Word) -> bool:
    """Of the words that a report lists as mismatched, many are only hurried."""
    losses = ((sqrt(1 / max(own.confidence, 1e-3) - 1), own.end - own.start) for own in word.phones)
    return sum((loss - _ODD_LOSS) * seconds for loss, seconds in losses) >= _ODD_SECONDS


def _misfits(words: Sequence[Word], joins: Sequence[_Join], odd: Sequence[int]) -> Iterator[int]:
    """The places at which a run of phones or of words has fitted badly for too long, or a second word is odd."""
    for one, other in pairwise(odd):
        if other - one <= _NEAR and not any(join.ends_sentence for join in joins[one + 1 : other + 1]):
            yield from (one, other)
    fits = median([phone.confidence for word in words for phone in word.phones] or [1.0]) - _SLACK
    in_phones = in_words = 0.0
    for at, word in enumerate(words):
        if joins[at].ends_sentence:
            in_phones = in_words = 0.0
        for phone in word.phones:
            in_phones = max(0.0, in_phones + (fits - phone.confidence) * (phone.end - phone.start))
            if in_phones > _MISFIT_SECONDS:
                yield at
        if (in_words := max(0.0, in_words + DOUBTFUL_BELOW - word.confidence)) > _MISFIT_WORDS:
            yield at


def _differences(alignment: Alignment, joins: Sequence[_Join], gaps: _Spans) -> Iterator[int]:
    """The places of words in whose sentence the transcript lacks some speech, or has words that nobody says."""
    words, offsets = alignment.words, [word.span[0] for word in alignment.words]
    for at, word in enumerate(words):
        start = word.start - _PAUSE if joins[at].ends_sentence else words[at - 1].end
        if gaps.within(start, word.end + _PAUSE):
            yield at
    for token in alignment.unspoken:
        at = bisect_left(offsets, token.span[0])
        earlier = alignment.text[words[at - 1].span[0] : token.span[0]].split() if at else ["."]
        later = alignment.text[token.span[0] : words[at].span[0]].split() if at < len(words) else ["."]
        for place, run in ((at - 1, earlier), (at, later)):
            if not any(ends_sentence(own, "") for own in run):
                yield place


def _stretches(
    places: Sequence[int], words: Sequence[Word], joins: Sequence[_Join], by_sentence: bool
) -> Iterator[tuple[int, int]]:
    """The sentence around each word; or the run between two pauses, where sentences are not marked or not wanted."""
    stops = [at for at, join in enumerate(joins) if join.ends_sentence]
    pauses = [at for at, join in enumerate(joins) if join.ends_sentence or (join.pause >= _PAUSE and join.cost < inf)]
    done = 0
    for place in places:
        if place >= done:
            for edges in (stops, pauses) if by_sentence else (pauses,):
                first, done = edges[(at := bisect_right(edges, place)) - 1], edges[at]
                if words[done - 1].end - words[first].start <= _LONGEST_SENTENCE:
                    break
            yield first, done


def _best_division(joins: Sequence[_Join], reasons: Sequence[str], limits: Limits) -> Iterator[tuple[int, int, str]]:
    """The cheapest way to put the words in clips, of which those that fit none are left out."""
    best, back = [0.0], [(0, "")]
    for last in range(1, len(joins)):
        cost, choice = best[-1] + _LOST_WORD, (last - 1, reasons[last - 1] or NO_FIT)
        for first in range(last - 1, -1, -1):
            seconds = joins[last].end - joins[first].start
            if reasons[first] or seconds > limits.longest:
                break
            own = best[first] + (joins[first].cost + joins[last].cost) / 2
            if seconds >= limits.shortest and own < cost:
                cost, choice = own, (first, "")
            if joins[first].is_broken:
                break
        best.append(cost)
        back.append(choice)
    steps, last = [], len(joins) - 1
    while last:
        steps.append((back[last][0], last, back[last][1]))
        last = back[last][0]
    for reason, run in groupby(reversed(steps), lambda step: step[2]):
        parts = list(run)
        yield from [(parts[0][0], parts[-1][1], reason)] if reason else parts
