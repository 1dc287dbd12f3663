"""What a network learns from: recordings with the state that a model finds at each moment, kept on disk in shards."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import phonesets
from align.acoustics.model import Model
from align.acoustics.scoring import Scorer, Scores
from align.aligner import Aligner
from align.alignment import Alignment
from align.arrays import Floats
from align.audio.clip import Clip
from align.forced.confidence import DOUBTFUL_BELOW
from align.forced.graph import cost_scale
from align.forced.pronunciations import Vocabulary
from align.training.network.examples import IGNORED, Example, write_shard
from align.training.store import remembered
from lexicon.entries import Lexicon, word_key
from phonesets.pauses import SILENCE

_SHARD_SECONDS = 400


class Teacher(NamedTuple):
    """How some recordings are aligned."""

    model: Model
    lexicons: Sequence[Lexicon] = ()
    accent: str = ""
    language: str | None = None
    g2p: Path | None = None
    gaussian_share: float = 0.5  # of the scores, if the model has a network too


class Shard(NamedTuple):
    teacher: Teacher
    clips: Sequence[Clip]
    path: Path


class JointScorer(Scorer):
    """A network and Gaussians err in different ways, so together they place boundaries better than either."""

    def __init__(self, model: Model, gaussian_share: float) -> None:
        super().__init__(model)
        plain = replace(model, network=None)
        self._gaussians, self._shares = (
            Scorer(plain),
            (1 - gaussian_share, gaussian_share / cost_scale(plain)),
        )

    def __call__(self, banks: Sequence[Floats]) -> list[Scores]:
        found = super().__call__(banks)
        for own, other in zip(found, self._gaussians(banks), strict=True):
            joint = self._shares[0] * own.relative[:, :-1] + self._shares[1] * other.relative[:, :-1]
            own.relative[:, :-1] = joint - joint.max(axis=1, keepdims=True)
        return found


def divided(teacher: Teacher, clips: Sequence[Clip], stem: Path) -> list[Shard]:
    """Shards that each have many speakers."""
    shuffled = [clips[at] for at in np.random.default_rng(0).permutation(len(clips)).tolist()]
    count = min(len(clips), int(sum(clip.seconds for clip in clips) / _SHARD_SECONDS) + 1)
    return [Shard(teacher, shuffled[at::count], stem.with_name(f"{stem.name}-{at}.npz")) for at in range(count)]


def label_shard(shard: Shard) -> Counter[str]:
    """Write the shard, unless it is there. Returns how often each reduction was offered, and taken."""
    return Counter(remembered(shard.path.with_suffix(".json"), lambda: _label(shard), [shard.path]))


def _label(shard: Shard) -> Counter[str]:
    model, lexicons, accent, language, g2p, gaussian_share = shard.teacher
    aligner = Aligner(model, lexicons=lexicons, language=language, g2p=g2p, accent=accent or "auto", states=True)
    if model.network:
        aligner.scorer = JointScorer(model, gaussian_share)
    examples, counts = [], Counter[str]()
    for clip in shard.clips:  # one at a time, since they are not one speaker's
        alignment = aligner.align_clips([clip], [])[clip]
        if isinstance(alignment, Alignment) and alignment.confidence >= DOUBTFUL_BELOW:
            examples.append(example_of(clip, alignment, model))
            counts.update(_reductions(alignment, aligner.vocabularies[alignment.accent]))
    write_shard(shard.path, examples)
    return counts


def example_of(clip: Clip, alignment: Alignment, model: Model) -> Example:
    """The classes are the model's columns. All of a silence has its first: the others mean nothing in particular."""
    silence = model.hmms[SILENCE].columns[0]
    changes = {clip.start: silence} | {gap.end: silence for gap in alignment.untranscribed}
    for phone in alignment.phones:
        name = phone.label if phone.label in model.hmms else phonesets.parse([phone.label], model.phone_set or "")[0][0]
        changes |= {phone.start: IGNORED, phone.end: silence}
        if name in model.hmms:
            changes |= {time: model.hmms[name].columns[state] for state, time in phone.states}
    changes |= {gap.start: IGNORED for gap in alignment.untranscribed}
    times, classes = zip(*sorted(changes.items()), strict=True)
    breaks = sorted({time for word in alignment.words for time in (word.start, word.end)})
    rate = model.features.rate
    starts, cuts = (np.round((np.array(own) - clip.start) * rate).astype(np.int64) for own in (times, breaks))
    return Example(np.concatenate(list(clip.blocks(rate))), starts, np.array(classes, np.int32), cuts)


def _reductions(alignment: Alignment, vocabulary: Vocabulary) -> Iterator[str]:
    for word in alignment.words:
        if (key := word_key(word.label)) in vocabulary.pronouncer:
            said = tuple((phone.label,) for phone in word.phones)
            reduced = [variant for variant in vocabulary.variants(key) if variant.reduction]
            yield from {f"{variant.reduction} offered" for variant in reduced}
            yield from (f"{variant.reduction} taken" for variant in reduced if variant.labels == said)
