"""Likely errors in a dictionary, found by comparing each entry with the rest."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

import phonesets
from lexicon import builtin, ngrams
from lexicon.derivation.spelling import stems
from lexicon.entries import Lexicon, Pronunciation, Variants
from lexicon.g2p import search
from lexicon.g2p.graphones import Graphone, graphones
from phonesets.inventory import AMERICAN

type Entry = tuple[str, Pronunciation]
type Finding = tuple[int, float, str]  # an entry's number, what its score gains, and why

# Scores are natural logarithms of how much likelier a corrected entry would be.
_LEAST_SCORE = 0.42  # times the logarithm of the number of words, since a larger dictionary is surer of more
_NO_MAIN_STRESS, _ODD_CLUSTER, _UNLIKE_RELATIVE, _LIKE_RELATIVE = 15.0, 2.0, 2.0, -3.0
_CHANGE = 2.0  # the cost of changing what one letter stands for

_FOLDS, _ORDER, _WIDTH, _BEAM = 5, 5, 3, 12.0
_RIVALS = 14  # the commonest sounds of a letter, which are tried in place of the entry's
_SMALL = 10_000  # entries; a smaller English dictionary is also compared with a built-in one


class Suspect(NamedTuple):
    word: str
    pronunciation: Pronunciation
    score: float  # higher is more likely to be wrong
    reasons: tuple[str, ...]


def check_lexicon(lexicon: Lexicon) -> list[Suspect]:
    """The entries that may be wrong, likeliest first."""
    entries = _entries(lexicon.words)
    examples = _built_in_examples(lexicon) if len(entries) < _SMALL else {}
    known = {**examples, **lexicon.words}

    def written(said: Pronunciation) -> str:
        return " ".join(phonesets.spell(said.phones, said.stress, lexicon.phone_set))

    findings = [
        *_unexpected(entries, _entries(examples), written),
        *_against_relatives(entries, known, written),
        *_unstressed(entries, lexicon.words),
        *_odd_clusters(entries, known, lexicon.phone_set),
    ]
    scores, reasons = np.zeros(len(entries)), defaultdict(list)
    for number, score, reason in findings:
        scores[number] += score
        if reason:
            reasons[number].append(reason)
    worst = np.argsort(-scores, kind="stable")[: (scores > _LEAST_SCORE * np.log(len(known) + 1)).sum()].tolist()
    return [Suspect(*entries[number], float(scores[number]), tuple(reasons[number])) for number in worst]


def _entries(words: Mapping[str, Variants]) -> list[Entry]:
    return [(word, said) for word, variants in words.items() for said in variants if said.phones]


def _built_in_examples(lexicon: Lexicon) -> dict[str, Variants]:
    """For an English dictionary, a sample of the nearer accent's, with the words and stems that both have."""
    if lexicon.phone_set is None:
        return {}
    shared = [word for word in lexicon.words if word in builtin.load("gb").words]
    if lexicon.phone_set not in (*AMERICAN, "beep") and 2 * len(shared) <= len(lexicon.words):
        return {}

    def said(word: str, accent: str) -> Variants:
        return builtin.in_phone_set(builtin.load(accent).words.get(word, ()), accent, lexicon.phone_set or "")

    def agreement(accent: str) -> int:
        return sum(lexicon.words[word][0].phones == v.phones for word in shared[:500] for v in said(word, accent))

    accent = "us" if lexicon.phone_set in AMERICAN else max(("gb", "us"), key=agreement)
    wanted = [*[*builtin.load(accent).words][::5], *shared, *(s for word in lexicon.words for s, _ in stems(word))]
    return {word: variants for word in wanted if (variants := said(word, accent))}


def _unexpected(
    entries: Sequence[Entry], examples: Sequence[Entry], written: Callable[[Pronunciation], str]
) -> Iterator[Finding]:
    """Each entry against a joint n-gram model that was trained without it. Stress would only add noise."""
    words = graphones([(word, Pronunciation(said.phones)) for word, said in (*entries, *examples)])
    counts = Counter(graphone for word in words for graphone in word)
    if not counts:
        return
    kinds: list[Graphone] = [("", ()), *sorted(counts, key=lambda kind: (kind[0], -counts[kind]))]
    tokens = {kind: number for number, kind in enumerate(kinds)}
    sequences = [[tokens[graphone] for graphone in word] for word in words]
    folds = [zlib.crc32(word.encode(errors="replace")) % _FOLDS for word, _ in entries] + [-1] * len(examples)
    letters = np.array([letter for letter, _ in kinds])
    firsts = letters.searchsorted(letters)
    rivals = np.minimum(letters.searchsorted(letters, "right") - firsts, _RIVALS)
    for fold in sorted(set(folds) - {-1}):
        others = (word[::-1] for word, own in zip(sequences, folds, strict=True) if own != fold and word)
        # Every graphone is seen once, so that none is impossible.
        model = ngrams.automaton(ngrams.estimate([*others, *([token] for token in range(1, len(kinds)))], _ORDER))
        by_length = defaultdict(list)
        for number in (number for number, own in enumerate(folds) if own == fold and sequences[number]):
            by_length[len(sequences[number])].append(number)
        for batch in (batch for group in by_length.values() for batch in batched(group, 1000, strict=False)):
            for row, gain, better in _corrections(model, np.array([sequences[n] for n in batch]), firsts, rivals):
                phones = tuple(phone for token in better for phone, _ in kinds[token][1])
                if phones and phones != entries[batch[row]][1].phones:
                    yield batch[row], gain, f"the spelling suggests {written(Pronunciation(phones))}"


def _corrections(
    model: ngrams.Automaton, own: np.ndarray, firsts: np.ndarray, rivals: np.ndarray
) -> Iterator[tuple[int, float, list[int]]]:
    """For rows of tokens that the model would change: the row, the gain for each change, and the changed tokens."""
    flat = own.T.ravel()
    given = search.best_paths(model, search.Options(np.ones(own.T.shape, int), flat, np.zeros(len(flat))), 1, np.inf)
    places, tokens = search.spread(firsts[flat] - 1, rivals[flat] + 1)
    is_own = tokens < firsts[flat[places]]
    tokens[is_own] = flat
    options = search.Options((rivals[flat] + 1).reshape(own.T.shape), tokens, np.where(is_own, 0, _CHANGE))
    best = search.best_paths(model, options, _WIDTH, _BEAM)
    first = np.unique(best.words, return_index=True)[1]
    changes = (best.tokens[first] != own).sum(axis=1)
    # A slip is mended by one change. An entry that needs many is more often a foreign name.
    gains = (given.costs - best.costs[first]) / np.maximum(changes, 1) ** 0.3 - _CHANGE
    for row in np.flatnonzero(gains > 0).tolist():
        yield row, float(gains[row]), best.tokens[first[row]].tolist()


def _against_relatives(
    entries: Sequence[Entry], known: Mapping[str, Variants], written: Callable[[Pronunciation], str]
) -> Iterator[Finding]:
    """An English inflection should start as its stem does."""
    relatives: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    for word in known:
        if stem := next((stem for stem, _ in stems(word) if stem in known), None):
            relatives[word].append((stem, True))
            relatives[stem].append((word, False))
    for number, (word, said) in enumerate(entries):
        others = [(other, variant, is_stem) for other, is_stem in relatives.get(word, ()) for variant in known[other]]
        slips = [
            _slips(v.phones, said.phones) if is_stem else _slips(said.phones, v.phones) for _, v, is_stem in others
        ]
        if 0 in slips:
            yield number, _LIKE_RELATIVE, ""
        elif 1 in slips and len(known[word]) == 1:
            other, variant, _ = others[slips.index(1)]
            yield number, _UNLIKE_RELATIVE, f"{other} is {written(variant)}"


def _slips(stem: Sequence[str], inflection: Sequence[str]) -> int:
    """How many phones must change for the one to start the other: 0, 1, or 2 for more."""
    at = next((n for n, phone in enumerate(stem) if inflection[n : n + 1] != (phone,)), None)
    if at is None:
        return 0
    rests = ((stem[at + ours :], inflection[at + theirs :]) for ours, theirs in ((1, 1), (1, 0), (0, 1)))
    return 1 if any(longer[: len(rest)] == rest for rest, longer in rests) else 2


def _unstressed(entries: Sequence[Entry], words: Mapping[str, Variants]) -> Iterator[Finding]:
    """Weak forms are let be: they are short, and another variant has the stress."""
    if sum(1 in said.stress for _, said in entries) > 0.7 * len(entries):
        for number, (word, said) in enumerate(entries):
            weak = sum(level is not None for level in said.stress) < 2 and any(1 in v.stress for v in words[word])
            if 1 not in said.stress and not weak:
                yield number, _NO_MAIN_STRESS, "no main stress"


def _odd_clusters(entries: Sequence[Entry], known: Mapping[str, Variants], phone_set: str | None) -> Iterator[Finding]:
    """Consonants at a word's edge, or three together inside it, that no other word has in a large dictionary."""
    if phone_set is None or len(known) < _SMALL // 2:
        return
    phones = {phone for variants in known.values() for said in variants for phone in said.phones}
    vowels = {phone for phone in phones if phonesets.load(phone_set).describe(phone).syllabic}

    def clusters(said: Pronunciation) -> Iterator[str]:
        runs = " ".join("\n" if phone in vowels else phone for phone in ("#", *said.phones, "#")).split("\n")
        return (run.strip() for run in runs if run.count(" ") > 2)

    found = {word: {cluster for said in variants for cluster in clusters(said)} for word, variants in known.items()}
    counts = Counter(cluster for own in found.values() for cluster in own)
    for number, (word, said) in enumerate(entries):
        if odd := [cluster for cluster in found[word] if counts[cluster] == 1 and cluster in clusters(said)]:
            yield number, _ODD_CLUSTER, f"no other word has {min(odd)}"
