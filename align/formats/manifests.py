"""Manifests in CSV, TSV or JSON: a row for each recording, or for each timed part of one."""

import re
from collections.abc import Iterator
from pathlib import Path

from align.alignment import Utterance
from align.formats.json_format import load_objects
from align.formats.tables import SEPARATORS, guess_separator, parse_rows
from align.formats.times import parse_time
from align.formats.utterances import Entry, parse_channel
from phonesets.errors import LexalignError

# Headings without case, spaces or punctuation, the likeliest first.
_HEADINGS = {
    "audio": "path audio audiopath audiofilepath audiofile audiofilename wav wavpath wavfile wavfilename filepath "
    "file filename soundfile recording recordingid clip id uttid utteranceid name",
    "text": "text transcript transcription sentence normalizedtext normalisedtext normalizedtranscription rawtext "
    "wrd words utterance prompt orthography word",
    "speaker": "speaker speakerid speakername spk spkid clientid talker participant",
    "start": "start starttime starts startsec startseconds begin begintime onset offset tmin xmin startms",
    "end": "end endtime ends endsec endseconds stop tmax xmax offset endms",
    "duration": "duration dur durationms",
    "channel": "channel",
}
_TIMES = ("start", "end", "duration")
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")

Rows = list[tuple[int, list[str]]]


def parse_manifest(text: str, path: Path) -> Iterator[Entry]:
    separator, header_line, headings = _find_header(text)
    if headings:
        columns = _columns(headings)
        body = "\n" * header_line + "".join(text.split("\n", header_line)[header_line:])  # rows keep their numbers
        rows = [row for row in parse_rows(body, separator, path) if _plain(row[1]) != headings]
    else:
        separator = guess_separator(text)
        rows = parse_rows(text, separator, path)
        if len(rows) > 1:  # a lone cell is then a title
            rows = [(number, cells) for number, cells in rows if any(cells[1:])]
        columns = _guess_columns(rows, separator, path)
    width = len(headings) or max(columns.values()) + 1
    from_zero = any(cells[columns["channel"] :][:1] == ["0"] for _, cells in rows) if "channel" in columns else False
    units = _units(columns, headings)
    lines: list[str] = []
    for number, cells in rows:
        values = {role: cells[at] if at < len(cells) else "" for role, at in columns.items()}
        may_be_title = not headings and number == rows[0][0] and not re.search(r"[\d/.]", cells[0])
        try:
            if any(cells[width:]) and (headings or width == 2):  # text that holds separators, with no quotes
                lines = lines or text.split("\n")
                *before, values["text"] = lines[number - 1].split(separator, width - 1)
                if columns["text"] != width - 1 or [cell.strip(' "') for cell in before] != cells[: width - 1]:
                    raise ValueError(f"the row has {len(cells)} cells, not {width}; put quotes round its text")
            if not values["audio"]:
                raise ValueError("the row names no audio file")
            for role in _TIMES:
                if _GROUPED.fullmatch(values.get(role, "")) and (separator == "," or units[role] != 1):
                    raise ValueError(f"the comma in {values[role]} is ambiguous; drop it, or write a decimal point")
            yield Entry(values["audio"], number, (_utterance(values, units, from_zero),), stray=may_be_title)
        except ValueError as error:
            yield Entry(values["audio"] or f"{path.name} line {number}", number, problem=str(error))


def parse_json_manifest(text: str, path: Path) -> Iterator[Entry]:
    """An object on each line, as NeMo and Hugging Face have it, or a list of them."""
    layouts: dict[tuple[str, ...], tuple[dict[str, int], dict[str, float]]] = {}
    for number, row in load_objects(text, path):
        if (keys := tuple(row)) not in layouts:
            columns = _columns(headings := _plain(list(keys)))
            layouts[keys] = columns, _units(columns, headings)
        (columns, units), cells = layouts[keys], list(row.values())
        if "audio" not in columns or (len(layouts) == 1 and "text" not in columns):
            raise LexalignError("expected keys such as `audio_filepath` or `file_name`, and `text`", path, number)
        values = {role: _cell(cells[at]) for role, at in columns.items()}
        try:
            if type(cells[columns["audio"]]) is int:  # the number of a recogniser's segment
                continue
            if not (values["audio"] and "text" in values):
                raise ValueError("the row needs both an audio file and a text")
            yield Entry(values["audio"], number, (_utterance(values, units, from_zero=True),))
        except ValueError as error:
            yield Entry(values["audio"] or f"{path.name} line {number}", number, problem=str(error))


def _cell(value: object) -> str:
    if isinstance(value, dict):  # Hugging Face's audio
        value = value.get("path")
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _units(columns: dict[str, int], headings: list[str]) -> dict[str, float]:
    return {role: 1e-3 if headings and headings[at].endswith("ms") else 1.0 for role, at in columns.items()}


def _utterance(values: dict[str, str], units: dict[str, float], from_zero: bool) -> Utterance:
    times = {role: parse_time(values[role]) * units[role] for role in _TIMES if values.get(role)}
    if "end" in times and "start" in values and "start" not in times:
        raise ValueError("it has an end but no start")
    start, end = times.get("start", 0.0), times.get("end")
    if end is None and "duration" in times:
        end = start + times["duration"]
    if end is not None and end <= start:
        raise ValueError(f"it ends at {end:g} s, but starts at {start:g} s")
    written = values.get("channel", "")
    channel = int(written) if from_zero and written.isdecimal() and len(written) < 4 else parse_channel(written)
    return Utterance(values["text"].strip(), values.get("speaker", ""), start, end, channel)


def _plain(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The separator, line number and headings of the first row that names an audio and a text column."""
    for number, line in enumerate(text[:100_000].split("\n")[:30], 1):
        for separator in SEPARATORS:
            headings = _plain(line.split(separator)) if separator in line else []
            if {"audio", "text"} <= _columns(headings).keys():
                return separator, number, headings[: max(at for at, heading in enumerate(headings) if heading) + 1]
    return "", 0, []


def _columns(headings: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for role, names in _HEADINGS.items():
        places = (headings.index(name) for name in names.split() if name in headings)
        if (at := next((at for at in places if at not in columns.values()), None)) is not None:
            columns[role] = at
    if "start" not in columns:  # then it is only the file's length, perhaps rounded down
        columns.pop("duration", None)
    return columns


def _guess_columns(rows: Rows, separator: str, path: Path) -> dict[str, int]:
    """Without a header: `audio, text`, LJSpeech's `id|text|text as spoken`, or a speaker before or after the text."""
    sample = [cells[: max(at for at, cell in enumerate(cells) if cell) + 1] for _, cells in rows[:1000]]
    widths = {len(cells) for cells in sample}
    # A table about the audio, such as Common Voice's `clip_durations.tsv`, has a header or holds only measures.
    if any(_columns(_plain(cells)).get("audio") == 0 for cells in sample[:2]) or all(
        re.fullmatch(r"\d+\.\d+", cells[-1]) for cells in sample
    ):
        widths = set()
    if max(widths, default=0) == 2 or (separator in ",;" and len(widths) > 1 and min(widths) == 2):
        return {"audio": 0, "text": 1}
    if max(widths, default=0) == 3 and separator in "|\t":
        second, third = (any(" " in cells[at] for cells in sample if at < len(cells)) for at in (1, 2))
        if second and third:
            return {"audio": 0, "text": 2 if widths == {3} else 1}
        if second or third:
            return {"audio": 0, "text": 1 if second else 2, "speaker": 2 if second else 1}
    raise LexalignError("cannot tell which columns hold the audio and the text; head them `path` and `text`", path, 1)
