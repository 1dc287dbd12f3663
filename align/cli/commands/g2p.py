"""`lexalign g2p`."""

from pathlib import Path

import click

from align.cli import console, options
from align.cli.commands.pronounce import print_transcriptions, read_words, word_arguments

_model = click.argument("model", help="A model file, or gb or us for a built-in one.")


@click.group()
def g2p() -> None:
    """Guess pronunciations from spelling."""


@g2p.command()
@click.argument("lexicon", type=options.PATH, help="A dictionary, in any language and phone set.")
@click.argument("model", type=options.PATH, help="The file to write.")
@click.option("--format", help="The dictionary's format. [default: detected]")
@click.option("--phones", metavar="SET", help="Its phone set. [default: detected]")
@click.option(
    "--epochs", type=click.IntRange(0, 1000), default=16, help="The network's passes over it; 0 for no network."
)
@click.option("--from", "start", metavar="MODEL", help="Start from its network.")
@options.overwrite
def train(
    lexicon: Path, model: Path, format: str | None, phones: str | None, epochs: int, start: str | None, overwrite: bool
) -> None:
    """Train a model on a dictionary."""
    from lexicon.formats import read_lexicon
    from lexicon.g2p import G2P, train_g2p
    from lexicon.g2p.storage import is_model
    from phonesets.outputs import check_output

    check_output(model, is_model, inputs=[lexicon, start], overwrite=overwrite)
    first = G2P.load(start) if start else None
    entries = read_lexicon(lexicon, format=format, phones=phones)
    console.say(*entries.problems)
    left_out: list[str] = []
    with console.progress_bar("training") as progress:
        train_g2p(entries, epochs=epochs, start=first, on_left_out=left_out.append, on_progress=progress).save(model)
    if left_out:
        words = console.first_words([word[:40] for word in left_out])
        console.say(f"left out {len(left_out):,} whose letters and phones don't pair up: {words}")
    console.say(f"trained on {len(entries.words):,} words; wrote {model}")


@g2p.command()
@_model
@word_arguments
@click.option("--nbest", "-n", type=click.IntRange(1, 100), default=1, help="The most guesses for a word.")
@click.option("--scores", is_flag=True, help="Add each guess's probability beside the best.")
def apply(model: str, words: tuple[str, ...], nbest: int, scores: bool) -> None:
    """Print WORD<TAB>PHONES for each word, best first."""
    options.use_one_thread()
    from lexicon import transcriptions
    from lexicon.g2p import G2P

    loaded = G2P.load(model)
    guesses = transcriptions.guess_words(read_words(words), loaded, nbest)
    print_transcriptions(guesses, lambda variant: f"\t{variant.probability:.3g}" if scores else "")


@g2p.command()
@_model
@click.argument("fst", type=options.PATH, help="The file to write.")
@options.overwrite
def export(model: str, fst: Path, overwrite: bool) -> None:
    """Write a model's n-grams as an OpenFst transducer from letters to phones. Needs pynini."""
    from lexicon.g2p import G2P
    from lexicon.openfst import is_fst
    from phonesets.files import write_bytes
    from phonesets.outputs import check_output

    check_output(fst, is_fst, inputs=[model], overwrite=overwrite)
    write_bytes(fst, G2P.load(model).transducer().write_to_string())
