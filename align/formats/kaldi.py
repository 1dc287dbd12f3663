"""Kaldi data folders."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.formats.limits import check_size
from align.formats.nist import numbered_lines
from align.formats.times import parse_span, parse_time
from align.formats.utterances import Entry
from phonesets.errors import LexalignError
from phonesets.files import read_text

# Commands that only unpack one file. They are never run: the file is read instead.
_UNPACKING = re.compile(
    r"(?:\S*/)?(?:sph2pipe(?:\s+(?:-f\s+(?:wav|rif)|-p|-c\s+(?P<channel>[12])))*|flac(?:\s+(?:-[cds]+|--silent))*|cat)"
    r"\s+(?P<path>[^\s|;&$`<>-][^\s|;&$`<>]*)\s*\|"
)

Table = dict[str, tuple[int, str]]  # the line number and the rest of the line for each id


class _Segment(NamedTuple):
    recording: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    problem: str = ""


def _table(path: Path) -> Table:
    table: Table = {}
    for number, line in numbered_lines(read_text(check_size(path))):
        key, *rest = line.split(None, 1)
        if table.setdefault(key, (number, "".join(rest)))[1] != "".join(rest):
            raise LexalignError(f"{key} is already on line {table[key][0]}", path, number)
    return table


def read_kaldi(folder: Path) -> Iterator[Entry]:
    """Entries named by recording id. Each problem says its own file and line."""
    scripts, texts = _table(folder / "wav.scp"), _table(folder / "text")
    optional = (folder / "utt2spk", folder / "reco2file_and_channel")
    speakers, sides = (_table(path) if path.exists() else {} for path in optional)
    segments = _table(folder / "segments") if (folder / "segments").exists() else None
    transcribed = set()
    for index, (key, (number, text)) in enumerate(texts.items()):
        segment = _Segment(key) if segments is None else _segment(key, number, segments)
        name, speaker = segment.recording, speakers.get(key, (0, ""))[1]
        if name not in scripts:
            is_title = index == 0 and len(speaker.split()) != 1 and not re.search(r"\d", key)
            if not is_title:
                yield Entry(name, 0, problem=segment.problem or f"text:{number}: {name} is not in wav.scp", name=name)
            continue
        transcribed.add(name)
        audio, channel, refusal = _audio(*scripts[name])
        if speaker == key:  # Kaldi's way of saying that the speaker is unknown
            speaker = name
        channel = channel if segment.channel is None else segment.channel
        utterance = Utterance(text, speaker, segment.start, segment.end, channel)
        yield Entry(
            audio or name, 0, (utterance,), segment.problem or refusal, name=name, side=_side(name, sides, folder)
        )
    for name, (number, script) in scripts.items():
        if name not in transcribed:
            problem = f"wav.scp:{number}: {name} has no transcript in text"
            yield Entry(_audio(number, script)[0] or name, 0, problem=problem, stray=number == 1, name=name)


def _side(recording: str, sides: Table, folder: Path) -> tuple[str, str] | None:
    if recording not in sides:
        return None
    number, rest = sides[recording]
    if len(fields := rest.split()) != 2:
        raise LexalignError("expected `recording file channel`", folder / "reco2file_and_channel", number)
    return fields[0], fields[1]


def _segment(key: str, text_line: int, segments: Table) -> _Segment:
    if key not in segments:
        return _Segment(key, problem=f"text:{text_line}: {key} is not in segments")
    number, rest = segments[key]
    fields = rest.split()
    try:
        if len(fields) not in (3, 4):
            raise ValueError("expected `utterance recording start end`")
        to_the_end = re.fullmatch(r"-1(\.0*)?", fields[2])
        start, end = (parse_time(fields[1]), None) if to_the_end else parse_span(fields[1], fields[2])
    except ValueError as error:
        return _Segment(fields[0] if fields else key, problem=f"segments:{number}: {error}")
    return _Segment(fields[0], start, end, int(fields[3]) if re.fullmatch(r"\d\d?", "".join(fields[3:])) else None)


def _audio(number: int, script: str) -> tuple[str, int | None, str]:
    """The path, the channel, and why there is no path."""
    if match := _UNPACKING.fullmatch(script):
        return match["path"].strip("\"'"), int(match["channel"]) - 1 if match["channel"] else None, ""
    if script.endswith("|"):
        return "", None, f"wav.scp:{number}: lexalign runs no commands; put the audio file's path there"
    if re.search(r"\.ark:\d+$", script):
        return "", None, f"wav.scp:{number}: audio in an archive cannot be read; extract it with Kaldi's wav-copy"
    return script, None, ""
