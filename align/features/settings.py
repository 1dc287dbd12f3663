"""The settings that decide a model's features."""

from typing import NamedTuple

HTK_UNITS = 10_000_000  # to a second

_LIMITS = {
    "rate": (1000, 768_000),
    "hop": (1, 1 << 16),
    "window": (2, 1 << 16),
    "channels": (1, 512),
    "cepstra": (0, 512),
    "delta_window": (1, 100),
    "acceleration_window": (1, 100),
}
_SHORTEST_STEP = 0.0009  # seconds


class Grid(NamedTuple):
    """HTK's frames, in seconds as its settings name them. It cuts each length down to whole samples."""

    step: float = 0.01
    window: float = 0.025
    rate: int | None = None  # of those samples; None: each recording's own


def whole_samples(seconds: float, rate: float) -> int:
    return int(seconds * rate + 1e-3)


class Features(NamedTuple):
    """How a model's features are computed. Frame k is centred on the middle of samples k * hop to (k + 1) * hop."""

    rate: int = 16000
    hop: int = 160
    window: int = 240
    preemphasis: float = 0.97
    channels: int = 32
    low: float = 60.0
    high: float = 7600.0
    cepstra: int = 13  # for HTK, NUMCEPS: those after the zeroth
    delta_window: int = 1
    # The rest is for HTK's features, and has HTK's defaults.
    kind: str = ""  # its TARGETKIND, such as MFCC_0_D_A; empty for our own features
    acceleration_window: int = 2
    lifter: int = 22
    power: bool = False
    hamming: bool = True
    zero_mean: bool = False
    raw_energy: bool = True
    normalise_energy: bool = True
    energy_scale: float = 0.1
    silence_floor: float = 50.0
    scale: float = 1.0
    period: float = 0.0  # seconds: the step by which HTK times the frames, if that is not a whole number of samples

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return self.hop / self.rate

    @property
    def base(self) -> str:
        return self.kind.partition("_")[0]

    @property
    def qualifiers(self) -> list[str]:
        return self.kind.split("_")[1:]

    @property
    def statics(self) -> int:
        """How many features a frame has before any differences are added."""
        own = self.channels if self.base == "FBANK" else self.cepstra
        return own + sum(name in "0E" for name in self.qualifiers)

    @property
    def width(self) -> int:
        """How many features `cepstra` gives for a frame."""
        orders = sum(name in "DAT" for name in self.qualifiers) if self.kind else 2
        return self.statics * (1 + orders) - ("N" in self.qualifiers)


def frames_of(features: Features) -> tuple[float, float]:
    """The true step and window of HTK's frames. Our own features take the standard window for them."""
    return features.step, features.window / features.rate if features.kind else max(features.step, Grid().window)


def grid_of(features: Features) -> Grid:
    step, window = frames_of(features)
    return Grid(features.period or step, window, features.rate)


def check_features(features: Features) -> Features:
    """Raises ValueError for settings that are past the limits, or of the wrong type."""
    for name, default in Features._field_defaults.items():
        if not isinstance(
            value := getattr(features, name), int | float if isinstance(default, float) else type(default)
        ):
            raise ValueError(f"the features have a {name} of {str(value)[:40]!r}")
    for name, (least, most) in _LIMITS.items():
        if not least <= (value := getattr(features, name)) <= most:
            raise ValueError(f"the features have a {name} of {value}; it must be from {least} to {most}")
    if features.step < _SHORTEST_STEP:
        raise ValueError("the frames are less than a millisecond apart")
    return features
