"""Finding a model that can cut a corpus's long recordings, when the one being trained knows nothing yet."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from align.acoustics.model_file import load_model
from align.training.inventory import stand_in
from align.training.preparing import LONGEST, Example, is_long
from align.training.schedule import VITERBI, Stage
from align.training.trainer import Trainer

_LEAST_SHORT, _ENOUGH_SHORT = 120.0, 600.0  # seconds of short recordings, to train a guide on
_LENIENCY = 4.0
_NO_GUIDE = (
    f"a recording of over {LONGEST:.0f} s cannot be cut while nothing tells what its phones sound like: write the "
    f"dictionary in IPA or another known set, give times in the transcript, or add {_LEAST_SHORT / 60:.0f} minutes of "
    "short recordings"
)


def cut_long_recordings(trainer: Trainer, examples: Sequence[Example], *, flat: bool) -> list[tuple[int, float, str]]:
    """Put pieces in their place. Returns each one's example, the share that was kept and, if that is none, why."""
    long = sorted(piece for piece in trainer.pieces if is_long(piece, trainer.model.features))
    if not long:
        return []
    short = [piece for piece in trainer.pieces if not is_long(piece, trainer.model.features)]
    trainer.log(f"cutting {trainer.seconds(long) / 60:.1f} min of long recordings into pieces")
    guide = stand_in(trainer.model, load_model()) if flat else trainer.model
    found = trainer.cut(long, guide, examples) if guide else []
    if flat and trainer.seconds(found) < trainer.seconds(long) / 2 and trainer.seconds(short) >= _LEAST_SHORT:
        helper = trainer.aside(replace(trainer.model, leniency=_LENIENCY))
        helper.use(trainer.sample(short, _ENOUGH_SHORT))
        helper.start_flat(math.inf)
        helper.run(Stage(8), firm=True)
        helper.run(Stage(3, method=VITERBI))
        guide = helper.model
        found = max(found, trainer.cut(long, guide, examples), key=trainer.seconds)
    trainer.use([*short, *found])
    kept = Counter[int]()
    for piece in found:
        kept[piece.example] += piece.frames
    reason = "the transcript does not fit the audio" if guide else _NO_GUIDE
    return [(piece.example, kept[piece.example] / piece.frames, reason) for piece in long]
