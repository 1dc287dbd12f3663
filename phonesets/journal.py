"""The record of what we wrote into a folder: JSON-lines files that are only appended to, or replaced whole.

A line has `name` (a finished recording), `writing` (outputs about to be written) or `files` (all that are ours).
Whoever writes an output first notes its digest, so a file is known as ours however soon after that the run is killed.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_text

FOLDER = ".lexalign"
VERSION = 2  # version 1 had no `audio`, `source` or `stale` in a recording's entry, and is read as it is
_MAIN = "ledger.jsonl"
_INTENTIONS = "writing-*.jsonl"  # one for each process

type Line = dict[str, Any]


class Records(NamedTuple):
    """Paths are relative to the folder, with forward slashes."""

    entries: dict[str, Line]  # by recording
    digests: dict[str, set[str]]  # by output: of what we have put there
    unfinished: set[str]  # outputs that a run had set out to write when it was killed

    def note(self, name: str, entry: Line, digests: dict[str, str]) -> None:
        self.entries[name] = entry
        self.digests.update((relative, {digest}) for relative, digest in digests.items())


def read(out: Path) -> Records:
    records = Records({}, {}, set())
    for line in _lines(out, "*.jsonl"):
        with suppress(AttributeError, KeyError, TypeError):  # a damaged line only costs its work again
            if "name" in line:
                records.note(str(line.pop("name")), line, line.pop("digests"))
            records.digests.update((relative, set(own)) for relative, own in line.get("files", {}).items())
            _intend(records, line)
    return records


def add_line(out: Path, line: Line) -> None:
    _append(out, _MAIN, line)


def add_intention(out: Path, digests: dict[str, str]) -> None:
    _append(out, _INTENTIONS.replace("*", str(os.getpid())), {"writing": digests})


def rewrite(out: Path, records: Records) -> None:
    """Tidy all into one sorted file, with whatever other processes have set out to write since it was read."""
    for line in _lines(out, _INTENTIONS):
        with suppress(AttributeError, TypeError):
            _intend(records, line)
    lines: Iterable[Line] = [
        {"format": "lexalign-ledger", "version": VERSION},
        *({"name": name, "digests": {}, **entry} for name, entry in sorted(records.entries.items())),
        {"files": {relative: sorted(own, key=str) for relative, own in sorted(records.digests.items())}},
    ]
    write_text(out / FOLDER / _MAIN, "\n".join(map(json.dumps, lines)))
    for path in (out / FOLDER).glob(_INTENTIONS):
        with suppress(OSError):
            path.unlink()


def _intend(records: Records, line: Line) -> None:
    for relative, digest in line.get("writing", {}).items():
        records.digests.setdefault(relative, set()).add(digest)
        records.unfinished.add(relative)


def _lines(out: Path, pattern: str) -> Iterator[Line]:
    for path in sorted(filter(Path.is_file, (out / FOLDER).glob(pattern))):
        try:
            text = path.read_text("ascii", "replace")
        except OSError as error:
            raise UsageError(error.strerror or str(error), path) from None
        for raw in filter(None, text.split("\n")):
            try:
                line = json.loads(raw)
            except ValueError, RecursionError:  # torn by a kill
                continue
            if isinstance(line, dict):
                if line.get("version", VERSION) not in (1, VERSION):
                    raise UsageError("another version of lexalign wrote this folder; choose a new one", out)
                yield line


def _append(out: Path, name: str, line: Line) -> None:
    path = f"{out}/{FOLDER}/{name}"
    try:
        with open(path, "ab") as file:  # noqa: PTH123
            file.write(b"\n" + json.dumps(line).encode())  # the line end goes first, in case the last line is torn
    except OSError as error:
        raise LexalignError(f"cannot write: {error.strerror}", path) from None
