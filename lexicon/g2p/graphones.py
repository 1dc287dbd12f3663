"""Which phones belong to which letter, learned by expectation maximisation.

Each letter takes a run of phones, perhaps empty. Entries of the same shape go through the recursions together.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from lexicon.entries import Pronunciation, word_key

LONGEST_WORD = 100  # letters

Run = tuple[tuple[str, int | None], ...]  # the phones that one letter stands for, each with its stress
Graphone = tuple[str, Run]
Entry = tuple[Sequence[str], Sequence[str]]  # letters, phones

_LONGEST_RUN = 8
_ROUNDS = 12
_BATCH = 2000  # entries; keeps a batch's tables in the cache
_LONG_RUN_PRIOR = 0.1  # for each phone more or fewer than one, at the start


class _Batch(NamedTuple):
    members: list[int]
    pairs: np.ndarray  # [letter, run length, first phone, entry]: the number of that pair of a letter and a run


def letters_of(word: str) -> str:
    """Accents and the parts of a Hangul syllable count as letters of their own, so that they are learned once."""
    return unicodedata.normalize("NFD", word_key(word))


def graphones(entries: Sequence[tuple[str, Pronunciation]]) -> list[list[Graphone]]:
    """Each entry's letters with their phones. It has none if it is too long, or has too many phones for its letters."""
    spelled = [(letters_of(word) if len(word) <= LONGEST_WORD else "", said.phones) for word, said in entries]
    ratios = [len(phones) / len(letters) for letters, phones in spelled if letters]
    # Two phones to a letter are enough for an alphabet; a syllabary needs more.
    longest_run = min(max(2, ceil(np.quantile(ratios or [0], 0.98))), _LONGEST_RUN)
    words = []
    known: dict[Graphone, Graphone] = {}  # one object for each saves most of the memory
    for (_, said), (letters, _), lengths in zip(entries, spelled, run_lengths(spelled, longest_run), strict=True):
        phones = tuple(zip(said.phones, said.stress or [None] * len(said.phones), strict=True))
        runs = (phones[start:end] for start, end in pairwise(accumulate(lengths or (), initial=0)))
        words.append([known.setdefault(pair, pair) for pair in zip(letters, runs, strict=False)])
    return words


def run_lengths(entries: Sequence[Entry], longest_run: int = 2) -> list[list[int] | None]:
    """For each entry, how many phones each letter takes; None if it has too many phones for its letters."""
    batches, pair_count = _batches(entries, longest_run)
    weights = np.ones(pair_count)
    for batch in batches:
        for length in range(longest_run + 1):
            weights[batch.pairs[:, length]] = _LONG_RUN_PRIOR ** abs(length - 1)
    for _ in range(_ROUNDS if batches else 0):
        counts = np.zeros(pair_count)
        for batch in batches:
            np.add.at(counts, batch.pairs.ravel(), _posteriors(weights[batch.pairs]).ravel())
        # The floor keeps every entry possible; the scale keeps long ones from underflowing.
        weights = counts / counts.max() + 1e-12
    result: list[list[int] | None] = [None] * len(entries)
    for batch in batches:
        for member, lengths in zip(batch.members, _best_lengths(weights[batch.pairs]).T.tolist(), strict=True):
            result[member] = lengths
    return result


def _batches(entries: Sequence[Entry], longest_run: int) -> tuple[list[_Batch], int]:
    shapes = defaultdict(list)
    for index, (letters, phones) in enumerate(entries):
        if 0 < len(phones) <= longest_run * len(letters):
            shapes[len(letters), len(phones)].append(index)
    letter_ids: dict[str, int] = defaultdict(lambda: len(letter_ids))
    run_ids: dict[tuple[str, ...], int] = defaultdict(lambda: len(run_ids))
    pair_ids: dict[int, int] = defaultdict(lambda: len(pair_ids))
    batches = []
    for (_, phone_count), same_shape in shapes.items():
        # A run that overhangs the end is cut short. It is never on a complete path.
        spans = [slice(start, start + n) for n in range(longest_run + 1) for start in range(phone_count + 1)]
        for first in range(0, len(same_shape), _BATCH):
            members = same_shape[first : first + _BATCH]
            spelled = np.array([[letter_ids[letter] for letter in entries[m][0]] for m in members]).T
            spoken = [tuple(entries[m][1]) for m in members]
            flat = np.array([[run_ids[phones[span]] for phones in spoken] for span in spans])
            runs = flat.reshape(longest_run + 1, phone_count + 1, -1) * (longest_run + 1)
            keys = (spelled[:, None, None] << 32) + runs + np.arange(longest_run + 1)[:, None, None]
            distinct, inverse = np.unique(keys, return_inverse=True)
            numbers = np.array([pair_ids[key] for key in distinct.tolist()], np.int32)
            batches.append(_Batch(members, numbers[inverse].reshape(keys.shape)))
    return batches, len(pair_ids)


def _posteriors(weights: np.ndarray) -> np.ndarray:
    letters, lengths, positions, entries = weights.shape
    forward, backward = np.zeros((2, letters + 1, positions, entries))
    forward[0, 0] = backward[-1, -1] = 1
    for letter in range(letters):
        for n in range(min(lengths, positions)):
            forward[letter + 1, n:] += (forward[letter] * weights[letter, n])[: positions - n]
    posteriors = np.zeros_like(weights)
    for letter in reversed(range(letters)):
        for n in range(min(lengths, positions)):
            posteriors[letter, n, : positions - n] = weights[letter, n, : positions - n] * backward[letter + 1, n:]
        backward[letter] = posteriors[letter].sum(axis=0)
    posteriors *= forward[:-1, None] / np.maximum(forward[-1, -1], 1e-290)
    return posteriors


def _best_lengths(weights: np.ndarray) -> np.ndarray:
    letters, lengths, positions, entries = weights.shape
    # Whole numbers add exactly, so a tie (which `l` of `ll` is silent?) falls the same way in every word.
    scores = np.round(np.log(weights) * 1024)
    best = np.full((positions, entries), -np.inf)
    best[0] = 0
    choices = []
    for letter in range(letters):
        options = np.full((lengths, positions, entries), -np.inf)
        for n in range(min(lengths, positions)):
            options[n, n:] = (best + scores[letter, n])[: positions - n]
        choices.append(options.argmax(axis=0))
        best = options.max(axis=0)
    result = np.zeros((letters, entries), int)
    position = np.full(entries, positions - 1)
    for letter in reversed(range(letters)):
        result[letter] = choices[letter][position, np.arange(entries)]
        position -= result[letter]
    return result
