"""`lexalign g2p`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options
from align.cli.commands.pronounce import Words, print_transcriptions, read_words

app = typer.Typer()
g2p = typer.Typer(help="Guess pronunciations from spelling.", no_args_is_help=True)
app.add_typer(g2p, name="g2p")

Model = Annotated[str, typer.Argument(help="A model file, or gb or us for a built-in one.")]


@g2p.command()
def train(
    lexicon: Annotated[Path, typer.Argument(help="A dictionary, in any language and phone set.")],
    model: Annotated[Path, typer.Argument(help="The file to write.")],
    format: Annotated[str | None, typer.Option(help="The dictionary's format. [default: detected]")] = None,
    phones: Annotated[str | None, typer.Option(metavar="SET", help="Its phone set. [default: detected]")] = None,
    epochs: Annotated[int, typer.Option(min=0, max=1000, help="The network's passes over it; 0 for no network.")] = 16,
    start: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="Start from its network.")] = None,
    overwrite: options.Overwrite = False,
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
def apply(
    model: Model,
    words: Words = None,
    nbest: Annotated[int, typer.Option("--nbest", "-n", min=1, max=100, help="The most guesses for a word.")] = 1,
    scores: Annotated[bool, typer.Option("--scores", help="Add each guess's probability beside the best.")] = False,
) -> None:
    """Print WORD<TAB>PHONES for each word, best first."""
    options.use_one_thread()
    from lexicon import transcriptions
    from lexicon.g2p import G2P

    loaded = G2P.load(model)
    guesses = transcriptions.guess_words(read_words(words), loaded, nbest)
    print_transcriptions(guesses, lambda variant: f"\t{variant.probability:.3g}" if scores else "")


@g2p.command()
def export(
    model: Model,
    fst: Annotated[Path, typer.Argument(help="The file to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model's n-grams as an OpenFst transducer from letters to phones. Needs pynini."""
    from lexicon.g2p import G2P
    from lexicon.openfst import is_fst
    from phonesets.files import write_bytes
    from phonesets.outputs import check_output

    check_output(fst, is_fst, inputs=[model], overwrite=overwrite)
    write_bytes(fst, G2P.load(model).transducer().write_to_string())
