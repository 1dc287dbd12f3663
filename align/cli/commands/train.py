"""`lexalign train`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from align.cli import options

if TYPE_CHECKING:
    from align.training import Training

app = typer.Typer()

_SHOWN = 20


@app.command()
def train(
    corpus: Annotated[list[Path], typer.Argument(help="One corpus or more: folders, audio files or manifests.")],
    model: Annotated[Path, typer.Argument(help="The model file to write.")],
    lexicons: Annotated[
        list[Path] | None,
        typer.Option(
            "--lexicon", help="A dictionary, whose phones the model gets. Default: the built-in English ones."
        ),
    ] = None,
    language: options.Language = None,
    g2p: options.G2P = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Start from this model file, or from `english` or `universal`."),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Timed phone labels for some or all of the recordings.")
    ] = None,
    accents: Annotated[
        list[str] | None,
        typer.Option(
            "--accent", metavar="auto|gb|us", help="The built-in dictionary: for all corpora, or once for each."
        ),
    ] = None,
    keywords: options.Keywords = None,
    phonetic: Annotated[bool, typer.Option("--phonetic", help="The transcripts are phones, not words.")] = False,
    whole_words: Annotated[bool, typer.Option("--whole-words", help="A model for each word, not each phone.")] = False,
    states: Annotated[int | None, typer.Option(help="States in a model. Default: 3, or 16 for a word.")] = None,
    schedule: Annotated[
        str | None,
        typer.Option(metavar="PASSESxGAUSSIANS,...", help="Stages, such as 3x1,7x1,7x2,7x3. Default: by the data."),
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="baum-welch|viterbi", help="Use only this method.")] = None,
    short_pause: Annotated[bool, typer.Option("--short-pause", help="Add `sp` after the first stage.")] = False,
    features: Annotated[
        str | None,
        typer.Option(metavar="RATE|htk|CONFIG", help="Our own at a sample rate (16000), or HTK's MFCCs."),
    ] = None,
    pad: Annotated[float, typer.Option(metavar="SECONDS", help="Pad shorter clips to this length.")] = 0.0,
    network: Annotated[bool, typer.Option("--network", help="Add a network, which is slow to train.")] = False,
    epochs: Annotated[int, typer.Option(min=1, help="The network's passes over the corpus.")] = 8,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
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
        lexicons=lexicons or (),
        language=language,
        g2p=g2p,
        start_from=start_from,
        labels=labels,
        accent=accents if accents and len(accents) > 1 else (accents or ["auto"])[0],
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
        log=lambda message: typer.echo(message, err=True),
    )
    typer.echo("\n".join(_summary(result, model)), err=True)
    raise typer.Exit(1 if result.failed else 0)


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
