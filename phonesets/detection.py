"""Telling a phone set from its symbols."""

from collections.abc import Iterable

from phonesets.inventory import NAMES, NON_SPEECH, load
from phonesets.notation import SYLLABLE_MARKS, read_label, splitter
from phonesets.segments import is_loose

_LIKELY = [name for name in NAMES if name not in ("timit39", "mrpa")]  # a folding for scoring, and Festival's own
_NO_PHONES = NON_SPEECH.union(SYLLABLE_MARKS)


def strangers(labels: Iterable[str], name: str) -> set[str]:
    """The labels that are not in a set."""
    return {label for label in labels if not read_label(label, load(name))}


def _fits(labels: set[str], name: str) -> bool:
    phone_set, text = load(name), " ".join(labels)
    labels = {label for label in labels if not is_loose(label)} if name == "ipa" else labels
    split = splitter(phone_set, sorted(labels)[:500])
    known = all(
        read_label(label, phone_set) or all(read_label(piece, phone_set) for piece in split(label)) for label in labels
    )
    if not known or phone_set.folded:
        return known
    # Plain letters fit these three by chance, so each must show a sign of its own.
    if name == "ipa":
        return not text.isascii() or ("/" in text and text.islower())
    return any(sign in text for sign in ("@", "{", "&", "r\\", "eI", "aI", "aU", "tS", "dZ"))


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
