"""`lexalign prompts`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()


@app.command()
def prompts(
    text: Annotated[Path, typer.Argument(help="Prose, or a sentence on each line.")],
    plan: Annotated[Path, typer.Argument(help="The table to write, for `lexalign record`.")],
    sentences: Annotated[int, typer.Option(min=1, help="How many to choose.")] = 100,
    speakers: Annotated[int, typer.Option(min=1, max=10_000, help="How many will read.")] = 1,
    each: Annotated[int | None, typer.Option(min=1, help="Sentences for each speaker. Default: all.")] = None,
    shortest: Annotated[int, typer.Option(min=1, help="The fewest words in a sentence.")] = 5,
    longest: Annotated[int, typer.Option(min=1, help="The most words in a sentence.")] = 15,
    accent: Annotated[str, typer.Option(metavar="gb|us|none", help="The built-in dictionary, if any.")] = "gb",
    lexicon: options.Lexicons = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Choose sentences that cover the phones and diphones, and deal them to speakers."""
    from align.applications.collection.plan import check_plan_output, deal, write_plan
    from align.applications.collection.prompts import choose_sentences

    check_plan_output(plan, [text, *(lexicon or ())], overwrite)
    built_in = None if accent == "none" else accent
    chosen = choose_sentences(
        text, sentences, accent=built_in, lexicons=lexicon or (), shortest=shortest, longest=longest
    )
    write_plan(deal(chosen.sentences, speakers, each), plan, overwrite=overwrite)
    phones, diphones = (f"{own} of the {whole}" for own, whole in (chosen.phones, chosen.diphones))
    console.say(f"{sentences} of {chosen.usable} usable sentences have {phones} phones, and {diphones} diphones")
