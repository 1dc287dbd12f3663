"""Writing a corpus's features as parameter files, as HCopy does."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path

from align.arrays import Floats
from align.audio.samples import read_audio
from align.corpus.discovery import find_recordings
from align.features import htk_features
from align.features.cepstra import cepstra
from align.features.filterbank import filterbank
from align.features.parameters import Parameters, write_parameters
from align.features.settings import Features, frames_of
from align.formats.htk.config import format_config
from align.jobs.workers import workers
from lexicon.formats.htk import quote
from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_text

_SUFFIXES = {"FBANK": ".fbk"}
_FILES_TO_A_TASK = 200

AnyPath = str | PathLike[str]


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
