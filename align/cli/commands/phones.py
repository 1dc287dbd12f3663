"""`lexalign phones`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
phones = typer.Typer(help="Map between phone sets.", no_args_is_help=True)
app.add_typer(phones, name="phones")

SETS = "ota, arpabet, timit, timit39, vmr, beep, ipa, xsampa, or the path of a table"


@phones.command("map")
def map_phones(
    source: Annotated[str, typer.Option("--from", metavar="SET", help=f"One of {SETS}.")],
    target: Annotated[str, typer.Option("--to", metavar="SET", help="Likewise.")],
    file: Annotated[Path, typer.Argument(help="One pronunciation a line, alone or after WORD<TAB>.")] = Path("-"),
    stress: Annotated[bool, typer.Option(help="Write stress, where it is known and the set has it.")] = True,
) -> None:
    """Rewrite pronunciations in another phone set, and say what that merges."""
    import phonesets
    from lexicon.formats.archives import read_bytes
    from phonesets.files import decode

    sets = phonesets.load(source), phonesets.load(target)
    text, merged = phonesets.map_text(
        decode(read_bytes(file), file), *sets, stress=stress, path=None if file == Path("-") else file
    )
    sys.stdout.buffer.write(text.encode())
    if merged:
        print(f"lexalign: {merged}", file=sys.stderr)


@phones.command()
def show(name: Annotated[str, typer.Argument(metavar="SET", help=f"One of {SETS}.")]) -> None:
    """List a set's phones, with their IPA and features."""
    import phonesets

    inventory = phonesets.load(name)
    rows = [f"{symbol}\t{inventory.sound(symbol)}\t{found.words}\n" for symbol, found in inventory.features.items()]
    sys.stdout.buffer.write("".join(rows).encode())
