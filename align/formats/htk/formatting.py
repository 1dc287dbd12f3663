"""A model's HMMs in HTK's text format."""

import math
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from align.acoustics.model import Model
from phonesets.pauses import SHORT_PAUSE

_TEE = 0.5  # for a short pause of our own, which the search offers between words and so needs none


def format_options(model: Model) -> str:
    width = model.gaussians.means.shape[2]
    return f"~o\n<STREAMINFO> 1 {width}\n<VECSIZE> {width}<NULLD><{model.features.kind or 'USER'}><DIAGC>\n"


def format_vector(tag: str, values: np.ndarray) -> str:
    """Nine digits bring back the very same single-precision numbers."""
    return f"{tag} {len(values)}\n{' %.8e' * len(values) % tuple(values.tolist())}\n"


def format_hmms(model: Model) -> Iterator[str]:
    yield format_options(model)
    uses = Counter(column for hmm in model.hmms.values() for column in hmm.columns)
    for column in sorted(column for column, count in uses.items() if count > 1):
        yield f'~s "state{column}"\n'
        yield from _format_state(model, column)
    for name, (columns, transitions) in model.hmms.items():
        size, tee = len(columns) + 2, model.tees.get(name, _TEE if name == SHORT_PAUSE else 0)
        escaped = re.sub(r'(["\\])', r"\\\1", name)
        yield f'~h "{escaped}"\n<BEGINHMM>\n<NUMSTATES> {size}\n'
        for number, column in enumerate(columns, 2):
            yield f"<STATE> {number}\n"
            yield from [f'~s "state{column}"\n'] if uses[column] > 1 else _format_state(model, column)
        table = np.pad(transitions, ((1, 1), (1, 0)))
        table[0, 1], table[0, -1] = 1 - tee, tee
        yield f"<TRANSP> {size}\n"
        for row in table:
            yield "".join(f" {np.format_float_scientific(value, min_digits=6)}" for value in row) + "\n"
        yield "<ENDHMM>\n"


def _format_state(model: Model, column: int) -> Iterator[str]:
    components = [own for own in zip(*(part[column] for part in model.gaussians), strict=True) if own[0] > 0]
    if len(components) > 1:
        yield f"<NUMMIXES> {len(components)}\n"
    for number, (weight, mean, variance) in enumerate(components, 1):
        if len(components) > 1:
            yield f"<MIXTURE> {number} {weight:.8e}\n"
        yield format_vector("<MEAN>", mean) + format_vector("<VARIANCE>", variance)
        yield f"<GCONST> {np.log(2 * math.pi * variance.astype(float)).sum():.6e}\n"
