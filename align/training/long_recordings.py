"""Finding a model that can cut a corpus's long recordings, when the one being trained knows nothing yet."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from align.acoustics.model_file import load_model
from align.training.cutting import opening
from align.training.inventory import stand_in
from align.training.preparing import is_long
from align.training.schedule import VITERBI, Stage
from align.training.store import Piece
from align.training.trainer import Trainer

_FIRST_OPENING, _LAST_OPENING, _ENOUGH = 8.0, 120.0, 240.0  # seconds
_GROWTH, _SLACK = 1.4, 1.5
_MOST_OPENINGS = 30
_LENIENCY = 4.0


def cut_long_recordings(trainer: Trainer, *, flat: bool) -> dict[int, float]:
    """Put pieces in their place. Returns the share of each that was kept, by example."""
    long = [piece for piece in trainer.pieces if is_long(piece, trainer.model.features)]
    if not long:
        return {}
    short = [piece for piece in trainer.pieces if not is_long(piece, trainer.model.features)]
    trainer.log(f"cutting {trainer.seconds(long) / 60:.1f} min of long recordings into pieces")
    guide = stand_in(trainer.model, load_model()) if flat else trainer.model
    found = trainer.cut(long, guide) if guide else []
    if flat and trainer.seconds(found) < trainer.seconds(long) / 2:
        found = max(found, _cut_unaided(trainer, long, trainer.sample(short, _ENOUGH)), key=trainer.seconds)
    trainer.use([*short, *found])
    kept = Counter[int]()
    for piece in found:
        kept[piece.example] += piece.frames
    return {piece.example: kept[piece.example] / piece.frames for piece in sorted(long)}


def _cut_unaided(trainer: Trainer, long: Sequence[Piece], short: Sequence[Piece]) -> list[Piece]:
    """By a throwaway model, grown from short recordings and from ever more of each long one's start."""
    helper = trainer.aside(replace(trainer.model, leniency=_LENIENCY))

    def listen(seconds: float, slack: float) -> None:
        frames = round(seconds / trainer.model.features.step)
        helper.use([*short, *(opening(trainer.store, piece, frames, slack) for piece in long[:_MOST_OPENINGS])])

    listen(seconds := _FIRST_OPENING, 1)
    helper.start_flat(math.inf)
    while True:
        listen(seconds, _SLACK)
        helper.run(Stage(4), firm=True)
        seconds *= _GROWTH
        if seconds > _LAST_OPENING or helper.seconds(helper.pieces) > _ENOUGH:
            break
    for _ in range(2):
        helper.use([*short, *helper.cut(long, helper.model)] or helper.pieces)
        helper.run(Stage(4, method=VITERBI, seconds=4 * _ENOUGH))
    return helper.cut(long, helper.model)
