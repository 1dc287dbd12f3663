"""`lexalign lm`."""

import json
from pathlib import Path

import click

from align.cli import console, options

_text = click.argument("text", type=options.PATH, help="Plain text, compressed or not; - is standard input.")
_verbatim = click.option("--verbatim", is_flag=True, help="Take a line as a sentence, and its words as written.")


@click.group()
def lm() -> None:
    """Train and measure n-gram language models."""


@lm.command()
@_text
@click.argument("arpa", type=options.PATH, help="The file to write; .gz compresses it.")
@click.option("--order", default=3, help="The longest n-grams: 2 for a bigram, 3 for a trigram.")
@click.option("--words", default=20_000, help="The size of the vocabulary.")
@click.option("--include", type=options.PATH, metavar="LIST", help="Words that it must have, one a line.")
@click.option("--prune", default=0.0, help="Leave out n-grams that gain less log likelihood than this.")
@_verbatim
@options.overwrite
def train(
    text: Path, arpa: Path, order: int, words: int, include: Path | None, prune: float, verbatim: bool, overwrite: bool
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
@click.argument("arpa", type=options.PATH, help="A language model in ARPA format, compressed or not.")
@_text
@_verbatim
@options.as_json
def perplexity(arpa: Path, text: Path, verbatim: bool, as_json: bool) -> None:
    """Print a text's perplexity, and the share of its words that the model lacks."""
    from align.review.columns import format_figures
    from lexicon.language_model import LanguageModel

    found = LanguageModel.load(arpa).perplexity(text, verbatim=verbatim)
    figures = found._asdict() | {"unknown_%": found.unknown_rate, "perplexity": found.perplexity}
    print(json.dumps(figures) if as_json else format_figures("text", {text.name: figures}, 2))
