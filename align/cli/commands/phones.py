"""`lexalign phones`."""

from pathlib import Path

import click

from align.cli import console, options

SETS = "ota, arpabet, timit, timit39, vmr, beep, ipa, xsampa, mrpa, or the path of a table"


@click.group()
def phones() -> None:
    """Map between phone sets."""


@phones.command("map")
@click.option("--from", "source", required=True, metavar="SET", help=f"One of {SETS}.")
@click.option("--to", "target", required=True, metavar="SET", help="Likewise.")
@click.argument(
    "file",
    type=options.PATH,
    default=console.STREAM,
    help="One pronunciation a line, alone or after WORD<TAB>. [default: standard input]",
)
@click.option("--stress/--no-stress", default=True, help="Write stress, where it is known and the set has it.")
@click.option("--syllables", is_flag=True, help="Put dots between syllables.")
def map_phones(source: str, target: str, file: Path, stress: bool, syllables: bool) -> None:
    """Rewrite pronunciations in another phone set, and say what that merges."""
    import phonesets

    sets = phonesets.load(source), phonesets.load(target)
    path = None if file == console.STREAM else file
    text, merged = phonesets.map_text(console.read_input(file), *sets, stress=stress, syllables=syllables, path=path)
    console.emit(text)
    console.say(merged)


@phones.command("list")
@click.argument("name", required=False, metavar="[SET]", help="As `phones show`.")
def list_sets(name: str | None) -> None:
    """List the built-in phone sets, or one set's phones."""
    import phonesets

    if name:
        _print_phones(name)
    else:
        console.emit("".join(f"{own}\t{phonesets.load(own).title}\n" for own in phonesets.NAMES))


@phones.command()
@click.argument("name", metavar="SET", help=f"One of {SETS}.")
def show(name: str) -> None:
    """List a set's phones, with their IPA and features."""
    _print_phones(name)


def _print_phones(name: str) -> None:
    import phonesets

    inventory = phonesets.load(name)
    rows = [f"{symbol}\t{inventory.sound(symbol)}\t{found.words}\n" for symbol, found in inventory.features.items()]
    console.emit("".join(rows))
