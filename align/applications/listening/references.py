"""Matching the recordings that were listened to with those of a reference."""

from collections.abc import Collection

from align.corpus.names import match_names
from phonesets.errors import LexalignError


def partners(names: Collection[str], references: Collection[str]) -> dict[str, str]:
    """Each recording's name among the references, where CTM and RTTM have had to replace its spaces."""
    ours, theirs = ({"_".join(name.split()): name for name in side} for side in (names, references))
    found = {ours[name]: theirs[other] for name, other in match_names(ours, theirs).items()}
    if strangers := [name for name in names if name not in found]:
        raise LexalignError(f"the reference has nothing for the recording {strangers[0]!r}")
    return found
