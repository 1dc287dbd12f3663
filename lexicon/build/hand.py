"""Hand entries, which have the last word."""

import re
from pathlib import Path
from typing import NamedTuple

from lexicon.build.rules import Words
from lexicon.entries import Variants, distinct, rescaled, without, word_key
from lexicon.formats.reader import parse_lexicon
from lexicon.formats.rows import read_beep_accents
from phonesets.errors import LexalignError
from phonesets.files import read_text

_SIGNED = re.compile(r"\s*([-+])[\s,;]+(.*?)[\s,;]*")


class Hand(NamedTuple):
    replace: Words  # WORD PHONES
    add: Words  # + WORD PHONES
    remove: Words  # - WORD PHONES
    delete: set[str]  # - WORD

    @property
    def words(self) -> set[str]:
        return {*self.replace, *self.add, *self.remove, *self.delete}

    def apply(self, key: str, variants: Variants) -> Variants:
        """A word's variants after these entries. A removal that gives no stress removes any."""
        kept = self.replace.get(key) or (() if key in self.delete else variants)
        return rescaled(distinct((*without(kept, self.remove.get(key, ())), *self.add.get(key, ()))))


NO_HAND = Hand({}, {}, {}, set())


def read_hand(path: Path, phone_set: str | None) -> Hand:
    lines = read_text(path).split("\n")
    texts = {sign: [""] * len(lines) for sign in ("", "+", "-")}  # each keeps its rows at their own line numbers
    deleted = set()
    for i, line in enumerate(lines):
        sign, rest = signed.groups() if (signed := _SIGNED.fullmatch(line)) else ("", line)
        if line.lstrip().startswith("#"):
            continue
        if sign and not rest:
            raise LexalignError(f"no word after {sign}", path, i + 1)
        if sign == "-" and not re.search(r"[\s,;]", rest):
            deleted.add(word_key(read_beep_accents(rest)))
        else:
            texts[sign][i] = rest
    lexicons = [parse_lexicon("\n".join(text), path, phone_set) for text in texts.values()]
    if unread := [problem for lexicon in lexicons if lexicon.words for problem in lexicon.problems]:
        raise LexalignError(f"every row must be an entry or start with #, but {unread[0]}")
    replace, add, remove = (dict(lexicon.words) for lexicon in lexicons)
    return Hand(replace, add, remove, deleted)
