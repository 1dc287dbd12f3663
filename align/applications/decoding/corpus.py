"""Decoding every recording of a corpus, with or without transcripts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

from align.alignment import Utterance
from align.applications.decoding.decoder import Decoder
from align.audio.clip import Clip
from align.corpus.discovery import find_recordings
from align.corpus.recordings import Recording
from align.jobs.loop import Progress, attempt, over_corpus
from align.jobs.probes import Probes, choose_probes
from phonesets.errors import LexalignError


class Where(TypedDict, total=False):
    """Where the work on a corpus runs, and what is told of its progress."""

    jobs: int | None
    scheduler: str | None
    progress: Progress | None


@dataclass(frozen=True)
class Findings[Item]:
    """By recording, in order. A recording's name is its path in the corpus, without a suffix."""

    found: dict[str, list[Item]]
    durations: dict[str, float]
    failures: dict[str, LexalignError]
    sources: Sequence[Path] = ()  # the corpus's files, which no output may replace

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


def decode_corpus[Found, Item](
    decoder: Decoder[Found],
    interpret: Callable[[list[Found], Clip], list[Item]],
    corpus: str | PathLike[str],
    **where: Unpack[Where],
) -> Findings[Item]:
    """A folder counts as one speaker. `interpret` runs on the workers."""
    present = [own for own in find_recordings(corpus) if not _is_lone_text(own)]
    recordings = [own._replace(utterances=(Utterance("", str(own.name.parent)),)) for own in present]
    probes = choose_probes(recordings)
    tasks = [(own, probes[own.utterances[0].speaker]) for own in recordings]
    decoded = over_corpus(partial(_decode, decoder, interpret), tasks, itemgetter(0), **where)
    results = {own.name: result for (own, _), result in decoded}
    sources = [path for own in recordings for path in (own.audio, own.transcript) if path]
    findings: Findings[Item] = Findings({}, {}, {}, [Path(corpus), *sources])
    for recording in recordings:
        name, result = str(recording.name), results[recording.name]
        if isinstance(result, LexalignError):
            findings.failures[name] = result
        else:
            findings.found[name], findings.durations[name] = result
    return findings


def _is_lone_text(recording: Recording) -> bool:
    """A transcript with no audio beside it is no loss here, unlike a manifest's missing file."""
    text = recording.transcript
    return text is not None and text.with_suffix(".wav") == recording.audio and not recording.audio.exists()


def _decode[Found, Item](
    decoder: Decoder[Found],
    interpret: Callable[[list[Found], Clip], list[Item]],
    tasks: Sequence[tuple[Recording, Probes]],
) -> list[tuple[list[Item], float] | LexalignError]:
    """What is found in each recording, and its duration."""
    clips = [attempt(decoder.open, own.audio) for own, _ in tasks]
    probes = (attempt(decoder.open, audio) for audio, _ in tasks[0][1].utterances)
    decoded = decoder.decode_clips(
        [own for own in clips if isinstance(own, Clip)], (own for own in probes if isinstance(own, Clip))
    )

    def finished(clip: Clip | LexalignError) -> tuple[list[Item], float]:
        if isinstance(clip, LexalignError):
            raise clip
        if isinstance(found := decoded[clip], LexalignError):
            raise found
        return interpret(found, clip), clip.end

    return [attempt(finished, clip) for clip in clips]
