"""Dividing a step's work into tasks, in a way that does not depend on how many workers there are."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from align.acoustics.model import Model

_TASK_FRAMES = 40_000
_TASK_SCORES = 16_000_000  # frames times columns


def in_groups[Item](items: Sequence[Item], frames: Callable[[Item], int], model: Model) -> list[list[Item]]:
    """Runs with about equal frames. There is one or an even number of them, to keep two cores busy."""
    total, most = sum(map(frames, items)), min(_TASK_FRAMES, _TASK_SCORES // model.columns)
    count = 1 if total <= most else 2 * math.ceil(total / most / 2)
    groups, done = defaultdict(list), 0
    for item in items:
        groups[done * count // total].append(item)
        done += frames(item)
    return list(groups.values())
