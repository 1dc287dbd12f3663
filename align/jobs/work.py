"""One task of a corpus run: align some recordings and write their outputs. The same on every kind of worker."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path

from align.aligner import Aligner, Results
from align.alignment import Alignment
from align.audio.samples import AudioInfo
from align.corpus.recordings import Recording
from align.features.front_end import source_info
from align.features.settings import frames_of
from align.forced.assembly import concatenated
from align.forced.hearing import Clip
from align.formats.htk.htk_output import format_lab
from align.formats.outputs import AlignedRecording, render_outputs
from align.formats.utterances import Utterance
from align.jobs.describing import guesses_and_notes, report_row
from align.jobs.ledger import Plan
from align.jobs.report import FAILED, Outcome, Row
from align.jobs.settings import Settings
from align.jobs.tasks import Task
from align.review.check.facts import Inspector
from phonesets.errors import LexalignError, as_usage_error


def run_task(task: Task) -> list[Outcome]:
    aligner = _aligner(task.settings, task.digest)
    try:
        return list(_outcomes(task, aligner))
    except Exception as error:  # whatever goes wrong with one file, the others must not suffer
        if len(task.recordings) == 1:
            return [Outcome(Row(task.recordings[0][0].file, FAILED, f"internal error: {error!r}"))]
        return [outcome for one in task.recordings for outcome in run_task(task._replace(recordings=[one]))]


@lru_cache(maxsize=1)
def _aligner(settings: Settings, _digest: str) -> Aligner:
    with as_usage_error():
        return Aligner(
            settings.model,
            lexicons=settings.lexicons,
            accent=settings.accent,
            phones=settings.phones,
            keywords=settings.keywords,
            phonetic=settings.phonetic,
            states=settings.states,
        )


def _outcomes(task: Task, aligner: Aligner) -> Iterator[Outcome]:
    info = cache(partial(source_info, features=aligner.model.features))
    inspector = Inspector(aligner.model.hmms) if task.settings.inspect else None

    @cache
    def clip(audio: Path, utterance: Utterance) -> Clip:
        plain = Clip.of(audio, utterance, info(audio).duration)
        return inspector.watching(plain, audio) if inspector else plain

    def readable(utterances: Sequence[tuple[Path, Utterance]]) -> Iterator[Clip]:
        for audio, utterance in utterances:
            with suppress(LexalignError):  # reported with its own recording
                yield clip(audio, utterance)

    by_speaker = defaultdict(list)
    for recording, _ in task.recordings:
        for utterance in recording.utterances:
            by_speaker[utterance.speaker].append((recording.audio, utterance))
    results: Results = {}
    for speaker, utterances in by_speaker.items():
        clips, probes = list(readable(utterances)), readable(task.probes[speaker].utterances)
        results |= aligner.align_clips(clips, probes, many_voices=task.settings.many_voices)

    for recording, plan in task.recordings:
        try:
            aligned = [results[clip(recording.audio, utterance)] for utterance in recording.utterances]
            yield _written(recording, plan, aligned, info(recording.audio), task.settings, aligner, inspector)
        except LexalignError as error:
            yield Outcome(Row(recording.file, FAILED, error.message if error.path == recording.audio else str(error)))


def _written(
    recording: Recording,
    plan: Plan,
    results: Sequence[Alignment | LexalignError],
    info: AudioInfo,
    settings: Settings,
    aligner: Aligner,
    inspector: Inspector | None,
) -> Outcome:
    tiers, omissions = _tiers(recording, results, info.duration)
    channels = {utterance.tier: utterance.channel for utterance in recording.utterances}
    aligned = AlignedRecording(recording.name, info.duration, info.rate, tiers, channels)
    options = settings.output._replace(frames=settings.output.frames or frames_of(aligner.model.features))
    receipt = plan.write(render_outputs(aligned, plan.out, settings.formats, options))
    entry = (plan.name, format_lab(aligned, options)) if "mlf" in settings.formats else ()
    guesses, notes = guesses_and_notes(tiers.values(), aligner)
    facts = inspector.facts(recording, tiers) if inspector else None
    return Outcome(report_row(recording, aligned, omissions), guesses, notes, entry, facts, receipt)


def _tiers(
    recording: Recording, results: Sequence[Alignment | LexalignError], duration: float
) -> tuple[dict[str, Alignment], list[str]]:
    """Each tier's utterances as one, and why any are left out. The recording fails only if they all do."""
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
