"""Pages for a recording or a corpus, from a fresh alignment or from labels."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from align.alignment import Alignment, Phone, Word
from align.audio.samples import audio_info
from align.corpus.discovery import find_recordings
from align.corpus.labels import find_labels
from align.corpus.names import match_names
from align.corpus.recordings import Recording
from align.formats.json_format import parse_json
from align.formats.tiers import Interval, Tiers, split_tier_name
from align.jobs.alignment import Aligned, align_recordings
from align.jobs.settings import Settings
from align.review.page import alignment_page, check_length
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text
from phonesets.pauses import is_pause

AnyPath = str | PathLike[str]


class _Shown(NamedTuple):
    speakers: dict[str, Alignment]
    scored: bool  # whether their confidences mean anything


Found = _Shown | LexalignError


def write_pages(
    corpus: AnyPath, out: AnyPath, *, labels: AnyPath | None = None, **options: Any
) -> tuple[list[Path], list[LexalignError]]:
    """Write `out/NAME.html` for each recording, or `out` itself if it ends in .html. Returns them, and the failures.

    Without `labels`, the recordings are aligned first, with the options of `align_corpus`.
    """
    out, recordings = Path(out), find_recordings(corpus)
    single = out.suffix.lower() in (".html", ".htm")
    if single and len(recordings) > 1:
        raise UsageError(f"there are {len(recordings)} recordings, each with a page of its own: name a folder", out)
    if len(recordings) == 1:
        check_length(audio_info(recordings[0].audio).duration, recordings[0].audio)
    found = _labelled(recordings, Path(labels)) if labels else _aligned(recordings, options)
    pages, failures = [], []
    for recording, own in zip(recordings, found, strict=True):
        path = out if single else out / f"{recording.name}.html"
        try:
            if isinstance(own, LexalignError):
                raise own
            alignment_page(own.speakers, recording.audio, title=recording.file, scored=own.scored).save(path)
            pages.append(path)
        except LexalignError as error:
            failures.append(error)
    return pages, failures


def _aligned(recordings: Sequence[Recording], options: dict[str, Any]) -> list[Found]:
    where = {name: options.pop(name, None) for name in ("jobs", "scheduler", "progress")}
    found = dict(align_recordings([(own, _shown) for own in recordings], Settings.of(**options), **where))
    return [found[own] for own in recordings]


def _shown(aligned: Aligned) -> _Shown:
    return _Shown(aligned.result.tiers, scored=True)


def _labelled(recordings: Sequence[Recording], source: Path) -> Iterator[Found]:
    errors: list[LexalignError] = []
    labels = find_labels(source, on_error=errors.append)
    partners = match_names([str(own.name) for own in recordings], labels)
    if len(recordings) == len(labels) == 1 and source.is_file():
        partners = {str(recordings[0].name): next(iter(labels))}
    for own in recordings:
        if (name := partners.get(str(own.name))) is None:
            faulty = (error for error in errors if source.is_file() or Path(error.path or "").stem == own.name.name)
            yield next(faulty, LexalignError(f"{source} has no timed labels for it", own.file))
        else:
            yield _with_confidence(source if source.is_file() else source / f"{name}.json", labels[name])


def _with_confidence(json: Path, tiers: Tiers) -> _Shown:
    """Our JSON has confidences, but they say nothing of labels that have been corrected since."""
    with suppress(LexalignError):
        if json.suffix.lower() == ".json" and list(find_labels(json).values()) == [tiers]:
            return _Shown(parse_json(read_text(json)).tiers, scored=True)
    by_speaker: dict[str, Tiers] = {}
    for name, intervals in tiers.items():
        speaker, kind = split_tier_name(name)
        by_speaker.setdefault(speaker, {})[kind or "words"] = [
            own for own in intervals if not is_pause(own.label, among_words=True)
        ]
    speakers = {name: _alignment(own.get("words", []), own.get("phones", [])) for name, own in by_speaker.items()}
    return _Shown(speakers, scored=False)


def _alignment(words: list[Interval], phones: list[Interval]) -> Alignment:
    """Each phone goes with the last word that starts before its middle. With no words, the phones stand in."""
    words = words or phones
    starts, owned = [word.start for word in words], [list[Phone]() for _ in words]
    for phone in phones:
        owned[max(0, bisect_right(starts, (phone.start + phone.end) / 2) - 1)].append(Phone(*phone))
    return Alignment(tuple(Word(*word, 1.0, tuple(own)) for word, own in zip(words, owned, strict=True)), 0.0)
