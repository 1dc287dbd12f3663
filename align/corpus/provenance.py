"""Who made a recording and how, as far as its name and header say."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from align.audio.sphere import Header, sphere_header
from phonesets.errors import LexalignError

_VMR_NAME = re.compile(r"([BGMF])(\d\d)\d([BCIPRTZ])\d{3}", re.IGNORECASE)


class Provenance(NamedTuple):
    speaker: str = ""
    sex: str = ""
    microphone: str = ""
    type: str = ""


def read_provenance(audio: Path) -> Provenance:
    """By the Video Mail Retrieval corpus's scheme of names, such as M513z024, and else by a SPHERE header."""
    header: Header = {}
    with suppress(LexalignError):
        header = sphere_header(audio)

    def field(*names: str) -> str:
        return next((str(header[name]).strip() for name in names if name in header), "")

    if match := _VMR_NAME.fullmatch(audio.stem) or _VMR_NAME.fullmatch(field("file_id")):
        letter = match[1].upper()
        return Provenance(
            match[2], "m" if letter in "MB" else "f", "head" if letter in "MF" else "desk", match[3].lower()
        )
    sex = field("talker_gender", "speaker_sex", "speaker_gender")[:1].lower()
    return Provenance(
        field("talker_id", "speaker_id"), sex, field("microphone_used", "microphone"), field("speaking_mode")
    )
