"""The sparse graph that the search walks, and how one is made from chains of phones.

A *state* emits one frame, and has a self-loop and one source: another state or a junction. A *junction* emits nothing.
It takes the best of a few states, or a skip from an earlier junction. All weights are log probabilities.
"""

from collections.abc import Sequence
from itertools import chain as flatten
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.acoustics.hmm import Hmm
from align.arrays import NEVER, Floats, Ints


class Graph(NamedTuple):
    column: Ints  # by state: its column in the scores
    stay: Floats
    source: Ints  # a state, or ~junction
    enter: Floats
    arc_state: Ints  # by arc from a state into a junction, sorted by junction
    arc_junction: Ints
    arc_weight: Floats
    start: Floats  # by junction
    end: Floats
    skip: Floats  # of passing from the junction before to this one, in no time
    skip_opening: float = 0.0  # paid once for each run of skips


class Chain(NamedTuple):
    """A way from one junction to another through one or more phones."""

    origin: int
    target: int
    weight: float
    phones: tuple[int, ...]


class Places(NamedTuple):
    """For each state of a graph, what it is part of."""

    chain: Ints
    position: Ints  # of the phone in its chain
    phone: Ints
    state: Ints  # within the phone's HMM
    opens: NDArray[np.bool_]  # entering it starts a phone


_ENTRY = 1 << 30


class Topology:
    """HMMs unrolled once into the graph's form, so that making a graph is only array lookups."""

    def __init__(self, hmms: Sequence[Hmm]) -> None:
        unrolled = [_unroll(hmm) for hmm in hmms]
        states = [state for own, _ in unrolled for state in own]
        self.size = np.array([len(own) for own, _ in unrolled], np.int32)
        self.first = np.cumsum(self.size, dtype=np.int32) - self.size
        self.state, self.column, self.source = (np.array([s[i] for s in states], np.int32) for i in range(3))
        self.stay, self.enter = (np.array([s[i] for s in states], np.float32) for i in (3, 4))
        self.leave = np.array([_log(hmm.transitions[-1][-1]) for hmm in hmms], np.float32)
        self.joins = [joins for _, joins in unrolled]
        self.exits = [_early_exits(hmm) for hmm in hmms]
        self.branches = np.array([any(own) for own in zip(self.joins, self.exits, strict=True)])

    def graph(
        self,
        chains: Sequence[tuple[int, int, float, tuple[int, ...]]],
        start: Floats,
        end: Floats,
        skip: Floats,
        skip_opening: float = 0.0,
    ) -> tuple[Graph, Places]:
        """Join `chains` at the junctions that `start`, `end` and `skip` give weights for."""
        origins, targets, weights, sequences = zip(*chains, strict=True)
        lengths = np.fromiter(map(len, sequences), np.int32)
        phones = np.fromiter(flatten.from_iterable(sequences), np.int32)
        last_phone = np.cumsum(lengths) - 1
        first_phone = last_phone - lengths + 1
        sizes = self.size[phones]
        firsts = np.cumsum(sizes, dtype=np.int32) - sizes

        phone_source, phone_enter = firsts - 1, self.leave[phones[np.arange(len(phones)) - 1]]
        phone_source[first_phone], phone_enter[first_phone] = np.invert(origins), weights
        owner = np.repeat(np.arange(len(phones), dtype=np.int32), sizes)
        rows = (self.first[phones] - firsts)[owner] + np.arange(len(owner))
        source, enter = self.source[rows], self.enter[rows]
        opens = source == _ENTRY
        source = np.where(source < 0, source, source + firsts[owner])
        source[firsts], enter[firsts] = phone_source, phone_enter

        arc_state: list[Any] = (firsts + sizes - 1)[last_phone].tolist()
        arc_junction, arc_weight = list(targets), self.leave[phones[last_phone]].tolist()
        junctions = len(start)
        for index in np.flatnonzero(self.branches[phones]):
            for state, arcs in self.joins[phones[index]].items():
                source[firsts[index] + state] = ~junctions
                arc_state += [firsts[index] + origin for origin, _ in arcs]
                arc_weight += [weight for _, weight in arcs]
                arc_junction += [junctions] * len(arcs)
                junctions += 1
            if exits := self.exits[phones[index]]:
                if last_phone[chain := last_phone.searchsorted(index)] == index:
                    target = targets[chain]
                else:
                    target, junctions = junctions, junctions + 1
                    exits = [*exits, (int(sizes[index]) - 1, float(self.leave[phones[index]]))]
                    source[firsts[index + 1]], enter[firsts[index + 1]] = ~target, 0.0
                arc_state += [firsts[index] + origin for origin, _ in exits]
                arc_weight += [weight for _, weight in exits]
                arc_junction += [target] * len(exits)
        inner = np.full(junctions - len(start), NEVER, np.float32)
        order = np.argsort(arc_junction, kind="stable")
        graph = Graph(
            self.column[rows],
            self.stay[rows],
            source,
            enter,
            np.array(arc_state, np.int32)[order],
            np.array(arc_junction, np.int32)[order],
            np.array(arc_weight, np.float32)[order],
            np.concatenate([start, inner]),
            np.concatenate([end, inner]),
            np.concatenate([skip, inner]),
            skip_opening,
        )
        in_chain = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[owner]
        position = owner - first_phone.astype(np.int32)[in_chain]
        return graph, Places(in_chain, position, phones[owner], self.state[rows], opens)


def _log(probability: float) -> float:
    return float(np.log(probability)) if probability > 0 else NEVER


def _origins(hmm: Hmm) -> list[int]:
    """The HMM state of each graph state. That has one source, so a first state that is returned to gets a twin."""
    return [0] * any(row[0] > 0 for row in hmm.transitions[1:]) + list(range(len(hmm.columns)))


def _early_exits(hmm: Hmm) -> list[tuple[int, float]]:
    ways = [hmm.transitions[state][-1] for state in _origins(hmm)[:-1]]
    return [(node, _log(own)) for node, own in enumerate(ways) if own > 0]


def _unroll(hmm: Hmm) -> tuple[list[tuple[int, int, int, float, float]], dict[int, list[tuple[int, float]]]]:
    """Graph states as (HMM state, column, source, stay, enter), and the arcs of those that need a junction."""
    table, origins = hmm.transitions, _origins(hmm)
    states, joins = [(0, hmm.columns[0], _ENTRY, _log(table[0][0]), 0.0)], {}
    for node, state in list(enumerate(origins))[1:]:
        arcs = [(n, _log(table[s][state])) for n, s in enumerate(origins) if s != state and table[s][state] > 0]
        source, enter = arcs[0] if len(arcs) == 1 else (-1, 0.0)
        if len(arcs) != 1:
            joins[node] = arcs
        states.append((state, hmm.columns[state], source, _log(table[state][state]), enter))
    return states, joins
