"""`lexalign record`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()


@app.command()
def record(
    plan: Annotated[Path, typer.Argument(help="From `lexalign prompts`, or any table with speaker and text columns.")],
    out: Annotated[Path, typer.Argument(help="The folder for the corpus.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any that is free.", show_default=False)] = 0,
    model: options.Model = None,
    language: options.Language = None,
    lexicon: options.Lexicons = None,
    g2p: options.G2P = None,
    accent: options.Accent = "auto",
) -> None:
    """Serve a page on which speakers record their prompts. Each take is checked at once."""
    from align.aligner import Aligner
    from align.applications.collection.plan import read_plan
    from align.applications.collection.recorder import Recorder

    prompts = read_plan(plan)
    aligner = Aligner(model, lexicons=lexicon or (), g2p=g2p, language=language, accent=accent)
    with Recorder(prompts, out, aligner, port) as recorder:
        console.emit(f"{recorder.url}\n")
        console.say("open that address in a browser on this computer; Ctrl-C stops, and a later run carries on")
        with suppress(KeyboardInterrupt):
            recorder.serve_forever()
    done = [own for speaker in prompts for own in recorder.done(speaker)]
    console.say(f"{sum(done)} of {len(done)} prompts are recorded in {out}")
