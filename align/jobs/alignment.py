"""Aligning many recordings on workers, which pass each alignment straight on to whatever a command does with it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from align.alignment import Alignment, Utterance
from align.corpus.recordings import Recording
from align.formats.tiers import AlignedRecording
from align.jobs.loop import Progress, attempt, over_corpus
from align.jobs.probes import Probes, choose_probes, probes_of
from align.jobs.settings import Settings
from phonesets.errors import LexalignError, as_usage_error

if TYPE_CHECKING:  # only workers pay for importing JAX
    from align.aligner import Aligner
    from align.audio.clip import Clip


class Aligned(NamedTuple):
    """One recording, on the worker that aligned it."""

    recording: Recording
    result: AlignedRecording
    omissions: list[str]  # why any of its utterances are left out
    aligner: Aligner


type Finish[Result] = Callable[[Aligned], Result]
type Watch = Callable[[Clip, Path], Clip]


class _Task(NamedTuple):
    recording: Recording
    probes: dict[str, Probes]
    finish: Finish[Any]


class _Run(NamedTuple):
    settings: Settings
    digest: str  # of the settings' files, so that a worker never reuses an aligner that is out of date
    many_voices: bool
    watch: Watch | None


def align_recordings[Result](
    recordings: Sequence[tuple[Recording, Finish[Result]]],
    settings: Settings,
    *,
    probes: Mapping[str, Probes] | None = None,
    watch: Watch | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[Recording, Result | LexalignError]]:
    """Each recording with what its `Finish` made of it, as they come.

    `probes` are those of the whole corpus, where the recordings are only a part. `watch` may wrap each clip, to see
    its audio as it is read.
    """
    yield from ((own, LexalignError(own.problem, own.file)) for own, _ in recordings if own.problem)
    probes = probes or choose_probes(own for own, _ in recordings if not own.problem)
    tasks = [_Task(own, probes_of(own, probes), finish) for own, finish in recordings if not own.problem]
    run = _Run(settings, settings.digest(), len(probes) == 1, watch)  # one folder says nothing about who speaks in it
    where: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    for task, result in over_corpus(partial(_align, run), tasks, attrgetter("recording"), **where):
        yield task.recording, result


@lru_cache(maxsize=1)
def _aligner(settings: Settings, _digest: str) -> Aligner:
    from align.aligner import Aligner

    with as_usage_error():
        return Aligner(**settings._asdict())


def _align(run: _Run, tasks: Sequence[_Task]) -> list[Any]:
    from align.audio.clip import Clip
    from align.features.front_end import source_info

    aligner = _aligner(run.settings, run.digest)
    info = cache(partial(source_info, features=aligner.model.features))

    @cache
    def clip(audio: Path, utterance: Utterance) -> Clip:
        plain = Clip.of(audio, utterance, info(audio).duration)
        return run.watch(plain, audio) if run.watch else plain

    def readable(utterances: Sequence[tuple[Path, Utterance]]) -> Iterator[Clip]:
        for audio, utterance in utterances:
            with suppress(LexalignError):  # reported with its own recording
                yield clip(audio, utterance)

    by_speaker, probes = defaultdict(list), dict[str, Probes]()
    for task in tasks:
        probes |= task.probes
        for utterance in task.recording.utterances:
            by_speaker[utterance.speaker].append((task.recording.audio, utterance))
    results: dict[Clip, Alignment | LexalignError] = {}
    for speaker, utterances in by_speaker.items():
        clips = list(readable(utterances))
        results |= aligner.align_clips(clips, readable(probes[speaker].utterances), many_voices=run.many_voices)

    def finished(task: _Task) -> Any:
        recording, source = task.recording, info(task.recording.audio)
        own = [results[clip(recording.audio, utterance)] for utterance in recording.utterances]
        tiers, omissions = _tiers(recording, own, source.duration)
        channels = {utterance.tier: utterance.channel for utterance in recording.utterances}
        result = AlignedRecording(recording.name, source.duration, source.rate, tiers, channels)
        return task.finish(Aligned(recording, result, omissions, aligner))

    return [attempt(finished, task) for task in tasks]


def _tiers(
    recording: Recording, results: Sequence[Alignment | LexalignError], duration: float
) -> tuple[dict[str, Alignment], list[str]]:
    """Each tier's utterances as one, and why any are left out. The recording fails only if they all do."""
    from align.forced.assembly import concatenated

    by_tier: dict[str, list[Alignment]] = {utterance.tier: [] for utterance in recording.utterances}
    omissions = []
    for utterance, result in zip(recording.utterances, results, strict=True):
        if isinstance(result, Alignment):
            by_tier[utterance.tier].append(result)
        elif all(isinstance(other, LexalignError) for other in results):
            raise result
        else:
            omissions.append(f"the utterance at {utterance.start:.1f} s is left out: {result.message}")
    return {tier: concatenated(parts, duration) for tier, parts in by_tier.items()}, omissions
