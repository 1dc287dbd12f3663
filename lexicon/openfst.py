"""OpenFst, through pynini, which has no wheels for some systems and so is imported only where it is used."""

from typing import Any

from phonesets.errors import LexalignError

GUESSING = "guessing pronunciations"


def import_pynini(purpose: str) -> Any:
    try:
        import pynini
    except ImportError:
        raise LexalignError(f"{purpose} needs pynini; get it with: conda install -c conda-forge pynini") from None
    return pynini


def outputs(fst: Any) -> list[tuple[float, list[int]]]:
    """The cost and the output labels of each path through a pynini FST without cycles."""
    paths, found = fst.paths(), []
    while not paths.done():
        found.append((float(paths.weight()), [label for label in paths.olabels() if label]))
        paths.next()
    return found
