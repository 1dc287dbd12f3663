"""`lexalign split`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from align.cli import options

app = typer.Typer()


@app.command()
def split(
    source: Annotated[Path, typer.Argument(help="A corpus, or a table with a column of speakers.")],
    out: Annotated[Path, typer.Argument(help="The folder for train.txt, dev.txt and test.txt.")],
    metadata: Annotated[Path | None, typer.Option(metavar="TABLE", help="More columns, by speaker or by file.")] = None,
    balance: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Balance by this. Default: sex and age, if known.")
    ] = None,
    shares: Annotated[str | None, typer.Option(metavar="TRAIN,DEV,TEST", help="Default: 80,10,10.")] = None,
    speaker_folder: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The Nth folder of a recording's path is its speaker's.")
    ] = None,
    aurora: Annotated[bool, typer.Option("--aurora", help="Aurora's matched and mismatched conditions.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another split.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the lists of another split.")] = False,
) -> None:
    """Make training, development and test lists with no speaker in two."""
    options.use_one_thread()
    from align.corpus.metadata import column_name, number, read_items
    from align.corpus.split import aurora_conditions, describe_lists, split_items, write_lists
    from align.review.columns import format_figures
    from phonesets.errors import UsageError

    if aurora and shares:
        raise UsageError("Aurora's conditions have shares of their own: leave out --shares")
    items = read_items(source, metadata, speaker_folder=speaker_folder)
    columns = [column_name(name) for listed in balance or () for name in listed.split(",")]
    columns = columns or [name for name in ("sex", "age") if any(item.values.get(name) for item in items)]
    if aurora:
        lists = aurora_conditions(items, balance=columns, seed=seed)
    else:
        wanted = [number(own.strip(" %")) for own in re.split(r"[,/:]", shares or "80,10,10")]
        lists = split_items(items, shares=[-1 if own is None else own for own in wanted], balance=columns, seed=seed)
    write_lists(lists, out, overwrite=overwrite)
    typer.echo(format_figures("list", describe_lists(lists, columns)))
