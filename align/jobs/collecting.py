"""The outputs that belong to a whole corpus. Users correct them, so they are spared like any edited output."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from align.corpus.recordings import Recording
from align.formats.htk.htk_output import corpus_files
from align.jobs.ledger import Ledger
from align.jobs.report import Outcome
from phonesets.errors import UsageError

REPORT = "report.tsv"
GUESSES = "guessed.dict"


def refuse_to_replace(inputs: Sequence[Path], out: Path, formats: Sequence[str]) -> None:
    for name in (REPORT, *(corpus_files({}) if "mlf" in formats else ())):
        if _is_among(out / name, (path for path in inputs if path.name == Path(name).name)):
            raise UsageError("an output would replace this input; choose another output folder", out / name)


def write_guesses(
    outcomes: Sequence[Outcome], ledger: Ledger, dictionaries: Sequence[Path]
) -> tuple[Path | None, list[Path]]:
    """Returns the file if it now holds any guesses; and what was spared."""
    path, lines = ledger.out / GUESSES, sorted({line for outcome in outcomes for line in outcome.guesses})
    if _is_among(path, dictionaries):  # corrected, and passed back
        path = path.with_stem("guessed-more")
    if _is_among(path, dictionaries) or not (lines or path.exists()):
        return None, []
    spared = _write(ledger, path, "".join(f"{line}\n" for line in lines))
    return path if lines and not spared else None, spared


def write_master_labels(outcomes: Sequence[Outcome], ledger: Ledger) -> list[Path]:
    """HTK's files. Returns what was spared."""
    files = corpus_files({outcome.entry[0]: outcome.entry[1] for outcome in outcomes if outcome.entry})
    return [spared for name, text in files.items() for spared in _write(ledger, ledger.out / name, text)]


def _write(ledger: Ledger, path: Path, text: str) -> list[Path]:
    plan = ledger.plan(Recording(PurePosixPath(path.name), path.name, Path()), "", [path])
    receipt = plan.write({path: text.encode(errors="replace")})
    ledger.record(receipt._replace(entry={}), None)
    return list(receipt.kept)


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)
