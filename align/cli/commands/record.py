"""`lexalign record`."""

from contextlib import suppress
from pathlib import Path

import click

from align.cli import console, options


@click.command()
@click.argument("plan", type=options.PATH, help="From `lexalign prompts`, or any table with speaker and text columns.")
@click.argument("out", type=options.PATH, help="The folder for the corpus.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any that is free.", show_default=False)
@options.model
@options.language
@options.lexicons
@options.g2p
@options.accent
def record(
    plan: Path,
    out: Path,
    port: int,
    model: Path | None,
    language: str | None,
    lexicons: tuple[Path, ...],
    g2p: Path | None,
    accent: str,
) -> None:
    """Serve a page on which speakers record their prompts. Each take is checked at once."""
    from align.aligner import Aligner
    from align.applications.collection.plan import read_plan
    from align.applications.collection.recorder import Recorder

    prompts = read_plan(plan)
    aligner = Aligner(model, lexicons=lexicons, g2p=g2p, language=language, accent=accent)
    with Recorder(prompts, out, aligner, port) as recorder:
        console.emit(f"{recorder.url}\n")
        console.say("open that address in a browser on this computer; Ctrl-C stops, and a later run carries on")
        with suppress(KeyboardInterrupt):
            recorder.serve_forever()
    done = [own for speaker in prompts for own in recorder.done(speaker)]
    console.say(f"{sum(done)} of {len(done)} prompts are recorded in {out}")
