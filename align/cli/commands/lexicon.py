"""`lexalign lexicon`."""

from pathlib import Path

import click

from align.cli import console, options
from align.cli.console import STREAM

_READERS = "Any format that --to takes, or cuvoald, mrc, timit, britfone or wikipron"
_WRITERS = "beep, htk, cmudict, kaldi, kaldi-folder, mfa, tsv, csv, sphinx, festival, pls or fst"
_DICTIONARY = "A dictionary file, gb or us."
_from_format = click.option("--from", "source", metavar="FORMAT", help=f"{_READERS}. [default: detected]")
_from_phones = click.option("--from-phones", metavar="SET", help="The input's phone set. [default: detected]")


@click.group()
def lexicon() -> None:
    """Build, convert, compare and check pronunciation dictionaries."""


@lexicon.command()
@click.argument("recipe", type=options.PATH, metavar="RECIPE.toml")
@click.argument("out", type=options.PATH, help="The dictionary to write. Three reports go beside it.")
@click.option("--data", type=options.PATH, help="The folder of the sources. [default: the recipe's]")
@options.overwrite
def build(recipe: Path, out: Path, data: Path | None, overwrite: bool) -> None:
    """Build a dictionary from a recipe, with each entry's source, the conflicts, and a coverage table."""
    from lexicon import build_lexicon

    result = build_lexicon(recipe, data)
    notes = result.write(out, overwrite=overwrite)
    if not out.is_relative_to("/dev"):  # or the table would be mixed with the dictionary
        console.emit(result.coverage_table())
    missing = [f"no pronunciation for '{word}': {reason}" for word, reason in result.missing.items()]
    console.finish([*result.lexicon.problems, *notes], missing)


@lexicon.command()
@click.argument(
    "file", type=options.PATH, default=STREAM, help="A dictionary file, gb or us; - for standard input. [default: -]"
)
@click.argument("out", type=options.PATH, default=STREAM, help="The file to write; - for standard output. [default: -]")
@click.option("--to", "--format", metavar="FORMAT", help=f"{_WRITERS}. [default: by suffix, or tsv]")
@_from_format
@click.option("--phones", metavar="SET", help="The phone set to write. [default: the format's, or the input's]")
@_from_phones
@click.option("--case", metavar="upper|lower", help="The letter case of the words.")
@click.option("--syllables", is_flag=True, help="Put dots between syllables.")
@click.option("--skip-corrupt", is_flag=True, help="Report corrupt rows and go on.")
@options.overwrite
def convert(
    file: Path,
    out: Path,
    to: str | None,
    source: str | None,
    phones: str | None,
    from_phones: str | None,
    case: str | None,
    syllables: bool,
    skip_corrupt: bool,
    overwrite: bool,
) -> None:
    """Write a dictionary in another format or phone set."""
    from lexicon.formats.reader import mapping_note, read_lexicon
    from lexicon.formats.writer import IMPLIED_PHONES, output_format, to_bytes, write_lexicon

    to = output_format(to, out)
    target = phones or IMPLIED_PHONES.get(to)
    entries = read_lexicon(
        file, format=source, phones=from_phones, target=target, skip_corrupt=skip_corrupt, rescale=False
    )
    if out == STREAM:
        data, notes = to_bytes(entries, to, phones=target, case=case, syllables=syllables)
        console.emit(data)
    else:
        notes = write_lexicon(entries, out, to, phones=target, case=case, syllables=syllables, overwrite=overwrite)
    console.say(*entries.problems, mapping_note(entries), *notes)


@lexicon.command()
@click.argument("first", type=options.PATH, help=_DICTIONARY)
@click.argument("second", type=options.PATH, help=_DICTIONARY)
@click.option("--phones", metavar="SET", help="The set to compare in. [default: the second's]")
@click.option("--stress/--no-stress", default=True, help="Compare stress, where both have it.")
@click.option("--shared", is_flag=True, help="Leave out the words that only one has.")
def diff(first: Path, second: Path, phones: str | None, stress: bool, shared: bool) -> None:
    """Print the entries that only the first (<) or only the second (>) has, and how far the two agree."""
    import phonesets
    from lexicon import diff_lexicons, read_lexicon

    theirs = read_lexicon(second, target=phones)
    ours = read_lexicon(first, target=theirs.phone_set)
    if ours.phone_set and not theirs.phone_set:
        theirs = read_lexicon(second, target=ours.phone_set)
    found = diff_lexicons(ours, theirs, stress=stress)
    sides = dict(found.changed)
    if not shared:
        sides |= {key: (ours.words[key], ()) for key in found.only_first}
        sides |= {key: ((), theirs.words[key]) for key in found.only_second}
    console.emit(
        "".join(
            f"{sign}\t{key}\t{' '.join(phonesets.spell(variant.phones, variant.stress, theirs.phone_set))}\n"
            for key in sorted(sides)
            for sign, variants in zip("<>", sides[key], strict=True)
            for variant in variants
        )
    )
    console.say(*ours.problems, *theirs.problems, found.summary)


@lexicon.command()
@click.argument("dictionary", type=options.PATH, help=_DICTIONARY)
@click.argument(
    "file",
    type=options.PATH,
    default=STREAM,
    help="A text, a word list, or a folder of .lab and .txt files. [default: standard input]",
)
@_from_phones
def coverage(dictionary: Path, file: Path, from_phones: str | None) -> None:
    """Count the words of a text that a dictionary has, can derive, or lacks, and list those that it lacks."""
    from lexicon import read_lexicon, text_coverage
    from lexicon.build.reports import table

    entries = read_lexicon(dictionary, phones=from_phones)
    paths = [p for p in sorted(file.rglob("*")) if p.suffix.lower() in (".lab", ".txt")] if file.is_dir() else [file]
    found = text_coverage(entries, "\n".join(map(console.read_input, paths)))
    console.say(*entries.problems)
    console.emit(table(("status", "words", "percent", "tokens", "percent"), found.rows))
    if found.missing:
        console.emit("\n" + table(("missing", "tokens"), ((word, str(n)) for word, n in found.missing.most_common())))


@lexicon.command()
@click.argument("dictionary", type=options.PATH, help=_DICTIONARY)
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Print only the N likeliest.")
@_from_format
@_from_phones
def check(dictionary: Path, top: int | None, source: str | None, from_phones: str | None) -> None:
    """Print WORD<TAB>PHONES<TAB>SCORE<TAB>REASONS for the entries that may be wrong, likeliest first."""
    from lexicon import check_lexicon, read_lexicon
    from phonesets import spell

    entries = read_lexicon(dictionary, format=source, phones=from_phones, skip_corrupt=True)
    suspects = check_lexicon(entries)
    for own in suspects[:top]:
        phones = " ".join(spell(own.pronunciation.phones, own.pronunciation.stress, entries.phone_set))
        console.emit(f"{own.word}\t{phones}\t{own.score:.1f}\t{'; '.join(own.reasons)}\n")
    console.say(*entries.problems, f"{len(suspects):,} entries are worth a look")
