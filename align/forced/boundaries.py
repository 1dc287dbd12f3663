"""Boundaries below the frame, placed as phoneticians place them.

Where the spectrum changes abruptly, a boundary goes to the steepest part of that change. Between vowels and glides, or
between two stops, there is no such point, so it moves towards the place that the phones' usual lengths would give it,
and then towards the place where the spectrum is halfway from one to the other.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

import phonesets
from align.acoustics.emissions import Emissions
from align.acoustics.model import Model
from align.arrays import Floats, Ints
from align.forced.decoder import Decoded
from lexicon.keywords import strip_label
from phonesets.errors import LexalignError
from phonesets.pauses import GARBAGE, SILENCE

Times = NDArray[np.float64]

CLASSES = ("vowel", "glide", "nasal", "fricative", "stop", "pause", "other")
_VOWEL, _GLIDE, _NASAL, _FRICATIVE, _STOP, _PAUSE, _OTHER = range(len(CLASSES))
_MERGED = {"liquid": "glide", "affricate": "stop", "silence": "pause"}

# Seconds by which models trained without labels miss where people put a boundary.
USUAL_OFFSETS = {
    **dict.fromkeys(("vowel pause", "glide pause"), -0.022),
    **dict.fromkeys(("nasal pause", "fricative pause"), -0.01),
    "stop pause": 0.01,
    **{f"pause {name}": 0.005 for name in CLASSES[:_PAUSE]},
    **dict.fromkeys(("glide vowel", "glide glide", "vowel vowel"), -0.007),
    **dict.fromkeys(("nasal stop", "fricative stop", "fricative fricative"), -0.004),
    **dict.fromkeys(("fricative glide", "nasal glide", "stop fricative", "stop nasal"), 0.005),
    **dict.fromkeys(("vowel fricative", "nasal fricative", "stop glide"), 0.0025),
    "stop vowel": 0.001,
}

_REACH = 4  # frames looked at on each side
_GRID = np.arange(-14, 15) / 5  # the places tried, in frames
_SPREAD = 1.8  # frames: how far the search is trusted
_SMOOTHING = 0.6  # frames
_CROSSING = 2  # frames on each side whose scores count
_SOFTNESS = 4.0
_TWINS_PULL = 0.9  # between a phone and itself
_LONGEST_PULL = 0.04  # seconds, so that a drawn-out vowel does not drag its neighbour along
_HALFWAY_PULL = 0.65
_ALONG = np.linspace(0, 1, 8)  # the places looked at, from one phone's middle to the next's
_FURTHEST_MIDDLE = 8.0  # frames
_LONGEST_CLOSURE = 0.1  # seconds: a shorter pause before a stop is part of it
_SHORTEST = 0.005  # seconds
_PRIOR_BOUNDARIES = 4  # a learned offset needs about this many examples to count by half


def _table(values: Mapping[str, float]) -> Times:
    """[left class, right class], from keys such as "glide vowel"."""
    table = np.zeros((len(CLASSES), len(CLASSES)))
    for pair, value in values.items():
        table[tuple(map(CLASSES.index, pair.split()))] = value
    return table


_SONORANTS = ("vowel vowel", "vowel glide", "glide vowel", "glide glide")
_ALIKE = ("stop stop", "nasal nasal")
# Towards the usual lengths.
_PULLS = _table(dict.fromkeys(_SONORANTS, 0.5) | dict.fromkeys(_ALIKE, 0.9) | {"nasal stop": 0.4})
_UNMARKED = _table(dict.fromkeys((*_SONORANTS, *_ALIKE), 1)) > 0  # no abrupt change marks these
_FADING = ("vowel pause", "glide pause", "nasal pause", "stop pause", "fricative glide")
_GRADUAL = _UNMARKED | (_table(dict.fromkeys(_FADING, 1)) > 0)


class Refiner:
    def __init__(self, model: Model) -> None:
        self._features = model.features
        self._class = np.array([_phone_class(phone, model.phone_set) for phone in (*model.hmms, GARBAGE)])
        stays = ([row[state] for state, row in enumerate(hmm.transitions)] for hmm in model.hmms.values())
        self._length = np.array([*(sum(1 / (1 - min(stay, 0.99)) for stay in own) for own in stays), 1.0])
        columns = [*(hmm.columns for hmm in model.hmms.values()), (model.columns,)]
        self._columns = np.array([np.resize(own, max(map(len, columns))) for own in columns])
        self._offsets = _table(model.offsets or USUAL_OFFSETS)

    def __call__(self, heard: Emissions, decoded: Decoded) -> Times:
        """The time in seconds of each of `decoded.edges`."""
        step, phone = self._features.step, decoded.phone
        times = decoded.edges.astype(np.float64) * step
        if len(phone) < 2:
            return times
        classes, closures = self.classes(decoded)
        left, right, frames = classes[:-1], classes[1:], decoded.edges[1:-1]
        twins = (phone[:-1] == phone[1:]) & (left < _PAUSE)
        pull = np.where(twins, _TWINS_PULL, _PULLS[left, right]) * ~closures[:-1]
        gradual = _GRADUAL[left, right] & ~twins

        shifts = _crossings(heard.scores, frames, self._columns[phone])
        abrupt = ~(twins | _UNMARKED[left, right])
        closing = (left < _STOP) & (right == _STOP) & (not self._features.kind)  # HTK's statics are not energies
        shifts[abrupt] = _steepest(heard.bank, frames[abrupt], shifts[abrupt], closing[abrupt])
        inner = times[1:-1]
        inner += shifts * step
        share = self._length[phone[:-1]] / (self._length[phone[:-1]] + self._length[phone[1:]])
        usual = times[:-2] + share * (times[2:] - times[:-2])
        inner += _LONGEST_PULL * np.tanh(pull * (usual - inner) / _LONGEST_PULL)
        inner[gradual] += _HALFWAY_PULL * (_halfway(heard.bank, times / step, gradual) * step - inner[gradual])
        inner += self._offsets[left, right]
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


def learn_offsets(model: Model, examples: Iterable[tuple[Emissions, Decoded, Times]]) -> dict[str, float]:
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


def _crossings(scores: Floats, frames: Ints, columns: Ints) -> Times:
    """In frames from each inner edge: where the phone on its left gives way. `columns` is [phone, state]."""
    near = _within(frames + np.arange(-_CROSSING, _CROSSING)[:, None], len(scores) - 1) * scores.shape[1]
    left, right = (scores.take(near + own.T[:, None]).max(axis=0) for own in (columns[:-1], columns[1:]))
    return np.tanh((left - right).astype(float) / (2 * _SOFTNESS)).sum(axis=0) / 2


def _steepest(bank: Floats, frames: Ints, expected: Times, closing: NDArray[np.bool_]) -> Times:
    """In frames from each edge: where, near `expected`, the spectrum moves fastest from before it to after it."""
    near = bank.take(frames[:, None] + np.arange(-_REACH, _REACH), axis=0, mode="clip")
    change = near[:, -3] + near[:, -2] - near[:, 1] - near[:, 2]
    # A closure is a fall in energy, though the burst after it may be near enough to look like a rise.
    change[closing] = near[closing, _REACH - 2 : -1].min(axis=1) - near[closing, :_REACH].max(axis=1)
    slopes = np.einsum("btc,bc->bt", near, change) @ _slope_weights()
    weights = np.maximum(slopes, 1e-6) * np.exp(-0.5 / _SPREAD**2 * (_GRID - expected[:, None]) ** 2)
    weights *= weights * weights  # so that the highest peak counts most
    return weights @ _GRID / weights.sum(axis=1)


def _halfway(bank: Floats, edges: Times, wanted: NDArray[np.bool_]) -> Times:
    """For the wanted inner edges, the frame at which the spectrum is halfway from one phone's middle to the next's."""
    middles, inner = (edges[:-1] + edges[1:]) / 2, edges[1:-1][wanted]
    first = np.maximum(middles[:-1][wanted], inner - _FURTHEST_MIDDLE)
    span = np.minimum(middles[1:][wanted], inner + _FURTHEST_MIDDLE) - first
    frames, part = np.divmod(first[:, None] + span[:, None] * _ALONG - 0.5, 1)
    early, late = (bank.take(frames.astype(int) + lag, axis=0, mode="clip") for lag in (0, 1))
    path = early + (late - early) * part[:, :, None].astype(np.float32)
    progress = np.einsum("btc,bc->bt", path, path[:, -1] - path[:, 0])
    progress = _within((progress - progress[:, :1]) / (progress[:, -1:] - progress[:, :1] + 1e-6), 1)
    return first + span * (1 - (progress.sum(axis=1) - 0.5) / (len(_ALONG) - 1))


@cache
def _slope_weights() -> Times:
    """[frame, place]: the slope of a smooth curve through the frames' values."""
    steps = np.arange(1 - _REACH, _REACH)
    bumps = np.exp(-0.5 * ((_GRID - steps[:, None]) / _SMOOTHING) ** 2)
    return np.diff(np.eye(2 * _REACH), axis=0).T @ bumps


def _within(values: np.ndarray, most: float) -> np.ndarray:
    """Between 0 and `most`. On so few values, `np.clip` spends far longer on its arguments."""
    return np.minimum(np.maximum(values, 0), most)


def _in_order(times: Times) -> Times:
    """The nearest times, with the same ends, that leave every phone some length."""
    room = np.arange(len(times)) * min(_SHORTEST, times[-1] / len(times))
    slack = _within(times - room, times[-1] - room[-1])
    return room + (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
