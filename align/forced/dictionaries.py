"""Which dictionaries go with a model."""

from collections.abc import Iterable, Sequence
from os import PathLike

import phonesets
from align.acoustics.model import Model
from lexicon import builtin
from lexicon.entries import Lexicon, Pronunciation
from lexicon.pronouncer import Pronouncer
from phonesets.errors import UsageError
from phonesets.pauses import GARBAGE

ACCENTS = ("us", "gb")
LexiconSource = str | PathLike[str] | Lexicon

_BRITISH_ONLY = {"oh", "ia", "ea", "ua"}
_MAY_LACK = 3  # English phones that a model can do without, by using the nearest


def read_lexicons(model: Model, sources: Iterable[LexiconSource], *, phonetic: bool = False) -> list[Lexicon]:
    """Phonetic transcripts need no dictionary, so an empty one will do for them."""
    lexicons = [source if isinstance(source, Lexicon) else _read(source, model) for source in sources]
    return [Lexicon({})] if phonetic and not lexicons else lexicons


def pronouncers(model: Model, lexicons: Sequence[Lexicon], accent: str) -> dict[str, Pronouncer]:
    """By accent. The one key is empty where the model is not for English, and has only the user's dictionaries."""
    if accent not in ("auto", *ACCENTS):
        raise UsageError(f"unknown accent {accent!r}; choose auto, gb or us")
    possible = accents_of(model)
    if model.whole_words:
        lexicons = [*lexicons, Lexicon({word: (Pronunciation((word,)),) for word in model.hmms})]
    if not possible and not lexicons:
        raise UsageError("the model's phones are not those of English, so it needs a dictionary: give --lexicon")
    chosen = [accent] if possible and accent != "auto" else possible or [""]
    return {name: Pronouncer(name or None, lexicons, phone_set=model.phone_set) for name in chosen}


def _read(path: str | PathLike[str], model: Model) -> Lexicon:
    from lexicon.formats import read_lexicon

    if accents_of(model):
        return read_lexicon(path, target=model.phone_set)
    return read_lexicon(path, target=model.phone_set, allowed={*model.hmms, GARBAGE})


def accents_of(model: Model) -> list[str]:
    if model.phone_set is None:
        return []
    present = {phone.rstrip("012") for phone in model.hmms}
    lacking = {
        phone
        for phone in phonesets.load(builtin.PHONE_SET).symbols
        if not present.issuperset(phonesets.convert([phone], (), builtin.PHONE_SET, model.phone_set)[0])
    }
    if len(lacking - _BRITISH_ONLY) > _MAY_LACK:
        return []
    return ["us"] if "oh" in lacking or model.phone_set in ("arpabet", "timit") else list(ACCENTS)
