"""The plain text under HTML, Markdown and words broken over lines, with the way back to the source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator

from lexicon.entries import word_key

type Edit = tuple[int, int, str]  # what replaces a span

# Every pattern stops at its own next opening or at a bound, so that unclosed marks cost no more than closed ones.
_HTML = (
    r"(?is)<!--(?:(?!<!--).)*?-->|<(script|style|head)\b(?:(?!<\1\b).)*?</\1>|<[!?][a-z][^<>]*>"
    r"|<(?P<closing>/)?(?P<name>[a-z][a-z0-9]*(?:[:-][a-z0-9]+)*+)(?P<rest>\s[^<>]*+|/)?>"
    r"|(?P<entity>&(?:[a-z][a-z0-9]{1,30}|#\d{1,7}|#x[0-9a-f]{1,6});)"
)
# Any other name in angle brackets may be a word or a noise, unless it is closed or has attributes.
_ALWAYS_TAGS = frozenset("html p br hr div ul ol li tr td h1 h2 h3 h4 h5 h6 span em strong font wbr".split())
_INLINE = frozenset("a abbr b cite code del em font i ins mark q s small span strong sub sup u wbr".split())
_TARGET = r"""\([^\s()]*(?:\([^\s()]*\)[^\s()]*)?(?: "[^"\n]*")?\)"""
_MARKDOWN = (
    rf"(?m)!\[[^\[\]]*\]{_TARGET}|\[\^\w+\]:?|(?<!\w)\[(?P<text>[^\[\]]+)\](?:{_TARGET}|\[(?P<reference>[^\[\]]+)\])"
    r"|^ {0,3}(?:\[[^\[\]\n]+\]: *\S*[/.]\S.*|(?:[*=] *){3,}+\r?$|(?:```|~~~).*|\+ )"
)
_NUMBERED = r"\n {0,8}(\d{1,3})[.)] "  # a line's end is far quicker to look for than its start
_EMPHASIS = r"(?<![\w*])(\*{1,3}|_{1,2})(?=[^\s*_])[^*_]{1,1000}+(?<=\S)(\1)(?![*_])"
_BREAK = r"[-‐\xad¬][ \t]*+\r?\n[ \t]*+([^\W\d_]{1,40})"
_HEAD = r"[^\W\d_]+\Z"


class Plain:
    """A text after some edits."""

    def __init__(self, source: str, edits: Iterable[Edit]) -> None:
        self._starts: list[int] = []  # of each replacement, in the text
        self._ends: list[int] = []
        self._shifts = [0]  # how far the source is ahead, after that many edits
        pieces, position = list[str](), 0
        for start, end, replacement in edits:
            pieces += source[position:start], replacement
            self._starts.append(start - self._shifts[-1])
            self._ends.append(self._starts[-1] + len(replacement))
            self._shifts.append(end - self._ends[-1])
            position = end
        self.text = "".join([*pieces, source[position:]])

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        return start + self._shifts[bisect_right(self._ends, start)], end + self._shifts[bisect_left(self._starts, end)]


def stripped(text: str, known: Container[str]) -> list[Plain]:
    """The text after each step that changes it; none for plain text."""
    steps = []
    for find in (_html, _markdown, _list_numbers, _emphasis, lambda text: _line_breaks(text, known)):
        if edits := list(find(text)):
            steps.append(Plain(text, edits))
            text = steps[-1].text
    return steps


def may_have_markup(text: str) -> bool:
    return "\n" in text or "<" in text or "&" in text or "*" in text or "[" in text or "_" in text


def _html(text: str) -> Iterator[Edit]:
    if "<" not in text and "&" not in text:
        return
    from html import unescape

    closed = {name.lower() for name in re.findall(r"</([\w:-]+)", text)}
    for match in re.finditer(_HTML, text):
        name, rest = (match["name"] or "").lower(), match["rest"] or ""
        if match["entity"]:
            yield *match.span(), unescape(match[0])
        elif not name or name in closed or name in _ALWAYS_TAGS or "=" in rest or rest.endswith("/"):
            yield *match.span(), "" if name in _INLINE else "\n"


def _markdown(text: str) -> Iterator[Edit]:
    """Two noises in a row look like a link by reference, which counts only where the reference is defined."""
    if not re.search(r"[\[*=`~+]", text):
        return
    defined = set(re.findall(r"\[([^\[\]\n]+)\]:", text))
    for match in re.finditer(_MARKDOWN, text):
        if not match["text"]:
            yield *match.span(), ""
        elif match["reference"] is None or match["reference"] in defined:
            yield match.start(), match.start("text"), ""
            yield match.end("text"), match.end(), ""


def _list_numbers(text: str) -> Iterator[Edit]:
    """Numbers at the starts of lines, where they count up."""
    items = list(re.finditer(_NUMBERED, "\n" + text))
    numbers = [-2, *(int(item[1]) for item in items), -2]
    for item, before, number, after in zip(items, numbers, numbers[1:], numbers[2:], strict=False):
        if before + 1 == number or number + 1 == after:
            yield item.start(), item.end() - 1, ""


def _emphasis(text: str) -> Iterator[Edit]:
    for match in re.finditer(_EMPHASIS, text) if "*" in text or "_" in text else ():
        yield *match.span(1), ""
        yield *match.span(2), ""


def _line_breaks(text: str, known: Container[str]) -> Iterator[Edit]:
    """A hyphen that ends a line goes, unless it joins two words; after a false start, the words stay apart."""
    for match in re.finditer(_BREAK, text):
        before = re.search(_HEAD, text[max(match.start() - 40, 0) : match.start()])
        if not before or (match[1][0].isupper() and not (before[0] + match[1]).isupper()):
            continue
        head, tail = word_key(before[0]), word_key(match[1])
        if head + tail in known and head != tail:
            yield match.start(), match.start(1), ""
        elif not tail.startswith(head):
            yield match.start(), match.start(1), "-" * (f"{head}-{tail}" in known or (head in known and tail in known))
