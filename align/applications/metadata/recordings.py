"""Annotating whole recordings, as RTTM or as extra tiers."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from align.applications.metadata.rules import GAP, Metadata, annotate
from align.applications.metadata.word_lists import WordLists, load_lists
from align.applications.references import label_files
from align.applications.textgrids import write_grids
from align.corpus.labels import find_labels
from align.formats.nist import ctm_rows, parse_ctm
from align.formats.rttm import Record, format_rttm
from align.formats.tiers import Interval, Tiers, split_tier_name, tier_name
from phonesets.errors import LexalignError
from phonesets.files import read_text

_CHANNELS = {"A": "1", "B": "2", "1": "1", "2": "2"}


class Annotations(NamedTuple):
    """By recording, in order."""

    found: dict[str, dict[str, Metadata]]  # and then by speaker
    tiers: dict[str, Tiers]  # as they were read
    channels: dict[str, str]  # of those from a CTM
    failures: list[LexalignError]
    sources: Sequence[Path] = ()  # the files that were read, which no output may replace
    tags: Mapping[str, Mapping[str, list[Interval]]] = {}  # by recording and speaker: each unit's, from location tracks

    def with_tracks(self, path: str | PathLike[str]) -> Annotations:
        """With each unit tagged by how its speaker moves and turns, and by who is near."""
        from align.applications.tracks import read_tracks, tag_recordings

        units = {
            name: {speaker: own.units for speaker, own in speakers.items()} for name, speakers in self.found.items()
        }
        tags, failures = tag_recordings(units, read_tracks(path))
        return self._replace(tags=tags, failures=self.failures + failures, sources=[*self.sources, Path(path)])

    def as_rttm(self) -> str:
        return "".join(
            format_rttm(_records(name, speakers, self.channels.get(name, "1"), self.tags.get(name, {})))
            for name, speakers in self.found.items()
        )

    def write_textgrids(self, out: str | PathLike[str], *, overwrite: bool = False) -> list[LexalignError]:
        """Write OUT/NAME.TextGrid: the tiers, then each speaker's `fillers`, `edits` and `units`. Returns failures."""
        grids = {
            name: _textgrid(self.tiers[name], speakers, self.tags.get(name, {}))
            for name, speakers in self.found.items()
        }
        return write_grids(grids, out, self.sources, overwrite)


def annotate_labels(
    source: str | PathLike[str], lists: WordLists | None = None, *, gap: float = GAP, context: bool = True
) -> Annotations:
    """Annotate the words in a file or a folder of timed labels. A bad file fails alone."""
    source, failures = Path(source), list[LexalignError]()
    recordings = find_labels(source, on_error=failures.append)
    if not recordings and not failures:
        raise LexalignError("no timed words", source)
    channels = _ctm_channels(read_text(source)) if recordings and source.suffix.lower() == ".ctm" else {}
    found, lacking = _annotated(recordings, lists, gap, context)
    return Annotations(found, recordings, channels, failures + lacking, label_files(source))


def annotate_ctm(text: str, lists: WordLists | None = None, *, gap: float = GAP, context: bool = True) -> Annotations:
    if not (recordings := parse_ctm(text)):
        raise LexalignError("no timed words")
    found, lacking = _annotated(recordings, lists, gap, context)
    return Annotations(found, recordings, _ctm_channels(text), lacking)


def _annotated(
    recordings: Mapping[str, Tiers], lists: WordLists | None, gap: float, context: bool
) -> tuple[dict[str, dict[str, Metadata]], list[LexalignError]]:
    """The metadata of each speaker who has a words tier, and an error for each recording that has none."""
    lists, found = lists or load_lists(), dict[str, dict[str, Metadata]]()
    for name, tiers in recordings.items():
        for tier, words in tiers.items():
            speaker, kind = split_tier_name(tier)
            if kind == "words":
                found.setdefault(name, {})[speaker] = annotate(words, lists, gap=gap, context=context)
    return found, [LexalignError(f"{name} has no tier named words") for name in recordings if name not in found]


def _ctm_channels(text: str) -> dict[str, str]:
    """Each recording's channel, which tiers keep only if there are several."""
    return {row.name: row.channel for row in ctm_rows(text)}


def _records(
    name: str, speakers: Mapping[str, Metadata], channel: str, tags: Mapping[str, list[Interval]]
) -> Iterator[Record]:
    """Speakers named A, B, 1 or 2 are the channels of a CTM."""
    for speaker, metadata in speakers.items():
        base = Record("SPKR-INFO", name, _CHANNELS.get(speaker or channel, "1"), speaker=speaker or "speaker")
        pauses = {filler.start for filler in metadata.fillers if filler.label == "filled_pause"}
        tagged = {own[1:]: ",".join(own.label.split()) for own in tags.get(speaker, ())}
        timed = [
            *(_record(base, "SPEAKER", unit, None)._replace(text=tagged.get(unit[1:])) for unit in metadata.units),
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


def _textgrid(
    tiers: Tiers, speakers: Mapping[str, Metadata], tags: Mapping[str, list[Interval]]
) -> tuple[Tiers, float]:
    added = {
        tier_name(speaker, kind): getattr(metadata, kind)
        for speaker, metadata in speakers.items()
        for kind in ("fillers", "edits", "units")
    }
    added |= {tier_name(speaker, "tags"): own for speaker, own in tags.items()}
    ordered = {tier: _without_overlap(intervals) for tier, intervals in (tiers | added).items()}
    end = max((intervals[-1].end for intervals in ordered.values() if intervals), default=1)
    return ordered, end


def _without_overlap(intervals: list[Interval]) -> list[Interval]:
    """Recognisers' words may overlap, or take no time; a TextGrid's may not."""
    kept, time = [], 0.0
    for label, start, end in intervals:
        if end > max(start, time):
            kept.append(Interval(label, max(start, time), end))
            time = end
    return kept
