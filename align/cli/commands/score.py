"""`lexalign score`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def score(
    reference: Annotated[Path, typer.Argument(help="What was said: trn, Kaldi text, or a folder of transcripts.")],
    hypothesis: Annotated[
        Path | None, typer.Argument(help="What was recognised, likewise or as CTM. Default: standard input.")
    ] = None,
    conditions: Annotated[
        Path | None, typer.Option(help="Lines of `id condition`, for utterances or speakers: a row for each condition.")
    ] = None,
    by_speaker: Annotated[bool, typer.Option("--by-speaker", help="A row for each folder or id prefix.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Count substitutions, deletions and insertions, as NIST's sclite does."""
    from align.analysis.columns import format_figures
    from align.analysis.evaluation import match_names
    from align.applications.word_errors import WordErrors, by_condition, count_errors, speaker_of, total
    from align.applications.word_errors_input import parse_utterances, read_conditions, read_utterances
    from phonesets.errors import LexalignError, UsageError
    from phonesets.files import decode

    if conditions and by_speaker:
        raise UsageError("give --conditions or --by-speaker, not both")
    if not (said := read_utterances(reference)):
        raise LexalignError("no utterances", reference)
    heard = read_utterances(hypothesis) if hypothesis else parse_utterances(decode(sys.stdin.buffer.read()))
    renamed = {theirs: ours for ours, theirs in match_names(said, heard).items()}
    heard = {renamed.get(name, name): text for name, text in heard.items()}
    errors = count_errors(said, heard)
    groups = read_conditions(conditions) if conditions else {name: speaker_of(name) for name in said}
    rows, overall = by_condition(errors, groups) if conditions or by_speaker else {}, total(errors.values())

    def figures(counts: WordErrors) -> dict[str, float]:
        return counts._asdict() | {name: round(share, 2) for name, share in counts.percentages().items()}

    def cells(counts: WordErrors) -> dict[str, float]:
        return dict(zip(("sentences", "words", "sub", "del", "ins"), counts, strict=False)) | counts.percentages()

    if as_json:
        print(json.dumps({"total": figures(overall), "conditions": {name: figures(rows[name]) for name in rows}}))
    else:
        print(format_figures("condition", {name: cells(rows[name]) for name in rows} | {"(total)": cells(overall)}, 2))
    if missing := [name for name in said if name not in heard]:
        typer.echo(
            f"lexalign: no hypothesis for {len(missing)}, counted as deleted; the first is {missing[0]}", err=True
        )
