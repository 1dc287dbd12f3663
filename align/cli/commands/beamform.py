"""`lexalign beamform`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()


@app.command()
def beamform(
    inputs: Annotated[list[Path], typer.Argument(metavar="IN...", help="A file of many channels, or one for each.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.wav", help="The file to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Combine several microphones into one clearer channel."""
    options.use_one_thread()
    from align.applications import beamformer

    with console.progress_bar("Beamforming") as progress:
        beam = beamformer.beamform(inputs, out, overwrite=overwrite, progress=progress)
    console.say(
        *(f"channel {own + 1} shares no sound with the others, and is left out" for own in beam.unrelated),
        f"wrote {out}, with the times of channel {beam.reference + 1}",
    )
