"""What a corpus is made of."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from align.alignment import Utterance
from align.formats.tiers import Layout
from align.formats.utterances import as_one

_PLACEHOLDER = re.compile(
    r"(?i:(speaker|spkr?|talker|participant|voice)[ _-]?([a-z]|\d\d?)?|[a-z]|s?\d|left|right|unnamed)"
    r"|CHI|MOT|FAT|INV|EXP|PAR\d?"  # CHAT's roles
)


class Recording(NamedTuple):
    name: PurePosixPath  # of its outputs, relative to the output folder, without a suffix
    file: str  # as the report shows it: the audio's path relative to the corpus, where it lies inside
    audio: Path
    utterances: tuple[Utterance, ...] = ()
    transcript: Path | None = None
    problem: str = ""  # why it cannot be aligned, such as a missing transcript
    layout: Layout = Layout()


def without_hints(recording: Recording) -> Recording:
    """Cues' times may be wrong, so at first their text is aligned as a plain transcript is."""
    if not recording.layout.cues:
        return recording
    speaker, *others = {own.speaker for own in recording.utterances}
    [whole] = as_one(recording.layout.cues)
    return recording._replace(utterances=(whole._replace(speaker=str(recording.name) if others else speaker),))


def person(label: str, recording: PurePosixPath) -> str:
    """A name is one person throughout the corpus, but one recording's `Speaker 1` is not another's."""
    return f"{recording}/{label}" if _PLACEHOLDER.fullmatch(label) else label
