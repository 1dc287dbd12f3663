"""A dictionary's rows as a mapping, which parses a word's phones only when the word is looked up."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import phonesets
from lexicon.entries import Pronunciation, Variants, distinct, rescaled
from lexicon.formats.checking import Notation
from lexicon.formats.rows import Extras, Row
from phonesets.mapping import Piece, mapper
from phonesets.notation import parser, segments

_NO_EXTRAS = Extras()


@dataclass(eq=False, repr=False)
class RowWords(Mapping[str, Variants]):
    rows: dict[str, list[Row]]
    name: str  # the file, in each variant's source
    notation: Notation
    target: str | None
    rescale: bool

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __contains__(self, key: object) -> bool:
        return key in self.rows

    def __getitem__(self, key: str) -> Variants:
        transcribe = _transcriber(self.notation.phone_set, self.target, self.notation.spaced)
        variants = []
        for line, spelling, text, extras in self.rows[key]:
            probability, output, silence, _ = extras or _NO_EXTRAS
            for phones, stress in transcribe(text):
                if phones:
                    fields = phones, stress, probability, f"{self.name}:{line}", spelling, output, silence
                    variants.append(tuple.__new__(Pronunciation, fields))  # as `_make` does, without its check
        if len(variants) == 1 and variants[0].probability == 1:
            return (variants[0],)
        return rescaled(distinct(variants)) if self.rescale else distinct(variants)


@cache
def _transcriber(phone_set: str | None, target: str | None, spaced: bool) -> Callable[[str], list[Piece]]:
    """The function from a row's text to the phones and stress of its variants."""
    if not phone_set:
        return lambda text: [(tuple(text.split()), ())]
    inventory = phonesets.load(phone_set)
    split, parse = str.split if spaced else segments(inventory).findall, parser(inventory)
    if not target or target == phone_set:
        return lambda text: [parse(split(text))]
    variants = mapper(inventory, phonesets.load(target)).variants
    return lambda text: variants(*parse(split(text)))
