"""All that decides a run's results, as plain values that can be sent to a worker."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from align import __version__
from align.formats.tiers import OutputOptions
from phonesets.errors import UsageError


class Settings(NamedTuple):
    model: Path
    lexicons: tuple[Path, ...]
    accent: str
    phones: str | None
    keywords: tuple[str, ...]
    phonetic: bool
    states: bool
    formats: tuple[str, ...]
    output: OutputOptions
    many_voices: bool
    inspect: bool = False  # also gather the facts that `lexalign check` reports

    def digest(self) -> str:
        """Files count by their contents and not by their names."""
        table = [Path(self.phones)] if self.phones and Path(self.phones).is_file() else []
        result = hashlib.sha256(repr((__version__, self[2:])).encode())
        for path in (self.model, *self.lexicons, *table):
            try:
                for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
                    result.update(hashlib.sha256(file.read_bytes()).digest())
            except OSError as error:
                raise UsageError(error.strerror or str(error), path) from None
        return result.hexdigest()
