"""`lexalign pronounce`."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lexicon.entries import Pronunciation
    from lexicon.transcribing import Transcription

app = typer.Typer()


@app.command()
def pronounce(
    file: Annotated[Path, typer.Argument(help="Words or text. [default: standard input]", show_default=False)] = Path(
        "-"
    ),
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
    from lexicon import transcribing
    from lexicon.formats import read_lexicon
    from lexicon.formats.archives import read_bytes
    from lexicon.pronouncer import Pronouncer
    from phonesets.files import decode

    phones = phonesets.load(phones).name
    lexicons = [read_lexicon(path, target=phones) for path in lexicon or ()]
    for problem in (problem for own in lexicons for problem in own.problems):
        print(f"lexalign: {problem}", file=sys.stderr)
    pronouncer = Pronouncer(accent.lower(), lexicons, phone_set=phones, weak_forms=weak_forms)
    words = transcribing.pronounce(decode(read_bytes(file), file), pronouncer)
    print_transcriptions(words, lambda variant: f"\t{variant.source}" * sources)


def print_transcriptions(words: Iterable["Transcription"], extra: Callable[["Pronunciation"], str]) -> None:
    """A line for each variant; then, for each reason, a message with the words that have none, and exit status 1."""
    failed = defaultdict(list)
    for word, variants, reason in words:
        lines = (f"{word}\t{written}{extra(variant)}\n" for written, variant in variants.items())
        sys.stdout.buffer.write("".join(lines).encode())
        if not variants:
            failed[reason].append(repr(word if len(word) < 50 else word[:40] + "..."))
    for reason, names in failed.items():
        print(f"lexalign: no pronunciation for {', '.join(names)}: {reason}", file=sys.stderr)
    raise typer.Exit(1 if failed else 0)
