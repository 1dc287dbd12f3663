"""`lexalign align`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from align.cli import console, options

if TYPE_CHECKING:
    from align.jobs.folder import Addition
    from align.jobs.report import Report


_FORMATS = "textgrid (the default), json, csv, tokens, ctm, timit, srt, vtt, ass, durations, lab, mlf."
_CUES = "Subtitles keep the transcript's own cues, if it has any; or get one for each line; or are cut anew."
_SPEAKERS = "Give each voice its own tiers, where the transcript names none. Without N, their number is found."
_NOTICEABLE = 0.5  # seconds of offset


@click.command(cls=options.SpeakersCommand)
@options.corpus
@click.argument("out", type=options.PATH, help="The folder for the alignments and report.tsv.")
@click.option("--format", "formats", multiple=True, help=_FORMATS)
@click.option("--tiers", multiple=True, help="Add to each TextGrid: syllables, utterances, confidence, input.")
@click.option("--cues", default="own", metavar="own|lines|new", help=_CUES)
@options.speakers(_SPEAKERS)
@options.model
@options.lexicons
@options.accent
@options.language
@options.g2p
@options.phones
@options.keywords
@options.phonetic
@options.strict
@click.option("--states", is_flag=True, help="Add HMM states to json, lab and mlf.")
@options.hop
@options.hop_rate
@click.option("--htk-config", type=options.PATH, help="Put lab and mlf on the frames of these settings.")
@options.overwrite
@options.jobs
@options.scheduler
def align(
    corpus: Path,
    out: Path,
    formats: tuple[str, ...],
    tiers: tuple[str, ...],
    cues: str,
    speakers: str | None,
    model: Path | None,
    lexicons: tuple[Path, ...],
    accent: str,
    language: str | None,
    g2p: Path | None,
    phones: str | None,
    keywords: Path | None,
    phonetic: bool,
    strict: bool,
    states: bool,
    hop: int,
    hop_rate: int | None,
    htk_config: Path | None,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Align recordings with their transcripts."""
    options.use_one_thread()
    from align.formats.htk.config import read_grid
    from align.formats.tiers import OutputOptions
    from align.jobs.folder import align_corpus
    from align.jobs.report import FAILED

    output = OutputOptions(hop, hop_rate, read_grid(htk_config) if htk_config else None, tiers, cues)
    with console.progress_bar("Aligning") as progress:
        report = align_corpus(
            corpus,
            out,
            formats=formats or ["textgrid"],
            model=model,
            lexicons=lexicons,
            accent=accent,
            language=language,
            g2p=g2p,
            phones=phones,
            keywords=options.read_keyword_list(keywords),
            phonetic=phonetic,
            states=states,
            strict=strict,
            output=output,
            overwrite=overwrite,
            addition=None if speakers is None else _voice_tiers(speakers),
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    click.echo("\n".join(_summary(report, out)), err=True)
    raise click.exceptions.Exit(1 if report.with_status(FAILED) else 0)


def _voice_tiers(speakers: str) -> Addition:
    from align.applications.segmenting.voice_tiers import VoiceTiers

    return VoiceTiers(options.speaker_count(speakers))


def _summary(report: Report, out: Path) -> Iterator[str]:
    from align.jobs.report import DOUBTFUL, FAILED

    failed = report.with_status(FAILED)
    doubtful = sorted(report.with_status(DOUBTFUL), key=lambda row: row.confidence or 0)
    yield from console.first_lines([f"failed: {row.file}: {row.reason}" for row in failed])
    yield from console.first_lines([f"doubtful: {row.file}: {row.reason}" for row in doubtful])
    moved = [(row.file, row.offset) for row in report.rows if row.offset and abs(row.offset) >= _NOTICEABLE]
    yield from console.first_lines(
        [f"offset: {file}: its times were {abs(by):.1f} s {'early' if by > 0 else 'late'}" for file, by in moved]
    )
    kept = [f"kept: {path} was edited or is not ours; --overwrite replaces it" for path in report.kept]
    yield from console.first_lines(kept)
    yield from console.first_lines([f"note: {note}" for note in report.notes])
    if unknown := sorted({word for row in report.rows for word in row.unknown.split()}):
        review = f" Review the guesses in {out / report.guesses.name}." if report.guesses else ""
        yield f"Words in no dictionary: {len(unknown)} ({console.first_words(unknown)}).{review}"
    if accents := Counter(report.accents.values()):
        yield "Speakers by accent: " + ", ".join(f"{accent} {count}" for accent, count in sorted(accents.items())) + "."
    seconds = sum(row.seconds or 0 for row in report.rows)
    length = f"{seconds:.0f} s" if seconds < 600 else f"{seconds / 60:.0f} min"
    reused = f", {report.reused} up to date already" if report.reused else ""
    yield (
        f"Aligned {len(report.rows) - len(failed)} of {len(report.rows)} recordings ({length}{reused}): "
        f"{len(doubtful)} doubtful, {len(failed)} failed. See {out / 'report.tsv'}."
    )
