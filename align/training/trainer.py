"""The steps of training, over a corpus that is already in the work folder."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate, chain, count
from typing import NamedTuple

from align.acoustics.gaussians import Gaussians
from align.acoustics.model import Model
from align.arrays import NEVER
from align.forced.graph import FAITHFUL, FORGIVING, Costs
from align.jobs.workers import Workers
from align.training import estimation, passes, speakers
from align.training.offsets import with_offsets
from align.training.schedule import VITERBI, Stage
from align.training.speakers import Speaker, questions
from align.training.statistics import Statistics
from align.training.store import NothingToTrainOnError, Piece, Store, remembered, save_arrays, saved_arrays
from align.training.ties import retied, similar
from phonesets.pauses import SHORT_PAUSE, SILENCE

NO_PAUSES = FAITHFUL._replace(pause=-NEVER)

_OWN_STATES_FROM = 3  # occurrences of a phone
_SECONDS_FOR_OCCURRENCE = 30.0  # a subset has at least one occurrence of each phone for so much of it
_MOST_LABEL_WEIGHT = 10.0
_SAMPLE = 1800.0  # seconds that a network or the refinement learns from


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
        self._components = 1, 0  # in a mixture, and in one of silence
        self._steps = (f"step-{number}" for number in count())
        self._last: Statistics | None = None

    def use(self, pieces: Sequence[Piece]) -> None:
        """They are kept shuffled, so that any run of them is a fair sample."""
        self.pieces = sorted(pieces, key=lambda piece: (zlib.crc32(repr(piece.place).encode()), piece))
        self._rarity: dict[Piece, int] = {}  # how often its rarest phone occurs in the pieces before it

    @property
    def labelled(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.labelled]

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

    def choose_accents(self, undecided: Sequence[Speaker], accents: Sequence[str], judge: Model, costs: Costs) -> None:
        """Give each piece of those speakers the accent that fits."""
        asked = questions(undecided, self.pieces, judge)
        tasks = [speakers.Task(self.store, judge, costs, accents, own) for own in asked]
        chosen = {piece.place: piece for piece in self.pieces_from(speakers.answer, tasks)}
        self.pieces = [chosen.get(piece.place, piece) for piece in self.pieces]

    def aside(self, model: Model) -> Trainer:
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
        from align.training.network.recipe import adapted_network

        pieces = sorted(self.sample(self.labelled or self.pieces, _SAMPLE))
        self.log(f"adapting the network to {self.seconds(pieces) / 60:.1f} min")
        found = self.pool.map(passes.frame_columns, self._tasks(pieces, VITERBI, FORGIVING, by_network=True))
        network = adapted_network(self.model, [self.store.bank(piece) for piece in pieces], list(chain(*found)))
        self.model = replace(self.model, network=network)

    def learn_offsets(self) -> None:
        if pieces := self.sample(self.labelled, _SAMPLE):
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
        labelled = set(self.sample(self.labelled, seconds / 2))
        return [
            piece
            for at, piece in enumerate(self.pieces)
            if (at - turn * taken) % len(self.pieces) < taken
            or self._rarity.get(piece, math.inf) < seconds / _SECONDS_FOR_OCCURRENCE
            or piece in labelled
        ]

    def sample(self, pieces: Sequence[Piece], seconds: float) -> list[Piece]:
        """The first pieces, which last about that long."""
        before = accumulate((self.seconds([piece]) for piece in pieces), initial=0)
        return [piece for piece, done in zip(pieces, before, strict=False) if done < seconds]

    def pieces_from[Task](self, work: Callable[[Task], list[Piece]], tasks: Sequence[Task]) -> list[Piece]:
        found = remembered(
            self.store.folder / f"{next(self._steps)}.json", lambda: list(chain(*self.pool.map(work, tasks)))
        )
        return [Piece(*piece) for piece in found]

    def _gather(self, pieces: Sequence[Piece], method: str, costs: Costs, by_network: bool = False) -> Statistics:
        tasks = self._tasks(sorted(pieces), method, costs, by_network)
        if not (sums := saved_arrays(path := self.store.folder / f"{next(self._steps)}.npz")):
            # Tasks do not depend on the workers, and are summed in order, so neither does the result.
            save_arrays(path, sums := list(reduce(Statistics.plus, self.pool.map(passes.gather, tasks))))
        statistics = Statistics(*sums)
        if not statistics.moments[:, :, 0].any():
            raise NothingToTrainOnError("none of the audio could be aligned with words that have a pronunciation")
        return statistics

    def _tasks(self, pieces: Sequence[Piece], method: str, costs: Costs, by_network: bool) -> list[passes.Task]:
        model = self.model if by_network else replace(self.model, network=None)
        # A few labels are not to be drowned by the rest.
        labelled = self.seconds([piece for piece in pieces if piece.labelled])
        weight = min(max(1.0, self.seconds(pieces) / labelled - 1), _MOST_LABEL_WEIGHT) if labelled else 1.0
        groups = passes.in_groups(pieces, lambda piece: piece.frames, model)
        return [passes.Task(self.store, model, group, method, costs, weight) for group in groups]
