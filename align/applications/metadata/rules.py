"""Fillers, edits and sentence-like units in one speaker's timed words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from align.applications.metadata.word_lists import WordLists, load_lists, rule_key
from align.formats.tiers import Interval
from phonesets.pauses import is_pause

GAP = 0.4  # seconds; the paper's best for conversation
_SENTENCE_TAGS = {"sent_start", "sent_end", "!sent_start", "!sent_end", "sent-start", "sent-end", "<s>", "</s>"}
_Span = tuple[str, int, int]  # a type, the first word, and the one after the last


class Metadata(NamedTuple):
    """Intervals labelled with their type."""

    words: list[Interval]  # without silences, noises and sentence tags
    fillers: list[Interval]  # filled_pause, discourse_marker or explicit_editing_term
    edits: list[Interval]  # repetition: the copy that is said again
    units: list[Interval]  # question, incomplete, backchannel or statement


def annotate(
    words: Iterable[Sequence], lists: WordLists | None = None, *, gap: float = GAP, context: bool = True
) -> Metadata:
    """Apply the rules to words that start (label, start, end). Without `context`, the exceptions are ignored."""
    lists = lists or load_lists()
    if not context:
        lists = lists._replace(not_markers=frozenset(), repeatable=frozenset())
    result = Metadata([], [], [], [])
    spoken = (Interval(*word[:3]) for word in words if word[0].lower() in _SENTENCE_TAGS or _is_word(word[0]))
    for is_tag, group in groupby(spoken, lambda word: word.label.lower() in _SENTENCE_TAGS):
        if not is_tag:
            run = list(group)
            keys = [rule_key(word.label) for word in run]
            found = _fillers(keys, lists), _repetitions(keys, lists), _units(run, keys, lists, gap)
            result.words.extend(run)
            for tier, spans in zip(result[1:], found, strict=True):
                tier.extend(Interval(kind, run[first].start, run[stop - 1].end) for kind, first, stop in spans)
    return result


def _is_word(label: str) -> bool:
    return bool(rule_key(label)) and label[0] not in "<[{" and not is_pause(label, among_words=True)


def _fillers(keys: list[str], lists: WordLists) -> Iterator[_Span]:
    """From left to right, the longest phrase that is a filler where it stands."""
    kinds = {
        **dict.fromkeys(lists.editing_terms, "explicit_editing_term"),
        **dict.fromkeys(lists.discourse_markers, "discourse_marker"),
        **dict.fromkeys(lists.filled_pauses, "filled_pause"),
    }
    longest = max((phrase.count(" ") + 1 for phrase in kinds), default=0)
    openers = {phrase.split()[0] for phrase in kinds}
    resume = 0
    for first, key in enumerate(keys):
        if first < resume or key not in openers:
            continue
        for stop in range(min(first + longest, len(keys)), first, -1):
            kind = kinds.get(" ".join(keys[first:stop]))
            contexts = {" ".join(keys[max(first - 1, 0) : stop]), " ".join(keys[first : stop + 1])}
            if kind and not (kind == "discourse_marker" and contexts & lists.not_markers):
                yield kind, first, stop
                resume = stop
                break


def _repetitions(keys: list[str], lists: WordLists) -> Iterator[_Span]:
    resume = 0
    for first, key in enumerate(keys):
        if first >= resume and key not in lists.repeatable:
            for stop in (first + 1, first + 2):
                if keys[first:stop] == keys[stop : 2 * stop - first]:
                    yield "repetition", first, stop
                    resume = stop
                    break


def _units(words: list[Interval], keys: list[str], lists: WordLists, gap: float) -> Iterator[_Span]:
    breaks = [index for index, (a, b) in enumerate(pairwise(words), 1) if round(b.start - a.end, 6) >= gap]
    for first, stop in pairwise([0, *breaks, len(words)]):
        if keys[first] in lists.question_starts:
            yield "question", first, stop
        elif keys[stop - 1] in lists.incomplete_ends:
            yield "incomplete", first, stop
        elif lists.backchannels.issuperset(keys[first:stop]):
            yield "backchannel", first, stop
        else:
            yield "statement", first, stop
