"""Whether a command may write a path.

An input is never replaced. An output that the user named replaces only a file of its own kind, and not one that our
records show was edited. A file whose name we chose replaces only our own. `overwrite` lifts the last two.
"""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterable
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Self

from phonesets import journal
from phonesets.errors import LexalignError, UsageError
from phonesets.files import is_stream, write_bytes

type AnyPath = str | os.PathLike[str]
type Kind = Callable[[Path], object]  # true for a file of the output's own kind; raising LexalignError means no
type Identity = tuple[int, int]

IS_AN_INPUT = "an output would replace this input; choose another name or folder"


class Standing(Enum):
    """What lies at a path."""

    FREE = auto()  # nothing that writing would lose: no file, an empty one, a pipe or a device
    OURS = auto()  # a file as we wrote it
    STALE = auto()  # the same, but its audio or transcript has changed since
    EDITED = auto()  # a file that has changed since we wrote it
    FOREIGN = auto()  # a file of which we have no record


def objection(
    path: Path,
    *,
    inputs: Callable[[], Collection[Identity]] = frozenset,
    ours: Collection[str] = (),
    kind: Kind | None = None,
    overwrite: bool = False,
) -> str:
    """Why `path` must not be written; empty if it may be. `ours` has the digests of what we have put there."""
    if (found := _standing(path, ours)) is Standing.FREE:
        return IS_AN_INPUT if path.is_file() and identity(path) in inputs() else ""
    if identity(path) in inputs():
        return IS_AN_INPUT
    if path.is_dir():
        return "this is a folder, so it cannot be written as a file"
    if overwrite or found is Standing.OURS:
        return ""
    if found is Standing.EDITED:
        return "this was edited after lexalign wrote it; --overwrite replaces it"
    try:
        if kind and kind(path):
            return ""
    except LexalignError:
        pass
    return f"this is {'another kind of file' if kind else 'not a file that lexalign wrote'}; --overwrite replaces it"


def check_output(path: AnyPath, kind: Kind, *, inputs: Iterable[AnyPath | None] = (), overwrite: bool = False) -> None:
    """For an output that the user named. Call it before any work."""
    path = Path(path)
    ours = History().digests(path)
    if reason := objection(path, inputs=lambda: identities(inputs), ours=ours, kind=kind, overwrite=overwrite):
        raise UsageError(reason, path)


class OutputFolder:
    """A folder in which we choose the files' names, and record what we write. Opening it proves that it is writable.

    Use it in a `with` block, which tidies the record at the end. It can be sent to a worker, to write there.
    """

    def __init__(self, out: AnyPath, *, inputs: Iterable[AnyPath | None] = (), overwrite: bool = False) -> None:
        self.out, self.overwrite, self._input_paths = Path(out), overwrite, list(inputs)
        self.records = journal.read(self.out)
        try:
            for folder in {(self.out / name).parent for name in (*self.records.unfinished, f"{journal.FOLDER}/_")}:
                if folder.resolve().is_relative_to(self.out.resolve()):
                    for scratch in folder.glob(f".{'[0-9a-f]' * 12}.part"):  # left by a kill
                        scratch.unlink(missing_ok=True)
            journal.rewrite(self.out, self.records)
        except (LexalignError, OSError, ValueError) as error:
            raise UsageError(getattr(error, "message", None) or f"cannot write: {error}", self.out) from None

    def objection(self, path: Path, kind: Kind | None = None) -> str:
        """`kind` is for a name that the user chose, or a file that we once wrote without a record."""
        ours = self.records.digests.get(relative_name(path, self.out), ())
        return objection(path, inputs=lambda: self.inputs, ours=ours, kind=kind, overwrite=self.overwrite)

    def check(self, path: Path, kind: Kind | None = None) -> None:
        """Refuse the whole call, before any work, if `path` may not be written."""
        if reason := self.objection(path, kind):
            raise UsageError(reason, path)

    def write(self, path: Path, contents: str | bytes, kind: Kind | None = None) -> None:
        """`path` is `self.out / NAME`. Raises `LexalignError` if it may not be written."""
        if not self.write_or_keep(path, contents, kind):
            raise LexalignError(self.objection(path, kind), path)

    def write_or_keep(self, path: Path, contents: str | bytes, kind: Kind | None = None) -> bool:
        """Says if the file now has these contents. One that had them already is no obstacle, unless it is an input."""
        data = contents.encode(errors="backslashreplace") if isinstance(contents, str) else contents
        name, new = relative_name(path, self.out), digest(data)
        if (reason := self.objection(path, kind)) and (reason == IS_AN_INPUT or file_digest(path) != new):
            return False
        journal.add_intention(self.out, {name: new})
        write_bytes(path, data)
        self.records.digests[name] = {new}
        return True

    @cached_property
    def inputs(self) -> set[Identity]:
        return identities(self._input_paths)

    def close(self) -> None:
        """Nothing is lost if this is never reached."""
        journal.rewrite(self.out, self.records)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:  # after an interrupt, workers may still be writing
            self.close()


class History:
    """What the records of the folders above a file say of it. Each folder's are read once."""

    def __init__(self) -> None:
        self._folders: dict[Path, tuple[journal.Records, set[str]]] = {}

    def standing(self, path: Path) -> Standing:
        digests, stale = self._recorded(path)
        found = _standing(path, digests)
        return Standing.STALE if stale and found is Standing.OURS else found

    def digests(self, path: Path) -> Collection[str]:
        return self._recorded(path)[0]

    def _recorded(self, path: Path) -> tuple[Collection[str], bool]:
        path = Path(os.path.abspath(path))  # noqa: PTH100
        for folder in path.parents:
            if folder not in self._folders:
                records = journal.read(folder)
                lists = (entry.get("stale") for entry in records.entries.values())
                self._folders[folder] = records, {str(name) for own in lists if isinstance(own, list) for name in own}
            records, stale = self._folders[folder]
            if (name := relative_name(path, folder)) in records.digests:
                return records.digests[name], name in stale
        return (), False


def _standing(path: Path, ours: Collection[str]) -> Standing:
    status = file_status(path)
    if not status or is_stream(path, status) or (stat.S_ISREG(status.st_mode) and not status.st_size):
        return Standing.FREE
    if not ours:
        return Standing.FOREIGN
    return Standing.OURS if file_digest(path) in ours else Standing.EDITED


def relative_name(path: Path, out: Path) -> str:
    return "/".join(path.parts[len(out.parts) :])


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def file_digest(path: Path) -> str | None:
    """None if there is no plain file to read."""
    try:
        return digest(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None


def file_status(path: AnyPath) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116
    except OSError, ValueError:
        return None


def identity(path: AnyPath) -> Identity | None:
    """The same for every name and link that leads to one file."""
    return (status.st_dev, status.st_ino) if (status := file_status(path)) else None


def identities(paths: Iterable[AnyPath | None]) -> set[Identity]:
    return {found for path in set(paths) if path and (found := identity(path))}
