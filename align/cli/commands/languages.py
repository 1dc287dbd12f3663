"""`lexalign languages`."""

import click

from align.cli import console


@click.command()
def languages() -> None:
    """List the codes for --language: those of the languages that eSpeak NG can pronounce."""
    from lexicon import espeak

    console.emit("".join("\t".join(language) + "\n" for language in espeak.languages()))
    console.say("Any other ISO 639 code works too, with --lexicon, --g2p or --phonetic.")
