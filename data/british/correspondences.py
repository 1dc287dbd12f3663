"""What each American phone becomes in British speech, given its neighbours and its spelling.

Spelling keeps the distinctions that American speech has merged (`bother`, `father`; `tune`, `toon`), so a small
log-linear model for each phone can learn them from words that are known in both accents.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from lexicon.entries import Pronunciation
from lexicon.g2p.graphones import run_lengths

Run = tuple[str, ...]
Choices = list[tuple[Run, float]]  # what one phone may become, each with its probability

_RARE = 4  # a correspondence seen less often is a quirk of one word
_UNLIKELY = 0.08
_SHRINKAGE = 0.7
_EDGE = "#" * 6
# How many letters to the left and right of a phone's own are seen together.
_WINDOWS = [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (0, 3), (2, 2), (3, 1), (1, 4), (4, 2)]


class Spelled(NamedTuple):
    word: str
    said: Pronunciation
    places: list[int]  # for each phone, the letter that spells it


class _Model(NamedTuple):
    runs: list[Run]
    cues: dict[str, int]
    weights: np.ndarray  # [cue, run]


def spell(entries: Sequence[tuple[str, Pronunciation]]) -> list[Spelled]:
    """Tie each phone to a letter. In an abbreviation with more phones than can be tied, they are spread evenly."""
    result = []
    for (word, said), lengths in zip(entries, run_lengths([(w, said.phones) for w, said in entries]), strict=True):
        places = [letter for letter, length in enumerate(lengths or ()) for _ in range(length)]
        count = len(said.phones)
        result.append(Spelled(word, said, places or [i * len(word) // count for i in range(count)]))
    return result


def learn(examples: Sequence[tuple[Spelled, Sequence[str]]]) -> dict[str, _Model]:
    """A model for each American phone, from words paired with their British phones."""
    seen: dict[str, list[tuple[list[str], Run]]] = defaultdict(list)
    all_lengths = run_lengths([(american.said.phones, british) for american, british in examples])
    for (american, british), lengths in zip(examples, all_lengths, strict=True):
        if lengths:
            runs = (tuple(british[start:end]) for start, end in pairwise(accumulate(lengths, initial=0)))
            for phone, cues, run in zip(american.said.phones, _cues(american), runs, strict=True):
                seen[phone].append((cues, run))
    return {phone: _fit(cases) for phone, cases in seen.items()}


def predict(models: dict[str, _Model], american: Spelled) -> list[Choices]:
    result = []
    for phone, cues in zip(american.said.phones, _cues(american), strict=True):
        runs, known, weights = models[phone]
        scores = weights[[known[cue] for cue in cues if cue in known]].sum(axis=0)
        odds = np.exp(scores - scores.max()).tolist()
        result.append([(run, odd) for run, odd in zip(runs, odds, strict=True) if odd > _UNLIKELY])
    return result


def _fit(cases: list[tuple[list[str], Run]]) -> _Model:
    counts = Counter(run for _, run in cases)
    runs = [run for run, count in counts.most_common() if count >= min(_RARE, max(counts.values()))]
    cases = [case for case in cases if case[1] in runs]
    cues: dict[str, int] = {}
    columns = [cues.setdefault(cue, len(cues)) for present, _ in cases for cue in present]
    rows = [row for row, (present, _) in enumerate(cases) for _ in present]
    design = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
    truth = np.eye(len(runs))[[runs.index(run) for _, run in cases]]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(design @ flat.reshape(len(cues), -1), axis=1)
        slope = (design.T @ (np.exp(logs) - truth)).ravel()
        return _SHRINKAGE * (flat @ flat) / 2 - (logs * truth).sum(), slope + _SHRINKAGE * flat

    start = np.zeros(len(cues) * len(runs))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-4, "maxcor": 5})
    return _Model(runs, cues, best.x.reshape(len(cues), -1))


def _cues(american: Spelled) -> Iterator[list[str]]:
    """For each phone, the facts about its surroundings that the model may weigh."""
    word, said, places = american
    letters = _EDGE + word.replace("'", "") + _EDGE
    phones = ["#", "#", *said.phones, "#", "#", "#"]
    kinds = ["#", "#", *("C" if s is None else str(s) for s in said.stress), "#", "#", "#"]
    for index, place in enumerate(places):
        at = len(_EDGE) + place - word.count("'", 0, place)
        i = index + 2
        stress, letter = kinds[i], letters[at]
        before = "".join(k for k in kinds[:i] if k != "C")[-1]
        after = "".join(k for k in kinds[i + 1 :] if k != "C")[:2]
        following = "V" if kinds[i + 1].isdigit() else kinds[i + 1]
        facts = [
            (),
            (stress,),
            (stress, letter),
            (following,),
            (following, stress),
            (following, letter),
            (following, kinds[i - 1]),
            (phones[i - 1],),
            (phones[i + 1],),
            (phones[i - 1], letter),
            (phones[i + 1], letter),
            (phones[i + 1], stress),
            (phones[i - 1], letters[at : at + 2]),
            (phones[i - 1], kinds[i - 1], following),
            (phones[i + 1], kinds[i + 1]),
            (phones[i - 1], phones[i + 1]),
            (phones[i - 2], phones[i - 1]),
            (phones[i + 1], phones[i + 2]),
            (phones[i + 1], kinds[i + 2].isdigit(), letter),
            (phones[i + 1], phones[i + 2], phones[i + 3]),
            (phones[i - 1], phones[i + 1], phones[i + 2]),
            (before, stress, letter),
            (after[0], stress, letter),
            (before, stress, after),
            (before, stress, letters[at : at + 3]),
            *((letters[at - left : at + right + 1],) for left, right in _WINDOWS),
        ]
        yield [f"{number}{fact}" for number, fact in enumerate(facts)]
