"""HTK's label files and master label files (MLF): read, with HTS's full-context labels, and written as HVite does."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from align.alignment import Phone, Word
from align.features.settings import HTK_UNITS, Grid, whole_samples
from align.formats.tiers import (
    UNTRANSCRIBED_PHONE,
    UNTRANSCRIBED_WORD,
    AlignedRecording,
    Interval,
    OutputOptions,
    Tiers,
)
from lexicon.formats.htk import FIELD, quote, split_fields, unquote
from phonesets.errors import LexalignError
from phonesets.pauses import PAUSES, SILENCE

OVERLAP = "<overlap>"

_STATES = 3  # HInit passes over an example with fewer frames than its HMM has states
_TIMED = re.compile(r"\s*(\d{1,15}(?:\.\d*)?)\s+(\d{1,15}(?:\.\d*)?)\s+(\S.*)")
_XWAVES_MARK = re.compile(r"^[ \t]*#[ \t]*\n", re.MULTILINE)
_XWAVES = re.compile(r"\s*(\d{1,9}\.\d+)[ \t]+\d+[ \t]+(\S.*)")
_SCORE = re.compile(r"[-+]?(\d+\.\d*|\d+(?=e))(e[-+]?\d+)?|-\d+")
_STATE = re.compile(r"s\d+|.+\[\d+\]|.+_s\d+")
_FULL_CONTEXT = re.compile(r"[^-^~]*[\^~][^-]*-([^+]+)\+.*?(\[\d+\])?$")
_TRIPHONE = re.compile(r"[^-+]+-([^-+]+)(?:\+[^-+]+)?|([^-+]+)\+[^-+]+")


class Row(NamedTuple):
    labels: list[str]  # lowest level first: state, phone, word
    start: float | None = None
    end: float | None = None


def parse_lab(text: str, path: Path | None = None) -> list[Row] | None:
    """The rows of a `.lab` file, or None if it is a plain transcript."""
    if (mark := _XWAVES_MARK.search(text)) and _XWAVES.match(text, mark.end()):
        first = text.count("\n", 0, mark.end()) + 1
        return _parse_xwaves(enumerate(text[mark.end() :].split("\n"), first), path)
    return parse_rows(enumerate(text.split("\n"), 1), path) if _is_timed(text) else None


def _parse_xwaves(lines: Iterable[tuple[int, str]], path: Path | None) -> list[Row]:
    """Festival and CMU ARCTIC write `end colour label` under a `#`."""
    rows, start = [], 0.0
    for number, line in lines:
        if match := _XWAVES.match(line):
            rows.append(Row([match[2].strip()], start, max(start, float(match[1]))))
            start = float(match[1])
        elif line.strip():
            raise LexalignError(f"expected `end colour label`, found {line.strip()[:60]!r}", path, number)
    return rows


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
    name, first, closed = None, 0, True
    lines: list[tuple[int, str]] = []
    fault: LexalignError | None = None

    def entry() -> tuple[str, int, list[Row] | LexalignError]:
        try:
            return name or "", first, fault or parse_rows(lines, path)
        except LexalignError as error:
            return name or "", first, error

    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.strip()):
            continue
        if closed and re.match(r'"[^"]*"\s*[-=]>', line):
            raise LexalignError("a pattern that points to a folder is not followed; name that folder", path, number)
        named = line.lower().removesuffix('"').endswith((".lab", ".rec"))
        if (line[0] == line[-1] == '"' and (closed or named)) or (closed and named):
            if name is not None:
                yield entry()
            pattern = line.strip('"') if re.search(r"\\[^0-3\"'\\]", line) else unquote(line)  # a Windows path?
            name = re.sub(r"^.*\*/|\.[A-Za-z]{1,4}$", "", pattern.replace("\\", "/"))
            first, lines, closed, fault = number, [], False, None
        elif line == "." or line.upper() == "#!MLF!#":
            closed = True
        elif not closed:
            lines.append((number, line))
        elif name is not None and line[0] != "#":
            fault = fault or LexalignError(f"{line[:60]!r} comes after the `.` that ends its entry", path, number)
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
            elif intervals and not (name == "words" and phone.lower() in PAUSES):  # a pause is no part of a word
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
    spoken = [item for item in intervals if item.label.lower() not in PAUSES]
    short = sum(len(item.label.rstrip("012")) <= 2 for item in spoken)
    brief = sum(end - start < 0.25 for _, start, end in spoken)
    return not spoken or (short >= 0.7 * len(spoken) and 2 * brief > len(spoken))


class _Segment(NamedTuple):
    start: float
    phone: Phone
    word: str = ""  # on a word's first phone
    state: int | None = None
    opens: bool = True  # the phone starts here


def format_lab(recording: AlignedRecording, options: OutputOptions) -> str:
    """`start end phone score [word]`; or, if the phones have states, `start end state score [phone score [word]]`."""
    grid = Grid(*options.frames) if options.frames else Grid(rate=16000)
    rate, period = grid.rate or recording.sample_rate, round(grid.step * HTK_UNITS)
    step, window = (whole_samples(own, rate) / rate for own in (grid.step, grid.window))
    count = max(1, int((recording.duration - window) / step + 1e-6) + 1)
    # HTK's frame k is the window that starts at k steps, so it stands for a moment later than that.
    lag, segments = (window - step) / 2, list(_segments(recording))
    wanted = [0, *(min(max(round((own.start - lag) / step), 0), count) for own in segments[1:]), count]
    edges = _with_room(wanted, _needs(segments, wanted))
    lengths = [after - before for before, after in pairwise(edges)]
    totals = lengths.copy()  # frames from each segment to the end of its phone
    for at in range(len(segments) - 1, 0, -1):
        totals[at - 1] += 0 if segments[at].opens else totals[at]
    lines = []
    for (_, phone, word, state, opens), first, length, total in zip(segments, edges, lengths, totals, strict=False):
        if length or phone.label:
            line = f"{first * period} {(first + length) * period}"
            if state is not None:
                line += f" s{state + 2} {phone.score * length:.6f}"
            if opens:
                line += f" {quote(phone.label or SILENCE)} {phone.score * total:.6f}"
            lines.append(f"{line} {quote(word)}\n" if word else f"{line}\n")
    return "".join(lines)


def _segments(recording: AlignedRecording) -> Iterator[_Segment]:
    """In order, with the pauses between them, which have no label yet."""
    words = _one_voice(recording)
    first = 0 if any(phone.states for word in words for phone in word.phones) else None
    pause, time = Phone("", 0, 0), 0.0
    for word in words:
        if word.start > time:
            yield _Segment(time, pause, SILENCE, first)
        label = word.label
        for phone in word.phones:
            for at, (state, start) in enumerate(phone.states or [(first, 0.0)]):
                yield _Segment(max(start, phone.start), phone, label, state, at == 0)
                label = ""
        time = word.end
    yield _Segment(time, pause, SILENCE, first)


def _one_voice(recording: AlignedRecording) -> list[Word]:
    """HTK has one row of labels, so words that overlap become one noise, as speech that has no words does."""

    def noise(label: str, start: float, end: float) -> Word:
        return Word(label, start, end, 0.0, (Phone(UNTRANSCRIBED_PHONE, start, end),))

    words = [word for own in recording.tiers.values() for word in own.words if word.phones]
    words += [noise(UNTRANSCRIBED_WORD, *gap) for own in recording.tiers.values() for gap in own.untranscribed]
    merged: list[Word] = []
    for word in sorted(words, key=lambda word: word.start):
        if merged and word.start < merged[-1].end - 1e-3:
            merged[-1] = noise(OVERLAP, merged[-1].start, max(merged[-1].end, word.end))
        else:
            merged.append(word)
    return merged


def _needs(segments: list[_Segment], edges: list[int]) -> list[int]:
    """The fewest frames for each segment, or 0 for a pause that is too short to keep."""
    needs, rows = [], 0
    for own, after, (start, end) in zip(segments, [*segments[1:], None], pairwise(edges), strict=True):
        rows = 1 if own.opens else rows + 1
        if not own.phone.label:
            needs.append(_STATES if end - start >= _STATES - 1 or len(segments) == 1 else 0)
        else:  # the row of a phone's last state makes up for any that were skipped
            needs.append(1 if after and not after.opens else max(1, _STATES + 1 - rows))
    return needs if sum(needs) <= edges[-1] else [int(bool(own.phone.label)) for own in segments]


def _with_room(edges: list[int], needs: list[int]) -> list[int]:
    """Edges with the same ends that give each segment the frames it needs, if there are enough; and none for none.

    A short segment takes from both sides alike.
    """
    kept = [0, *[edge for edge, need in zip(edges, needs, strict=False) if need][1:], edges[-1]]
    room = list(accumulate(filter(None, needs), initial=0))
    if len(room) == 1:
        return edges
    slack = [edge - own for edge, own in zip(kept, room, strict=True)]
    pushed, pulled = accumulate(slack, max), list(accumulate(reversed(slack), min))[::-1]
    spare = max(edges[-1] - room[-1], 0)
    slack = [min(max((late + early) // 2, 0), spare) for late, early in zip(pushed, pulled, strict=True)]
    moved = [0, *(min(own + at, edges[-1]) for own, at in zip(slack[1:-1], room[1:-1], strict=True)), edges[-1]]
    return [moved[at] for at in accumulate(map(bool, needs), initial=0)]


def corpus_files(labs: Mapping[str, str]) -> dict[str, str]:
    """The files of the `mlf` format by their relative paths, from each recording's name and `format_lab`."""
    aligned, words, phones = ["#!MLF!#\n"], ["#!MLF!#\n"], ["#!MLF!#\n"]
    entries = {(SILENCE, SILENCE)}
    stems = Counter(name.rpartition("/")[2] for name in labs)
    # HTK takes the first pattern that matches, so */a/b/x must come before */b/x and */x.
    for name in sorted(labs, key=lambda name: (-name.count("/") * (stems[name.rpartition("/")[2]] > 1), name)):
        stem = name.rpartition("/")[2]
        title = '"*/' + re.sub(r'(["\\])', r"\\\1", stem if stems[stem] == 1 else name) + '.lab"\n'
        rows, said = _phones_and_words(labs[name])
        aligned += [title, labs[name], ".\n"]
        phones += [title, *(f"{start} {end} {phone}\n" for start, end, phone in rows), ".\n"]
        words += [title, *(f"{own[0]}\n" for own in said if own != [SILENCE, SILENCE]), ".\n"]
        entries.update((word, " ".join(own)) for word, *own in said)
    labels = {label for _, own in entries for label in FIELD.findall(own)}
    in_order = sorted(entries, key=lambda entry: (unquote(entry[0]), entry[1]))  # code points sort as bytes do
    return {
        "aligned.mlf": "".join(aligned),
        "htk/words.mlf": "".join(words),
        "htk/phones.mlf": "".join(phones),
        "htk/dict": "".join(f"{word} {own}\n" for word, own in in_order),
        "htk/phones.list": "".join(f"{label}\n" for label in sorted(labels, key=unquote)),
    }


def _phones_and_words(lab: str) -> tuple[list[list[str]], list[list[str]]]:
    """[start, end, phone] for each phone and [word, its phones...] for each word, still quoted."""
    lines = [FIELD.findall(line) if '"' in line else line.split(" ") for line in lab.split("\n")[:-1]]
    at = 4 if len(lines[0]) > 5 else 2  # the first row has every level
    rows: list[list[str]] = []
    said: list[list[str]] = []
    for fields in lines:
        if len(fields) > at + 2:
            said.append([fields[-1]])
        if len(fields) > at:
            rows.append([*fields[:2], fields[at]])
            said[-1].append(fields[at])
        rows[-1][1] = fields[1]
    return rows, said
