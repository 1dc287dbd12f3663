"""`lexalign pronounce`."""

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


@app.command()
def pronounce(
    file: Annotated[Path, options.input_file("Words or text.")] = console.STREAM,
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
    pronouncer = Pronouncer(accent.lower(), lexicons, phone_set=phones, weak_forms=weak_forms)
    words = transcriptions.pronounce(console.read_input(file), pronouncer)
    print_transcriptions(words, lambda variant: f"\t{variant.source}" if sources else "")


def print_transcriptions(words: Iterable[Transcription], extra: Callable[[Pronunciation], str]) -> None:
    """A line for each variant; then, for each reason, a message with the words that have none, and exit status 1."""
    failed = defaultdict(list)
    for word, variants, reason in words:
        lines = (f"{word}\t{written}{extra(variant)}\n" for written, variant in variants.items())
        console.emit("".join(lines))
        if not variants:
            failed[reason].append(repr(word if len(word) < 50 else word[:40] + "..."))
    console.finish((), [f"no pronunciation for {', '.join(names)}: {reason}" for reason, names in failed.items()])
