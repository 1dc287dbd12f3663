"""`lexalign score`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def score(
    reference: Annotated[Path, typer.Argument(help="What was said: trn, Kaldi text, STM, CTM, MLF or a folder.")],
    hypothesis: Annotated[
        Path | None, typer.Argument(help="What was recognised, likewise. Default: standard input.")
    ] = None,
    conditions: Annotated[
        Path | None, typer.Option(help="Lines of `id condition`, for utterances or speakers: a row for each condition.")
    ] = None,
    by_speaker: Annotated[bool, typer.Option("--by-speaker", help="A row for each folder or id prefix.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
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
        typer.echo(
            f"lexalign: no hypothesis for {len(missing)}, counted as deleted; the first is {missing[0]}", err=True
        )
