"""The `lexalign` command."""

import gc
import importlib
import importlib.util
import os
import shutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from align import __version__
from phonesets.errors import LexalignError, UsageError

GROUPS = {
    "Align": "align languages cut",
    "Review": "check view evaluate search",
    "Make dictionaries": "pronounce lexicon phones keywords g2p",
    "Make models": "train model lm",
    "Collect and prepare a corpus": "prompts record beamform split",
    "Work without a transcript": "recognise spot segment score annotate",
}
COMMANDS = " ".join(GROUPS.values()).split()


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        room = formatter.width - 6 - max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(room)) for name in names.split()])


def _print_version(asked: bool) -> None:
    if not asked:
        return
    typer.echo(f"lexalign {__version__}")
    if not importlib.util.find_spec("pynini"):
        typer.echo("pynini is missing: rewrite rules and OpenFst files need it, but aligning does not.", err=True)
    if not shutil.which("espeak-ng"):
        typer.echo("eSpeak NG is missing: --language needs it for words that no dictionary has.", err=True)
    raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version, and what is missing.")
    ] = False,
) -> None:
    """Build pronunciation dictionaries and align speech with its transcript."""


def _application(commands: list[str]) -> typer.Typer:
    app = typer.Typer(
        cls=_ByJob,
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


def _flush() -> None:
    """So that a full disk is an error like any other, and Python does not try again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main() -> None:
    gc.set_threshold(200_000)  # our commands make millions of small tuples, and hardly any cycles
    called = [name for name in sys.argv[1:2] if name in COMMANDS]  # setting up the others would only cost time
    try:
        try:
            _application(called or COMMANDS)()
        finally:
            _flush()
    except (LexalignError, OSError) as error:
        print(f"lexalign: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # or Python spends a quarter of a second collecting JAX's modules as it exits
