"""Segments as RTTM and as TextGrids."""

from collections.abc import Iterable
from os import PathLike

from align.applications.decoding.corpus import Findings
from align.applications.segmenting import FEMALE, MALE, SPEECH
from align.applications.textgrids import write_grids
from align.formats.rttm import Record, format_rttm
from align.formats.tiers import Interval
from phonesets.errors import LexalignError


def as_rttm(findings: Findings[Interval]) -> str:
    records, ids = [], findings.ids()
    for name, segments in findings.found.items():
        for label in sorted({own.label for own in segments}) or [SPEECH]:
            kind = f"adult_{label}" if label in (MALE, FEMALE) else "unknown"
            records.append(Record("SPKR-INFO", ids[name], subtype=kind, speaker=label))
        records += [Record("SPEAKER", ids[name], "1", at, end - at, speaker=label) for label, at, end in segments]
    return format_rttm(records)


def write_textgrids(
    findings: Findings[Interval],
    out: str | PathLike[str],
    *,
    inputs: Iterable[str | PathLike[str]] = (),
    overwrite: bool = False,
) -> list[LexalignError]:
    """Returns what went wrong. Neither the corpus's files nor other `inputs` are ever replaced."""
    grids = {name: ({SPEECH: segments}, findings.durations[name]) for name, segments in findings.found.items()}
    return write_grids(grids, out, [*findings.sources, *inputs], overwrite)
