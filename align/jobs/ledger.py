"""What earlier runs wrote into an output folder, so that a rerun redoes only what changed and spares corrections.

Whoever writes an output first notes its digest in the journal, so a file is known as ours however soon after that the
run is killed.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from zlib_ng.zlib_ng import crc32

from align.corpus.recordings import Recording
from align.jobs import journal
from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_bytes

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
            journal.add_intention(self.out, digests)
        for path, data in changed.items():
            write_bytes(path, data)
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
        self.entries: dict[str, dict[str, Any]] = {}  # by recording
        self.digests: dict[str, set[str]] = {}  # by output: of what we have put there
        self.changed = False
        unfinished = self._load()
        try:
            for folder in {*unfinished, out / journal.FOLDER}:
                if folder.resolve().is_relative_to(out.resolve()):
                    for scratch in folder.glob(f".{'[0-9a-f]' * 12}.part"):  # left by a kill
                        scratch.unlink(missing_ok=True)
            self._compact()
        except (LexalignError, OSError) as error:
            reason = error.message if isinstance(error, LexalignError) else f"cannot write: {error.strerror}"
            raise UsageError(reason, out) from None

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
            if (present := _file_digest(path)) is None:
                current = False
                continue
            expected = entry.get("outputs", {}).get(relative)
            foreign = present not in ours[relative] and present != expected
            if (foreign or not current) and _identity(path) in self._inputs:
                problem = f"its output {relative} is one of the inputs; choose another output folder"
            if foreign and not self.overwrite:
                kept.append(path)
                current = current and expected is not None
            else:
                current = current and present == expected
        current = current and not problem and self._has_same_audio(entry, recording.audio, stamp)
        return Plan(
            name=name,
            current=current,
            result=entry["result"] if current else None,
            kept=tuple(kept),
            problem=problem,
            out=self.out,
            audio=recording.audio,
            stamp=stamp,
            fingerprint=fingerprint,
            ours=ours,
            overwrite=self.overwrite,
        )

    def record(self, receipt: Receipt, result: Any) -> None:
        """Note a finished recording, with whatever JSON can hold of its result."""
        entry = receipt.entry | {"result": result}
        journal.add_line(self.out, {"name": receipt.name, "digests": receipt.digests, **entry})
        self._apply(receipt.name, entry, receipt.digests)
        self.changed = True

    def close(self) -> None:
        """Tidy the ledger into one sorted file. Nothing is lost if this is never reached."""
        if self.changed:
            for relative, digest in journal.read_intentions(self.out):  # some were never recorded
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

    def _has_same_audio(self, entry: dict[str, Any], audio: Path, stamp: Stamp) -> bool:
        if entry["stamp"] != stamp:  # perhaps only copied or touched
            if entry["checksum"] is None or entry["checksum"] != _checksum(audio):
                return False
            entry["stamp"], self.changed = stamp, True
        return True

    def _load(self) -> set[Path]:
        """Returns the folders in which a run was writing when it was killed."""
        unfinished = set()
        for line in journal.read_lines(self.out):
            if "name" in line:
                self._apply(line.pop("name"), line, line.pop("digests"))
            for relative, digests in line.get("files", {}).items():
                self.digests[relative] = set(digests)
            for relative, digest in line.get("writing", {}).items():
                self.digests.setdefault(relative, set()).add(digest)
                unfinished.add((self.out / relative).parent)
        return unfinished

    def _apply(self, name: str, entry: dict[str, Any], digests: dict[str, str]) -> None:
        self.entries[name] = entry
        for relative, digest in digests.items():
            self.digests[relative] = {digest}

    def _compact(self) -> None:
        entries = [{"name": name, "digests": {}, **entry} for name, entry in sorted(self.entries.items())]
        files = {relative: sorted(digests) for relative, digests in sorted(self.digests.items())}
        journal.rewrite(self.out, [*entries, {"files": files}])


def _relative(path: Path, out: Path) -> str:
    return "/".join(path.parts[len(out.parts) :])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _file_digest(path: Path) -> str | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return _digest(file.readall())
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError:
        return "unreadable"


def _status(path: Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError, ValueError:
        return None


def _identity(path: Path) -> tuple[int, int] | None:
    return (status.st_dev, status.st_ino) if (status := _status(path)) else None


def _stamp(path: Path) -> Stamp:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns] if (status := _status(path)) else []


def _checksum(path: Path) -> int | None:
    checksum = 0
    try:
        with open(path, "rb", buffering=0) as file:
            while block := file.read(1 << 17):
                checksum = crc32(block, checksum)
    except OSError:
        return None
    return checksum
