"""`lexalign recognise`."""

from pathlib import Path

import click

from align.cli import console, options

_LINES = {"text": "{id} {words}", "trn": "{words} ({id})"}


@click.command()
@options.untranscribed
@click.option("--words", type=options.PATH, metavar="LIST", help="The words of a loop, one a line.")
@click.option("--grammar", type=options.PATH, help="A grammar in HTK's notation.")
@click.option("--lm", type=options.PATH, metavar="ARPA", help="A backed-off n-gram language model.")
@click.option("--format", "layout", default="text", metavar="text|trn|ctm", help="Only ctm has times.")
@click.option(
    "--penalty", type=float, help="The cost of each word: more gives fewer insertions. Default: by the model."
)
@click.option("--scale", type=float, help="The weight of the language model. Default: by the model.")
@options.model
@options.lexicons
@options.any_accent
@options.jobs
@options.scheduler
def recognise(
    corpus: Path,
    words: Path | None,
    grammar: Path | None,
    lm: Path | None,
    layout: str,
    penalty: float | None,
    scale: float | None,
    model: Path | None,
    lexicons: tuple[Path, ...],
    accent: str,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Recognise speech with a language model, a word loop or a small grammar."""
    options.use_one_thread()
    from align.applications.recognising.grammar import read_grammar
    from align.applications.recognising.recogniser import Recogniser
    from lexicon.language_model import LanguageModel
    from phonesets.errors import UsageError, as_usage_error

    if sum(map(bool, (words, grammar, lm))) > 1:
        raise UsageError("give only one of --words, --grammar and --lm")
    if (layout := layout.lower()) not in (*_LINES, "ctm"):
        raise UsageError(f"unknown format {layout!r}; choose text, trn or ctm")
    with as_usage_error():
        allowed = (
            LanguageModel.load(lm) if lm else read_grammar(grammar) if grammar else options.read_keyword_list(words)
        )
    recogniser = Recogniser(allowed or None, model, lexicons=lexicons, accent=accent, penalty=penalty, scale=scale)
    del allowed  # the recogniser keeps only what it needs of a language model
    with console.progress_bar("Recognising") as progress:
        findings = recogniser.recognise_corpus(corpus, jobs=jobs, scheduler=scheduler, progress=progress)
    if layout == "ctm":
        console.emit(findings.as_ctm(lambda word: word))
    else:
        ids = findings.ids()
        for name, found in findings.found.items():
            print(_LINES[layout].format(id=ids[name], words=" ".join(own.word for own in found)).strip())
    console.finish(recogniser.notes, findings.failures.values())
