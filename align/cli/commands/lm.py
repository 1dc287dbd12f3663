"""`lexalign lm`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()
lm = typer.Typer(help="Train and measure n-gram language models.", no_args_is_help=True)
app.add_typer(lm, name="lm")

Text = Annotated[Path, typer.Argument(help="Plain text, compressed or not; - is standard input.")]
Verbatim = Annotated[bool, typer.Option("--verbatim", help="Take a line as a sentence, and its words as written.")]


@lm.command()
def train(
    text: Text,
    arpa: Annotated[Path, typer.Argument(help="The file to write; .gz compresses it.")],
    order: Annotated[int, typer.Option(help="The longest n-grams: 2 for a bigram, 3 for a trigram.")] = 3,
    words: Annotated[int, typer.Option(help="The size of the vocabulary.")] = 20_000,
    include: Annotated[Path | None, typer.Option(metavar="LIST", help="Words that it must have, one a line.")] = None,
    prune: Annotated[float, typer.Option(help="Leave out n-grams that gain less log likelihood than this.")] = 0.0,
    verbatim: Verbatim = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a backed-off model, and write it in ARPA format."""
    from lexicon.language_model import is_arpa, train_language_model
    from phonesets.outputs import check_output

    check_output(arpa, is_arpa, inputs=[text, include], overwrite=overwrite)
    wanted = console.read_input(include).split() if include else ()
    model = train_language_model(text, order=order, words=words, include=wanted, prune=prune, verbatim=verbatim)
    model.save(arpa, overwrite=overwrite)
    console.say(f"wrote {len(model.ngrams.token):,} n-grams to {arpa}")


@lm.command()
def perplexity(
    arpa: Annotated[Path, typer.Argument(help="A language model in ARPA format, compressed or not.")],
    text: Text,
    verbatim: Verbatim = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Print a text's perplexity, and the share of its words that the model lacks."""
    from align.review.columns import format_figures
    from lexicon.language_model import LanguageModel

    found = LanguageModel.load(arpa).perplexity(text, verbatim=verbatim)
    figures = found._asdict() | {"unknown_%": found.unknown_rate, "perplexity": found.perplexity}
    print(json.dumps(figures) if as_json else format_figures("text", {text.name: figures}, 2))
