"""Pronouncing the start or the end of a word, such as `retr-`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from heapq import nsmallest

import phonesets
from lexicon.entries import Pronunciation, Variants, distinct

# The letters that may start the spelling of a consonant, by the consonant's first IPA letter.
_LETTERS = {
    **{"k": "kcqx", "s": "scxz", "z": "zsx", "ɡ": "gx", "f": "fpg", "j": "yiu", "w": "wuo", "ɹ": "r", "ʳ": "r"},
    **{"θ": "t", "ð": "t", "ʃ": "sct", "ʒ": "sgzj", "ŋ": "n", "tʃ": "ct", "dʒ": "jgd", "t": "td", "v": "vf"},
}


def _letter_of_each_phone(word: str, phones: Sequence[str], phone_set: str | None) -> list[float]:
    """Where in the spelling each phone starts, by the cheapest alignment."""
    if phone_set is None:
        return [i * len(word) / len(phones) for i in range(len(phones))]
    inventory = phonesets.load(phone_set)
    # The best (cost, positions) for the phones so far, after each number of letters.
    row: list[tuple[float, list[float]]] = [(float(count), []) for count in range(len(word) + 1)]
    for phone in phones:
        sound = inventory.sound(phone) or "?"
        vowel = inventory.describe(phone).manner == "vowel"
        letters = "aeiouy" if vowel else _LETTERS.get(sound, _LETTERS.get(sound[0], sound[0]))
        following = [(row[0][0] + 1, [*row[0][1], 0])]
        for i, letter in enumerate(word):
            spelled = row[i][0] + (0 if letter in letters else 1.8), [*row[i][1], i]
            unspelled = row[i + 1][0] + 1, [*row[i + 1][1], i + 0.5]
            following.append(min(spelled, unspelled, (following[i][0] + 1, following[i][1])))
        row = following
    return row[-1][1]


def _fragment_of(
    letters: str, word: str, variants: Iterable[Pronunciation], phone_set: str | None, *, ending: bool = False
) -> Variants:
    """The phones that `letters` spell at the start of `word` or, if it doesn't start so or `ending`, at its end."""
    ending = word.endswith(letters) and (ending or not word.startswith(letters))
    pieces = []
    for variant in variants:
        starts = _letter_of_each_phone(word, variant.phones, phone_set)
        if ending:
            cut = slice(min(sum(start < len(word) - len(letters) for start in starts), len(starts) - 1), None)
        else:
            cut = slice(max(sum(start < len(letters) for start in starts), 1))
        pieces.append(Pronunciation(variant.phones[cut], variant.stress[cut], source=f"fragment of {word}"))
    return distinct(pieces, stress=False)


def fragment(
    word: str, lookup: Callable[[str], Sequence[Pronunciation] | None], phone_set: str | None, words: Iterable[str]
) -> Variants:
    """`retr-` or `-tion`, as most of the shortest `words` that start or end so have it. A close second is kept too."""
    letters, ending = word.strip("-"), word.startswith("-")
    fits = str.endswith if ending else str.startswith
    wholes = nsmallest(
        30, (whole for whole in words if fits(whole, letters) and whole.isalpha()), key=lambda w: (len(w), w)
    )
    pieces = [
        piece
        for whole in wholes
        for piece in _fragment_of(letters, whole, (lookup(whole) or ())[:1], phone_set, ending=ending)
    ]
    votes = Counter(piece.phones for piece in pieces).most_common(2)
    chosen = [phones for phones, count in votes if 2 * count >= votes[0][1]]
    return tuple(next(piece for piece in pieces if piece.phones == phones) for phones in chosen)
