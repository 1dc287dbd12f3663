"""The transcripts and conditions that `score` reads, by utterance id in lower case."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from align.corpus.files import walk
from align.corpus.names import match_names
from align.corpus.transcripts import read_transcript
from align.formats.nist import numbered_lines, parse_ctm
from align.formats.tables import guess_separator, parse_rows
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text

_TRN_ID = re.compile(r"\(\s*([^\s()]+)(?:\s+-?\d+)?\s*\)$")  # Sphinx puts a score after the id


def read_utterances(source: Path) -> dict[str, str]:
    """From a folder of transcripts, or a trn, Kaldi text or CTM file."""
    if not source.exists():
        raise UsageError("no such file or folder", source)
    if not source.is_dir():
        return parse_utterances(read_text(source), source)
    files = [file for file in walk(source) if file.suffix in (".lab", ".txt", ".rec")]
    chosen = {file.stem.lower(): Path(file.path) for file in sorted(files, key=lambda f: f.suffix, reverse=True)}
    return {name: " ".join(u.text for u in read_transcript(path).utterances) for name, path in sorted(chosen.items())}


def parse_utterances(text: str, path: Path | None = None) -> dict[str, str]:
    lines = list(numbered_lines(text))
    timed = sum(bool(re.match(r"\S+\s+\S+\s+\d*\.\d+\s+\d*\.\d+\s+\S", line)) for _, line in lines)
    if 2 * timed > len(lines):
        recordings = parse_ctm(text, path).items()
        return {name.lower(): " ".join(w.label for tier in tiers.values() for w in tier) for name, tiers in recordings}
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
