"""The transcripts and conditions that `score` reads, by utterance id in lower case."""

import re
from collections.abc import Iterable
from pathlib import Path

from align.corpus.transcripts.sidecars import read_transcript
from align.corpus.walking import walk
from align.labels.nist import numbered_lines, parse_ctm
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
        return _by_id(((number, *_id_and_rest(line, r"\s+")) for number, line in lines), path)
    rows = []
    for (number, line), match in zip(lines, ids, strict=True):
        if match:
            rows.append((number, match[1], re.sub(r"(?<!\S)</?s>(?!\S)", "", line[: match.start()])))
        elif number != lines[0][0] or len(lines) == 1:  # otherwise a title
            raise LexalignError("expected `words (id)`, as on the other lines", path, number)
    return _by_id(rows, path)


def read_conditions(path: Path) -> dict[str, str]:
    """Lines of `id condition`, as in Kaldi's utt2spk or a two-column table."""
    rows = ((number, *_id_and_rest(line, r"[\s,;|]+")) for number, line in numbered_lines(read_text(path)))
    return _by_id(((number, name.strip('"'), rest.strip('",; ')) for number, name, rest in rows if name), path)


def _id_and_rest(line: str, separator: str) -> tuple[str, str]:
    name, *rest = re.split(separator, line, maxsplit=1)
    return name, "".join(rest)


def _by_id(rows: Iterable[tuple[int, str, str]], path: Path | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for number, name, value in rows:
        if name.lower() in found:
            message = f"the id {name!r} is used twice; each line must be `words (id)` or `id words`"
            raise LexalignError(message, path, number)
        found[name.lower()] = value.strip()
    return found
