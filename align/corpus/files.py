"""The files under a folder."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from phonesets.errors import LexalignError

_AUDIO = frozenset(
    ".wav .wave .w64 .rf64 .bwf .flac .ogg .oga .opus .mp3 .mp2 .aif .aiff .aifc .au .snd .caf .voc .sf .ircam .avr "
    ".paf .pvf .svx .8svx .sds .wve .sph .nist .wv1 .wv2 .shn .m4a .m4b .aac .ac3 .amr .wma .wv .ape .mka .weba "
    ".mp4 .m4v .mov .mkv .webm .avi .wmv .flv .mpg .mpeg .ts .mts .m2ts .mxf .3gp .ogv".split()
)
is_audio = _AUDIO.__contains__  # of a suffix in lower case


class File(NamedTuple):
    """Plain strings, because a `Path` for each of a corpus's files costs more than finding it."""

    path: str
    relative: str  # to the folder walked, with forward slashes
    stem: str  # `relative` without its suffix
    suffix: str  # in lower case

    @property
    def folder(self) -> str:
        return self.relative.rpartition("/")[0]


def walk(
    root: Path,
    *,
    exclude: Path | None = None,
    deep: bool = True,
    pipes: bool = False,
    on_error: Callable[[str, LexalignError], object] | None = None,
) -> Iterator[File]:
    """Each file that is not hidden, in a fixed order. Links to folders are followed, unless they lead in a circle.

    Opening a pipe or a device may never end, so they are left out unless `pipes` asks for them.
    """
    barred = {_identity(exclude)} if exclude and exclude.is_dir() else set()

    def visit(folder: str, prefix: str, barred: set[tuple[int, int]]) -> Iterator[File]:
        try:
            identity = _identity(folder)
            if prefix and identity in barred:
                return
            with os.scandir(folder) as entries:
                listed = sorted((entry.name, entry.path, *_kind(entry)) for entry in entries)
        except OSError as error:
            failure = LexalignError(f"cannot list the folder: {error.strerror}", folder)
            if not prefix or on_error is None:
                raise failure from None
            on_error(prefix[:-1], failure)
            return
        for name, path, is_folder, is_pipe in listed:
            if name.startswith((".", "~$")) or name in ("__MACOSX", "@eaDir", "lost+found") or (is_pipe and not pipes):
                continue
            if not is_folder:
                stem, suffix = os.path.splitext(name)
                yield File(path, prefix + name, prefix + stem, suffix.lower())
            elif deep:
                yield from visit(path, f"{prefix}{name}/", barred | {identity})

    return visit(str(root), "", barred)


def fold(name: str) -> str:
    """A name without what differs between file systems."""
    return (name if name.isascii() else unicodedata.normalize("NFC", name)).casefold()


def lineage(folder: str) -> Iterator[str]:
    """`a/b`, then `a`."""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]


def _kind(entry: os.DirEntry[str]) -> tuple[bool, bool]:
    """Whether it is a folder, and whether a pipe or the like. A broken link is a file, which fails alone."""
    try:
        return entry.is_dir(), not (entry.is_file() or entry.is_dir()) and os.path.exists(entry.path)
    except OSError:
        return False, False


def _identity(folder: str | Path) -> tuple[int, int]:
    status = Path(folder).stat()
    return status.st_dev, status.st_ino
