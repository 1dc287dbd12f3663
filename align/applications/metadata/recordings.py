"""Annotating whole recordings, as RTTM or as extra tiers."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from align.applications.metadata.rules import GAP, Metadata, annotate
from align.applications.metadata.word_lists import WordLists
from align.applications.rttm import Record
from align.labels.nist import numbered_lines
from align.labels.textgrids import format_textgrid
from align.labels.tiers import Interval, Tiers, split_tier_name, tier_name
from phonesets.errors import LexalignError
from phonesets.files import write_text

_CHANNELS = {"A": "1", "B": "2", "1": "1", "2": "2"}


def annotate_tiers(tiers: Tiers, lists: WordLists, *, gap: float = GAP, context: bool = True) -> dict[str, Metadata]:
    """The metadata of each speaker who has a words tier."""
    named = ((*split_tier_name(name), words) for name, words in tiers.items())
    return {
        speaker: annotate(words, lists, gap=gap, context=context) for speaker, kind, words in named if kind == "words"
    }


def ctm_channels(text: str) -> dict[str, str]:
    """Each recording's channel, which tiers keep only if there are several."""
    rows = (line.split() for _, line in numbered_lines(text))
    return {fields[0]: fields[1].upper() for fields in rows if len(fields) > 4}


def as_records(name: str, speakers: Mapping[str, Metadata], channel: str = "1") -> Iterator[Record]:
    """Speakers named A, B, 1 or 2 are the channels of a CTM."""
    for speaker, metadata in speakers.items():
        base = Record("SPKR-INFO", name, _CHANNELS.get(speaker or channel, "1"), speaker=speaker or "speaker")
        pauses = {filler.start for filler in metadata.fillers if filler.label == "filled_pause"}
        timed = [
            *(_record(base, "SPEAKER", unit, None) for unit in metadata.units),
            *(_record(base, "SU", unit, unit.label) for unit in metadata.units),
            *(_record(base, "EDIT", edit, edit.label) for edit in metadata.edits),
            *(_record(base, "FILLER", filler, filler.label) for filler in metadata.fillers),
            *(
                _record(base, "LEXEME", word, "fp" if word.start in pauses else "lex")._replace(text=word.label)
                for word in metadata.words
            ),
        ]
        yield base._replace(subtype="unknown")
        yield from sorted([*_interruptions(base, metadata), *timed], key=lambda record: record.start or 0)


def _record(base: Record, kind: str, interval: Interval, subtype: str | None) -> Record:
    start, end = round(interval.start, 3), round(interval.end, 3)  # first, so that neighbours still meet in print
    return base._replace(type=kind, start=start, duration=end - start, subtype=subtype)


def _interruptions(base: Record, metadata: Metadata) -> Iterator[Record]:
    """RTTM wants an interruption point after each edit and before each filler."""
    edits, fillers = {round(e.end, 3) for e in metadata.edits}, {round(f.start, 3) for f in metadata.fillers}
    for time in edits | fillers:
        subtype = "&".join(kind for kind, times in (("edit", edits), ("filler", fillers)) if time in times)
        yield base._replace(type="IP", start=time, subtype=subtype)


def write_annotated(name: str, tiers: Tiers, speakers: Mapping[str, Metadata], out: Path) -> None:
    """Write OUT/NAME.TextGrid: the tiers, then each speaker's `fillers`, `edits` and `units`."""
    path = out / f"{name}.TextGrid"
    if not path.resolve().is_relative_to(out.resolve()):
        raise LexalignError(f"the recording name {name!r} leads out of the folder", out)
    added = {
        tier_name(who, kind): getattr(found, kind) for who, found in speakers.items() for kind in found._fields[1:]
    }
    ordered = {tier: _without_overlap(intervals) for tier, intervals in (tiers | added).items()}
    end = max((intervals[-1].end for intervals in ordered.values() if intervals), default=1)
    write_text(path, format_textgrid(ordered, end))


def _without_overlap(intervals: list[Interval]) -> list[Interval]:
    """Recognisers' words may overlap, or take no time; a TextGrid's may not."""
    kept, time = [], 0.0
    for label, start, end in intervals:
        if end > max(start, time):
            kept.append(Interval(label, max(start, time), end))
            time = end
    return kept
