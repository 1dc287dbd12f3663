"""The graph of everything that a recording of a script may hold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import phonesets
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.arrays import NEVER, Ints
from align.forced.pronunciations import Reading, Script, Variant
from align.search.graph import Graph, Places, Topology
from phonesets.pauses import GARBAGE, SHORT_PAUSE, SILENCE


class Costs(NamedTuple):
    """What it costs, in log-likelihood, to depart from the transcript."""

    garbage: float  # to start on speech that it lacks
    first_skip: float  # to leave out a word...
    next_skip: float  # ...and each one straight after that
    pause: float = 0.0
    leniency: float = 0.0  # for each frame of garbage, beyond the model's margin
    end_skip: float = -NEVER  # in place of `first_skip` for the last words, which recognisers invent
    swap: float = -NEVER  # to leave out one word, with garbage in its place
    hurry: float = -NEVER  # for each phone of a word that is said in two frames a phone, and not three
    long_garbage: bool = False  # it lasts a short syllable at least, which takes many more states

    def scaled(self, scale: float) -> Costs:
        return Costs._make([*(min(cost * scale, -NEVER) for cost in self[:-1]), self.long_garbage])


FAITHFUL = Costs(-NEVER, -NEVER, -NEVER)
FORGIVING = Costs(30.0, 80.0, 20.0, 3.0)
STRICT = FAITHFUL._replace(pause=FORGIVING.pause)

_GAUSSIAN_SCALE = 1.6  # their log-likelihoods spread further than a network's
_LATER_READING = 1.0
_SYLLABLE = 7  # frames


def cost_scale(model: Model) -> float:
    return 1.0 if model.network else _GAUSSIAN_SCALE


class Phones(NamedTuple):
    """A model's phones, the garbage phone, and then each in its other form: hurried, or for garbage, long."""

    topology: Topology
    silence: int
    garbage: int
    short_pause: int = -1  # if the model has one
    cost_scale: float = 1.0
    lot: int = -1  # the British vowel of LOT, if the model has it

    @classmethod
    def of(cls, model: Model) -> Phones:
        # Garbage has no preferred length, so it pays nothing to stay or to leave.
        garbage, long_garbage = (
            Hmm((model.columns,) * count, tuple(map(tuple, np.eye(count, count + 1) + np.eye(count, count + 1, 1))))
            for count in (1, _SYLLABLE)
        )
        index = {phone: at for at, phone in enumerate(model.hmms)}
        topology = Topology([*model.hmms.values(), garbage, *map(_hurried, model.hmms.values()), long_garbage])
        lot = index.get(phonesets.convert(["oh"], (), "beep", model.phone_set)[0][0], -1) if model.phone_set else -1
        return cls(topology, index[SILENCE], len(index), index.get(SHORT_PAUSE, -1), cost_scale(model), lot)

    def other_form(self, phone: int) -> int:
        return phone + self.garbage + 1

    @property
    def silences(self) -> Ints:
        """The columns of silence's states."""
        return self.topology.column[self.topology.first[self.silence] :][: self.topology.size[self.silence]]


def _hurried(hmm: Hmm) -> Hmm:
    """Without its middle state."""
    if len(hmm.columns) != 3:
        return hmm
    first, last = hmm.transitions[0][0], hmm.transitions[2][2]
    return Hmm(hmm.columns[::2], ((first, 1 - first, 0.0), (0.0, last, 1 - last)))


class ScriptGraph(NamedTuple):
    graph: Graph
    places: Places
    tokens: Ints  # by chain: the token that it says, or -1
    variants: list[Variant | None]  # by chain
    first_states: list[int]  # by script


def script_graph(script: Script, phones: Phones, costs: Costs, *, open_end: bool = False) -> ScriptGraph:
    """With `open_end`, the audio may stop before the script does."""
    return scripts_graph([script], phones, costs, open_end=open_end)


def scripts_graph(scripts: Sequence[Script], phones: Phones, costs: Costs, *, open_end: bool = False) -> ScriptGraph:
    """A separate part for each. A junction lies before each token, and states are in order, as the band needs."""
    costs = costs.scaled(phones.cost_scale)
    layout = _Layout(phones, costs)
    spans = [layout.add(script) for script in scripts]
    start, end, skip = np.full((3, layout.junctions), NEVER, np.float32)
    for _, first, last in spans:
        start[first] = 0
        if costs.end_skip < -NEVER:
            end[first:last] = -costs.end_skip - costs.next_skip * np.arange(last - first)[::-1]
        end[first if open_end else last : last + 1] = 0
        skip[first + 1 : last + 1] = -costs.next_skip
    graph, places = phones.topology.graph(layout.chains, start, end, skip, costs.next_skip - costs.first_skip)
    if costs.leniency:
        stray = (places.phone % (phones.garbage + 1) == phones.garbage) * np.float32(costs.leniency)
        graph = graph._replace(stay=graph.stay - stray, enter=graph.enter - stray)
    first_states = places.chain.searchsorted([chain for chain, _, _ in spans]).tolist()
    return ScriptGraph(graph, places, np.array(layout.tokens, np.int32), layout.variants, first_states)


class _Layout:
    """The chains of some scripts. They are plain tuples, since a corpus has millions."""

    def __init__(self, phones: Phones, costs: Costs) -> None:
        self.chains: list[tuple[int, int, float, tuple[int, ...]]] = []
        self.tokens: list[int] = []
        self.variants: list[Variant | None] = []
        self.junctions = 0
        self._phones, self._costs = phones, costs
        self._stray = phones.other_form(phones.garbage) if costs.long_garbage else phones.garbage
        garbage = [(-costs.garbage, (self._stray,))] if costs.garbage < -NEVER else []
        short_pause = [(-costs.pause, (phones.short_pause,))] if phones.short_pause >= 0 else []
        self._pause = -costs.pause, (phones.silence,)
        self._at_ends, self._between = [(0.0, (phones.silence,)), *garbage], [self._pause, *short_pause, *garbage]

    def add(self, script: Script) -> tuple[int, int, int]:
        """Gives its first chain, and the junctions before its first token and after its last."""
        chains, variants, first, count = self.chains, self.variants, self.junctions, len(script.tokens)
        span = len(chains), first, first + count
        self.junctions += count + 1
        for at, readings in enumerate([*script.readings, None]):
            here = first + at
            for weight, filler in self._between if 0 < at < count else self._at_ends:
                chains.append((here, here, weight, filler))
                variants.append(None)
                self.tokens.append(-1)
            if readings is not None:
                for rank, reading in enumerate(readings or _noise(self._phones)):
                    self._add_reading(reading, here, _LATER_READING * rank)
                self.tokens += [at] * (len(chains) - len(self.tokens))
                if self._costs.swap < -NEVER:
                    chains.append((here, here + 1, -self._costs.swap, (self._stray,)))
                    variants.append(None)
                    self.tokens.append(-1)
        return span

    def _add_reading(self, reading: Reading, origin: int, cost: float) -> None:
        end = origin + 1
        for position, word in enumerate(reading, 1):
            target = end if position == len(reading) else self.junctions
            self.chains += [(origin, target, variant[1] - cost, variant[0]) for variant in word]
            self.variants += word
            if self._costs.hurry < -NEVER and self._phones.garbage not in word[0].phones:
                hurried = tuple(map(self._phones.other_form, word[0].phones))
                self.chains.append((origin, target, word[0].weight - cost - self._costs.hurry * len(hurried), hurried))
                self.variants.append(word[0])
            if position < len(reading):
                self.chains.append((target, target, *self._pause))
                self.variants.append(None)
                self.junctions += 1
            origin, cost = target, 0.0


def _noise(phones: Phones) -> tuple[tuple[tuple[Variant, ...]]]:
    """A marked noise is any sound, or is as good as silence."""
    return (((Variant((phones.garbage,), 0.0, ((GARBAGE,),)), Variant((phones.silence,), 0.0, ((GARBAGE,),))),),)
