"""The output formats, and the files that a recording has in each."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from align.alignment import Alignment
from align.formats import columns, cues, extra_tiers, nist, subtitles, timit, tokens
from align.formats.htk import labels as htk_labels
from align.formats.json_format import FORMAT, format_json
from align.formats.limits import check_size
from align.formats.textgrid import format_textgrid
from align.formats.tiers import AlignedRecording, OutputOptions, as_tiers
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text, write_bytes
from phonesets.outputs import check_output

Formatter = Callable[[AlignedRecording, OutputOptions], str]


def _format_textgrid(recording: AlignedRecording, options: OutputOptions) -> str:
    others = extra_tiers.extra_tiers(recording, options.tiers) if options.tiers else ()
    return format_textgrid(as_tiers(recording), recording.duration, others)


# For each format, the suffixes of its files and what gives each one's text.
FORMATS: dict[str, dict[str, Formatter]] = {
    "textgrid": {".TextGrid": _format_textgrid},
    "json": {".json": lambda recording, _: format_json(recording)},
    "csv": {".csv": lambda recording, _: columns.format_csv(recording)},
    "ctm": {".ctm": lambda recording, _: nist.format_ctm(recording)},
    "timit": {
        ".phn": lambda recording, _: timit.format_phn(recording),
        ".wrd": lambda recording, _: timit.format_wrd(recording),
    },
    "srt": {".srt": subtitles.format_srt},
    "vtt": {".vtt": subtitles.format_vtt},
    "ass": {".ass": subtitles.format_ass},
    "durations": {".dur": columns.format_durations},
    "lab": {".lab": htk_labels.format_lab},
    "mlf": {},
    "tokens": {},
}
# How a file of each kind starts. A TextGrid or `.lab` with other contents may well be a transcript.
_OPENINGS = {
    ".TextGrid": r'(?s)File type = "ooTextFile".*?name = "(?:[^"]* - )?words"',
    ".json": rf'\{{\s*"format": "{FORMAT}"',
    ".csv": ",".join(columns.CSV_HEADER),
    ".ctm": r"(?:;;.*\n)*\S+\s+\S+\s+[\d.]+\s+[\d.]+\s+\S",
    **dict.fromkeys((".phn", ".wrd", ".lab"), r"\d+ \d+ \S+(?: \S+){0,4}\n(?:\d+ \d+ |$)"),
    ".srt": r"\d+\n[\d:,]+ --> ",
    ".vtt": "WEBVTT",
    ".ass": r"\[Script Info\]",
    ".dur": "phone\tframes",
}


class CorpusFormat(NamedTuple):
    """A format whose files are for the whole corpus."""

    part: Formatter  # one recording's share
    files: Callable[[Mapping[str, str]], dict[str, str]]  # their texts by relative path, from the parts by name


CORPUS_FORMATS = {
    "mlf": CorpusFormat(htk_labels.format_lab, htk_labels.corpus_files),
    "tokens": CorpusFormat(tokens.format_tokens, tokens.corpus_files),
}


def check_formats(formats: Iterable[str]) -> tuple[str, ...]:
    return _chosen(formats, FORMATS, "output format")


def check_options(options: OutputOptions, formats: Collection[str]) -> OutputOptions:
    """The same options, with their names as we have them."""
    if options.hop < 1 or (options.rate is not None and options.rate < 1):
        raise UsageError("the hop and its sample rate must be at least 1")
    tiers = _chosen(options.tiers, ("words", "phones", *extra_tiers.NAMES), "tier")
    tiers = tuple(name for name in tiers if name in extra_tiers.NAMES)
    if (kind := options.cues.lower()) not in cues.KINDS:
        raise UsageError(f"unknown kind of cues {options.cues!r}; choose from {', '.join(cues.KINDS)}")
    if tiers and "textgrid" not in formats:
        raise UsageError("tiers are added to TextGrids, so the formats must include textgrid")
    if kind != "own" and not {"srt", "vtt", "ass"} & {*formats}:
        raise UsageError("cues are for subtitles, so the formats must include srt, vtt or ass")
    return options._replace(tiers=tiers, cues=kind)


def _chosen(given: Iterable[str], known: Collection[str], what: str) -> tuple[str, ...]:
    """The names once each. They may come in any case, or several to a string with commas."""
    listed = ",".join([given] if isinstance(given, str) else given)
    names = tuple(dict.fromkeys(filter(None, (name.strip().lower() for name in listed.split(",")))))
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"unknown {what} {unknown[0]!r}; choose from {', '.join(known)}")
    return names


def _files(name: PurePosixPath, out_folder: Path, formats: Iterable[str]) -> dict[Path, Formatter]:
    if name.is_absolute() or ".." in name.parts or not name.name:
        raise LexalignError(f"the output name {str(name)!r} leads outside the output folder")
    chosen = [FORMATS[format_name] for format_name in check_formats(formats)]
    return {out_folder / f"{name}{suffix}": formatter for files in chosen for suffix, formatter in files.items()}


def output_paths(name: PurePosixPath, out_folder: Path, formats: Iterable[str]) -> list[Path]:
    """The files that `render_outputs` will give for a recording of this name."""
    return list(_files(name, out_folder, formats))


def render_outputs(
    recording: AlignedRecording, out_folder: Path, formats: Iterable[str], options: OutputOptions | None = None
) -> dict[Path, bytes]:
    """The contents of each file, with nothing written."""
    return {
        path: formatter(recording, options or OutputOptions()).encode(errors="replace")
        for path, formatter in _files(recording.name, out_folder, formats).items()
    }


def save_alignment(
    alignment: Alignment,
    path: str | PathLike[str],
    *,
    tiers: Iterable[str] = (),
    cues: str = "own",
    rate: int = 16_000,
    overwrite: bool = False,
) -> None:
    """In the format that the suffix names. Samples, where a format counts them, are at `rate`."""
    path, names = Path(path), {suffix: name for name, files in FORMATS.items() for suffix in files}
    if not (suffix := next((own for own in names if own.lower() == path.suffix.lower()), None)):
        raise UsageError(f"the suffix must name a format: {', '.join(names)}", path)
    options = check_options(OutputOptions(rate=rate, tiers=tiers, cues=cues), [names[suffix]])  # type: ignore[arg-type]
    check_output(path, lambda old: re.match(_OPENINGS[suffix], read_text(check_size(old))[:2000]), overwrite=overwrite)
    recording = AlignedRecording(PurePosixPath(path.stem), alignment.duration, rate, {"": alignment})
    write_bytes(path, FORMATS[names[suffix]][suffix](recording, options).encode(errors="replace"))
