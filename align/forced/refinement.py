"""Boundaries below the frame, placed as phoneticians place them.

Where the spectrum changes abruptly, a boundary goes to the steepest part of that change. Between vowels and glides, or
between two stops, there is no such point, so it moves towards the place that the phones' usual lengths would give it.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

import phonesets
from align.acoustics.model import GARBAGE, SILENCE, Model
from align.forced.decoding import Decoded
from align.forced.hearing import Heard
from align.search.graph import Floats, Ints
from lexicon.keywords.stripping import strip_label
from phonesets.errors import LexalignError

Times = NDArray[np.float64]

CLASSES = ("vowel", "glide", "nasal", "fricative", "stop", "pause", "other")
_VOWEL, _GLIDE, _NASAL, _FRICATIVE, _STOP, _PAUSE, _OTHER = range(len(CLASSES))
_MERGED = {"liquid": "glide", "affricate": "stop", "silence": "pause"}

# Seconds by which HMMs trained without labels miss where people put a boundary.
USUAL_OFFSETS = {
    **{f"{sonorant} pause": -0.022 for sonorant in ("vowel", "glide", "nasal")},
    **{f"pause {name}": 0.005 for name in CLASSES[:_PAUSE]},
    "fricative pause": -0.012,
    "stop pause": 0.008,
    "glide vowel": -0.011,
    "glide glide": -0.018,
    "vowel glide": -0.005,
    "vowel vowel": -0.007,
    "vowel fricative": 0.004,
    "nasal stop": -0.007,
    "fricative stop": -0.003,
}
NO_OFFSETS = {"other other": 0.0}

_REACH = 4  # frames looked at on each side
_GRID = np.arange(-14, 15) / 5  # the places tried, in frames
_SPREAD = 1.8  # frames: how far the search is trusted
_SHARPNESS = 3
_SMOOTHING = 0.6  # frames
_SOFTNESS = 3.0
_PULL_SONORANTS, _PULL_TWINS = 0.5, 0.9
_LONGEST_CLOSURE = 0.1  # seconds: a shorter pause before a stop is part of it
_SHORTEST = 0.005  # seconds
_PRIOR_BOUNDARIES = 4  # a learned offset needs about this many examples to count by half


class Refiner:
    def __init__(self, model: Model) -> None:
        self._features = model.features
        self._class = np.array([_phone_class(phone, model.phone_set) for phone in (*model.hmms, GARBAGE)])
        stays = ([row[state] for state, row in enumerate(hmm.transitions)] for hmm in model.hmms.values())
        self._length = np.array([*(sum(1 / (1 - min(stay, 0.99)) for stay in own) for own in stays), 1.0])
        self._offsets = np.zeros((len(CLASSES), len(CLASSES)))
        for pair, seconds in (model.offsets or USUAL_OFFSETS).items():
            self._offsets[tuple(map(CLASSES.index, pair.split()))] = seconds

    def __call__(self, heard: Heard, decoded: Decoded) -> Times:
        """The time in seconds of each of `decoded.edges`."""
        step, phone = self._features.step, decoded.phone
        times = decoded.edges * step
        if len(phone) < 2:
            return times
        classes, closures = self.classes(decoded)
        left, right, frames = classes[:-1], classes[1:], decoded.edges[1:-1]
        sonorants = (left <= _GLIDE) & (right <= _GLIDE)
        twins = ((phone[:-1] == phone[1:]) & (left < _PAUSE)) | ((left == _STOP) & (right == _STOP))
        pull = np.where(twins, _PULL_TWINS, sonorants * _PULL_SONORANTS) * ~closures[:-1]

        shifts = _crossings(heard.scores, decoded)
        abrupt = pull == 0
        shifts[abrupt] = _steepest(heard.bank, frames[abrupt], shifts[abrupt])
        times[1:-1] += shifts * step
        share = self._length[phone[:-1]] / (self._length[phone[:-1]] + self._length[phone[1:]])
        times[1:-1] += pull * (times[:-2] + share * (times[2:] - times[:-2]) - times[1:-1]) + self._offsets[left, right]
        times = _in_order(times)
        times[1:][closures] = times[:-1][closures]
        return times

    def classes(self, decoded: Decoded) -> tuple[Ints, NDArray[np.bool_]]:
        """Each phone's class, and which pauses are really the closure of the stop that follows."""
        classes = self._class[decoded.phone]
        closures = (classes == _PAUSE) & (np.diff(decoded.edges) * self._features.step < _LONGEST_CLOSURE)
        closures[:-1] &= classes[1:] == _STOP
        closures[[0, -1]] = False
        return np.where(closures, _STOP, classes), closures


def learn_offsets(model: Model, examples: Iterable[tuple[Heard, Decoded, Times]]) -> dict[str, float]:
    """`Model.offsets` that bring the refined edges nearest to true times, which are NaN where they are not known."""
    refine, errors = Refiner(model), defaultdict(list)
    for heard, decoded, truth in examples:
        classes, _ = refine.classes(decoded)
        for left, right, error in zip(classes, classes[1:], (truth - refine(heard, decoded))[1:-1], strict=False):
            if np.isfinite(error):
                errors[f"{CLASSES[left]} {CLASSES[right]}"].append(error)
    offsets = dict(model.offsets or USUAL_OFFSETS)
    for pair, own in errors.items():
        change = float(np.median(own)) * len(own) / (len(own) + _PRIOR_BOUNDARIES)
        offsets[pair] = round(offsets.get(pair, 0.0) + change, 4)
    return offsets


def _phone_class(phone: str, phone_set: str | None) -> int:
    if phone == GARBAGE:
        return _OTHER
    try:
        manner = "pause" if phone == SILENCE else phonesets.load(phone_set or "ipa").describe(strip_label(phone)).manner
    except LexalignError:
        return _OTHER
    manner = _MERGED.get(manner, manner)
    return CLASSES.index(manner) if manner in CLASSES else _OTHER


def _crossings(scores: Floats, decoded: Decoded) -> Times:
    """In frames from each inner edge: where the state on its left gives way to the one on its right."""
    frames = decoded.edges[1:-1, None]
    near = frames + np.array([-1, 0])
    lead = scores[near, decoded.columns[frames - 1]] - scores[near, decoded.columns[frames]]
    return np.tanh(lead.astype(float) / (2 * _SOFTNESS)).sum(axis=1) / 2


def _steepest(bank: Floats, frames: Ints, expected: Times) -> Times:
    """In frames from each edge: where, near `expected`, the spectrum moves fastest from before it to after it."""
    near = bank.take(frames[:, None] + np.arange(-_REACH, _REACH), axis=0, mode="clip")
    change = near[:, -3] + near[:, -2] - near[:, 1] - near[:, 2]
    slopes = np.einsum("btc,bc->bt", near, change) @ _slope_weights()
    weights = (np.maximum(slopes, 1e-6) * np.exp(-0.5 * ((_GRID - expected[:, None]) / _SPREAD) ** 2)) ** _SHARPNESS
    return (weights * _GRID).sum(axis=1) / weights.sum(axis=1)


@cache
def _slope_weights() -> Times:
    """[frame, place]: the slope of a smooth curve through the frames' values."""
    steps = np.arange(1 - _REACH, _REACH)
    bumps = np.exp(-0.5 * ((_GRID - steps[:, None]) / _SMOOTHING) ** 2)
    return np.diff(np.eye(2 * _REACH), axis=0).T @ bumps


def _in_order(times: Times) -> Times:
    """The nearest times, with the same ends, that leave every phone some length."""
    room = np.arange(len(times)) * min(_SHORTEST, times[-1] / len(times))
    slack = np.clip(times - room, 0, times[-1] - room[-1])
    return room + (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
