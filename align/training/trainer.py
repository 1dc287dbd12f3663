"""The steps of training, over a corpus that is already in the work folder."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate, chain, count
from typing import NamedTuple

from align.acoustics.gaussians import Gaussians
from align.acoustics.model import SHORT_PAUSE, SILENCE, Model
from align.forced import accents
from align.forced.script_graph import FAITHFUL, FORGIVING, Costs
from align.runtime import Workers
from align.search.graph import NEVER
from align.training import cutting, estimation, passes
from align.training.preparing import Example
from align.training.schedule import VITERBI, Stage
from align.training.statistics import Statistics
from align.training.store import Piece, Store
from align.training.tying import retied, similar
from phonesets.errors import LexalignError

NO_PAUSES = FAITHFUL._replace(pause=-NEVER)

_TASK_FRAMES = 40_000
_TASK_SCORES = 16_000_000  # frames times columns
_OWN_STATES_FROM = 3  # occurrences of a phone
_SECONDS_FOR_OCCURRENCE = 30.0  # a subset has at least one occurrence of each phone for so much of it
_MOST_LABEL_WEIGHT = 10.0
_PROBE_SECONDS = 30.0
_TAUGHT = 1800.0  # seconds that a network or the refinement learns from


class NothingToTrainOnError(LexalignError):
    """A rerun on the same inputs would end the same way."""


class Pass(NamedTuple):
    """The likelihood is for each frame, under the model that the pass began with."""

    stage: int
    method: str
    components: int
    seconds: float
    log_likelihood: float


class Trainer:
    """Each step that reads the corpus is remembered in the store, so that a rerun replays it at once."""

    def __init__(
        self,
        model: Model,
        pieces: Sequence[Piece],
        store: Store,
        pool: Workers,
        log: Callable[[str], None],
        ties: Mapping[str, str],
    ) -> None:
        self.model, self.store, self.pool, self.log = model, store, pool, log
        self.use(pieces)
        self.ties = dict(ties)  # the phones that borrow, and from which
        self.counts = Counter[str]()  # of each phone in the corpus
        self.passes: list[Pass] = []
        self._components = 1, 0
        self._steps = (f"step-{number}" for number in count())
        self._last: Statistics | None = None

    def use(self, pieces: Sequence[Piece]) -> None:
        """They are kept shuffled, so that any run of them is a fair sample."""
        self.pieces = sorted(pieces, key=lambda piece: (zlib.crc32(repr(piece[:3]).encode()), piece))
        self._rarity: dict[Piece, int] = {}  # how often its rarest phone occurs in the pieces before it

    def seconds(self, pieces: Sequence[Piece]) -> float:
        return sum(piece.frames for piece in pieces) * self.model.features.step

    def survey(self, clones: Mapping[str, str], *, borrow: bool) -> None:
        """Count the phones. `clones` share their plain phone's states and, with `borrow`, so do the rarest phones."""
        names, counts = list(self.model.hmms), Counter[int]()
        for piece in self.pieces:
            spoken = [phone for phone in self.store.spoken(piece) if phone < len(names)]
            self._rarity[piece] = min(map(counts.__getitem__, spoken), default=len(self.pieces))
            counts.update(spoken)
        self.counts = Counter({name: counts[at] for at, name in enumerate(names) if name not in (SILENCE, SHORT_PAUSE)})
        shared = self.counts.copy()
        for clone, plain in clones.items():
            shared[plain] += shared.pop(clone)
        common, phone_set = [phone for phone, seen in shared.items() if seen >= _OWN_STATES_FROM], self.model.phone_set
        rare = [phone for phone in shared if phone not in common and borrow and not self.model.whole_words]
        ties = {phone: donor for phone in rare if (donor := similar(phone, phone_set, common, phone_set))}
        self.tie(ties | {clone: ties.get(plain, plain) for clone, plain in clones.items()})

    def tie(self, ties: dict[str, str]) -> None:
        self.model, self.ties = retied(self.model, self.ties, ties), ties

    def choose_accents(self, speakers: Mapping[int, str], judge: Model) -> None:
        """Give each piece the accent that fits its speaker. `speakers` has the examples that need one."""
        scripted = [piece for piece in self.pieces if piece.example in speakers]
        many_voices = len({speakers[piece.example] for piece in scripted}) == 1  # one folder says nothing of who speaks
        heard, probes = defaultdict[str, float](float), []
        for piece in scripted:
            if many_voices or heard[speakers[piece.example]] < _PROBE_SECONDS:
                heard[speakers[piece.example]] += self.seconds([piece])
                probes.append(piece)
        if not probes:
            return
        probes.sort()
        tasks = [task._replace(model=judge) for task in self._tasks(probes, VITERBI, FAITHFUL, by_network=True)]
        scores = self.store.remembered(
            next(self._steps), lambda: [own for done in self.pool.map(passes.fits, tasks) for own in done]
        )
        names = ["0", "1"]
        fits = {piece: dict(zip(names, own or (0, 0), strict=True)) for piece, own in zip(probes, scores, strict=True)}
        evidence = defaultdict(list)
        for piece, own in fits.items():
            evidence[speakers[piece.example]].append(own)
        leanings = {speaker: accents.pooled(own, names) for speaker, own in evidence.items()}
        for at, piece in enumerate(self.pieces):
            if piece.example in speakers:
                best = accents.favourite(leanings[speakers[piece.example]], fits[piece] if many_voices else None)
                self.pieces[at] = piece._replace(accent=int(best))

    def cut(self, long: Sequence[Piece], guide: Model, examples: Sequence[Example]) -> list[Piece]:
        tasks = [cutting.Task(self.store, guide, piece, examples[piece.example]) for piece in long]
        found = self.store.remembered(next(self._steps), lambda: list(chain(*self.pool.map(cutting.cut, tasks))))
        return [Piece(*piece) for piece in found]

    def aside(self, model: Model) -> "Trainer":
        """A silent trainer for another model, whose steps are remembered among this one's."""
        other = Trainer(model, self.pieces, self.store, self.pool, lambda _: None, self.ties)
        other._steps = self._steps
        return other

    def start_flat(self, seconds: float) -> None:
        self._last = self._gather(self._subset(seconds, 0), passes.EVEN, FAITHFUL)
        self.model = estimation.reestimate(estimation.flat(self.model, self._last), self._last, None, estimation.FIRM)

    def start_from_model(self) -> Gaussians:
        """Fit the Gaussians to the model's own best alignment. Returns them as they were."""
        prior, self._last = self.model.gaussians, self._gather(self.pieces, VITERBI, FORGIVING, by_network=True)
        self.model = estimation.reestimate(self.model, self._last, prior)
        return prior

    def grow(self, stage: Stage) -> bool:
        """Split mixtures, if the stage asks for more components than the last did."""
        wanted = stage.components, stage.silence_components
        if grows := wanted != self._components:
            assert self._last
            self.model, self._components = estimation.split(self.model, self._last, *wanted), wanted
        return grows

    def adapt_network(self) -> None:
        from align.training.teaching import adapted_network

        pieces = sorted(self.sample([piece for piece in self.pieces if piece.labelled] or self.pieces, _TAUGHT))
        self.log(f"adapting the network to {self.seconds(pieces) / 60:.1f} min")
        found = self.pool.map(passes.frame_columns, self._tasks(pieces, VITERBI, FORGIVING, by_network=True))
        network = adapted_network(self.model, [self.store.bank(piece) for piece in pieces], list(chain(*found)))
        self.model = replace(self.model, network=network)

    def learn_offsets(self) -> None:
        if pieces := self.sample([piece for piece in self.pieces if piece.labelled], _TAUGHT):
            from align.training.teaching import with_offsets

            self.model = with_offsets(self.model, self.store, pieces)

    def run(self, stage: Stage, costs: Costs = FAITHFUL, prior: Gaussians | None = None, *, firm: bool = False) -> None:
        number = self.passes[-1].stage + 1 if self.passes else 1
        pieces = self._subset(stage.seconds, number)
        for _ in range(stage.passes):
            self._last = self._gather(pieces, stage.method, costs)
            components, seconds = self.model.gaussians.weights.shape[1], self.seconds(pieces)
            self.passes.append(Pass(number, stage.method, components, seconds, self._last.log_likelihood))
            self.log(
                f"stage {number}, pass {len(self.passes)}: {stage.method}, mixtures of {components}, "
                f"{seconds / 60:.1f} min, log-likelihood {self._last.log_likelihood:.4f} a frame"
            )
            smoothing = estimation.FIRM if firm else estimation.GENTLE
            self.model = estimation.reestimate(self.model, self._last, prior, smoothing)

    def _subset(self, seconds: float, turn: int) -> list[Piece]:
        """About that much speech, another part for each turn, and whatever the rare phones need."""
        share = seconds / self.seconds(self.pieces)
        if share > 0.75:
            return self.pieces
        taken = math.ceil(share * len(self.pieces))
        labelled = set(self.sample([piece for piece in self.pieces if piece.labelled], seconds / 2))
        return [
            piece
            for at, piece in enumerate(self.pieces)
            if (at - turn * taken) % len(self.pieces) < taken
            or self._rarity.get(piece, math.inf) < seconds / _SECONDS_FOR_OCCURRENCE
            or piece in labelled
        ]

    def sample(self, pieces: Sequence[Piece], seconds: float) -> list[Piece]:
        before = accumulate((self.seconds([piece]) for piece in pieces), initial=0)
        return [piece for piece, done in zip(pieces, before, strict=False) if done < seconds]

    def _gather(self, pieces: Sequence[Piece], method: str, costs: Costs, by_network: bool = False) -> Statistics:
        tasks = self._tasks(sorted(pieces), method, costs, by_network)
        # Tasks do not depend on the workers, and are summed in order, so neither does the result.
        statistics = self.store.statistics(
            next(self._steps), lambda: reduce(Statistics.plus, self.pool.map(passes.gather, tasks))
        )
        if not statistics.moments[:, :, 0].any():
            raise NothingToTrainOnError("none of the audio could be aligned with words that have a pronunciation")
        return statistics

    def _tasks(self, pieces: Sequence[Piece], method: str, costs: Costs, by_network: bool) -> list[passes.Task]:
        model = self.model if by_network else replace(self.model, network=None)
        # A few labels are not to be drowned by the rest.
        labelled = self.seconds([piece for piece in pieces if piece.labelled])
        weight = min(max(1.0, self.seconds(pieces) / labelled - 1), _MOST_LABEL_WEIGHT) if labelled else 1.0
        most = min(_TASK_FRAMES, _TASK_SCORES // self.model.columns)
        return [passes.Task(self.store, model, group, method, costs, weight) for group in _groups(pieces, most)]


def _groups(pieces: Sequence[Piece], most: int) -> Iterator[list[Piece]]:
    """Runs of pieces with about equal frames. There is an even number of them, to keep two cores busy."""
    total = sum(piece.frames for piece in pieces)
    tasks = 1 if total <= most else 2 * math.ceil(total / most / 2)
    groups, done = defaultdict(list), 0
    for piece in pieces:
        groups[done * tasks // total].append(piece)
        done += piece.frames
    return iter(groups.values())
