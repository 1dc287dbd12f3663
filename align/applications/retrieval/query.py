"""A query: words, "phrases in quotes" and /patterns of phones/."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

import phonesets
from lexicon.derivation.spelling import stems
from lexicon.entries import word_key
from lexicon.keywords import strip_label
from phonesets.errors import LexalignError, UsageError

_MAX_QUERY = 10_000  # characters
_MOST_RUNS, _LONGEST_RUN = 3, 8  # of `*` in a pattern, and of the phones that each stands for
_TERM = re.compile(r'["“”]([^"“”]*)["“”]|/([^/]*)/|([^\s"“”/][^\s"“”]*)|\S')
_PUNCTUATION = ".,;:!?\"'()[]{}*…“”‘«»"
_STRESS = re.compile(r"^[ˈˌ]|(?<=[A-Za-z]{2})[012]$")
_INFLECTIONS = ("s", "es", "'s", "'", "ed", "ing")


class Kind(Enum):
    WORD = auto()  # in any of its forms
    PHRASE = auto()
    PHONES = auto()


class Term(NamedTuple):
    kind: Kind
    parts: tuple[str, ...]


def parse_query(query: str) -> list[Term]:
    if len(query) > _MAX_QUERY:
        raise UsageError(f"the query has {len(query):,} characters; the limit is {_MAX_QUERY:,}")
    terms = []
    for match in _TERM.finditer(query):
        if not match.lastindex:
            raise UsageError(f"the query's {match[0]} is never closed")
        parts = tuple(match[2].split() if match.lastindex == 2 else keys(match[match.lastindex]))
        kind = Kind.PHONES if match.lastindex == 2 else Kind.WORD if match[3] and len(parts) == 1 else Kind.PHRASE
        terms += [Term(kind, parts)] if parts else []
    if not terms:
        raise UsageError('the query has nothing to look for; give words, a "phrase" or /p ae t er n/')
    return list(dict.fromkeys(terms))


def keys(text: str) -> list[str]:
    """Its words, in lower case and without punctuation. A compound counts as its parts."""
    return [key for part in re.split(r"[-_–—\s]+", word_key(text)) if (key := part.strip(_PUNCTUATION))]


def roots(key: str) -> set[str]:
    """Two words are forms of one if they share any."""
    return {key, *(stem for stem, suffix in stems(key) if suffix in _INFLECTIONS)}


def plain_phone(label: str) -> str:
    return _STRESS.sub("", strip_label(label))


def phone_pattern(parts: Sequence[str], letters: dict[str, str]) -> re.Pattern[str]:
    """For a string in which each phone is its one of `letters`, and a pause is a line end."""
    if parts.count("*") > _MOST_RUNS or set(parts) == {"*"}:
        raise UsageError(f"a pattern needs a phone, and may have at most {_MOST_RUNS} of `*`")
    wild = {"?": ".", "*": f".{{0,{_LONGEST_RUN}}}?"}
    written = [symbol for part in parts if part not in wild for symbol in part.split("|")]
    meanings = _meanings([symbol for symbol in written if symbol], letters.keys())

    def choice(part: str) -> str:
        ways = (way for symbol in part.split("|") for way in meanings.get(symbol, ()))
        spelled = {"".join(map(letters.__getitem__, way)) for way in ways if way and all(own in letters for own in way)}
        return f"(?:{'|'.join(sorted(spelled, reverse=True)) or '(?!)'})"

    return re.compile("".join(wild.get(part) or choice(part) for part in parts))


def _meanings(symbols: Sequence[str], present: Collection[str]) -> dict[str, list[Sequence[str]]]:
    """The runs of labels that each symbol may stand for. It may be of another phone set than the labels."""
    own_set = phonesets.identify(list(present))
    folded = {label.lower(): label for label in present}
    meanings: dict[str, list[Sequence[str]]] = {}
    for symbol in symbols:
        if (plain := plain_phone(symbol)) in present or plain.lower() in folded:
            meanings[symbol] = [[plain if plain in present else folded[plain.lower()]]]
        elif own_set and symbol in ("vowel", "consonant"):
            inventory = phonesets.load(own_set)
            vowels = {own for own in present if own in inventory and inventory.describe(own).manner == "vowel"}
            meanings[symbol] = [[own] for own in present if (own in vowels) == (symbol == "vowel")]
        else:
            try:
                typed_in = own_set and (phonesets.identify([symbol], prefer=own_set) or "ipa")
                if not (own_set and typed_in):
                    raise LexalignError(symbol)
                typed = phonesets.split_ipa(symbol) if typed_in == "ipa" else [symbol]
                meanings[symbol] = [phonesets.convert(*phonesets.parse(typed, typed_in), typed_in, own_set)[0]]
            except LexalignError:
                raise UsageError(f"{symbol!r} is no phone; the labels have {' '.join(sorted(present)[:80])}") from None
    return meanings
