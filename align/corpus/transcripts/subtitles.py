"""SRT and WebVTT transcripts."""

import html
import re
from pathlib import Path
from typing import NamedTuple

from align.corpus.recordings import Utterance
from align.corpus.transcripts.turns import LOOSE_GAP, LOOSE_MARGIN, arrange
from align.labels.times import parse_span
from phonesets.errors import LexalignError

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-{1,2}>\s*([\d:.,]+)(\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>", re.I)
_WORD_TIME = re.compile(r"<\d[\d:.]+>")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>\n]*>|<\d[\d:.]+>|\{\\[^{}]*\}|\{[A-Za-z]:[^{}]*\}")
_NEW_SPEAKER = re.compile(r"^([-–—](?!\d)|>>+)\s*")
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def parse_cues(text: str, path: Path | None = None) -> list[Cue]:
    """The cues, with their markup."""
    cues: list[Cue] = []
    vtt = text.lstrip().upper().startswith("WEBVTT")
    lines = text.split("\n")
    timings = [(at, _TIMING.match(line)) for at, line in enumerate(lines) if "->" in line]
    for at, match in timings:
        if not match and "-->" in lines[at] and re.match(r"\s*\d+:\d", lines[at]):
            raise LexalignError(f"expected `00:00:01,000 --> 00:00:02,000`, found {lines[at][:60]!r}", path, at + 1)
    starts = [(at, match) for at, match in timings if match and ":" in match[1]]
    for index, (at, match) in enumerate(starts):
        last = index + 1 == len(starts)
        body = [line.strip() for line in lines[at + 1 : None if last else starts[index + 1][0]]]
        if not last:  # take off the next cue's number or name
            if vtt and len(body) > 1 and body[-1] and not lines[starts[index + 1][0] - 2]:
                body.pop()
            elif len(filled := [line for line in body if line]) > bool(not body or not body[-1]):
                body = filled[:-1] if filled[-1].isdecimal() and not vtt and _numbered(lines, starts[0][0]) else body
        for position in range(1, len(body)) if vtt else ():
            if not body[position - 1] and _NOT_A_CUE.match(body[position]):
                del body[position:]
                break
        try:
            cues.append(Cue(*parse_span(match[1], match[2]), [line for line in body if line]))
        except ValueError as error:
            raise LexalignError(f"wrong cue times: {error}", path, at + 1) from None
    if not cues and text.strip() and not vtt:
        raise LexalignError("no cue has times such as `00:00:01,000 --> 00:00:02,000`", path, 1)
    return cues


def _numbered(lines: list[str], first_timing: int) -> bool:
    return next((line.strip() for line in reversed(lines[:first_timing]) if line.strip()), "").isdecimal()


def parse_subtitles(text: str, path: Path | None = None) -> tuple[Utterance, ...]:
    rolling = bool(_WORD_TIME.search(text)) and "<c" in text  # automatic captions show each line again as it moves up
    turns = []
    speaker, previous = "", ""
    for start, end, lines in parse_cues(text, path):
        for position, line in enumerate(lines):
            for index, part in enumerate(_VOICE.split(line)):
                if index % 2:
                    speaker = html.unescape(part).strip()
                elif words := _plain(part):
                    if end > start and not (rolling and position == 0 and words == previous):
                        turns.append(Utterance(words, speaker, start, end))
                    previous = words
    if len({turn.speaker for turn in turns}) > 1:  # a speaker's margin would take in the next one's words
        return arrange(turns, gap=LOOSE_GAP / 4, margin=LOOSE_MARGIN / 4)
    return arrange(turns, gap=LOOSE_GAP, margin=LOOSE_MARGIN)


def _plain(line: str) -> str:
    line = re.sub(r"\\[hN]|<br\s*/?>|[♪♫]", " ", line)
    line = html.unescape(_MARKUP.sub("", line)).replace("\u200e", "").replace("\u200f", "")
    return _NEW_SPEAKER.sub("", " ".join(line.split()))
