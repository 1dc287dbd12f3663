"""An acoustic model as plain values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.network import Network
from align.arrays import Floats
from align.features.settings import Features
from lexicon.entries import word_key

_KEYWORD_PHONE = re.compile(r"(.+)_(\d{2,})([A-Z]?)")


@dataclass(frozen=True, eq=False)
class Model:
    features: Features
    hmms: dict[str, Hmm]  # by phone, with SILENCE among them
    gaussians: Gaussians
    phone_set: str | None = None  # None where the phones are in no known set
    # Scores in place of the Gaussians. If it has more classes than there are columns, those set each frame's best.
    network: Network | None = None
    offsets: dict[str, float] = field(default_factory=dict)  # seconds to add to boundaries, by "CLASS CLASS"
    reductions: dict[str, float] = field(default_factory=dict)  # by rule: how often it applies where it could
    whole_words: bool = False  # each HMM is a word, so no dictionary is needed
    tees: dict[str, float] = field(default_factory=dict)  # for HTK: how likely a pause model is to take no time
    leniency: float = 0.0  # added to garbage's margin: a model that has heard little fits new voices loosely
    keywords: tuple[str, ...] = ()  # the list by which its keyword phones are numbered
    attributes: dict[str, Floats] = field(default_factory=dict)  # of a universal model: output weights, then a bias

    @property
    def columns(self) -> int:
        """How many distinct states there are to score."""
        return len(self.gaussians.weights)

    def for_keywords(self, keywords: Sequence[str]) -> Model:
        """The model whose keyword phones are numbered by this list. Those of keywords that it lacks are left out."""
        keys = tuple(map(word_key, keywords))
        if not (keys and self.keywords):
            return self
        numbers = {f"{old:02d}": keys.index(key) + 1 for old, key in enumerate(self.keywords, 1) if key in keys}
        hmms = {}
        for label, hmm in self.hmms.items():
            if not (found := _KEYWORD_PHONE.fullmatch(label)):
                hmms[label] = hmm
            elif found[2] in numbers:
                hmms[f"{found[1]}_{numbers[found[2]]:02d}{found[3]}"] = hmm
        return replace(self, hmms=hmms, keywords=keys)


def bank_width(features: Features) -> int:
    """How many values a frame of the filterbank has."""
    return features.channels + ("E" in features.qualifiers)
