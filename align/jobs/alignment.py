"""Aligning many recordings on workers, which pass each alignment straight on to whatever a command does with it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from align.alignment import Alignment, Utterance
from align.corpus.recordings import Recording, without_hints
from align.forced.languages import is_foreign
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

    recording: Recording  # with the utterances as they were aligned
    result: AlignedRecording
    omissions: list[str]  # why any of its utterances are left out
    aligner: Aligner


type Finish[Result] = Callable[[Aligned], Result]
type Watch = Callable[[Clip, Path], Clip]


class _Task(NamedTuple):
    recording: Recording  # as it is first aligned
    probes: dict[str, Probes]
    finish: Finish[Any]
    given: Recording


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
    sound = [(own, without_hints(own), finish) for own, finish in recordings if not own.problem]
    probes = probes or choose_probes((first for _, first, _ in sound), corpus=settings.accent == "auto")
    tasks = [_Task(first, probes_of(first, probes), finish, own) for own, first, finish in sound]
    run = _Run(settings, settings.digest(), len(probes) == 1, watch)  # one folder says nothing about who speaks in it
    where: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    mixed = is_foreign(settings.language)  # eSpeak NG takes as long to start as a short clip does to align
    for task, result in over_corpus(partial(_align, run), tasks, attrgetter("recording"), mixed=mixed, **where):
        yield task.given, result


@lru_cache(maxsize=1)
def _aligner(settings: Settings, _digest: str) -> Aligner:
    from align.aligner import Aligner

    with as_usage_error():
        return Aligner(**settings._asdict())


def _align(run: _Run, tasks: Sequence[_Task]) -> list[Any]:
    from align.audio.clip import Clip
    from align.features.front_end import source_info
    from align.forced.overlap import beside_others
    from align.jobs.hints import by_cues
    from align.jobs.turns import as_tiers, by_labels, with_spoken_asides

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
    usual_accent = cache(lambda: aligner.accent_of(readable(next(iter(probes.values())).corpus)))

    results: dict[Clip, Alignment | LexalignError] = {}
    aligner.prepare(clip for utterances in by_speaker.values() for clip in readable(utterances))
    for speaker, utterances in by_speaker.items():
        clips, known = list(readable(utterances)), readable(probes[speaker].utterances)
        results |= aligner.align_clips(clips, known, many_voices=run.many_voices, usual_accent=usual_accent)

    def finished(task: _Task) -> Any:
        audio, source = task.recording.audio, info(task.recording.audio)

        def search(utterances: Sequence[Utterance]) -> list[Alignment | LexalignError]:
            clips = [Clip.of(audio, utterance, source.duration) for utterance in utterances]
            found = aligner.align_clips(clips, clips, many_voices=True, usual_accent=usual_accent)
            return beside_others(utterances, list(found.values()))

        recording = task.recording
        own = [results[clip(audio, utterance)] for utterance in recording.utterances]
        if recording.layout.cues:
            recording, tiers, omissions = by_cues(recording, own, search, source.duration)
        else:
            own = beside_others(recording.utterances, own)
            own = [with_spoken_asides(*pair, search) for pair in zip(recording.utterances, own, strict=True)]
            tiers, omissions = as_tiers(recording.utterances, own, source.duration)
            recording, tiers = by_labels(recording, tiers)
        return task.finish(Aligned(recording, aligned_recording(recording, tiers, source.rate), omissions, aligner))

    return [attempt(finished, task) for task in tasks]


def aligned_recording(recording: Recording, tiers: dict[str, Alignment], rate: int) -> AlignedRecording:
    channels = {utterance.tier: utterance.channel for utterance in recording.utterances}
    speakers = {utterance.tier: utterance.speaker for utterance in recording.utterances}
    duration = next(iter(tiers.values())).duration
    return AlignedRecording(recording.name, duration, rate, tiers, channels, speakers, recording.layout)
