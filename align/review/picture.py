"""An alignment as a matplotlib figure."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from align.alignment import Alignment
from align.audio.samples import Audio
from align.features.filterbank import emphasised, framed, spectra
from align.formats.tiers import UNTRANSCRIBED_WORD
from align.review.html import shade
from align.review.page import RATE, audio_blocks
from phonesets.errors import UsageError

MAX_SECONDS = 60.0

_INK, _LINE = "#1d2733", "#8a96a3"
_WINDOW, _SIZE, _COLUMNS = 96, 256, 2000  # a wide-band spectrogram, which shows formants
_RANGE = 60  # dB
_POINTS = 9  # of the labels


def draw(alignment: Alignment, audio: Audio | None, rate: float | None, start: float, end: float | None) -> Any:
    """Words and phones from `start` to `end`, under the waveform and spectrogram if there is audio."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise UsageError("a picture needs matplotlib: install lexalign with its `plot` extra") from None
    end = min(alignment.duration, start + MAX_SECONDS if end is None else end)
    if not 0 <= start < end <= start + MAX_SECONDS:
        raise UsageError(f"a picture shows up to {MAX_SECONDS:g} s, from within the {alignment.duration:g} s aligned")
    heights = [0.34, 0.34] if audio is None else [0.8, 1.7, 0.34, 0.34]
    width = min(max(3.6 * (end - start), 6), 40)
    figure = Figure((width, sum(heights) + 0.5), layout="constrained")
    figure.set_layout_engine("constrained", hspace=0, h_pad=0.01)
    *above, words, phones = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    if audio is not None:
        _sound(above[0], above[1], np.concatenate(list(audio_blocks(audio, rate, start, end))), start, end)
    gaps = [(UNTRANSCRIBED_WORD, *gap, 0.0) for gap in alignment.untranscribed]
    points = 72 * (width - 0.7) / (end - start)
    _tier(words, "words", [word[:4] for word in alignment.words] + gaps, start, end, points)
    _tier(phones, "phones", [phone[:4] for phone in alignment.phones], start, end, points)
    for axes in figure.axes:
        axes.spines[:].set_color(_LINE)
        axes.tick_params(color=_LINE, labelsize=_POINTS - 1, bottom=axes is phones)
    phones.set_xlim(start, end)
    phones.set_xlabel("seconds", size=_POINTS)
    return figure


def _sound(waveform: Any, spectrogram: Any, samples: np.ndarray, start: float, end: float) -> None:
    hop = len(samples) // _COLUMNS + 1
    firsts = np.arange(0, len(samples), hop)
    low, high = np.minimum.reduceat(samples, firsts), np.maximum.reduceat(samples, firsts)
    waveform.fill_between(start + firsts / RATE, low, high, color="#3573ad", linewidth=0.4)
    waveform.set_yticks([])
    frames = framed(emphasised(samples, 0.97, _WINDOW // 2), _WINDOW, hop) * np.hanning(_WINDOW).astype(np.float32)
    levels = 10 * np.log10(spectra(frames, _SIZE).T + 1e-12)
    extent, top = (start, end, 0, RATE / 2000), max(float(levels.max()), -_RANGE)
    spectrogram.imshow(levels, "Greys", origin="lower", aspect="auto", extent=extent, vmin=top - _RANGE, vmax=top)
    spectrogram.set_yticks([2, 4, 6])
    spectrogram.set_ylabel("kHz", size=_POINTS)


def _tier(
    axes: Any, name: str, items: Iterable[tuple[str, float, float, float]], start: float, end: float, points: float
) -> None:
    """`points` is the width of a second."""
    for label, first, last, confidence in items:
        first, last = max(first, start), min(last, end)
        if first < last:
            axes.axvspan(first, last, facecolor=np.divide(shade(confidence), 255), edgecolor=_LINE, linewidth=0.6)
            size = min(_POINTS, 1.5 * (last - first) * points / max(len(label), 1))
            if size >= _POINTS / 2:
                axes.text(
                    (first + last) / 2, 0.47, label, size=size, c=_INK, ha="center", va="center", parse_math=False
                )
    axes.set_yticks([])
    axes.set_ylabel(name, size=_POINTS, rotation=0, ha="right", va="center")
