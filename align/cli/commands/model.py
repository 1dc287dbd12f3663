"""`lexalign model`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options
from align.features.settings import Features

app = typer.Typer()
group = typer.Typer(help="Describe acoustic models, and move them to and from HTK.", no_args_is_help=True)
app.add_typer(group, name="model")

ModelFile = Annotated[Path, typer.Argument(help="A model file, or a built-in model: english or universal.")]


@group.command("import")
def import_model(
    htk_folder: Annotated[Path, typer.Argument(help="With hmmdefs or a file for each HMM, and a config.")],
    model: Annotated[Path, typer.Argument(help="The model file to write.")],
    config: Annotated[Path | None, typer.Option(help="HCopy's settings, if they are not in the folder.")] = None,
    rate: Annotated[int | None, typer.Option(min=4000, max=768_000, help="In Hz, if SOURCERATE is not set.")] = None,
    phones: Annotated[str | None, typer.Option(metavar="SET", help="The model's phone set. Default: detected.")] = None,
    overwrite: options.Overwrite = False,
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
    typer.echo(f"Wrote {model}: {len(imported.hmms)} phones {known}.", err=True)


@group.command("export")
def export_model(
    model: ModelFile,
    htk_folder: Annotated[Path, typer.Argument(help="The folder for hmmdefs, macros, hmmlist and config.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model as HTK's text files."""
    from align.acoustics.model_file import load_model
    from align.formats.htk.folders import export_htk

    loaded = load_model(model)
    export_htk(loaded, htk_folder, overwrite=overwrite, inputs=[model])
    if loaded.network:
        typer.echo("HTK has no place for the model's network, so only its Gaussians are exported.", err=True)
    if not loaded.features.kind:
        typer.echo(
            "The model needs lexalign's own features (kind USER): `lexalign model features` writes them, and HCopy "
            "cannot. For a model that works with HCopy, use `lexalign train --features htk`.",
            err=True,
        )
    typer.echo(f"Wrote the model to {htk_folder}.", err=True)


@group.command()
def info(model: ModelFile = Path("english")) -> None:
    """Describe a model."""
    from align.acoustics.description import describe_model
    from align.acoustics.model_file import load_model

    for name, value in describe_model(load_model(model)).items():
        typer.echo(f"{name:<18}{value}")


@group.command()
def features(
    corpus: options.Corpus,
    out: Annotated[Path, typer.Argument(help="The folder for NAME.mfc, features.scp and features.config.")],
    model: options.Model = None,
    config: Annotated[str | None, typer.Option(metavar="htk|FILE", help="HCopy's settings, for no model.")] = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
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
