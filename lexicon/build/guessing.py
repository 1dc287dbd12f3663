"""The last step for a word that no source has and no rule derives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import phonesets
from lexicon import builtin
from lexicon.accents.linking import with_linking_r
from lexicon.build.reports import GUESSED
from lexicon.entries import Lexicon, Pronunciation, converted
from phonesets.errors import LexalignError

if TYPE_CHECKING:
    from lexicon.g2p import G2P


@dataclass
class Guesser:
    choice: str | Path | bool  # the recipe's `g2p`
    phone_set: str | None
    merged: Callable[[], Lexicon]  # what to train on

    def __post_init__(self) -> None:
        if self.choice is True:
            american = self.phone_set in ("arpabet", "timit", "timit39")
            self.choice = "train" if self.phone_set not in phonesets.NAMES else "us" if american else "gb"

    @cached_property
    def _model(self) -> "G2P | LexalignError":
        """The model, or why there is none: found once, and only if a word needs it."""
        from lexicon.g2p import G2P, train_g2p

        try:
            if isinstance(self.choice, Path):
                return G2P.load(self.choice)
            return train_g2p(self.merged()) if self.choice == "train" else builtin.load_g2p(str(self.choice))
        except LexalignError as error:
            return error

    def __call__(self, key: str) -> tuple[Pronunciation, ...]:
        if not self.choice:
            raise LexalignError("in no source")
        if isinstance(model := self._model, LexalignError):
            raise LexalignError(str(model))
        variants, source = model.guess(key), model.phone_set
        if self.choice == "gb":
            variants = with_linking_r(key, variants)
        elif self.choice == "us" and source and source != self.phone_set:  # its `er` and `ow` are ARPAbet's sounds
            variants, source = converted(variants, source, "arpabet"), "arpabet"
        if source and self.phone_set and source != self.phone_set:
            variants = converted(variants, source, self.phone_set)
        return tuple(variant._replace(source=GUESSED) for variant in variants)
