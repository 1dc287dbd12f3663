"""The `lexalign` command."""

import gc
import importlib
import sys
from typing import Annotated

import typer

from align import __version__
from phonesets.errors import LexalignError, UsageError

# In the order of --help.
COMMANDS = "align train model pronounce lexicon phones keywords g2p evaluate check split view"
COMMANDS += " spot recognise score segment annotate"

app = typer.Typer(
    help="Build pronunciation dictionaries and align speech with its transcript.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS.split():
    app.add_typer(importlib.import_module(f"align.cli.commands.{name}").app)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"lexalign {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (LexalignError, OSError) as error:
        print(f"lexalign: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # or Python spends a quarter of a second collecting JAX's modules as it exits
