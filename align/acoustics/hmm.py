"""A phone's hidden Markov model."""

from typing import NamedTuple


class Hmm(NamedTuple):
    """One phone. It is entered at its first state."""

    columns: tuple[int, ...]  # of each state in the scores
    transitions: tuple[tuple[float, ...], ...]  # probabilities from each state, to each state and then out


def left_to_right(first_column: int, stays: list[float]) -> Hmm:
    """An HMM with no skips, from each state's probability of staying."""
    count = len(stays)
    rows = [(0.0,) * i + (stay, 1 - stay) + (0.0,) * (count - 1 - i) for i, stay in enumerate(stays)]
    return Hmm(tuple(range(first_column, first_column + count)), tuple(rows))
