"""The last step for a word that no source has and no rule derives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import phonesets
from lexicon import builtin
from lexicon.entries import Lexicon, Variants, converted
from lexicon.linking_r import with_linking_r
from phonesets.errors import LexalignError
from phonesets.inventory import AMERICAN

if TYPE_CHECKING:
    from lexicon.g2p import G2P


@dataclass
class Guesser:
    choice: str | Path | bool  # the recipe's `g2p`
    phone_set: str | None
    merged: Callable[[], Lexicon]  # what to train on

    def __post_init__(self) -> None:
        if self.choice is True:
            american = self.phone_set in AMERICAN
            self.choice = "train" if self.phone_set not in phonesets.NAMES else "us" if american else "gb"

    @cached_property
    def _model(self) -> G2P | LexalignError:
        """The model, or why there is none: found once, and only if a word needs it."""
        from lexicon.g2p import G2P, train_g2p

        try:
            if isinstance(self.choice, Path):
                return G2P.load(self.choice)
            return train_g2p(self.merged()) if self.choice == "train" else builtin.load_g2p(str(self.choice))
        except LexalignError as error:
            return error

    def __call__(self, key: str) -> Variants:
        if not self.choice:
            raise LexalignError("in no source")
        if isinstance(model := self._model, LexalignError):
            raise LexalignError(str(model))
        variants = with_linking_r(key, model.guess(key)) if self.choice == "gb" else model.guess(key)
        if not self.phone_set or not model.phone_set or model.phone_set == self.phone_set:
            return variants
        if self.choice in builtin.ACCENTS:
            return builtin.in_phone_set(variants, str(self.choice), self.phone_set)
        return converted(variants, model.phone_set, self.phone_set)
