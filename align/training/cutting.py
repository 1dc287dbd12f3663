"""Cutting a long recording into pieces that are short enough to train on."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.forced.decoding import Decoded
from align.forced.hearing import hear_bank
from align.forced.script_graph import Phones
from align.forced.windows import Windows
from align.runtime import keep_compiled_code
from align.training.store import Piece, Store

_FEWEST_FRAMES = 50


class Task(NamedTuple):
    store: Store
    model: Model
    piece: Piece


def cut(task: Task) -> list[Piece]:
    """The stretches in which the model finds the transcript spoken as it is written."""
    keep_compiled_code()
    store, model, piece = task
    phones, pieces, token, frame = Phones.of(model), [], 0, piece.frame
    offsets = list(accumulate(map(len, store.lines(piece)), initial=piece.offset))
    heard = hear_bank(store.bank(piece), Scorer(model))
    for passage in Windows(heard, {"": store.script(piece)}, phones, model.features).passages(0.0):
        for first, last, words in _faithful_runs(passage.decoded, phones):
            offset, end = offsets[token + words.start], offsets[token + words.stop]
            heard_part = piece._replace(frame=frame + first, frames=last - first)
            pieces.append(heard_part._replace(offset=offset, size=end - offset, tokens=len(words)))
        token, frame = token + len(passage.tokens), frame + int(passage.decoded.edges[-1])
    return pieces


def opening(store: Store, piece: Piece, frames: int, slack: float) -> Piece:
    """Its first frames, with `slack` times the words that they would hold at an even pace."""
    if frames >= piece.frames:
        return piece
    tokens = min(piece.tokens, math.ceil(slack * piece.tokens * frames / piece.frames))
    return piece._replace(frames=frames, size=sum(map(len, store.lines(piece)[:tokens])), tokens=tokens, open_end=True)


def _faithful_runs(decoded: Decoded, phones: Phones) -> Iterator[tuple[int, int, range]]:
    """The first and last frame, and the tokens, between places where speech is added or words are left out."""
    stray = (decoded.phone == phones.garbage) & (decoded.token < 0)
    skipped = np.diff(np.maximum.accumulate(decoded.token), prepend=-1) > 1
    for run in np.split(np.arange(len(stray)), np.flatnonzero(stray | skipped)):
        run = run[~stray[run]]
        if len(tokens := decoded.token[run][decoded.token[run] >= 0]):
            first, last = decoded.edges[[run[0], run[-1] + 1]].tolist()
            if last - first >= _FEWEST_FRAMES:
                yield first, last, range(int(tokens[0]), int(tokens[-1]) + 1)
