"""Feature settings, from and to HTK's configuration files. Prosodylab-Aligner's config.yaml is read too."""

import math
import re
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from align.features.parameters import canonical
from align.features.settings import HTK_UNITS, Features, Grid, check_features, grid_of, whole_samples
from phonesets.errors import LexalignError, as_usage_error
from phonesets.files import read_text

# The settings of the HTK Book's tutorial, which most recipes have kept.
STANDARD = Features(16000, 160, 400, 0.97, 26, 0.0, 8000.0, 12, 2, "MFCC_0_D_A")

MAX_BYTES = 1 << 16

_NUMBER = re.compile(r"[-+]?(\d++\.?\d*+|\.\d+)([eE][-+]?\d+)?")
_LINE = re.compile(r"""(?:(\w+)\s*:\s*)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s#"']+))\s*(?:#.*)?""")
_WINDOW = 256e3  # HTK's default
_TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}
# HTK's name: our field, HTK's default, and the range that makes sense.
_NUMBERS: dict[str, tuple[str, float, float, float]] = {
    "PREEMCOEF": ("preemphasis", 0.97, 0, 1),
    "NUMCHANS": ("channels", 20, 2, 512),
    "NUMCEPS": ("cepstra", 12, 1, 512),
    "CEPLIFTER": ("lifter", 22, 0, 1000),
    "CEPSCALE": ("scale", 1.0, 1e-6, 1e6),
    "DELTAWINDOW": ("delta_window", 2, 1, 100),
    "ACCWINDOW": ("acceleration_window", 2, 1, 100),
    "ESCALE": ("energy_scale", 0.1, 0, 1000),
    "SILFLOOR": ("silence_floor", 50.0, 0, 1000),
}
_SWITCHES = {
    "USEPOWER": ("power", False),
    "USEHAMMING": ("hamming", True),
    "ZMEANSOURCE": ("zero_mean", False),
    "RAWENERGY": ("raw_energy", True),
    "ENORMALISE": ("normalise_energy", True),
}
# These change the features in ways that are not implemented, unless they have these values.
_FIXED = {"WARPFREQ": 1, "SIMPLEDIFFS": False, "DOUBLEFFT": False, "V1COMPAT": False, "THIRDWINDOW": 2}
_FIXED |= dict.fromkeys("CMEANDIR VARSCALEDIR VARSCALEFN MATTRANFN VQTABLE".split(), False)


class Setting(NamedTuple):
    name: str
    value: str
    path: Path
    line: int | None = None


def read_settings(path: Path) -> list[Setting]:
    """Those that bear on features: a setting that names another of HTK's modules is for that module alone."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise LexalignError(f"a configuration file may hold at most {MAX_BYTES >> 10} KiB", path)
    text = read_text(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        return _prosodylab(text, path)
    settings, begun = list[Setting](), False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if match := _LINE.fullmatch(line):
            module, name, begun = (match[1] or "HPARM").upper(), match[2].upper(), True
            if module == "HPARM" or (module, name) == ("HWAVE", "SOURCERATE"):
                settings.append(Setting(name, (match[3] or match[4] or match[5] or "").strip(), path, number))
        elif re.match(r"#include\s", line):
            raise LexalignError("#include is not followed; paste that file's settings here", path, number)
        elif line and line[0] != "#" and (begun or "=" in line):  # a title may come first
            raise LexalignError(f"expected NAME = VALUE, found {line[:60]!r}", path, number)
    return list({setting.name: setting for setting in settings}.values())  # as in HTK, the last one counts


def _prosodylab(text: str, path: Path) -> list[Setting]:
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader)  # only strings, and no merges, which can grow exponentially
        values = document["HCopy"] | {"SOURCERATE": HTK_UNITS / float(document.get("samplerate", 16000))}
    except yaml.YAMLError, KeyError, TypeError, ValueError, ZeroDivisionError, RecursionError:
        raise LexalignError(
            "expected Prosodylab-Aligner's settings: YAML with `HCopy` and `samplerate`", path
        ) from None
    return [Setting(str(k).upper(), str(v), path) for k, v in values.items() if not isinstance(v, list | dict)]


class _Lookup(NamedTuple):
    settings: Sequence[Setting]
    source: Path

    def get[Value](self, name: str, default: Value, parse: Callable[[str], Value]) -> Value:
        found: list[tuple[Value, Setting]] = []
        for setting in (own for own in self.settings if own.name == name):
            try:
                found.append((parse(setting.value), setting))
            except ValueError as error:
                raise LexalignError(f"{name}: {error}", setting.path, setting.line) from None
            if found[-1][0] != found[0][0]:
                other = found[0][1]
                message = f"{name} is {setting.value} here, but {other.value} in {other.path.name}; keep the right file"
                raise LexalignError(message, setting.path, setting.line)
        return found[0][0] if found else default

    def number(self, name: str, default: float, least: float, most: float) -> float:
        def parse(text: str) -> float:
            value = float(text) if _NUMBER.fullmatch(text) else math.nan
            if not least <= value <= most or (isinstance(default, int) and value % 1):
                whole = "whole " * isinstance(default, int)
                raise ValueError(f"expected a {whole}number from {least:g} to {most:g}, found {text[:40]!r}")
            return type(default)(value)

        return self.get(name, default, parse)


def _truth(text: str) -> bool:
    if text.upper() not in _TRUTH:
        raise ValueError(f"expected T or F, found {text[:40]!r}")
    return _TRUTH[text.upper()]


def features_from(settings: Sequence[Setting], source: Path, *, kind: str = "", rate: int | None = None) -> Features:
    """`kind` is a model's own, which has the differences that are often left out when features are stored.

    `rate` is that of the audio, which HCopy takes from each file where SOURCERATE is not set.
    """
    lookup = _Lookup(settings, source)
    for setting in settings:
        if setting.name in _FIXED and not _equals(setting.value, _FIXED[setting.name]):
            raise LexalignError(f"{setting.name} = {setting.value[:40]} is not supported", setting.path, setting.line)
    kind = kind or lookup.get("TARGETKIND", "", canonical)
    if not kind:
        raise LexalignError("TARGETKIND is not set", source)
    _check_kind(kind, lookup)
    period, step = lookup.number("SOURCERATE", 0.0, 0, 2500), lookup.number("TARGETRATE", 0.0, 10_000, 1e6)
    if not step:
        raise LexalignError("TARGETRATE is not set; the settings that HCopy was run with are needed", source)
    if not rate and period < 10:
        raise LexalignError("the audio's sample rate is not known: set SOURCERATE, which is 625 for 16 kHz", source)
    rate = rate or _rate(period)
    hop, window = (
        whole_samples(own / HTK_UNITS, rate) for own in (step, lookup.number("WINDOWSIZE", _WINDOW, step, 2e6))
    )
    low, high = lookup.number("LOFREQ", -1.0, -1, rate / 2 - 1), lookup.number("HIFREQ", -1.0, -1, rate)
    values: dict[str, Any] = {field: lookup.number(name, *rest) for name, (field, *rest) in _NUMBERS.items()}
    values |= {field: lookup.get(name, default, _truth) for name, (field, default) in _SWITCHES.items()}
    if 0 <= high <= max(low, 0):
        raise LexalignError(f"HIFREQ is {high:g}, which is not above LOFREQ", source)
    if not kind.startswith("FBANK") and values["cepstra"] >= values["channels"]:
        raise LexalignError("NUMCEPS must be less than NUMCHANS", source)
    values |= {"low": max(low, 0.0), "high": rate / 2 if high < 0 else high, "kind": kind}
    if abs(step - hop * HTK_UNITS / rate) >= 1:
        values["period"] = step / HTK_UNITS
    try:
        return check_features(Features(rate, hop, window, **values))
    except ValueError as error:
        raise LexalignError(str(error), source) from None


def _equals(text: str, value: float) -> bool:
    try:
        return (_TRUTH[text.upper()] if text.upper() in _TRUTH else float(text or 0)) == value
    except ValueError:
        return False


def _rate(period: float) -> int:
    """Periods are written rounded, as 453.5 or 454 for 22,050 Hz."""
    return next(
        (rate for rate in (11025, 22050, 44100, 48000) if abs(HTK_UNITS / rate - period) < 1), round(HTK_UNITS / period)
    )


def _check_kind(kind: str, lookup: _Lookup) -> None:
    base, *qualifiers = kind.split("_")
    has = set(qualifiers).issuperset
    lookup = lookup._replace(settings=[own for own in lookup.settings if own.value.upper() != "ANON"])
    stored = lookup.get("TARGETKIND", base, lambda text: canonical(text).partition("_")[0])
    if stored != base:
        raise LexalignError(f"the model takes {kind}, but TARGETKIND is {stored}", lookup.source)
    unsupported = [
        base not in ("MFCC", "PLP", "FBANK"),
        has("V"),
        has("0") and base == "FBANK",
        has("A") and not has("D"),
        has("T") and not has("A"),
        has("N") and not (has("DE") or has("D0")),
    ]
    if any(unsupported):
        raise LexalignError(f"the parameter kind {kind} is not supported", lookup.source)


def choose_features(name: str | PathLike[str], rate: int = STANDARD.rate) -> Features:
    """`htk` for HTK's standard MFCCs, or the path of a configuration file. `rate` stands in for its SOURCERATE."""
    if str(name).lower() == "htk":
        return STANDARD
    with as_usage_error():
        settings = read_settings(Path(name))
        return features_from(settings, Path(name), rate=None if _sets_rate(settings) else rate)


def read_grid(name: str | PathLike[str]) -> Grid:
    """The frames of such a configuration. With no SOURCERATE, HCopy takes each recording at its own rate."""
    features = choose_features(name)
    if str(name).lower() == "htk" or _sets_rate(settings := read_settings(Path(name))):
        return grid_of(features)
    window = _Lookup(settings, Path(name)).number("WINDOWSIZE", _WINDOW, 0, math.inf)
    return Grid(grid_of(features).step, window / HTK_UNITS)


def _sets_rate(settings: Sequence[Setting]) -> bool:
    return any(own.name == "SOURCERATE" and not _equals(own.value, 0) for own in settings)


def format_config(features: Features) -> str:
    """For every HTK tool but HCopy, which also needs to be told the format of the audio."""
    if not features.kind:
        return (
            "# These are lexalign's own features, which HCopy cannot compute. `lexalign model features` writes them.\n"
            f"TARGETKIND = USER\nTARGETRATE = {features.step * HTK_UNITS:.1f}\n"
        )
    # Times are rounded up, since HTK rounds them down to whole samples.
    times = {"TARGETRATE": features.hop, "WINDOWSIZE": features.window}
    values: dict[str, object] = {"TARGETKIND": features.kind, "SOURCERATE": HTK_UNITS / features.rate}
    values |= {name: float(math.ceil(samples * HTK_UNITS / features.rate)) for name, samples in times.items()}
    values |= {"TARGETRATE": round(features.period * HTK_UNITS, 3)} if features.period else {}
    values |= {"LOFREQ": features.low} if features.low else {}
    values |= {"HIFREQ": features.high} if features.high != features.rate / 2 else {}
    values |= {name: getattr(features, field) for name, (field, *_) in _NUMBERS.items()}
    if features.scale == 1:  # the text tells one folder's features from another's, so it must stay as it was
        del values["CEPSCALE"]
    values |= {name: "FT"[getattr(features, field)] for name, (field, _) in _SWITCHES.items()}
    return "".join(f"{name} = {value}\n" for name, value in values.items())
