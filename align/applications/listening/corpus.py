"""Listening to every recording of a corpus, with or without transcripts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from align.alignment import Utterance
from align.applications.listening.listener import Listener, Span
from align.audio.clip import Clip
from align.corpus.discovery import find_recordings
from align.corpus.recordings import Recording
from align.jobs.loop import Progress, over_corpus
from phonesets.errors import LexalignError

_Heard = tuple[list[Span], float] | LexalignError  # what was found in a file and its duration, or why nothing was

_WHOLE = Utterance("", "")


@dataclass(frozen=True)
class Findings[Item]:
    """By recording, in order. A recording's name is its path in the corpus, without a suffix."""

    found: dict[str, list[Item]]
    durations: dict[str, float]
    failures: dict[str, LexalignError]

    def ids(self) -> dict[str, str]:
        """What CTM and RTTM call each recording: its stem or, where that would not tell it apart, its name."""
        stems = {name: name.rpartition("/")[2] for name in [*self.found, *self.failures]}
        counts = Counter(stem.lower() for stem in stems.values())
        return {name: "_".join((stem if counts[stem.lower()] == 1 else name).split()) for name, stem in stems.items()}

    def as_ctm(self, fields: Callable[[Item], tuple[str, float, float, float]]) -> str:
        """`fields` gives an item's word, start, end and score."""
        ids = self.ids()
        return "".join(
            f"{ids[name]} 1 {start:.3f} {end - start:.3f} {word} {score:.3f}\n"
            for name in sorted(self.found, key=ids.__getitem__)
            for word, start, end, score in map(fields, self.found[name])
        )


def listen_to_corpus[Item](
    listener: Listener,
    interpret: Callable[[list[Span]], list[Item]],
    corpus: str | PathLike[str],
    jobs: int | None,
    progress: Progress | None,
) -> Findings[Item]:
    recordings = [own._replace(utterances=(_WHOLE,)) for own in find_recordings(corpus) if not _is_lone_text(own)]
    heard = over_corpus(partial(_listen, listener), recordings, jobs=jobs, progress=progress)
    results = {own.name: result for own, result in heard}
    findings: Findings[Item] = Findings({}, {}, {})
    for recording in recordings:
        name, result = str(recording.name), results[recording.name]
        if isinstance(result, LexalignError):
            findings.failures[name] = result
        else:
            findings.found[name], findings.durations[name] = interpret(result[0]), result[1]
    return findings


def _is_lone_text(recording: Recording) -> bool:
    """A transcript with no audio beside it is no loss here, unlike a manifest's missing file."""
    text = recording.transcript
    return text is not None and text.with_suffix(".wav") == recording.audio and not recording.audio.exists()


def _listen(listener: Listener, recordings: Sequence[Recording]) -> list[_Heard]:
    files = [own.audio for own in recordings]
    clips: dict[Clip, Path] = {}
    results: dict[Path, _Heard] = {}
    for file in files:
        try:
            clips[Clip.of(file, _WHOLE)] = file
        except LexalignError as error:
            results[file] = error
    for clip, heard in listener.listen_to_clips(list(clips)).items():
        results[clips[clip]] = heard if isinstance(heard, LexalignError) else (heard, clip.end)
    return [results[file] for file in files]
