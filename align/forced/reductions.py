"""Sounds that English speakers often leave out in running speech, as rules over BEEP's phones."""

from collections.abc import Iterator, Sequence

FINAL_STOP = "final stop"  # las(t), an(d)
SYLLABIC = "syllabic consonant"  # butt(o)n, fin(a)l
RULES = (FINAL_STOP, SYLLABIC)

_BEFORE_LOST_STOP = frozenset("n s f k p l z v".split())
_SYLLABIC = frozenset("n l m".split())


def omissions(phones: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each rule that applies, with the position of the phone that it drops."""
    if len(phones) > 2 and phones[-1] in ("t", "d") and phones[-2] in _BEFORE_LOST_STOP:
        yield FINAL_STOP, len(phones) - 1
    for at in range(2, len(phones) - 1):
        before, phone, consonant, *after = phones[at - 1 : at + 3]
        if phone == "ax" and consonant in _SYLLABIC and before != "r" and not any(map(_vowel, [before, *after])):
            yield SYLLABIC, at


def _vowel(phone: str) -> bool:
    return phone[0] in "aeiou"
