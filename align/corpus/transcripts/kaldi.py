"""Kaldi data folders."""

import re
from collections.abc import Iterator
from pathlib import Path

from align.corpus.recordings import Utterance
from align.corpus.transcripts.listings import Entry
from align.labels.nist import numbered_lines
from align.labels.times import parse_span
from phonesets.errors import LexalignError
from phonesets.files import read_text

# Commands that only unpack one file. They are never run: the file is read instead.
_UNPACKING = re.compile(
    r"(?:\S*/)?(?:sph2pipe(?:\s+(?:-f\s+(?:wav|rif)|-p|-c\s+(?P<channel>[12])))*|flac(?:\s+(?:-[cds]+|--silent))*|cat)"
    r"\s+(?P<path>[^\s|;&$`<>-][^\s|;&$`<>]*)\s*\|"
)


def _table(path: Path) -> dict[str, tuple[int, str]]:
    """The line number and the rest of the line for each id."""
    table: dict[str, tuple[int, str]] = {}
    for number, line in numbered_lines(read_text(path)):
        key, *rest = line.split(None, 1)
        if table.setdefault(key, (number, "".join(rest)))[1] != "".join(rest):
            raise LexalignError(f"{key} is already on line {table[key][0]}", path, number)
    return table


def read_kaldi(folder: Path) -> Iterator[Entry]:
    """Entries named by recording id. Each problem says its own file and line."""
    scripts, texts = _table(folder / "wav.scp"), _table(folder / "text")
    speakers = _table(folder / "utt2spk") if (folder / "utt2spk").exists() else {}
    segments = _table(folder / "segments") if (folder / "segments").exists() else None
    transcribed = set()
    for index, (key, (number, text)) in enumerate(texts.items()):
        name, start, end, problem = key, 0.0, None, ""
        if segments is not None and key in segments:
            fields = segments[key][1].split()
            name = fields[0] if fields else key
            try:
                if len(fields) not in (3, 4):
                    raise ValueError("expected `utterance recording start end`")
                to_the_end = bool(re.fullmatch(r"-1(\.0*)?", fields[2]))
                start, end = parse_span(fields[1], fields[1 if to_the_end else 2])
                end = None if to_the_end else end
            except ValueError as error:
                problem = f"segments:{segments[key][0]}: {error}"
        elif segments is not None:
            problem = f"text:{number}: {key} is not in segments"
        if name not in scripts:
            if index or len(speakers.get(key, (0, ""))[1].split()) == 1 or re.search(r"\d", key):  # otherwise a title
                yield Entry(name, 0, problem=problem or f"text:{number}: {name} is not in wav.scp", name=name)
            continue
        transcribed.add(name)
        audio, channel, refusal = _audio(*scripts[name])
        if segments is not None and not problem and len(fields) == 4 and fields[3].isdecimal():
            channel = int(fields[3])
        speaker = speakers.get(key, (0, ""))[1]
        if speaker == key:  # Kaldi's way of saying that the speaker is unknown
            speaker = name
        utterance = Utterance(text, speaker, start, end, channel)
        yield Entry(audio or name, 0, (utterance,), problem or refusal, name=name)
    for name, (number, script) in scripts.items():
        if name not in transcribed:
            problem = f"wav.scp:{number}: {name} has no transcript in text"
            yield Entry(_audio(number, script)[0] or name, 0, problem=problem, stray=number == 1, name=name)


def _audio(number: int, script: str) -> tuple[str, int | None, str]:
    """The path, the channel, and why there is no path."""
    if match := _UNPACKING.fullmatch(script):
        return match["path"].strip("\"'"), int(match["channel"]) - 1 if match["channel"] else None, ""
    if script.endswith("|"):
        return "", None, f"wav.scp:{number}: lexalign runs no commands; put the audio file's path there"
    if re.search(r"\.ark:\d+$", script):
        return "", None, f"wav.scp:{number}: audio in an archive cannot be read; extract it with Kaldi's wav-copy"
    return script, None, ""
