"""Reading HTK's label files and master label files (MLF), with HTS's full-context labels."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from align.features.settings import HTK_UNITS
from align.formats.tiers import Interval, Tiers
from lexicon.formats.htk import split_fields, unquote
from phonesets.errors import LexalignError

SILENCES = frozenset(
    "sil sp pau h# silence <s> </s> <sil> <eps> !enter !exit !sil !sent_start !sent_end sent-start sent-end".split()
)
_TIMED = re.compile(r"\s*(\d{1,15}(?:\.\d*)?)\s+(\d{1,15}(?:\.\d*)?)\s+(\S.*)")
_XWAVES = re.compile(r"^[ \t]*(\d+\.\d+)[ \t]+\d+[ \t]+(\S.*)", re.MULTILINE)
_SCORE = re.compile(r"[-+]?(\d+\.\d*|\d+(?=e))(e[-+]?\d+)?|-\d+")
_STATE = re.compile(r"s\d+|.+\[\d+\]|.+_s\d+")
_FULL_CONTEXT = re.compile(r"[^-]*[\^~][^-]*-([^+]+)\+.*?(\[\d+\])?$")
_TRIPHONE = re.compile(r"[^-+]+-([^-+]+)(?:\+[^-+]+)?|([^-+]+)\+[^-+]+")


class Row(NamedTuple):
    labels: list[str]  # lowest level first: state, phone, word
    start: float | None = None
    end: float | None = None


def is_silence(label: str) -> bool:
    return label.lower() in SILENCES and label.lower() != "silence"  # which people also say


def parse_lab(text: str, path: Path | None = None) -> list[Row] | None:
    """The rows of a `.lab` file, or None if it is a plain transcript."""
    _, mark, body = f"\n{text}".partition("\n#\n")
    if mark and _XWAVES.match(body.lstrip()):  # Festival and CMU ARCTIC write `end colour label` under a `#`
        ends = [(float(match[1]), match[2].strip()) for match in _XWAVES.finditer(body)]
        return [Row([label], start, max(start, end)) for (start, _), (end, label) in pairwise([(0.0, ""), *ends])]
    return parse_rows(enumerate(text.split("\n"), 1), path) if _is_timed(text) else None


def _is_timed(text: str) -> bool:
    """As against a transcript that starts with numbers."""
    lines = [line for line in text[:10_000].split("\n", 12)[:12] if line.strip()]
    matches = [match for line in lines if (match := _TIMED.match(line))]
    if not matches or len(matches) < max(len(lines) - 1, min(len(lines), 2)):  # allow for a title
        return False
    if len(matches) == 1 and len(matches[0][3].split()) > 2:
        return False
    return all("." in match[2] or float(match[2]) >= 10_000 or not float(match[2]) for match in matches[1:] or matches)


def parse_rows(lines: Iterable[tuple[int, str]], path: Path | None) -> list[Row]:
    """The first transcription among numbered lines."""
    rows: list[Row] = []
    for number, line in lines:
        if line.strip() == "///":
            break
        if match := _TIMED.match(line):
            first, *others = split_fields(match[3])
            labels = [first, *(field for field in others if not _SCORE.fullmatch(field))]
            start, end = float(match[1]), float(match[2])
            if end < start:
                raise LexalignError(f"the label {first[:40]!r} ends before it starts", path, number)
            # Other tools write seconds here; a fraction of 100 ns would make no sense.
            unit = 1 if "." in match[1] + match[2] and end < 200_000 and (end - start < 1000) else HTK_UNITS
            if len(rows) == 1 and rows[0].start is None:  # a title
                rows.clear()
            rows.append(Row(labels, start / unit, end / unit))
        elif line.strip():
            if rows and rows[-1].start is not None:
                raise LexalignError(f"expected `start end label`, found {line.strip()[:60]!r}", path, number)
            rows.append(Row(split_fields(line)))
    return rows


def parse_mlf(text: str, path: Path | None = None) -> Iterator[tuple[str, int, list[Row] | LexalignError]]:
    """Each entry's name (its pattern without `*/` or the suffix), line, and rows or fault."""
    name, first = None, 0
    lines: list[tuple[int, str]] = []

    def entry() -> tuple[str, int, list[Row] | LexalignError]:
        try:
            return name or "", first, parse_rows(lines, path)
        except LexalignError as error:
            return name or "", first, error

    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        opens = line[:1] == '"' and (line[-1] == '"' if name is None else line.lower().endswith(('.lab"', '.rec"')))
        if name is not None and (opens or line == "."):
            yield entry()
            name = None
        if opens or (name is None and line.lower().endswith((".lab", ".rec"))):
            pattern = line.strip('"') if re.search(r"\\[^0-3\"'\\]", line) else unquote(line)  # a Windows path?
            name = re.sub(r"^.*\*/|\.[A-Za-z]{1,4}$", "", pattern.replace("\\", "/"))
            first, lines = number, []
        elif name is not None:
            lines.append((number, line))
    if name is not None:
        yield entry()


def rows_to_tiers(rows: list[Row]) -> Tiers:
    """`words`, `phones` and `states`, as far as timed rows have them. Silence keeps its label."""
    timed = [(row.labels, row.start, row.end) for row in rows if row.start is not None and row.end is not None]
    if not timed:
        return {}
    timed = [(_split_context(labels), start, end) for labels, start, end in timed]
    depth = max(len(labels) for labels, _, _ in timed)
    if depth > 1 and all(_STATE.fullmatch(labels[0]) for labels, _, _ in timed):
        names = ["states", "phones", "words"][:depth]
    else:
        names = ["phones", "words"][:depth]
    tiers: Tiers = {name: [] for name in names}
    phone = ""
    for labels, start, end in timed:
        for level, name in enumerate(names):
            intervals = tiers[name]
            if level < len(labels):
                label = labels[level]
                if name == "phones" and depth > 1:
                    label = phone = _centre(label)
                intervals.append(Interval(label, start, end))
            elif intervals and not (name == "words" and phone.lower() in SILENCES):  # a pause is no part of a word
                intervals[-1] = intervals[-1]._replace(end=end)
    tiers = {name: [item for item in tiers[name] if item.end > item.start] for name in reversed(names)}
    if depth == 1:
        centres = [item._replace(label=_centre(item.label)) for item in tiers["phones"]]
        return {"phones": centres} if _look_like_phones(centres) else {"words": tiers["phones"]}
    return tiers


def _split_context(labels: list[str]) -> list[str]:
    """HTS's `a^b-c+d=e...` is the phone c; with `[2]` at its end, it is that phone's first state."""
    if not (match := _FULL_CONTEXT.match(labels[0])):
        return labels
    phone, state = match.groups()
    if not state:
        return [phone]
    return [phone + state, phone] if state == "[2]" else [phone + state]


def _centre(label: str) -> str:
    match = _TRIPHONE.fullmatch(label)
    return match[1] or match[2] if match else label


def _look_like_phones(intervals: list[Interval]) -> bool:
    spoken = [item for item in intervals if item.label.lower() not in SILENCES]
    short = sum(len(item.label.rstrip("012")) <= 2 for item in spoken)
    brief = sum(end - start < 0.25 for _, start, end in spoken)
    return not spoken or (short >= 0.7 * len(spoken) and 2 * brief > len(spoken))
