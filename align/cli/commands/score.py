"""`lexalign score`."""

import json
import sys
from pathlib import Path

import click

from align.cli import options


@click.command()
@click.argument("reference", type=options.PATH, help="What was said: trn, Kaldi text, STM, CTM, MLF or a folder.")
@click.argument(
    "hypothesis", type=options.PATH, required=False, help="What was recognised, likewise. Default: standard input."
)
@click.option(
    "--conditions",
    type=options.PATH,
    help="Lines of `id condition`, for utterances or speakers: a row for each condition.",
)
@click.option("--by-speaker", is_flag=True, help="A row for each folder or id prefix.")
@options.as_json
def score(reference: Path, hypothesis: Path | None, conditions: Path | None, by_speaker: bool, as_json: bool) -> None:
    """Count substitutions, deletions and insertions, as NIST's sclite does."""
    from align.applications.references import parse_transcripts
    from align.applications.word_errors import WordErrors, score_words
    from align.review.columns import format_figures
    from phonesets.files import decode

    heard = hypothesis or parse_transcripts(decode(sys.stdin.buffer.read()))
    overall, rows, missing = score_words(reference, heard, conditions=conditions, by_speaker=by_speaker)

    def figures(counts: WordErrors) -> dict[str, float]:
        return counts._asdict() | {name: round(share, 2) for name, share in counts.percentages().items()}

    def cells(counts: WordErrors) -> dict[str, float]:
        return dict(zip(("sentences", "words", "sub", "del", "ins"), counts, strict=False)) | counts.percentages()

    if as_json:
        print(json.dumps({"total": figures(overall), "conditions": {name: figures(rows[name]) for name in rows}}))
    else:
        print(format_figures("condition", {name: cells(rows[name]) for name in rows} | {"(total)": cells(overall)}, 2))
    if missing:
        click.echo(
            f"lexalign: no hypothesis for {len(missing)}, counted as deleted; the first is {missing[0]}", err=True
        )
