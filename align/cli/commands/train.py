"""`lexalign train`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from align.cli import options

if TYPE_CHECKING:
    from align.training import Training


_SHOWN = 20


@click.command()
@click.argument(
    "corpus", type=options.PATH, nargs=-1, required=True, help="One corpus or more: folders, audio files or manifests."
)
@click.argument("model", type=options.PATH, help="The model file to write.")
@click.option(
    "--lexicon",
    "lexicons",
    type=options.PATH,
    multiple=True,
    help="A dictionary, whose phones the model gets. Default: the built-in English ones.",
)
@options.language
@options.g2p
@click.option(
    "--from", "start_from", metavar="MODEL", help="Start from this model file, or from `english` or `universal`."
)
@click.option(
    "--labels", type=options.PATH, metavar="DIR", help="Timed phone labels for some or all of the recordings."
)
@click.option(
    "--accent",
    "accents",
    multiple=True,
    metavar="auto|gb|us",
    help="The built-in dictionary: for all corpora, or once for each.",
)
@options.keywords
@options.phonetic
@click.option("--whole-words", is_flag=True, help="A model for each word, not each phone.")
@click.option("--states", type=int, help="States in a model. Default: 3, or 16 for a word.")
@click.option(
    "--schedule", metavar="PASSESxGAUSSIANS,...", help="Stages, such as 3x1,7x1,7x2,7x3. Default: by the data."
)
@click.option("--method", metavar="baum-welch|viterbi", help="Use only this method.")
@click.option("--short-pause", is_flag=True, help="Add `sp` after the first stage.")
@click.option("--features", metavar="RATE|htk|CONFIG", help="Our own at a sample rate (16000), or HTK's MFCCs.")
@click.option("--pad", default=0.0, metavar="SECONDS", help="Pad shorter clips to this length.")
@click.option("--network", is_flag=True, help="Add a network, which is slow to train.")
@click.option("--epochs", type=click.IntRange(min=1), default=8, help="The network's passes over the corpus.")
@options.overwrite
@options.jobs
@options.scheduler
def train(
    corpus: tuple[Path, ...],
    model: Path,
    lexicons: tuple[Path, ...],
    language: str | None,
    g2p: Path | None,
    start_from: str | None,
    labels: Path | None,
    accents: tuple[str, ...],
    keywords: Path | None,
    phonetic: bool,
    whole_words: bool,
    states: int | None,
    schedule: str | None,
    method: str | None,
    short_pause: bool,
    features: str | None,
    pad: float,
    network: bool,
    epochs: int,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Train an acoustic model."""
    if not network:  # which is fitted in this process
        options.use_one_thread()
    from align.formats.htk.config import choose_features
    from align.training import features_at, parse_stages, train_model

    chosen = None
    if features is not None:
        chosen = features_at(int(features)) if features.isdecimal() else choose_features(features)
    result = train_model(
        corpus,
        model,
        lexicons=lexicons,
        language=language,
        g2p=g2p,
        start_from=start_from,
        labels=labels,
        accent=accents if len(accents) > 1 else (accents or ["auto"])[0],
        keywords=options.read_keyword_list(keywords),
        phonetic=phonetic,
        whole_words=whole_words,
        states=states,
        stages=() if schedule is None else parse_stages(schedule),
        method=method,
        short_pause=short_pause,
        features=chosen,
        pad=pad,
        network_epochs=epochs if network else 0,
        overwrite=overwrite,
        jobs=jobs,
        scheduler=scheduler,
        log=lambda message: click.echo(message, err=True),
    )
    click.echo("\n".join(_summary(result, model)), err=True)
    raise click.exceptions.Exit(1 if result.failed else 0)


def _summary(result: Training, path: Path) -> Iterator[str]:
    yield from (f"failed: {file}: {reason}" for file, reason in result.failed[:_SHOWN])
    if len(result.failed) > _SHOWN:
        yield f"... and {len(result.failed) - _SHOWN} more"
    yield from (f"note: {note}" for note in result.notes)
    if result.thin:
        thin = sorted(result.thin.items(), key=lambda item: -item[1])
        shown = [
            f"{phone} ({seen}{f', from {result.borrowed[phone]}' if phone in result.borrowed else ''})"
            for phone, seen in thin[: 3 * _SHOWN]
        ]
        yield f"Thin, with few examples: {', '.join(shown)}{', ...' * (len(shown) < len(thin))}."
    speakers = {(example.utterance.speaker, example.accent) for example in result.examples if example.accent}
    if accents := Counter(accent for _, accent in speakers):
        yield "Speakers by accent: " + ", ".join(f"{accent} {count}" for accent, count in sorted(accents.items())) + "."
    yield (
        f"Trained {len(result.model.hmms)} HMMs on {len(result.examples)} utterances; {len(result.failed)} failed. "
        f"The model is {path}."
    )
