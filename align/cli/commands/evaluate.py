"""`lexalign evaluate`."""

import json
from pathlib import Path

import click

from align.cli import console, options


@click.command()
@click.argument("reference", type=options.PATH, help="Trusted labels, as a folder or a file: TextGrid, TIMIT or HTK.")
@click.argument("aligned", type=options.PATH, help="An aligner's output for the same recordings.")
@options.as_json
def evaluate(reference: Path, aligned: Path, as_json: bool) -> None:
    """Measure word and phone boundaries against a reference."""
    options.use_one_thread()
    from align.review import evaluation
    from align.review.columns import format_figures

    tiers, classes, missing, errors, notes = evaluation.evaluate(reference, aligned)
    if as_json:
        print(json.dumps({**tiers, "classes": classes, "missing": missing}))
    else:
        print(format_figures("tier", tiers))
        if classes:
            print("", format_figures("phone boundary", classes), sep="\n")
    if missing:
        console.say(f"no alignment for {len(missing)}, which count as unpaired: {console.first_words(missing, 5)}")
    console.finish(notes, errors)
