"""The settings that decide a model's features."""

from typing import NamedTuple

HTK_UNITS = 10_000_000  # to a second
STANDARD_FRAMES = (0.01, 0.025)


class Features(NamedTuple):
    """How a model hears. Frame k is centred on the middle of samples k * hop to (k + 1) * hop."""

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
    """The step and the window of HTK's frame grid. Our own features take the standard window for it."""
    return features.step, features.window / features.rate if features.kind else max(features.step, STANDARD_FRAMES[1])
