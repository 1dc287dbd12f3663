"""The tiers that a TextGrid gets on request, after its words and phones."""

from collections.abc import Callable, Iterable, Iterator

from align.alignment import Alignment
from align.formats.cues import spoken_lines
from align.formats.syllables import word_syllables
from align.formats.tiers import AlignedRecording, Grid, Interval, Tier, distinct, in_order, tier_name

INPUT = "input"


def _syllables(alignment: Alignment) -> Iterator[Interval]:
    for word in alignment.words:
        for phones in (word.phones[own] for own in word_syllables(word, alignment.phone_set)):
            yield Interval(" ".join(phone.label for phone in phones), phones[0].start, phones[-1].end)


def _utterances(alignment: Alignment) -> Iterator[Interval]:
    for words in spoken_lines(alignment):
        spoken = [word for word in words if word.end > word.start]
        yield Interval(" ".join(word.label for word in words), spoken[0].start, spoken[-1].end)


def _confidence(alignment: Alignment) -> Iterator[Interval]:
    return (Interval(f"{word.confidence:.2f}", word.start, word.end) for word in alignment.words)


_MAKERS: dict[str, Callable[[Alignment], Iterable[Interval]]] = {
    "syllables": _syllables,
    "utterances": _utterances,
    "confidence": _confidence,
}
NAMES = (*_MAKERS, INPUT)


def extra_tiers(recording: AlignedRecording, names: Iterable[str]) -> list[Tier]:
    """One of the transcript's own tiers that has the name of a new one gets ` (2)`."""
    tiers = [
        Tier(tier_name(speaker, name), in_order(_MAKERS[name](alignment), recording.duration))
        for name in names
        if name != INPUT
        for speaker, alignment in recording.tiers.items()
    ]
    tiers += _within(recording.source, recording.duration) if recording.source else []
    usual = [tier_name(speaker, kind) for speaker in recording.tiers for kind in ("words", "phones")]
    renamed = distinct([*usual, *(tier.name for tier in tiers)])[len(usual) :]
    return [tier._replace(name=name) for tier, name in zip(tiers, renamed, strict=True)]


def _within(grid: Grid, duration: float) -> Iterator[Tier]:
    for tier in grid.tiers:
        inside = [own for own in tier.intervals if own.end >= 0 and own.start <= duration]
        clipped = [own._replace(end=min(own.end, duration)) for own in inside]
        yield tier._replace(intervals=inside if tier.points else in_order(clipped, duration))
