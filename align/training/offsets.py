"""The offsets that bring a model's boundaries nearest to people's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from align.acoustics.emissions import Emissions, score_banks
from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.forced.boundaries import Times, learn_offsets
from align.forced.decoder import Decoded, decode
from align.forced.graph import FAITHFUL, Phones
from align.forced.pronunciations import Script, Variant
from align.training.store import ANY_TOKEN, Piece, Store


def with_offsets(model: Model, store: Store, pieces: Sequence[Piece]) -> Model:
    """The model with the offsets that bring its own boundaries nearest to those of labelled pieces."""
    return replace(model, offsets=learn_offsets(model, _realigned(model, store, pieces)))


def _realigned(model: Model, store: Store, pieces: Sequence[Piece]) -> Iterator[tuple[Emissions, Decoded, Times]]:
    """Each piece as the aligner would find it, and the labelled time of each edge, or NaN."""
    scorer, phones = Scorer(model), Phones.of(model)
    for piece in pieces:
        bank, (sequence, lengths, misses) = store.bank(piece), map(np.array, zip(*store.segments(piece), strict=True))
        spoken = np.flatnonzero(sequence != phones.silence)
        words = [(Variant((int(sequence[at]),), 0.0, ()),) for at in spoken]  # each phone is a word of one variant
        script = Script([ANY_TOKEN] * len(words), [((word,),) for word in words])
        heard = score_banks([bank], scorer)[0]
        if not len(spoken) or not (decoded := decode([heard.scores], [script], phones, FAITHFUL)[0]):
            continue
        times = np.append(np.nan, (np.cumsum(lengths) + misses) * model.features.step)
        unknown = np.flatnonzero(sequence == phones.garbage)
        times[unknown] = times[unknown + 1] = np.nan
        truth, edges = np.full(len(decoded.edges), np.nan), np.flatnonzero(decoded.token >= 0)
        truth[edges + 1] = times[spoken + 1]
        truth[edges] = times[spoken]
        yield heard, decoded, truth
