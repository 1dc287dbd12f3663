"""How many passes to make, of what kind, over how much speech."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from phonesets.errors import UsageError

VITERBI, BAUM_WELCH = "viterbi", "baum-welch"
MAX_PASSES, MAX_COMPONENTS = 1000, 256

_MOST_COMPONENTS = 16
_SECONDS_FOR_COMPONENT = 240.0
_FIRST_SUBSET, _SUBSET_FOR_COMPONENT = 480.0, 900.0  # seconds


class Stage(NamedTuple):
    """Some passes over the same speech, after mixtures are split up to `components`."""

    passes: int
    components: int = 1  # at most: a state with few frames keeps fewer
    method: str = BAUM_WELCH
    silence_components: int = 0  # if it is to have more than the rest
    seconds: float = math.inf  # of speech to use, beside what rare phones need


KEYWORDS = Stage(2)  # after their phones are cloned


def flat_start(seconds: float) -> list[Stage]:
    """Sums over all paths while the model is too poor to trust its best one; then larger mixtures on more speech."""
    stages = [Stage(8, 1, BAUM_WELCH, seconds=_FIRST_SUBSET), Stage(3, 1, VITERBI, seconds=2 * _SUBSET_FOR_COMPONENT)]
    components = 2
    while components <= min(_MOST_COMPONENTS, seconds / _SECONDS_FOR_COMPONENT):
        stages.append(Stage(4, components, VITERBI, seconds=max(2, components) * _SUBSET_FOR_COMPONENT))
        components *= 2
    return [*stages, Stage(2, stages[-1].components, VITERBI)]


def leniency(seconds: float) -> float:
    """For a model that has heard this much speech. From about seven hours, none."""
    return round(min(max(80 / math.sqrt(seconds) - 0.5, 0), 16), 1)


def adaptation() -> list[Stage]:
    return [Stage(3, 1, VITERBI)]


def parse_stages(text: str) -> list[Stage]:
    """Such as `3x1,7x2,7x3:6`: passes, components and, after a colon, those of silence."""
    found = [
        re.fullmatch(r"(\d{1,6})[x×](\d{1,6})(?::(\d{1,6}))?", part) for part in text.lower().replace(",", " ").split()
    ]
    if not found or not all(found):
        raise UsageError(f"a schedule is PASSESxGAUSSIANS for each stage, such as 3x1,7x1,7x2,7x3, not {text!r}")
    return [Stage(int(own[1]), int(own[2]), silence_components=int(own[3] or 0)) for own in found if own]


def check(stages: Sequence[Stage], method: str | None) -> None:
    for name in (method or VITERBI, *(stage.method for stage in stages)):
        if name not in (VITERBI, BAUM_WELCH):
            raise UsageError(f"unknown method {name!r}; choose {BAUM_WELCH} or {VITERBI}")
    for before, stage in zip([*stages[:1], *stages], stages, strict=False):
        if not 1 <= stage.passes <= MAX_PASSES:
            raise UsageError(f"a stage has from 1 to {MAX_PASSES} passes, not {stage.passes}")
        if not 1 <= stage.components <= MAX_COMPONENTS or stage.silence_components > MAX_COMPONENTS:
            raise UsageError(f"a mixture has from 1 to {MAX_COMPONENTS} components")
        if stage.components < before.components:
            raise UsageError(f"mixtures only grow, so {stage.components} components cannot follow {before.components}")
