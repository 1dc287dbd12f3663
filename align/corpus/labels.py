"""Timed labels from files. A tier holds its labelled intervals: empty ones are left out, `sil` and `h#` are not."""

import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from align.corpus.files import is_audio, walk
from align.formats.htk import labels as htk_labels
from align.formats.json_format import FORMAT, parse_json
from align.formats.nist import parse_ctm
from align.formats.textgrid import parse_textgrid
from align.formats.tiers import Interval, Tiers, as_tiers, split_tier_name, tier_name
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text

__all__ = ["Interval", "find_labels", "read_ctm", "read_labels", "read_mlf"]

TIMIT_RATE = 16_000
# Where several files give a recording the same tier, the earliest here wins: it is the likeliest to be corrected.
_SUFFIXES = (".textgrid", ".phn", ".wrd", ".json", ".lab", ".rec", ".mlf", ".ctm")
_SAMPLES = re.compile(r"\s*(\d{1,15})\s+(\d{1,15})\s+(\S.*?)\s*")


def read_labels(path: str | PathLike[str], *, sample_rate: int | None = None) -> Tiers:
    """One recording's tiers. TIMIT's files count samples: at `sample_rate`, or that of the audio beside them."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix == ".textgrid":
        try:
            return parse_textgrid(path.read_bytes(), path)
        except OSError as error:
            raise LexalignError(error.strerror or str(error), path) from None
    if suffix in (".phn", ".wrd"):
        return {"phones" if suffix == ".phn" else "words": _read_timit(path, sample_rate or _rate_beside(path))}
    if suffix == ".json":
        return as_tiers(parse_json(read_text(path), path))
    if suffix in (".lab", ".rec"):
        if (rows := htk_labels.parse_lab(read_text(path), path)) is None:
            raise LexalignError("this is a transcript, with no times", path)
        return htk_labels.rows_to_tiers(rows)
    if suffix in (".mlf", ".ctm"):
        recordings = read_mlf(path) if suffix == ".mlf" else read_ctm(path)
        if len(recordings) > 1:
            raise LexalignError(f"it holds {len(recordings)} recordings, where one is expected", path)
        return next(iter(recordings.values()), {})
    raise LexalignError(f"not a known kind of label file; expected one of {', '.join(_SUFFIXES)}", path)


def read_mlf(path: Path) -> dict[str, Tiers]:
    """The tiers of each entry that has times."""
    recordings: dict[str, Tiers] = {}
    for name, line, rows in htk_labels.parse_mlf(read_text(path), path):
        if isinstance(rows, LexalignError):
            raise rows
        if (tiers := htk_labels.rows_to_tiers(rows)) and recordings.setdefault(name, tiers) != tiers:
            raise LexalignError(f"a second, different entry is named {name}", path, line)
    return recordings


def read_ctm(path: Path) -> dict[str, Tiers]:
    """The tiers of each recording. The labels are words, unless the file has a name such as `phones.ctm`."""
    phones = re.search(r"(?<![a-z])phone(me)?s?(?![a-z])", path.stem.lower())
    return parse_ctm(read_text(path), path, "phones" if phones else "words")


def find_labels(
    source: str | PathLike[str],
    *,
    sample_rate: int | None = None,
    on_error: Callable[[LexalignError], object] | None = None,
) -> dict[str, Tiers]:
    """The timed labels in a folder or a file, by recording: its relative path without a suffix, or its entry's name.

    Tiers that aligners call `word`, `ORT`, `MAU` and so on become `words` and `phones`, behind `SPEAKER - ` if there
    are several speakers. Transcripts are passed over. A bad file raises, or is given to `on_error`.
    """
    source = Path(source)
    if not source.exists():
        raise UsageError("no such file or folder", source)
    files, audio = [(source.stem, source)], {}
    if source.is_dir():
        found = [(file.stem, file) for file in walk(source)]
        audio = {stem: file.path for stem, file in found if is_audio(file.suffix)}
        chosen = [(_SUFFIXES.index(file.suffix), stem, file.path) for stem, file in found if file.suffix in _SUFFIXES]
        files = [(stem, Path(path)) for _, stem, path in sorted(chosen)]
    recordings: dict[str, Tiers] = {}
    for stem, path in files:
        try:
            if path == source:
                listed = _read_any(stem, path, sample_rate, strict=True)
            elif path.suffix.lower() in (".phn", ".wrd"):
                rate = sample_rate or (_rate(Path(audio[stem])) if stem in audio else TIMIT_RATE)
                listed = {stem: read_labels(path, sample_rate=rate)}
            elif path.suffix.lower() == ".json" and stem in recordings:
                continue
            else:
                listed = _read_any(stem, path, sample_rate, strict=False)
        except LexalignError as error:
            if on_error is None:
                raise
            on_error(error)
            continue
        for name, tiers in listed.items():
            known = recordings.setdefault(name, {})
            kinds = {split_tier_name(tier)[1] for tier in known} - {""}
            known.update(item for item in _usual_names(tiers).items() if split_tier_name(item[0])[1] not in kinds)
    return dict(sorted(recordings.items()))


def _read_any(stem: str, path: Path, sample_rate: int | None, strict: bool) -> dict[str, Tiers]:
    suffix = path.suffix.lower()
    if suffix in (".mlf", ".ctm"):
        listed = read_mlf(path) if suffix == ".mlf" else read_ctm(path)
        own = [name.rpartition("/")[2].replace(" ", "_") for name in listed] == [path.stem.replace(" ", "_")]
        return {stem: next(iter(listed.values()))} if own else listed
    if not strict and suffix == ".json" and FORMAT not in read_text(path)[:200]:
        return {}
    if not strict and suffix in (".lab", ".rec"):
        rows = htk_labels.parse_lab(read_text(path), path)
        return {stem: htk_labels.rows_to_tiers(rows)} if rows else {}
    return {stem: read_labels(path, sample_rate=sample_rate)}


def _usual_names(tiers: Tiers) -> Tiers:
    parts = {name: split_tier_name(name) for name in tiers}
    speakers = {speaker for speaker, kind in parts.values() if kind}
    renamed: Tiers = {}
    for name, (speaker, kind) in parts.items():
        usual = tier_name(speaker if len(speakers) > 1 else "", kind) if kind else name
        renamed[name if usual in renamed or usual in tiers else usual] = tiers[name]
    return renamed


def _read_timit(path: Path, rate: int) -> list[Interval]:
    intervals = []
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    for index, (number, line) in enumerate(lines):
        match = _SAMPLES.fullmatch(line)
        if match and int(match[1]) <= int(match[2]):
            intervals.append(Interval(match[3], int(match[1]) / rate, int(match[2]) / rate))
        elif index or len(lines) == 1 or line.lstrip()[0].isdigit():  # otherwise a title
            raise LexalignError(f"expected `first-sample last-sample label`, found {line[:60]!r}", path, number)
    return intervals


def _rate_beside(path: Path) -> int:
    beside = (path.with_suffix(case) for s in (".wav", ".sph", ".wv1", ".flac") for case in (s, s.upper()))
    return next((_rate(audio) for audio in beside if audio.is_file()), TIMIT_RATE)


def _rate(audio: Path) -> int:
    from align.audio.samples import audio_info

    return audio_info(audio).rate
