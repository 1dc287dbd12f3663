"""Words that are written as cut off, stuttered or masked."""

import re
from collections.abc import Container

from lexicon.entries import word_key

_FRAGMENT = r"([^\W\d_]+'?)(?:[(\[]([\w']+)[)\]])?-|-[(\[]([\w']+)[)\]]([^\W\d_]+)"
_LETTER = r"[^\W\d_]"
# One or two stars after a whole word are a footnote's, and one deep inside it is German's, as in Lehrer*innen.
_MASKED = (
    rf"(?:{_LETTER}{{1,2}}\*\*|{_LETTER}+\*{{4}}|\*{{3}}|{_LETTER}{{1,3}}\*{_LETTER}|{_LETTER}+\*\*++{_LETTER})[\w*'’]*"
)
_MOST_STARTS = 8


def fragment(word: str, known: Container[str]) -> tuple[str, ...]:
    """The letters spoken and, if it is given, the whole word; or nothing, if `word` is no fragment."""
    if not (match := re.fullmatch(_FRAGMENT, word)):
        return ()
    head, lost_tail, lost_head, tail = (word_key(group or "") for group in match.groups())
    if lost_head or lost_tail:
        return head + tail, lost_head + head + tail + lost_tail
    return () if head in known and re.search("[aeiouy]", head) else (head,)  # or a whole word before a dash


def stutter(word: str, known: Container[str]) -> tuple[str, ...]:
    """The false starts of `b-b-brother`, and then the word; or nothing."""
    *starts, whole = word_key(word).split("-")
    if not 0 < len(starts) <= _MOST_STARTS or not whole.replace("'", "").isalpha():
        return ()
    if not all(start and whole.startswith(start) for start in starts):
        return ()
    is_compound = len(starts) == 1 and starts[0] in known and re.search(".[aeiouy]|[aeiouy].", starts[0])  # re-read
    return () if is_compound or {whole} == set(starts) else (*starts, whole)


def is_masked(word: str) -> bool:
    return re.fullmatch(_MASKED, word) is not None
