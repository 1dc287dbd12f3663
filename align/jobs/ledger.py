"""What earlier runs aligned into an output folder, so that a rerun redoes only what changed and spares corrections."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from zlib_ng.zlib_ng import crc32

from align.corpus.recordings import Recording
from phonesets import journal
from phonesets.errors import LexalignError
from phonesets.files import write_bytes
from phonesets.outputs import IS_AN_INPUT, OutputFolder, digest, file_digest, file_status, objection, relative_name

type Stamp = list[int]  # a file's size, and the times of its last changes

_FIELDS = {"fingerprint": str, "stamp": list, "checksum": int | None, "outputs": dict, "result": list | dict | None}
_LATER_FIELDS = {"audio": str, "source": str, "earlier": list, "stale": list}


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
    fingerprint: str  # of all that decides the result, but the audio
    source: str  # of the transcript alone
    ours: dict[str, set[str]]  # for each output, the digests of what we have put there
    overwrite: bool

    def write(self, contents: Mapping[Path, bytes]) -> Receipt:
        """Write each output whole, unless someone else's file is there by now."""
        if self.problem:
            raise LexalignError(self.problem)
        outputs, digests, changed, kept = {}, {}, {}, []
        for path, data in contents.items():
            relative = relative_name(path, self.out)
            new = outputs[relative] = digest(data)
            if file_digest(path) == new:
                digests[relative] = new
            elif objection(path, ours=self.ours.get(relative, ()), overwrite=self.overwrite):
                kept.append(path)
            else:
                digests[relative], changed[path] = new, data
        if changed:
            journal.add_intention(self.out, digests)
        for path, data in changed.items():
            write_bytes(path, data)
        return Receipt(self.name, self.entry(outputs), digests, tuple(kept))

    def entry(self, outputs: dict[str, str]) -> dict[str, Any]:
        checksum = _checksum(self.audio)
        return {
            "audio": str(self.audio),
            "fingerprint": self.fingerprint,
            "source": self.source,
            "stamp": self.stamp,
            "checksum": checksum if _stamp(self.audio) == self.stamp else None,  # it changed while we aligned it
            "outputs": outputs,
        }


class Ledger(OutputFolder):
    """An output folder with an entry for each recording, held by the process that directs a run.

    `recordings` is the whole corpus, whose files are never replaced; nor are the other `inputs`.
    """

    def __init__(
        self, out: Path, recordings: Iterable[Recording] = (), *, inputs: Iterable[Path] = (), overwrite: bool = False
    ) -> None:
        corpus = (path for own in recordings for path in (own.audio, own.transcript))
        super().__init__(out, inputs=[*inputs, *corpus], overwrite=overwrite)
        self.entries = self.records.entries
        for name in [name for name, entry in self.entries.items() if not _is_sound(entry)]:
            del self.entries[name]

    def plan(self, recording: Recording, settings: str, outputs: Iterable[Path]) -> Plan:
        """`settings` stands for all else that decides the result: model, dictionaries, options."""
        name, stamp = str(recording.name), _stamp(recording.audio)
        source = digest(json.dumps(recording.utterances).encode())
        fingerprint = digest(json.dumps([settings, recording.file, source]).encode())
        entry = self.entries.get(name, {})
        current, expected = entry.get("fingerprint") == fingerprint, entry.get("outputs", {})
        wanted = {relative_name(path, self.out): path for path in outputs}
        ours = {relative: self.records.digests.get(relative, set()) for relative in (*wanted, *_files(entry))}
        if current:  # with the files whose names were not known beforehand
            wanted |= {relative: self.out / relative for relative in expected}
        kept, problem = [], ""
        for relative, path in wanted.items():
            if current and relative in expected and file_digest(path) == expected[relative]:
                continue
            if (reason := self.objection(path)) == IS_AN_INPUT:
                problem = f"its output {relative} is one of the inputs; choose another output folder"
            elif reason:
                kept.append(path)
            current = current and bool(reason) and relative in expected
        current = current and not problem and self._has_same_audio(entry, recording.audio, stamp)
        result = entry["result"] if current else None
        about = recording.audio, stamp, fingerprint, source
        return Plan(name, current, result, tuple(kept), problem, self.out, *about, ours, self.overwrite)

    def record(self, receipt: Receipt, result: Any) -> None:
        """Note a recording, with whatever JSON can hold of its result.

        Its earlier outputs that were not written again are stale if its audio or transcript has changed.
        """
        before, entry = self.entries.get(receipt.name, {}), receipt.entry | {"result": result}
        left = _files(before) - entry["outputs"].keys()
        stale = left & {*before.get("stale", ())} if self.has_same_source(receipt) else left
        entry |= {"earlier": sorted(left - stale), "stale": sorted(stale)}
        journal.add_line(self.out, {"name": receipt.name, "digests": receipt.digests, **entry})
        self.records.note(receipt.name, entry, receipt.digests)

    def has_same_source(self, receipt: Receipt) -> bool:
        """Whether the audio and the transcript are those of the recording's last entry."""
        before = self.entries.get(receipt.name, {})
        return all(before.get(key, receipt.entry[key]) == receipt.entry[key] for key in ("source", "checksum"))

    def others(self, corpus: Path, recordings: Iterable[Recording]) -> Iterator[tuple[str, Any]]:
        """The names and results of what earlier runs aligned from elsewhere. What has left `corpus` is forgotten."""
        present, inside = {str(own.name) for own in recordings}, os.path.join(corpus, "")
        for name, entry in sorted(self.entries.items()):
            if name not in present and not entry.get("audio", "").startswith(inside):
                yield name, entry["result"]

    def _has_same_audio(self, entry: dict[str, Any], audio: Path, stamp: Stamp) -> bool:
        if entry["stamp"] != stamp:  # perhaps only copied or touched
            if entry["checksum"] is None or entry["checksum"] != _checksum(audio):
                return False
            entry |= {"stamp": stamp, "audio": str(audio)}
        return True


def _is_sound(entry: dict[str, Any]) -> bool:
    fields: dict[str, Any] = _FIELDS | {key: kind for key, kind in _LATER_FIELDS.items() if key in entry}
    return all(key in entry and isinstance(entry[key], kind) for key, kind in fields.items())


def _files(entry: dict[str, Any]) -> set[str]:
    return {str(name) for key in ("outputs", "earlier", "stale") for name in entry.get(key, ())}


def _stamp(path: Path) -> Stamp:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns] if (status := file_status(path)) else []


def _checksum(path: Path) -> int | None:
    if not os.path.isfile(path):
        return None
    checksum = 0
    try:
        with open(path, "rb", buffering=0) as file:
            while block := file.read(1 << 17):
                checksum = crc32(block, checksum)
    except OSError:
        return None
    return checksum
