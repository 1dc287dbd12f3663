"""Where label files come from, by the records of our output folders."""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

from align.corpus.names import match_names
from align.formats.htk import labels as htk_labels
from align.formats.tiers import Tiers
from phonesets import journal
from phonesets.outputs import History, Standing, relative_name


class Origin(IntEnum):
    """Who made some labels. A recording takes those of the first origin that it has."""

    CORRECTED = 0  # our output, edited since
    FOREIGN = 1
    LATEST = 2  # as our last run wrote them
    EARLIER = 3  # as a run before it did, from the same audio and transcript
    STALE = 4


class Outputs:
    """Each folder's record is read when it is first needed."""

    def __init__(self) -> None:
        self._history, self._entries = History(), cache(self._read_entries)

    def origin(self, path: Path) -> Origin:
        standing = self._history.standing(path)
        if standing is Standing.OURS:
            name, entry = self._entry(path)
            return Origin.LATEST if not entry or name in entry["outputs"] else Origin.EARLIER
        return {Standing.EDITED: Origin.CORRECTED, Standing.STALE: Origin.STALE}.get(standing, Origin.FOREIGN)

    def source(self, path: Path) -> tuple[Path | None, float | None]:
        """The audio that a file was written for, if it is still there, and its seconds."""
        audio, row = Path(str(self._entry(path)[1].get("audio", ""))), self.row(path)
        return audio if audio.is_file() else None, row[4] if row else None

    def row(self, path: Path) -> tuple[Any, ...]:
        """The cells of report.tsv for the recording that a file was written for."""
        match self._entry(path)[1]:
            case {"result": [[str(), str(), str(), float(), float(), *_] as row, *_]}:
                return tuple(row)
        return ()

    def unchanged_entries(self, path: Path, listed: Mapping[str, Tiers]) -> set[str]:
        """Those of an edited master label file that are still as we wrote them."""
        entries, unchanged = self._entries(path.parent)[1], set()
        for name, recording in match_names(listed, entries).items():
            match entries[recording].get("result"):
                case [_, _, _, {"mlf": str(text)} | [_, str(text)], *_]:
                    written = htk_labels.rows_to_tiers(htk_labels.parse_lab(text) or [])
                    if all(tier == written.get(kind) for kind, tier in listed[name].items()):
                        unchanged.add(name)
        return unchanged

    def _entry(self, path: Path) -> tuple[str, dict[str, Any]]:
        """A file's name in the record, and its recording's entry."""
        folder, entries = self._entries(path.parent)
        name = relative_name(path.absolute(), folder)
        return name, entries.get(name.removesuffix(path.suffix), {})

    def _read_entries(self, folder: Path) -> tuple[Path, dict[str, Any]]:
        """The nearest folder with a record, and its entries by recording."""
        folder = folder.absolute()
        if folder.parent != folder and not (folder / journal.FOLDER).is_dir():
            return self._entries(folder.parent)
        entries = journal.read(folder).entries
        return folder, {name: entry for name, entry in entries.items() if isinstance(entry.get("outputs"), dict)}
