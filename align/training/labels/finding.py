"""Each recording's timed labels, in true time."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.corpus.files import walk
from align.corpus.labels import find_labels
from align.corpus.names import match_names
from align.corpus.recordings import Recording
from align.features.settings import Features, frames_of
from align.formats.tiers import Interval, Tiers, split_tier_name, tier_name
from phonesets.errors import LexalignError, UsageError


class Labels(NamedTuple):
    tiers: dict[int, Tiers]  # by the recording's place in the list
    failed: list[tuple[str, str]]
    notes: list[str]

    def counts(self, kind: str) -> Counter[str]:
        chosen = (own for tiers in self.tiers.values() for name, own in tiers.items() if name.endswith(kind))
        return Counter(interval.label for intervals in chosen for interval in intervals)


def labels_of(source: Path, recordings: Sequence[Recording], kind: str, features: Features) -> Labels:
    """Those that have a tier of that kind, and a recording."""
    errors: list[LexalignError] = []
    found = find_labels(source, on_error=errors.append)
    found = {name: own for name, own in found.items() if any(split_tier_name(tier)[1] == kind for tier in own)}
    if not found:
        raise UsageError(*errors[0].args) if errors else UsageError(f"no timed labels with a tier of {kind}", source)
    partners = _partners(recordings, found, source)
    unused = sorted(found.keys() - partners.values())
    notes = [f"{len(unused)} label files match no recording, such as {unused[0]}"] if unused else []
    failed = [(str(error.path), str(LexalignError(error.message, line=error.line))) for error in errors]
    not_htk = _not_from_htk(source, found)
    tiers = {
        at: found[name] if name in not_htk else _off_htk_grid(found[name], features) for at, name in partners.items()
    }
    return Labels(tiers, failed, notes)


def _partners(recordings: Sequence[Recording], labelled: Collection[str], source: Path) -> dict[int, str]:
    """The name of each recording's labels. Where several corpora use one name, the folders above tell them apart."""
    names, partners = [str(own.name) for own in recordings], dict[int, str]()
    for tried in ([f"{own.audio.parent.as_posix()}/{own.name.name}" for own in recordings], names):
        matched = match_names([name for name, count in Counter(tried).items() if count == 1], labelled)
        taken = set(partners.values())
        partners |= {at: matched[own] for at, own in enumerate(tried) if own in matched and matched[own] not in taken}
    if not partners:
        raise UsageError(f"no labels are named as a recording is: {min(labelled)!r}, but {min(names)!r}", source)
    return partners


def _not_from_htk(source: Path, names: Collection[str]) -> Collection[str]:
    if not source.is_dir():
        return () if source.suffix.lower() in (".mlf", ".lab", ".rec") else names
    files = list(walk(source))
    if any(file.suffix == ".ctm" for file in files) and not any(file.suffix == ".mlf" for file in files):
        return names
    return {file.stem for file in files if file.suffix in (".textgrid", ".phn", ".json")}


def _off_htk_grid(tiers: Tiers, features: Features) -> Tiers:
    """HTK times a frame by the start of its window, so labels that lie on its frames are early."""
    step, window = frames_of(features)
    frames = [own.start / step for intervals in tiers.values() for own in intervals]
    if any(abs(frame - round(frame)) > 1e-3 for frame in frames):
        return tiers
    lag = (window - step) / 2
    return {
        name: [Interval(label, start + lag if start else 0.0, end + lag) for label, start, end in intervals]
        for name, intervals in tiers.items()
    }


def tier_of(tiers: Tiers, utterance: Utterance, kind: str) -> list[Interval]:
    """The part of its speaker's tier that lies in an utterance."""
    intervals = tiers.get(tier_name(utterance.tier, kind)) or tiers.get(kind, [])
    end = utterance.end or float("inf")
    inside = (own for own in intervals if utterance.start <= (own.start + own.end) / 2 < end)
    return sorted(inside, key=lambda own: (own.start, own.end))
