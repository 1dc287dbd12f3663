"""What earlier runs wrote into an output folder, so that a rerun redoes only what changed and spares corrections.

The ledger is a folder of JSON-lines files that are only appended to, or replaced whole. Whoever writes an output first
notes its digest there, so a file is known as ours however soon after that the run is killed.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from align.corpus.recordings import Recording
from phonesets.errors import LexalignError, UsageError
from phonesets.files import replacing, write_text

FOLDER = ".lexalign"
VERSION = 1
_MAIN = "ledger.jsonl"
_HEADER = json.dumps({"format": "lexalign-ledger", "version": VERSION})

Stamp = list[int]  # a file's size, and the times of its last changes


class Receipt(NamedTuple):
    """What `Plan.write` did, for `Ledger.record`."""

    name: str
    entry: dict[str, Any]
    digests: dict[str, str]  # of the files that are now as we would write them
    kept: tuple[Path, ...]  # files left alone because someone else wrote or edited them


class Plan(NamedTuple):
    """How one recording stands. It is small and picklable, and goes to the process that aligns the recording."""

    name: str
    current: bool  # its inputs are unchanged and its outputs are there
    result: Any  # as recorded, if current
    kept: tuple[Path, ...]  # outputs that someone else wrote or edited: left alone, unless they equal ours
    problem: str  # why it must not be written at all
    out: Path
    audio: Path
    stamp: Stamp
    fingerprint: str
    ours: dict[str, set[str]]  # for each output, the digests of what we have put there
    overwrite: bool

    def write(self, contents: Mapping[Path, bytes]) -> Receipt:
        """Write each output whole, unless someone else's file is there by now."""
        if self.problem:
            raise LexalignError(self.problem)
        outputs, digests, changed, kept = {}, {}, {}, []
        for path, data in contents.items():
            relative = _relative(path, self.out)
            present, digest = _file_digest(path), _digest(data)
            outputs[relative] = digest
            if self.overwrite or present in (None, digest) or present in self.ours.get(relative, ()):
                digests[relative] = digest
                if present != digest:
                    changed[path] = data
            else:
                kept.append(path)
        if changed:
            _append(self.out, f"writing-{os.getpid()}.jsonl", {"writing": digests})
        for path, data in changed.items():
            with replacing(path) as scratch:
                scratch.write_bytes(data)
        checksum = _checksum(self.audio)
        entry = {
            "fingerprint": self.fingerprint,
            "stamp": self.stamp,
            "checksum": checksum if _stamp(self.audio) == self.stamp else None,  # it changed while we aligned it
            "outputs": outputs,
        }
        return Receipt(self.name, entry, digests, tuple(kept))


class Ledger:
    """The ledger of an output folder, held by the process that directs a run. Opening it proves that it is writable.

    `recordings` is the whole corpus, whose files are never replaced, even with `overwrite`.
    """

    def __init__(self, out: Path, recordings: Iterable[Recording] = (), *, overwrite: bool = False) -> None:
        self.out, self.recordings, self.overwrite = out, list(recordings), overwrite
        self.entries: dict[str, dict[str, Any]] = {}
        self.digests: dict[str, set[str]] = {}
        unfinished = set()
        for line in _lines(out):
            if "name" in line:
                self._apply(line.pop("name"), line, line.pop("digests"))
            for relative, digests in line.get("files", {}).items():
                self.digests[relative] = set(digests)
            for relative, digest in line.get("writing", {}).items():
                self.digests.setdefault(relative, set()).add(digest)
                unfinished.add((out / relative).parent)
        try:
            for folder in {*unfinished, out / FOLDER}:
                if folder.resolve().is_relative_to(out.resolve()):
                    for scratch in folder.glob(f".{'[0-9a-f]' * 12}.part"):  # left by a kill
                        scratch.unlink(missing_ok=True)
            self._compact()
        except (LexalignError, OSError) as error:
            reason = error.message if isinstance(error, LexalignError) else f"cannot write: {error.strerror}"
            raise UsageError(reason, out) from None
        self.changed = False

    def plan(self, recording: Recording, settings: str, outputs: Iterable[Path]) -> Plan:
        """`settings` stands for all else that decides the result: model, dictionaries, options."""
        name, stamp = str(recording.name), _stamp(recording.audio)
        fingerprint = _digest(json.dumps([settings, recording.file, recording.utterances]).encode())
        entry = self.entries.get(name, {})
        current = entry.get("fingerprint") == fingerprint
        ours, kept, problem = {}, [], ""
        for path in outputs:
            relative = _relative(path, self.out)
            ours[relative] = self.digests.get(relative, set())
            present, expected = _file_digest(path), entry.get("outputs", {}).get(relative)
            foreign = present is not None and present not in ours[relative] and present != expected
            if present is not None and (foreign or not current) and _identity(path) in self._inputs:
                problem = f"its output {relative} is one of the inputs; choose another output folder"
            if foreign and not self.overwrite:
                kept.append(path)
                current = current and expected is not None
            else:
                current = current and present is not None and present == expected
        if current and entry["stamp"] != stamp:  # perhaps only copied or touched
            current = entry["checksum"] is not None and entry["checksum"] == _checksum(recording.audio)
            if current:
                entry["stamp"], self.changed = stamp, True
        current = current and not problem
        result = entry["result"] if current else None
        return Plan(
            name,
            current,
            result,
            tuple(kept),
            problem,
            self.out,
            recording.audio,
            stamp,
            fingerprint,
            ours,
            self.overwrite,
        )

    def record(self, receipt: Receipt, result: Any) -> None:
        """Note a finished recording, with whatever JSON can hold of its result."""
        entry = receipt.entry | {"result": result}
        _append(self.out, _MAIN, {"name": receipt.name, "digests": receipt.digests, **entry})
        self._apply(receipt.name, entry, receipt.digests)
        self.changed = True

    def close(self) -> None:
        """Tidy the ledger into one sorted file. Nothing is lost if this is never reached."""
        if self.changed:
            for line in _lines(self.out, "writing-*.jsonl"):  # of recordings that were never recorded
                for relative, digest in line.get("writing", {}).items():
                    self.digests.setdefault(relative, set()).add(digest)
            self._compact()
            self.changed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:  # after an interrupt, workers may still be writing
            self.close()

    @cached_property
    def _inputs(self) -> set[tuple[int, int] | None]:
        paths = {path for item in self.recordings for path in (item.audio, item.transcript) if path}
        return {_identity(path) for path in paths} - {None}

    def _apply(self, name: str, entry: dict[str, Any], digests: dict[str, str]) -> None:
        self.entries[name] = entry
        self.digests.update((relative, {digest}) for relative, digest in digests.items())

    def _compact(self) -> None:
        lines: list[object] = [{"name": name, "digests": {}, **entry} for name, entry in sorted(self.entries.items())]
        lines.append({"files": {relative: sorted(digests) for relative, digests in sorted(self.digests.items())}})
        write_text(self.out / FOLDER / _MAIN, "\n".join([_HEADER, *map(json.dumps, lines)]))
        for notes in (self.out / FOLDER).glob("writing-*.jsonl"):
            with suppress(OSError):
                notes.unlink()


def written_files(out: Path) -> set[str]:
    """The paths, relative to an output folder, at which we have written."""
    return {path for line in _lines(out) for kind in ("files", "writing", "digests") for path in line.get(kind, ())}


def _lines(out: Path, pattern: str = "*.jsonl") -> Iterator[dict[str, Any]]:
    for path in sorted((out / FOLDER).glob(pattern)):
        try:
            text = path.read_bytes()
        except OSError as error:
            raise UsageError(error.strerror or str(error), path) from None
        for raw in filter(None, text.split(b"\n")):
            try:
                line = json.loads(raw)
            except ValueError:  # torn by a kill
                continue
            if isinstance(line, dict):
                if line.get("version", VERSION) != VERSION:
                    raise UsageError("another version of lexalign wrote this folder; choose a new one", out)
                yield line


def _append(out: Path, name: str, line: dict[str, Any]) -> None:
    path = f"{out}/{FOLDER}/{name}"
    try:
        with open(path, "ab", buffering=0) as file:  # noqa: PTH123
            file.write(b"\n" + json.dumps(line).encode())  # the line end goes first, in case the last line is torn
    except OSError as error:
        raise LexalignError(f"cannot write: {error.strerror}", path) from None


def _relative(path: Path, out: Path) -> str:
    return "/".join(path.parts[len(out.parts) :])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _file_digest(path: Path) -> str | None:
    try:
        with path.open("rb", buffering=0) as file:
            return _digest(file.readall())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return "unreadable"


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _stamp(path: Path) -> Stamp:
    with suppress(OSError, ValueError):
        status = path.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return []


def _checksum(path: Path) -> int | None:
    with suppress(OSError), path.open("rb", buffering=0) as file:
        checksum = 0
        while block := file.read(1 << 16):
            checksum = zlib.crc32(block, checksum)
        return checksum
    return None
