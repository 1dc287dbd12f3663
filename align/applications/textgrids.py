"""A folder with a TextGrid for each recording."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from align.corpus.labels import read_labels
from align.formats.textgrid import format_textgrid
from align.formats.tiers import Tiers
from phonesets.errors import LexalignError
from phonesets.outputs import OutputFolder


def write_grids(
    grids: Mapping[str, tuple[Tiers, float]],
    out: str | PathLike[str],
    inputs: Iterable[str | PathLike[str] | None],
    overwrite: bool,
) -> list[LexalignError]:
    """Write each recording's tiers, with its duration, as OUT/NAME.TextGrid. Returns what went wrong."""
    failures = []
    with OutputFolder(out, inputs=inputs, overwrite=overwrite) as folder:
        for name, (tiers, duration) in grids.items():
            path = folder.out / f"{name}.TextGrid"
            try:
                if Path(name).anchor or ".." in Path(name).parts:
                    raise LexalignError(f"the recording name {name!r} leads out of the folder", out)
                if not overwrite and not folder.objection(path) and (lost := _tier_names(path) - tiers.keys()):
                    raise LexalignError(f"its tier {min(lost)!r} would be lost; --overwrite replaces it", path)
                folder.write(path, format_textgrid(tiers, duration))
            except LexalignError as error:
                failures.append(error)
    return failures


def _tier_names(path: Path) -> set[str]:
    """Another command's TextGrid, such as an alignment, is ours too, but is no earlier version of this one."""
    return set(read_labels(path)) if path.is_file() and path.stat().st_size else set()
