"""The `lexalign` command."""

import gc
import importlib
import importlib.util
import os
import shutil
import sys
from typing import Any

import click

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


class _Lexalign(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)  # as shells expect; Click's own 1 would mean that some files failed

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        room = formatter.width - 6 - max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(room)) for name in names.split()])


def _print_version(ctx: click.Context, option: click.Parameter, asked: bool) -> None:
    if not asked:
        return
    click.echo(f"lexalign {__version__}")
    if not importlib.util.find_spec("pynini"):
        click.echo("pynini is missing: rewrite rules and OpenFst files need it, but aligning does not.", err=True)
    if not shutil.which("espeak-ng"):
        click.echo("eSpeak NG is missing: --language needs it for words that no dictionary has.", err=True)
    ctx.exit()


def _application(names: list[str]) -> click.Group:
    version = click.Option(
        ["--version"], is_flag=True, callback=_print_version, help="Print the version, and what is missing."
    )
    return _Lexalign(
        commands=[getattr(importlib.import_module(f"align.cli.commands.{name}"), name) for name in names],
        params=[version],
        help="Build pronunciation dictionaries and align speech with its transcript.",
        context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    )


def _flush() -> None:
    """So that a full disk is an error like any other, and Python does not try again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main() -> None:
    # Our commands make millions of small tuples, and hardly any cycles. JAX's import, too, stays below this.
    gc.set_threshold(400_000)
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
