"""Choosing, by the audio, between the dictionaries of several accents."""

from collections.abc import Mapping, Sequence

from align.forced.decoding import Decoded

Fits = dict[str, float]  # by accent: a log-likelihood

# How far a clip must disagree with the rest before it counts as another voice: more, the more they agree.
_LEAST_DOUBT, _BENEFIT_OF_DOUBT = 40.0, 100.0


def fits(decoded: Mapping[str, Decoded]) -> Fits:
    return {accent: own.score for accent, own in decoded.items()}


def pooled(evidence: Sequence[Fits], accents: Sequence[str]) -> Fits:
    """A speaker's leaning, limited so that a clip of someone else can outweigh it."""
    totals = {accent: sum(own[accent] for own in evidence) for accent in accents}
    return {accent: max(total - max(totals.values()), -_BENEFIT_OF_DOUBT) for accent, total in totals.items()}


def settled(leaning: Fits) -> bool:
    """Whether one accent is so far ahead that more speech would hardly change it."""
    return sorted(leaning.values())[-2] <= -_BENEFIT_OF_DOUBT


def favourite(leaning: Fits, own: Fits | None = None) -> str:
    """The speaker's accent, unless a clip's `own` fit is clearly against it."""
    usual = max(leaning, key=leaning.__getitem__)
    if not own:
        return usual
    return max(leaning, key=lambda accent: own[accent] + min(leaning[accent], -_LEAST_DOUBT) * (accent != usual))
