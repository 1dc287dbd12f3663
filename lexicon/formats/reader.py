"""From a dictionary file to a `Lexicon`."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import partial
from os import PathLike
from pathlib import Path

import phonesets
from lexicon import builtin
from lexicon.entries import ChangedWords, Lexicon
from lexicon.formats import festival, htk, oxford, plain, pls, transducer
from lexicon.formats.archives import read_bytes
from lexicon.formats.rows import Row, Rows
from lexicon.formats.words import RowWords, assemble
from lexicon.openfst import MAGIC
from phonesets.detection import strangers
from phonesets.errors import LexalignError, UsageError
from phonesets.files import decode
from phonesets.mapping import describe_merges

MOST_LINES = 5_000_000
LONGEST_LINE = 10_000  # characters

_TIMIT = re.compile(r"\S+\s+/[a-z]{1,3}[12]?( [a-z]{1,3}[12]?)*/\s*$")
# These start with a line end, which is much quicker to search for than the start of a line.
_HTK_WORD = re.compile(r"""\n(\\['"]|"[^"\n]+"[ \t]|\S*\\[0-3][0-7]{2}|\S+[ \t]+\[\S*\][ \t]+\S)""")
_HTK_PHONE = re.compile(r"""\\\\|[ \t](\\['"]|"\d\S*"\s)""")
_BEEP_ACCENT = re.compile(r"""\n(\S+\\['"~,][A-Za-z]|\S*\\[`^][A-Za-z]|\\'E(?!RE\t)[A-Z]{2,}\t)""")

# The reader of each format with an entry a line, and the phone set that it implies.
_LINE_READERS: dict[str, tuple[Callable[[list[str]], Rows], str | None]] = {
    "beep": (plain.beep, "beep"),
    "cuvoald": (oxford.cuvoald, "ota"),
    "mrc": (oxford.mrc, "ota"),
    "cmudict": (plain.cmudict, "arpabet"),
    "timit": (plain.timit, "timit"),
    "britfone": (plain.comma_separated, "ipa"),
    "wikipron": (plain.wikipron, "ipa"),
    "mfa": (plain.kaldi, None),
    "htk": (htk.read_rows, None),
    "kaldi": (plain.kaldi, None),
    "csv": (plain.comma_separated, None),
    "tsv": (plain.tsv, None),
    "sphinx": (plain.cmudict, None),
}
_DOCUMENTS = {"festival": festival, "pls": pls}
READERS = (*_LINE_READERS, *_DOCUMENTS, "fst")


def read_lexicon(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    phones: str | None = None,
    target: str | None = None,
    allowed: Collection[str] | None = None,
    skip_corrupt: bool = False,
    rescale: bool = True,
    name: str | None = None,
) -> Lexicon:
    """Read a dictionary file, a Kaldi `dict` folder, "gb" or "us". `format` and `phones` are detected if not given.

    `target` is a phone set to map it to, and is assumed where the symbols fit that and another. `allowed` holds
    the only phones, with or without stress, that the result may have. A row that can't be read, mapped or allowed
    is an error with its line; with `skip_corrupt` it is left out, and listed in the result's `problems`.
    Without `rescale`, probabilities stay as written. `name` stands for the path in each variant's `source`.
    """
    path = Path(path)
    phones, target = (given and phonesets.load(given).name for given in (phones, target))
    if not path.is_file() and (accent := builtin.accent_named(str(path))) and not _in_folder(path):
        target = target or ("arpabet" if accent == "us" else builtin.PHONE_SET)  # `er` and `ow` are British in BEEP's
        change = partial(builtin.in_phone_set, accent=accent, target=target)
        return Lexicon(ChangedWords(builtin.load(accent).words, change), target)
    format = format and format.lower()
    if format and format not in READERS:
        raise UsageError(f"no dictionary format '{format}': give one of {', '.join(READERS)}")
    if path.is_dir():
        if not (inside := _in_folder(path)):
            raise LexalignError("a folder with no lexicon.txt or lexiconp.txt", path)
        path, format = inside, "kaldi"
    data = read_bytes(path)
    if format == "fst" or data.startswith(MAGIC):
        rows, implied = transducer.read_rows(data, path)
    else:
        rows, format, implied = _text_rows(decode(data, path), path, format)
    skip = skip_corrupt or format == "mrc"  # the published file has a few corrupt rows
    phones = phones or implied
    return assemble(rows, path, phones, target=target, allowed=allowed, skip_corrupt=skip, rescale=rescale, name=name)


def parse_lexicon(text: str, path: Path, phones: str | None) -> Lexicon:
    """A dictionary that is already text. `path` is for messages and sources."""
    return assemble(_text_rows(text, path, None)[0], path, phones)


def mapping_note(lexicon: Lexicon) -> str:
    """What was merged in mapping a dictionary as it was read, or an empty string."""
    words = lexicon.words
    if not isinstance(words, RowWords) or not words.notation.phone_set or not words.target:
        return ""
    return describe_merges(words.notation.phone_set, words.target, words.notation.labels, words.sample())


def _in_folder(folder: Path) -> Path | None:
    return next((folder / name for name in ("lexiconp.txt", "lexicon.txt") if (folder / name).is_file()), None)


def _text_rows(text: str, path: Path, format: str | None) -> tuple[list[Row], str, str | None]:
    """The rows, the format, and the phone set if the format says."""
    if text.count("\n") > MOST_LINES:
        raise LexalignError(f"more than the limit of {MOST_LINES:,} lines", path)
    name = format or next((name for name, module in _DOCUMENTS.items() if module.START.match(text)), None)
    lines = [] if name == "pls" else text.split("\n")
    if max(map(len, lines), default=0) > LONGEST_LINE:
        number = next(number for number, line in enumerate(lines, 1) if len(line) > LONGEST_LINE)
        raise LexalignError(f"longer than the limit of {LONGEST_LINE:,} characters", path, number)
    if name in _DOCUMENTS:
        try:
            rows, implied = _DOCUMENTS[name].read_rows(text)
        except LexalignError as error:
            raise LexalignError(error.message, path, error.line) from None
        return rows, name, implied
    if not text.isascii():
        lines = [unicodedata.normalize("NFC", line) for line in lines]
    name = name or _line_format(text, lines)
    reader, implied = _LINE_READERS[name]
    # People keep all sorts of phones in these layouts, so a likeness to one implies nothing.
    return list(reader(lines)), name, implied if format or name not in ("beep", "cmudict") else None


def _line_format(text: str, lines: list[str]) -> str:
    """The name of a reader that suits the text. Formats that look alike read alike."""
    filled = list(filter(None, lines))
    sample = [line for line in filled[:: len(filled) // 200 + 1] if line.strip(" \t,;") and line[0] not in "#;"]

    def most(pattern: str | re.Pattern[str]) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in sample) > len(sample)

    def headed(separator: str) -> bool:
        return any(plain.header_columns(re.split(separator, line)) for line in lines[:10])

    for name, pattern in (("mrc", oxford.MRC_RECORD), ("cuvoald", oxford.CUVOALD_RECORD)):
        if most(pattern):
            return name
    if most(_TIMIT):
        labels = [label for line in sample for label in line.partition("/")[2].strip("/ \t").split()]
        if 10 * len(strangers(labels, "timit")) <= len(set(labels)):
            return "timit"
    tabbed = headed("\t") or (most(r"[^\t]+\t") and not most(r"[^\t]+\t+([\d.]+|\[\S*\]) "))
    if text.startswith(";;;") and not tabbed and not headed(";"):
        return "cmudict"
    if headed("[,;]") or most(r'("[^"]*"|[^\s,;]+)[,;][^\t]*$'):
        return "csv"
    text = f"\n{text}"
    if "\\" in text and _BEEP_ACCENT.search(text):  # HTK escapes a quote only at the start of a word
        return "beep"
    escapes = any(sign in text for sign in '\\["') and not most(r'".*"\t|[^\t]+\t+(/|.*[ɐ-ʯ])')
    if escapes and (_HTK_WORD.search(text) or _HTK_PHONE.search(text)):
        return "htk"
    if tabbed:
        split = ("e ɪ" in text or "ə ʊ" in text) and not re.search(r"[eaɔ]ɪ|[əoa]ʊ|[ \t][ea]j\s", text)
        return "wikipron" if split else "tsv"
    if re.search(r"\(\d+\)[ \t]", text) or (" # " in text and most(r"\S+\s+[A-Z012 ]+( #.*)?$")):
        return "cmudict"
    return "kaldi"
