"""Judging a take against its prompt, and keeping it."""

import io
import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from align.aligner import Aligner
from align.applications.collection.plan import Prompt
from align.forced.confidence import DOUBTFUL_BELOW, recording_confidence
from phonesets.errors import LexalignError
from phonesets.files import replacing

EARLIER = ".takes"  # hidden, so that it is no part of the corpus

_CLIPPED, _CLIPPED_SECONDS = 0.99 * 32768, 0.0003
_FAINT = 0.01 * 32768
_UNSURE = 0.4  # a word's confidence
_EXTRA = 0.15  # seconds of speech that the prompt lacks


class Verdict(NamedTuple):
    fault: str = ""  # why the take should be made again, in words for the speaker
    spans: tuple[tuple[int, int], ...] = ()  # the characters of the prompt that were misread


def judge(aligner: Aligner, samples: np.ndarray, rate: int, text: str) -> Verdict:
    """`samples` are 16-bit."""
    sizes = abs(samples.astype(np.float32))
    if (sizes >= _CLIPPED).sum() > _CLIPPED_SECONDS * rate:
        return Verdict("That was clipped. Move back from the microphone, or turn it down.")
    if sizes.max(initial=0) < _FAINT:
        return Verdict("That was too quiet. Check the microphone, or move closer.")
    try:
        alignment = aligner.align(samples, text, rate)
    except LexalignError as error:
        return Verdict(f"That could not be aligned: {error.message}.")
    if recording_confidence(alignment) < DOUBTFUL_BELOW:
        return Verdict("That did not sound like the prompt.")
    unsure = [word.span for word in alignment.words if word.confidence < _UNSURE]
    if spans := sorted({*unsure, *(word.span for word in alignment.unspoken)}):
        return Verdict("The marked words were missed or misread.", tuple(spans))
    if any(gap.end - gap.start >= _EXTRA for gap in alignment.untranscribed):
        return Verdict("There was speech or noise besides the prompt.")
    return Verdict()


def audio_path(out: Path, speaker: str, prompt: Prompt) -> Path:
    return out / speaker / f"{prompt.name}.wav"


def keep(out: Path, speaker: str, prompt: Prompt, samples: np.ndarray, rate: int) -> None:
    """The take is on the disk when this returns. Whatever it replaces is first copied to `EARLIER`."""
    audio, sink = audio_path(out, speaker, prompt), io.BytesIO()
    soundfile.write(sink, samples, rate, "PCM_16", format="WAV")
    # The audio comes last, since it marks the prompt as done.
    contents = {audio.with_suffix(".lab"): f"{prompt.text}\n".encode(), audio: sink.getvalue()}
    if present := [path for path in contents if path.is_file()]:
        stems = (out / EARLIER / speaker / f"{prompt.name}.{number}" for number in count(1))
        stem = next(own for own in stems if not any(Path(f"{own}{path.suffix}").exists() for path in contents))
        for path in present:
            _write_durably(Path(f"{stem}{path.suffix}"), path.read_bytes())
    for path, data in contents.items():
        _write_durably(path, data)


def _write_durably(path: Path, data: bytes) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if os.name == "posix":  # a new name, and a new folder's, last only once their folders are synced
        for folder in path.parents[:2]:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
