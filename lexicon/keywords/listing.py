"""The labelled dictionary of a keyword list."""

from collections.abc import Sequence
from os import PathLike
from typing import NamedTuple

from lexicon.entries import DERIVED, GUESSED, Lexicon
from lexicon.formats.reading import read_lexicon
from lexicon.keywords.labelling import Labeller, read_keywords
from lexicon.pronouncer import Pronouncer


class KeywordEntries(NamedTuple):
    rows: list[tuple[str, tuple[str, ...]]]  # word and labels, in the list's order
    missing: dict[str, str]  # keywords with no pronunciation, and why
    notes: list[str]


def label_keywords(
    keyword_list: str | PathLike[str],
    lexicons: Sequence[str | PathLike[str]] = (),
    *,
    accent: str | None = None,
    phones: str | None = None,
    forms: bool = True,
) -> KeywordEntries:
    """Label each keyword and the forms of it that the dictionaries have. Without any, the British one is used."""
    keywords = read_keywords(keyword_list)
    loaded: list[Lexicon] = []
    for path in lexicons:
        loaded.append(read_lexicon(path, target=phones))
        phones = loaded[0].phone_set
    pronouncer = Pronouncer(accent or (None if loaded else "gb"), loaded, phone_set=phones)
    labeller = Labeller(keywords, pronouncer, pronouncer.phone_set)
    result = KeywordEntries([], {}, [problem for lexicon in loaded for problem in lexicon.problems])
    for keyword in keywords:
        if not pronouncer(keyword):
            result.missing[keyword] = pronouncer.reason(keyword)
        elif (source := pronouncer(keyword)[0].source) in (DERIVED, GUESSED):
            result.notes.append(f"'{keyword}' is in no dictionary, so its phones are {source}")
        for word in labeller.forms(keyword, pronouncer) if forms else [keyword]:
            variants = [v for v in pronouncer(word) if labeller.label(word, v).keyword == keyword]
            result.rows.extend(dict.fromkeys((word.upper(), labeller.spell(word, variant)) for variant in variants))
    return result
