"""What a corpus is made of."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple


class Utterance(NamedTuple):
    """Text, and the part of a recording in which it is spoken."""

    text: str
    speaker: str  # the same for all of one speaker's utterances in the corpus
    start: float = 0.0
    end: float | None = None  # None: to the end of the recording
    channel: int | None = None  # from 0; None: all channels mixed
    tier: str = ""  # the name in `NAME - words`; empty where the recording gets plain `words` and `phones`


class Recording(NamedTuple):
    name: PurePosixPath  # of its outputs, relative to the output folder, without a suffix
    file: str  # as the report shows it: the audio's path relative to the corpus, where it lies inside
    audio: Path
    utterances: tuple[Utterance, ...] = ()
    transcript: Path | None = None
    problem: str = ""  # why it cannot be aligned, such as a missing transcript
