"""Parameter files in place of audio, and the frame grid that they lie on."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from align.arrays import Floats
from align.audio.samples import AudioInfo, audio_info
from align.audio.sources import holds_parameters
from align.features import htk_features
from align.features.cepstra import cosines
from align.features.parameters import read_header, read_parameters
from align.features.settings import Features, frames_of
from phonesets.errors import LexalignError

if TYPE_CHECKING:  # writing features has no use for JAX
    from align.acoustics.model import Model

_FEWEST_FRAMES = 5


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


def read_part(path: Path, model: Model, start: float, end: float) -> tuple[Floats, float]:
    """The filterbank between two times, and the true time at which its first frame's step begins."""
    if model.network:
        hint = "`lexalign model export` and `import` give its Gaussians, which can use features"
        raise LexalignError(f"the model's network needs audio, and not features; {hint}", path)
    step, window = frames_of(model.features)
    lag = (window - step) / 2
    first, last = (max(0, round((time - lag) / step)) for time in (start, end))
    bank = read_bank(path, model.features)[first:last]
    if len(bank) < _FEWEST_FRAMES:
        raise LexalignError("there are too few frames to hold any speech", path)
    return bank, first * step + lag
