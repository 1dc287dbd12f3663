"""Subtitles: SRT and WebVTT, read and written, and ASS with each word highlighted as it is spoken."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from align.alignment import Utterance
from align.formats.cues import choose_cues, two_lines
from align.formats.nist import numbered_lines
from align.formats.tiers import AlignedRecording, Cue, Layout, OutputOptions
from align.formats.times import parse_span
from lexicon.text.layout import asides
from phonesets.errors import LexalignError

_TIMING = re.compile(r"([\d:.,]++)\s*+-{1,2}>\s*+([\d:.,]++)(?:\s++(.*)|$)")
_MEANT_AS_TIMING = re.compile(r"\W{0,2}\d++:\d.*->|\S*\d:\d\d[.,]\d++\W{1,5}\d++:\d\d[\d:]*[.,]\d")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s++([^<>]*+)>|</v>", re.I)
_WORD_TIME = re.compile(r"<\d[\d:.]+>")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>\n]*>|<\d[\d:.]+>|\{\\[^{}]*\}|\{[A-Za-z]:[^{}]*\}")
_STYLE = re.compile(r"(</?[ibu]>)")  # all that both formats have
_NEW_SPEAKER = re.compile(r"^([-–—](?!\d)|>>+)\s*")
_NOT_A_CUE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_ASS_HEADER = """[Script Info]
ScriptType: v4.00+
PlayResX: 1280
PlayResY: 720
ScaledBorderAndShadow: yes

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, Bold, Italic, Underline, \
StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding
Style: Default,Arial,48,&H0000E5FF,&H00FFFFFF,&H00000000,&H80000000,0,0,0,0,100,100,0,0,1,2,0,2,40,40,40,1

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
"""


def is_subtitles(text: str) -> bool:
    return bool(re.match(r"\s*(?:WEBVTT|\d+\s*\n[\d:.,]+ *--> )", text[:200]))


def parse_subtitles(text: str, path: Path | None = None) -> Layout:
    """The cues in order of time, with their markup and with what each speaker says."""
    vtt = "WEBVTT" in text[:200].upper()
    header, cues = _blocks(text, vtt, path)
    if "<c" in text and _WORD_TIME.search(text):
        cues = list(_without_repeats(cues))
    cues = _with_turns(sorted(cues, key=lambda cue: cue.start))
    return Layout(tuple(cues), "vtt" if vtt else "srt", header[header.find("WEBVTT") :] if "WEBVTT" in header else "")


def _blocks(text: str, vtt: bool, path: Path | None) -> tuple[str, list[Cue]]:
    """What comes before the first cue, and the cues. Editors add and drop empty lines, so they say little."""
    lines: list[tuple[int, str, int]] = []  # with their numbers, and how many lines back the one before is
    for number, line in numbered_lines(text, comments=False):
        lines.append((number, line, number - lines[-1][0] if lines else 1 << 30))
    spacing = min((step for _, _, step in lines), default=1)  # above 1 if every line is followed by an empty one
    header, cues, bodies, numbered, comment = list[str](), list[Cue](), list[list[str]](), False, False
    for at, (number, line, step) in enumerate(lines):
        if _MEANT_AS_TIMING.match(line):
            try:
                if not (match := _TIMING.match(line)):
                    raise ValueError(f"expected `00:00:01,000 --> 00:00:02,000`, found {line[:60]!r}")
                span = parse_span(match[1], match[2])
            except ValueError as error:
                raise LexalignError(f"wrong cue times: {error}", path, number) from None
            body, name = bodies[-1] if bodies else header, ""
            if body and not comment:
                opens_block = lines[at - 1][2] > spacing and step == spacing and "WEBVTT" not in body[-1]
                is_number = body[-1].strip().isdecimal() and (step == spacing or not vtt)
                is_next = is_number and (not cues or (numbered and _follows(body[-1], cues[-1].name)))
                name = body.pop().strip() if is_next or (opens_block and (vtt or is_number)) else ""
            cues.append(Cue(*span, name=name, settings=match[3] or ""))
            bodies.append([])
            numbered, comment = name.isdecimal(), False
        elif not bodies:
            header.append("\n" * (bool(header) and step > spacing) + line)
        else:
            comment = bool(vtt and _NOT_A_CUE.match(line)) if step > spacing else comment
            bodies[-1] += [] if comment else [line]
    if not cues and lines and not vtt:
        raise LexalignError("no cue has times such as `00:00:01,000 --> 00:00:02,000`", path, 1)
    return "\n".join(header), [cue._replace(lines=tuple(body)) for cue, body in zip(cues, bodies, strict=True)]


def _follows(number: str, previous: str) -> bool:
    return len(number + previous) < 20 and int(number) == int(previous) + 1


def _without_repeats(cues: list[Cue]) -> Iterator[Cue]:
    """Automatic captions show each line again as it moves up."""
    previous = ""
    for cue in cues:
        lines = [line for line in cue.lines if _plain(line)]
        if new := lines[1:] if lines and _plain(lines[0]) == previous else lines:
            previous = _plain(new[-1])
            yield cue._replace(lines=tuple(new))


def _with_turns(cues: list[Cue]) -> list[Cue]:
    """A voice tag holds to the end of its cue. So does a label, unless the subtitles start with one."""
    parts = [(at, voice, words) for at, cue in enumerate(cues) if cue.end > cue.start for voice, words in _voices(cue)]
    labels = {own.start: own for own in asides("\n".join(words for _, _, words in parts)) if own.speaker}
    turns: list[list[Utterance]] = [[] for _ in cues]
    position, named, named_in = 0, "", 0
    for at, voice, words in parts:
        label, position = labels.get(position), position + len(words) + 1
        if label:
            named, named_in, words = label.speaker, at, words[label.end - label.start :].strip()
        speaker = voice or (named if named_in == at or 0 in labels else "")
        if turns[at] and turns[at][-1].speaker == speaker:
            words = f"{turns[at].pop().text} {words}".strip()
        turns[at] += [Utterance(words, speaker)] if words else []
    return [cue._replace(turns=tuple(own)) for cue, own in zip(cues, turns, strict=True)]


def _voices(cue: Cue) -> Iterator[tuple[str, str]]:
    voice = ""
    for line in cue.lines:
        for index, part in enumerate(_VOICE.split(line)):
            if index % 2:
                voice = _unescaped(part or "").strip()
            elif words := _plain(part):
                yield voice, words


def _plain(line: str) -> str:
    line = re.sub(r"\\[hN]|<br\s*/?>|[♪♫]", " ", line)
    line = _unescaped(_MARKUP.sub("", line)).replace("\u200e", "").replace("\u200f", "")
    return _NEW_SPEAKER.sub("", " ".join(line.split()))


def _unescaped(text: str) -> str:
    return html.unescape(re.sub(r"&#\d{9,};?", "", text))  # no character, and perhaps too long for `int`


def format_srt(recording: AlignedRecording, options: OutputOptions) -> str:
    cues, markup = choose_cues(recording, options.cues)
    blocks = []
    for number, cue in enumerate(cues, 1):
        text = "\n".join(_shown(cue, markup, "srt"))
        blocks.append(f"{number}\n{_timing(cue, ',', markup == 'srt')}\n{text}\n\n")
    return "".join(blocks)


def format_vtt(recording: AlignedRecording, options: OutputOptions) -> str:
    cues, markup = choose_cues(recording, options.cues)
    blocks = [f"{recording.layout.header if markup and recording.layout.header else 'WEBVTT'}\n\n"]
    for cue in cues:
        text, name = "\n".join(_shown(cue, markup, "vtt")), f"{cue.name}\n" if cue.name and markup == "vtt" else ""
        blocks.append(f"{name}{_timing(cue, '.', markup == 'vtt')}\n{text}\n\n")
    return "".join(blocks)


def _shown(cue: Cue, markup: str, target: str) -> Iterator[str]:
    """A cue's lines in the target format. Word times inside them would be out of date."""
    if markup == target:
        yield from (_WORD_TIME.sub("", line) for line in cue.lines)
    elif markup:
        for line in cue.lines:
            pieces = _STYLE.split(_VOICE.sub(lambda voice: f"{voice[1]}: " if voice[1] else "", line))
            pieces[::2] = [_escaped(_unescaped(_MARKUP.sub("", piece)), target) for piece in pieces[::2]]
            yield from filter(str.strip, ["".join(pieces)])
    else:
        for turn in cue.turns:
            speaker, text = _escaped(turn.speaker, target), _escaped(two_lines(turn.text), target)
            yield text if not speaker else f"<v {speaker}>{text}" if target == "vtt" else f"{speaker}: {text}"


def _escaped(text: str, target: str) -> str:
    """SRT has no escapes, so what a player would take for markup is swapped for look-alikes."""
    if target == "vtt":
        return html.escape(text, quote=False)
    return re.sub(r"<([^<>]*)>", r"‹\1›", text.replace("-->", "→").replace("{\\", "{"))


def _timing(cue: Cue, point: str, with_settings: bool) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)} {cue.settings * with_settings}".rstrip()


def format_ass(recording: AlignedRecording, options: OutputOptions) -> str:
    """Karaoke tags turn each word from the style's secondary colour to its primary one as the word starts."""

    def clock(time: float) -> str:
        seconds, hundredths = divmod(round(time * 100), 100)
        return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{hundredths:02}"

    events = []
    for cue in choose_cues(recording, options.cues)[0]:
        if text := _karaoke(cue):
            speaker = " ".join(cue.turns[0].speaker.replace(",", " ").split()) if cue.turns else ""
            events.append(f"Dialogue: 0,{clock(cue.start)},{clock(cue.end)},Default,{speaker},0,0,0,,{text}\n")
    return _ASS_HEADER + "".join(events)


def _karaoke(cue: Cue) -> str:
    """Lengths are hundredths of a second, taken between rounded times so that errors never add up."""
    look_alikes = str.maketrans("{}\\", "｛｝＼")
    if not any(word.end > word.start for word in cue.words):
        return r"\N".join(words.translate(look_alikes) for line in cue.lines if (words := _plain(line)))
    pieces, done = [], round(cue.start * 100)
    for label, *times in cue.words:
        start, end = (max(done, round(min(time, cue.end) * 100)) for time in times)
        pause = rf"{{\k{start - done}}}" if start > done else ""
        pieces.append(rf"{pause}{{\k{end - start}}}{label.translate(look_alikes)}")
        done = end
    return " ".join(pieces)
