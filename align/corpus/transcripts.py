"""A transcript in a file of its own, named like its audio."""

import re
from enum import IntEnum
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from align.alignment import Utterance
from align.corpus.channels import assign_channels
from align.corpus.files import fold
from align.corpus.labels import read_labels
from align.corpus.recordings import Recording
from align.formats.htk.labels import parse_lab
from align.formats.nist import parse_trn
from align.formats.prompts import from_htk_rows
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


_ANONYMOUS = re.compile(r"(speaker|spkr?|talker|participant|voice)[ _-]?([a-z]|\d\d?)?|[a-z]|s?\d|left|right", re.I)

Candidate = tuple[Path, Transcript | LexalignError]


def read_candidate(path: Path) -> Candidate:
    try:
        return path, read_transcript(path)
    except LexalignError as error:
        return path, error


def needs_no_listing(candidates: list[Candidate]) -> bool:
    return any(isinstance(found, LexalignError) or found.rank == Rank.TRANSCRIPT for _, found in candidates)


def make_recording(
    name: PurePosixPath, file: str, audio: Path, candidates: list[Candidate], speaker: str, hint: str = ""
) -> Recording:
    """`speaker` says whatever the transcript gives to nobody. `hint` may explain why there are no candidates."""
    if not candidates:
        problem = f"no transcript: expected {audio.stem}.lab, .txt or .TextGrid beside it"
        return Recording(name, file, audio, problem=f"{problem} ({hint})" if hint else problem)
    path, chosen = _choose(candidates)
    if isinstance(chosen, LexalignError):
        return Recording(name, file, audio, (), path, str(chosen))
    utterances = []
    for utterance in assign_channels(audio, chosen.utterances, chosen.tiers):
        if not utterance.speaker:
            utterance = utterance._replace(speaker=speaker)
        elif path.suffix.lower() in SUFFIXES and _ANONYMOUS.fullmatch(utterance.speaker):
            utterance = utterance._replace(speaker=f"{name}/{utterance.speaker}")  # not another file's `Speaker 1`
        utterances.append(utterance)
    return Recording(name, file, audio, tuple(utterances), path)


def _choose(candidates: list[Candidate]) -> Candidate:
    usable = [(path, found) for path, found in candidates if isinstance(found, Transcript) and found.utterances]
    best = min([found.rank for _, found in usable], default=None)
    for path, found in candidates:
        # An unreadable file counts, unless it is of a richer kind and a proper transcript lies beside it.
        if isinstance(found, LexalignError) and (best != Rank.TRANSCRIPT or path.suffix.lower() in (".lab", ".txt")):
            return path, found
    if not usable:
        path = candidates[0][0]
        return path, LexalignError(f"the transcript is empty: {path.name}")
    equals = [(path, found) for path, found in usable if found.rank == best]
    if len(equals) > 1 and len({_letters(found.utterances) for _, found in equals}) > 1:
        names = " and ".join(path.name for path, _ in equals)
        return equals[0][0], LexalignError(f"the transcripts {names} have different words; keep only the right one")
    return equals[0]


def _letters(utterances: tuple[Utterance, ...]) -> str:
    """What is left of a transcript without its case, punctuation, layout and times."""
    in_order = sorted(utterances, key=lambda utterance: utterance.start)
    return re.sub(r"[\W_]", "", fold("".join(utterance.text for utterance in in_order)))
