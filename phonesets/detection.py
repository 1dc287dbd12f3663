"""Telling a phone set from its symbols."""

from collections.abc import Iterable

from phonesets.inventory import NAMES, NON_SPEECH, load
from phonesets.notation import SYLLABLE_MARKS, read_label, splitter
from phonesets.segments import is_loose

_LIKELY = [name for name in NAMES if name not in ("timit39", "mrpa")]  # a folding for scoring, and Festival's own
_SIGNS = ("@", "{", "&", "r\\", "eI", "aI", "aU", "tS", "dZ")
_NO_PHONES = NON_SPEECH.union(SYLLABLE_MARKS)


def strangers(labels: Iterable[str], name: str) -> set[str]:
    """The labels that are not in a set."""
    return {label for label in labels if not read_label(label, load(name))}


def _fits(labels: set[str], name: str) -> bool:
    # Plain letters fit three of the sets by chance, so each must show a sign of its own.
    text = " ".join(labels)
    if name == "ipa" and text.isascii() and not ("/" in text and text.islower()):
        return False
    if name in ("ota", "xsampa") and not any(sign in text for sign in _SIGNS):
        return False
    phone_set = load(name)
    others = [label for label in strangers(labels, name) if not (name == "ipa" and is_loose(label))]
    split = splitter(phone_set, sorted(others)[:500])
    return all(read_label(piece, phone_set) for label in others for piece in split(label))


def candidates(symbols: Iterable[str]) -> list[str]:
    """Every built-in set that has all of `symbols`, which may carry stress."""
    labels = set(symbols) - _NO_PHONES
    names = [name for name in _LIKELY if labels and _fits(labels, name)]
    if "arpabet" in names and "".join(labels).isupper():
        return ["arpabet"]
    return names


def identify(symbols: Iterable[str], prefer: str | None = None) -> str | None:
    """The set that `symbols` belong to. None if there is none, or several in which they mean different sounds.

    `prefer` settles such a tie; it is for the set that the caller expects.
    """
    labels = set(symbols) - _NO_PHONES
    names = candidates(labels)
    if len(names) < 2:
        return names[0] if names else None
    phones = {label.rstrip("012").lower() for label in labels}
    for name in names:  # a whole inventory is no accident
        if len(set(load(name).folded) - phones - NON_SPEECH) <= 1 <= len(load(name).folded):
            return name
    if prefer in names:
        return prefer
    # In vmr, a dictionary with nearly every phone would have `or`, which the other sets lack.
    if ("vmr" in names and phones & {"ao", "axr"} and len(phones) < 36) or "ota" in names:
        return "ota" if "ota" in names and any(len(label) > 3 for label in labels) else None
    return names[0]


def closest(symbols: Iterable[str]) -> str | None:
    """The set that has most of `symbols`, if one has over half: where to look for a slip."""
    labels = set(symbols) - _NO_PHONES
    names = sorted(_LIKELY, key=lambda name: (name == "arpabet") != (2 * sum(map(str.isupper, labels)) > len(labels)))
    names = [name for name in names if load(name).folded or (name == "ipa" and not "".join(labels).isascii())]
    name = min(names, key=lambda name: len(strangers(labels, name)))
    return name if 2 * len(strangers(labels, name)) <= len(labels) else None
