"""What a G2P model holds, and its file: a zip of NumPy arrays with a JSON header."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexicon.g2p.ranker import Ranker, fits
from phonesets.errors import LexalignError
from phonesets.files import replacing

_FORMAT, _VERSION = "lexalign g2p", 1
_COST_STEP = 0.1  # costs are kept in a byte each
_COST_ZERO = 40  # backing off can gain a little
_NEVER = 255
_COSTS = np.append((np.arange(_NEVER) - _COST_ZERO) * _COST_STEP, np.inf).astype(np.float32)

Run = tuple[tuple[str, int | None], ...]  # the phones that one letter stands for, each with its stress


class Header(NamedTuple):
    letters: list[str]  # numbered from 1
    runs: list[Run]  # numbered from 1
    phone_set: str | None
    one_main_stress: bool  # whether nearly every word has just one
    start: int


class Tables(NamedTuple):
    """The n-gram transducer. A token is a letter with a run; token 0 is neither, and marks an arc that backs off."""

    token_letters: np.ndarray
    token_runs: np.ndarray
    arc_counts: np.ndarray  # for each state
    final_costs: np.ndarray
    tokens: np.ndarray  # for each arc
    costs: np.ndarray
    targets: np.ndarray


class Parts(NamedTuple):
    header: Header
    tables: Tables
    ranker: Ranker  # in half precision


def pack_costs(costs: np.ndarray) -> np.ndarray:
    steps = np.clip(np.round(costs / _COST_STEP) + _COST_ZERO, 0, _NEVER - 1)
    return np.where(np.isinf(costs), _NEVER, steps).astype(np.uint8)


def unpack_costs(packed: np.ndarray) -> np.ndarray:
    return _COSTS.take(packed)


def write(parts: Parts, path: Path) -> None:
    header = json.dumps({"format": _FORMAT, "version": _VERSION, **parts.header._asdict()})
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # A bare ZipInfo has no date, so the same model is always the same bytes.
        archive.writestr(zipfile.ZipInfo("header.json"), header)
        for name, array in (parts.tables._asdict() | parts.ranker._asdict()).items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as file:
                np.save(file, array)


def read(path: Path) -> Parts:
    try:
        with zipfile.ZipFile(path) as archive:
            fields = json.loads(archive.read("header.json"))
            if fields.pop("format") != _FORMAT:
                raise ValueError
            if (version := fields.pop("version")) != _VERSION:
                raise LexalignError(
                    f"a G2P model of version {version}, where {_VERSION} is needed; train it again", path
                )
            fields["runs"] = [tuple((phone, stress) for phone, stress in run) for run in fields["runs"]]
            tables, ranker = (
                [np.load(archive.open(f"{name}.npy"), allow_pickle=False) for name in kind._fields]
                for kind in (Tables, Ranker)
            )
        parts = Parts(Header(**fields), Tables(*tables), Ranker(*ranker))
        if not _sound(parts):
            raise ValueError
        return parts
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    except zipfile.BadZipFile, zlib.error, AttributeError, EOFError, LookupError, TypeError, ValueError:
        raise LexalignError("not a G2P model, or a damaged one; `lexalign g2p train` makes them", path) from None


def _sound(parts: Parts) -> bool:
    """OpenFst trusts its input, so every number that it will follow is checked here."""
    header, tables, ranker = parts
    states, arcs = len(tables.arc_counts), len(tables.tokens)
    if not all(table.ndim == 1 and table.dtype.kind == "u" for table in tables):
        return False
    backing_off = np.flatnonzero(tables.tokens == 0)
    return bool(
        header.start in range(states)
        and len(tables.final_costs) == states
        and tables.arc_counts.sum() == arcs == len(tables.costs) == len(tables.targets)
        and tables.costs.dtype == tables.final_costs.dtype == np.uint8
        and tables.targets.max() < states
        and tables.tokens.max() < len(tables.token_letters) == len(tables.token_runs)
        and tables.token_runs.max() <= len(header.runs)
        and tables.token_letters[0] == tables.token_runs[0] == 0
        and tables.token_letters[1:].all()
        and tables.token_runs[1:].all()
        and np.array_equal(backing_off, np.cumsum(tables.arc_counts)[:-1])
        and (tables.targets[backing_off] < np.arange(1, states)).all()
        and fits(ranker, len(header.runs))
    )
