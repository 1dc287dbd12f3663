"""`lexalign g2p`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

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
    for problem in entries.problems:
        print(f"lexalign: {problem}", file=sys.stderr)
    left_out: list[str] = []
    train_g2p(entries, on_left_out=left_out.append).save(model)
    if left_out:
        words = ", ".join(word[:40] for word in left_out[:8]) + ", ..." * (len(left_out) > 8)
        print(f"lexalign: left out {len(left_out):,} whose letters and phones don't pair up: {words}", file=sys.stderr)
    print(f"lexalign: trained on {len(entries.words):,} words; wrote {model}", file=sys.stderr)


@g2p.command()
def apply(
    model: Annotated[str, typer.Argument(help="A model file, or gb or us for a built-in one.")],
    file: Annotated[Path, typer.Argument(help="A word list. [default: standard input]", show_default=False)] = Path(
        "-"
    ),
    nbest: Annotated[int, typer.Option("--nbest", "-n", min=1, max=100, help="The most guesses for a word.")] = 1,
    scores: Annotated[bool, typer.Option("--scores", help="Add each guess's probability beside the best.")] = False,
) -> None:
    """Print WORD<TAB>PHONES for each word, best first."""
    from lexicon import builtin, transcribing
    from lexicon.formats.archives import read_bytes
    from lexicon.g2p import G2P
    from phonesets.files import decode

    loaded = builtin.load_g2p(model) if model in builtin.ACCENTS and not Path(model).is_file() else G2P.load(model)
    words = transcribing.guess_words(decode(read_bytes(file), file), loaded, nbest)
    print_transcriptions(words, lambda variant: f"\t{variant.probability:.3g}" * scores)
