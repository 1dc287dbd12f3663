"""The check of a corpus as one HTML page."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from align.review.findings import CorpusCheck
from align.review.html import render

_MOST_ROWS, _SOUND_ROWS, _MOST_WORDS, _BARS = 1000, 10, 200, 30


class Chart(NamedTuple):
    title: str
    bars: list[tuple[str, float, float]]  # a description, the value, and the part of it that is flagged
    ticks: list[str]  # spread evenly from one side to the other


def check_page(check: CorpusCheck, corpus: Path, out: Path) -> str:
    flagged = int(check.totals["flagged"])
    shown = check.recordings[: min(flagged + _SOUND_ROWS, _MOST_ROWS)]
    heard = [(own.facts.sound, bool(own.faults)) for own in check.recordings if own.facts.sound]
    confidences = [(own.facts.row.confidence, bool(own.faults)) for own in check.recordings]
    densities = sorted(((sound.density * 100, bad) for sound, bad in heard if sound.clipped), reverse=True)[: 2 * _BARS]
    charts = [
        _histogram("Duration, in seconds", [(sound.seconds, bad) for sound, bad in heard]),
        _histogram("Signal-to-noise ratio, in dB", [(sound.snr, bad) for sound, bad in heard]),
        _histogram("Confidence in the transcript", confidences, (0, 1)),
        Chart(
            "Clipped samples, in % of a file",
            [(f"number {rank}", value, value * bad) for rank, (value, bad) in enumerate(densities, 1)],
            ["worst", f"{len(densities)} files"] if densities else [],
        ),
    ]
    root = corpus if corpus.is_dir() else corpus.parent
    return render(
        "check.html",
        name=corpus.name,
        check=check,
        totals=check.totals,
        kinds=Counter(kind for own in check.recordings for kind in own.faults),
        shown=[(own, _link(root / own.facts.row.file, out)) for own in shown],
        charts=charts,
        phones=check.phones.most_common(),
        unknown=check.unknown.most_common(_MOST_WORDS),
    )


def _histogram(title: str, pairs: Sequence[tuple[float | None, bool]], span: tuple[int, int] | None = None) -> Chart:
    known = np.array([pair for pair in pairs if pair[0] is not None], float).reshape(-1, 2)
    if not len(known):
        return Chart(title, [], [])
    values, flagged = known.T
    low, high = span or (2 * (values.min() // 2), 2 * (values.max() // 2 + 1))
    counts, edges = np.histogram(values, _BARS, (low, high))
    bad = np.histogram(values, edges, weights=flagged)[0]
    bars = [(f"{edges[at]:.3g} to {edges[at + 1]:.3g}", float(counts[at]), float(bad[at])) for at in range(_BARS)]
    return Chart(title, bars, [f"{tick:g}" for tick in np.linspace(low, high, 3)])


def _link(audio: Path, out: Path) -> str:
    with suppress(ValueError, OSError):  # on another drive, or no name that a file could have
        if audio.is_file():
            return quote(os.fsencode(Path(os.path.relpath(audio.resolve(), out.resolve())).as_posix()))
    return ""
