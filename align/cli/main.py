"""The `lexalign` command."""

import gc
import importlib
import sys
from typing import Annotated

import typer

from align import __version__
from phonesets.errors import LexalignError, UsageError

# In the order of --help.
COMMANDS = (
    "align train model pronounce lexicon phones keywords g2p evaluate check split view "
    "spot recognise score segment annotate"
).split()


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"lexalign {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Build pronunciation dictionaries and align speech with its transcript."""


def _application(commands: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in commands:
        app.add_typer(importlib.import_module(f"align.cli.commands.{name}").app)
    return app


def main() -> None:
    called = [name for name in sys.argv[1:2] if name in COMMANDS]  # setting up the others would only cost time
    try:
        try:
            _application(called or COMMANDS)()
        finally:
            sys.stdout.flush()  # so that a full disk is an error like any other
    except (LexalignError, OSError) as error:
        print(f"lexalign: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # or Python spends a quarter of a second collecting JAX's modules as it exits
