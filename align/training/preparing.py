"""Reading a shard of the corpus, once, into the work folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from align.acoustics.features import Features, filterbank
from align.acoustics.model import SILENCE, Model
from align.acoustics.scoring import Scores
from align.aligner import MAX_TEXT
from align.corpus.recordings import Recording, Utterance
from align.forced.dictionaries import LexiconSource, pronouncers, read_lexicons
from align.forced.hearing import Clip, hear_stretches
from align.forced.vocabulary import Script, Vocabulary
from align.htk.stored import read_part, source_info
from align.labels.tiers import Interval
from align.runs.tasks import weight
from align.search.graph import Floats
from align.training.labels import on_frames
from align.training.store import Piece, Store, script_lines, segment_lines
from phonesets.errors import LexalignError, UsageError

LONGEST = 40.0  # seconds: anything longer is cut into pieces

SHARD_BYTES = 16_000_000
_OVERHANG = 0.1  # seconds


class Example(NamedTuple):
    """One utterance of the corpus."""

    audio: Path
    utterance: Utterance
    accent: str = ""
    labels: tuple[Interval, ...] = ()  # in the model's phones; they take the place of its text


class Reading(NamedTuple):
    """How transcripts and audio are read."""

    lexicons: tuple[LexiconSource, ...]
    accent: str
    keywords: tuple[str, ...]
    phonetic: bool
    pad: float


class Task(NamedTuple):
    store: Store
    model: Model
    reading: Reading
    shard: int
    examples: Mapping[int, Example]


class Prepared(NamedTuple):
    pieces: list[Piece]
    failures: list[tuple[int, str]]  # by example
    unknown: list[str]  # words that cannot be pronounced
    guessed: list[str]


def divide(
    store: Store, model: Model, reading: Reading, examples: Sequence[Example], recordings: Sequence[Recording]
) -> list[Task]:
    """Runs of examples. `recordings` has that of each."""
    shards, total = defaultdict[int, dict[int, Example]](dict), 0.0
    for index, (example, recording) in enumerate(zip(examples, recordings, strict=True)):
        shards[int(total / SHARD_BYTES)][index] = example
        total += weight(recording) / max(1, len(recording.utterances))
    return [Task(store, model, reading, shard, own) for shard, own in shards.items()]


def prepare(task: Task) -> Prepared:
    pieces, *rest = task.store.remembered(f"shard-{task.shard}", lambda: _prepare(task))
    return Prepared([Piece(*piece) for piece in pieces], *rest)


def is_long(piece: Piece, features: Features) -> bool:
    return not piece.labelled and piece.frames * features.step > LONGEST


def _prepare(task: Task) -> Prepared:
    store, result = task.store, Prepared([], [], [], [])
    try:
        with store.path(task.shard, "bank").open("wb") as banks, store.path(task.shard, "text").open("wb") as text:
            for index, example in task.examples.items():
                try:
                    start, own = _banks(example, task)
                    piece = Piece(index, task.shard, *_written(own, banks, store.channels), 0, 0, 0)
                    if example.labels:
                        result.pieces.extend(_labelled(piece, example.labels, start, task.model, text))
                    else:
                        result.pieces.append(_scripted(piece, example.utterance.text, task, text, result))
                except (UsageError, OSError):
                    raise
                except LexalignError as error:
                    result.failures.append((index, error.message if error.path == example.audio else str(error)))
                except Exception as error:  # whatever goes wrong with one file, the others must not suffer
                    result.failures.append((index, f"internal error: {error!r}"))
    except OSError as error:
        raise LexalignError(f"cannot write: {error.strerror or error}", store.folder) from None
    return result


def _labelled(whole: Piece, labels: Sequence[Interval], start: float, model: Model, file: BinaryIO) -> Iterator[Piece]:
    end = start + whole.frames * model.features.step
    if (last := max((own.start for own in labels if own.label != SILENCE), default=0)) > end + _OVERHANG:
        raise LexalignError(f"its labels go on to {last:.2f} s, but the audio ends at {end:.2f} s")
    for first, segments in on_frames(labels, start, whole.frames, model):
        piece = whole._replace(frame=whole.frame + first, frames=sum(own.frames for own in segments), labelled=True)
        yield _with_text(piece, list(segment_lines(segments)), file)


def _scripted(piece: Piece, text: str, task: Task, file: BinaryIO, result: Prepared) -> Piece:
    scripts = _scripts(text, _vocabularies(task), task.reading.phonetic)
    _check_length(piece, scripts[0], task.model)
    for variant in (word[0] for own in scripts[0].readings if own for word in own[0] if word[0].unknown):
        (result.unknown if variant.phones == (len(task.model.hmms),) else result.guessed).append(variant.unknown)
    return _with_text(piece, list(script_lines(scripts)), file)


def _with_text(piece: Piece, lines: Sequence[bytes], file: BinaryIO) -> Piece:
    return piece._replace(offset=file.tell(), size=file.write(b"".join(lines)), tokens=len(lines))


def padded(samples: Floats, rate: int, seconds: float) -> Floats:
    """At least that long, by equal silence at both ends."""
    lacking = max(0, round(seconds * rate) - len(samples))
    return np.pad(samples, (lacking // 2, lacking - lacking // 2))


@lru_cache(maxsize=1)
def _shelf(_digest: str) -> list[Vocabulary]:
    return []


def _vocabularies(task: Task) -> list[Vocabulary]:
    """By accent. A worker makes them once for all its shards."""
    if not (shelf := _shelf(task.store.digest)):
        model, reading = task.model, task.reading
        try:
            found = pronouncers(model, read_lexicons(model, reading.lexicons), reading.accent)
        except LexalignError as error:
            raise UsageError(*error.args) from None
        shelf += [Vocabulary(model, pronouncer, keywords=reading.keywords) for pronouncer in found.values()]
    return shelf


def _scripts(text: str, vocabularies: Sequence[Vocabulary], phonetic: bool) -> list[Script]:
    if len(text) > MAX_TEXT:
        raise LexalignError(f"the transcript has {len(text):,} characters; the limit is {MAX_TEXT:,}")
    if not (tokens := vocabularies[0].tokens(text, as_phones=phonetic)):
        raise LexalignError("the transcript has no words")
    return [vocabulary.script(tokens) for vocabulary in vocabularies]


def _banks(example: Example, task: Task) -> tuple[float, Iterable[Floats]]:
    """When they start; and normalised as the aligner would, whole if it is short and otherwise a stretch at a time."""
    features = task.model.features
    clip = Clip.of(example.audio, example.utterance, source_info(example.audio, features).duration)
    if clip.stored:
        bank, start = read_part(clip.stored, task.model, clip.start, clip.end)
        return start, [bank]
    if clip.end - clip.start > LONGEST:
        return clip.start, _stretches(clip.blocks(features.rate), features)
    samples = np.concatenate([np.zeros(0, np.float32), *clip.blocks(features.rate)])
    if len(samples) < features.rate // 20:
        raise LexalignError("the audio is too short to hold any speech")
    if not np.ptp(samples):
        raise LexalignError("the audio is silent")
    longer = padded(samples, features.rate, task.reading.pad)
    return clip.start - (len(longer) - len(samples)) // 2 / features.rate, [filterbank(longer, features)]


def _stretches(blocks: Iterable[Floats], features: Features) -> Iterator[Floats]:
    def unscored(banks: Sequence[Floats]) -> list[Scores]:
        return [Scores(bank[:, :0], bank[:, 0]) for bank in banks]

    return (heard.bank for heard in hear_stretches(blocks, features, unscored))  # type: ignore[arg-type]


def _written(banks: Iterable[Floats], file: BinaryIO, channels: int) -> tuple[int, int]:
    """The first frame in the file, and how many."""
    first = file.tell() // (4 * channels)
    for bank in banks:
        if not np.isfinite(bank).all():
            raise LexalignError("the audio has samples that are not numbers, or are far too large")
        file.write(bank.astype("<f4").tobytes())
    return first, file.tell() // (4 * channels) - first


def _check_length(piece: Piece, script: Script, model: Model) -> None:
    sizes = [*(len(hmm.columns) for hmm in model.hmms.values()), 1]
    needed = sum(
        min(sum(min(sum(sizes[p] for p in variant.phones) for variant in word) for word in reading) for reading in own)
        for own in script.readings
        if own
    )
    if needed > piece.frames:
        has, needs = piece.frames * model.features.step, needed * model.features.step
        raise LexalignError(f"the audio is too short for its transcript: {has:.2f} s, where {needs:.2f} s are needed")
