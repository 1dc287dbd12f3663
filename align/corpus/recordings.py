"""What a corpus is made of."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from align.alignment import Utterance


class Recording(NamedTuple):
    name: PurePosixPath  # of its outputs, relative to the output folder, without a suffix
    file: str  # as the report shows it: the audio's path relative to the corpus, where it lies inside
    audio: Path
    utterances: tuple[Utterance, ...] = ()
    transcript: Path | None = None
    problem: str = ""  # why it cannot be aligned, such as a missing transcript
