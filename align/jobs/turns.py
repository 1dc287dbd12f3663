"""From a recording's aligned utterances to its speakers' tiers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from align.alignment import Alignment, Utterance
from align.corpus.recordings import Recording, person
from align.forced.assembly import concatenated
from align.forced.confidence import DOUBTFUL_BELOW, recording_confidence
from align.formats.cues import unspoken_asides
from align.formats.utterances import UNNAMED
from phonesets.errors import LexalignError

type Result = Alignment | LexalignError
type Search = Callable[[Sequence[Utterance]], list[Result]]  # in the recording at hand

_SPANNED = ("words", "unspoken", "mismatched")
_LAYOUT = re.compile(r"<[^<>]*>|[#*_\n]|:(?!\d)")


def as_tiers(
    utterances: Sequence[Utterance], results: Sequence[Result], duration: float
) -> tuple[dict[str, Alignment], list[str]]:
    """Each tier's utterances as one, and why any are left out. The recording fails only if they all do."""
    sound = next((result for result in results if isinstance(result, Alignment)), results[0])
    if isinstance(sound, LexalignError):
        raise sound
    by_tier, omissions = dict[str, list[Alignment]](), []
    for utterance, result in zip(utterances, results, strict=True):
        if isinstance(result, LexalignError):
            omissions.append(f"the utterance at {utterance.start:.1f} s is left out: {result.message}")
            result = Alignment((), duration, 0.0, text=utterance.text, phone_set=sound.phone_set)
        by_tier.setdefault(utterance.tier, []).append(result)
    return {tier: concatenated(parts, duration) for tier, parts in by_tier.items()}, omissions


def split(alignment: Alignment, starts: Sequence[int]) -> list[Alignment]:
    """A part for the text from each of those offsets, of which the first is 0, to the next."""
    fields: list[dict[str, Any]] = [{name: [] for name in (*_SPANNED, "untranscribed", "unknown")} for _ in starts]
    for name in _SPANNED:
        for item in getattr(alignment, name):
            at = bisect_right(starts, item.span[0]) - 1
            fields[at][name].append(item._replace(span=(item.span[0] - starts[at], item.span[1] - starts[at])))
    spoken = [own for own in fields if own["words"]] or fields[:1]
    onsets = [own["words"][0].start for own in spoken[1:]]
    for gap in alignment.untranscribed:
        spoken[bisect_right(onsets, gap.start)]["untranscribed"].append(gap)
    owners = {word.label.lower(): own for own in reversed(spoken) for word in own["words"]} if alignment.unknown else {}
    for key in alignment.unknown:
        owners.get(key, spoken[0])["unknown"].append(key)
    parts = []
    for own, start, end in zip(fields, starts, [*starts[1:], None], strict=True):
        values: dict[str, Any] = {name: tuple(items) for name, items in own.items()}
        part = replace(alignment, text=alignment.text[start:end].rstrip(), **values)
        parts.append(replace(part, confidence=recording_confidence(part)))
    return parts


def by_speaker(recording: Recording, turns: Sequence[tuple[str, Alignment]]) -> tuple[Recording, dict[str, Alignment]]:
    """A tier for each speaker that the turns name, and the recording with the turns as its utterances."""
    spellings: dict[str, str] = {}
    names = [spellings.setdefault(name.casefold(), name) for name, _ in turns]
    first, utterances, end = recording.utterances[0], [], 0.0
    for name, (_, turn) in zip(names, turns, strict=True):
        tier = (name or UNNAMED) if len(spellings) > 1 else ""
        speaker = person(tier or name, recording.name) or first.speaker
        start, end = (turn.words[0].start, turn.words[-1].end) if turn.words else (end, end)
        utterances.append(Utterance(turn.text, speaker, start, end, first.channel, tier))
    tiers, _ = as_tiers(utterances, [turn for _, turn in turns], turns[0][1].duration)
    return recording._replace(utterances=tuple(utterances)), tiers


def by_labels(recording: Recording, tiers: dict[str, Alignment]) -> tuple[Recording, dict[str, Alignment]]:
    """Deal the words of a lone tier to the speakers whose labels stand before them."""
    if len(tiers) > 1:
        return recording, tiers
    [whole] = tiers.values()
    if not (labels := [(own.start, own.speaker) for own in unspoken_asides(whole) if own.speaker]):
        return recording, tiers
    has_opening = bool(whole.words) and whole.words[0].span[0] < labels[0][0]
    starts, names = zip(*[(0, ""), *labels] if has_opening else [(0, labels[0][1]), *labels[1:]], strict=True)
    return by_speaker(recording, list(zip(names, split(whole, starts), strict=True)))


def by_words(recording: Recording, whole: Alignment, names: Sequence[str]) -> tuple[Recording, dict[str, Alignment]]:
    """Deal the words to the speakers named for each. A turn starts with any quotation mark before its first word."""
    starts, speakers = [0], list(names[:1])
    for before, word, name in zip(whole.words, whole.words[1:], names[1:], strict=False):
        if name != speakers[-1]:
            between = whole.text[before.span[1] : word.span[0]]
            opening = between.split()[-1] if " " in between.replace("\n", " ") and not between[-1].isspace() else ""
            starts.append(word.span[0] - len(opening))
            speakers.append(name)
    return by_speaker(recording, list(zip(speakers, split(whole, starts), strict=True)))


def with_spoken_asides(utterance: Utterance, result: Result, search: Search) -> Result:
    """Where speech that the transcript lacks lies at a heading, the heading may have been read aloud."""
    if isinstance(result, LexalignError) or not result.untranscribed:
        return result
    text, words, spans = result.text, result.words, dict[int, tuple[int, int]]()
    starts, gaps = [word.span[0] for word in words], [gap.start for gap in result.untranscribed]
    for aside in unspoken_asides(result):
        if aside.may_be_read:
            following = bisect_left(starts, aside.start)
            spans[following] = (spans.get(following, aside)[0], aside.end)
    trials = {}
    for at, (first, last) in spans.items():
        start, end = words[at - 1].end if at else utterance.start, words[at].start if at < len(words) else utterance.end
        if bisect_left(gaps, start - 1e-3) < bisect_left(gaps, end or result.duration):
            plain = _LAYOUT.sub(lambda mark: " " * len(mark[0]), text[first:last])
            trials[first] = utterance._replace(text=plain, start=start, end=end)
    found, untranscribed = list(words), list(result.untranscribed)
    for (first, trial), heard in zip(trials.items(), search(list(trials.values())) if trials else (), strict=True):
        sure = [own for own in getattr(heard, "words", ()) if own.confidence >= DOUBTFUL_BELOW]
        if isinstance(heard, Alignment) and 2 * len(sure) > len(heard.words):
            found += [own._replace(span=(own.span[0] + first, own.span[1] + first)) for own in heard.words]
            untranscribed = [gap for gap in untranscribed if not trial.start < sum(gap) / 2 < heard.duration]
            untranscribed += heard.untranscribed
    found.sort(key=lambda word: word.span)
    revised = replace(result, words=tuple(found), untranscribed=tuple(sorted(untranscribed)))
    return replace(revised, confidence=recording_confidence(revised))
