"""The ways in which an English token may be read aloud, given its neighbours."""

import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple

from lexicon.entries import unaccented
from lexicon.text import numbers, tables
from lexicon.text.quantities import MOST_READINGS, combine, read_quantity, unit_names
from lexicon.text.words import lookup_key

_ROMAN = r"(?=.)M{0,3}(C[MD]|D?C{0,3})(X[CL]|L?X{0,3})(I[XV]|V?I{0,3})"
_LETTERS = r"(?:[^\W\d_]|[\u0300-\u1fff](?<!\d))+"  # with the marks of the scripts that have them
_PARTS = rf"\d+(?:,\d{{3}})*(?:\.\d+)?(?:(?:st|nd|rd|th|'?s)\b)?|{_LETTERS}(?:'{_LETTERS})*|."
_JOINTS = {"/": ["", "slash", "per"], ".": ["dot", ""], "*": ["", "times"]}
# The dictionaries' spelling of each sound that is typed in many ways.
_BACKCHANNELS = {
    "mm-hmm": "[mu]m*-?h+u?m+(?<!uhm)", "mm-mm": "m+-m+", "hmm": "h+m+", "mm": "mm+", "shh": "shh+",
    "uh-huh": "[au]h*-?huh?", "uh-uh": "uh-?uh", "uh": "u+h+", "um": "u+h*m+",
}  # fmt: skip
_NEED_STOP = tables.TITLES | tables.AFTER_NAMES | tables.BESIDE_NUMBERS
_BEFORE_NUMERALS = tables.HEADINGS | tables.MONARCHS
_MONTHS = {*tables.MONTHS, *(month[:3] for month in tables.MONTHS), "sept"}


class Context(NamedTuple):
    before: str = ""  # the previous token
    gap: str = ""  # the punctuation between that token and this one
    stop: bool = False  # whether a full stop follows
    after: str = ""  # the next token
    capitals: bool = False  # whether the transcript is in capitals, so that they mean nothing


def is_plain(word: str, key: str, stop: bool, capitals: bool, known: Container[str]) -> bool:
    """Whether a word has just its dictionary entry, whatever surrounds it, unless that is a number."""
    return (
        key in known
        and (key.isalpha() or key.replace("'", "").isalpha())
        and key not in tables.ABBREVIATIONS
        and not (word.isupper() and not (capitals and word.strip("IVXLCDM")))
        and not (stop and (len(key) == 1 or key in _NEED_STOP or f"{key}." in known))
    )


def read_token(word: str, context: Context, known: Container[str]) -> tuple[tuple[tuple[str, ...], ...], bool]:
    """A token's readings as dictionary keys, and whether the full stop after it is part of it."""
    if word == "I" and context.before.lower() not in _BEFORE_NUMERALS:
        return (("i",),), False
    key = lookup_key(word, known)
    if key not in known and not _unit(key, context) and (usual := _backchannel(key)) in known:
        return ((usual,),), False
    expansions, owns_stop = _abbreviation(word, key, context)
    entries = [entry for entry in (key, f"{key}." * context.stop) if entry and entry in known]
    if owns_stop and len(key) == 1:
        entries = []  # "A." is not the article
    if scale := _scale_of_money(key, context):
        readings = scale
    elif any(map(str.isnumeric, key)) and not _unit(key, context):
        readings = entries + _beside_neighbours(key, context) + _read_word(word, context.capitals, known)
    elif expansions:
        readings = expansions + entries
    else:
        ordinary = _read_word(word, context.capitals, known) + entries
        special = _unit(key, context) or _roman(word, context)
        if special and key not in known:
            ordinary = [reading for reading in ordinary if reading != key]  # nobody says "viii"
        likelier = key not in known or (len(key) > 1 and key != "in")
        readings = special + ordinary if likelier else ordinary + special
    if _is_money(word) and context.after.lower() in tables.SCALES and len(context.after) > 1:
        readings = numbers.amounts(re.sub(r"[^\d.]", "", key)) + (["a"] if key[1:] == "1" else [])
    return _as_keys(readings, known) or ((key,),), owns_stop


def _backchannel(key: str) -> str:
    spellings = _BACKCHANNELS.items() if key[0] in "ahmsu" and not key.strip("ahmsu-") else ()
    return next((usual for usual, pattern in spellings if re.fullmatch(pattern, key)), key)


def _as_keys(readings: list[str], known: Container[str]) -> tuple[tuple[str, ...], ...]:
    spoken = (tuple(key for word in reading.split() for key in _respell(word, known)) for reading in readings)
    return tuple(dict.fromkeys(filter(None, spoken)))[:MOST_READINGS]


def _respell(word: str, known: Container[str]) -> list[str]:
    if word in known:
        return [word]
    bare = word.replace(".", "") if word[1:2] == "." else word  # dictionaries have `b.`, or `b`, or both
    for other in (*tables.RESPELLINGS.get(word, ()), bare):
        if all(key in known for key in other.split()):
            return other.split()
    return [bare]


def _spell(letters: str) -> str:
    return " ".join(f"{letter}." for letter in letters.lower())


def _abbreviation(word: str, key: str, context: Context) -> tuple[list[str], bool]:
    """Expansions of an abbreviation or initials, and whether a following full stop belongs to them."""
    before_name, after_name = context.after[:1].isupper(), context.before[:1].isupper() and not context.gap
    if _unit(key, context):
        return [], False
    if key in tables.ABBREVIATIONS:
        readings = tables.ABBREVIATIONS[key]
        if key in ("dr", "st") and not before_name and (after_name or context.before[:1].isdigit()):
            readings = readings[::-1]
        return readings + [_spell(key)] * (word.isupper() and len(key) < 4), context.stop
    if re.fullmatch(r"[a-z](\.[a-z])+|ph\.d|[bm]\.sc", key):
        return [_spell(key.replace(".", "")), *tables.PHRASES.get(key, ())], context.stop
    if plural := re.fullmatch(r"([a-z](?:\.[a-z])+)\.?'s", key):
        return [_spell(plural[1][::2]) + "'s"], False
    if not context.stop:
        return [], False
    initial = [_spell(key)] if len(key) == 1 and "a" <= key <= "z" else []
    beside_number = context.after[:1].isdigit() or (key in _MONTHS and context.before[:1].isdigit())
    before_numeral = key in ("vol", "chap", "fig") and re.fullmatch(_ROMAN, context.after)
    if key in tables.BESIDE_NUMBERS and (beside_number or before_numeral):
        return tables.BESIDE_NUMBERS[key] + initial, True
    if word[0].isupper() and ((key in tables.TITLES and before_name) or key in tables.AFTER_NAMES):
        return _NEED_STOP[key], True
    if initial and key != "i" and not _roman(word, context):
        return initial + tables.PHRASES.get(key, []), True
    return [], False


def _is_money(word: str) -> bool:
    return word[-1:].isdigit() and word[:1] in tables.CURRENCIES and bool(re.fullmatch(r".\d[\d,]*(\.\d+)?", word))


def _scale_of_money(key: str, context: Context) -> list[str]:
    """In "$5 million" the dollars are said last."""
    if key in tables.SCALES and len(key) > 1 and _is_money(context.before):
        return combine(tables.SCALES[key], [*tables.SYMBOLS[context.before[0]], ""])
    return []


def _unit(key: str, context: Context) -> list[str]:
    if context.gap or not context.before[-1:].isnumeric():
        return []
    if key in ("am", "pm"):
        return [_spell(key)]
    return unit_names(key, context.before) if key in tables.UNITS else []


def _beside_neighbours(key: str, context: Context) -> list[str]:
    """Readings that a number has only in a date, a time, a mixed fraction or a spaced range."""
    after_number = context.before[-1:].isdigit()
    if (day := re.fullmatch(r"([0-2]?[0-9]|3[01])(st|nd|rd|th)?", key)) and int(day[1]):
        said = numbers.ordinals(int(day[1]))[0]
        if context.before.lower() in _MONTHS and context.gap in ("", "."):
            return [said, f"the {said}"]
        if context.after.lower() in _MONTHS:
            return [f"the {said} of", f"{said} of", said][context.before.lower() == "the" :]
    if context.after.lower() in ("am", "pm", "a.m", "p.m") and re.fullmatch(r"\d\d?\.\d\d", key):
        return read_quantity(key.replace(".", ":"))
    if after_number and not context.gap and (part := re.fullmatch(r"([1-9])/([0-9][0-9]?)", _simplified(key))):
        return combine(["and"], numbers.fractions(int(part[1]), int(part[2])))[:2]
    if after_number and context.gap in ("-", "–") and (readings := read_quantity(key)):
        return combine(["to", ""], readings)
    return []


def _roman(word: str, context: Context) -> list[str]:
    if len(word) > 3 and word[-2:] in ("'s", "’s"):
        return [f"{reading}'s" for reading in _roman(word[:-2].rstrip("'’s"), context)]
    numeral, before = word.upper(), context.before.lower()
    if not re.fullmatch(_ROMAN, numeral):
        return []
    number = numbers.roman_value(numeral)
    count, rank = numbers.name(number, "and"), f"the {numbers.ordinal(numbers.name(number))}"
    named = context.before[:1].isupper() and (not context.gap or before == "vol")
    if len(word) == 1 and not (named and word.isupper() and (not context.capitals or before == "chapter")):
        return []
    if before in tables.HEADINGS:
        return [count, rank]
    if before in tables.MONARCHS and number < 40:
        return [rank, count]
    if len(word) > 4 and number > 1000 and word.isupper():
        return numbers.years(number)[:2]
    if len(word) > 1 and not numeral.strip("IVXL") and not word.istitle():
        return [rank, count] if named else [count, rank]
    return []


def _simplified(word: str) -> str:
    """Without the accents of Latin letters, and with fractions spelled out in digits."""
    spaced = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", word)  # 1½ is not 11/2
    return unaccented(spaced).replace("ʻ", "").replace("⁄", "/")


def _read_word(word: str, capitals: bool, known: Container[str]) -> list[str]:
    """Readings that need no neighbours. The words in them may be unknown, to be guessed later."""
    key = lookup_key(word, known)
    if key in known and not (word.isupper() and key.isalpha()) and not any(map(str.isdigit, key)):
        return [key]
    if not key.isascii() and key not in known:
        if readings := read_quantity(key):  # before ² becomes 2
            return readings
        simple = _simplified(key)
        if simple in known or not all(c == "'" or unicodedata.category(c)[0] in "LM" for c in simple):
            key, word = simple, _simplified(word)
        else:
            return [key]
    if key.replace("'", "").isalpha():
        return _read_letters(word, key, capitals, known)
    return tables.PHRASES.get(key, []) + (read_quantity(key) or _read_parts(word, key, capitals, known))


def _read_letters(word: str, key: str, capitals: bool, known: Container[str]) -> list[str]:
    """A word, an acronym, or either."""
    stem = word[:-1].rstrip("'’") if word[-1:] == "s" or key.endswith("'s") else word
    letters = stem if stem.isupper() and len(stem) > 1 else word
    if not (1 < len(letters) <= 6 and letters.isascii() and letters.isalpha()):
        return [key]
    spelled = _spell(letters) + "'s" * (letters != word)
    acronym = letters.isupper() and not capitals
    if key in known:
        return [key, spelled] if acronym and len(letters) <= 4 else [key]
    if not re.search("[aeiouy]", key):
        return [spelled] if acronym else [key, spelled] if key[0] == key[1] or key[-1] == key[-2] else [spelled, key]
    if acronym:
        return [spelled, key] if len(letters) <= 4 else [key, spelled]
    return [key, spelled] if len(word) <= 3 else [key]


def _read_parts(word: str, key: str, capitals: bool, known: Container[str]) -> list[str]:
    """A compound such as well-known, MP3 or R&D, part by part."""
    plain = word.replace("\\", "").replace("’", "'")
    pieces = re.findall("[^-]+" if "-" in plain.strip("-") else _PARTS, plain)
    mixed = any(piece[0].isdigit() for piece in pieces)
    spelled = mixed or all(len(piece) == 1 for piece in pieces)
    parts = []
    for piece in pieces:
        lower = piece.lower()
        if len(piece) == 1 and "a" <= lower <= "z" and (spelled or piece != "a"):
            parts.append([_spell(piece)] + ["by", "times"] * (mixed and piece == "x"))
        elif len(piece) == 1 and not piece.isalnum():
            parts.append(tables.SYMBOLS.get(piece) or _JOINTS.get(piece) or [""])
        elif piece.isdecimal():
            parts.append(numbers.integers(piece)[: 1 if len(piece) == 2 and piece[0] != "0" else None])
        elif len(pieces) > 1 or piece != word:
            parts.append(_read_word(piece, capitals and not mixed, known))
        else:
            parts.append([lower])
    joined = re.sub(r"[-()*:]", "", key)  # to-day, friend(s), so:me
    return [joined] * (joined in known and not spelled) + combine(*parts)
