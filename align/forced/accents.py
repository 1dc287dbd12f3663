"""Choosing, by the audio, between the dictionaries of several accents."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from align.forced.decoder import Decoded

Fits = dict[str, float]  # by accent: a log-likelihood

PROBE_SECONDS, _PROBE_ROUNDS = 15.0, 10
_ANOTHER_VOICE = 35.0  # how far a clip must disagree with the rest
_SETTLED = 100.0  # a lead that more speech would hardly overturn


def fits(decoded: Mapping[str, Decoded]) -> Fits:
    return {accent: own.score for accent, own in decoded.items()}


def pooled(evidence: Sequence[Fits], accents: Sequence[str]) -> Fits:
    """A speaker's leaning: how far each accent is behind the best."""
    totals = {accent: sum(own[accent] for own in evidence) for accent in accents}
    return {accent: total - max(totals.values()) for accent, total in totals.items()}


def probed(rounds: Iterable[Iterable[Fits]], accents: Sequence[str]) -> Fits:
    """A speaker's leaning, from as few of the lazy `rounds` of `PROBE_SECONDS` as will settle it."""
    evidence: list[Fits] = []
    for found in islice(rounds, _PROBE_ROUNDS):
        evidence += found
        if len(accents) == 1 or sorted(pooled(evidence, accents).values())[-2] <= -_SETTLED:
            break
    return pooled(evidence, accents)


def favourite(leaning: Fits, own: Fits | None = None) -> str:
    """The speaker's accent, unless a clip's `own` fit is clearly against it."""
    usual = max(leaning, key=leaning.__getitem__)
    if not own:
        return usual
    return max(leaning, key=lambda accent: own[accent] - _ANOTHER_VOICE * (accent != usual))
