"""A network for a model's states: a new one from augmented audio, or the model's own tuned to new speech."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from align.acoustics.model import Model, bank_width
from align.acoustics.network import Architecture, Network
from align.arrays import Floats, Ints
from align.audio.clip import Clip
from align.forced.reductions import RULES
from align.jobs.workers import Workers
from align.training.network.augmentation import Augmentation
from align.training.network.examples import IGNORED
from align.training.network.targets import Teacher, divided, label_shard
from align.training.network.trainer import Labelled, Schedule, fit, untrained
from align.training.ties import sound_of
from lexicon.builtin import PHONE_SET
from phonesets.pauses import SILENCE

_LEAST_SHARE, _MOST_REPEATS = 0.17, 8  # a rare accent is repeated to make up this share
_ADAPTATION = Schedule(epochs=10, learning_rate=1e-3, pieces=4, loyalty=0.3)
_MOST_ADAPTED = 1_500_000  # frames, over all epochs


def with_new_network(
    teacher: Teacher,
    clips: Mapping[str, Sequence[Clip]],
    epochs: int,
    folder: Path,
    pool: Workers,
    log: Callable[[str], None],
) -> Model:
    """The teacher's model, from its alignment of the clips, which are by accent. A rerun carries on in `folder`."""
    model = teacher.model
    rules = RULES if model.phone_set == PHONE_SET else ()
    teacher = teacher._replace(model=replace(model, reductions=dict.fromkeys(rules, 0.2)))
    groups = [
        divided(teacher._replace(accent=accent), own, folder / f"accent-{accent}") for accent, own in clips.items()
    ]
    shards = [shard for group in groups for shard in group]
    counts = sum(pool.map(label_shard, shards), Counter[str]())
    reductions = {rule: round((counts[f"{rule} taken"] + 1) / (counts[f"{rule} offered"] + 5), 3) for rule in rules}
    paths = [
        shard.path
        for group in groups
        for shard in group * int(np.clip(_LEAST_SHARE * len(shards) / len(group), 1, _MOST_REPEATS))
    ]
    schedule = Schedule(epochs, pieces=min(Schedule(epochs).pieces, 4 * len(paths)))  # so that little speech has steps
    network = new_network(model, paths, schedule, folder / "checkpoint.npz", log)
    return replace(model, network=network, reductions=reductions)


def new_network(
    model: Model,
    shards: Sequence[Path],
    schedule: Schedule,
    checkpoint: Path,
    log: Callable[[str], None],
    rooms: Sequence[Floats] = (),
) -> Network:
    network = untrained(Architecture(), bank_width(model.features), model.columns)
    epoch = partial(augmentation(model, rooms).epoch, shards)
    return fit(network, epoch, schedule, checkpoint=checkpoint, log=log).scoring(_shared_silence(model))


def augmentation(model: Model, rooms: Sequence[Floats] = ()) -> Augmentation:
    """Vowels and nasals are what people hold."""
    sounds = ((sound_of(phone, model.phone_set), hmm.columns) for phone, hmm in model.hmms.items())
    steady = [columns[len(columns) // 2] for sound, columns in sounds if sound and sound.manner in ("vowel", "nasal")]
    return Augmentation(model.features, model.hmms[SILENCE].columns[0], steady, rooms)


def adapted_network(model: Model, banks: Sequence[Floats], columns: Sequence[Ints]) -> Network:
    """The model's network, tuned towards each frame's column. Frames of garbage teach nothing."""
    assert model.network
    classes = np.array([*_shared_silence(model), IGNORED], np.int32)
    clips = [Labelled(bank, classes[own], bank) for bank, own in zip(banks, columns, strict=True)]
    schedule = _ADAPTATION._replace(epochs=min(_ADAPTATION.epochs, _MOST_ADAPTED // sum(map(len, banks)) + 1))
    return fit(model.network, lambda _: iter([(1.0, clips)]), schedule).scoring(_shared_silence(model))


def _shared_silence(model: Model) -> list[int]:
    """The class of each column. One state is taught all of silence, and the others take its scores."""
    silence = model.hmms[SILENCE].columns
    return [silence[0] if column in silence else column for column in range(model.columns)]
