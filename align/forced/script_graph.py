"""The graph of everything that a recording of a script may hold."""

from typing import NamedTuple

import numpy as np

from align.acoustics.model import GARBAGE, SHORT_PAUSE, SILENCE, Model
from align.forced.vocabulary import Script, Variant
from align.search.graph import NEVER, Chain, Graph, Hmm, Places, Topology


class Costs(NamedTuple):
    """What it costs, in log-likelihood, to depart from the transcript."""

    garbage: float  # to start on speech that it lacks
    first_skip: float  # to leave out a word...
    next_skip: float  # ...and each one straight after that
    pause: float = 0.0


FAITHFUL = Costs(-NEVER, -NEVER, -NEVER)
FORGIVING = Costs(30.0, 80.0, 20.0, 3.0)

_GAUSSIAN_SCALE = 1.6  # their log-likelihoods spread further than a network's
_LATER_READING = 1.0


class Phones(NamedTuple):
    """A model's phones and then the garbage phone, ready for making graphs."""

    topology: Topology
    silence: int
    garbage: int
    short_pause: int = -1  # if the model has one
    cost_scale: float = 1.0

    @classmethod
    def of(cls, model: Model) -> "Phones":
        # Garbage has no preferred length, so it pays nothing to stay or to leave.
        garbage = Hmm((model.columns,), ((1.0, 1.0),))
        index = {phone: at for at, phone in enumerate(model.hmms)}
        topology, scale = Topology([*model.hmms.values(), garbage]), 1.0 if model.network else _GAUSSIAN_SCALE
        return cls(topology, index[SILENCE], len(index), index.get(SHORT_PAUSE, -1), scale)


class ScriptGraph(NamedTuple):
    graph: Graph
    places: Places
    tokens: list[int]  # by chain: the token that it says, or -1
    variants: list[Variant | None]  # by chain


def script_graph(script: Script, phones: Phones, costs: Costs, *, open_end: bool = False) -> ScriptGraph:
    """Junction i lies before token i. With `open_end`, the audio may stop before the script does."""
    count = len(script.tokens)
    costs = Costs(*(min(cost * phones.cost_scale, -NEVER) for cost in costs))
    silence, garbage = (phones.silence,), (phones.garbage,)
    chains = [Chain(at, at, -costs.pause if 0 < at < count else 0.0, silence) for at in range(count + 1)]
    if phones.short_pause >= 0:
        chains += [Chain(at, at, -costs.pause, (phones.short_pause,)) for at in range(1, count)]
    if costs.garbage < -NEVER:
        chains += [Chain(at, at, -costs.garbage, garbage) for at in range(count + 1)]
    tokens: list[int] = [-1] * len(chains)
    variants: list[Variant | None] = [None] * len(chains)
    junctions = count + 1
    for at, readings in enumerate(script.readings):
        for rank, reading in enumerate(readings or _noise(phones)):
            origin, cost = at, _LATER_READING * rank
            for position, word in enumerate(reading, 1):
                target = at + 1 if position == len(reading) else junctions
                chains += [Chain(origin, target, variant.weight - cost, variant.phones) for variant in word]
                variants += word
                if target == junctions and position < len(reading):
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
    return ScriptGraph(*phones.topology.graph(chains, start, end, skip, opening), tokens, variants)


def _noise(phones: Phones) -> tuple[tuple[tuple[Variant, ...]]]:
    """A marked noise is any sound, or is as good as silence."""
    return (((Variant((phones.garbage,), 0.0, ((GARBAGE,),)), Variant((phones.silence,), 0.0, ((GARBAGE,),))),),)
