"""Writing a corpus's features as parameter files, as HCopy does."""

from functools import partial
from operator import itemgetter
from os import PathLike
from pathlib import Path

from align.arrays import Floats
from align.audio.samples import read_audio
from align.corpus.discovery import find_recordings
from align.corpus.recordings import Recording
from align.features import htk_features
from align.features.cepstra import cepstra
from align.features.filterbank import filterbank
from align.features.parameters import Parameters, format_parameters
from align.features.settings import Features, frames_of
from align.formats.htk.config import format_config
from align.jobs.ledger import Ledger, Plan, Receipt
from align.jobs.loop import Progress, each, over_corpus
from lexicon.formats.htk import quote
from phonesets.errors import LexalignError, UsageError

_SUFFIXES = {"FBANK": ".fbk"}
_LIST = "features.scp"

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
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> tuple[list[Path], list[LexalignError]]:
    """Write a parameter file for each recording, their list `features.scp`, and their `features.config`.

    Returns the files, and an error for each recording that has none.
    """
    out, suffix = Path(out).absolute(), _SUFFIXES.get(features.base, ".mfc")
    if features.kind and features.base not in htk_features.COMPUTED:
        raise UsageError(f"{features.base} features cannot be computed, only {' and '.join(htk_features.COMPUTED)}")
    settings, text = out / "features.config", format_config(features)
    recordings = [own for own in find_recordings(corpus) if own.audio != own.transcript and own.audio.is_file()]
    with Ledger(out, recordings, overwrite=overwrite) as ledger:
        # Files without a record are ours if they lie beside these very settings, as those of lexalign 0.2.0 do.
        same = settings.is_file() and settings.read_bytes() == text.encode()
        unrecorded = same and not ledger.records.digests
        if settings.is_file() and not (same or overwrite):
            raise UsageError("features with other settings are here already; choose another folder", settings)
        ledger.overwrite |= unrecorded
        for path in (settings, out / _LIST):
            ledger.check(path)
        ledger.write(settings, text)
        tasks = [(own, ledger.plan(own, text, [out / f"{own.name}{suffix}"])) for own in recordings]
        work, failures = each(partial(_write, features, suffix)), []
        for _, result in over_corpus(work, tasks, itemgetter(0), jobs=jobs, scheduler=scheduler, progress=progress):
            if isinstance(result, LexalignError):
                failures.append(result)
            elif result.kept:
                failures.append(LexalignError(ledger.objection(result.kept[0]), result.kept[0]))
            else:
                ledger.records.digests.update((name, {own}) for name, own in result.digests.items())
        written = sorted(out / name for name in ledger.records.digests if name.endswith(suffix))
        written = [path for path in written if path.exists()]
        ledger.write(out / _LIST, "".join(f"{quote(path.as_posix())}\n" for path in written))
    return written, sorted(failures, key=str)


def _write(features: Features, suffix: str, task: tuple[Recording, Plan]) -> Receipt:
    recording, plan = task
    parameters = parameters_of(read_audio(recording.audio, features.rate), features)
    return plan.write({plan.out / f"{recording.name}{suffix}": format_parameters(parameters)})
