"""From a `Lexicon` to a dictionary file."""

import csv
import io
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import phonesets
from lexicon.entries import Lexicon, Pronunciation, converted, word_key
from lexicon.formats import htk, transducer
from lexicon.formats.archives import write_packed
from lexicon.formats.rows import NUMBER, inert, write_beep_accents
from phonesets.errors import UsageError
from phonesets.inventory import NON_SPEECH

IMPLIED_PHONES = {"beep": "beep", "cmudict": "arpabet"}


class Line(NamedTuple):
    word: str
    labels: tuple[str, ...]
    variant: Pronunciation


def _upper(word: str) -> str:
    """Capitals, except for letters such as ß that would not read back as themselves."""
    if word.isascii():
        return word.upper()
    return "".join(letter.upper() if word_key(letter.upper()) == word_key(letter) else letter for letter in word)


def lines_of(lexicon: Lexicon, case: str | None = None) -> list[Line]:
    """A line for each variant that can be told apart as written, in byte order of the words."""
    lines: list[Line] = []
    recase = {"upper": _upper, "lower": word_key}.get(case or "")
    stressed = lexicon.phone_set and phonesets.load(lexicon.phone_set).stress
    for key, variants in lexicon.words.items():
        written: dict[tuple[str, ...], Line] = {}
        for variant in variants:
            labels = phonesets.spell(variant.phones, variant.stress, lexicon.phone_set) if stressed else variant.phones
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
        yield " ".join([word, _number(variant.probability), *labels] if weighted else [word, *labels]) + "\n"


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
}
WRITERS = (*_TEXT_WRITERS, "kaldi-folder", "fst")


def _write_kaldi_folder(lines: list[Line], folder: Path, phone_set: str | None) -> None:
    if not any(line.word.lower() == "<unk>" for line in lines):  # prepare_lang.sh needs a word for unknown ones
        lines = sorted([Line("<unk>", ("spn",), Pronunciation(("spn",))), *lines], key=lambda line: line.word)
    labels = sorted({label for line in lines for label in line.labels})
    silences = [label for label in labels if label in NON_SPEECH]
    optional = "SIL" if "SIL" in silences else "sil"
    # Kaldi ties the phones on one line, which are the stresses of one vowel.
    groups: dict[tuple[str, ...], list[str]] = {}
    for label in labels:
        if label not in silences:
            groups.setdefault(phonesets.parse([label], phone_set)[0] if phone_set else (label,), []).append(label)
    files = {
        "lexicon.txt": _kaldi(lines, False),
        "lexiconp.txt": _kaldi(lines, True),
        "nonsilence_phones.txt": (" ".join(group) + "\n" for group in groups.values()),
        "silence_phones.txt": (f"{label}\n" for label in sorted({*silences, optional})),
        "optional_silence.txt": iter([f"{optional}\n"]),
        "extra_questions.txt": iter([]),
    }
    for name, text in files.items():
        write_packed(folder / name, "".join(text).encode())


def check_format(format: str) -> str:
    if format.lower() not in WRITERS:
        raise UsageError(f"cannot write the format '{format}': give one of {', '.join(WRITERS)}")
    return format.lower()


def _contents(lines: list[Line], format: str, phone_set: str | None) -> bytes:
    if format == "fst":
        return transducer.to_bytes(((word, labels, variant.probability) for word, labels, variant in lines), phone_set)
    return "".join(_TEXT_WRITERS[format](lines)).encode()


def write_lines(lines: list[Line], path: Path, format: str, phone_set: str | None) -> None:
    if format == "kaldi-folder" or (format == "kaldi" and path.is_dir()):
        _write_kaldi_folder(lines, path, phone_set)
    else:
        write_packed(path, _contents(lines, format, phone_set))


def _prepared(lexicon: Lexicon, format: str, phones: str | None, case: str | None) -> tuple[list[Line], str | None]:
    target = phonesets.load(phones).name if phones else IMPLIED_PHONES.get(format)
    if lexicon.phone_set and target and target != lexicon.phone_set:
        words = {key: converted(variants, lexicon.phone_set, target) for key, variants in lexicon.words.items()}
        lexicon = Lexicon(words, target)
    elif phones and not lexicon.phone_set:
        raise UsageError(f"cannot map phones of no known set to {phones}")
    if case not in (None, "upper", "lower"):
        raise UsageError(f"the case is upper or lower, not '{case}'")
    return lines_of(lexicon, case or ("upper" if format in IMPLIED_PHONES else None)), lexicon.phone_set


def to_bytes(lexicon: Lexicon, format: str, *, phones: str | None = None, case: str | None = None) -> bytes:
    """What `write_lexicon` would write."""
    if (format := check_format(format)) == "kaldi-folder":
        raise UsageError("kaldi-folder needs a folder to write to")
    lines, phone_set = _prepared(lexicon, format, phones, case)
    return _contents(lines, format, phone_set)


def write_lexicon(
    lexicon: Lexicon, path: str | PathLike[str], format: str, *, phones: str | None = None, case: str | None = None
) -> None:
    """Write a dictionary in the set `phones`: by default the one that the format implies, or else its own.

    `case` is "upper" or "lower". Without it, BEEP and CMUdict have capitals and the rest keep each word's spelling.
    """
    format = check_format(format)
    lines, phone_set = _prepared(lexicon, format, phones, case)
    write_lines(lines, Path(path), format, phone_set)
