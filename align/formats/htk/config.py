"""Feature settings, from and to HTK's configuration files. Prosodylab-Aligner's config.yaml is read too."""

import math
import re
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from align.features.parameters import canonical
from align.features.settings import HTK_UNITS, Features
from phonesets.errors import LexalignError, as_usage_error
from phonesets.files import read_text

# The settings of the HTK Book's tutorial, which most recipes have kept.
STANDARD = Features(16000, 160, 400, 0.97, 26, 0.0, 8000.0, 12, 2, "MFCC_0_D_A")

_LINE = re.compile(r"""(?:\w+\s*:\s*)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s#"']+))\s*(?:#.*)?""")
_TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}
# HTK's name: our field, HTK's default, and the range that makes sense.
_NUMBERS: dict[str, tuple[str, float, float, float]] = {
    "PREEMCOEF": ("preemphasis", 0.97, 0, 1),
    "NUMCHANS": ("channels", 20, 2, 1000),
    "NUMCEPS": ("cepstra", 12, 1, 1000),
    "CEPLIFTER": ("lifter", 22, 0, 1000),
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
    text = read_text(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        return _prosodylab(text, path)
    settings: list[Setting] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if match := _LINE.fullmatch(line):
            settings.append(Setting(match[1].upper(), (match[2] or match[3] or match[4] or "").strip(), path, number))
        elif re.match(r"#include\s", line):
            raise LexalignError("#include is not followed; paste that file's settings here", path, number)
        elif line and line[0] != "#" and (settings or "=" in line):  # a title may come first
            raise LexalignError(f"expected NAME = VALUE, found {line[:60]!r}", path, number)
    return list({setting.name: setting for setting in settings}.values())  # as in HTK, the last one counts


def _prosodylab(text: str, path: Path) -> list[Setting]:
    import yaml

    try:
        document = yaml.safe_load(text)
        values = document["HCopy"] | {"SOURCERATE": HTK_UNITS / document.get("samplerate", 16000)}
    except yaml.YAMLError, KeyError, TypeError, ZeroDivisionError, RecursionError:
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
            value = float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) else math.nan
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
            raise LexalignError(f"{setting.name} = {setting.value} is not supported", setting.path, setting.line)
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
        int(time * rate / HTK_UNITS + 1e-3) for time in (step, lookup.number("WINDOWSIZE", 256e3, step, 2e6))
    )
    low, high = lookup.number("LOFREQ", -1.0, -1, rate / 2 - 1), lookup.number("HIFREQ", -1.0, -1, rate)
    values: dict[str, Any] = {field: lookup.number(name, *rest) for name, (field, *rest) in _NUMBERS.items()}
    values |= {field: lookup.get(name, default, _truth) for name, (field, default) in _SWITCHES.items()}
    if 0 <= high <= max(low, 0):
        raise LexalignError(f"HIFREQ is {high:g}, which is not above LOFREQ", source)
    if not kind.startswith("FBANK") and values["cepstra"] >= values["channels"]:
        raise LexalignError("NUMCEPS must be less than NUMCHANS", source)
    return Features(rate, hop, window, low=max(low, 0.0), high=rate / 2 if high < 0 else high, kind=kind, **values)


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


def choose_features(name: str | PathLike[str]) -> Features:
    """`htk` for HTK's standard MFCCs, or the path of a configuration file. With no SOURCERATE, the rate is 16 kHz."""
    if str(name).lower() == "htk":
        return STANDARD
    with as_usage_error():
        settings = read_settings(Path(name))
        rate = None if any(own.name == "SOURCERATE" for own in settings) else STANDARD.rate
        return features_from(settings, Path(name), rate=rate)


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
    values |= {"LOFREQ": features.low} if features.low else {}
    values |= {"HIFREQ": features.high} if features.high != features.rate / 2 else {}
    values |= {name: getattr(features, field) for name, (field, *_) in _NUMBERS.items()}
    values |= {name: "FT"[getattr(features, field)] for name, (field, _) in _SWITCHES.items()}
    return "".join(f"{name} = {value}\n" for name, value in values.items())
