"""The transcripts and conditions that results are scored against."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.corpus.files import walk
from align.corpus.names import match_names
from align.corpus.transcripts import read_transcript
from align.formats.htk.labels import parse_mlf
from align.formats.nist import CTM_MARKS, IGNORED, CtmRow, ctm_rows, numbered_lines, parse_stm
from align.formats.tables import guess_separator, parse_rows
from align.formats.utterances import parse_channel
from lexicon.formats.archives import read_bytes
from phonesets.errors import LexalignError, UsageError
from phonesets.files import decode, read_text
from phonesets.pauses import is_pause

_TRN_ID = re.compile(r"\(\s*+([^\s()]++)(?:\s++-?\d++)?\s*+\)$")  # Sphinx puts a score after the id
_CTM_LINE = re.compile(r"\S+\s+\S+\s+(\d*[.,]\d+\s+\d*[.,]\d+\s+\S|\*\s+\*\s)")
_STM_LINE = re.compile(r"\S+\s+\S+\s+\S+\s+\d*[.,]\d+\s+\d*[.,]\d+(\s|$)")
_BRACES = dict(zip(CTM_MARKS, "{/}", strict=True))


class Transcripts(NamedTuple):
    """What a file or a folder holds. Ids are in lower case."""

    texts: Mapping[str, str]  # by id; of a timed file, all that a recording has
    segments: Sequence[tuple[str, Utterance]] = ()  # of an STM, each with its recording
    words: Sequence[tuple[str, Utterance]] = ()  # of a CTM; an alternation is one, and `end` is the time that places it
    htk: bool = False  # labels from an MLF, which have no markup


def read_utterances(source: Path) -> Mapping[str, str]:
    return read_transcripts(source).texts


def read_transcripts(source: Path) -> Transcripts:
    """From a folder of transcripts, or a trn, Kaldi text, STM, CTM or MLF file."""
    if not source.exists():
        raise UsageError("no such file or folder", source)
    if not source.is_dir():
        return parse_transcripts(decode(read_bytes(source), source), source)
    files = [file for file in walk(source) if file.suffix in (".lab", ".txt", ".rec")]
    chosen = {file.stem.lower(): Path(file.path) for file in sorted(files, key=lambda f: f.suffix, reverse=True)}
    return Transcripts(
        {name: " ".join(u.text for u in read_transcript(path).utterances) for name, path in sorted(chosen.items())}
    )


def parse_transcripts(text: str, path: Path | None = None) -> Transcripts:
    """The layout is told by the suffix, or else by what most lines look like."""
    lines, suffix = list(numbered_lines(text)), path.suffix.lower() if path else ""

    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.match(line)) for _, line in lines) > len(lines)

    if suffix == ".mlf" or any(line.upper() == "#!MLF!#" for _, line in lines[:3]):
        return Transcripts(_by_id(_mlf_entries(text, path), path), htk=True)
    if suffix == ".ctm" or (suffix not in (".stm", ".trn") and mostly(_CTM_LINE)):
        words = _ctm_words(text, path)
        return Transcripts(_by_recording(words), words=words)
    if suffix == ".stm" or (suffix != ".trn" and mostly(_STM_LINE)):
        segments = _stm_segments(text, path)
        return Transcripts(_by_recording(own for own in segments if not IGNORED.search(own[1].text)), segments)
    return Transcripts(_untimed(lines, path))


def _mlf_entries(text: str, path: Path | None) -> Iterator[tuple[int, str, str]]:
    """The labels of the highest level, without pauses."""
    entries = list(parse_mlf(text, path))
    if not entries:
        raise LexalignError('expected entries that start with a name, such as `"*/a.lab"`', path)
    for name, line, rows in entries:
        if isinstance(rows, LexalignError):
            raise rows
        depth = max((len(row.labels) for row in rows), default=0)
        labels = [row.labels[-1] for row in rows if len(row.labels) == depth]
        yield line, name, " ".join(label for label in labels if not is_pause(label, among_words=True))


def _stm_segments(text: str, path: Path | None) -> list[tuple[str, Utterance]]:
    segments = []
    entries = list(parse_stm(text, path, markup=True))
    for entry in entries:
        if not entry.problem:
            segments.append((entry.key.lower(), entry.utterances[0]))
        elif entry is not entries[0] or len(entries) == 1:  # otherwise a title
            raise LexalignError(entry.problem, path, entry.line)
    return sorted(segments, key=lambda own: (own[0], own[1].channel or 0, own[1].start))


def _ctm_words(text: str, path: Path | None) -> list[tuple[str, Utterance]]:
    """As in sclite, a word is placed by its middle, and an alternation by the last middle in it."""
    words, waiting, depth = [], list[CtmRow](), 0
    for row in ctm_rows(text, path):
        waiting.append(row)
        if (depth := depth + (row.word == CTM_MARKS[0]) - (row.word == CTM_MARKS[-1])) < 0:
            break
        if not depth:
            timed = [own for own in waiting if own.word not in (*CTM_MARKS, "@")] or waiting
            start, middle = min(own.start for own in timed), max((own.start + own.end) / 2 for own in timed)
            written = " ".join(_BRACES.get(own.word, own.word) for own in waiting)
            words.append((row.name.lower(), Utterance(written, "", start, middle, parse_channel(row.channel))))
            waiting = []
    if depth:
        raise LexalignError(f"in {waiting[0].name}, <ALT_BEGIN> and <ALT_END> do not pair up", path)
    return sorted(words, key=lambda own: (own[0], own[1].channel or 0, own[1].start))


def _by_recording(parts: Iterable[tuple[str, Utterance]]) -> dict[str, str]:
    return {name: " ".join(part.text for _, part in own) for name, own in groupby(parts, itemgetter(0))}


def _untimed(lines: Sequence[tuple[int, str]], path: Path | None) -> dict[str, str]:
    ids = [_TRN_ID.search(line) for _, line in lines]
    if 2 * sum(map(bool, ids)) < len(lines) and not (path and path.suffix.lower() == ".trn"):
        return _by_id(((number, *_id_and_rest(line)) for number, line in lines), path)
    rows = []
    for (number, line), match in zip(lines, ids, strict=True):
        if match:
            rows.append((number, match[1], re.sub(r"(?<!\S)</?s>(?!\S)", "", line[: match.start()])))
        elif number != lines[0][0] or len(lines) == 1:  # otherwise a title
            raise LexalignError("expected `words (id)`, as on the other lines", path, number)
    return _by_id(rows, path)


def read_conditions(path: Path) -> dict[str, str]:
    """Lines of `id condition`, as in Kaldi's utt2spk, or a table's first two columns."""
    text = read_text(path)
    spellings: dict[str, str] = {}  # Town and TOWN are one condition
    rows = []
    for number, cells in parse_rows(text, guess_separator(text)):
        name, condition = _id_and_rest(" ".join([cell for cell in cells if cell.strip()][:2]))
        if condition and not name.startswith("#"):
            key = unicodedata.normalize("NFKC", condition).casefold().rstrip(".")
            rows.append((number, name, spellings.setdefault(key, condition)))
    return _by_id(rows, path, "`id condition`")


def _id_and_rest(line: str) -> tuple[str, str]:
    name, *rest = line.split(maxsplit=1) or [""]
    return name, "".join(rest).strip()


def _by_id(
    rows: Iterable[tuple[int, str, str]], path: Path | None, layout: str = "`words (id)` or `id words`"
) -> dict[str, str]:
    found: dict[str, str] = {}
    for number, name, value in rows:
        if name.lower() in found:
            message = f"the id {name!r} is used twice; each line must be {layout}"
            raise LexalignError(message, path, number)
        found[name.lower()] = value.strip()
    return found


def partners(names: Collection[str], references: Collection[str]) -> dict[str, str]:
    """Each recording's name among the references, where CTM and RTTM have had to replace its spaces."""
    ours, theirs = ({"_".join(name.split()): name for name in side} for side in (names, references))
    found = {ours[name]: theirs[other] for name, other in match_names(ours, theirs).items()}
    if strangers := [name for name in names if name not in found]:
        raise LexalignError(f"the reference has nothing for the recording {strangers[0]!r}")
    return found


def label_files(source: Path) -> list[Path]:
    """All that may have been read from a file or a folder."""
    return [Path(file.path) for file in walk(source)] if source.is_dir() else [source]
