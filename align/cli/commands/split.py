"""`lexalign split`."""

import re
from pathlib import Path

import click

from align.cli import options


@click.command()
@click.argument("source", type=options.PATH, help="A corpus, or a table with a column of speakers.")
@click.argument("out", type=options.PATH, help="The folder for train.txt, dev.txt and test.txt.")
@click.option("--metadata", type=options.PATH, metavar="TABLE", help="More columns, by speaker or by file.")
@click.option("--balance", multiple=True, metavar="COLUMN", help="Balance by this. Default: sex and age, if known.")
@click.option("--shares", metavar="TRAIN,DEV,TEST", help="Default: 80,10,10.")
@click.option(
    "--speaker-folder",
    type=click.IntRange(min=1),
    metavar="N",
    help="The Nth folder of a recording's path is its speaker's.",
)
@click.option("--aurora", is_flag=True, help="Aurora's matched and mismatched conditions.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Another seed gives another split.")
@click.option("--overwrite", is_flag=True, help="Replace the lists of another split.")
def split(
    source: Path,
    out: Path,
    metadata: Path | None,
    balance: tuple[str, ...],
    shares: str | None,
    speaker_folder: int | None,
    aurora: bool,
    seed: int,
    overwrite: bool,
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
    columns = [column_name(name) for listed in balance for name in listed.split(",")]
    columns = columns or [name for name in ("sex", "age") if any(item.values.get(name) for item in items)]
    if aurora:
        lists = aurora_conditions(items, balance=columns, seed=seed)
    else:
        wanted = [number(own.strip(" %")) for own in re.split(r"[,/:]", shares or "80,10,10")]
        lists = split_items(items, shares=[-1 if own is None else own for own in wanted], balance=columns, seed=seed)
    write_lists(lists, out, overwrite=overwrite)
    click.echo(format_figures("list", describe_lists(lists, columns)))
