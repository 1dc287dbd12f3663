"""`lexalign model`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from align.cli import console, options

if TYPE_CHECKING:
    from align.features.settings import Features


_MODEL = "A model file, or a built-in model: english or universal."


@click.group()
def model() -> None:
    """Describe acoustic models, and move them to and from HTK."""


@model.command("import")
@click.argument("htk_folder", type=options.PATH, help="With hmmdefs or a file for each HMM, and a config.")
@click.argument("model", type=options.PATH, help="The model file to write.")
@click.option("--config", type=options.PATH, help="HCopy's settings, if they are not in the folder.")
@click.option("--rate", type=click.IntRange(4000, 768_000), help="In Hz, if SOURCERATE is not set.")
@click.option("--phones", metavar="SET", help="The model's phone set. Default: detected.")
@options.overwrite
def import_model(
    htk_folder: Path, model: Path, config: Path | None, rate: int | None, phones: str | None, overwrite: bool
) -> None:
    """Make a model from HTK's text files."""
    from align.acoustics.model_file import is_model, save_model
    from align.formats.htk.folders import htk_files, import_htk
    from phonesets.outputs import check_output

    inputs = [config, *(path for path in htk_files(htk_folder) if not is_model(path))]
    check_output(model, is_model, inputs=inputs, overwrite=overwrite)
    imported = import_htk(htk_folder, settings=config, rate=rate, phone_set=phones)
    save_model(imported, model)
    known = f"in the set {imported.phone_set}" if imported.phone_set else "in no known set, so align needs --lexicon"
    click.echo(f"Wrote {model}: {len(imported.hmms)} phones {known}.", err=True)


@model.command("export")
@click.argument("model", type=options.PATH, help=_MODEL)
@click.argument("htk_folder", type=options.PATH, help="The folder for hmmdefs, macros, hmmlist and config.")
@options.overwrite
def export_model(model: Path, htk_folder: Path, overwrite: bool) -> None:
    """Write a model as HTK's text files."""
    from align.acoustics.model_file import load_model
    from align.formats.htk.folders import export_htk

    loaded = load_model(model)
    export_htk(loaded, htk_folder, overwrite=overwrite, inputs=[model])
    if loaded.network:
        click.echo("HTK has no place for the model's network, so only its Gaussians are exported.", err=True)
    if not loaded.features.kind:
        click.echo(
            "The model needs lexalign's own features (kind USER): `lexalign model features` writes them, and HCopy "
            "cannot. For a model that works with HCopy, use `lexalign train --features htk`.",
            err=True,
        )
    click.echo(f"Wrote the model to {htk_folder}.", err=True)


@model.command()
@click.argument("model", type=options.PATH, default="english", help=f"{_MODEL} [default: english]")
def info(model: Path) -> None:
    """Describe a model."""
    from align.acoustics.description import describe_model
    from align.acoustics.model_file import load_model

    for name, value in describe_model(load_model(model)).items():
        click.echo(f"{name:<18}{value}")


@model.command()
@options.corpus
@click.argument("out", type=options.PATH, help="The folder for NAME.mfc, features.scp and features.config.")
@options.model
@click.option("--config", metavar="htk|FILE", help="HCopy's settings, for no model.")
@options.overwrite
@options.jobs
@options.scheduler
def features(
    corpus: Path,
    out: Path,
    model: Path | None,
    config: str | None,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Write a model's features for each recording, as HTK parameter files."""
    options.use_one_thread()
    from align.jobs.features import write_features
    from phonesets.errors import UsageError

    if model and config:
        raise UsageError("give --model or --config, not both")
    with console.progress_bar("Computing") as progress:
        written, errors = write_features(
            corpus,
            out,
            config or _features(model),
            overwrite=overwrite,
            inputs=[model] if model else [],
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    console.finish([f"{len(written)} files are listed in {out / 'features.scp'}"], errors)


def _features(model: Path | None) -> Features:
    from align.acoustics.model_file import as_model

    return as_model(model).features
