"""From a clip of any length to its filterbank: the one way in for aligning, training and the applications."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np

from align.alignment import Utterance
from align.arrays import Floats
from align.audio.clip import Clip, in_batches
from align.audio.samples import Audio, AudioInfo, audio_info, from_array
from align.audio.sources import holds_parameters
from align.features import htk_features
from align.features.cepstra import cosines
from align.features.filterbank import ENOUGH_SPEECH, Voice, filterbank, voice_of
from align.features.parameters import read_header, read_parameters
from align.features.settings import Features, frames_of
from phonesets.errors import LexalignError

LONGEST_WHOLE = 40.0  # seconds: a longer clip comes a stretch at a time

_STRETCH = 984  # frames of a long recording that are normalised together...
_OVERLAP = 20  # ...with this many more on each side
_FEWEST_FRAMES = 5
_VOICE_SECONDS = 20.0


def open_clip(audio: Audio, rate: float | None, features: Features, text: str = "") -> Clip:
    """From a caller's path, or array of samples at `rate`."""
    if isinstance(audio, str | PathLike):
        return Clip.of(Path(audio), Utterance(text, ""), source_info(Path(audio), features).duration)
    samples = from_array(audio, rate, features.rate)
    assert rate, "`from_array` refuses samples without one"
    return Clip(text, lambda _: [samples], 0.0, max(np.shape(audio)) / rate)


def speaker_voice(clips: Iterable[Clip], probes: Iterable[Clip], features: Features) -> Voice | None:
    """The voice in some of a speaker's clips, the `probes`, if any of `clips` is short enough to need it."""
    if all(clip.seconds >= ENOUGH_SPEECH or clip.stored for clip in clips):
        return None
    samples = []
    for clip in next(in_batches((own for own in probes if own.seconds <= LONGEST_WHOLE), _VOICE_SECONDS), ()):
        with suppress(LexalignError):  # reported with its own recording
            samples.append(clip.whole(features.rate))
    return voice_of(samples, features)


def filterbanks(clip: Clip, features: Features, voice: Voice | None = None) -> Iterator[Floats]:
    """The clip's frames, in one part if it is short. A long one's normalisation follows changes of voice and room."""
    if clip.stored:
        first, last = _stored_frames(clip, features)
        if len(bank := read_bank(clip.stored, features)[first:last]) < _FEWEST_FRAMES:
            raise LexalignError("there are too few frames to hold any speech", clip.stored)
        yield from in_stretches(bank) if clip.seconds > LONGEST_WHOLE else [bank]
    elif clip.seconds > LONGEST_WHOLE:
        yield from _stretches(clip.blocks(features.rate), features)
    else:
        yield filterbank(clip.whole(features.rate), features, voice if clip.seconds < ENOUGH_SPEECH else None)


def in_stretches(bank: Floats) -> Iterator[Floats]:
    return (bank[at : at + _STRETCH] for at in range(0, len(bank), _STRETCH))


def start_time(clip: Clip, features: Features) -> float:
    """The true time at which the step of the clip's first frame begins."""
    return _stored_frames(clip, features)[0] * features.step + _lag(features) if clip.stored else clip.start


def _stretches(blocks: Iterable[Floats], features: Features) -> Iterator[Floats]:
    hop, waiting, lead = features.hop, np.zeros(0, np.float32), 0
    for block in blocks:
        waiting = np.concatenate([waiting, block]) if len(waiting) else block
        # Half a stretch is held back, so that the last one is never too short to normalise.
        while len(waiting) >= (lead + _STRETCH + _STRETCH // 2) * hop:
            yield filterbank(waiting[: (lead + _STRETCH + _OVERLAP) * hop], features)[lead : lead + _STRETCH]
            waiting, lead = waiting[(lead + _STRETCH - _OVERLAP) * hop :], _OVERLAP
    yield filterbank(waiting, features)[lead:]


def _lag(features: Features) -> float:
    """HTK's frame k starts at k steps, so its middle comes later than ours."""
    step, window = frames_of(features)
    return (window - step) / 2


def _stored_frames(clip: Clip, features: Features) -> list[int]:
    return [max(0, round((time - _lag(features)) / features.step)) for time in (clip.start, clip.end)]


def source_info(path: Path, features: Features) -> AudioInfo:
    """Of an audio file, or of the audio that a parameter file was made from."""
    if not holds_parameters(path):
        return audio_info(path)
    step, window = frames_of(features)
    if not (frames := read_header(path).frames):
        raise LexalignError("the parameter file has no frames", path)
    return AudioInfo(features.rate, frames * features.hop + round((window - step) * features.rate), 1)


def read_bank(path: Path, features: Features) -> Floats:
    """A filterbank that gives a file's static features again. Differences are computed anew, as HTK can."""
    vectors, step, kind = read_parameters(path)
    stored, wanted = features._replace(kind="" if kind == "USER" else kind), features.kind or "USER"
    needs, has = set(features.qualifiers), set(stored.qualifiers)
    if stored.base != features.base or needs & {"0", "E"} != has & {"0", "E"} or "N" in has or "Z" in has - needs:
        raise LexalignError(f"the file holds {kind} features, but the model takes {wanted}", path)
    if vectors.shape[1] != stored.width:
        raise LexalignError(f"a frame has {vectors.shape[1]} features; the model's settings give {stored.width}", path)
    if abs(step / features.step - 1) > 0.01:
        raise LexalignError(f"frames are {step * 1e3:g} ms apart, but the model's {features.step * 1e3:g} ms", path)
    inverse = np.linalg.pinv(cosines(features).astype(float)).astype(np.float32)
    return htk_features.without_mean(vectors[:, : features.statics] @ inverse, features)
