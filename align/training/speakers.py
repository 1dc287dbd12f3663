"""Which accent each speaker is trained in, chosen by the aligner's rule and from the same utterances."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.audio.clip import in_batches
from align.corpus.recordings import Recording
from align.forced import accents
from align.forced.decoder import decode
from align.forced.graph import Costs, Phones
from align.jobs.probes import choose_probes
from align.training.extraction import Example
from align.training.passes import in_groups
from align.training.store import Piece, Store


class Speaker(NamedTuple):
    """One whose accent is not given."""

    examples: list[int]
    probes: list[int]  # those of the examples that choose it, in order


class Question(NamedTuple):
    """Which accent some of a speaker's pieces are in."""

    pieces: list[Piece]
    probes: list[Piece]
    many_voices: bool  # so each piece is tried, and may differ from the rest


class Task(NamedTuple):
    store: Store
    judge: Model
    costs: Costs
    accents: Sequence[str]  # in the order in which scripts are stored
    questions: list[Question]


def find_speakers(recordings: Iterable[Recording], undecided: Mapping[int, Example]) -> list[Speaker]:
    """Those of one corpus. `undecided` has its examples that need an accent."""
    numbers = {(example.audio, example.utterance): number for number, example in undecided.items()}
    by_speaker = defaultdict(list)
    for number, example in undecided.items():
        by_speaker[example.utterance.speaker].append(number)
    probes = choose_probes(
        recording._replace(utterances=tuple(own for own in recording.utterances if (recording.audio, own) in numbers))
        for recording in recordings
    )
    return [Speaker(by_speaker[name], [numbers[probe] for probe in own.utterances]) for name, own in probes.items()]


def questions(speakers: Sequence[Speaker], pieces: Iterable[Piece], judge: Model) -> list[list[Question]]:
    """A list for each task."""
    by_example = defaultdict(list)
    for piece in pieces:
        by_example[piece.example].append(piece)
    asked, many_voices = [], len(speakers) == 1  # one folder says nothing about who speaks in it
    for speaker in speakers:
        own = [piece for example in speaker.examples for piece in by_example[example]]
        probes = [piece for example in speaker.probes for piece in by_example[example]]
        groups = in_groups(own, lambda piece: piece.frames, judge) if many_voices else [own]
        asked += [Question(group, probes, many_voices) for group in groups if group]

    def frames(question: Question) -> int:
        """Roughly, of what is searched: a probe or two mostly settle it."""
        return sum(piece.frames for piece in (question.pieces if many_voices else question.pieces[:4]))

    return in_groups(asked, frames, judge)


def answer(task: Task) -> list[Piece]:
    """The pieces, each with its accent."""
    store, names, step = task.store, task.accents, task.judge.features.step
    scorer, phones = Scorer(task.judge), Phones.of(task.judge)

    def fits(pieces: Sequence[Piece]) -> Iterator[accents.Evidence]:
        scores = [own.relative for own in scorer([store.bank(piece) for piece in pieces]) for _ in names]
        scripts = [store.script(piece._replace(accent=at)) for piece, at in product(pieces, range(len(names)))]
        found = decode(scores, scripts, phones, task.costs)
        for first in range(0, len(found), len(names)):
            decoded = {name: own for name, own in zip(names, found[first:], strict=False) if own}
            yield accents.evidence(scores[first], decoded, phones)

    answered = []
    for pieces, probes, many_voices in task.questions:
        rounds = in_batches(probes, accents.PROBE_SECONDS, lambda piece: piece.frames * step)
        usual = accents.choose(names, accents.probed(map(fits, rounds), names))
        for piece, own in zip(pieces, fits(pieces) if many_voices else [accents.Evidence()] * len(pieces), strict=True):
            answered.append(piece._replace(accent=names.index(accents.of_clip(own, usual))))
    return answered
