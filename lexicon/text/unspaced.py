"""Dividing the scripts that are written without spaces: Chinese, Japanese, Thai, Lao, Khmer and Burmese."""

import re
import unicodedata
from collections.abc import Container, Iterator
from itertools import pairwise

from lexicon.entries import word_key

HAN = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # for a character class
_KANA, _SOUTHEAST_ASIAN = (
    "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f",
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3",
)
UNSPACED = f"[{HAN}{_KANA}{_SOUTHEAST_ASIAN}]"

# Letters that are said only with their neighbour: vowels written before or after it, small kana, stacking signs.
_WITH_NEXT = frozenset("เแโใไເແໂໃໄ\u17d2\u1039")
_WITH_LAST = frozenset("ะาำະາຳぁぃぅぇぉゃゅょゎァィゥェォャュョヮー")
_LONGEST_WORD = 12  # characters, each with its marks
_UNKNOWN = 3  # the cost of a character that is in no word, beside 1 for a word


def divide(text: str, known: Container[str]) -> Iterator[tuple[int, int]]:
    """The spans of the fewest dictionary words that leave little over; what is left goes character by character.

    Digits and other scripts' letters stay together. Of equal divisions, that with the longer words last is taken.
    """
    edges = [0, *(at for at in range(1, len(text)) if _may_part(text[at - 1], text[at])), len(text)]
    letters = [word_key(text[start:end]) for start, end in pairwise(edges)]
    costs, origins = [0], [0]
    for end in range(1, len(edges)):
        starts = range(max(end - _LONGEST_WORD, 0), end)
        words = [(costs[start] + 1, start) for start in starts if "".join(letters[start:end]) in known]
        cost, origin = min([*words, (costs[-1] + _UNKNOWN, end - 1)])
        costs.append(cost)
        origins.append(origin)
    cuts = [len(edges) - 1]
    while cuts[-1]:
        cuts.append(origins[cuts[-1]])
    return pairwise(edges[cut] for cut in reversed(cuts))


def _may_part(left: str, right: str) -> bool:
    if left in _WITH_NEXT or right in _WITH_LAST or unicodedata.category(right).startswith("M"):
        return False
    return re.search(UNSPACED, left + right) is not None
