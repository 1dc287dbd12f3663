"""`lexalign lexicon`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options
from align.cli.console import STREAM

app = typer.Typer()
lexicon = typer.Typer(help="Build, convert, compare and check pronunciation dictionaries.", no_args_is_help=True)
app.add_typer(lexicon, name="lexicon")

_READERS = "Any format that --to takes, or cuvoald, mrc, timit, britfone or wikipron"
_WRITERS = "beep, htk, cmudict, kaldi, kaldi-folder, mfa, tsv, csv, sphinx, festival, pls or fst"
Dictionary = Annotated[Path, typer.Argument(help="A dictionary file, gb or us.")]
FromFormat = Annotated[str | None, typer.Option("--from", metavar="FORMAT", help=f"{_READERS}. [default: detected]")]
FromPhones = Annotated[str | None, typer.Option(metavar="SET", help="The input's phone set. [default: detected]")]


@lexicon.command()
def build(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE.toml")],
    out: Annotated[Path, typer.Argument(help="The dictionary to write. Three reports go beside it.")],
    data: Annotated[Path | None, typer.Option(help="The folder of the sources. [default: the recipe's]")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Build a dictionary from a recipe, with each entry's source, the conflicts, and a coverage table."""
    from lexicon import build_lexicon

    result = build_lexicon(recipe, data)
    notes = result.write(out, overwrite=overwrite)
    if not out.is_relative_to("/dev"):  # or the table would be mixed with the dictionary
        console.emit(result.coverage_table())
    missing = [f"no pronunciation for '{word}': {reason}" for word, reason in result.missing.items()]
    console.finish([*result.lexicon.problems, *notes], missing)


@lexicon.command()
def convert(
    file: Annotated[Path, typer.Argument(help="A dictionary file, gb or us; - for standard input.")] = STREAM,
    out: Annotated[Path, typer.Argument(help="The file to write; - for standard output.")] = STREAM,
    to: Annotated[
        str | None, typer.Option("--to", "--format", metavar="FORMAT", help=f"{_WRITERS}. [default: by suffix, or tsv]")
    ] = None,
    source: FromFormat = None,
    phones: Annotated[
        str | None, typer.Option(metavar="SET", help="The phone set to write. [default: the format's, or the input's]")
    ] = None,
    from_phones: FromPhones = None,
    case: Annotated[str | None, typer.Option(metavar="upper|lower", help="The letter case of the words.")] = None,
    syllables: Annotated[bool, typer.Option("--syllables", help="Put dots between syllables.")] = False,
    skip_corrupt: Annotated[bool, typer.Option("--skip-corrupt", help="Report corrupt rows and go on.")] = False,
    overwrite: options.Overwrite = False,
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
def diff(
    first: Dictionary,
    second: Dictionary,
    phones: Annotated[
        str | None, typer.Option(metavar="SET", help="The set to compare in. [default: the second's]")
    ] = None,
    stress: Annotated[bool, typer.Option(help="Compare stress, where both have it.")] = True,
    shared: Annotated[bool, typer.Option("--shared", help="Leave out the words that only one has.")] = False,
) -> None:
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
def coverage(
    dictionary: Dictionary,
    file: Annotated[Path, typer.Argument(help="A text, a word list, or a folder of .lab and .txt files.")] = STREAM,
    from_phones: FromPhones = None,
) -> None:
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
def check(
    dictionary: Dictionary,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Print only the N likeliest.")] = None,
    source: FromFormat = None,
    from_phones: FromPhones = None,
) -> None:
    """Print WORD<TAB>PHONES<TAB>SCORE<TAB>REASONS for the entries that may be wrong, likeliest first."""
    from lexicon import check_lexicon, read_lexicon
    from phonesets import spell

    entries = read_lexicon(dictionary, format=source, phones=from_phones, skip_corrupt=True)
    suspects = check_lexicon(entries)
    for own in suspects[:top]:
        phones = " ".join(spell(own.pronunciation.phones, own.pronunciation.stress, entries.phone_set))
        console.emit(f"{own.word}\t{phones}\t{own.score:.1f}\t{'; '.join(own.reasons)}\n")
    console.say(*entries.problems, f"{len(suspects):,} entries are worth a look")
