"""JSON: lexalign's own, which holds all that aligning returns, and the loading of any other."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from align.alignment import Alignment, Gap, Mismatch, Phone, Unspoken, Word
from align.formats.tiers import AlignedRecording
from phonesets.errors import LexalignError

FORMAT, VERSION = "lexalign-alignment", 2  # version 1 lacks the fields that have defaults, and is read as it is
_FROM_PHONES = ("start_uncertainty", "end_uncertainty")  # of a word
_SPACE = re.compile(r"\s*")


def load_values(text: str, path: Path | None = None) -> Iterator[tuple[int, Any]]:
    """Each value at the top of a file, with its line: one in JSON, and many in JSON lines."""
    decoder, number, position, end = json.JSONDecoder(), 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        number, position = number + text.count("\n", position, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise LexalignError(f"not valid JSON: {error.msg}", path, error.lineno) from None
        except RecursionError:
            raise LexalignError("the JSON is nested too deeply", path, number) from None
        except ValueError:
            raise LexalignError("the JSON has a number with thousands of digits", path, number) from None
        yield number, value


def load_objects(text: str, path: Path | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects at the top of a file, or in a list there."""
    for number, value in load_values(text, path):
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise LexalignError("expected JSON objects, in braces", path, number)
            yield number, item


def format_json(recording: AlignedRecording) -> str:
    channels = recording.channels or {}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "name": str(recording.name),
        "duration": recording.duration,
        "sample_rate": recording.sample_rate,
        "speakers": [
            {"speaker": speaker, "channel": channels.get(speaker), **_plain(alignment)}
            for speaker, alignment in recording.tiers.items()
        ],
    }
    return json.dumps(document, ensure_ascii=False, default=lambda number: number.item()) + "\n"


def _plain(alignment: Alignment) -> dict[str, Any]:
    def word(own: Word) -> dict[str, Any]:
        edges = {name: getattr(own, name) for name in _FROM_PHONES}
        return own._asdict() | edges | {"phones": [phone._asdict() for phone in own.phones]}

    lists = ("untranscribed", "unspoken", "mismatched")
    others = {name: [item._asdict() for item in getattr(alignment, name)] for name in lists}
    return vars(alignment) | {"words": list(map(word, alignment.words))} | others


def parse_json(text: str, path: Path | None = None) -> AlignedRecording:
    documents = [value for _, value in load_values(text, path)]
    document = documents[0] if len(documents) == 1 else None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise LexalignError("not an alignment written by `lexalign align --format json`", path)
    if (version := document.get("version")) not in (1, VERSION):
        raise LexalignError(f"the alignment is version {version!s:.20}; this lexalign reads up to {VERSION}", path)
    try:
        tiers, channels = {}, dict[str, int | None]()
        for fields in document["speakers"]:
            speaker = _text(fields.pop("speaker"))
            if (channel := fields.pop("channel")) is not None:
                channels[speaker] = int(channel)
            tiers[speaker] = Alignment(**_checked(fields))
        name, rate = PurePosixPath(document["name"]), int(document["sample_rate"])
        return AlignedRecording(name, _number(document["duration"]), rate, tiers, channels or None)
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise LexalignError(f"the alignment has a missing or wrong field: {error!s:.100}", path) from None


def _checked(item: dict[str, Any]) -> dict[str, Any]:
    return {name: _READERS[name](value) for name, value in item.items()}


def _word(item: dict[str, Any]) -> Word:
    return Word(**{name: value for name, value in _checked(item).items() if name not in _FROM_PHONES})


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError("expected a finite number")
    return float(value)


def _span(value: Any) -> tuple[int, int]:
    first, last = value
    return int(first), int(last)


_READERS: dict[str, Any] = {
    **dict.fromkeys(("start", "end", "time", "duration", "confidence", "score", *_FROM_PHONES), _number),
    **dict.fromkeys(("label", "accent", "text"), _text),
    **dict.fromkeys(("unknown", "dictionary"), lambda items: tuple(map(_text, items))),
    "span": _span,
    "stress": lambda value: value and int(value),
    "phone_set": lambda value: value and _text(value),
    "states": lambda items: tuple((int(state), _number(start)) for state, start in items),
    "words": lambda items: tuple(map(_word, items)),
    "phones": lambda items: tuple(Phone(**_checked(item)) for item in items),
    "untranscribed": lambda items: tuple(Gap(**_checked(item)) for item in items),
    "unspoken": lambda items: tuple(Unspoken(**_checked(item)) for item in items),
    "mismatched": lambda items: tuple(Mismatch(**_checked(item)) for item in items),
}
