"""HTK's prompts and labels as transcripts, and the other lists of `id words`."""

import re
from collections.abc import Iterator
from pathlib import Path

from align.alignment import Utterance
from align.formats.htk.labels import Row, parse_mlf, rows_to_tiers
from align.formats.nist import numbered_lines
from align.formats.utterances import Entry, from_tiers
from phonesets.errors import LexalignError
from phonesets.pauses import is_pause

_FESTIVAL = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')


def parse_mlf_entries(text: str, path: Path) -> Iterator[Entry]:
    for name, number, rows in parse_mlf(text, path):
        if isinstance(rows, LexalignError):
            yield Entry(name, rows.line or number, problem=rows.message)
        else:
            yield Entry(name, number, from_htk_rows(rows))


def from_htk_rows(rows: list[Row]) -> tuple[Utterance, ...]:
    if not (tiers := rows_to_tiers(rows)):
        words = (label for row in rows for label in row.labels if not is_pause(label, among_words=True))
        return (Utterance(" ".join(words), ""),)
    if "words" in tiers and "phones" in tiers:  # a word such as SILENCE, whose one phone is `sil`
        silences = {phone[1:] for phone in tiers["phones"] if is_pause(phone.label)}
        tiers["words"] = [word for word in tiers["words"] if word[1:] not in silences]
    return from_tiers(tiers)


def parse_id_lines(text: str, path: Path) -> Iterator[Entry]:
    """Lines of `id words` (LibriSpeech, HTK's prompts) or `( id "words" )` (Festival)."""
    for number, line in numbered_lines(text):
        match = _FESTIVAL.fullmatch(line)
        key, *words = match.groups() if match else line.split(None, 1)
        # Any prose has this layout, so the id must look like one.
        if re.search(r"[^\W\d].*\d|\d.*[^\W\d]|\d[-_]\d|\d{3}|\w\.[A-Za-z]{3,4}$", key[-255:]):
            yield Entry(key.removeprefix("*/"), number, (Utterance("".join(words), ""),))
