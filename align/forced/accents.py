"""Choosing, by the audio, between the dictionaries of several accents."""

from collections.abc import Mapping, Sequence

from align.forced.decoding import Decoded

Fits = dict[str, float]  # by accent: a log-likelihood

_ANOTHER_VOICE = 35.0  # how far a clip must disagree with the rest
_SETTLED = 100.0


def fits(decoded: Mapping[str, Decoded]) -> Fits:
    return {accent: own.score for accent, own in decoded.items()}


def pooled(evidence: Sequence[Fits], accents: Sequence[str]) -> Fits:
    """A speaker's leaning: how far each accent is behind the best."""
    totals = {accent: sum(own[accent] for own in evidence) for accent in accents}
    return {accent: total - max(totals.values()) for accent, total in totals.items()}


def settled(leaning: Fits) -> bool:
    """Whether one accent is so far ahead that more speech would hardly change it."""
    return sorted(leaning.values())[-2] <= -_SETTLED


def favourite(leaning: Fits, own: Fits | None = None) -> str:
    """The speaker's accent, unless a clip's `own` fit is clearly against it."""
    usual = max(leaning, key=leaning.__getitem__)
    if not own:
        return usual
    return max(leaning, key=lambda accent: own[accent] - _ANOTHER_VOICE * (accent != usual))
