"""How far an aligner's boundaries are from a reference's."""

from collections import defaultdict
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from align.corpus.comparable import Segment, manner, phone_segments, sounds_of, word_segments
from align.corpus.labels import TIMIT_RATE, Labels, gold_labels, label_sets, nearest_rate
from align.corpus.names import match_names
from align.formats.tiers import Interval, Tiers, split_tier_name
from align.review.edit_distance import Costs, pair_all
from phonesets.errors import LexalignError, UsageError

Figures = dict[str, float]
TOLERANCES = (10, 20, 50)  # ms
_COSTS = Costs(gap=1, unlike=1.5, alike=0.7)


class Evaluation(NamedTuple):
    tiers: dict[str, Figures]  # "phones" and "words", where both sides have them
    classes: dict[str, Figures]  # phone boundaries by the manners on either side, commonest first
    missing: list[str]  # reference recordings that have no alignment
    errors: list[LexalignError]  # files that could not be read
    notes: list[str]


def evaluate(reference: str | PathLike[str], aligned: str | PathLike[str]) -> Evaluation:
    """Compare two folders or files of timed labels."""
    errors: list[LexalignError] = []
    expected, found = (label_sets(source, on_error=errors.append) for source in (reference, aligned))
    for source, recordings in ((reference, expected), (aligned, found)):
        if not any(own.has("words", "phones") for own in recordings.values()):
            raise errors[0] if errors else UsageError("no timed labels, or no tier named words or phones", source)
    if Path(reference).is_file() and Path(aligned).is_file() and len(expected) == len(found) == 1:
        found = dict(zip(expected, found.values(), strict=True))
    expected, notes = gold_labels(expected)
    expected, found = _at_rate_of(found, expected), _at_rate_of(expected, found)
    if not all(own.rate_known for own in (*expected.values(), *found.values())):
        notes.append("some TIMIT labels have no audio beside them to give their rate, so they are read at 16 kHz")
    tiers = [{name: own.tiers for name, own in side.items()} for side in (expected, found)]
    return compare(*tiers)._replace(errors=errors, notes=notes)


def _at_rate_of(others: Mapping[str, Labels], labels: dict[str, Labels]) -> dict[str, Labels]:
    """Samples at an unknown rate are counted at the one that makes their speech end when the other side's does."""
    unknown = [name for name, own in labels.items() if not own.rate_known]
    pairs = [(labels[name], others[other]) for name, other in match_names(unknown, others).items()]
    ratios = [own.speech_end / other.speech_end for own, other in pairs if other.rate_known and other.speech_end]
    if not ratios:
        return labels
    rate = nearest_rate(TIMIT_RATE * median(ratios))
    return labels | {name: labels[name].at_rate(rate) for name in unknown}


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
    sounds = [sounds_of({phone.label for pair in tiers["phones"] for phone in pair[side]}) for side in (0, 1)]
    phones = [(phone_segments(ours, sounds[0]), phone_segments(theirs, sounds[1])) for ours, theirs in tiers["phones"]]
    words = [(word_segments(ours), word_segments(theirs)) for ours, theirs in tiers["words"]]
    manners = {sound: group for side in sounds for sound in side.values() if (group := manner(sound))}
    phone_shifts, phones_paired = _shifts(phones, manners)
    scored = {"phones": (phone_shifts, phones_paired), "words": _shifts(words, None)}
    figures = {kind: _overall(shifts, paired) for kind, (shifts, paired) in scored.items() if shifts}
    if not figures:
        raise LexalignError("nothing to compare: the two sides share no words tier or phones tier with like labels")
    commonest_first = sorted(phone_shifts, key=lambda name: -len(phone_shifts[name]))
    classes = {name: _figures(phone_shifts[name]) for name in commonest_first}
    return Evaluation(figures, classes, [name for name in reference if name not in partner], [], [])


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


def _overall(shifts: Mapping[str, list[float]], paired: float) -> Figures:
    figures = _figures([shift for group in shifts.values() for shift in group])
    return {"boundaries": figures["boundaries"], "paired": round(paired, 1)} | figures


def _figures(shifts: list[float]) -> Figures:
    sizes = [round(abs(shift), 3) for shift in shifts]
    figures = {"boundaries": len(sizes), "mean_ms": fmean(sizes), "median_ms": median(sizes), "bias_ms": median(shifts)}
    figures |= {f"within_{limit}": 100 * sum(size <= limit for size in sizes) / len(sizes) for limit in TOLERANCES}
    return {name: round(value, 1) + 0 for name, value in figures.items()}  # + 0: no "-0.0"
