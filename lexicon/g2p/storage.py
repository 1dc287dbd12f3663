"""What a G2P model holds, and its file: a zip of NumPy arrays with a JSON header."""

import json
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

import numpy as np

from lexicon.g2p import network
from lexicon.g2p.graphones import Run
from lexicon.ngrams import Automaton
from phonesets.errors import LexalignError
from phonesets.files import replacing

_FORMAT, _VERSION = "lexalign g2p", 2
_LARGEST = 1 << 29  # bytes, unpacked; a model of a million words has a tenth of that
_COST_STEP = 0.1  # costs are kept in a byte each
_COST_ZERO = 40  # backing off can gain a little
_NEVER = 255
_COSTS = np.append((np.arange(_NEVER) - _COST_ZERO) * _COST_STEP, np.inf).astype(np.float32)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


class Header(NamedTuple):
    letters: list[str]  # numbered from 1
    runs: list[Run]  # numbered from 1
    phone_set: str | None
    one_main_stress: bool  # whether nearly every word has just one
    start: int
    network_share: float  # of a guess's cost; the search's cost makes up the rest


class Tables(NamedTuple):
    """The n-gram automaton. A token is a letter with a run; token 0 is neither, and marks an arc that backs off."""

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
    weights: network.Weights  # in half precision; empty if there is no network


def pack(token_letters: np.ndarray, token_runs: np.ndarray, model: Automaton) -> Tables:
    def in_bytes(costs: np.ndarray) -> np.ndarray:
        return np.where(np.isinf(costs), _NEVER, np.clip(np.round(costs / _COST_STEP) + _COST_ZERO, 0, _NEVER - 1))

    states = model.arc_counts, in_bytes(model.final_costs)
    columns = token_letters, token_runs, *states, model.tokens, in_bytes(model.costs), model.targets
    return Tables(*(column.astype(np.min_scalar_type(int(column.max()))) for column in columns))


def unpack(start: int, tables: Tables) -> Automaton:
    final_costs, costs = _COSTS.take(tables.final_costs), _COSTS.take(tables.costs)
    return Automaton(start, tables.arc_counts, final_costs, tables.tokens, costs, tables.targets)


def write(parts: Parts, path: Path) -> None:
    header = json.dumps({"format": _FORMAT, "version": _VERSION, **parts.header._asdict()})
    # Not compressed, since that would double the time to open it.
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # A bare ZipInfo has no date, so the same model is always the same bytes.
        archive.writestr(zipfile.ZipInfo("header.json"), header)
        for name, array in {**parts.tables._asdict(), **parts.weights}.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as file:
                np.save(file, array)


def is_model(path: Path) -> bool:
    """Whether the file starts as a G2P model of any version does, even if it is damaged further on."""
    with path.open("rb") as file:
        return f'header.json{{"format": "{_FORMAT}"'.encode() in file.read(100)


def read(path: Path) -> Parts:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise LexalignError(f"too large for a G2P model, at over {_LARGEST >> 20} MiB", path)
            fields = json.loads(archive.read("header.json"))
            if fields.pop("format") != _FORMAT:
                raise ValueError
            if (version := fields.pop("version")) not in (1, _VERSION):
                raise LexalignError(f"a G2P model of version {version!s:.20}, which needs a newer lexalign", path)
            arrays = {name[:-4]: _array(archive, name) for name in archive.namelist() if name.endswith(".npy")}
        fields["runs"] = [tuple((phone, stress) for phone, stress in run) for run in fields["runs"]]
        tables = Tables(*(arrays.pop(name) for name in Tables._fields))
        if version == 1:
            fields["network_share"], arrays = 0.35, _from_version_1(arrays)
        parts = Parts(Header(**fields), tables, arrays)
        if not (_sound_header(parts.header) and _sound_tables(parts.header, tables) and _sound_weights(parts)):
            raise ValueError
        return parts
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    except _DAMAGE:
        raise LexalignError("not a G2P model, or a damaged one; `lexalign g2p train` makes them", path) from None


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """A view of the member's bytes, so that a false shape allocates nothing."""
    with archive.open(name) as file:
        np.lib.format.read_magic(file)
        shape, by_column, kind = np.lib.format.read_array_header_1_0(file)
        return np.frombuffer(file.read(), kind).reshape(shape, order="F" if by_column else "C")


def _from_version_1(weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Its one table of cues has rows for letters, three earlier runs (oldest first), places and stress."""
    letters, runs, places, stress = np.split(weights["cues"], [1024, 1792, 1816])
    earlier = runs.reshape(3, 256, -1)[::-1, : network.run_count(weights)]
    return weights | {"window": np.vstack([letters, places]), "cues": np.vstack([*earlier, stress])}


def _sound_header(header: Header) -> bool:
    return (
        all(isinstance(letter, str) for letter in header.letters)
        and all(isinstance(phone, str) and stress in (None, 0, 1, 2) for run in header.runs for phone, stress in run)
        and isinstance(header.phone_set, str | None)
        and isinstance(header.start, int)
        and 0 <= header.network_share < 1
    )


def _sound_tables(header: Header, tables: Tables) -> bool:
    """Every number that the search will follow leads somewhere, and backing off comes to an end."""
    states, arcs = len(tables.arc_counts), len(tables.tokens)
    if not all(table.ndim == 1 and table.dtype.kind == "u" and table.itemsize <= 4 for table in tables):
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
        and tables.token_letters[1] == 1
        and tables.token_letters[-1] == len(header.letters)
        and np.isin(np.diff(tables.token_letters.astype(int)), (0, 1)).all()
        and tables.token_runs[1:].all()
        and np.array_equal(backing_off, np.cumsum(tables.arc_counts)[:-1])
        and (tables.targets[backing_off] < np.arange(1, states)).all()
    )


def _sound_weights(parts: Parts) -> bool:
    if not (weights := parts.weights):
        return True
    sizes = network.run_count(weights), len(weights["bias"]) // 2, network.layer_count(weights), network.memory(weights)
    expected = network.shapes(len(parts.header.letters) + 1, *sizes)
    if not network.layer_count(weights):
        expected = {name: expected[name] for name in ("cues", "hidden", "bias", "output")}
        expected["window"] = (network.WINDOW_ROWS, len(weights["bias"]))
    return {name: array.shape for name, array in weights.items()} == expected and all(
        # An exponent of all ones is infinity or NaN.
        array.dtype == np.float16 and (array.view(np.uint16) & 0x7C00).max() < 0x7C00
        for array in weights.values()
    )
