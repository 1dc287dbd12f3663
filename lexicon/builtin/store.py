"""A dictionary stored as sorted lines and searched where it lies, so that opening it costs nothing.

After the header, each line is `KEY<TAB>VARIANT<TAB>VARIANT...`, and a vowel ends in its stress digit.
"""

import mmap
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from lexicon.entries import Pronunciation, Variants
from phonesets.errors import LexalignError
from phonesets.files import write_text

_HEADER = "lexalign sorted dictionary 1\n"
_PAGE = 2048  # bytes


class SortedDictionary(Mapping[str, Variants]):
    def __init__(self, path: Path, source: str) -> None:
        self._path = path
        self._source = source
        try:
            with path.open("rb") as file:
                self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError) as error:
            raise LexalignError(f"cannot open this dictionary ({error}); reinstall lexalign", path) from None
        if self._text[: len(_HEADER)] != _HEADER.encode():
            raise LexalignError("not a dictionary that this version can read; reinstall lexalign", path)
        # A page starts at the line break before its first key.
        last = len(self._text) - 1
        self._pages = [*(self._text.rfind(b"\n", 0, at) for at in range(len(_HEADER), last, _PAGE)), last]
        self._first_keys = [self._text[at : self._text.find(b"\t", at) + 1] for at in self._pages[:-1]]

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        return type(self), (self._path, self._source)

    def _entry(self, key: object) -> int:
        """Where the key's variants start in the text, or 0 if it is absent."""
        if not isinstance(key, str) or "\t" in key:
            return 0
        target = f"\n{key}\t".encode(errors="surrogatepass")
        page = bisect_right(self._first_keys, target)
        start = self._text.find(target, self._pages[page - 1], self._pages[page]) if page else -1
        return start + len(target) if start >= 0 else 0

    def __contains__(self, key: object) -> bool:
        return self._entry(key) > 0

    def __getitem__(self, key: str) -> Variants:
        if not (start := self._entry(key)):
            raise KeyError(key)
        variants = self._text[start : self._text.find(b"\n", start)].decode().split("\t")
        return tuple([split_stress(variant.split(), self._source) for variant in variants])

    def __iter__(self) -> Iterator[str]:
        return iter(re.findall("\n([^\t]+)", self._text[:].decode()))

    def __len__(self) -> int:
        return self._text[:].count(b"\n") - 1


def write_sorted(words: Mapping[str, Sequence[Pronunciation]], path: Path) -> None:
    lines = ["\t".join([key, *(" ".join(join_stress(v)) for v in variants)]) + "\n" for key, variants in words.items()]
    write_text(path, _HEADER + "".join(sorted(lines)))


def split_stress(symbols: Sequence[str], source: str = "") -> Pronunciation:
    phones, stress = zip(*map(_phone_and_stress, symbols), strict=True)
    return Pronunciation(phones, stress, 1.0, source)


@cache
def _phone_and_stress(symbol: str) -> tuple[str, int | None]:
    return (symbol[:-1], int(symbol[-1])) if symbol[-1].isdigit() else (symbol, None)


def join_stress(pronunciation: Pronunciation) -> list[str]:
    pairs = zip(pronunciation.phones, pronunciation.stress, strict=True)
    return [phone if stress is None else f"{phone}{stress}" for phone, stress in pairs]
