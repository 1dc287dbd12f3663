"""A model in one file: a NumPy archive of arrays and a JSON header, with nothing in it that runs."""

import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from align.acoustics import BUILT_IN, model_path
from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model, bank_width
from align.acoustics.network import Architecture, Network
from align.features.settings import Features, check_features
from phonesets.errors import UsageError
from phonesets.files import replacing
from phonesets.pauses import SILENCE

FORMAT = "lexalign acoustic model"
VERSION = 2
MAX_BYTES = 1 << 29

_NETWORK = "network."  # before the names of its arrays


def save_model(model: Model, path: str | PathLike[str]) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "features": model.features._asdict(),
        "phone_set": model.phone_set,
        "hmms": {phone: hmm._asdict() for phone, hmm in model.hmms.items()},
        "network": model.network and model.network.architecture._asdict(),
        "offsets": model.offsets,
        "reductions": model.reductions,
        "whole_words": model.whole_words,
        "tees": model.tees,
        "leniency": model.leniency,
        "keywords": model.keywords,
        "attributes": list(model.attributes),
    }
    arrays: dict[str, Any] = model.gaussians._asdict()
    if model.network:
        arrays |= {_NETWORK + name: own for name, own in sorted(model.network.weights.items())}
    if model.attributes:
        arrays["attributes"] = list(model.attributes.values())
    arrays = {name: np.asarray(values, np.float32) for name, values in arrays.items()}
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load_model(path: str | PathLike[str] = BUILT_IN) -> Model:
    """From a file, or by the name `english` or `universal`."""
    path = model_path(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UsageError(f"a model may hold at most {MAX_BYTES >> 20} MiB", path)
        with np.load(path, allow_pickle=False) as arrays:
            return _checked(_parse(dict(arrays), path))
    except OSError as error:
        raise UsageError(f"cannot open the model: {error.strerror or error}", path) from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,
        MemoryError,
    ):
        hint = "`lexalign train` and `lexalign model import` make one"
        raise UsageError(f"not a lexalign acoustic model, or a damaged one; {hint}", path) from None


def as_model(model: Model | str | PathLike[str] | None, default: Path = BUILT_IN) -> Model:
    return model if isinstance(model, Model) else load_model(model or default)


def is_model(path: Path) -> bool:
    """Whether the file is of the kind that `save_model` writes, of whatever version."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"header.npy", "means.npy", "variances.npy"} <= set(archive.namelist())
    except OSError, zipfile.BadZipFile:
        return False


def _parse(arrays: dict[str, np.ndarray], path: Path) -> Model:
    header = json.loads(arrays.pop("header").tobytes())
    if header["format"] != FORMAT:
        raise ValueError(header["format"])
    if header["version"] not in (1, VERSION):
        raise UsageError(f"the model has format version {header['version']}; upgrade lexalign to open it", path)
    arrays = {name: values.astype(np.float32, casting="same_kind", copy=False) for name, values in arrays.items()}
    return Model(
        _features(header["features"], path),
        {p: Hmm(tuple(h["columns"]), tuple(map(tuple, h["transitions"]))) for p, h in header["hmms"].items()},
        Gaussians(*(arrays[name] for name in Gaussians._fields)),
        header["phone_set"],
        _first_network(arrays) if header["version"] == 1 else _network(header["network"], arrays),
        _numbers(header["offsets"]),
        _numbers(header.get("reductions", {})),
        bool(header.get("whole_words")),
        _numbers(header.get("tees", {})),
        float(header.get("leniency", 0)),
        tuple(map(str, header.get("keywords", ()))),
        dict(zip(header.get("attributes", ()), arrays.get("attributes", ()), strict=True)),
    )


def _numbers(stored: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in stored.items()}


def _features(stored: dict[str, Any], path: Path) -> Features:
    try:
        return check_features(Features(**stored))
    except ValueError as error:
        raise UsageError(f"the model cannot be used: {error}", path) from None


def _network(stored: dict[str, Any] | None, arrays: dict[str, np.ndarray]) -> Network | None:
    if not stored:
        return None
    shape = Architecture(**stored)
    shape = shape._replace(dilations=tuple(shape.dilations), slow_dilations=tuple(shape.slow_dilations))
    return Network(
        shape, {name.removeprefix(_NETWORK): own for name, own in arrays.items() if name.startswith(_NETWORK)}
    )


def _first_network(arrays: dict[str, np.ndarray]) -> Network | None:
    """Version 1 had one architecture, which it did not record."""
    if "first" not in arrays:
        return None
    shape = Architecture(5, arrays["first"].shape[1], (1, 2, 4, 8), 1, 0, (), padding=17, enhances=False)
    weights = {name: arrays[name] for name in ("first", "taps", "mixers", "last", "last_bias")}
    return Network(shape, weights | {"first_bias": arrays["biases"][0], "mixers_bias": arrays["biases"][1:]})


def _checked(model: Model) -> Model:
    """The search trusts its indices, so they are checked here."""
    (weights, means, variances), network, features = model.gaussians, model.network, model.features
    sound = [
        SILENCE in model.hmms,
        means.shape == variances.shape == (*weights.shape, features.width),
        np.isfinite(means).all() and (variances > 0).all(),
        network is None or (network.classes >= model.columns and network.fits(bank_width(features))),
        all(network and own.shape == (network.architecture.units + 1,) for own in model.attributes.values()),
        all(0 <= column < model.columns for hmm in model.hmms.values() for column in hmm.columns),
        all(np.shape(h.transitions) == (len(h.columns), len(h.columns) + 1) for h in model.hmms.values()),
    ]
    if not all(sound):
        raise ValueError("inconsistent model")
    return model
