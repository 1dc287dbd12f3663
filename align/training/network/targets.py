"""Audio with the state that the Gaussian model finds at each moment, kept on disk in shards."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import phonesets
from align.acoustics.model import Model
from align.aligner import Aligner
from align.alignment import Alignment
from align.arrays import Floats, Ints
from align.audio.clip import Clip
from align.forced.confidence import DOUBTFUL_BELOW
from align.forced.pronunciations import Vocabulary
from lexicon.entries import Lexicon, word_key
from phonesets.files import replacing
from phonesets.pauses import GARBAGE, SILENCE

IGNORED = -1
_LONGEST = 20.0  # seconds of one example


class Example(NamedTuple):
    samples: Floats
    changes: NDArray[np.float64]  # the times at which a state starts
    columns: Ints  # of those states


class Shard(NamedTuple):
    model: Model
    lexicons: Sequence[Lexicon]
    clips: Sequence[Clip]
    accent: str
    path: Path


def label_shard(shard: Shard) -> Counter[str]:
    """Write the shard if it is missing. Returns how often each reduction was offered, and taken."""
    if not shard.path.exists():
        aligner = Aligner(shard.model, lexicons=shard.lexicons, accent=shard.accent or "auto", states=True)
        arrays, counts = [], Counter[str]()
        for clip, alignment in aligner.align_clips(shard.clips, []).items():
            if isinstance(alignment, Alignment) and alignment.confidence >= DOUBTFUL_BELOW:
                samples = np.concatenate(list(clip.blocks(shard.model.features.rate)))
                changes, columns = zip(*_states(alignment, shard.model, clip.start), strict=True)
                arrays += [(samples * 32767).astype(np.int16), np.array(changes) - clip.start, np.array(columns)]
                counts.update(_reductions(alignment, aligner.vocabularies[alignment.accent]))
        with replacing(shard.path) as scratch, scratch.open("wb") as file:
            np.savez(file, *arrays, counts=json.dumps(counts))
    with np.load(shard.path) as stored:
        return Counter(json.loads(str(stored["counts"])))


def read_shard(path: Path, rate: int) -> Iterator[Example]:
    with np.load(path) as stored:
        for first in range(0, len(stored) - 1, 3):
            samples, changes, columns = (stored[f"arr_{first + part}"] for part in range(3))
            at = 0
            for piece in np.array_split(samples, int(len(samples) / rate / _LONGEST) + 1):
                yield Example(piece * np.float32(1 / 32767), changes - at / rate, columns)
                at += len(piece)


def _states(alignment: Alignment, model: Model, start: float) -> list[tuple[float, int]]:
    """All of a silence is labelled with its first state: the others mean nothing in particular."""
    silence = model.hmms[SILENCE].columns[0]
    changes = {start: silence}
    for gap in alignment.untranscribed:
        changes[gap.end] = silence
    for phone in alignment.phones:
        changes[phone.end] = silence
        if phone.label == GARBAGE:
            changes[phone.start] = IGNORED
            continue
        name = phone.label if phone.label in model.hmms else phonesets.parse([phone.label], model.phone_set or "")[0][0]
        changes |= {
            time: model.hmms[name].columns[state] if name in model.hmms else IGNORED for state, time in phone.states
        }
    return sorted((changes | {gap.start: IGNORED for gap in alignment.untranscribed}).items())


def _reductions(alignment: Alignment, vocabulary: Vocabulary) -> Iterator[str]:
    for word in alignment.words:
        if (key := word_key(word.label)) in vocabulary.pronouncer:
            said = tuple((phone.label,) for phone in word.phones)
            reduced = [variant for variant in vocabulary.variants(key) if variant.reduction]
            yield from {f"{variant.reduction} offered" for variant in reduced}
            yield from (f"{variant.reduction} taken" for variant in reduced if variant.labels == said)
