"""What is typed around the speech in a transcript: speaker labels, headings and time stamps."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple


class Aside(NamedTuple):
    """A part of a transcript that is for the reader, and is not expected in the audio."""

    start: int
    end: int
    speaker: str = ""  # for a label
    may_be_read: bool = False  # as a heading is in an audiobook, or a lone word before a colon


# In a copy of the text, of the same length, emphasis is NULs, and an HTML block starts a line.
_BLOCK = re.compile(r"</?(?:p|br|div|li|dt|dd|tr|blockquote)\b[^<>]{0,200}>|</(?:h[1-6]|title)>", re.I)
_HTML_HEADING = re.compile(r"<(?:h[1-6]|title)\b[^<>]{0,200}>", re.I)
_EMPHASIS = re.compile(r"</?(?:b|strong|i|em|u|span|a|font)\b[^<>]{0,200}>|\*+|(?<!\w)_+|(?<!_)_++(?!\w)", re.I)

_CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d{1,3})?"
_TIMES = rf"{_CLOCK}(?: ?(?:-|–|-->) ?{_CLOCK})?"
_STAMP = rf"(?:[\[(<{{]{_TIMES}[\])>}}]|#{_CLOCK}-\d#|{_TIMES})"
_ANY_STAMP = re.compile(rf"(?<![\w:.,$£€]){_STAMP}(?![\w:]| ?[AaPp]\.?[Mm]\b)")
_NAME = r"[^\W\d_][\w'’.-]{0,29}(?: [\w#][\w'’.-]{0,29}){0,3}"
_GAP = r"[ \t\0\xa0]*+"
_LABEL = re.compile(
    rf"{_GAP}(?:(?:>>?|[-–—]){_GAP})?(?:{_STAMP}{_GAP}(?:[-–|]{_GAP})?)?(?P<open>\[)?(?P<name>{_NAME})(?(open)\])"
    rf"(?P<stamp>{_GAP}(?<=[\s\0]){_STAMP})?(?:{_GAP}\([^()]{{1,30}}\))?"
    rf"(?:{_GAP}(?P<colon>[:：])(?![\d/:])\0*|(?(open)|{_GAP}$))"
)
_INNER_LABEL = re.compile(r"(?<=[\s\0])(?P<name>(?:Speaker )?\w{1,30})\0*:\0*(?=\s)")
_QUESTION_OR_ANSWER = re.compile(rf"{_GAP}(?P<name>[QA])\.\0*(?=\s)")
_ROLE = re.compile(
    r"(?:speaker|spkr?|talker|participant|person|voice|interviewe[er]|respondent|informant|moderator|narrator|host"
    r"|guest|unknown(?: speaker)?)(?:[ _-]?#?\d{1,3}|[ _-][a-z])?|[a-z]\d{0,2}",
    re.I,
)
_DIVISION = re.compile(
    r"(?:chapter|part|section|book|volume|act|scene|episode|session|interview|transcript|recording|tape|side|appendix"
    r"|introduction|preface|prologue|epilogue|conclusion)\b",
    re.I,
)
_FIELDS = frozenset("title date time place location duration length file project topic subject transcriber".split())
_LEAD_INS = frozenset(
    "note notes warning caution example remember listen look see well yes no so and but now first second third "
    "finally step figure table rule lesson tip hint reason result problem solution item number".split()
)
_SENTENCE_END = re.compile(r"[.?!…,;:—–-][\"'”’)\]]*$")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_PREAMBLE = 12  # the most lines before the first label that are taken for a title block
_LONGEST_TITLE = 80  # characters
_STAMP_STEP = 120  # seconds: a time that follows a stamp so closely is the next stamp


class _Line(NamedTuple):
    start: int
    text: str  # of the copy
    words: str
    alone: bool  # between empty lines
    underlined: bool


def asides(text: str) -> list[Aside]:
    """In order, and not overlapping. A text that would have no words left has none."""
    if not ("\n" in text or ":" in text or "：" in text or "<h" in text or text[:1] == "["):
        return []
    copy = _HTML_HEADING.sub(lambda tag: "\n# ".ljust(len(tag[0]), "\0"), text)
    copy = _BLOCK.sub(lambda tag: "\n".ljust(len(tag[0])), copy)
    copy = _EMPHASIS.sub(lambda mark: "\0" * len(mark[0]), copy)
    lines = _lines(copy)
    labels = _labels(lines)
    candidates = [*_headings(lines, labels, text), *labels.values(), *_inner_labels(copy, lines, labels)]
    found: list[Aside] = []
    for aside in sorted([*candidates, *_stamps(lines)], key=lambda own: (own.start, -own.end)):
        if not found or aside.start >= found[-1].end:
            found.append(aside)
    return found if any(map(str.isalnum, blanked(copy, found))) else []


def without_asides(text: str) -> str:
    """The text with spaces in their place, so that offsets in it stay the same."""
    return blanked(text, found) if (found := asides(text)) else text


def blanked(text: str, found: list[Aside]) -> str:
    pieces, position = [], 0
    for start, end, *_ in found:
        pieces += [text[position:start], " " * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])


def _lines(copy: str) -> list[_Line]:
    """Those that are not empty."""
    found = list(re.finditer(r"(?m)^[^\S\n]*+\S.*", copy))
    lines = []
    for at, match in enumerate(found):
        before = at == 0 or match.start() > found[at - 1].end() + 1
        following = found[at + 1] if at + 1 < len(found) else None
        after = following is None or following.start() > match.end() + 1
        underlined = bool(following and not after and _UNDERLINE.fullmatch(following[0].strip()))
        lines.append(_Line(match.start(), match[0], match[0].replace("\0", "").strip(), before and after, underlined))
    return lines


def _labels(lines: list[_Line]) -> dict[int, Aside]:
    """By line. A name before a colon counts only where the transcript as a whole is laid out in turns."""
    matches = {at: match for at, line in enumerate(lines) if (match := _label(line.text))}
    short = {at: match for at, line in enumerate(lines) if (match := _QUESTION_OR_ANSWER.match(line.text))}
    if len({match["name"] for match in short.values()}) == 2:
        matches |= short
    counts = Counter(match["name"].casefold() for match in matches.values())
    names = {
        at: match
        for at, match in matches.items()
        if _is_capitalised(name := match["name"])
        or _ROLE.fullmatch(name)
        or (" " not in name and (counts[name] > 1 or len(matches) == len(lines) > 1))
    }
    first = next(iter(sorted(names)), 0)
    opens = first <= _PREAMBLE and all(_may_be_title(line.words) for line in lines[:first])
    if len(names) == 1:  # it may be the end of a sentence that runs on from the line before
        opens = opens and not any(word.islower() for word in names[first]["name"].split())
        opens = opens and (not first or lines[first - 1].alone or lines[first - 1].words.startswith("#"))
    in_turns = opens or (10 * len(names) >= len(lines) and max(counts.values(), default=0) > 1)
    return {
        at: Aside(lines[at].start, lines[at].start + match.end(), match["name"], len(names) == 1)
        for at, match in sorted(names.items())
        if in_turns or _ROLE.fullmatch(match["name"])
    }


def _label(line: str) -> re.Match[str] | None:
    if not (match := _LABEL.match(line)):
        return None
    name = match["name"]
    if match["open"] and re.fullmatch(r" *\S*[/.]\w\S*(?: [\"'(].*)?", line[match.end() :]):  # a Markdown link's target
        return None
    if name.lower() in _FIELDS or name.split()[0].lower() in _LEAD_INS or _DIVISION.match(name):
        return None
    return match if match["colon"] or match["stamp"] or (name[-1].isdigit() and _ROLE.fullmatch(name)) else None


def _inner_labels(copy: str, lines: list[_Line], labels: dict[int, Aside]) -> Iterator[Aside]:
    """Turns that run on in one paragraph."""
    known = {label.speaker for label in labels.values()}
    for match in _INNER_LABEL.finditer(copy) if known else ():
        name, start = match["name"], match.start()
        is_new = len(lines) == 1 and name.istitle() and name.lower() not in _LEAD_INS
        after_sentence = copy[max(start - 9, 0) : start].rstrip(' \0"”').endswith((".", "?", "!"))
        if is_new or name.startswith("Speaker ") or (name in known and (after_sentence or len(lines) == 1)):
            yield Aside(start, match.end(), name, is_new)


def _headings(lines: list[_Line], labels: dict[int, Aside], text: str) -> Iterator[Aside]:
    first_label, in_capitals = min(labels, default=0), text[-2000:].isupper()
    for at, line in enumerate(lines):
        if at in labels or len(line.words) > 3 * _LONGEST_TITLE:
            continue
        source = text[line.start : line.start + len(line.text)].strip()
        marked = line.underlined or re.match(r"#{1,6}\s", line.words) or re.fullmatch(r"(\*\*|__)[^*_.?!]+\1", source)
        in_preamble = at < first_label <= _PREAMBLE and _may_be_title(line.words)
        follows_label = at - 1 in labels and labels[at - 1].end >= lines[at - 1].start + len(
            lines[at - 1].text.rstrip()
        )
        if marked or in_preamble or (not follows_label and _is_title(line, in_capitals)):
            yield Aside(line.start, line.start + len(line.text), may_be_read=True)


def _may_be_title(words: str) -> bool:
    is_field = words.partition(":")[0].lower() in _FIELDS
    is_short = len(words) <= _LONGEST_TITLE and not words[:1].islower() and not _SENTENCE_END.search(words)
    return is_short or is_field or words.startswith("#") or not any(map(str.isalpha, words))


def _is_title(line: _Line, in_capitals: bool) -> bool:
    """Without markup, only its wording and capitals tell a title from a short sentence."""
    words = line.words.split()
    if not 0 < len(words) <= 10 or words[0].islower():
        return False
    if _DIVISION.match(line.words) and re.fullmatch(r"\S+ (?:\d+|[IVXLC]+)\.?", line.words):
        return True
    if _SENTENCE_END.search(line.words) or (in_capitals and len(words) > 2):
        return False
    if _DIVISION.match(line.words):
        return line.alone or len(words) <= 2
    return line.alone and not in_capitals and len(words) > 1 and _is_capitalised(line.words)


def _is_capitalised(phrase: str) -> bool:
    """Small words such as `of` and `van` need not be, unless they come first or last."""
    words = phrase.split()
    lower = [word for word in words if word[0].islower()]
    return not (words[0][0].islower() or words[-1][0].islower()) and all(len(word) <= 4 for word in lower)


def _stamps(lines: list[_Line]) -> Iterator[Aside]:
    """A bare time within a line may be a time of day, unless it starts at zero or continues a run of stamps."""
    found = [(line, match) for line in lines if ":" in line.text for match in _ANY_STAMP.finditer(line.text)]
    margins = {line.start: len(line.text) - len(line.text.lstrip(" \t\0")) for line in lines} if found else {}
    in_margin = sum(match.start() == margins[line.start] for line, match in found)
    running: int | None = None
    for line, match in found:
        stamp = match[0]
        places = re.findall(r"\d+", re.split(r"[.,\s–-]", stamp)[0])
        seconds = sum(int(place) * 60**power for power, place in enumerate(reversed(places)))
        if match.start() == margins[line.start] and (in_margin > 1 or stamp == line.words):
            running = None
        elif stamp.startswith(("0:", "00:")) or (running is not None and 0 <= seconds - running <= _STAMP_STEP):
            running = seconds if match.start() > margins[line.start] else None
        elif stamp[0].isdigit():
            continue
        yield Aside(line.start + match.start(), line.start + match.end())
