"""A model's features as parameter files: written for a corpus, and read in place of audio."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from align.acoustics import htk_features
from align.acoustics.features import Features, cepstra, cosines, filterbank
from align.audio.reading import AudioInfo, audio_info, read_audio
from align.htk.config import format_config
from align.htk.parameters import Parameters, holds_parameters, read_header, read_parameters, write_parameters
from align.labels.htk_output import STANDARD_FRAMES
from align.search.graph import Floats
from lexicon.formats.htk import quote
from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_text

if TYPE_CHECKING:  # writing features has no use for JAX
    from align.acoustics.model import Model

_SUFFIXES = {"FBANK": ".fbk"}
_FEWEST_FRAMES = 5
_FILES_TO_A_TASK = 200

AnyPath = str | PathLike[str]


def frames_of(features: Features) -> tuple[float, float]:
    """The step and the window of HTK's frame grid. Our own features take the standard window for it."""
    return features.step, features.window / features.rate if features.kind else max(features.step, STANDARD_FRAMES[1])


def parameters_of(samples: Floats, features: Features) -> Parameters:
    """What HCopy would write for samples in -1..1; or our own features, on the same grid, as the kind USER."""
    step, window = frames_of(features)
    spare = round((window - step) * features.rate)
    if (count := (len(samples) - spare) // features.hop) < 1:
        raise LexalignError("the audio is shorter than one window")
    if not features.kind:
        bank = filterbank(samples[spare // 2 :], features)[:count]
        return Parameters(cepstra(bank, features), step, "USER")
    stored = features._replace(kind=features.kind.replace("_N", ""))  # HTK drops the energy only as it reads
    return Parameters(cepstra(htk_features.log_bank(samples, stored), stored), step, stored.kind)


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


def read_part(path: Path, model: "Model", start: float, end: float) -> tuple[Floats, float]:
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


def write_features(
    corpus: AnyPath,
    out: AnyPath,
    features: Features,
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[list[Path], list[LexalignError]]:
    """Write a parameter file for each recording, their list `features.scp`, and their `features.config`.

    Returns the files, and an error for each recording that has none.
    """
    from align.corpus.discovery import find_recordings
    from align.runtime import workers

    out, suffix = Path(out).absolute(), _SUFFIXES.get(features.base, ".mfc")
    if features.kind and features.base not in htk_features.COMPUTED:
        raise UsageError(f"{features.base} features cannot be computed, only {' and '.join(htk_features.COMPUTED)}")
    settings, text = out / "features.config", format_config(features)
    recordings = [own for own in find_recordings(corpus) if own.audio != own.transcript and own.audio.is_file()]
    pairs = [(own.audio.absolute(), out / f"{own.name}{suffix}") for own in recordings]
    ours = settings.is_file() and settings.read_bytes() == text.encode()
    if not ours and (taken := next((path for path in (settings, *dict(pairs).values()) if path.exists()), None)):
        raise UsageError("features with other settings are here already; choose another folder", taken)
    write_text(settings, text)
    tasks = [pairs[at : at + _FILES_TO_A_TASK] for at in range(0, len(pairs), _FILES_TO_A_TASK)]
    results: list[Path | LexalignError] = []
    with workers(len(tasks), jobs) as pool:
        for finished in pool.map(partial(_write_some, features), tasks):
            results += finished
            progress(len(results), len(pairs))
    written = [own for own in results if isinstance(own, Path)]
    listing = "".join(f"{quote(path.as_posix())}\n" for path in written)
    write_text(out / "features.scp", listing.encode(errors="replace").decode())
    return written, [own for own in results if isinstance(own, LexalignError)]


def _write_some(features: Features, pairs: list[tuple[Path, Path]]) -> list[Path | LexalignError]:
    results: list[Path | LexalignError] = []
    for audio, target in pairs:
        try:
            write_parameters(target, parameters_of(read_audio(audio, features.rate), features))
            results.append(target)
        except LexalignError as error:
            results.append(LexalignError(error.message, error.path or audio))
    return results
