"""Long recordings as pieces that are short enough to train on."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from align.acoustics.emissions import model_input, score_stretches
from align.acoustics.model import Model
from align.acoustics.model_file import load_model
from align.acoustics.scoring import Scorer
from align.audio.clip import Clip
from align.audio.sources import holds_parameters
from align.features.front_end import LONGEST_WHOLE, in_stretches
from align.forced.anchors import Windows
from align.forced.decoder import Decoded
from align.forced.graph import Phones
from align.training.extraction import Example, is_long
from align.training.inventory import stand_in
from align.training.schedule import VITERBI, Stage
from align.training.store import Piece, Store
from align.training.trainer import Trainer

_FEWEST_FRAMES = 50


_LEAST_SHORT, _ENOUGH_SHORT = 120.0, 600.0  # seconds of short recordings, to train a guide on
_LENIENCY = 4.0
_NO_GUIDE = (
    f"a recording of over {LONGEST_WHOLE:.0f} s cannot be cut while nothing tells its phones' sounds: write the "
    f"dictionary in IPA or another known set, give times in the transcript, or add {_LEAST_SHORT / 60:.0f} minutes of "
    "short recordings"
)


class _Task(NamedTuple):
    store: Store
    model: Model
    piece: Piece
    example: Example  # read again if the model hears other features than those stored


def cut_long_recordings(trainer: Trainer, examples: Sequence[Example], *, flat: bool) -> list[tuple[int, float, str]]:
    """Put pieces in their place. Returns each one's example, the share that was kept and, if that is none, why."""
    long = sorted(piece for piece in trainer.pieces if is_long(piece, trainer.model.features))
    if not long:
        return []

    def pieces_by(guide: Model) -> list[Piece]:
        return trainer.pieces_from(
            _cut, [_Task(trainer.store, guide, piece, examples[piece.example]) for piece in long]
        )

    short = [piece for piece in trainer.pieces if not is_long(piece, trainer.model.features)]
    trainer.log(f"cutting {trainer.seconds(long) / 60:.1f} min of long recordings into pieces")
    guide = stand_in(trainer.model, load_model()) if flat else trainer.model
    found = pieces_by(guide) if guide else []
    if flat and trainer.seconds(found) < trainer.seconds(long) / 2 and trainer.seconds(short) >= _LEAST_SHORT:
        helper = trainer.aside(replace(trainer.model, leniency=_LENIENCY))
        helper.use(trainer.sample(short, _ENOUGH_SHORT))
        helper.start_flat(math.inf)
        helper.run(Stage(8), firm=True)
        helper.run(Stage(3, method=VITERBI))
        guide = helper.model
        found = max(found, pieces_by(guide), key=trainer.seconds)
    trainer.use([*short, *found])
    kept = Counter[int]()
    for piece in found:
        kept[piece.example] += piece.frames
    reason = "the transcript does not fit the audio" if guide else _NO_GUIDE
    return [(piece.example, kept[piece.example] / piece.frames, reason) for piece in long]


def _cut(task: _Task) -> list[Piece]:
    """The stretches in which the model finds the transcript spoken as it is written."""
    store, model, piece, example = task
    phones, scorer, pieces, token, frame = Phones.of(model), Scorer(model), [], 0, 0
    offsets = list(accumulate(map(len, store.lines(piece)), initial=piece.offset))
    if model.features == store.features:
        emissions = score_stretches(in_stretches(store.bank(piece)), scorer)
    elif holds_parameters(example.audio):
        return []
    else:
        emissions = score_stretches(model_input(Clip.of(example.audio, example.utterance), model), scorer)
    scale = model.features.step / store.features.step
    for passage in Windows(emissions, {"": store.script(piece)}, phones, model.features).passages(0.0):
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
