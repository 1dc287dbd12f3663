"""Segments as RTTM and as TextGrids."""

from os import PathLike
from pathlib import Path

from align.applications.listening.corpus import Findings
from align.applications.segmenting import SPEECH
from align.formats.rttm import Record, format_rttm
from align.formats.textgrid import format_textgrid
from align.formats.tiers import Interval
from phonesets.errors import LexalignError
from phonesets.files import write_text


def as_rttm(findings: Findings[Interval]) -> str:
    records, ids = [], findings.ids()
    for name, segments in findings.found.items():
        for label in sorted({own.label for own in segments}) or [SPEECH]:
            kind = "unknown" if label == SPEECH else f"adult_{label}"
            records.append(Record("SPKR-INFO", ids[name], subtype=kind, speaker=label))
        records += [Record("SPEAKER", ids[name], "1", at, end - at, speaker=label) for label, at, end in segments]
    return format_rttm(records)


def write_textgrids(findings: Findings[Interval], out: str | PathLike[str]) -> list[LexalignError]:
    """Returns what went wrong. A file with other contents, such as a transcript or corrections, is never replaced."""
    failures = []
    for name, segments in findings.found.items():
        path, text = Path(out, f"{name}.TextGrid"), format_textgrid({SPEECH: segments}, findings.durations[name])
        try:
            if not path.exists():
                write_text(path, text)
            elif not path.is_file() or path.read_bytes() != text.encode():
                raise LexalignError("kept as it is; remove it, or give --out a new folder", path)
        except LexalignError as error:
            failures.append(error)
    return failures
