"""The options of an `Aligner`, as plain values that can be sent to a worker."""

import hashlib
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from align import __version__
from align.acoustics import BUILT_IN, model_path
from align.forced.languages import default_model, is_foreign
from lexicon.languages import standard_code
from phonesets.errors import UsageError


class Settings(NamedTuple):
    model: Path = BUILT_IN
    lexicons: tuple[Path, ...] = ()
    g2p: Path | None = None
    language: str | None = None
    accent: str = "auto"
    phones: str | None = None
    keywords: tuple[str, ...] = ()
    phonetic: bool = False
    states: bool = False
    strict: bool = False

    @classmethod
    def of(
        cls,
        model: str | PathLike[str] | None = None,
        lexicons: Iterable[str | PathLike[str]] = (),
        keywords: Iterable[str] = (),
        g2p: str | PathLike[str] | None = None,
        language: str | None = None,
        **others: Any,
    ) -> Settings:
        paths = tuple(Path(path).absolute() for path in lexicons)
        language = None if language is None else standard_code(language)
        file = model_path(model or default_model(language)).absolute()
        return cls(file, paths, Path(g2p).absolute() if g2p else None, language, keywords=tuple(keywords), **others)

    @property
    def files(self) -> list[Path]:
        table = [Path(self.phones)] if self.phones and Path(self.phones).is_file() else []
        return [self.model, *self.lexicons, *filter(None, [self.g2p]), *table]

    def digest(self) -> str:
        """Files count by their contents and not by their names."""
        result = hashlib.sha256(repr((__version__, self[3:])).encode())
        if is_foreign(self.language):
            from lexicon import espeak

            result.update(espeak.version().encode())
        for path in self.files:
            try:
                for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
                    result.update(hashlib.sha256(file.read_bytes()).digest())
            except OSError as error:
                raise UsageError(error.strerror or str(error), path) from None
        return result.hexdigest()
