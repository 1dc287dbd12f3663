"""Feature extraction: a shard of the corpus is read once, into the work folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from align.acoustics.emissions import model_input
from align.acoustics.model import Model, bank_width
from align.alignment import Utterance
from align.arrays import Floats
from align.audio.clip import Clip
from align.corpus.recordings import Recording
from align.features.filterbank import filterbank
from align.features.front_end import LONGEST_WHOLE, source_info, start_time
from align.features.settings import Features
from align.forced.dictionaries import LexiconSource, pronouncers, read_lexicons
from align.forced.pronunciations import Script, Variant, Vocabulary
from align.formats.tiers import Interval
from align.jobs.loop import attempt, weight
from align.training.labels import on_frames
from align.training.store import Piece, Store, likeliest_variants, remembered, script_lines, segment_lines
from lexicon.entries import Lexicon
from lexicon.pronouncer import Pronouncer
from phonesets.errors import LexalignError, UsageError, as_usage_error
from phonesets.files import replacing
from phonesets.pauses import SILENCE

SHARD_BYTES = 16_000_000
_OVERHANG = 0.1  # seconds by which a label may start after the audio ends

_last_vocabularies: dict[str, list[Vocabulary]] = {}  # by the digest of the run that this process last worked for


class Example(NamedTuple):
    """One utterance of the corpus."""

    audio: Path
    utterance: Utterance
    accent: str = ""
    labels: tuple[Interval, ...] = ()  # in the model's phones; they take the place of its text


class ReadingOptions(NamedTuple):
    """How transcripts and audio are read."""

    lexicons: tuple[LexiconSource, ...]
    accent: str
    keywords: tuple[str, ...]
    phonetic: bool
    pad: float
    language: str | None = None
    g2p: Path | None = None

    def dictionaries(self, model: Model) -> list[Lexicon]:
        with as_usage_error():
            return read_lexicons(model, self.lexicons, phonetic=self.phonetic, language=self.language)

    def pronouncers(self, model: Model, lexicons: Sequence[Lexicon]) -> dict[str, Pronouncer]:
        with as_usage_error():
            return pronouncers(model, lexicons, self.accent, language=self.language, g2p=self.g2p)


class Task(NamedTuple):
    store: Store
    model: Model
    reading: ReadingOptions
    shard: int
    examples: Mapping[int, Example]


class Prepared(NamedTuple):
    pieces: list[Piece]
    failures: list[tuple[int, str]]  # by example
    unknown: list[str]  # words that cannot be pronounced
    guessed: list[str]


def divide(
    store: Store, model: Model, reading: ReadingOptions, examples: Sequence[Example], recordings: Sequence[Recording]
) -> list[Task]:
    """Runs of examples. `recordings` has that of each."""
    shards, total = defaultdict[int, dict[int, Example]](dict), 0.0
    for index, (example, recording) in enumerate(zip(examples, recordings, strict=True)):
        shards[int(total / SHARD_BYTES)][index] = example
        total += weight(recording) / max(1, len(recording.utterances))
    return [Task(store, model, reading, shard, own) for shard, own in shards.items()]


def prepare(task: Task) -> Prepared:
    record, *files = (task.store.path(task.shard, kind) for kind in ("json", "bank", "text"))
    pieces, *rest = remembered(record, lambda: _prepare(task), files)
    return Prepared([Piece(*piece) for piece in pieces], *rest)


def is_long(piece: Piece, features: Features) -> bool:
    return not piece.labelled and piece.frames * features.step > LONGEST_WHOLE


def _prepare(task: Task) -> Prepared:
    """A cluster may run a task twice, so the files appear only when they are whole."""
    result = Prepared([], [], [], [])
    for vocabulary in () if task.reading.phonetic else _vocabularies(task):  # guessing is far quicker in bulk
        texts = (attempt(vocabulary.tokens, example.utterance.text) for example in task.examples.values())
        vocabulary.prepare(token for own in texts if isinstance(own, list) for token in own)
    with (
        replacing(task.store.path(task.shard, "bank")) as bank_path,
        replacing(task.store.path(task.shard, "text")) as text_path,
        bank_path.open("wb") as bank_file,
        text_path.open("wb") as text_file,
    ):

        def read(index: int, example: Example) -> list[Piece]:
            start, banks = _banks(example, task)
            piece = Piece(index, task.shard, *_written(banks, bank_file, bank_width(task.model.features)))
            if example.labels:
                return list(_labelled(piece, example.labels, start, task.model, text_file))
            return [_scripted(piece, example.utterance.text, task, text_file, result)]

        for index, example in task.examples.items():
            if isinstance(own := attempt(read, index, example), LexalignError):
                result.failures.append((index, own.message if own.path == example.audio else str(own)))
            else:
                result.pieces.extend(own)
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
    garbage = (len(task.model.hmms),)
    for variant in likeliest_variants(scripts[0]):
        if variant.unknown:
            (result.unknown if variant.phones[:1] == garbage else result.guessed).append(variant.unknown)
    return _with_text(piece, list(script_lines(scripts)), file)


def _with_text(piece: Piece, lines: Sequence[bytes], file: BinaryIO) -> Piece:
    return piece._replace(offset=file.tell(), size=file.write(b"".join(lines)), tokens=len(lines))


def _padded(samples: Floats, rate: int, seconds: float) -> Floats:
    """At least that long, by equal silence at both ends."""
    lacking = max(0, round(seconds * rate) - len(samples))
    return np.pad(samples, (lacking // 2, lacking - lacking // 2))


def _vocabularies(task: Task) -> list[Vocabulary]:
    """By accent. A worker makes them once for all its shards."""
    if not (made := _last_vocabularies.get(task.store.digest)):
        model, reading = task.model, task.reading
        found = reading.pronouncers(model, reading.dictionaries(model))
        made = [Vocabulary(model, pronouncer, keywords=reading.keywords) for pronouncer in found.values()]
        _last_vocabularies.clear()
        _last_vocabularies[task.store.digest] = made
    return made


def _scripts(text: str, vocabularies: Sequence[Vocabulary], phonetic: bool) -> list[Script]:
    tokens = vocabularies[0].transcript(text, as_phones=phonetic)
    return [vocabulary.script(tokens) for vocabulary in vocabularies]


def _banks(example: Example, task: Task) -> tuple[float, Iterable[Floats]]:
    """When they start; and normalised as the aligner would, whole if it is short and otherwise a stretch at a time."""
    features = task.model.features
    clip = Clip.of(example.audio, example.utterance, source_info(example.audio, features).duration)
    if clip.stored or clip.seconds > LONGEST_WHOLE:
        return start_time(clip, features), model_input(clip, task.model)
    samples = clip.whole(features.rate)
    if not np.ptp(samples):
        raise LexalignError("the audio is silent")
    longer = _padded(samples, features.rate, task.reading.pad)
    return clip.start - (len(longer) - len(samples)) // 2 / features.rate, [filterbank(longer, features)]


def _written(banks: Iterable[Floats], file: BinaryIO, channels: int) -> tuple[int, int]:
    """The first frame in the file, and how many."""
    first = file.tell() // (4 * channels)
    for bank in banks:
        if not np.isfinite(bank).all():
            raise LexalignError("the audio has samples that are not numbers, or are far too large")
        try:
            file.write(bank.astype("<f4").tobytes())
        except OSError as error:  # which is no fault of this recording's
            raise UsageError(f"cannot write in the work folder: {error.strerror}", file.name) from None
    return first, file.tell() // (4 * channels) - first


def _check_length(piece: Piece, script: Script, model: Model) -> None:
    sizes = [*(len(hmm.columns) for hmm in model.hmms.values()), 1]

    def fewest_states(word: Sequence[Variant]) -> int:
        return min(sum(sizes[phone] for phone in variant.phones) for variant in word)

    needed = sum(min(sum(map(fewest_states, reading)) for reading in token) for token in script.readings if token)
    if needed > piece.frames:
        has, needs = piece.frames * model.features.step, needed * model.features.step
        raise LexalignError(f"the audio is too short for its transcript: {has:.2f} s, where {needs:.2f} s are needed")
