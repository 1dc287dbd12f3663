"""How far an aligner's boundaries are from a reference's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from align.analysis.comparable import Segment, manner, phone_segments, sounds_of, word_segments
from align.analysis.pairing import Costs, pair_all
from align.labels.reading import find_labels
from align.labels.tiers import Interval, Tiers, split_tier_name
from phonesets.errors import LexalignError, UsageError

Figures = dict[str, float]
TOLERANCES = (10, 20, 50)  # ms
_COSTS = Costs(gap=1, unlike=1.5, alike=0.7)


class Evaluation(NamedTuple):
    tiers: dict[str, Figures]  # "phones" and "words", where both sides have them
    classes: dict[str, Figures]  # phone boundaries by the manners on either side, commonest first
    missing: list[str]  # reference recordings that have no alignment
    errors: list[LexalignError]  # files that could not be read


def evaluate(reference: str | PathLike[str], aligned: str | PathLike[str]) -> Evaluation:
    """Compare two folders or files of timed labels."""
    errors: list[LexalignError] = []
    expected, found = (find_labels(source, on_error=errors.append) for source in (reference, aligned))
    for source, recordings in ((reference, expected), (aligned, found)):
        if not any(split_tier_name(tier)[1] for tiers in recordings.values() for tier in tiers):
            raise errors[0] if errors else UsageError("no timed labels, or no tier named words or phones", source)
    if Path(reference).is_file() and Path(aligned).is_file() and len(expected) == len(found) == 1:
        found = dict(zip(expected, found.values(), strict=True))
    return compare(expected, found)._replace(errors=errors)


def compare(reference: Mapping[str, Tiers], aligned: Mapping[str, Tiers]) -> Evaluation:
    """Compare the tiers of recordings, by name."""
    partner = match_names(reference, aligned)
    if not partner:
        examples = " and ".join(repr(next(iter(side), "")) for side in (reference, aligned))
        raise LexalignError(f"no recording has the same name on both sides; the first names are {examples}")
    tiers: dict[str, list[tuple[list[Interval], list[Interval]]]] = defaultdict(list)
    for name, expected in reference.items():
        found = aligned[partner[name]] if name in partner else {}
        for tier, intervals in expected.items():
            tiers[split_tier_name(tier)[1]].append((intervals, found.get(tier, [])))
    sounds = [sounds_of({i.label for pair in tiers["phones"] for i in pair[side]}) for side in (0, 1)]
    segments = {
        "phones": [(phone_segments(a, sounds[0]), phone_segments(b, sounds[1])) for a, b in tiers["phones"]],
        "words": [(word_segments(a), word_segments(b)) for a, b in tiers["words"]],
    }
    manners = {sound: group for side in sounds for sound in side.values() if (group := manner(sound))}
    result = Evaluation({}, {}, [name for name in reference if name not in partner], [])
    for kind, recordings in segments.items():
        shifts, paired = _shifts(recordings, manners if kind == "phones" else None)
        if shifts:
            overall = _figures([shift for group in shifts.values() for shift in group])
            result.tiers[kind] = {"boundaries": overall["boundaries"], "paired": round(paired, 1)} | overall
        if kind == "phones":
            result.classes.update(
                (name, _figures(shifts[name])) for name in sorted(shifts, key=lambda c: -len(shifts[c]))
            )
    if not result.tiers:
        raise LexalignError("nothing to compare: the two sides share no words tier or phones tier with like labels")
    return result


def match_names(reference: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Each reference name's partner: the same path in any case, or else a last part that each side has once."""

    def unique(names: Collection[str], parts: slice) -> dict[str, str]:
        keys = ["/".join(name.lower().split("/")[parts]) for name in names]
        counts = Counter(keys)
        return {key: name for key, name in zip(keys, names, strict=True) if counts[key] == 1}

    partner = {}
    for parts in (slice(-1, None), slice(-2, None), slice(None)):
        ours, theirs = unique(reference, parts), unique(others, parts)
        for key in ours.keys() & theirs.keys():
            first, second = (f"/{name.lower()}" for name in (ours[key], theirs[key]))
            if first.endswith(second) or second.endswith(first):  # ann/sa1 is not bob/sa1
                partner[ours[key]] = theirs[key]
    return partner | {name: name for name in reference if name in others}


def _shifts(
    recordings: list[tuple[list[Segment], list[Segment]]], manners: Mapping[str, str] | None
) -> tuple[dict[str, list[float]], float]:
    """Signed errors in ms by boundary class, and the percentage of reference labels paired.

    Phones, which have `manners`, may pair with other phones. A word counts only with the same word.
    """
    labels = [([s.label for s in expected], [s.label for s in found]) for expected, found in recordings]
    shifts, paired = defaultdict(list), 0
    for (expected, found), pairs in zip(recordings, pair_all(labels, _COSTS, manners), strict=True):
        for ours, theirs in ((expected[i], found[j]) for i, j in pairs):
            if manners is not None or ours.label == theirs.label:
                paired += 1
                # Aligned times count to 10 µs, as scorers built on the textgrid package read them.
                if ours.start_class:
                    shifts[ours.start_class].append(1000 * (round(theirs.start, 5) - ours.start))
                if ours.end_class:
                    shifts[ours.end_class].append(1000 * (round(theirs.end, 5) - ours.end))
    return shifts, 100 * paired / max(sum(len(expected) for expected, _ in recordings), 1)


def _figures(shifts: list[float]) -> Figures:
    sizes = [round(abs(shift), 3) for shift in shifts]
    figures = {"boundaries": len(sizes), "mean_ms": fmean(sizes), "median_ms": median(sizes), "bias_ms": median(shifts)}
    figures |= {f"within_{limit}": 100 * sum(size <= limit for size in sizes) / len(sizes) for limit in TOLERANCES}
    return {name: round(value, 1) + 0 for name, value in figures.items()}  # + 0: no "-0.0"
