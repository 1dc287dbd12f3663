"""`lexalign annotate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def annotate(
    words: Annotated[
        Path | None,
        typer.Argument(help="Aligned words: a folder, a TextGrid or a CTM. Default: CTM on standard input."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write TextGrids with extra tiers here, instead of RTTM.")] = None,
    lists: Annotated[
        Path | None, typer.Option(help="A TOML file of word lists that replace the built-in ones.")
    ] = None,
    gap: Annotated[float, typer.Option(min=0, help="Seconds between words that end a sentence-like unit.")] = 0.4,
    context: Annotated[bool, typer.Option(help="Apply the rules' exceptions.")] = True,
) -> None:
    """Mark fillers, repetitions and sentence-like units in timed words."""
    from align.applications.metadata.recordings import annotate_tiers, as_records, ctm_channels, write_annotated
    from align.applications.metadata.word_lists import load_lists
    from align.applications.rttm import format_rttm
    from align.labels.nist import parse_ctm
    from align.labels.reading import find_labels
    from phonesets.errors import LexalignError, UsageError
    from phonesets.files import decode, read_text

    word_lists = load_lists(lists)
    errors: list[LexalignError] = []
    if words is None:
        recordings = parse_ctm(ctm := decode(sys.stdin.buffer.read()))
    else:
        recordings = find_labels(words, on_error=errors.append)
        ctm = read_text(words) if recordings and words.suffix.lower() == ".ctm" else ""
    if out and (taken := [path for name in recordings if (path := out / f"{name}.TextGrid").exists()]):
        raise UsageError("this file would be overwritten; give --out a new folder", taken[0])
    channels = ctm_channels(ctm)
    for name, tiers in recordings.items():
        try:
            if not (speakers := annotate_tiers(tiers, word_lists, gap=gap, context=context)):
                raise LexalignError(f"{name} has no tier named words")
            if out:
                write_annotated(name, tiers, speakers, out)
            else:
                sys.stdout.write(format_rttm(as_records(name, speakers, channels.get(name, "1"))))
        except LexalignError as error:
            errors.append(error)
    for problem in errors or ([] if recordings else [LexalignError("no timed words", words)]):
        typer.echo(f"lexalign: {problem}", err=True)
    raise typer.Exit(1 if errors or not recordings else 0)
