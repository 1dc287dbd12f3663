"""Which dictionaries go with a model."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import phonesets
from align.acoustics.model import Model
from align.forced.languages import is_foreign
from lexicon import builtin
from lexicon.entries import Lexicon, Pronunciation
from lexicon.languages import english_accent
from lexicon.pronouncer import Pronouncer
from phonesets.errors import UsageError
from phonesets.pauses import GARBAGE

if TYPE_CHECKING:
    from lexicon.g2p import G2P

ACCENTS = ("us", "gb")
LexiconSource = str | PathLike[str] | Lexicon
type G2PSource = str | PathLike[str] | G2P

_BRITISH_ONLY = {"oh", "ia", "ea", "ua"}
_MAY_LACK = 3  # English phones that a model can do without, by using the nearest


def read_lexicons(
    model: Model, sources: Iterable[LexiconSource], *, phonetic: bool = False, language: str | None = None
) -> list[Lexicon]:
    """Phonetic transcripts need no dictionary, so an empty one will do for them."""
    lexicons = [source if isinstance(source, Lexicon) else _read(source, model, language) for source in sources]
    return [Lexicon({})] if phonetic and not lexicons else lexicons


def pronouncers(
    model: Model, lexicons: Sequence[Lexicon], accent: str, *, language: str | None = None, g2p: G2PSource | None = None
) -> dict[str, Pronouncer]:
    """By accent. The one key is empty where the speech is not English, and no built-in dictionary is used."""
    accents = _accents(model, accent, language)
    if model.whole_words:
        lexicons = [*lexicons, Lexicon({word: (Pronunciation((word,)),) for word in model.hmms})]
    if not (accents or lexicons or g2p):
        _check_espeak(model, language)
    if isinstance(g2p, str | PathLike):
        from lexicon.g2p import G2P

        g2p = G2P.load(g2p)
    options: dict[str, Any] = {"language": None if accents else language, "phone_set": model.phone_set, "g2p": g2p}
    return {name: Pronouncer(name or None, lexicons, **options) for name in accents or [""]}


def _accents(model: Model, accent: str, language: str | None) -> list[str]:
    """Those to try. The universal model takes speech for English only if it is told to, and then tries one."""
    if accent != "auto" and not builtin.accent_named(accent):
        raise UsageError(f"unknown accent {accent!r}; choose auto, gb or us")
    if is_foreign(language):
        if accent != "auto":
            raise UsageError(f"--accent chooses a dictionary of English, so it cannot go with --language {language}")
        return []
    named = builtin.accent_named(english_accent(language) or "" if language and accent == "auto" else accent)
    if model.attributes:
        return [named or "us"] if named or language else []
    possible = accents_of(model)
    return [named] if possible and named else possible


def _check_espeak(model: Model, language: str | None) -> None:
    """It is all that is left to pronounce with."""
    if language is None and model.attributes:
        raise UsageError(
            "the universal model needs to know how words are said: give --language, --lexicon or --phonetic"
        )
    if language is None or model.phone_set is None:
        raise UsageError("the model's phones are not those of English, so it needs a dictionary: give --lexicon")
    from lexicon import espeak

    if obstacle := espeak.obstacle(language):
        raise UsageError(obstacle)


def _read(path: str | PathLike[str], model: Model, language: str | None) -> Lexicon:
    from lexicon.formats import read_lexicon

    if model.attributes or (language and model.phone_set) or accents_of(model):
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
