"""An acoustic model as plain values."""

from dataclasses import dataclass, field

from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.network import Network
from align.features.settings import Features


@dataclass(frozen=True, eq=False)
class Model:
    features: Features
    hmms: dict[str, Hmm]  # by phone, with SILENCE among them
    gaussians: Gaussians
    phone_set: str | None = None  # None where the phones are in no known set
    network: Network | None = None  # scores in place of the Gaussians where there is one
    offsets: dict[str, float] = field(default_factory=dict)  # seconds to add to boundaries, by "CLASS CLASS"
    reductions: dict[str, float] = field(default_factory=dict)  # by rule: how often it applies where it could
    whole_words: bool = False  # each HMM is a word, so no dictionary is needed
    tees: dict[str, float] = field(default_factory=dict)  # for HTK: how likely a pause model is to take no time
    leniency: float = 0.0  # added to garbage's margin: a model that has heard little fits new voices loosely

    @property
    def columns(self) -> int:
        """How many distinct states there are to score."""
        return len(self.gaussians.weights)
