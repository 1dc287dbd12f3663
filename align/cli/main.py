"""The `lexalign` command."""

import importlib
import pkgutil
import sys

import typer

from align.cli import commands
from phonesets.errors import LexalignError, UsageError

app = typer.Typer(
    help="Build pronunciation dictionaries and align speech with its transcript.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    try:
        app()
    except LexalignError as error:
        print(f"lexalign: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
