"""From the transcripts that were found for an audio file to its recording: with the best of them, or with a problem."""

import re
from pathlib import Path, PurePosixPath

from align.alignment import Utterance
from align.corpus.channels import assign_channels
from align.corpus.pairing import fold
from align.corpus.recordings import Recording
from align.corpus.transcripts import SUFFIXES, Rank, Transcript, read_transcript
from phonesets.errors import LexalignError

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
