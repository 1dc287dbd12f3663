"""ELAN's annotation files."""

import re
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

from align.formats.tiers import Interval, Tiers
from phonesets.errors import LexalignError

_TEXT_TIER = re.compile(r"(tx|text|transcription)(@|$)", re.I)


def parse_elan(text: str, path: Path | None = None) -> Tiers:
    """The independent tiers, by participant. Dependent ones hold glosses and translations, and are left out."""
    if "<!ENTITY" in text:
        raise LexalignError("not an ELAN file: it defines XML entities", path)
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(text.lstrip()))
        raise LexalignError(f"not valid XML: {error.msg.partition(':')[0]}", path, line) from None
    if root.tag != "ANNOTATION_DOCUMENT":
        raise LexalignError("not an ELAN file: it has no ANNOTATION_DOCUMENT", path)
    constrained = {kind.get("LINGUISTIC_TYPE_ID") for kind in root.iter("LINGUISTIC_TYPE") if kind.get("CONSTRAINTS")}
    independent = [
        tier
        for tier in root.iter("TIER")
        if not tier.get("PARENT_REF") and tier.get("LINGUISTIC_TYPE_REF") not in constrained
    ]
    # Toolbox and FLEx exports number each utterance on the independent tier and put its words on a child.
    texts = {
        child.get("ANNOTATION_REF"): child.findtext("ANNOTATION_VALUE")
        for tier in root.iter("TIER")
        if _TEXT_TIER.match(tier.get("TIER_ID", ""))
        for child in tier.iter("REF_ANNOTATION")
    }
    participants = [tier.get("PARTICIPANT", "").strip() for tier in independent]
    tiers: Tiers = {}
    try:
        times = _times(root)
        for tier, participant in zip(independent, participants, strict=True):
            name = participant if participant and participants.count(participant) == 1 else tier.get("TIER_ID", "")
            intervals = tiers.setdefault(name, [])
            for item in tier.iter("ALIGNABLE_ANNOTATION"):
                label = texts.get(item.get("ANNOTATION_ID"), item.findtext("ANNOTATION_VALUE")) or ""
                if label.strip():
                    start, end = (times[item.get(f"TIME_SLOT_REF{edge}", "")] for edge in (1, 2))
                    intervals.append(Interval(label.strip(), start, end))
    except (KeyError, ValueError) as error:
        raise LexalignError(f"a time slot is missing or has no usable time: {error}", path) from None
    return tiers


def _times(root: ElementTree.Element) -> dict[str, float]:
    """Seconds into the media for each time slot. Slots without a time are spread between their neighbours."""
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    media.sort(key=lambda item: not item.get("MIME_TYPE", "").startswith("audio"))
    origin = int(media[0].get("TIME_ORIGIN", 0)) if media else 0
    slots = list(root.iter("TIME_SLOT"))
    known = {at: int(value) for at, slot in enumerate(slots) if (value := slot.get("TIME_VALUE"))}
    values: dict[int, float] = dict(known)
    for left, right in pairwise(known):
        step = (known[right] - known[left]) / (right - left)
        values.update({at: known[left] + step * (at - left) for at in range(left + 1, right)})
    return {slots[at].get("TIME_SLOT_ID", ""): (value + origin) / 1000 for at, value in values.items()}
