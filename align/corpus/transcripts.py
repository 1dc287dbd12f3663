"""A transcript in a file of its own, and the choice among those that a recording has."""

import re
from enum import IntEnum
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from align.alignment import Utterance
from align.corpus.channels import assign_channels
from align.corpus.files import fold
from align.corpus.recordings import Recording, person
from align.formats.chat import is_chat, parse_chat
from align.formats.htk.labels import parse_lab
from align.formats.json_format import FORMAT, parse_json
from align.formats.limits import MAX_SPEAKERS, check_size
from align.formats.nist import parse_trn
from align.formats.prompts import from_htk_rows
from align.formats.segments import parse_segments
from align.formats.subtitles import is_subtitles, parse_subtitles
from align.formats.textgrid import is_textgrid, parse_grid
from align.formats.tiers import Grid, Layout, Tiers, as_tiers
from align.formats.timed_rows import parse_timed_rows, timed_columns, with_tabs
from align.formats.utterances import arrange, from_cues, from_tiers, is_alignment, speaker_tiers
from phonesets.errors import LexalignError
from phonesets.files import read_text

# Of transcripts with the same words, the earliest here is used: it says the most.
SUFFIXES = (".eaf", ".textgrid", ".cha", ".lab", ".txt", ".dot", ".trn", ".srt", ".vtt")
# Many other things have these, so such a file is a transcript only for a recording that has no other.
LAST_SUFFIXES = (".json", ".jsonl", ".tsv", ".csv", ".md", ".html", ".htm")
TIERED = (".textgrid", ".eaf")
_SENTENCE = re.compile(r"[^\W\d][^\n\t]*+\n?")  # as in most of a corpus's files; no other format is like it
_TWO_NUMBERS = re.compile(r"^[ \t]*\d[\d.,]*[^\S\n]+\d", re.MULTILINE)
_TIMIT = re.compile(r"0\s+(?:[2-9]\d{3}|\d{5,9})\s+(\S.*)")
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')


class Rank(IntEnum):
    """A recording takes its transcript from the best rank that it has."""

    TRANSCRIPT = 0
    SUBTITLES = 1  # often abridged
    ALIGNMENT = 2  # often an aligner's output


class Transcript(NamedTuple):
    utterances: tuple[Utterance, ...]
    rank: Rank = Rank.TRANSCRIPT
    tiers: tuple[str, ...] = ()  # all its speakers in order, where that order may stand for channels
    layout: Layout = Layout()
    listed: bool = False  # beside other recordings', so that a name such as `A` is the same person in them all


type Candidate = tuple[Path, Transcript | LexalignError]


def read_transcript(path: Path, audio: Path | None = None) -> Transcript:
    """Where a `.txt` or `.lab` holds another format, its contents decide."""
    suffix = check_size(path).suffix.lower()
    if suffix in TIERED:
        return _from_tiers(_read_tiers(path, audio)[0])
    text = read_text(path)
    if suffix in (".lab", ".txt") and _SENTENCE.fullmatch(text):
        return Transcript((Utterance(text.strip(), ""),))
    text = with_tabs(text) if suffix == ".txt" and _TWO_NUMBERS.search(text, 0, 500) else text
    plain = suffix in (".lab", ".txt")
    if suffix in (".dot", ".trn"):
        text = _own_lines(text, path)
    elif suffix in (".srt", ".vtt") or (plain and is_subtitles(text)):
        return _from_layout(parse_subtitles(text, path), Rank.SUBTITLES)
    elif suffix == ".cha" or (plain and is_chat(text)):
        return _from_layout(Layout(tuple(parse_chat(text, path))), Rank.TRANSCRIPT)
    elif suffix in (".json", ".jsonl") or (plain and _JSON.match(text)):
        if FORMAT in text[:200]:
            return _from_tiers(as_tiers(parse_json(text, path)))
        return _from_layout(Layout(tuple(parse_segments(text, path))), Rank.SUBTITLES)
    elif plain and is_textgrid(text):
        return _from_tiers(_read_tiers(path, audio)[0])
    elif columns := timed_columns(text, loosely=suffix in (".tsv", ".csv")):
        return Transcript(arrange(parse_timed_rows(text, *columns, path)))
    elif suffix in (".tsv", ".csv"):
        return Transcript(())  # some other table, or a manifest
    elif _TWO_NUMBERS.search(text, 0, 500):
        if timit := _TIMIT.fullmatch(text.strip()):
            text = timit[1]
        elif rows := parse_lab(text, path):
            return Transcript(from_htk_rows(rows), Rank.ALIGNMENT)
    return Transcript((Utterance(text.strip(), ""),) if text.strip() else ())


def own_tiers(recording: Recording) -> Grid | None:
    """All the tiers of its transcript, if that has any."""
    path = recording.transcript
    return _read_tiers(path, recording.audio)[1] if path and path.suffix.lower() in TIERED else None


def _read_tiers(path: Path, audio: Path | None) -> tuple[Tiers, Grid]:
    """Those that may be speech, and all of them."""
    if path.suffix.lower() == ".eaf":
        from align.formats.elan import parse_elan

        return parse_elan(read_text(path), path, audio)
    try:
        grid = parse_grid(path.read_bytes(), path)
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    if grid.start and audio:
        from align.audio.samples import audio_info

        grid = grid.on_audio(audio_info(audio).duration)
    return grid.labelled(), grid


def _from_tiers(tiers: Tiers) -> Transcript:
    rank = Rank.ALIGNMENT if is_alignment(tiers) else Rank.TRANSCRIPT
    return Transcript(from_tiers(tiers), rank, tuple(speaker_tiers(tiers)))


def _from_layout(layout: Layout, rank: Rank) -> Transcript:
    if all(cue.end for cue in layout.cues):
        layout = layout._replace(cues=tuple(sorted(layout.cues, key=lambda cue: cue.start)))
    return Transcript(from_cues(layout.cues), rank, layout=layout)


def _own_lines(text: str, path: Path) -> str:
    entries = list(parse_trn(text, path))
    own = [entry for entry in entries if entry.key.lower() == path.stem.lower()]
    chosen = own or [entry for entry in entries if entry.key] or entries
    if bad := next((entry for entry in chosen if entry.problem), None):
        raise LexalignError(bad.problem, path, bad.line)
    return " ".join(entry.utterances[0].text for entry in chosen)


def read_candidate(path: Path, audio: Path | None = None) -> Candidate:
    try:
        return path, read_transcript(path, audio)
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
    turns = [*chosen.utterances, *(turn for cue in chosen.layout.cues for turn in cue.turns)]
    if len(turns) > MAX_SPEAKERS and len({turn.speaker for turn in turns}) > MAX_SPEAKERS:
        return Recording(name, file, audio, (), path, f"{path}: the limit is {MAX_SPEAKERS} speakers in a recording")
    utterances = []
    for utterance in assign_channels(audio, chosen.utterances, chosen.tiers):
        if not utterance.speaker:
            utterance = utterance._replace(speaker=speaker)
        elif not chosen.listed:
            utterance = utterance._replace(speaker=person(utterance.speaker, name))
        utterances.append(utterance)
    return Recording(name, file, audio, tuple(utterances), path, layout=chosen.layout)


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
