"""How the ledger is stored: a folder of JSON-lines files that are only appended to, or replaced whole.

A line has `name` (a finished recording), `writing` (outputs about to be written) or `files` (all that are ours).
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_text

FOLDER = ".lexalign"
VERSION = 1
_MAIN = "ledger.jsonl"
_INTENTIONS = "writing-*.jsonl"  # one for each process

Line = dict[str, Any]


def read_lines(out: Path) -> Iterator[Line]:
    return _lines(out, "*.jsonl")


def read_intentions(out: Path) -> Iterator[tuple[str, str]]:
    """The relative path and the digest of each output that a worker has set out to write."""
    return (pair for line in _lines(out, _INTENTIONS) for pair in line.get("writing", {}).items())


def written_files(out: Path) -> set[str]:
    """The paths, relative to an output folder, at which we have written."""
    return {path for line in read_lines(out) for kind in ("files", "writing", "digests") for path in line.get(kind, ())}


def add_line(out: Path, line: Line) -> None:
    _append(out, _MAIN, line)


def add_intention(out: Path, digests: dict[str, str]) -> None:
    _append(out, _INTENTIONS.replace("*", str(os.getpid())), {"writing": digests})


def rewrite(out: Path, lines: Iterable[Line]) -> None:
    """Replace all that is stored."""
    header = {"format": "lexalign-ledger", "version": VERSION}
    write_text(out / FOLDER / _MAIN, "\n".join(map(json.dumps, [header, *lines])))
    for path in (out / FOLDER).glob(_INTENTIONS):
        with suppress(OSError):
            path.unlink()


def _lines(out: Path, pattern: str) -> Iterator[Line]:
    for path in sorted((out / FOLDER).glob(pattern)):
        try:
            text = path.read_text("ascii", "replace")
        except OSError as error:
            raise UsageError(error.strerror or str(error), path) from None
        for raw in filter(None, text.split("\n")):
            try:
                line = json.loads(raw)
            except ValueError:  # torn by a kill
                continue
            if isinstance(line, dict):
                if line.get("version", VERSION) != VERSION:
                    raise UsageError("another version of lexalign wrote this folder; choose a new one", out)
                yield line


def _append(out: Path, name: str, line: Line) -> None:
    path = f"{out}/{FOLDER}/{name}"
    try:
        with open(path, "ab", buffering=0) as file:
            file.write(b"\n" + json.dumps(line).encode())  # the line end goes first, in case the last line is torn
    except OSError as error:
        raise LexalignError(f"cannot write: {error.strerror}", path) from None
