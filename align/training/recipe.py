"""Training a model, from a corpus to a file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from align.acoustics import UNIVERSAL
from align.acoustics import model_path as named_model
from align.acoustics.model import Model
from align.acoustics.model_file import load_model, save_model
from align.audio.clip import Clip
from align.features.settings import Features
from align.forced.dictionaries import LexiconSource
from align.forced.graph import FAITHFUL, FORGIVING
from align.forced.languages import is_foreign
from align.jobs.loop import weight
from align.jobs.workers import Workers, workers
from align.training import extraction, schedule
from align.training.extraction import Example, ReadingOptions
from align.training.inventory import stand_in
from align.training.plan import Options, Setup, set_up
from align.training.schedule import VITERBI, Stage
from align.training.segmentation import cut_long_recordings
from align.training.store import NothingToTrainOnError, Piece, Store, work_folder
from align.training.trainer import NO_PAUSES, Pass, Trainer
from lexicon.builtin import accent_named
from lexicon.entries import Lexicon

AnyPath = str | PathLike[str]
Log = Callable[[str], None]

THIN = 10  # occurrences: a phone with fewer is reported

_ACCENT_ROUNDS = (1, 2, 3)  # the stages of a flat start before which it may choose accents itself
_LITTLE_SPEECH = 1200.0  # seconds
_MOST_LEFT_OUT = 0.1


class Training(NamedTuple):
    model: Model
    examples: list[Example]  # what it was trained on, each with the accent that fitted
    passes: list[Pass]
    failed: list[tuple[str, str]]  # file and reason
    thin: dict[str, int]  # phones with few occurrences
    borrowed: dict[str, str]  # those of them that took their sound from another phone
    notes: list[str]


def train_model(
    corpus: AnyPath | Iterable[AnyPath],
    model_path: AnyPath,
    *,
    lexicons: Iterable[LexiconSource] = (),
    language: str | None = None,
    g2p: AnyPath | None = None,
    accent: str | Sequence[str] = "auto",
    start_from: AnyPath | None = None,
    labels: AnyPath | None = None,
    keywords: Iterable[str] = (),
    phonetic: bool = False,
    whole_words: bool = False,
    states: int | None = None,
    stages: Iterable[Stage] = (),
    method: str | None = None,
    short_pause: bool = False,
    features: Features | None = None,
    pad: float = 0.0,
    network_epochs: int = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    log: Log = lambda message: None,
) -> Training:
    """Train on one corpus or several, and write the model. The options are those of `lexalign train`."""
    model_path = Path(model_path).absolute()
    corpora = [Path(own).absolute() for own in ([corpus] if isinstance(corpus, str | PathLike) else corpus)]
    sources = tuple(own if isinstance(own, Lexicon) else Path(own).absolute() for own in lexicons)
    named = [accent] * len(corpora) if isinstance(accent, str) else accent
    accents = tuple(accent_named(own) or own for own in named)
    if start_from is None and is_foreign(language) and not (features or states or whole_words):
        start_from = UNIVERSAL
    guesser = None if g2p is None else Path(g2p).absolute() if Path(g2p).exists() else Path(g2p)
    common = accents[0] if len(set(accents)) == 1 else "auto"
    options = Options(
        reading=ReadingOptions(sources, common, tuple(keywords), phonetic, pad, language, guesser),
        accents=accents,
        start_from=None if start_from is None else named_model(start_from),
        labels=None if labels is None else Path(labels),
        whole_words=whole_words,
        states=states,
        stages=tuple(stages),
        method=method,
        short_pause=short_pause,
        features=features,
        network_epochs=network_epochs,
    )
    setup = set_up(corpora, model_path, options, overwrite=overwrite)
    store = Store(model_path.with_name(f"{model_path.name}.training"), setup.digest, setup.model.features)
    tasks = extraction.divide(store, setup.model, options.reading, setup.examples, setup.recordings)
    size = sum(map(weight, {own.audio: own for own in setup.recordings}.values()))
    count = size // extraction.SHARD_BYTES + 1
    with work_folder(store) as resumed, workers(count, jobs, scheduler) as pool, threadpool_limits(1):
        if resumed:
            log("resuming an interrupted run")
        trainer = Trainer(setup.model, _prepared(tasks, setup, pool), store, pool, log, setup.clones)
        _cut(trainer, setup, flat=not options.start_from)
        _fit_gaussians(trainer, setup, options)
        examples = _examples(trainer.pieces, setup)
        _fit_network_and_offsets(trainer, examples, options)
        thin = {phone: seen for phone, seen in trainer.counts.items() if seen < THIN}
        borrowed = {phone: donor for phone, donor in (setup.copied | trainer.ties).items() if phone in thin}
        trainer.tie({})
        save_model(trainer.model, model_path)
    return Training(trainer.model, examples, trainer.passes, setup.failed, thin, borrowed, setup.notes)


def _prepared(tasks: Sequence[extraction.Task], setup: Setup, pool: Workers) -> list[Piece]:
    pieces, unknown, guessed = [], Counter[str](), Counter[str]()
    for done in pool.map(extraction.prepare, tasks):
        for piece in done.pieces:
            given = setup.examples[piece.example].accent
            pieces.append(piece._replace(accent=setup.accents.index(given) if given else 0))
        setup.failed.extend((setup.recordings[example].file, reason) for example, reason in done.failures)
        unknown.update(done.unknown)
        guessed.update(done.guessed)
    if not pieces:
        raise _nothing_usable(setup)
    for words, fate in ((guessed, "were guessed"), (unknown, "teach nothing")):
        if words:
            shown = ", ".join(word for word, _ in words.most_common(8)) + (", ..." if len(words) > 8 else "")
            setup.notes.append(f"words in no dictionary, which {fate}: {len(words)} ({shown})")
    return pieces


def _nothing_usable(setup: Setup) -> NothingToTrainOnError:
    reasons = "".join(f"\n{file}: {reason}" for file, reason in setup.failed[:5])
    return NothingToTrainOnError(f"no recording can be trained on{reasons}")


def _cut(trainer: Trainer, setup: Setup, *, flat: bool) -> None:
    for example, share, reason in cut_long_recordings(trainer, setup.examples, flat=flat):
        file = setup.recordings[example].file
        if not share:
            setup.failed.append((file, reason))
        elif share < 1 - _MOST_LEFT_OUT:
            setup.notes.append(f"{file}: the transcript was found in only {share:.0%} of the audio")
    if not trainer.pieces:
        raise _nothing_usable(setup)


def _stages(trainer: Trainer, setup: Setup, options: Options) -> list[Stage]:
    """The schedule, by how much speech there turned out to be."""
    seconds = trainer.seconds(trainer.pieces)
    labelled = f", {trainer.seconds(trainer.labelled) / 60:.1f} min with labels" if options.labels else ""
    trainer.log(f"{seconds / 60:.1f} min of audio{labelled}")
    if seconds < _LITTLE_SPEECH and not (options.start_from or options.stages or setup.model.whole_words):
        setup.notes.append("with so little speech, `--from english` or `--from universal` usually gives a better model")
    stages = options.stages or (schedule.adaptation() if options.start_from else schedule.flat_start(seconds))
    return [stage._replace(method=options.method or stage.method) for stage in stages]


def _fit_gaussians(trainer: Trainer, setup: Setup, options: Options) -> None:
    stages, adapting, undecided = _stages(trainer, setup, options), bool(options.start_from), setup.speakers
    if not adapting:
        trainer.model = replace(trainer.model, leniency=schedule.leniency(trainer.seconds(trainer.pieces)))
    # A model in the making learns to fit whichever accent it was first given, so it judges only if no other can.
    if undecided:
        judge = trainer.model if adapting else stand_in(trainer.model, load_model())
        if judge and judge.features == trainer.model.features:
            trainer.choose_accents(undecided, setup.accents, judge, FORGIVING)
            undecided = []
    trainer.survey(setup.clones, borrow=not adapting)
    prior = None
    if adapting:
        prior = trainer.start_from_model()
    else:
        trainer.start_flat(stages[0].seconds)
    for index, stage in enumerate(stages):
        if trainer.grow(stage) and adapting:
            prior = trainer.model.gaussians
        if undecided and index in _ACCENT_ROUNDS:
            trainer.choose_accents(undecided, setup.accents, trainer.model, FAITHFUL)
            trainer.survey(setup.clones, borrow=True)
        # A model that is still poor would find fault with sound transcripts.
        trusted = stage.method == VITERBI and (adapting or stage.components > 1) and not setup.model.whole_words
        costs = FORGIVING if trusted else FAITHFUL
        if options.short_pause and index == 0:
            costs = NO_PAUSES
        trainer.run(stage, costs, prior, firm=index == 0 and len(stages) > 1)
    if setup.clones:
        heard = {phone for phone in setup.clones if trainer.counts[phone]}
        trainer.tie({phone: donor for phone, donor in trainer.ties.items() if phone not in heard})
        trainer.run(schedule.KEYWORDS._replace(method=stages[-1].method), FAITHFUL, trainer.model.gaussians)


def _fit_network_and_offsets(trainer: Trainer, examples: Sequence[Example], options: Options) -> None:
    # A schedule asks for new Gaussians, so the network has done its work.
    if trainer.model.network and options.stages:
        trainer.model = replace(trainer.model, network=None, offsets={})
    if trainer.model.network and not options.network_epochs:
        trainer.adapt_network()
    trainer.learn_offsets()
    if options.network_epochs:
        from align.training.network.recipe import with_new_network
        from align.training.network.targets import Teacher

        clips = defaultdict(list)
        for own in examples:
            if own.utterance.text:
                clips[own.accent].append(Clip.of(own.audio, own.utterance))
        reading, folder = options.reading, trainer.store.folder / "network"
        teacher = Teacher(
            trainer.model, reading.dictionaries(trainer.model), language=reading.language, g2p=reading.g2p
        )
        trainer.model = with_new_network(teacher, clips, options.network_epochs, folder, trainer.pool, trainer.log)
        trainer.learn_offsets()


def _examples(pieces: Sequence[Piece], setup: Setup) -> list[Example]:
    """Those that were trained on, each with the accent that most of its pieces have."""
    votes = defaultdict[int, Counter[str]](Counter)
    for piece in sorted(pieces):
        accent = setup.examples[piece.example].accent if piece.labelled else setup.accents[piece.accent]
        votes[piece.example][accent] += 1
    return [setup.examples[at]._replace(accent=own.most_common(1)[0][0]) for at, own in votes.items()]
