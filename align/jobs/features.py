"""Writing a corpus's features as parameter files, as HCopy does."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from operator import itemgetter
from pathlib import Path

from align.arrays import Floats
from align.audio.samples import audio_info, read_audio
from align.corpus.discovery import find_recordings
from align.corpus.recordings import Recording
from align.features import htk_features
from align.features.cepstra import cepstra
from align.features.filterbank import filterbank
from align.features.parameters import Parameters, format_parameters
from align.features.settings import Features, frames_of, grid_of
from align.formats.htk.config import STANDARD, choose_features, format_config, read_grid
from align.jobs.ledger import Ledger, Plan, Receipt
from align.jobs.loop import Progress, each, over_corpus
from lexicon.formats.htk import quote
from phonesets.errors import LexalignError, UsageError

_SUFFIXES = {"FBANK": ".fbk"}
_LIST, _SETTINGS = "features.scp", "features.config"

type AnyPath = str | os.PathLike[str]


def parameters_of(samples: Floats, features: Features) -> Parameters:
    """What HCopy would write for samples in -1..1; or our own features, on the same grid, as the kind USER."""
    (step, window), period = frames_of(features), grid_of(features).step
    spare = round((window - step) * features.rate)
    if (count := (len(samples) - spare) // features.hop) < 1:
        raise LexalignError("the audio is shorter than one window")
    if not features.kind:
        bank = filterbank(samples[spare // 2 :], features)[:count]
        return Parameters(cepstra(bank, features), period, "USER")
    stored = features._replace(kind=features.kind.replace("_N", ""))  # HTK drops the energy only as it reads
    return Parameters(cepstra(htk_features.log_bank(samples, stored), stored), period, stored.kind)


def write_features(
    corpus: AnyPath,
    out: AnyPath,
    features: Features | AnyPath,
    *,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> tuple[list[Path], list[LexalignError]]:
    """Write a parameter file for each recording, their list `features.scp`, and their `features.config`.

    `features` may be a configuration file for HCopy. The corpus and the other `inputs` are never replaced.
    Returns the listed files, and an error for each recording that has none.
    """
    out, resample = Path(out).absolute(), True
    recordings = [own for own in find_recordings(corpus) if own.audio != own.transcript and os.path.lexists(own.audio)]
    if not isinstance(features, Features):
        inputs, resample = [*inputs, Path(features)], read_grid(features).rate is not None
        features = choose_features(features, _first_rate(recordings))
    if features.kind and features.base not in htk_features.COMPUTED:
        raise UsageError(f"{features.base} features cannot be computed, only {' and '.join(htk_features.COMPUTED)}")
    settings, listing, text = out / _SETTINGS, out / _LIST, format_config(features)
    with Ledger(out, recordings, inputs=inputs, overwrite=overwrite) as ledger:
        same = settings.is_file() and settings.read_bytes() == text.encode()
        if settings.is_file() and not (same or overwrite):
            raise UsageError("features with other settings are here; choose another folder, or --overwrite", settings)
        # Files without a record are ours if they lie beside these very settings, as those of lexalign 0.2.0 do.
        ledger.overwrite |= same and _SETTINGS not in ledger.records.digests
        for path in (settings, listing):
            ledger.check(path)
        listed = _still_listed(ledger, listing) if same else set()
        ledger.write(listing, _format_list(listed))  # a run that is cut off must not leave two kinds in one list
        ledger.write(settings, text)
        suffix = _SUFFIXES.get(features.base, ".mfc")
        targets = {own.name: out / f"{own.name}{suffix}" for own in recordings}
        tasks = [(own, ledger.plan(own, text, [targets[own.name]]), targets[own.name]) for own in recordings]
        work, failures = each(partial(_write, features, resample)), []
        results = over_corpus(work, tasks, itemgetter(0), jobs=jobs, scheduler=scheduler, progress=progress)
        for (*_, target), result in results:
            listed.discard(target)
            if isinstance(result, LexalignError):
                failures.append(result)
            elif result.kept:
                failures.append(LexalignError(ledger.objection(target), target))
            else:
                ledger.records.digests.update((name, {own}) for name, own in result.digests.items())
                listed.add(target)
        ledger.write(listing, _format_list(listed))
    return sorted(listed), sorted(failures, key=str)


def _first_rate(recordings: Iterable[Recording]) -> int:
    for recording in recordings:
        with suppress(LexalignError):
            return audio_info(recording.audio).rate
    return STANDARD.rate


def _still_listed(ledger: Ledger, listing: Path) -> set[Path]:
    """The files that earlier runs wrote and listed."""
    lines = set(listing.read_text("utf-8", "replace").splitlines(keepends=True)) if listing.is_file() else set()
    paths = (ledger.out / name for name in ledger.records.digests)
    return {path for path in paths if _format_list([path]) in lines and path.exists()}


def _format_list(paths: Iterable[Path]) -> str:
    return "".join(f"{quote(path.as_posix())}\n" for path in sorted(paths))


def _write(features: Features, resample: bool, task: tuple[Recording, Plan, Path]) -> Receipt:
    recording, plan, target = task
    if not resample and (rate := audio_info(recording.audio).rate) != features.rate:
        raise LexalignError(f"this is at {rate} Hz, and the first recording at {features.rate} Hz; set SOURCERATE")
    parameters = parameters_of(read_audio(recording.audio, features.rate), features)
    return plan.write({target: format_parameters(parameters)})
