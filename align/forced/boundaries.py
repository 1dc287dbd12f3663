"""Boundaries below the frame, placed as phoneticians place them.

Each starts at the mean of its posterior. Where the spectrum changes abruptly, it goes to the steepest part of that
change. Between vowels and glides, or between two stops, there is no such point, so it moves towards the place that the
phones' usual lengths would give it, and then towards the place where the spectrum is halfway from one to the other.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import phonesets
from align.acoustics.emissions import Emissions
from align.acoustics.model import Model
from align.arrays import Floats, Ints
from align.forced.decoder import Decoded
from align.forced.graph import cost_scale
from align.search.posteriors import Path, entry_times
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
_ACOUSTIC_SCALE = 0.11  # neighbouring frames' scores say much the same
_STAY_SCALE = 0.5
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


class Boundaries(NamedTuple):
    """By edge of a `Decoded`, in seconds."""

    times: Times
    spreads: Times  # the standard deviation of the search's posterior


class _Frames(NamedTuple):
    """The filterbanks of several clips end to end, and for each of some boundaries where its own clip lies."""

    bank: Floats
    first: Ints
    last: Ints

    def only(self, wanted: NDArray[np.bool_]) -> _Frames:
        return _Frames(self.bank, self.first[wanted], self.last[wanted])

    def at(self, frames: NDArray[np.integer]) -> Floats:
        """[boundary, place, channel], from [boundary, place] frames of its clip."""
        return self.bank.take(self.first[:, None] + _within(frames, (self.last - self.first)[:, None]), axis=0)


class Refiner:
    def __init__(self, model: Model) -> None:
        self._features = model.features
        self._class = np.array([_phone_class(phone, model.phone_set) for phone in (*model.hmms, GARBAGE)])
        stays = [[min(row[at], 0.99) for at, row in enumerate(hmm.transitions)] for hmm in model.hmms.values()]
        self._length = np.array([*(sum(1 / (1 - stay) for stay in own) for own in stays), 1.0])
        self._stays = np.zeros(model.columns + 1, np.float32)
        for hmm, own in zip(model.hmms.values(), stays, strict=True):
            self._stays[list(hmm.columns)] = _STAY_SCALE * np.log(np.maximum(own, 0.01))
        self._scale = _ACOUSTIC_SCALE / cost_scale(model)
        self._offsets = _table(model.offsets or USUAL_OFFSETS)

    def __call__(self, clips: Sequence[tuple[Emissions, Decoded]]) -> list[Boundaries]:
        """Many clips at once, since each has too few boundaries to repay NumPy's calls. None bears on another."""
        step, decodings = self._features.step, [decoded for _, decoded in clips]
        edges = np.concatenate([own.edges for own in decodings])
        phone = np.concatenate([own.phone for own in decodings])
        counts, lengths = np.array([(len(own.phone), len(own.columns)) for own in decodings]).T
        owner, starts = np.arange(len(clips)).repeat(counts - 1), lengths.cumsum() - lengths
        before = np.arange(len(owner)) + owner  # by boundary: the phone on its left...
        inner = before + owner + 1  # ...and its place among the edges
        bank = np.concatenate([emissions.bank for emissions, _ in clips])
        frames = _Frames(bank, starts[owner], (starts + lengths - 1)[owner])

        found = [self.classes(own) for own in decodings]
        classes, closures = (np.concatenate(parts) for parts in zip(*found, strict=True))
        left, right = classes[before], classes[before + 1]
        twins = (phone[before] == phone[before + 1]) & (left < _PAUSE)
        pull = np.where(twins, _TWINS_PULL, _PULLS[left, right]) * ~closures[before]
        gradual, abrupt = _GRADUAL[left, right] & ~twins, ~(twins | _UNMARKED[left, right])
        closing = (left < _STOP) & (right == _STOP) & (not self._features.kind)  # HTK's statics are not energies

        places, spreads = edges.astype(np.float64), np.zeros(len(edges))
        shifts, spreads[inner] = self._posteriors(clips, edges[inner] + frames.first)
        places[inner] += shifts
        places[inner[abrupt]] = _steepest(frames.only(abrupt), places[inner[abrupt]], closing[abrupt])
        share = self._length[phone[before]] / (self._length[phone[before]] + self._length[phone[before + 1]])
        usual = places[inner - 1] + share * (places[inner + 1] - places[inner - 1])
        most = _LONGEST_PULL / step
        places[inner] += most * np.tanh(pull * (usual - places[inner]) / most)
        slow = inner[gradual]
        places[slow] += _HALFWAY_PULL * (_halfway(frames.only(gradual), places, slow) - places[slow])
        times = places * step
        times[inner] += self._offsets[left, right]

        cuts, results = (counts + 1).cumsum()[:-1], []
        for own, spread, (_, closed) in zip(np.split(times, cuts), np.split(spreads * step, cuts), found, strict=True):
            own = _in_order(own)
            own[1:][closed] = own[:-1][closed]
            results.append(Boundaries(own, spread))
        return results

    def classes(self, decoded: Decoded) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Each phone's class, and which pauses are really the closure of the stop that follows."""
        classes = self._class[decoded.phone]
        closures = (classes == _PAUSE) & (decoded.lengths < _LONGEST_CLOSURE / self._features.step - 1e-6)
        closures[:-1] &= classes[1:] == _STOP
        closures[0] = closures[-1] = False
        classes[closures] = _STOP
        return classes, closures

    def _posteriors(self, clips: Sequence[tuple[Emissions, Decoded]], frames: Ints) -> tuple[Floats, Floats]:
        """In frames, for the phones that begin at these frames of the clips end to end: the mean shift, and spread."""
        paths = [Path(emissions.scores, decoded.columns, decoded.entered) for emissions, decoded in clips]
        entries = entry_times(paths, self._stays, self._scale)
        states = np.flatnonzero(np.concatenate([path.entered for path in paths])).searchsorted(frames)
        return entries.mean[states], entries.spread[states]


def learn_offsets(model: Model, examples: Iterable[tuple[Emissions, Decoded, Times]]) -> dict[str, float]:
    """`Model.offsets` that bring the refined edges nearest to true times, which are NaN where they are not known."""
    refine, errors = Refiner(model), defaultdict(list)
    for emissions, decoded, truth in examples:
        classes, _ = refine.classes(decoded)
        [found] = refine([(emissions, decoded)])
        for left, right, error in zip(classes, classes[1:], (truth - found.times)[1:-1], strict=False):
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


def _steepest(frames: _Frames, expected: Times, closing: NDArray[np.bool_]) -> Times:
    """The frame, near each `expected` one, at which the spectrum moves fastest from before it to after it."""
    edges = np.rint(expected).astype(int)
    near, expected = frames.at(edges[:, None] + np.arange(-_REACH, _REACH)), expected - edges
    change = near[:, -3] + near[:, -2] - near[:, 1] - near[:, 2]
    # A closure is a fall in energy, though the burst after it may be near enough to look like a rise.
    change[closing] = near[closing, _REACH - 2 : -1].min(axis=1) - near[closing, :_REACH].max(axis=1)
    slopes = np.einsum("btc,bc->bt", near, change) @ _slope_weights()
    weights = np.maximum(slopes, 1e-6) * np.exp(-0.5 / _SPREAD**2 * (_GRID - expected[:, None]) ** 2)
    weights *= weights * weights  # so that the highest peak counts most
    return edges + weights @ _GRID / weights.sum(axis=1)


def _halfway(frames: _Frames, edges: Times, wanted: Ints) -> Times:
    """For the wanted edges, the frame at which the spectrum is halfway from one phone's middle to the next's."""
    inner = edges[wanted]
    first = np.maximum((edges[wanted - 1] + inner) / 2, inner - _FURTHEST_MIDDLE)
    span = np.minimum((edges[wanted + 1] + inner) / 2, inner + _FURTHEST_MIDDLE) - first
    whole, part = np.divmod(first[:, None] + span[:, None] * _ALONG - 0.5, 1)
    early, late = (frames.at(whole.astype(int) + lag) for lag in (0, 1))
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


def _within(values: np.ndarray, most: float | np.ndarray) -> np.ndarray:
    """Between 0 and `most`. On so few values, `np.clip` spends far longer on its arguments."""
    return np.minimum(np.maximum(values, 0), most)


def _in_order(times: Times) -> Times:
    """The nearest times, with the same ends, that leave every phone some length."""
    room = np.arange(len(times)) * min(_SHORTEST, times[-1] / len(times))
    slack = _within(times - room, times[-1] - room[-1])
    return room + (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
