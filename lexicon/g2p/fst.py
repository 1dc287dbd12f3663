"""Everything that G2P asks of pynini, which is imported only when it is needed."""

import struct
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lexicon.formats.transducer import import_pynini

_MAGIC, _VERSION = 0x7EB2FDD6, 2  # of OpenFst's `const` format
_EXPANDED, _INPUT_SORTED = 1, 1 << 28
_BLOCK = 1 << 15
_BEAM = 6.0  # paths that cost this much more than the best are not worth ranking


def require_pynini() -> Any:
    return import_pynini("guessing pronunciations")


def transducer(start: int, arc_counts: np.ndarray, final_costs: np.ndarray, arcs: Sequence[np.ndarray]) -> Any:
    """`arcs` is inputs, outputs, costs and targets, sorted by state and input. All states but 0 have one epsilon arc.

    Adding a million arcs one by one would take seconds, so they are handed over in OpenFst's binary form.
    """
    require_pynini()
    import pywrapfst

    counts = (start, len(arc_counts), len(arcs[0]))
    header = struct.pack(
        "=ii5si8siiQqqq", _MAGIC, 5, b"const", 8, b"standard", _VERSION, 0, _EXPANDED | _INPUT_SORTED, *counts
    )
    epsilons = np.arange(len(arc_counts)) > 0
    states = (final_costs, np.cumsum(arc_counts) - arc_counts, arc_counts, epsilons, epsilons)
    # Through a file, since reading from memory makes three more copies of it all.
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "fst")).open("wb") as file:
            file.write(header)
            for columns, formats in (states, "f4,i4,i4,i4,i4"), (arcs, "i4,i4,f4,i4"):
                for first in range(0, len(columns[0]), _BLOCK):
                    file.write(np.rec.fromarrays([c[first : first + _BLOCK] for c in columns], formats=formats).data)
        return pywrapfst.Fst.read(str(path))


def best_outputs(fst: Any, inputs: Sequence[int], count: int) -> list[tuple[float, list[int]]]:
    """The cheapest distinct outputs for an input, each after its cost."""
    pynini = require_pynini()
    import pywrapfst

    word = pynini.accep("".join(f"[{label}]" for label in inputs))
    lattice = pywrapfst.compose(word, fst, connect=False).prune(weight=_BEAM + count / 4)
    best = pywrapfst.shortestpath(lattice.project("output").rmepsilon(), nshortest=count, unique=True)
    paths, found = pynini.Fst.from_pywrapfst(best).paths(), []
    while not paths.done():
        found.append((float(paths.weight()), [label for label in paths.olabels() if label]))
        paths.next()
    return found
