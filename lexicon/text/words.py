"""The words in a run of characters without spaces."""

import re
import unicodedata
from collections.abc import Container, Iterator

from lexicon.entries import word_key
from lexicon.text.tables import CURRENCIES, SYMBOLS
from lexicon.text.unspaced import UNSPACED, divide

# Dashes, ellipses, and punctuation whose space was forgotten. Between digits, most of these belong to the number.
_BREAK = (
    r"[—―…;!?“”„«»|\u200b，。、；：！？（）「」『』《》【】・।॥،؛؟]|-{2,}|\.{2,}|(?<!\d)[–,]|[–,](?![\d$£€])"
    r"|(?<=[a-z]{2})[.:](?=[A-Z][a-z]|I\b)"
)
_SAID_IN_ANY_LANGUAGE = frozenset({*"%&°§", *CURRENCIES})
_TYPOGRAPHY = str.maketrans({"\\": "", "\xad": "", "\u2060": "", "\ufeff": "", "‐": "-", "‑": "-"})
_APOSTROPHES = "['‘`´ʼʻ]"
_REACH = 3  # the most marks on either side that a dictionary's spelling is tried with


def lookup_key(word: str, known: Container[str]) -> str:
    """The word's key, with escapes, soft hyphens and look-alike apostrophes made what the dictionary has."""
    if word.isascii() and word.isalpha():
        return word.lower()
    key = word_key(word)
    if key in known:
        return key
    key = key.translate(_TYPOGRAPHY)
    return next((other for mark in "'ʻʼ" if (other := re.sub(_APOSTROPHES, mark, key)) in known), key)


def word_spans(chunk: str, known: Container[str], english: bool) -> Iterator[tuple[int, int]]:
    """The start and end of each word. Punctuation stays where the dictionary's spelling has it."""
    start, end = _trim(chunk, known, english)
    unspaced = not english and not chunk.isascii() and re.search(UNSPACED, chunk)
    if start < end and ((chunk[start:end].isalpha() and not unspaced) or lookup_key(chunk[start:end], known) in known):
        yield start, end
        return
    position = 0
    for stop, resume in [*(match.span() for match in re.finditer(_BREAK, chunk)), (len(chunk), 0)]:
        piece = chunk[position:stop]
        for first, last in divide(piece, known) if unspaced else [(0, len(piece))]:
            start, end = _trim(piece[first:last], known, english)
            if start < end:
                yield position + first + start, position + first + end
        position = resume


def foreign_readings(key: str, known: Container[str]) -> tuple[tuple[str, ...], ...]:
    """How a word of any language but English may be read: whole, or as the parts that the dictionary has."""
    if key in known:
        return ((key,),)
    if re.fullmatch("1[1-9][0-9][1-9]|1[1-9][1-9]0", key):  # many languages count years in hundreds
        return (key,), (key[:2], "100", key[2:].lstrip("0"))
    parts = tuple(piece for part in key.split("-") if part for piece in _clitics(part, known))
    return (parts if any(part in known for part in parts) else (key,),)


def _clitics(key: str, known: Container[str]) -> list[str]:
    """Dictionaries have French `l'` and Dutch `'s` as words."""
    head, mark, tail = key.partition("'")
    if key not in known and head and tail:
        if head + mark in known:
            return [head + mark, tail]
        if mark + tail in known:
            return [head, mark + tail]
    return [key]


def _trim(piece: str, known: Container[str], english: bool) -> tuple[int, int]:
    def is_spoken(character: str) -> bool:
        return character.isalnum() or character in (SYMBOLS if english else _SAID_IN_ANY_LANGUAGE)

    start, end = int(piece[:1] == "+" and piece[1:2].isalpha()), len(piece)  # FAVE's mark on a mispronounced word
    while start < end and not is_spoken(piece[start]):
        start += 1
    if start == end:
        return (0, end) if piece and word_key(piece) in known else (0, 0)
    while not is_spoken(piece[end - 1]):
        end -= 1
    while end < len(piece) and unicodedata.category(piece[end]).startswith("M"):
        end += 1
    if start == 0 and end == len(piece):
        return start, end

    lefts, rights = range(max(start - _REACH, 0), start + 1), range(min(end + _REACH, len(piece)), end - 1, -1)
    for left, right in sorted(((left, right) for left in lefts for right in rights), key=lambda s: s[0] - s[1]):
        spelling = piece[left:right]
        if english and right > end and spelling[-1] == ".":
            continue  # CMUdict has `in.` for inch, so a full stop is judged later, in context
        if spelling[-1] != "\\" and lookup_key(spelling, known) in known:
            return left + (spelling[0] == "\\" and left + 1 == start), right
    if english and start and re.match(r"[-–][$£€]?\.?\d|\.\d|['‘’]\d\d(?!\d|['’]$)", piece[start - 1 :]):
        start -= piece[max(start - 2, 0) : start] not in ("--", "..")
    return start, end + (piece[end : end + 1] == ")" and "(" in piece[start:end])
