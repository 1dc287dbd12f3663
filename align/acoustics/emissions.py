"""A clip's frames with their scores, for a clip of any length."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.arrays import Floats
from align.audio.clip import Clip
from align.features.filterbank import Voice
from align.features.front_end import filterbanks
from align.kernels import on_cpu
from phonesets.errors import LexalignError

_AT_ONCE = 6800  # frames of a long recording: so many that scoring their context twice costs little


class Emissions(NamedTuple):
    bank: Floats  # [frame, channel]; see `Scores.bank`
    scores: Floats  # see `Scores.relative`
    best: Floats  # by frame: the log-likelihood that `scores` is relative to

    def part(self, first: int, last: int | None) -> Emissions:
        return Emissions(*(values[first:last] for values in self))


def batch_seconds() -> float:
    """How much audio to score and search at once: what stays in a CPU's cache, or what fills a GPU."""
    return 120.0 if on_cpu() else 600.0


def model_input(clip: Clip, model: Model, voice: Voice | None = None) -> Iterator[Floats]:
    """The clip's filterbank, if the model can score it."""
    if clip.stored and model.network:
        hint = "`lexalign model export` and `import` give its Gaussians, which can use features"
        raise LexalignError(f"the model's network needs audio, and not features; {hint}", clip.stored)
    return filterbanks(clip, model.features, voice)


def score_banks(banks: Sequence[Floats], scorer: Scorer) -> list[Emissions]:
    """Whole clips, side by side."""
    return [Emissions(own.bank, own.relative, own.best) for own in scorer(banks)] if banks else []


def score_stretches(stretches: Iterable[Floats], scorer: Scorer) -> Iterator[Emissions]:
    """One clip that comes in parts. Each frame is scored with all its context, as if the clip were whole."""
    waiting, lead = list[Floats](), 0
    for stretch in stretches:
        if sum(map(len, waiting)) >= _AT_ONCE + 2 * scorer.context:
            bank = np.concatenate(waiting)
            done = len(bank) - len(bank) % scorer.stride - scorer.context
            yield score_banks([bank], scorer)[0].part(lead, done)
            waiting, lead = [bank[done - scorer.context :]], scorer.context
        waiting.append(stretch)
    yield score_banks([np.concatenate(waiting)], scorer)[0].part(lead, None)


def ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Make each item on another thread while the one before is used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
