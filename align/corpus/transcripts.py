"""A transcript in a file of its own, named like its audio."""

import re
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.corpus.labels import read_labels
from align.formats.htk.labels import parse_lab
from align.formats.listings import from_htk_rows, parse_trn
from align.formats.subtitles import parse_subtitles
from align.formats.times import parse_span
from align.formats.utterances import arrange, from_tiers, is_alignment, speaker_tiers
from phonesets.errors import LexalignError
from phonesets.files import read_text

# Of transcripts with the same words, the earliest here is used: it says the most.
SUFFIXES = (".eaf", ".textgrid", ".lab", ".txt", ".dot", ".trn", ".srt", ".vtt")
MAX_BYTES = 256 << 20
_TWO_NUMBERS = re.compile(r"^[ \t]*\d[\d.,]*[^\S\n]+\d", re.MULTILINE)
_TIMIT = re.compile(r"0\s+(?:[2-9]\d{3}|\d{5,9})\s+(\S.*)")
_AUDACITY = re.compile(r"(\d+[.,]\d+)\t(\d+[.,]\d+)(?:\t(.*))?")


class Rank(IntEnum):
    """A recording takes its transcript from the best rank that it has."""

    TRANSCRIPT = 0
    SUBTITLES = 1  # often abridged
    ALIGNMENT = 2  # often an aligner's output


class Transcript(NamedTuple):
    utterances: tuple[Utterance, ...]
    rank: Rank = Rank.TRANSCRIPT
    tiers: tuple[str, ...] = ()  # all its speakers in order, where that order may stand for channels


def check_size(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    if size > MAX_BYTES:
        raise LexalignError(f"too large for a transcript: the limit is {MAX_BYTES >> 20} MiB", path)


def read_transcript(path: Path) -> Transcript:
    check_size(path)
    suffix = path.suffix.lower()
    if suffix in (".textgrid", ".eaf"):
        from align.formats.elan import parse_elan

        tiers = parse_elan(read_text(path), path) if suffix == ".eaf" else read_labels(path)
        rank = Rank.ALIGNMENT if is_alignment(tiers) else Rank.TRANSCRIPT
        return Transcript(from_tiers(tiers), rank, tuple(speaker_tiers(tiers)))
    text = read_text(path)
    if suffix in (".srt", ".vtt"):
        return Transcript(parse_subtitles(text, path), Rank.SUBTITLES)
    if suffix in (".dot", ".trn"):
        entries = list(parse_trn(text, path))
        own = [entry for entry in entries if entry.key.lower() == path.stem.lower()]
        chosen = own or [entry for entry in entries if entry.key] or entries
        text = " ".join(entry.utterances[0].text for entry in chosen)
    elif _TWO_NUMBERS.search(text, 0, 500):
        if labels := _audacity_labels(text, path):
            return Transcript(labels)
        if timit := _TIMIT.fullmatch(text.strip()):
            text = timit[1]
        elif suffix == ".lab" and (rows := parse_lab(text, path)):
            return Transcript(from_htk_rows(rows), Rank.ALIGNMENT)
    return Transcript((Utterance(text.strip(), ""),) if text.strip() else ())


def _audacity_labels(text: str, path: Path) -> tuple[Utterance, ...]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip() and line[0] != "\\"]
    turns = []
    for number, line in lines:
        if not (match := _AUDACITY.fullmatch(line)):
            return ()
        try:
            turns.append(Utterance(match[3] or "", "", *parse_span(match[1], match[2])))
        except ValueError as error:
            raise LexalignError(str(error), path, number) from None
    return arrange(turns)
