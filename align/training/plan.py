"""All that is settled before any audio is read: the examples, their labels, and the model to start from."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align import __version__
from align.acoustics.model import Model
from align.acoustics.model_file import is_model, load_model
from align.alignment import Utterance
from align.corpus.discovery import find_recordings
from align.corpus.recordings import Recording
from align.features.settings import Features
from align.forced.dictionaries import ACCENTS
from align.formats.tiers import Tiers
from align.training import inventory, schedule
from align.training.extraction import Example, ReadingOptions
from align.training.labels import Labels, Translator, labels_of, tier_of
from align.training.schedule import Stage
from align.training.speakers import Speaker, find_speakers
from align.training.ties import rebuilt
from lexicon.entries import Lexicon, word_key
from lexicon.keywords import Labeller
from lexicon.text.tokens import Kind
from phonesets.errors import UsageError, as_usage_error
from phonesets.outputs import check_output

MAX_STATES_IN_A_MODEL, MAX_PAD = 100, 30.0

_PHONE_STATES, _WORD_STATES = 3, 16


class Options(NamedTuple):
    reading: ReadingOptions
    accents: tuple[str, ...]  # by corpus
    start_from: Path | None
    labels: Path | None
    whole_words: bool
    states: int | None
    stages: tuple[Stage, ...]
    method: str | None
    short_pause: bool
    features: Features | None
    network_epochs: int


class Setup(NamedTuple):
    model: Model
    accents: list[str]
    copied: dict[str, str]  # the phones that start as another model's, and as which
    clones: dict[str, str]  # keyword labels, and their plain phones
    examples: list[Example]
    recordings: list[Recording]  # by example
    speakers: list[Speaker]  # whose accents are to be chosen
    failed: list[tuple[str, str]]
    notes: list[str]
    digest: str  # of everything that decides the result


def set_up(corpora: Sequence[Path], model_path: Path, options: Options, *, overwrite: bool = False) -> Setup:
    _check(options)
    if len(options.accents) != len(corpora):
        raise UsageError(f"give one accent for all corpora or one for each, not {len(options.accents)}")
    by_corpus = [find_recordings(path) for path in corpora]
    found = list(chain(*by_corpus))
    inputs = [
        *corpora,
        options.start_from,
        options.labels,
        options.reading.g2p,
        *(path for own in found for path in (own.audio, own.transcript)),
    ]
    inputs += [own for own in options.reading.lexicons if isinstance(own, Path)]
    check_output(model_path, is_model, inputs=inputs, overwrite=overwrite)
    source = load_model(options.start_from).for_keywords(options.reading.keywords) if options.start_from else None
    reading = options.reading
    texts = [utterance.text for own in found if not own.problem for utterance in own.utterances]
    with as_usage_error():
        model, copied = _starting_model(texts, source, options)
    lexicons = reading.dictionaries(model)
    by_accent = reading.pronouncers(model, lexicons)
    clones = inventory.keyword_phones(model, by_accent.values(), reading.keywords)
    model = rebuilt(model, {phone: phone for phone in model.hmms} | clones)
    model = replace(model, keywords=tuple(map(word_key, reading.keywords)) or model.keywords)

    kind = "words" if model.whole_words else "phones"
    labels = labels_of(options.labels, found, kind, model.features) if options.labels else Labels({}, [], [])
    labeller = Labeller(reading.keywords, next(iter(by_accent.values())), model.phone_set) if reading.keywords else None
    translate = Translator(model, labels.counts(kind), labeller)
    notes = [problem for lexicon in lexicons for problem in lexicon.problems] + labels.notes + translate.notes

    examples, recordings, speakers, failed = list[Example](), list[Recording](), list[Speaker](), labels.failed
    tiers = (labels.tiers.get(at, {}) for at in range(len(found)))
    for corpus, given in zip(by_corpus, options.accents, strict=True):
        first, accent = len(examples), given if given in by_accent else ""
        for recording in corpus:
            own = list(_examples(recording, accent, next(tiers), kind, translate))
            examples += own
            recordings += [recording] * len(own)
            if recording.problem and not own:
                failed.append((recording.file, recording.problem))
        if len(by_accent) > 1 and not accent:
            unlabelled = {at: examples[at] for at in range(first, len(examples)) if not examples[at].labels}
            speakers += find_speakers(corpus, unlabelled)
    digest = _digest(model, examples, options)
    return Setup(model, list(by_accent), copied, clones, examples, recordings, speakers, failed, notes, digest)


def _examples(recording: Recording, accent: str, tiers: Tiers, kind: str, translate: Translator) -> Iterator[Example]:
    """Labels can stand in for a transcript that is missing or faulty."""
    utterances = recording.utterances
    if recording.problem:
        labelled = tiers.get(kind) and recording.audio.is_file()
        utterances = (Utterance("", str(recording.name.parent)),) if labelled else ()
    for utterance in utterances:
        phones = translate(tier_of(tiers, utterance, kind), tier_of(tiers, utterance, "words"))
        yield Example(recording.audio, utterance, accent, tuple(phones))


def _check(options: Options) -> None:
    schedule.check(options.stages, options.method)
    reading = options.reading
    if strange := set(options.accents) - {"auto", *ACCENTS}:
        raise UsageError(f"unknown accent {strange.pop()!r}; choose auto, gb or us")
    if options.states is not None and not 1 <= options.states <= MAX_STATES_IN_A_MODEL:
        raise UsageError(f"a model has from 1 to {MAX_STATES_IN_A_MODEL} states, not {options.states}")
    if not 0 <= reading.pad <= MAX_PAD:
        raise UsageError(f"clips can be padded to at most {MAX_PAD:g} seconds, not {reading.pad:g}")
    if not 0 <= options.network_epochs <= schedule.MAX_PASSES:
        raise UsageError(f"a network takes at most {schedule.MAX_PASSES} epochs, not {options.network_epochs}")
    if options.start_from and (options.states or options.features):
        raise UsageError("a model that starts from another keeps its features and its numbers of states")
    if options.whole_words and (reading.lexicons or reading.g2p or reading.keywords or reading.phonetic):
        raise UsageError("whole-word models have no phones, so they take no dictionary, keywords or phonetic text")
    if options.network_epochs and reading.phonetic:
        raise UsageError("a network is trained on transcripts in words, not in phones")


def _starting_model(texts: Sequence[str], source: Model | None, options: Options) -> tuple[Model, dict[str, str]]:
    reading, whole_words = options.reading, options.whole_words or bool(source and source.whole_words)
    if source and whole_words != source.whole_words:
        raise UsageError("whole-word models cannot start from a model of phones")
    lexicons = [own for own in reading.lexicons if not isinstance(own, Lexicon) or own.words]
    if options.whole_words or (reading.phonetic and not lexicons):
        units = inventory.of_transcripts(texts, Kind.WORD if whole_words else Kind.PHONES, source)
    else:
        units = inventory.of_dictionaries(lexicons, texts, source, reading.language, reading.g2p)
    if source:
        model, copied = inventory.borrowed_model(units, source)
    else:
        states = options.states or (_WORD_STATES if whole_words else _PHONE_STATES)
        model, copied = inventory.flat_model(units, options.features or Features(), states), {}
    model = replace(model, whole_words=whole_words)
    return inventory.with_short_pause(model) if options.short_pause else model, copied


def _digest(model: Model, examples: Sequence[Example], options: Options) -> str:
    digest = hashlib.sha256()
    for part in _inputs(model, examples, options):
        digest.update(hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest())
    return digest.hexdigest()


def _inputs(model: Model, examples: Sequence[Example], options: Options) -> Iterator[object]:
    """Audio counts by its size and times of change, and everything else by its contents."""
    yield __version__, options._replace(reading=options.reading._replace(lexicons=())), list(model.hmms.items())
    yield model.features, model.phone_set, model.offsets, model.reductions
    yield from (
        np.asarray(values).tobytes()
        for values in (*model.gaussians, *(model.network.weights.values() if model.network else ()))
    )
    for own in filter(None, (*options.reading.lexicons, options.reading.g2p)):
        if isinstance(own, Lexicon):
            yield own.phone_set, list(own.words.items())
        else:
            files = sorted(Path(own).iterdir()) if Path(own).is_dir() else [Path(own)]
            yield from (file.read_bytes() for file in files if file.is_file())
    for example in examples:
        try:
            status = example.audio.stat()
            yield example, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except OSError, ValueError:  # reported when it is read
            yield example
