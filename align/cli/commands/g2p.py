"""`lexalign g2p`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options
from align.cli.commands.pronounce import print_transcriptions

app = typer.Typer()
g2p = typer.Typer(help="Guess pronunciations from spelling.", no_args_is_help=True)
app.add_typer(g2p, name="g2p")


@g2p.command()
def train(
    lexicon: Annotated[Path, typer.Argument(help="A dictionary, in any language and phone set.")],
    model: Annotated[Path, typer.Argument(help="The file to write.")],
    format: Annotated[str | None, typer.Option(help="The dictionary's format. [default: detected]")] = None,
    phones: Annotated[str | None, typer.Option(metavar="SET", help="Its phone set. [default: detected]")] = None,
) -> None:
    """Train a model on a dictionary."""
    from lexicon.formats import read_lexicon
    from lexicon.formats.archives import refuse_to_overwrite
    from lexicon.g2p import train_g2p
    from phonesets.errors import UsageError

    refuse_to_overwrite([model], [lexicon])
    if model.is_dir():
        raise UsageError("this is a folder; name a file for the model", model)
    entries = read_lexicon(lexicon, format=format, phones=phones)
    console.say(*entries.problems)
    left_out: list[str] = []
    train_g2p(entries, on_left_out=left_out.append).save(model)
    if left_out:
        words = console.first_words([word[:40] for word in left_out])
        console.say(f"left out {len(left_out):,} whose letters and phones don't pair up: {words}")
    console.say(f"trained on {len(entries.words):,} words; wrote {model}")


@g2p.command()
def apply(
    model: Annotated[str, typer.Argument(help="A model file, or gb or us for a built-in one.")],
    file: Annotated[Path, options.input_file("A word list.")] = console.STREAM,
    nbest: Annotated[int, typer.Option("--nbest", "-n", min=1, max=100, help="The most guesses for a word.")] = 1,
    scores: Annotated[bool, typer.Option("--scores", help="Add each guess's probability beside the best.")] = False,
) -> None:
    """Print WORD<TAB>PHONES for each word, best first."""
    from lexicon import builtin
    from lexicon import transcriptions as transcriptions
    from lexicon.g2p import G2P

    loaded = builtin.load_g2p(model) if model in builtin.ACCENTS and not Path(model).is_file() else G2P.load(model)
    words = transcriptions.guess_words(console.read_input(file), loaded, nbest)
    print_transcriptions(words, lambda variant: f"\t{variant.probability:.3g}" if scores else "")
