"""SRT and WebVTT output: the transcript's own text, cut into cues that are comfortable to read."""

import html
import re
from collections.abc import Iterator

from align.alignment import Alignment
from align.formats.tiers import AlignedRecording, Interval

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
