"""The graph of everything that a recording of a script may hold."""

from typing import NamedTuple

import numpy as np

import phonesets
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.arrays import NEVER, Ints
from align.forced.pronunciations import Script, Variant
from align.search.graph import Chain, Graph, Places, Topology
from phonesets.pauses import GARBAGE, SHORT_PAUSE, SILENCE


class Costs(NamedTuple):
    """What it costs, in log-likelihood, to depart from the transcript."""

    garbage: float  # to start on speech that it lacks
    first_skip: float  # to leave out a word...
    next_skip: float  # ...and each one straight after that
    pause: float = 0.0
    leniency: float = 0.0  # for each frame of garbage, beyond the model's margin
    hurry: float = -NEVER  # for each phone of a word that is said in two frames a phone, and not three


FAITHFUL = Costs(-NEVER, -NEVER, -NEVER)
FORGIVING = Costs(30.0, 80.0, 20.0, 3.0)
STRICT = FAITHFUL._replace(pause=FORGIVING.pause)

_GAUSSIAN_SCALE = 1.6  # their log-likelihoods spread further than a network's
_LATER_READING = 1.0


def cost_scale(model: Model) -> float:
    return 1.0 if model.network else _GAUSSIAN_SCALE


class Phones(NamedTuple):
    """A model's phones, the garbage phone, and then the model's phones again in hurried form."""

    topology: Topology
    silence: int
    garbage: int
    short_pause: int = -1  # if the model has one
    cost_scale: float = 1.0
    lot: int = -1  # the British vowel of LOT, if the model has it

    @classmethod
    def of(cls, model: Model) -> Phones:
        # Garbage has no preferred length, so it pays nothing to stay or to leave.
        garbage = Hmm((model.columns,), ((1.0, 1.0),))
        index = {phone: at for at, phone in enumerate(model.hmms)}
        topology = Topology([*model.hmms.values(), garbage, *map(_hurried, model.hmms.values()), garbage])
        lot = index.get(phonesets.convert(["oh"], (), "beep", model.phone_set)[0][0], -1) if model.phone_set else -1
        return cls(topology, index[SILENCE], len(index), index.get(SHORT_PAUSE, -1), cost_scale(model), lot)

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


def script_graph(script: Script, phones: Phones, costs: Costs, *, open_end: bool = False) -> ScriptGraph:
    """Junction i lies before token i, and states are in the order of the script, as the band search needs.

    With `open_end`, the audio may stop before the script does.
    """
    count = len(script.tokens)
    costs = Costs(*(min(cost * phones.cost_scale, -NEVER) for cost in costs))
    silence = (phones.silence,)
    garbage = [(-costs.garbage, (phones.garbage,))] if costs.garbage < -NEVER else []
    short_pause = [(-costs.pause, (phones.short_pause,))] if phones.short_pause >= 0 else []
    at_ends, between = [(0.0, silence), *garbage], [(-costs.pause, silence), *short_pause, *garbage]

    chains: list[Chain] = []
    tokens: list[int] = []
    variants: list[Variant | None] = []
    junctions = count + 1
    for at, readings in enumerate([*script.readings, None]):
        for weight, filler in between if 0 < at < count else at_ends:
            chains.append(Chain(at, at, weight, filler))
            tokens.append(-1)
            variants.append(None)
        if readings is None:
            break
        for rank, reading in enumerate(readings or _noise(phones)):
            origin, cost = at, _LATER_READING * rank
            for position, word in enumerate(reading, 1):
                target = at + 1 if position == len(reading) else junctions
                chains += [Chain(origin, target, variant.weight - cost, variant.phones) for variant in word]
                variants += word
                if costs.hurry < -NEVER:
                    hurried = tuple(phone + phones.garbage + 1 for phone in word[0].phones)
                    chains.append(Chain(origin, target, word[0].weight - cost - costs.hurry * len(hurried), hurried))
                    variants.append(word[0])
                if position < len(reading):
                    chains.append(Chain(target, target, -costs.pause, silence))
                    variants.append(None)
                    junctions += 1
                origin, cost = target, 0.0
        tokens += [at] * (len(chains) - len(tokens))

    start, end, skip = np.full((3, junctions), NEVER, np.float32)
    start[0] = 0
    end[0 if open_end else count : count + 1] = 0
    skip[1 : count + 1] = -costs.next_skip
    opening = costs.next_skip - costs.first_skip
    graph, places = phones.topology.graph(chains, start, end, skip, opening)
    if costs.leniency:
        stray = (places.phone == phones.garbage) * np.float32(costs.leniency)
        graph = graph._replace(stay=graph.stay - stray, enter=graph.enter - stray)
    return ScriptGraph(graph, places, np.array(tokens, np.int32), variants)


def _noise(phones: Phones) -> tuple[tuple[tuple[Variant, ...]]]:
    """A marked noise is any sound, or is as good as silence."""
    return (((Variant((phones.garbage,), 0.0, ((GARBAGE,),)), Variant((phones.silence,), 0.0, ((GARBAGE,),))),),)
