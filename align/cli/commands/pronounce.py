"""`lexalign pronounce`."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from align.cli import console, options

if TYPE_CHECKING:
    from lexicon.entries import Pronunciation
    from lexicon.g2p import G2P
    from lexicon.transcriptions import Transcription


word_arguments = click.argument("words", nargs=-1, help="Words, or a file of them. [default: standard input]")

_FILE_NAME = re.compile(r"(?i)^[.~]*[/\\].|.\.(txt|text|lab|li?st|words|dic|dict|[ct]sv|md|gz|bz2|xz|zip)$")


@click.command()
@word_arguments
@click.option("--accent", default="gb", metavar="gb|us", help="The built-in dictionary.")
@options.language
@options.g2p
@click.option("--phones", metavar="SET", help="Default: beep, or with --language ipa.")
@click.option("--lexicon", type=options.PATH, multiple=True, help="A dictionary to look in first; may be repeated.")
@click.option("--weak-forms", is_flag=True, help="Also print the weak forms of TO, AND, WAS...")
@click.option("--syllables", is_flag=True, help="Mark syllables; IPA stress goes before them.")
@click.option("--sources", is_flag=True, help="Add a column that says where each came from.")
def pronounce(
    words: tuple[str, ...],
    accent: str,
    language: str | None,
    g2p: Path | None,
    phones: str | None,
    lexicon: tuple[Path, ...],
    weak_forms: bool,
    syllables: bool,
    sources: bool,
) -> None:
    """Print WORD<TAB>PHONES for each word, a line per variant. Unknown words are derived or guessed."""
    options.use_one_thread()
    import phonesets
    from lexicon import transcriptions
    from lexicon.formats import read_lexicon
    from lexicon.languages import english_accent
    from lexicon.pronouncer import Pronouncer

    phones = phonesets.load(phones or ("ipa" if language else "beep")).name
    lexicons = [read_lexicon(path, target=phones) for path in lexicon]
    console.say(*(problem for own in lexicons for problem in own.problems))
    english = english_accent(language) if language else "auto"
    pronouncer = Pronouncer(
        accent if english == "auto" else english,
        lexicons,
        language=None if english else language,
        phone_set=phones,
        g2p=_load_g2p(g2p) if g2p else None,
        weak_forms=weak_forms,
    )
    said = transcriptions.pronounce(read_words(words), pronouncer, syllables=syllables)
    print_transcriptions(said, lambda variant: f"\t{variant.source}" if sources else "")


def _load_g2p(path: Path) -> G2P:
    from lexicon.g2p import G2P

    return G2P.load(path)


def names_file(argument: str) -> bool:
    """Whether it is a file, or looks like the name of one: a missing file must not be mistaken for a word."""
    in_folder = " " not in argument and os.path.isdir(os.path.dirname(argument))  # noqa: PTH112, PTH120
    there = os.path.exists(argument) and not os.path.isdir(argument)  # noqa: PTH110, PTH112
    return argument == "-" or there or in_folder or bool(_FILE_NAME.search(argument))


def read_words(arguments: tuple[str, ...]) -> str:
    """The arguments themselves, unless they all name files."""
    if arguments and not all(map(names_file, arguments)):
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
