"""lexalign's JSON, which holds all that aligning returns."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from align.alignment import Alignment, Gap, Phone, Unspoken, Word
from align.formats.tiers import AlignedRecording
from phonesets.errors import LexalignError

FORMAT, VERSION = "lexalign-alignment", 1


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
    return vars(alignment) | {
        "words": [word._asdict() | {"phones": [phone._asdict() for phone in word.phones]} for word in alignment.words],
        "untranscribed": [gap._asdict() for gap in alignment.untranscribed],
        "unspoken": [token._asdict() for token in alignment.unspoken],
    }


def parse_json(text: str, path: Path | None = None) -> AlignedRecording:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise LexalignError(f"not valid JSON: {error.msg}", path, error.lineno) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise LexalignError("not an alignment written by `lexalign align --format json`", path)
    if document.get("version") != VERSION:
        raise LexalignError(f"the alignment is version {document.get('version')}; this lexalign reads {VERSION}", path)
    try:
        tiers, channels = {}, {}
        for fields in document["speakers"]:
            speaker = fields.pop("speaker")
            if (channel := fields.pop("channel")) is not None:
                channels[speaker] = channel
            tiers[speaker] = _alignment(fields)
        name = PurePosixPath(document["name"])
        return AlignedRecording(name, float(document["duration"]), document["sample_rate"], tiers, channels or None)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise LexalignError(f"the alignment has a missing or wrong field: {error}", path) from None


def _alignment(fields: dict[str, Any]) -> Alignment:
    def timed(item: dict[str, Any], **others: Any) -> dict[str, Any]:
        return item | {"start": float(item["start"]), "end": float(item["end"])} | others

    def phone(item: dict[str, Any]) -> Phone:
        return Phone(**timed(item, states=tuple(map(tuple, item["states"]))))

    def word(item: dict[str, Any]) -> Word:
        return Word(**timed(item, phones=tuple(map(phone, item["phones"])), span=tuple(item["span"])))

    fields["words"] = tuple(map(word, fields["words"]))
    fields["untranscribed"] = tuple(Gap(**timed(gap)) for gap in fields["untranscribed"])
    fields["unspoken"] = tuple(Unspoken(**item | {"span": tuple(item["span"])}) for item in fields["unspoken"])
    fields["unknown"] = tuple(fields["unknown"])
    return Alignment(**fields)
