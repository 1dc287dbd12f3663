"""Everything that G2P asks of pynini, which is imported only when it is needed."""

import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lexicon.g2p.storage import Tables, unpack_costs
from lexicon.openfst import GUESSING, import_pynini, outputs

_MAGIC, _VERSION = 0x7EB2FDD6, 2  # of OpenFst's `const` format
_EXPANDED, _INPUT_SORTED = 1, 1 << 28
_BLOCK = 1 << 14  # records made at a time, few enough to stay in the cache


def transducer(start: int, tables: Tables) -> Any:
    """The n-gram model, from letters to runs of phones.

    Adding a million arcs one by one would take seconds, so they are handed over in OpenFst's binary form.
    """
    import_pynini(GUESSING)
    import pywrapfst

    counts = (start, len(tables.arc_counts), len(tables.tokens))
    header = struct.pack(
        "=ii5si8siiQqqq", _MAGIC, 5, b"const", 8, b"standard", _VERSION, 0, _EXPANDED | _INPUT_SORTED, *counts
    )
    # Through a file, since reading from memory makes three more copies of it all.
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "fst")).open("wb") as file:
            file.write(header)
            file.writelines(records.data for records in chain(_states(tables), _arcs(tables)))
        return pywrapfst.Fst.read(str(path))


def _states(tables: Tables) -> Iterator[np.ndarray]:
    """Each state's final cost, first arc, number of arcs, and numbers of input and output epsilons."""
    first_arcs = np.cumsum(tables.arc_counts, dtype=np.int32) - tables.arc_counts
    backs_off = np.ones(len(first_arcs), bool)
    backs_off[0] = False
    for block in _blocks(len(first_arcs)):
        columns = [column[block] for column in (first_arcs, tables.arc_counts, backs_off, backs_off)]
        yield np.rec.fromarrays([unpack_costs(tables.final_costs[block]), *columns], formats="f4,i4,i4,i4,i4")


def _arcs(tables: Tables) -> Iterator[np.ndarray]:
    """Each arc's input, output, cost and target."""
    by_token = np.zeros((len(tables.token_runs), 4), np.int32)
    by_token[:, 0], by_token[:, 1] = tables.token_letters, tables.token_runs
    for block in _blocks(len(tables.tokens)):
        arcs = by_token.take(tables.tokens[block], axis=0)
        arcs[:, 2], arcs[:, 3] = unpack_costs(tables.costs[block]).view(np.int32), tables.targets[block]
        yield arcs


def _blocks(count: int) -> Iterator[slice]:
    return (slice(first, first + _BLOCK) for first in range(0, count, _BLOCK))


def best_outputs(fst: Any, inputs: Sequence[int], count: int, beam: float) -> list[tuple[float, list[int]]]:
    """The cheapest distinct outputs for an input, each after its cost. None costs `beam` more than the best."""
    pynini = import_pynini(GUESSING)
    import pywrapfst

    word = pynini.accep("".join(f"[{label}]" for label in inputs))
    lattice = pywrapfst.compose(word, fst, connect=False).prune(weight=beam)
    best = pywrapfst.shortestpath(lattice.project("output").rmepsilon(), nshortest=count, unique=True, weight=beam)
    return outputs(pynini.Fst.from_pywrapfst(best))
