"""What English speakers often leave out in running speech, as rules over BEEP's phones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

FINAL_STOP = "final stop"  # las(t), an(d)
SYLLABIC = "syllabic consonant"  # butt(o)n, fin(a)l
RULES = (FINAL_STOP, SYLLABIC)  # a model records how often each of these applies
CASUAL = "casual"  # the forms of conversation, which read speech hardly shows

_BEFORE_LOST_STOP = frozenset("n s f k p l z v".split())
_SYLLABIC = frozenset("n l m".split())

# By word: a run of its phones in either accent, and what may be said for it. Of a word's own variants, only the
# likeliest is reduced.
_CASUAL = {
    "about": ["ax b > b"],
    "actually": ["k ch uw ax > k sh", "k ch ua > k sh"],
    "and": ["ax n d > n"],
    "because": ["b ih k > k", "b ih k ao > k ax", "b ih k oh > k ax"],
    "definitely": ["ax n ax t > n", "ih n ih t > n"],
    "don't": ["ow n t > ax"],  # dunno
    "exactly": ["ih g z ae k t > z ae k"],
    "going": ["ow ih ng > ah n"],  # gonna
    "had": ["hh ae d > ax d"],
    "have": ["hh ae v > ax v"],
    "he": ["hh iy > iy"],
    "her": ["hh er > er"],
    "his": ["hh ih > ih"],
    "of": ["ah v > ax", "oh v > ax", "ax v > ax"],  # kinda
    "okay": ["ow k > k"],
    "probably": ["b ax b l > b l", "b ax b l > l"],
    "remember": ["r ih m eh > m eh"],
    "something": ["m th ih ng > m p m"],
    "suppose": ["s ax p > s p"],
    "supposed": ["s ax p ow z d > s p ow s"],
    "them": ["dh eh m > ax m", "dh ax m > ax m"],
    "to": ["t uw > ax", "t ax > ax"],  # gonna, wanna
    "trying": ["ih ng > n"],
    "twenty": ["n t > n"],
    "usually": ["zh ax w ax l > zh l"],
    "who": ["hh uw > uw"],
    "you": ["y uw > y ax"],
    "your": ["ao r > er"],
}


class Reduction(NamedTuple):
    rule: str
    lost: slice  # of the word's phones
    said: tuple[str, ...] = ()  # in their place


def omissions(phones: Sequence[str]) -> Iterator[Reduction]:
    if len(phones) > 2 and phones[-1] in ("t", "d") and phones[-2] in _BEFORE_LOST_STOP:
        yield Reduction(FINAL_STOP, slice(len(phones) - 1, len(phones)))
    for at in range(2, len(phones) - 1):
        possible = phones[at] == "ax" and phones[at + 1] in _SYLLABIC and phones[at - 1] != "r"
        if possible and not any(map(is_vowel, [phones[at - 1], *phones[at + 2 : at + 3]])):
            yield Reduction(SYLLABIC, slice(at, at + 1))


def casual_forms(word: str, phones: Sequence[str]) -> Iterator[Reduction]:
    for rule in _CASUAL.get(word, ()):
        full, said = (tuple(side.split()) for side in rule.split(">"))
        for at in range(len(phones)):
            if tuple(phones[at : at + len(full)]) == full:
                yield Reduction(CASUAL, slice(at, at + len(full)), said)


def reduced_stress(stress: Sequence[int | None], reduction: Reduction) -> tuple[int | None, ...]:
    """A full vowel that is said for others takes their strongest stress."""
    marks = [mark for mark in stress[reduction.lost] if mark]
    said = [None if not is_vowel(own) else 0 if own == "ax" else min(marks, default=0) for own in reduction.said]
    return (*stress[: reduction.lost.start], *said, *stress[reduction.lost.stop :]) if stress else ()


def is_vowel(phone: str) -> bool:
    return phone[0] in "aeiou"
