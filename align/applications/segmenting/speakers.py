"""Who spoke when: speech is divided among too many voices, and the most alike are merged until the rest differ."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from align.acoustics.hmm import Hmm
from align.alignment import Alignment
from align.applications.decoding.loops import make_loop
from align.applications.segmenting.embeddings import FEATURES, load_embedder
from align.arrays import NEVER
from align.audio.clip import Clip
from align.audio.samples import Audio
from align.features.front_end import open_clip
from align.formats.tiers import Interval
from align.search.graph import Chain, Topology
from align.search.viterbi import best_paths
from phonesets.errors import UsageError

MAX_SPEAKERS = 30

_PIECE = 0.1  # seconds of a segment that always go to one voice
_MOST_WINDOWS = 2000  # that are clustered at first, which takes their number squared
_WINDOWS_A_VOICE = 3  # at first
_LONG_PAUSE = 0.3  # seconds

# `benchmarks/speakers.py --tune` measures on the speakers with whom these were chosen.
_FARTHEST = 0.7  # see `_distances`: two voices that are nearer are one
_NEIGHBOURS = 10  # in the cohort
_DOUBT = 1.5  # windows: a voice with little more speech than this must differ more
_COMMON = 0.5  # the share of a recording's mean embedding that is put down to its room and microphone
_CHANGE = 5.0  # the cost of a change of voice
_AT_A_PAUSE = 0.6  # the share of it that a long pause spares


def check_count(count: int | None) -> None:
    if count is not None and not 1 <= count <= MAX_SPEAKERS:
        raise UsageError(f"the number of speakers must be from 1 to {MAX_SPEAKERS}, not {count}")


def diarise(clip: Clip, segments: Sequence[Interval], count: int | None = None) -> list[Interval]:
    """The segments, cut where the voice changes, and labelled speaker1, speaker2 and so on."""
    pieces = [np.linspace(start, end, ceil((end - start) / _PIECE) + 1).round(3) for _, start, end in segments]
    spans = [span for edges in pieces for span in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)]
    turns: list[Interval] = []
    for name, (start, end) in zip(_names(clip, spans, count), spans, strict=True):
        goes_on = turns and turns[-1].label == name and turns[-1].end == start
        turns.append(Interval(name, turns.pop().start if goes_on else start, end))
    return turns


def word_speakers(
    alignment: Alignment, audio: Audio, count: int | None = None, *, rate: float | None = None
) -> list[str]:
    """Who says each of the alignment's words, in a file or in samples at `rate`."""
    check_count(count)
    return _names(open_clip(audio, rate, FEATURES), [(word.start, word.end) for word in alignment.words], count)


def _names(clip: Clip, spans: Sequence[tuple[float, float]], count: int | None) -> list[str]:
    """Voices are numbered in the order in which they first speak."""
    if not spans:
        return []
    starts, ends = np.array(spans).T
    voices = cluster(*load_embedder().embed(clip, starts, ends), starts[1:] - ends[:-1], count).tolist()
    numbers = {voice: number for number, voice in enumerate(dict.fromkeys(voices), 1)}
    return [f"speaker{numbers[voice]}" for voice in voices]


def cluster(sums: np.ndarray, lengths: np.ndarray, pauses: np.ndarray, count: int | None) -> np.ndarray:
    """The voice of each span, from what `Embedder.embed` gives and the seconds between the spans."""
    if lengths.sum() < 1 or count == 1:
        return np.zeros(len(sums), int)
    centred = sums - np.outer(lengths, _COMMON * sums.sum(axis=0) / lengths.sum())
    voices, fewest = _first_voices(centred, lengths, count or 1), count or 1
    while True:
        better = _best_voices(centred, pauses, _means(centred, lengths, voices)[0])
        voices = better if better.max() + 1 >= fewest else voices
        means, totals = _means(sums, lengths, voices)
        merged = _merged(means, totals, max(fewest, len(totals) // 2), np.inf if count else _FARTHEST)
        if merged.max() == voices.max():
            return voices
        voices = merged[voices]


def _first_voices(sums: np.ndarray, lengths: np.ndarray, fewest: int) -> np.ndarray:
    """Ward's clustering of windows that pay no heed to where turns begin."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    windows = _renumbered((np.cumsum(lengths) * min(1, _MOST_WINDOWS / lengths.sum()) - 0.5).clip(0).astype(int))
    if not windows.max():
        return windows
    means, _ = _means(sums, lengths, windows)
    count = min(max(len(means) // _WINDOWS_A_VOICE, fewest + 1), MAX_SPEAKERS)
    return _renumbered(fcluster(linkage(_directions(means), "ward"), count, "maxclust")[windows])


def _means(sums: np.ndarray, lengths: np.ndarray, voices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each voice's mean embedding, and how long it speaks."""
    totals = np.bincount(voices, lengths).clip(1e-3)
    return np.transpose([np.bincount(voices, column) for column in sums.T]) / totals[:, None], totals


def _directions(means: np.ndarray) -> np.ndarray:
    return means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-9)


def _merged(means: np.ndarray, totals: np.ndarray, fewest: int, farthest: float) -> np.ndarray:
    """The new number of each voice, after the nearest have been merged for as long as the limits allow."""
    groups = np.arange(len(means))
    while groups.max() >= fewest:
        distances = _distances(*_means(means * totals[:, None], totals, groups))
        if distances.min() > farthest:
            break
        kept, gone = np.unravel_index(distances.argmin(), distances.shape)
        groups = _renumbered(np.where(groups == gone, kept, groups))
    return groups


def _distances(means: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """[voice, voice]: the cosine distance, as a share of that to the nearest strangers, as common voices lie close."""
    own = _directions(means)
    usual = np.sort(1 - own @ _directions(load_embedder().cohort).T)[:, :_NEIGHBOURS].mean(axis=1)
    distances = (1 - own @ own.T) / ((usual[:, None] + usual) / 2) / (1 + _DOUBT * (1 / lengths[:, None] + 1 / lengths))
    np.fill_diagonal(distances, np.inf)
    return distances


def _best_voices(sums: np.ndarray, pauses: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The best path round a loop of voices. A pause between spans repays part of the cost of a change."""
    fits, count = sums @ _directions(means).T, len(means)
    scores = np.zeros((2 * len(sums) - 1, MAX_SPEAKERS + 1), np.float32)  # one shape to compile
    scores[::2, :count], scores[::2, -1] = fits - fits.max(axis=1, keepdims=True), NEVER
    scores[1::2, -1] = _CHANGE * _AT_A_PAUSE * (pauses / _LONG_PAUSE).clip(0, 1)
    topology = Topology([Hmm((column,), ((1.0, 1.0),)) for column in (*range(count), MAX_SPEAKERS)])
    chains = [Chain(0, 0, -_CHANGE * (voice < count), (voice,)) for voice in range(count + 1)]
    graph = make_loop(topology, chains, [0], [0]).graph
    [route] = best_paths([scores], [graph])
    assert route, "any voice can take every span"
    return _renumbered(graph.column[route.states[::2]])


def _renumbered(voices: np.ndarray) -> np.ndarray:
    return np.unique(voices, return_inverse=True)[1]
