"""ELAN's annotation files."""

import math
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from align.formats.tiers import Grid, Interval, Tier, Tiers
from phonesets.errors import LexalignError

# Toolbox and FLEx number each utterance on one tier, and put its words on another. The likeliest name comes first.
_TEXT_TIERS = [
    re.compile(name, re.I)
    for name in (r"(?:^|_)phrase-txt(?:-|$)", r"(?:^|[_ -])(?:tx|text|transcription)(?:@|$)", r"(?:^|_)word-txt(?:-|$)")
]
_NOT_SPEECH = re.compile(r"(?:^|_)(?:interlinear-text|paragraph)|(?:^|_)phrase-segnum", re.I)


class Elan(NamedTuple):
    speakers: Tiers  # what each participant says
    grid: Grid


class _Annotation(NamedTuple):
    interval: Interval  # with times estimated where the file gives none
    bounds: tuple[float, float]  # within which it certainly lies


def parse_elan(text: str, path: Path | None = None, audio: Path | None = None) -> Elan:
    """Times are those in `audio`, where the file links several recordings that start at different moments."""
    root = _document(text, path)
    children: dict[str, list[Element]] = {}
    for tier in root.iter("TIER"):
        children.setdefault(tier.get("PARENT_REF", ""), []).append(tier)
    try:
        families = [_family(tier, children) for tier in children.pop("", [])]
        if children:
            raise ValueError(f"the tier {next(iter(children))!r} is named as a parent, but is missing")
        times, known = _times(root, audio or path), dict[str, _Annotation]()
        read = {tier: _annotations(tier, times, known) for family in families for tier in family}
    except ValueError as error:
        raise LexalignError(str(error)[:200], path) from None
    tiers = [Tier(tier.get("TIER_ID", ""), [own.interval for own in read[tier]]) for tier in root.iter("TIER")]
    end = max((item.end for tier in tiers for item in tier.intervals), default=0.0)
    constrained = {kind.get("LINGUISTIC_TYPE_ID") for kind in root.iter("LINGUISTIC_TYPE") if kind.get("CONSTRAINTS")}
    speaking = [family for family in families if family[0].get("LINGUISTIC_TYPE_REF") not in constrained]
    spoken = [(tier, top) for top, *under in speaking for tier in _text_tiers(top, list(filter(read.get, under)))]
    participants = [(tier.get("PARTICIPANT") or top.get("PARTICIPANT", "")).strip() for tier, top in spoken]
    counts, speakers = Counter(participants), Tiers()
    for (tier, top), participant in zip(spoken, participants, strict=True):
        name = participant if participant and counts[participant] == 1 else tier.get("TIER_ID", "")
        speakers.setdefault(name, []).extend(_utterances(read[tier], may_be_words=tier is not top))
    return Elan(speakers, Grid(0.0, end, tiers))


def _document(text: str, path: Path | None) -> Element:
    if "<!ENTITY" in text:
        raise LexalignError("not an ELAN file: it defines XML entities", path)
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(text.lstrip()))
        raise LexalignError(f"not valid XML: {error.msg.partition(':')[0]}", path, line) from None
    if root.tag != "ANNOTATION_DOCUMENT":
        raise LexalignError("not an ELAN file: it has no ANNOTATION_DOCUMENT", path)
    if root.find(".//TIER//TIER") is not None:
        raise LexalignError("not an ELAN file: a TIER lies inside another", path)
    return root


def _family(top: Element, children: dict[str, list[Element]]) -> list[Element]:
    """An independent tier and all under it, parents first. They are taken out of `children`."""
    family = [top]
    for tier in family:
        family += children.pop(tier.get("TIER_ID", ""), [])
    return family


def _text_tiers(top: Element, under: list[Element]) -> list[Element]:
    """The tier that has each participant's words. Other dependent tiers hold glosses and translations."""
    for pattern in _TEXT_TIERS:
        if pattern.search(top.get("TIER_ID", "")):
            return [top]
        firsts: dict[str | None, Element] = {}
        for tier in under:
            if pattern.search(tier.get("TIER_ID", "")):
                firsts.setdefault(tier.get("PARTICIPANT"), tier)
        if firsts:
            return list(firsts.values())
    return [] if _NOT_SPEECH.search(top.get("TIER_ID", "")) else [top]


def _times(root: Element, audio: Path | None) -> dict[str, float | None]:
    """Seconds into the audio for each time slot, in their order."""

    def likeness(medium: Element) -> tuple[bool, ...]:
        urls = (unquote(medium.get(key, "")).replace("\\", "/") for key in ("MEDIA_URL", "RELATIVE_MEDIA_URL"))
        paths, own = [Path(url.casefold()) for url in urls], Path(str(audio).casefold())
        is_sound = medium.get("MIME_TYPE", "").startswith("audio")
        return any(path.name == own.name for path in paths), any(path.stem == own.stem for path in paths), is_sound

    def seconds(milliseconds: str) -> float:
        if not re.fullmatch(r"-?\d{1,12}(\.\d*)?", milliseconds.strip()):
            raise ValueError(f"{milliseconds[:40]!r} is not a time in milliseconds")
        return float(milliseconds) / 1000

    medium = max(root.findall("HEADER/MEDIA_DESCRIPTOR"), key=likeness, default=None)
    origin = 0.0 if medium is None else seconds(medium.get("TIME_ORIGIN", "0"))
    values = {slot.get("TIME_SLOT_ID", ""): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    return {slot: max(round(seconds(value) + origin, 6), 0.0) if value else None for slot, value in values.items()}


def _annotations(tier: Element, times: dict[str, float | None], known: dict[str, _Annotation]) -> list[_Annotation]:
    """Those that divide a parent and have no times of their own share its time evenly. All are added to `known`."""
    own = _aligned(list(tier.iter("ALIGNABLE_ANNOTATION")), times)
    by_parent: dict[str, list[Element]] = {}
    for item in tier.iter("REF_ANNOTATION"):
        by_parent.setdefault(item.get("ANNOTATION_REF", ""), []).append(item)
    for parent, items in by_parent.items():
        if parent not in known:
            raise ValueError(f"an annotation refers to {parent!r}, which is missing")
        (_, start, end), bounds = known[parent]
        edges = pairwise(start + (end - start) * at / len(items) for at in range(len(items) + 1))
        for item, edge in zip(_chained(items), edges, strict=True):
            own[item] = _Annotation(Interval(_value(item), *edge), bounds)
    known.update((item.get("ANNOTATION_ID", ""), annotation) for item, annotation in own.items())
    return sorted(own.values(), key=lambda annotation: annotation.interval.start)


def _aligned(items: list[Element], times: dict[str, float | None]) -> dict[Element, _Annotation]:
    """A slot with no time lies somewhere between its tier's slots that have one."""
    slots = {item: (item.get("TIME_SLOT_REF1", ""), item.get("TIME_SLOT_REF2", "")) for item in items}
    chain = list(dict.fromkeys(slot for pair in slots.values() for slot in pair))
    if missing := [slot for slot in chain if slot not in times]:
        raise ValueError(f"a time slot is missing: {missing[0]!r}")
    timed = [(at, time) for at, slot in enumerate(chain) if (time := times[slot]) is not None]
    places = {chain[at]: (time, time, time) for at, time in timed}  # the earliest, an estimate, the latest
    for (left, earliest), (right, latest) in pairwise([(-1, 0.0), *timed, (len(chain), math.inf)]):
        step = (latest - earliest) / (right - left) if latest < math.inf else 1.0
        places.update((chain[at], (earliest, earliest + step * (at - left), latest)) for at in range(left + 1, right))
    found = {}
    for item, pair in slots.items():
        (earliest, start, _), (_, end, latest) = (places[slot] for slot in pair)
        if latest < earliest:
            raise ValueError(f"the annotation {_value(item)[:40]!r} ends before it starts")
        found[item] = _Annotation(Interval(_value(item), start, end), (earliest, latest))
    return found


def _chained(items: list[Element]) -> list[Element]:
    """The parts of one parent, each after its `PREVIOUS_ANNOTATION`; as they stand, if those make no one chain."""
    following = {item.get("PREVIOUS_ANNOTATION"): item for item in items}
    chain = [following.pop(None)] if None in following else []
    while chain and (item := following.pop(chain[-1].get("ANNOTATION_ID"), None)) is not None:
        chain.append(item)
    return chain if len(chain) == len(items) else items


def _value(item: Element) -> str:
    return (item.findtext("ANNOTATION_VALUE") or "").strip()


def _utterances(annotations: list[_Annotation], may_be_words: bool) -> list[Interval]:
    """Single words that follow each other without a break are one utterance, so that their boundaries may move."""
    runs: list[list[Interval]] = []
    for (label, *_), bounds in annotations:
        if label:
            if not (may_be_words and runs and bounds[0] <= runs[-1][-1].end and " " not in label + runs[-1][-1].label):
                runs.append([])
            runs[-1].append(Interval(label, *bounds))
    return [Interval(" ".join(own.label for own in run), run[0].start, run[-1].end) for run in runs]
