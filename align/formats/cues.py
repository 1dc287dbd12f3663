"""Cues for subtitles: the transcript's own with new times, its lines, or its text cut to be comfortable to read."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

from align.alignment import Alignment, Utterance
from align.formats.tiers import AlignedRecording, Cue, Interval
from lexicon.entries import word_key
from lexicon.text.layout import Aside, asides, blanked
from lexicon.text.markup import may_have_markup, stripped

KINDS = ("own", "lines", "new")
LINE = 42  # characters; a cue has two lines at most
LONGEST = 7.0  # seconds
PAUSE = 1.0  # seconds of silence that always end a cue
_SENTENCE_END = re.compile(r"[.?!…][\"'”’)\]]*$")
_CLAUSE_END = re.compile(r"[,;:—–][\"'”’)\]]*$")
_ABBREVIATION = re.compile(r"\W*((Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|No|vs)\.|([A-Za-z]\.)+)$")
_NEIGHBOURS = 4  # cues on each side, over which an offset is judged


def choose_cues(recording: AlignedRecording, kind: str) -> tuple[list[Cue], str]:
    """The cues in order, and the markup that their lines are in."""
    if kind == "own" and recording.layout.cues:
        return retimed(recording.layout.cues, recording.duration), recording.layout.markup
    cues = [
        Cue(*_extent(words), turns=(Utterance(text, " ".join(speaker.split())),), words=tuple(words))
        for speaker, tier in recording.tiers.items()
        for words in (spoken_lines(tier) if kind == "lines" else _readable(tier))
        for text in [" ".join(word.label for word in words)]
    ]
    return sorted(cues, key=lambda cue: cue.start), ""


def retimed(cues: Sequence[Cue], duration: float) -> list[Cue]:
    """A cue lasts as long as its words. One with none in the audio moves with its neighbours."""
    moved = []
    for cue, shift in zip(cues, local_offsets(cues), strict=True):
        if _is_found(cue):
            start, end = _extent(cue.words)
        elif cue.end:
            start = max(min(cue.start + shift, duration - (cue.end - cue.start)), 0.0)
            end = start + cue.end - cue.start
        else:
            continue
        moved.append(cue._replace(start=start, end=end))
    return sorted(moved, key=lambda cue: cue.start)


def offset(cues: Sequence[Cue]) -> float | None:
    """The seconds by which the speech typically follows its cues."""
    found = [_offset(cue) for cue in cues if cue.end and _is_found(cue)]
    return round(median(found), 2) + 0.0 if found else None


def local_offsets(cues: Sequence[Cue]) -> list[float]:
    """The same around each cue, since subtitles for another cut or frame rate are out by a varying amount."""
    found, counts = list[float](), []
    for cue in cues:
        counts.append(len(found))
        if cue.end and _is_found(cue):
            found.append(_offset(cue))
    return [median(found[max(count - _NEIGHBOURS, 0) : count + _NEIGHBOURS + 1] or [0.0]) for count in counts]


def _offset(cue: Cue) -> float:
    return (sum(_extent(cue.words)) - cue.start - cue.end) / 2


def _is_found(cue: Cue) -> bool:
    return any(word.end > word.start for word in cue.words)


def _extent(words: Sequence[Interval]) -> tuple[float, float]:
    spoken = [word for word in words if word.end > word.start]
    return min(word.start for word in spoken), max(word.end for word in spoken)


def unspoken_asides(alignment: Alignment) -> list[Aside]:
    """The labels, headings and stamps in its text in which no word was placed."""
    found = asides(alignment.text)
    starts = [word.span[0] for word in alignment.words] if found else []
    return [own for own in found if bisect_left(starts, own.start) == bisect_left(starts, own.end)]


def written_words(alignment: Alignment, *, unspoken: bool = False) -> list[tuple[int, Interval]]:
    """Each run of non-space in the text that was spoken, with its punctuation and the number of its line.

    With `unspoken`, the words that nobody says are there too, with no length.
    """
    if not alignment.text or any(word.span[0] >= word.span[1] for word in alignment.words):
        return [(0, Interval(*word[:3])) for word in alignment.words]
    words = [(*word.span, word.start, word.end) for word in alignment.words]
    words = sorted(words + [(*word.span, word.time, word.time) for word in alignment.unspoken if unspoken])
    pieces: list[tuple[int, Interval]] = []
    index, opening, line = 0, "", 0
    for run, start, end in _runs(alignment):
        first = index
        while run != "\n" and index < len(words) and words[index][0] < end:
            index += 1
        is_punctuation = not re.search(r"[\w#*=>|]", run)
        if run == "\n":
            line, opening = line + 1, ""
        elif index > first:
            pieces.append((line, Interval(opening + run, words[first][2], words[index - 1][3])))
            opening = ""
        elif is_punctuation and (run in "«“‘([¿¡" or not pieces or pieces[-1][0] != line):
            opening = run + " "
        elif is_punctuation or (index and words[index - 1][1] > start):  # or the rest of a token with a space
            number, last = pieces[-1]
            pieces[-1] = number, last._replace(label=f"{last.label} {run}")
    return pieces


def _runs(alignment: Alignment) -> Iterator[tuple[str, int, int]]:
    """Each line end and run of non-space in the text as a reader sees it, with its span in the text as typed."""
    text = blanked(alignment.text, unspoken_asides(alignment))
    steps = stripped(text, {word_key(word.label) for word in alignment.words}) if may_have_markup(text) else []
    for match in re.finditer(r"\S+|\n", steps[-1].text if steps else text):
        span = match.span()
        for step in reversed(steps):
            span = step.source_span(*span)
        yield match[0], *span


def spoken_lines(alignment: Alignment) -> Iterator[list[Interval]]:
    """The words of each line of the text, unless nobody says any."""
    for _, group in groupby(written_words(alignment, unspoken=True), lambda pair: pair[0]):
        words = [word for _, word in group]
        if any(word.end > word.start for word in words):
            yield words


def _readable(alignment: Alignment) -> Iterator[list[Interval]]:
    words = [word for _, word in written_words(alignment) if word.end > word.start]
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
        yield words[first : last + 1]
        first = last + 1


def _is_too_long(words: list[Interval]) -> bool:
    text = two_lines(" ".join(word.label for word in words))
    return len(text) > 2 * LINE - 8 or max(map(len, text.split("\n"))) > LINE


def ends_sentence(word: str, following: str) -> bool:
    """Of two words as they are written, with their punctuation."""
    return bool(_SENTENCE_END.search(word[-20:]) and not _ABBREVIATION.match(word) and not following[:1].islower())


def ends_clause(word: str) -> bool:
    return bool(_CLAUSE_END.search(word[-20:]))


def _must_end(word: Interval, following: Interval) -> bool:
    return following.start - word.end >= PAUSE or ends_sentence(word.label, following.label)


def _break_quality(word: Interval, following: Interval) -> float:
    return round(following.start - word.end, 1) + 0.3 * ends_clause(word.label)


def two_lines(line: str) -> str:
    if len(line) <= LINE or " " not in line:
        return line
    half = len(line) // 2
    spaces = [at for at in (line.rfind(" ", 0, half), line.find(" ", half)) if at >= 0]
    middle = min(spaces, key=lambda at: abs(2 * at + 1 - len(line)))
    return f"{line[:middle]}\n{line[middle + 1 :]}"
