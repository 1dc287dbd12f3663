"""OpenFst, through pynini, which has no wheels for some systems and so is imported only where it is used."""

from pathlib import Path
from typing import Any

from phonesets.errors import LexalignError

MAGIC = b"\xd6\xfd\xb2\x7e"  # the start of every OpenFst file


def import_pynini(purpose: str) -> Any:
    try:
        import pynini
    except ImportError:
        raise LexalignError(f"{purpose} needs pynini; get it with: conda install -c conda-forge pynini") from None
    return pynini


def is_fst(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def outputs(fst: Any) -> list[tuple[float, list[int]]]:
    """The cost and the output labels of each path through a pynini FST without cycles."""
    paths, found = fst.paths(), []
    while not paths.done():
        found.append((float(paths.weight()), [label for label in paths.olabels() if label]))
        paths.next()
    return found
