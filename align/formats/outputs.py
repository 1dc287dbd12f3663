"""The output formats, and the files that a recording has in each."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from align.alignment import Alignment
from align.formats import columns, nist, subtitles, timit
from align.formats.htk import labels as htk_labels
from align.formats.json_format import format_json
from align.formats.textgrid import format_textgrid
from align.formats.tiers import AlignedRecording, OutputOptions, as_tiers
from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_text
from phonesets.outputs import check_output

Formatter = Callable[[AlignedRecording, OutputOptions], str]

# For each format, the suffixes of its files and what gives each one's text.
FORMATS: dict[str, dict[str, Formatter]] = {
    "textgrid": {".TextGrid": lambda recording, _: format_textgrid(as_tiers(recording), recording.duration)},
    "json": {".json": lambda recording, _: format_json(recording)},
    "csv": {".csv": lambda recording, _: columns.format_csv(recording)},
    "ctm": {".ctm": lambda recording, _: nist.format_ctm(recording)},
    "timit": {
        ".phn": lambda recording, _: timit.format_phn(recording),
        ".wrd": lambda recording, _: timit.format_wrd(recording),
    },
    "srt": {".srt": lambda recording, _: subtitles.format_srt(recording)},
    "vtt": {".vtt": lambda recording, _: subtitles.format_vtt(recording)},
    "durations": {".dur": columns.format_durations},
    "lab": {".lab": htk_labels.format_lab},
    "mlf": {},
}


class CorpusFormat(NamedTuple):
    """A format whose files are for the whole corpus."""

    part: Formatter  # one recording's share
    files: Callable[[Mapping[str, str]], dict[str, str]]  # their texts by relative path, from the parts by name


CORPUS_FORMATS = {"mlf": CorpusFormat(htk_labels.format_lab, htk_labels.corpus_files)}


def check_formats(formats: Iterable[str], options: OutputOptions | None = None) -> tuple[str, ...]:
    """The names as `FORMATS` has them, once each. They may come in any case, or several to a string with commas."""
    names = tuple(dict.fromkeys(name.strip().lower() for listed in formats for name in listed.split(",")))
    if unknown := [name for name in names if name not in FORMATS]:
        raise UsageError(f"unknown output format {unknown[0]!r}; choose from {', '.join(FORMATS)}")
    if options and (options.hop < 1 or (options.rate is not None and options.rate < 1)):
        raise UsageError("the hop and its sample rate must be at least 1")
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


def save_alignment(alignment: Alignment, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    """In the format that the suffix names. Samples, where a format counts them, are those of 16 kHz."""
    path, formatters = Path(path), {suffix: own for files in FORMATS.values() for suffix, own in files.items()}
    formatter = next((own for suffix, own in formatters.items() if suffix.lower() == path.suffix.lower()), None)
    if formatter is None:
        raise UsageError(f"the suffix must name a format: {', '.join(formatters)}", path)
    check_output(path, lambda _: path.suffix.lower() != ".lab", overwrite=overwrite)  # that may be a transcript
    recording = AlignedRecording(PurePosixPath(path.stem), alignment.duration, 16000, {"": alignment})
    write_text(path, formatter(recording, OutputOptions()))
