"""SRT and WebVTT transcripts."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from align.alignment import Alignment, Utterance
from align.formats.tiers import AlignedRecording, Interval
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


LINE = 42  # characters; a cue has two lines at most
LONGEST = 7.0  # seconds
PAUSE = 1.0  # seconds of silence that always end a cue
_SENTENCE_END = re.compile(r"[.?!…][\"'”’)\]]*$")
_CLAUSE_END = re.compile(r"[,;:—–][\"'”’)\]]*$")
_ABBREVIATION = re.compile(r"\W*((Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|No|vs)\.|([A-Za-z]\.)+)$")


def format_srt(recording: AlignedRecording) -> str:
    blocks = []
    for number, (speaker, (text, start, end)) in enumerate(_all_cues(recording), 1):
        # SRT has no escapes, so what a player would take for markup is swapped for look-alikes.
        text = (f"{speaker}: {text}" if speaker else text).replace("-->", "→").replace("{\\", "{")
        text = re.sub(r"<([^<>]*)>", r"‹\1›", text)
        blocks.append(f"{number}\n{_clock(start, ',')} --> {_clock(end, ',')}\n{text}\n\n")
    return "".join(blocks)


def format_vtt(recording: AlignedRecording) -> str:
    blocks = ["WEBVTT\n\n"]
    for speaker, (text, start, end) in _all_cues(recording):
        voice = f"<v {html.escape(speaker, quote=False)}>" if speaker else ""
        blocks.append(f"{_clock(start, '.')} --> {_clock(end, '.')}\n{voice}{html.escape(text, quote=False)}\n\n")
    return "".join(blocks)


def _all_cues(recording: AlignedRecording) -> list[tuple[str, Interval]]:
    cues = [(" ".join(speaker.split()), cue) for speaker, tier in recording.tiers.items() for cue in _cues(tier)]
    return sorted(cues, key=lambda pair: pair[1].start)


def _written_words(alignment: Alignment) -> list[Interval]:
    """Each run of non-space in the transcript that was spoken, with its punctuation."""
    text, words = alignment.text, alignment.words
    if not text or any(word.span[0] >= word.span[1] for word in words):
        return [Interval(*word[:3]) for word in words]
    pieces: list[Interval] = []
    index, opening = 0, ""
    for match in re.finditer(r"\S+", text):
        first = index
        while index < len(words) and words[index].span[0] < match.end():
            index += 1
        if index > first:
            pieces.append(Interval(opening + match[0], words[first].start, words[index - 1].end))
            opening = ""
        elif index and words[index - 1].span[1] > match.start():  # the rest of a token with a space in it
            pieces[-1] = pieces[-1]._replace(label=f"{pieces[-1].label} {match[0]}")
        elif not any(map(str.isalnum, match[0])):  # free-standing punctuation
            if match[0] in "«“‘([¿¡" or not pieces:
                opening = match[0] + " "
            else:
                pieces[-1] = pieces[-1]._replace(label=f"{pieces[-1].label} {match[0]}")
    return pieces


def _cues(alignment: Alignment) -> Iterator[Interval]:
    words = _written_words(alignment)
    first = 0
    while first < len(words):
        last = first
        while last + 1 < len(words) and not _must_end(words[last], words[last + 1]):
            if _is_too_long(words[first : last + 2]) or words[last + 1].end - words[first].start > LONGEST:
                # Full: go back to the best place in its second half, but leave no word on its own.
                places = range((first + last) // 2, max(last, first + 1))
                last = max(places, key=lambda at: (_break_quality(words[at], words[at + 1]), at))
                break
            last += 1
        text = _two_lines([word.label for word in words[first : last + 1]])
        yield Interval(text, words[first].start, words[last].end)
        first = last + 1


def _is_too_long(words: list[Interval]) -> bool:
    text = _two_lines([word.label for word in words])
    return len(text) > 2 * LINE - 8 or max(map(len, text.split("\n"))) > LINE


def _must_end(word: Interval, following: Interval) -> bool:
    ends_sentence = _SENTENCE_END.search(word.label) and not _ABBREVIATION.match(word.label)
    return following.start - word.end >= PAUSE or bool(ends_sentence and not following.label[0].islower())


def _break_quality(word: Interval, following: Interval) -> float:
    return round(following.start - word.end, 1) + 0.3 * bool(_CLAUSE_END.search(word.label))


def _two_lines(words: list[str]) -> str:
    line = " ".join(words)
    if len(line) <= LINE or " " not in line:
        return line
    half = len(line) // 2
    spaces = [at for at in (line.rfind(" ", 0, half), line.find(" ", half)) if at >= 0]
    middle = min(spaces, key=lambda at: abs(2 * at + 1 - len(line)))
    return f"{line[:middle]}\n{line[middle + 1 :]}"


def _clock(time: float, point: str) -> str:
    seconds, milliseconds = divmod(round(time * 1000), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"
