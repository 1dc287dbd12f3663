"""A model in one file: a NumPy archive of arrays and a JSON header, with nothing in it that runs."""

import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path

import numpy as np

from align.acoustics import BUILT_IN
from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.acoustics.network import Network
from align.features.settings import Features
from phonesets.errors import UsageError
from phonesets.files import replacing
from phonesets.pauses import SILENCE

FORMAT = "lexalign acoustic model"
VERSION = 1
MAX_BYTES = 1 << 30


def save_model(model: Model, path: str | PathLike[str]) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "features": model.features._asdict(),
        "phone_set": model.phone_set,
        "hmms": {phone: hmm._asdict() for phone, hmm in model.hmms.items()},
        "offsets": model.offsets,
        "reductions": model.reductions,
        "whole_words": model.whole_words,
        "tees": model.tees,
        "leniency": model.leniency,
    }
    arrays = model.gaussians._asdict() | (model.network._asdict() if model.network else {})
    arrays = {name: np.asarray(values, np.float32) for name, values in arrays.items()}
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load_model(path: str | PathLike[str] = BUILT_IN) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UsageError(f"a model may hold at most {MAX_BYTES >> 20} MiB", path)
        with np.load(path, allow_pickle=False) as arrays:
            return _checked(_parse(dict(arrays), path))
    except OSError as error:
        raise UsageError(f"cannot open the model: {error.strerror or error}", path) from None
    except zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, AttributeError:
        hint = "`lexalign train` and `lexalign model import` make one"
        raise UsageError(f"not a lexalign acoustic model, or a damaged one; {hint}", path) from None


def as_model(model: Model | str | PathLike[str] | None, default: Path = BUILT_IN) -> Model:
    return model if isinstance(model, Model) else load_model(model or default)


def refuse_to_replace_other_files(path: Path) -> None:
    """A model may take the place of an earlier one, or of an empty file, but of nothing else."""
    if path.exists() and (path.is_dir() or path.stat().st_size):
        try:
            load_model(path)
        except UsageError:
            raise UsageError("this is not a lexalign model, so it is not replaced; name a new file", path) from None


def _parse(arrays: dict[str, np.ndarray], path: str | PathLike[str]) -> Model:
    header = json.loads(arrays["header"].tobytes())
    if header["format"] != FORMAT:
        raise ValueError(header["format"])
    if header["version"] != VERSION:
        raise UsageError(f"the model has format version {header['version']}; upgrade lexalign to open it", path)
    return Model(
        Features(**header["features"]),
        {p: Hmm(tuple(h["columns"]), tuple(map(tuple, h["transitions"]))) for p, h in header["hmms"].items()},
        Gaussians(*(arrays[name] for name in Gaussians._fields)),
        header["phone_set"],
        Network(*(arrays[name] for name in Network._fields)) if Network._fields[0] in arrays else None,
        header["offsets"],
        header.get("reductions", {}),
        bool(header.get("whole_words")),
        header.get("tees", {}),
        float(header.get("leniency", 0)),
    )


def _checked(model: Model) -> Model:
    """The search trusts its indices, so they are checked here."""
    weights, means, variances = model.gaussians
    sound = [
        SILENCE in model.hmms,
        means.shape == variances.shape and means.shape[:2] == weights.shape,
        np.isfinite(means).all() and (variances > 0).all(),
        model.network is None or model.network.fits(model.columns),
        all(0 <= column < model.columns for hmm in model.hmms.values() for column in hmm.columns),
        all(np.shape(h.transitions) == (len(h.columns), len(h.columns) + 1) for h in model.hmms.values()),
    ]
    if not all(sound):
        raise ValueError("inconsistent model")
    return model
