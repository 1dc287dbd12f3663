"""From a `Lexicon` to a dictionary file."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import phonesets
from lexicon.entries import ChangedWords, Lexicon, Pronunciation, in_phone_set, word_key
from lexicon.formats import festival, htk, pls, transducer
from lexicon.formats.archives import PACKED, STANDARD_INPUT, pack
from lexicon.formats.reader import read_lexicon
from lexicon.formats.rows import NUMBER, Line, inert, write_beep_accents
from lexicon.formats.words import RowWords
from phonesets import outputs
from phonesets.detection import candidates
from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_bytes
from phonesets.inventory import NON_SPEECH
from phonesets.notation import spell_syllables

IMPLIED_PHONES = {"beep": "beep", "cmudict": "arpabet", "sphinx": "arpabet", "pls": "ipa"}
_SUFFIXES = {".csv": "csv", ".fst": "fst", ".pls": "pls", ".xml": "pls", ".scm": "festival", ".htk": "htk"}
_CASES = {"beep": "upper", "cmudict": "upper", "sphinx": "lower"}
_WITH_DOTS = ("tsv", "csv", "beep", "cmudict")  # the other formats' tools would take a dot for a phone
_RESERVED = {"kaldi-folder": ("<s>", "</s>", "<eps>", "#0"), "sphinx": ("<s>", "</s>", "<sil>")}


def _upper(word: str) -> str:
    """Capitals, except for letters such as ß that would not read back as themselves."""
    if word.isascii():
        return word.upper()
    return "".join(letter.upper() if word_key(letter.upper()) == word_key(letter) else letter for letter in word)


def lines_of(lexicon: Lexicon, case: str | None = None, *, syllables: bool = False) -> list[Line]:
    """A line for each variant that can be told apart as written, in byte order of the words."""
    lines: list[Line] = []
    recase, name = {"upper": _upper, "lower": word_key}.get(case or ""), lexicon.phone_set
    stressed = name and phonesets.load(name).stress
    for key, variants in lexicon.words.items():
        written: dict[tuple[str, ...], Line] = {}
        for variant in variants:
            if syllables:
                labels = spell_syllables(variant.phones, variant.stress, name, variant.syllables)
            else:
                labels = phonesets.spell(variant.phones, variant.stress, name) if stressed else variant.phones
            if labels not in written:
                word = recase(key) if recase else variant.spelling or key
                written[labels] = Line(word.replace(" ", "_"), labels, variant)
            elif variant.probability > written[labels].variant.probability:
                written[labels] = written[labels]._replace(variant=variant)
        lines += written.values()
    lines.sort(key=lambda line: line[0])  # code points sort as UTF-8 bytes do
    return lines


def _number(value: float) -> str:
    return repr(float(f"{value:.6g}"))


def _weighted(lines: list[Line]) -> bool:
    """Whether to write probabilities: if any matters, or if a first phone would be mistaken for one."""
    return any(line.variant.probability != 1 for line in lines) or any(
        NUMBER.fullmatch(first) for first in {line.labels[0] for line in lines}
    )


def _beep(lines: list[Line]) -> Iterator[str]:
    entries = sorted(((write_beep_accents(line.word), line.labels) for line in lines), key=lambda entry: entry[0])
    return (f"{word}\t{' '.join(labels)}\n" for word, labels in entries)


def _cmudict(lines: list[Line]) -> Iterator[str]:
    seen: dict[str, int] = {}
    for word, labels, _ in lines:
        count = seen[word] = seen.get(word, -1) + 1
        yield f"{word}({count})  {' '.join(labels)}\n" if count else f"{word}  {' '.join(labels)}\n"


def _sphinx(lines: list[Line]) -> Iterator[str]:
    seen: dict[str, set[tuple[str, ...]]] = {}
    for word, _, variant in lines:
        if variant.phones not in (own := seen.setdefault(word, set())):
            own.add(variant.phones)
            yield f"{word}{f'({len(own)})' * (len(own) > 1)} {' '.join(variant.phones)}\n"


def _htk(lines: list[Line]) -> Iterator[str]:
    weighted = _weighted(lines)
    quoted = {label: htk.quote(label) for label in {label for line in lines for label in line.labels}}
    for word, labels, variant in lines:
        output = "" if variant.output is None else f"[{variant.output}] "
        probability = f"{_number(variant.probability)} " if weighted else ""
        yield f"{htk.quote(word)}  {output}{probability}{' '.join([quoted[label] for label in labels])}\n"


def _kaldi(lines: list[Line], weighted: bool | None = None) -> Iterator[str]:
    weighted = _weighted(lines) if weighted is None else weighted
    for word, labels, variant in lines:
        probability = variant.probability or 1e-6  # Kaldi takes its logarithm
        yield " ".join([word, _number(probability), *labels] if weighted else [word, *labels]) + "\n"


def _mfa(lines: list[Line]) -> Iterator[str]:
    weighted = _weighted(lines)
    for word, labels, variant in lines:
        numbers = [variant.probability, *variant.silence] if weighted or variant.silence else []
        yield "\t".join([word, *map(_number, numbers), " ".join(labels)]) + "\n"


def _tsv(lines: list[Line]) -> Iterator[str]:
    return _mfa([line._replace(variant=line.variant._replace(silence=())) for line in lines])


def _csv(lines: list[Line]) -> Iterator[str]:
    weighted, text = _weighted(lines), io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["word", "pronunciation", *["probability"] * weighted])
    for word, labels, variant in lines:
        table.writerow([inert(word), inert(" ".join(labels)), *[_number(variant.probability)] * weighted])
    yield text.getvalue()


_TEXT_WRITERS: dict[str, Callable[[list[Line]], Iterator[str]]] = {
    "beep": _beep,
    "htk": _htk,
    "cmudict": _cmudict,
    "kaldi": _kaldi,
    "mfa": _mfa,
    "tsv": _tsv,
    "csv": _csv,
    "sphinx": _sphinx,
}
_DOCUMENT_WRITERS = {"festival": festival.entries, "pls": pls.document}
WRITERS = (*_TEXT_WRITERS, *_DOCUMENT_WRITERS, "kaldi-folder", "fst")


def _kaldi_folder(lines: list[Line], phone_set: str | None) -> dict[str, Iterable[str]]:
    if not any(line.word.lower() == "<unk>" for line in lines):  # prepare_lang.sh needs a word for unknown ones
        lines = sorted([Line("<unk>", ("spn",), Pronunciation(("spn",))), *lines], key=lambda line: line.word)
    labels = sorted({label for line in lines for label in line.labels})
    if reserved := [label for label in labels if re.fullmatch("#.*|.*_[BEIS]|<eps>", label)]:
        raise LexalignError(f"Kaldi keeps such phones as '{reserved[0]}' for its own use")
    optional = "SIL" if "SIL" in labels else "sil"
    silences = sorted({optional, *NON_SPEECH.intersection(labels)})
    # The phones on one line, a vowel's stresses, share a tree. A question for each stress lets Kaldi part them.
    groups: dict[str, list[str]] = {}
    questions: dict[str, list[str]] = {}
    for label in labels:
        if label not in silences:
            phone = phonesets.parse([label], phone_set)[0][0] if phone_set else label
            groups.setdefault(phone, []).append(label)
            questions.setdefault(label.replace(phone, ""), []).append(label)
    lists = {
        "nonsilence_phones.txt": groups.values(),
        "silence_phones.txt": [[label] for label in silences],
        "optional_silence.txt": [[optional]],
        "extra_questions.txt": [silences, *(questions[mark] for mark in sorted(questions))] * (len(questions) > 1),
    }
    files = {name: [" ".join(row) + "\n" for row in rows] for name, rows in lists.items()}
    return {"lexicon.txt": _kaldi(lines, False), "lexiconp.txt": _kaldi(lines, True), **files}


def output_format(format: str | None, path: str | PathLike[str] = "") -> str:
    """The format that was named, or else the one that the path's suffix stands for."""
    if format and format.lower() not in WRITERS:
        raise UsageError(f"cannot write the format '{format}': give one of {', '.join(WRITERS)}")
    name = Path(path).with_suffix("") if Path(path).suffix in PACKED else Path(path)
    if (format or "kaldi").lower() == "kaldi" and path and Path(path).is_dir():
        return "kaldi-folder"
    return format.lower() if format else _SUFFIXES.get(name.suffix.lower(), "tsv")


def arrange(
    lexicon: Lexicon, format: str, phones: str | None = None, case: str | None = None, syllables: bool = False
) -> tuple[list[Line], str | None, list[str]]:
    """The lines to write, their phone set, and a note for each word that the format can't hold."""
    if case not in (None, "upper", "lower"):
        raise UsageError(f"the case is upper or lower, not '{case}'")
    if syllables and format not in (*_WITH_DOTS, *_DOCUMENT_WRITERS):
        raise UsageError(f"{format} has no place for syllables; write {', '.join([*_WITH_DOTS, *_DOCUMENT_WRITERS])}")
    target = phonesets.load(phones).name if phones else IMPLIED_PHONES.get(format)
    if format == "festival" and not phones and lexicon.phone_set in ("arpabet", "ota", "vmr"):
        target = "beep"  # which has the symbols of Festival's CMU lexicon
    if format == "pls" and target != "ipa":
        raise UsageError("PLS is written in IPA")
    if (phones or format == "pls") and not lexicon.phone_set:
        raise UsageError(f"cannot map phones of no known set to {target}")
    lexicon = in_phone_set(lexicon, target)
    lines = lines_of(lexicon, case or _CASES.get(format), syllables=syllables and format in _WITH_DOTS)
    unfit = {line.word for line in lines if line.word.lower() in _RESERVED[format]} if format in _RESERVED else set()
    if format == "pls":
        unfit = {line.word for line in lines if NON_SPEECH.intersection(line.labels)}
    notes = [f"'{word}' is left out, since {format} has no place for it" for word in sorted(unfit)]
    return [line for line in lines if line.word not in unfit] if unfit else lines, lexicon.phone_set, notes


def contents(lines: list[Line], path: Path, format: str, phone_set: str | None) -> dict[Path, bytes]:
    """The file at `path`, or the files in it."""
    if format == "kaldi-folder":
        return {path / name: "".join(text).encode() for name, text in _kaldi_folder(lines, phone_set).items()}
    if format == "fst":
        return {path: pack(path, transducer.to_bytes(lines, phone_set))}
    text = _DOCUMENT_WRITERS[format](lines, phone_set) if format in _DOCUMENT_WRITERS else _TEXT_WRITERS[format](lines)
    return {path: pack(path, "".join(text).encode())}


def like(lines: list[Line]) -> outputs.Kind:
    """What says if a file is a dictionary. Any text reads as one, so its phones must be known or be among ours."""

    def is_dictionary(path: Path) -> bool:
        words = read_lexicon(path).words
        if not isinstance(words, RowWords) or not words:
            return False
        phone_set, labels, sample = words.notation.phone_set, words.notation.labels, words.notation.sample
        if phone_set and not words.notation.plain:  # words of another language may pass as unspaced IPA
            return 2 * sum(bool(re.search("[/ɐ-ʯˈ@]", text)) or " " not in text for text in sample) > len(sample)
        ours = {label for line in lines for label in line.labels}
        return bool(phone_set or candidates(labels)) or 2 * len(labels & ours) > len(labels)

    return is_dictionary


def write_recorded(
    folder: Path,
    files: Mapping[Path, bytes],
    kinds: Mapping[Path, outputs.Kind],
    inputs: Iterable[outputs.AnyPath | None],
    overwrite: bool,
) -> None:
    """Write all the files or none, and keep a record in `folder` by which later edits to them are noticed."""
    with outputs.OutputFolder(folder, inputs=inputs, overwrite=overwrite) as out:
        for path, data in files.items():
            if outputs.identity(path) in out.inputs or outputs.file_digest(path) != outputs.digest(data):
                out.check(path, kinds.get(path))
        for path, data in files.items():
            out.write(path, data, lambda _: True)


def to_bytes(lexicon: Lexicon, format: str, **options: Any) -> tuple[bytes, list[str]]:
    """What `write_lexicon` would write and return."""
    if (format := output_format(format)) == "kaldi-folder":
        raise UsageError("kaldi-folder needs a folder to write to")
    lines, phone_set, notes = arrange(lexicon, format, **options)
    return contents(lines, Path(), format, phone_set)[Path()], notes


def write_lexicon(
    lexicon: Lexicon,
    path: str | PathLike[str],
    format: str | None = None,
    *,
    phones: str | None = None,
    case: str | None = None,
    syllables: bool = False,
    overwrite: bool = False,
) -> list[str]:
    """Write a dictionary in the set `phones`: by default the one that the format implies, or else its own.

    Without `format`, the path's suffix decides. `case` is "upper" or "lower"; by default BEEP and CMUdict have
    capitals, Sphinx has none, and the rest keep each word's spelling. `syllables` puts dots between syllables.
    It replaces only another dictionary, unless `overwrite`. The result has a note for each word that was left out.
    """
    path, format = Path(path), output_format(format, path)
    lines, phone_set, notes = arrange(lexicon, format, phones, case, syllables)
    files, inputs = contents(lines, path, format, phone_set), [*_origins(lexicon), phone_set]
    inputs = [own for own in inputs if own and own not in phonesets.NAMES]
    if format == "kaldi-folder":
        write_recorded(path, files, {}, inputs, overwrite)
    else:
        same = outputs.file_digest(path) == outputs.digest(files[path])
        outputs.check_output(path, like(lines), inputs=inputs, overwrite=overwrite or same)
        write_bytes(path, files[path])
    return notes


def _origins(lexicon: Lexicon) -> list[outputs.AnyPath | None]:
    """The files and phone sets that a dictionary was read from."""
    words = lexicon.words
    while isinstance(words, ChangedWords):
        words = words.words
    if not isinstance(words, RowWords):
        return [lexicon.phone_set]
    path = "/dev/stdin" if words.path == STANDARD_INPUT else words.path
    return [*with_twin(path), words.notation.phone_set, words.target]


def with_twin(path: str | PathLike[str]) -> list[Path]:
    """An input and, if it is a Kaldi folder or one of the two lexicons in it, both of those."""
    path, names = Path(path), ("lexicon.txt", "lexiconp.txt")
    folder = path if path.is_dir() else path.parent if path.name == names[1] else None
    return [path, *(folder / name for name in names if folder)]
