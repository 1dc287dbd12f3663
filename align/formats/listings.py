"""Files that hold the transcripts of many recordings: trn, dot, MLF, STM and lines of `id text`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.formats.htk.labels import Row, is_silence, parse_mlf, rows_to_tiers
from align.formats.nist import numbered_lines, plain_words, refuse_gb
from align.formats.times import parse_span
from align.formats.utterances import from_tiers
from phonesets.errors import LexalignError

_IGNORED = re.compile(r"IGNORE_?TIME_?SEGMENT_?IN_?SCORING", re.I)
_TRAILING_ID = re.compile(r"\(([^()\s]+)(?:\s+-?\d+)?\)$")  # Sphinx adds a score
_FESTIVAL = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
_CHANNELS = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}


class Entry(NamedTuple):
    """What a listing says about one recording, or about a part of it."""

    key: str  # the audio's path, or its name with no suffix
    line: int
    utterances: tuple[Utterance, ...] = ()
    problem: str = ""
    stray: bool = False  # perhaps a title, so of no account unless it names a recording
    name: str = ""  # for its outputs, where the format gives one


def parse_channel(text: str) -> int | None:
    """From 0, given `A`, `left` or a number from 1."""
    return max(int(text) - 1, 0) if text.isdecimal() and len(text) < 4 else _CHANNELS.get(text.lower())


def parse_trn(text: str, path: Path) -> Iterator[Entry]:
    """Lines of `words (id)`. WSJ's `.dot` has the same layout, and markup of its own that the tokeniser reads."""
    for number, line in numbered_lines(text):
        match = _TRAILING_ID.search(line)
        words = line[: match.start()].strip() if match else line
        if path.suffix.lower() != ".dot":
            words = plain_words(re.sub(r"</?s>", " ", words))
        yield Entry(match[1] if match else "", number, (Utterance(words, ""),), stray=not match)


def parse_stm(text: str, path: Path) -> Iterator[Entry]:
    refuse_gb(text, path)
    for number, line in numbered_lines(text):
        fields = line.split(None, 5)
        try:
            if len(fields) < 5:
                raise ValueError("expected `file channel speaker start end words`")
            start, end = parse_span(*fields[3:5])
        except ValueError as error:
            yield Entry(fields[0], number, problem=str(error), stray=True)
            continue
        words = re.sub(r"^<[^<>\s]*>", "", "".join(fields[5:]))
        words = "" if _IGNORED.search(words) else plain_words(words)
        yield Entry(fields[0], number, (Utterance(words, fields[2], start, end, parse_channel(fields[1])),))


def parse_mlf_entries(text: str, path: Path) -> Iterator[Entry]:
    for name, number, rows in parse_mlf(text, path):
        if isinstance(rows, LexalignError):
            yield Entry(name, rows.line or number, problem=rows.message)
        else:
            yield Entry(name, number, from_htk_rows(rows))


def from_htk_rows(rows: list[Row]) -> tuple[Utterance, ...]:
    if not (tiers := rows_to_tiers(rows)):
        return (Utterance(" ".join(label for row in rows for label in row.labels if not is_silence(label)), ""),)
    if "words" in tiers and "phones" in tiers:  # a word such as SILENCE, whose one phone is `sil`
        silences = {phone[1:] for phone in tiers["phones"] if is_silence(phone.label)}
        tiers["words"] = [word for word in tiers["words"] if word[1:] not in silences]
    return from_tiers(tiers)


def parse_id_lines(text: str, path: Path) -> Iterator[Entry]:
    """Lines of `id words` (LibriSpeech, HTK's prompts) or `( id "words" )` (Festival)."""
    for number, line in numbered_lines(text):
        match = _FESTIVAL.fullmatch(line)
        key, *words = match.groups() if match else line.split(None, 1)
        # Any prose has this layout, so the id must look like one.
        if re.search(r"[^\W\d].*\d|\d.*[^\W\d]|\d[-_]\d|\d{3}|\w\.[A-Za-z]{3,4}$", key):
            yield Entry(key.removeprefix("*/"), number, (Utterance("".join(words), ""),))
