"""`lexalign model`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from align.cli import console, options

if TYPE_CHECKING:
    from align.acoustics.model import Model

app = typer.Typer()
group = typer.Typer(help="Describe acoustic models, and move them to and from HTK.", no_args_is_help=True)
app.add_typer(group, name="model")

_BUILT_IN = "built-in"
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the files of another model.")]
ModelFile = Annotated[Path, typer.Argument(help=f"A model file, or `{_BUILT_IN}` for the English one.")]


@group.command("import")
def import_model(
    htk_folder: Annotated[Path, typer.Argument(help="With hmmdefs, macros, and config or config.yaml.")],
    model: Annotated[Path, typer.Argument(help="The model file to write.")],
    config: Annotated[Path | None, typer.Option(help="HCopy's settings, if they are not in the folder.")] = None,
    rate: Annotated[int | None, typer.Option(min=4000, max=768_000, help="In Hz, if SOURCERATE is not set.")] = None,
    phones: Annotated[str | None, typer.Option(metavar="SET", help="The model's phone set. Default: detected.")] = None,
) -> None:
    """Make a model from HTK's text files."""
    from align.acoustics.model_file import is_model, save_model
    from align.formats.htk.folders import import_htk
    from phonesets.outputs import check_output

    imported = import_htk(htk_folder, settings=config, rate=rate, phone_set=phones)
    check_output(model, is_model)
    save_model(imported, model)
    known = f"in the set {imported.phone_set}" if imported.phone_set else "in no known set, so align needs --lexicon"
    typer.echo(f"Wrote {model}: {len(imported.hmms)} phones {known}.", err=True)


@group.command("export")
def export_model(
    model: ModelFile,
    htk_folder: Annotated[Path, typer.Argument(help="The folder for hmmdefs, macros, hmmlist and config.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a model as HTK's text files."""
    from align.formats.htk.folders import export_htk

    loaded = _load(model)
    export_htk(loaded, htk_folder, overwrite=overwrite)
    if loaded.network:
        typer.echo("HTK has no place for the model's network, so only its Gaussians are exported.", err=True)
    if not loaded.features.kind:
        typer.echo(
            "The model needs lexalign's own features (kind USER): `lexalign model features` writes them, and HCopy "
            "cannot. For a model that works with HCopy, use `lexalign train --features htk`.",
            err=True,
        )
    typer.echo(f"Wrote {len(loaded.hmms)} HMMs to {htk_folder}.", err=True)


@group.command()
def info(model: ModelFile = Path(_BUILT_IN)) -> None:
    """Describe a model."""
    from align.acoustics.description import describe_model

    for name, value in describe_model(_load(model)).items():
        typer.echo(f"{name:<18}{value}")


@group.command()
def features(
    corpus: options.Corpus,
    out: Annotated[Path, typer.Argument(help="The folder for NAME.mfc, features.scp and features.config.")],
    model: options.Model = None,
    config: Annotated[str | None, typer.Option(metavar="htk|FILE", help="HCopy's settings, for no model.")] = None,
    jobs: options.Jobs = None,
) -> None:
    """Write a model's features for each recording, as HTK parameter files."""
    from align.acoustics.description import describe_features
    from align.formats.htk.config import choose_features
    from align.jobs.features import write_features
    from phonesets.errors import UsageError

    if model and config:
        raise UsageError("give --model or --config, not both")
    chosen = choose_features(config) if config else _load(model or Path(_BUILT_IN)).features
    with console.progress_bar("Computing") as progress:
        written, errors = write_features(corpus, out, chosen, jobs=jobs, progress=progress)
    for error in errors:
        typer.echo(f"failed: {error}", err=True)
    typer.echo(f"Wrote {len(written)} files to {out}: {describe_features(chosen)}.", err=True)
    raise typer.Exit(1 if errors else 0)


def _load(path: Path) -> Model:
    from align.acoustics.model_file import load_model

    return load_model() if str(path) == _BUILT_IN and not path.is_file() else load_model(path)
