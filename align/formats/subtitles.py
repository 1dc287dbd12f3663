"""SRT and WebVTT transcripts."""

import html
import re
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.formats.times import parse_span
from align.formats.utterances import LOOSE_GAP, LOOSE_MARGIN, arrange
from phonesets.errors import LexalignError

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-{1,2}>\s*([\d:.,]+)(\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>", re.I)
_WORD_TIME = re.compile(r"<\d[\d:.]+>")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>\n]*>|<\d[\d:.]+>|\{\\[^{}]*\}|\{[A-Za-z]:[^{}]*\}")
_NEW_SPEAKER = re.compile(r"^([-–—](?!\d)|>>+)\s*")
_NOT_A_CUE = re.compile(r"\n\n(?:NOTE|STYLE|REGION)(?:\s|$)")


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def parse_cues(text: str, path: Path | None = None) -> list[Cue]:
    """The cues, with their markup."""
    vtt = "WEBVTT" in text[:200].upper()
    bodies: list[list[str]] = [[]]  # the lines before the first timing, and after each
    spans = []
    for number, line in enumerate(text.split("\n"), 1):
        if "->" not in line or not re.match(r"\s*\d+:\d", line):
            bodies[-1].append(line.strip())
            continue
        try:
            if not (match := _TIMING.match(line)):
                raise ValueError(f"expected `00:00:01,000 --> 00:00:02,000`, found {line[:60]!r}")
            spans.append(parse_span(match[1], match[2]))
        except ValueError as error:
            raise LexalignError(f"wrong cue times: {error}", path, number) from None
        bodies.append([])
    if not spans and text.strip() and not vtt:
        raise LexalignError("no cue has times such as `00:00:01,000 --> 00:00:02,000`", path, 1)
    numbered = _last_line(bodies[0]).isdecimal()
    for body in bodies[1:-1]:  # take off the next cue's number or name
        if numbered and (label := _last_line(body)).isdecimal():
            del body[len(body) - 1 - body[::-1].index(label) :]
        elif len(body) > 1 and not body[-2] and (vtt or body[-1].isdecimal()):
            body.pop()
    blocks = (_NOT_A_CUE.split("\n".join(body))[0] if vtt else "\n".join(body) for body in bodies[1:])
    return [Cue(*span, list(filter(None, block.split("\n")))) for span, block in zip(spans, blocks, strict=True)]


def _last_line(lines: list[str]) -> str:
    return next(filter(None, reversed(lines)), "")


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
