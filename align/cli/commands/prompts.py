"""`lexalign prompts`."""

from pathlib import Path

import click

from align.cli import console, options


@click.command()
@click.argument("text", type=options.PATH, help="Prose, or a sentence on each line.")
@click.argument("plan", type=options.PATH, help="The table to write, for `lexalign record`.")
@click.option("--sentences", type=click.IntRange(min=1), default=100, help="How many to choose.")
@click.option("--speakers", type=click.IntRange(1, 10_000), default=1, help="How many will read.")
@click.option("--each", type=click.IntRange(min=1), help="Sentences for each speaker. Default: all.")
@click.option("--shortest", type=click.IntRange(min=1), default=5, help="The fewest words in a sentence.")
@click.option("--longest", type=click.IntRange(min=1), default=15, help="The most words in a sentence.")
@click.option("--accent", default="gb", metavar="gb|us|none", help="The built-in dictionary, if any.")
@options.lexicons
@options.overwrite
def prompts(
    text: Path,
    plan: Path,
    sentences: int,
    speakers: int,
    each: int | None,
    shortest: int,
    longest: int,
    accent: str,
    lexicons: tuple[Path, ...],
    overwrite: bool,
) -> None:
    """Choose sentences that cover the phones and diphones, and deal them to speakers."""
    from align.applications.collection.plan import check_plan_output, deal, write_plan
    from align.applications.collection.prompts import choose_sentences

    check_plan_output(plan, [text, *lexicons], overwrite)
    built_in = None if accent == "none" else accent
    chosen = choose_sentences(text, sentences, accent=built_in, lexicons=lexicons, shortest=shortest, longest=longest)
    write_plan(deal(chosen.sentences, speakers, each), plan, overwrite=overwrite)
    phones, diphones = (f"{own} of the {whole}" for own, whole in (chosen.phones, chosen.diphones))
    console.say(f"{sentences} of {chosen.usable} usable sentences have {phones} phones, and {diphones} diphones")
