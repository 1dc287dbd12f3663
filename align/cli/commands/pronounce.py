"""`lexalign pronounce`."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from align.cli import console, options

if TYPE_CHECKING:
    from lexicon.entries import Pronunciation
    from lexicon.transcriptions import Transcription

app = typer.Typer()

Words = Annotated[list[str] | None, options.input_file("Words, or a file of them.")]

_FILE_NAME = re.compile(r"(?i)^[.~]*[/\\].|.\.(txt|text|lab|li?st|words|dic|dict|[ct]sv|md|gz|bz2|xz|zip)$")


@app.command()
def pronounce(
    words: Words = None,
    accent: Annotated[str, typer.Option(metavar="gb|us", help="The built-in dictionary.")] = "gb",
    phones: Annotated[str, typer.Option(metavar="SET", help="The phone set to print.")] = "beep",
    lexicon: Annotated[list[Path] | None, typer.Option(help="A dictionary to look in first; may be repeated.")] = None,
    weak_forms: Annotated[
        bool, typer.Option("--weak-forms", help="Also print the weak forms of TO, AND, WAS...")
    ] = False,
    sources: Annotated[bool, typer.Option("--sources", help="Add a column that says where each came from.")] = False,
) -> None:
    """Print WORD<TAB>PHONES for each word, a line per variant. Unknown words are derived or guessed."""
    import phonesets
    from lexicon import transcriptions as transcriptions
    from lexicon.formats import read_lexicon
    from lexicon.pronouncer import Pronouncer

    phones = phonesets.load(phones).name
    lexicons = [read_lexicon(path, target=phones) for path in lexicon or ()]
    console.say(*(problem for own in lexicons for problem in own.problems))
    pronouncer = Pronouncer(accent, lexicons, phone_set=phones, weak_forms=weak_forms)
    said = transcriptions.pronounce(read_words(words), pronouncer)
    print_transcriptions(said, lambda variant: f"\t{variant.source}" if sources else "")


def read_words(arguments: list[str] | None) -> str:
    """The arguments themselves, unless they all name files. A missing file is not mistaken for a word."""

    def is_file(name: str) -> bool:
        in_folder = " " not in name and os.path.isdir(os.path.dirname(name))  # noqa: PTH112, PTH120
        there = os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112
        return name == "-" or there or in_folder or bool(_FILE_NAME.search(name))

    if arguments and not all(map(is_file, arguments)):
        return "\n".join(arguments)
    return "\n".join(console.read_input(Path(name)) for name in arguments or ["-"])


def print_transcriptions(words: Iterable[Transcription], extra: Callable[[Pronunciation], str]) -> None:
    """A line for each variant; then, for each reason, a message with the words that have none, and exit status 1."""
    failed = defaultdict(list)
    for word, variants, reason in words:
        lines = (f"{word}\t{written}{extra(variant)}\n" for written, variant in variants.items())
        console.emit("".join(lines))
        if not variants:
            failed[reason].append(repr(word if len(word) < 50 else word[:40] + "..."))
    console.finish((), [f"no pronunciation for {', '.join(names)}: {reason}" for reason, names in failed.items()])
