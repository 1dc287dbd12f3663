"""Timed utterances put in order, with a tier for each speaker."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from align.alignment import Utterance
from align.formats.tiers import UNTRANSCRIBED_WORD, Cue, Interval, Tiers, split_tier_name
from phonesets.pauses import is_pause

# Subtitles and earlier alignments are timed loosely, so only a long gap divides them, and each part gets a margin.
LOOSE_GAP = 2.0
LOOSE_MARGIN = 1.0
UNNAMED = "unnamed"  # the tier of what is given to nobody, beside others that have names
_CHANNELS = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}
_NOTES = re.compile(
    r"(notes?|comments?|noises?|events?|translations?|gloss(es)?|topics?|style|misc|tones|breaks|kan(-mau)?)$", re.I
)
_NO_NAME = re.compile(
    r"(utt(erances?)?|sentences?|phrases?|text|transcript(ion)?s?|ortho\w*|default|speech|silences|ipus?|)$", re.I
)


class Entry(NamedTuple):
    """What a listing says about one recording, or about a part of it."""

    key: str  # the audio's path, or its name with no suffix
    line: int
    utterances: tuple[Utterance, ...] = ()
    problem: str = ""
    stray: bool = False  # perhaps a title, so of no account unless it names a recording
    name: str = ""  # for its outputs, where the format gives one
    side: tuple[str, str] | None = None  # its file and channel, as sclite knows them


def parse_channel(text: str) -> int | None:
    """From 0, given `A`, `left` or a number from 1."""
    return max(int(text) - 1, 0) if text.isdecimal() and len(text) < 4 else _CHANNELS.get(text.lower())


def arrange(utterances: Iterable[Utterance], *, gap: float = -1e-3, margin: float = 0.0) -> tuple[Utterance, ...]:
    """Speakers in order of first mention, each one's utterances by time, those less than `gap` apart joined."""
    voices: dict[tuple[str, int | None], list[Utterance]] = {}
    for utterance in utterances:
        if utterance.text.strip():
            voices.setdefault((utterance.speaker, utterance.channel), []).append(utterance)
    speakers = Counter(speaker for speaker, _ in voices)
    arranged = []
    for (speaker, channel), turns in voices.items():
        tier = (speaker or UNNAMED) if len(voices) > 1 else ""
        if speakers[speaker] > 1:
            tier += f" (channel {'mixed' if channel is None else channel + 1})"
        runs: list[tuple[float, list[str]]] = []
        ends: list[float] = []
        for turn in sorted(turns, key=lambda turn: turn.start):
            end = math.inf if turn.end is None else turn.end
            if ends and turn.start - ends[-1] < gap:
                runs[-1][1].append(turn.text.strip())
                ends[-1] = max(ends[-1], end)
            else:
                runs.append((turn.start, [turn.text.strip()]))
                ends.append(end)
        for (start, texts), end in zip(runs, ends, strict=True):
            last = None if end == math.inf else end + margin
            arranged.append(Utterance(" ".join(texts), speaker, max(start - margin, 0.0), last, channel, tier))
    return tuple(arranged)


def from_cues(cues: Sequence[Cue]) -> tuple[Utterance, ...]:
    """Loosely within the cues' times; or all as one, if any has none."""
    if not all(cue.end for cue in cues if cue.turns):
        return as_one(cues)
    turns = [turn._replace(start=cue.start, end=cue.end) for cue in cues for turn in cue.turns]
    share = 4 if len({turn.speaker for turn in turns}) > 1 else 1  # a margin would take in the next speaker's words
    return arrange(turns, gap=LOOSE_GAP / share, margin=LOOSE_MARGIN / share)


def as_one(cues: Sequence[Cue]) -> tuple[Utterance, ...]:
    """All their text, with no times, and with a speaker only if it has just one."""
    turns = [turn for cue in cues for turn in cue.turns]
    speaker, *others = {turn.speaker for turn in turns} or {""}
    return (Utterance(" ".join(turn.text for turn in turns), "" if others else speaker),) if turns else ()


def speaker_tiers(tiers: Tiers) -> Tiers:
    """The tiers of a TextGrid or ELAN file that are a speaker's transcript, by speaker, empty ones included."""
    named = {name: split_tier_name(name) for name in tiers}
    worded = {speaker: tiers[name] for name, (speaker, kind) in named.items() if kind == "words"}
    if any(worded.values()):  # beside an alignment, other tiers are analysis, or the same words again
        return worded
    others = {name: tiers[name] for name, (_, kind) in named.items() if not kind}
    spoken = {name: tier for name, tier in others.items() if not _NOTES.match(name.strip())}
    return spoken if any(spoken.values()) else others


def is_alignment(tiers: Tiers) -> bool:
    """Whether the tiers time each word or phone, as an aligner's output does."""
    levels = [tier for name, tier in tiers.items() if split_tier_name(name)[1] and tier]
    spaced = sum(
        " " in label for name, tier in tiers.items() if split_tier_name(name)[1] == "words" for label, *_ in tier
    )
    return bool(levels) and spaced <= 0.1 * max(map(len, levels))


def from_tiers(tiers: Tiers) -> tuple[Utterance, ...]:
    speakers = speaker_tiers(tiers)
    alone = sum(map(bool, speakers.values())) <= 1
    if not is_alignment(tiers):
        return arrange(
            Utterance(label, "" if alone and _NO_NAME.match(name) else name, start, end)
            for name, tier in speakers.items()
            for label, start, end in tier
        )
    if not any(split_tier_name(name)[1] == "words" and tier for name, tier in tiers.items()):
        if any(speakers.values()):  # sentences beside phones
            return from_tiers(speakers)
        speakers = {
            speaker: [item._replace(label=f"{{{item.label}}}") for item in tier if not is_pause(item.label)]
            for name, tier in tiers.items()
            for speaker, kind in [split_tier_name(name)]
            if kind == "phones"
        }
        alone = sum(map(bool, speakers.values())) <= 1
    if alone:
        return arrange(
            Utterance(" ".join(word.label for word in _spoken(tier)), name) for name, tier in speakers.items()
        )
    words = (Utterance(word.label, name, *word[1:]) for name, tier in speakers.items() for word in _spoken(tier))
    return arrange(words, gap=LOOSE_GAP / 4, margin=LOOSE_MARGIN / 4)


def _spoken(tier: list[Interval]) -> list[Interval]:
    return [item for item in tier if not is_pause(item.label, among_words=True) and item.label != UNTRANSCRIBED_WORD]
