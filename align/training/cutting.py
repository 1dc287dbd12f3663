"""Cutting a long recording into pieces that are short enough to train on."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from align.acoustics.emissions import model_input, score_stretches
from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.audio.clip import Clip
from align.audio.sources import holds_parameters
from align.features.front_end import in_stretches
from align.forced.anchors import Windows
from align.forced.decoder import Decoded
from align.forced.graph import Phones
from align.training.preparing import Example
from align.training.store import Piece, Store

_FEWEST_FRAMES = 50


class Task(NamedTuple):
    store: Store
    model: Model
    piece: Piece
    example: Example  # read again if the model hears other features than those stored


def cut(task: Task) -> list[Piece]:
    """The stretches in which the model finds the transcript spoken as it is written."""
    store, model, piece, example = task
    phones, scorer, pieces, token, frame = Phones.of(model), Scorer(model), [], 0, 0
    offsets = list(accumulate(map(len, store.lines(piece)), initial=piece.offset))
    if model.features == store.features:
        heard = score_stretches(in_stretches(store.bank(piece)), scorer)
    elif holds_parameters(example.audio):
        return []
    else:
        heard = score_stretches(model_input(Clip.of(example.audio, example.utterance), model), scorer)
    scale = model.features.step / store.features.step
    for passage in Windows(heard, {"": store.script(piece)}, phones, model.features).passages(0.0):
        for start, stop, words in _faithful_runs(passage.decoded, phones):
            first, last = (min(round((frame + edge) * scale), piece.frames) for edge in (start, stop))
            offset, end = offsets[token + words.start], offsets[token + words.stop]
            part = piece._replace(frame=piece.frame + first, frames=last - first)
            pieces.append(part._replace(offset=offset, size=end - offset, tokens=len(words)))
        token, frame = token + len(passage.tokens), frame + int(passage.decoded.edges[-1])
    return pieces


def _faithful_runs(decoded: Decoded, phones: Phones) -> Iterator[tuple[int, int, range]]:
    """The first and last frame, and the tokens, between places where speech is added or words are left out."""
    stray = decoded.stray(phones)
    skipped = np.diff(np.maximum.accumulate(decoded.token), prepend=-1) > 1
    for run in np.split(np.arange(len(stray)), np.flatnonzero(stray | skipped)):
        run = run[~stray[run]]
        if len(tokens := decoded.token[run][decoded.token[run] >= 0]):
            first, last = decoded.edges[[run[0], run[-1] + 1]].tolist()
            if last - first >= _FEWEST_FRAMES:
                yield first, last, range(int(tokens[0]), int(tokens[-1]) + 1)
