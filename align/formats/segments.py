"""What speech recognisers write as JSON: Whisper, WhisperX, whisper.cpp, Transformers and others like them."""

from pathlib import Path
from typing import Any

from align.alignment import Utterance
from align.formats.json_format import load_objects
from align.formats.tiers import Cue
from align.formats.times import parse_time
from phonesets.errors import LexalignError

_LISTS = ("segments", "utterances", "chunks", "transcription")
_TEXTS = ("text", "transcript")


def parse_segments(text: str, path: Path | None = None) -> list[Cue]:
    """From an object with a list of segments, a list of them, or one on each line."""
    cues = []
    for number, item in load_objects(text, path):
        listed = next((item[key] for key in _LISTS if isinstance(item.get(key), list)), [item])
        unit = 1e-3 if "audio_duration" in item else 1.0  # AssemblyAI counts milliseconds
        for at, segment in enumerate(listed, 1):
            try:
                cues.append(_cue(segment, unit))
            except ValueError as error:
                place = "" if segment is item else f"segment {at}: "
                raise LexalignError(f"{place}{error}", path, number) from None
    return cues


def _cue(segment: Any, unit: float) -> Cue:
    texts = [segment.get(key) for key in _TEXTS] if isinstance(segment, dict) else []
    if (words := next((own for own in texts if isinstance(own, str)), None)) is None:
        raise ValueError("expected `segments`, each with a `text`")
    match segment:
        case {"timestamp": [first, last]} | {"timestamps": {"from": first, "to": last}}:
            pass
        case _:
            first, last = segment.get("start"), segment.get("end")
    start = _seconds(first) * unit
    end = max(start, _seconds(last) * unit) if first is not None else 0.0
    speaker = segment.get("speaker")
    speaker = f"Speaker {speaker}" if type(speaker) is int else speaker.strip() if isinstance(speaker, str) else ""
    words = " ".join(words.encode(errors="replace").decode().split())
    return Cue(start, end, turns=(Utterance(words, speaker),) if words else ())


def _seconds(value: Any) -> float:
    if isinstance(value, list | dict):
        raise ValueError("a time must be a number")
    return parse_time(str(value or 0).removeprefix("-"))
