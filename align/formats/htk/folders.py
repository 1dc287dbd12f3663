"""A model from, and to, a folder of HTK's files."""

import json
import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

import phonesets
from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.features.settings import Features
from align.forced.boundaries import CLASSES, USUAL_OFFSETS
from align.formats.htk import config
from align.formats.htk.definitions import Definition, Definitions, format_hmms, format_options, format_vector
from lexicon.formats.htk import quote
from lexicon.keywords import strip_label
from phonesets.detection import strangers
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text, write_text
from phonesets.pauses import GARBAGE, SILENCE

EXTRAS = "lexalign.json"  # what HTK's files have no place for
FORMAT, VERSION = "lexalign htk export", 1
MAX_NUMBERS = 1 << 26

_OWN = {"offsets": dict, "reductions": dict, "whole_words": bool, "leniency": float}  # a model's fields in EXTRAS
_EARLY = 0.004  # seconds: how much earlier than ours a model that HTK flat-started puts boundaries
_SILENCES = (SILENCE, "silence", "si", "pau", "h#")
_PAUSES = (*_SILENCES, "sp")
_CONFIG = re.compile(r"(.*[._-])?(config|conf|cfg)([._-].*|\d*)", re.IGNORECASE)
_CONTEXT = re.compile(r"[^-+]+[-+][^-+].*")
_FLOOR = 0.01  # of the features' variance, as `HCompV -f 0.01` sets it

AnyPath = str | PathLike[str]


def import_htk(
    folder: AnyPath, *, settings: AnyPath | None = None, rate: int | None = None, phone_set: str | None = None
) -> Model:
    """From `hmmdefs`, `macros` if there is one, and the configuration files beside them, or else `settings`.

    `rate` is that of the training audio, where the settings lack it. `phone_set` is detected if not given.
    """
    files = _files(Path(folder))
    found = Definitions(dict.fromkeys(files[name] for name in ("macros", "hmmdefs") if name in files))
    if not found.hmms:
        raise LexalignError("no HMM is defined here", files["hmmdefs"])
    extras = _read_extras(files[EXTRAS]) if EXTRAS in files else {}
    features = extras.get("features") if found.kind == "USER" else None
    if features is None:
        features = _configured(files, settings, found.kind, rate)
    if features.width != found.width:
        message = f"the model takes {found.width} features, but its settings give {features.width}"
        raise LexalignError(message, files["hmmdefs"])
    if not extras and (name := next(filter(_CONTEXT.fullmatch, found.hmms), None)):
        message = f"the HMM {name!r} is context-dependent; only monophones are supported"
        raise LexalignError(message, found.hmms[name].path, found.hmms[name].line)
    model = _model(found, features, files["hmmdefs"])
    phones = {strip_label(phone) for phone in model.hmms if phone.lower() not in _PAUSES}
    if phone_set:
        phone_set = phonesets.load(phone_set).name
        if lacking := sorted(strangers(phones, phone_set)):
            raise UsageError(f"the model has the phone {lacking[0]!r}, which {phone_set} lacks")
    phone_set = phone_set or extras.get("phone_set", phonesets.identify(phones))
    pairs = (f"{left} {right}" for left in CLASSES for right in CLASSES)
    offsets = {pair: round(USUAL_OFFSETS.get(pair, 0.0) + _EARLY, 4) for pair in pairs}
    own = {name: extras[name] for name in _OWN if name in extras} or {"offsets": offsets}
    return replace(model, phone_set=phone_set, **own)


def _files(given: Path) -> dict[str, Path]:
    """A folder's files by their names in lower case. A file that is given in its place counts as `hmmdefs`."""
    if not given.exists():
        raise UsageError("no such folder", given)
    folder, named = (given, {}) if given.is_dir() else (given.parent, {"hmmdefs": given})
    files = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()} | named
    if "hmmdefs" not in files:
        raise UsageError("this folder has no `hmmdefs`; if that file has another name, give its path", folder)
    return files


def _configured(files: dict[str, Path], settings: AnyPath | None, kind: str, rate: int | None) -> Features:
    configs = [Path(settings)] if settings else [path for name, path in files.items() if _CONFIG.fullmatch(name)]
    if not configs:
        message = "the feature settings are missing: add HCopy's `config`, or a `config.yaml`"
        raise LexalignError(message, files["hmmdefs"].parent)
    listed = [own for path in configs for own in config.read_settings(path)]
    return config.features_from(listed, configs[0], kind=kind, rate=rate)


def _model(found: Definitions, features: Features, path: Path) -> Model:
    by_lower = {name.lower(): name for name in sorted(found.hmms)}
    silence = next((by_lower[name] for name in _SILENCES if name in by_lower), None)
    if silence is None:
        raise LexalignError(f"the model has no HMM for silence; expected one named {', '.join(_SILENCES)}", path)
    # Any sound at all is scored without a model.
    chosen = {SILENCE if name == silence else name: own for name, own in found.hmms.items() if name != GARBAGE}
    used = sorted({state for own in chosen.values() for state in own.states})
    columns = {state: column for column, state in enumerate(used)}
    shape = len(used), max(len(found.states[state]) for state in used), found.width
    if np.prod(shape) > MAX_NUMBERS:
        raise LexalignError(f"{shape[0]} states of up to {shape[1]} Gaussians are too many for a monophone model", path)
    gaussians = Gaussians(np.zeros(shape[:2], np.float32), np.zeros(shape, np.float32), np.ones(shape, np.float32))
    for column, state in enumerate(used):
        for part, values in zip(gaussians, zip(*found.states[state], strict=True), strict=True):
            part[column, : len(values)] = values
    hmms = {name: _hmm(name, own, columns) for name, own in chosen.items()}
    tees = {name: float(own.transitions[0, -1]) for name, own in chosen.items() if own.transitions[0, -1]}
    return Model(features, hmms, gaussians, tees=tees)


def _hmm(name: str, definition: Definition, columns: dict[int, int]) -> Hmm:
    table = definition.transitions
    faults = {
        "is a tee model, which is supported only for a pause such as sp": table[0, -1] and name.lower() not in _PAUSES,
        "can be entered after its first state, which is not supported": table[0, 2:-1].any(),
        "can be left before its last state, which is not supported": table[1:-2, -1].any(),
        "returns to its entry state, which is not supported": table[:, 0].any(),
        "cannot be passed through": not (table[0, 1] and table[-2, -1] and np.triu(table, 1)[:, 1:].any(axis=0).all()),
    }
    for fault, present in faults.items():
        if present:
            raise LexalignError(f"the HMM {name!r} {fault}", definition.path, definition.line)
    return Hmm(tuple(columns[state] for state in definition.states), tuple(map(tuple, table[1:-1, 1:].tolist())))


def _read_extras(path: Path) -> dict:
    try:
        extras = json.loads(read_text(path))
        if (extras["format"], extras["version"]) != (FORMAT, VERSION):
            raise LexalignError("another version of lexalign wrote this file", path)
        for name, kind in _OWN.items():
            value = extras[name]
            extras[name] = {key: float(own) for key, own in value.items()} if kind is dict else kind(value)
        return extras | {"features": extras["features"] and Features(**extras["features"])}
    except ValueError, KeyError, TypeError, AttributeError:
        raise LexalignError("not as `lexalign model export` wrote it", path) from None


def export_htk(model: Model, folder: AnyPath, *, overwrite: bool = False) -> None:
    """Write `hmmdefs`, `macros`, `hmmlist` and `config`. A model that has a network is exported as its Gaussians."""
    folder = Path(folder)
    extras = {
        "format": FORMAT,
        "version": VERSION,
        "features": None if model.features.kind else model.features._asdict(),
        "phone_set": model.phone_set,
        **{name: getattr(model, name) for name in _OWN},
    }
    contents = {
        "hmmdefs": "".join(format_hmms(model)),
        "macros": format_options(model) + '~v "varFloor1"\n' + format_vector("<VARIANCE>", _floor(model.gaussians)),
        "hmmlist": "".join(f"{quote(name)}\n" for name in model.hmms),
        "config": config.format_config(model.features),
        EXTRAS: json.dumps(extras, indent=1) + "\n",
    }
    for name, text in contents.items():
        if not overwrite and (folder / name).is_file() and (folder / name).read_bytes() != text.encode():
            raise UsageError("another model's file is here; choose another folder, or --overwrite", folder / name)
    for name, text in contents.items():
        write_text(folder / name, text)


def _floor(gaussians: Gaussians) -> np.ndarray:
    """The training data is not at hand, so its variance is taken to be that of all the states together."""
    shares = gaussians.weights.astype(float) / gaussians.weights.sum()
    mean = np.tensordot(shares, gaussians.means, 2)
    return _FLOOR * np.tensordot(shares, gaussians.variances + (gaussians.means - mean) ** 2, 2)
