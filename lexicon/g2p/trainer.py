"""Training a G2P model on a dictionary."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate

import numpy as np

from lexicon import ngrams
from lexicon.entries import Lexicon
from lexicon.g2p import network, storage
from lexicon.g2p.graphones import graphones
from lexicon.g2p.model import G2P
from lexicon.g2p.storage import Header, Parts, Tables
from phonesets.errors import LexalignError, UsageError

EPOCHS = 16

_ORDER = 7
_CAUTION = (1.1, 1.15, 1.15)  # held-out words are guessed better with more discount than the formula gives
_FEWEST_FOR_NETWORK = 1000  # entries
_NETWORK_SHARE = 0.55


def train_g2p(
    lexicon: Lexicon,
    *,
    pruning: float = 0.25,
    epochs: int = EPOCHS,
    start: G2P | None = None,
    on_left_out: Callable[[str], object] = lambda word: None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> G2P:
    """More `pruning` gives a smaller model that opens sooner and errs a little more.

    The network makes `epochs` passes over the entries, from the weights of `start` if that is given; 0 leaves it out.
    `on_left_out` is told of each entry with far more phones than letters (`www`), from which nothing is learned.
    """
    if start and not network.layer_count(start.parts.weights):
        raise UsageError("the G2P model to start from has no network of the present kind")
    entries = [(word, said) for word, variants in lexicon.words.items() for said in variants]
    words = []
    for (word, _), paired in zip(entries, graphones(entries), strict=True):
        if paired:
            words.append(paired)
        else:
            on_left_out(word)
    if not words:
        raise LexalignError("the dictionary has no entries to learn from")
    letters = _by_frequency(letter for word in words for letter, _ in word)
    runs = _by_frequency(run for word in words for _, run in word)
    numbered = [[(letters[letter], runs[run]) for letter, run in word] for word in words]
    del words
    stressed = [False, *(any(stress == 1 for _, stress in run) for run in runs)]
    one_main_stress = np.mean([sum(stressed[run] for _, run in word) == 1 for word in numbered]) > 0.9
    first_state, tables = _joint_ngrams(numbered, stressed, pruning)
    header = Header(list(letters), list(runs), lexicon.phone_set, bool(one_main_stress), first_state, 0.0)
    if epochs < 1 or len(numbered) < _FEWEST_FOR_NETWORK:
        return G2P(Parts(header, tables, {}))
    from lexicon.g2p.descent import fit  # imports JAX

    weights = fit(header, numbered, np.array(stressed), epochs, start.parts if start else None, on_progress)
    return G2P(Parts(header._replace(network_share=_NETWORK_SHARE), tables, weights))


def _by_frequency[Symbol: Hashable](symbols: Iterable[Symbol]) -> dict[Symbol, int]:
    return {symbol: number for number, (symbol, _) in enumerate(Counter(symbols).most_common(), 1)}


def _backwards(word: list[tuple[int, int]], stressed: list[bool]) -> list[tuple[int, int, bool]]:
    """Words are modelled from their ends, which decide stress. Each pair says if the main stress has been passed."""
    passed = accumulate((stressed[run] for _, run in word[:0:-1]), max, initial=False)
    return [(letter, run, flag) for (letter, run), flag in zip(word[::-1], passed, strict=True)]


def _joint_ngrams(words: list[list[tuple[int, int]]], stressed: list[bool], pruning: float) -> tuple[int, Tables]:
    kinds = [(0, 0, False), *sorted({kind for word in words for kind in _backwards(word, stressed)})]
    token = {kind: number for number, kind in enumerate(kinds)}
    sequences = ([token[kind] for kind in _backwards(word, stressed)] for word in words)
    model = ngrams.automaton(ngrams.estimate(sequences, _ORDER, least_gain=pruning, caution=_CAUTION))
    letters, runs, _ = np.array(kinds).T
    return model.start, storage.pack(letters, runs, model)
