"""`lexalign beamform`."""

from pathlib import Path

import click

from align.cli import console, options


@click.command()
@click.argument(
    "inputs",
    type=options.PATH,
    nargs=-1,
    required=True,
    metavar="IN...",
    help="A file of many channels, or one for each.",
)
@click.argument("out", type=options.PATH, metavar="OUT.wav", help="The file to write.")
@options.overwrite
def beamform(inputs: tuple[Path, ...], out: Path, overwrite: bool) -> None:
    """Combine several microphones into one clearer channel."""
    options.use_one_thread()
    from align.applications import beamformer

    with console.progress_bar("Beamforming") as progress:
        beam = beamformer.beamform(inputs, out, overwrite=overwrite, progress=progress)
    console.say(
        *(f"channel {own + 1} shares no sound with the others, and is left out" for own in beam.unrelated),
        f"wrote {out}, with the times of channel {beam.reference + 1}",
    )
