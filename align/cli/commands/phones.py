"""`lexalign phones`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console

app = typer.Typer()
phones = typer.Typer(help="Map between phone sets.", no_args_is_help=True)
app.add_typer(phones, name="phones")

SETS = "ota, arpabet, timit, timit39, vmr, beep, ipa, xsampa, mrpa, or the path of a table"


@phones.command("map")
def map_phones(
    source: Annotated[str, typer.Option("--from", metavar="SET", help=f"One of {SETS}.")],
    target: Annotated[str, typer.Option("--to", metavar="SET", help="Likewise.")],
    file: Annotated[Path, typer.Argument(help="One pronunciation a line, alone or after WORD<TAB>.")] = console.STREAM,
    stress: Annotated[bool, typer.Option(help="Write stress, where it is known and the set has it.")] = True,
    syllables: Annotated[bool, typer.Option("--syllables", help="Put dots between syllables.")] = False,
) -> None:
    """Rewrite pronunciations in another phone set, and say what that merges."""
    import phonesets

    sets = phonesets.load(source), phonesets.load(target)
    path = None if file == console.STREAM else file
    text, merged = phonesets.map_text(console.read_input(file), *sets, stress=stress, syllables=syllables, path=path)
    console.emit(text)
    console.say(merged)


@phones.command("list")
def list_sets(name: Annotated[str | None, typer.Argument(metavar="[SET]", help="As `phones show`.")] = None) -> None:
    """List the built-in phone sets, or one set's phones."""
    import phonesets

    if name:
        show(name)
    else:
        console.emit("".join(f"{own}\t{phonesets.load(own).title}\n" for own in phonesets.NAMES))


@phones.command()
def show(name: Annotated[str, typer.Argument(metavar="SET", help=f"One of {SETS}.")]) -> None:
    """List a set's phones, with their IPA and features."""
    import phonesets

    inventory = phonesets.load(name)
    rows = [f"{symbol}\t{inventory.sound(symbol)}\t{found.words}\n" for symbol, found in inventory.features.items()]
    console.emit("".join(rows))
