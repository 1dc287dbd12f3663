"""A model from, and to, a folder of HTK's files."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

import phonesets
from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm, left_to_right
from align.acoustics.model import Model
from align.features.settings import Features, check_features
from align.forced.boundaries import CLASSES, USUAL_OFFSETS
from align.formats.htk import config
from align.formats.htk.definitions import (
    Definition,
    Definitions,
    format_hmms,
    format_options,
    format_vector,
    holds_definitions,
)
from lexicon.formats.htk import quote, split_fields
from lexicon.keywords import strip_label
from phonesets.detection import strangers
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text
from phonesets.outputs import OutputFolder
from phonesets.pauses import GARBAGE, SILENCE, is_pause

EXTRAS = "lexalign.json"  # what HTK's files have no place for
FORMAT, VERSION = "lexalign htk export", 1
MAX_NUMBERS = 1 << 24  # in all the means
MAX_TRANSITIONS = 1 << 22

_OWN = {
    "offsets": dict,
    "reductions": dict,
    "whole_words": bool,
    "leniency": float,
    "keywords": tuple,
}  # a model's fields in EXTRAS
_EARLY = 0.004  # seconds: how much earlier than ours a model that HTK flat-started puts boundaries
_SILENCES = (SILENCE, "silence", "si", "pau", "h#")  # the first of these that a model has is its silence
_LISTS = re.compile(r"(hmm|tied)[._-]?list(\.txt)?", re.IGNORECASE)
_CONFIG = re.compile(r"(.*[._-])?(config|conf|cfg)([._-].*|\d*)", re.IGNORECASE)
_CONTEXT = re.compile(r"[^-+]+[-+][^-+].*")
_GARBAGE_STAY = 0.9
_FLOOR = 0.01  # of the features' variance, as `HCompV -f 0.01` sets it

type AnyPath = str | PathLike[str]


def import_htk(
    folder: AnyPath, *, settings: AnyPath | None = None, rate: int | None = None, phone_set: str | None = None
) -> Model:
    """From `hmmdefs` or a file for each HMM, with any `macros` and `hmmlist`, and the configuration files beside them.

    `settings` is read in place of those. `rate` is that of the training audio, where the settings lack it.
    `phone_set` is detected if not given.
    """
    given = Path(folder)
    files = htk_files(given)
    sources = _sources(given, files)
    found, source = Definitions(sources), sources[-1] if len(sources) < 3 else given
    hmms = _listed(found.hmms, [path for path in files if _LISTS.fullmatch(path.name)])
    if not hmms:
        raise LexalignError("no HMM is defined here", source)
    extras = next((_read_extras(path) for path in files if path.name.lower() == EXTRAS), {})
    features = extras.get("features") if found.kind == "USER" else None
    if features is None:
        configs = [Path(settings)] if settings else [path for path in files if _CONFIG.fullmatch(path.name)]
        if not configs:
            raise LexalignError("the feature settings are missing: add HCopy's `config`, or a `config.yaml`", given)
        listed = [own for path in configs for own in config.read_settings(path)]
        features = config.features_from(listed, configs[0], kind=found.kind, rate=rate)
    if features.width != found.width:
        raise LexalignError(f"the model takes {found.width} features, but its settings give {features.width}", source)
    if not extras and (name := next(filter(_CONTEXT.fullmatch, hmms), None)):
        raise hmms[name].error(f"the HMM {name!r} is context-dependent; only monophones are supported")
    if GARBAGE in hmms and _is_stand_in(found, hmms[GARBAGE], extras):
        del hmms[GARBAGE]
    model = _model(found, hmms, features, source)
    phones = {strip_label(phone) for phone in model.hmms if phone != GARBAGE and not _is_pause(phone)}
    if phone_set:
        phone_set = phonesets.load(phone_set).name
        if lacking := sorted(strangers(phones, phone_set)):
            raise UsageError(f"the model has the phone {lacking[0]!r}, which {phone_set} lacks")
    phone_set = phone_set or extras.get("phone_set", phonesets.identify(phones))
    pairs = (f"{left} {right}" for left in CLASSES for right in CLASSES)
    offsets = {pair: round(USUAL_OFFSETS.get(pair, 0.0) + _EARLY, 4) for pair in pairs}
    own = {name: extras[name] for name in _OWN if name in extras} or {"offsets": offsets}
    return replace(model, phone_set=phone_set, **own)


def htk_files(given: Path) -> list[Path]:
    """The files of a model's folder, or of the folder in which a model's file lies."""
    if not given.exists():
        raise UsageError("no such folder", given)
    return [path for path in sorted((given if given.is_dir() else given.parent).iterdir()) if path.is_file()]


def _sources(given: Path, files: list[Path]) -> list[Path]:
    """The files that define the model, with those of shared parts first."""
    macros = [path for path in files if path.name.lower() == "macros"]
    named = [path for path in files if path.name.lower() == "hmmdefs"] if given.is_dir() else [given]
    own = named or [path for path in files if path.stem.lower() != "proto" and holds_definitions(path)]
    if not own:
        raise UsageError("this folder has no `hmmdefs`, and no other HMM definitions as text", given)
    return list(dict.fromkeys([*macros, *own]))


def _listed(defined: dict[str, Definition], lists: list[Path]) -> dict[str, Definition]:
    """The HMMs by the names that labels use. A list's row `logical physical` gives one such name to another HMM."""
    rows = {}
    for path in lists:
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if not (names := split_fields(line)):
                continue
            if len(names) > 2:
                raise LexalignError(
                    "expected an HMM's name, and perhaps the name under which it is defined", path, number
                )
            if names[-1] not in defined:
                raise LexalignError(f"the HMM {names[-1][:40]!r} is listed here, but is not defined", path, number)
            rows[names[0]] = names[-1]
    physical = set(rows.values()) - rows.keys()
    hmms = defined | {logical: defined[name] for logical, name in rows.items()}
    return {name: own for name, own in hmms.items() if name not in physical}


def _is_pause(name: str) -> bool:
    return is_pause(name) or name.lower() in _SILENCES


def _is_stand_in(found: Definitions, garbage: Definition, extras: dict) -> bool:
    """Whether this is the HMM that `export_htk` made up, and HTK has not trained it since."""
    mean = extras.get("garbage")
    return all(own.mean.astype(np.float32).tolist() == mean for state in garbage.states for own in found.states[state])


def _model(found: Definitions, defined: dict[str, Definition], features: Features, path: Path) -> Model:
    by_lower = {name.lower(): name for name in sorted(defined)}
    silence = next((by_lower[name] for name in _SILENCES if name in by_lower), None)
    if silence is None:
        raise LexalignError(f"the model has no HMM for silence; expected one named {', '.join(_SILENCES)}", path)
    chosen = {SILENCE if name == silence else name: own for name, own in defined.items()}
    if sum(own.transitions.size for own in chosen.values()) > MAX_TRANSITIONS:
        raise LexalignError(f"the HMMs have over {MAX_TRANSITIONS} transitions, too many for a monophone model", path)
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
        "is a tee model, which is supported only for a pause such as sp": table[0, -1] and not _is_pause(name),
        "can be entered after its first state, which is not supported": table[0, 2:-1].any(),
        "returns to its entry state, which is not supported": table[:, 0].any(),
        "cannot be passed through": not (table[0, 1] and table[-2, -1] and np.triu(table, 1)[:, 1:].any(axis=0).all()),
    }
    for fault, present in faults.items():
        if present:
            raise definition.error(f"the HMM {name!r} {fault}")
    return Hmm(tuple(columns[state] for state in definition.states), tuple(map(tuple, table[1:-1, 1:].tolist())))


def _read_extras(path: Path) -> dict:
    try:
        extras = json.loads(read_text(path))
        if (extras["format"], extras["version"]) != (FORMAT, VERSION):
            raise LexalignError("another version of lexalign wrote this file", path)
        for name in _OWN.keys() & extras.keys():
            value, kind = extras[name], _OWN[name]
            extras[name] = {key: float(own) for key, own in value.items()} if kind is dict else kind(value)
        features = extras["features"] and check_features(Features(**extras["features"]))
        return extras | {"features": features, "phone_set": extras["phone_set"] and str(extras["phone_set"])}
    except ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError:
        raise LexalignError("not as `lexalign model export` wrote it", path) from None


def export_htk(model: Model, folder: AnyPath, *, overwrite: bool = False, inputs: Iterable[AnyPath] = ()) -> None:
    """Write `hmmdefs`, `macros`, `hmmlist` and `config`. A model that has a network is exported as its Gaussians.

    `inputs`, such as the model's own file, are never replaced.
    """
    mean, variance = _overall(model.gaussians)
    extras = {
        "format": FORMAT,
        "version": VERSION,
        "features": None if model.features.kind else model.features._asdict(),
        "phone_set": model.phone_set,
        "garbage": None if GARBAGE in model.hmms else mean.tolist(),
        **{name: getattr(model, name) for name in _OWN},
    }
    if GARBAGE not in model.hmms:
        model = _with_garbage(model, mean, variance)
    contents = {
        "hmmdefs": "".join(format_hmms(model)),
        "macros": format_options(model) + '~v "varFloor1"\n' + format_vector("<VARIANCE>", _FLOOR * variance),
        "hmmlist": "".join(f"{quote(name)}\n" for name in model.hmms),
        "config": config.format_config(model.features),
        EXTRAS: json.dumps(extras, indent=1) + "\n",
    }
    with OutputFolder(folder, inputs=inputs, overwrite=overwrite) as out:
        for name, text in contents.items():
            out.check(out.out / name, lambda path, text=text: path.read_bytes() == text.encode())  # type: ignore[misc]
        for name, text in contents.items():
            out.write(out.out / name, text)


def _overall(gaussians: Gaussians) -> tuple[np.ndarray, np.ndarray]:
    """The training data is not at hand, so its mean and variance are taken to be those of all the states together."""
    shares = gaussians.weights.astype(float) / gaussians.weights.sum()
    mean = np.tensordot(shares, gaussians.means, 2)
    variance = np.tensordot(shares, gaussians.variances + (gaussians.means - mean) ** 2, 2)
    return mean.astype(np.float32), variance.astype(np.float32)


def _with_garbage(model: Model, mean: np.ndarray, variance: np.ndarray) -> Model:
    """Our labels have `spn` for any sound at all, which we score without a model. HTK needs one: a flat start's."""
    weights, means, variances = (np.concatenate([part, part[:1]]) for part in model.gaussians)
    weights[-1], means[-1], variances[-1] = np.arange(weights.shape[1]) == 0, mean, variance
    hmms = model.hmms | {GARBAGE: left_to_right(model.columns, [_GARBAGE_STAY])}
    return replace(model, hmms=hmms, gaussians=Gaussians(weights, means, variances), network=None)
