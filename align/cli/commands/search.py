"""`lexalign search`."""

import json
from pathlib import Path

import click

from align.cli import console, options


@click.command()
@click.argument("folder", type=options.PATH, help="Alignments, a CTM from spot or recognise, or else audio to spot in.")
@click.argument("query", nargs=-1, required=True, help='Words, "phrases in quotes" and /patterns of phones/.')
@click.option("--top", type=click.IntRange(min=1), help="Show only so many recordings. Default: all.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@options.model
@options.jobs
@options.scheduler
def search(
    folder: Path,
    query: tuple[str, ...],
    top: int | None,
    as_json: bool,
    model: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Rank recordings by a query, and show each hit in context with its time."""
    options.use_one_thread()
    from align.applications.retrieval.index import open_index
    from align.applications.retrieval.query import parse_query

    # Among several arguments, the shell has taken the quotes off a phrase.
    text = " ".join(f'"{own}"' if len(query) > 1 and " " in own and not {*own} & {*'"/'} else own for own in query)
    parse_query(text)
    with console.progress_bar("Searching") as progress:
        index = open_index(folder, text, model, jobs=jobs, scheduler=scheduler, progress=progress)
    results = index.search(text)[:top]
    if as_json:
        print(json.dumps([own._asdict() | {"hits": [hit._asdict() for hit in own.hits]} for own in results]))
    else:
        for name, score, hits in results:
            lines = (f"{hit.start:9.2f} {hit.end:9.2f}  {hit}\n" for hit in hits)
            console.emit(f"{name}  {score:.2f}\n{''.join(lines)}")
    console.finish(() if results else ["nothing was found"], index.failures)
