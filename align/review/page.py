"""An alignment and its audio as one HTML page that needs nothing else."""

import base64
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from align.alignment import Alignment
from align.audio.samples import Audio, audio_info, from_array, read_blocks
from align.forced.confidence import DOUBTFUL_BELOW
from align.formats.tiers import UNTRANSCRIBED_WORD
from align.review.html import render, shade
from phonesets.errors import LexalignError
from phonesets.files import write_text

RATE = 16000
MAX_HOURS = 4

_PIECE = 20 * RATE  # samples that the browser decodes at a time
_PEAK = 160  # samples to a point of the outline
_LOSSLESS_SECONDS = 600  # a longer recording keeps only...
_BITS = 10  # ...this many bits below each piece's peak
_NOTEBOOK_WORDS = 400


@dataclass(frozen=True)
class Page:
    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), self.html)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 760px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def audio_blocks(
    audio: Audio, rate: float | None, start: float = 0.0, end: float | None = None
) -> Iterable[np.ndarray]:
    if isinstance(audio, str | PathLike):
        return read_blocks(audio, RATE, start=start, end=end)
    return [from_array(audio, rate, RATE)[round(start * RATE) : end and round(end * RATE)]]


def check_length(seconds: float, path: str | PathLike[str] | None = None) -> None:
    if seconds > MAX_HOURS * 3600:
        raise LexalignError(f"a page holds at most {MAX_HOURS} hours, and this lasts {seconds / 3600:.1f}", path)


def alignment_page(
    tiers: Mapping[str, Alignment], audio: Audio, rate: float | None = None, *, title: str = "", scored: bool = True
) -> Page:
    """`tiers` is by speaker. Without `scored`, their confidences mean nothing and are not shown."""
    path = Path(audio) if isinstance(audio, str | PathLike) else None
    blocks = audio_blocks(audio, rate)
    seconds = audio_info(path).duration if path else sum(map(len, blocks)) / RATE
    check_length(seconds, path)
    pieces, peaks = [], []
    for piece in _pieces(blocks):
        peaks.append(np.maximum.reduceat(np.abs(piece), np.arange(0, len(piece), _PEAK)))
        pieces.append(_flac(piece, 16 if seconds <= _LOSSLESS_SECONDS else _BITS))
    outline = np.concatenate(peaks)
    loudest = float(outline.max()) or 1.0
    data = {
        "duration": seconds,
        "rate": RATE,
        "piece": _PIECE,
        "peakStep": _PEAK,
        "loudest": loudest,
        "peaks": base64.b64encode(np.rint(outline / loudest * 255).astype(np.uint8)).decode(),
        "scored": scored,
        "doubtful": DOUBTFUL_BELOW,
        "shades": [f"rgb{shade(step / 100)}" for step in range(101)],
        "speakers": [_speaker(name, own) for name, own in tiers.items()],
    }
    return Page(render("view.html", title=title or (path.name if path else "Alignment"), data=data, pieces=pieces))


def _pieces(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    waiting = np.zeros(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) > _PIECE:
            yield waiting[:_PIECE]
            waiting = waiting[_PIECE:]
    yield waiting


def _flac(samples: np.ndarray, bits: int) -> str:
    """Every browser decodes FLAC, to the very sample; and it spends nothing on low bits that are all zero."""
    step = 1 << max(0, int(np.abs(samples).max() * 32767).bit_length() + 1 - bits)
    whole = (np.rint(samples * (32768 / step)) * step).clip(-32768, 32768 - step).astype(np.int16)
    file = io.BytesIO()
    soundfile.write(file, np.pad(whole, (0, max(0, RATE // 2 - len(whole)))), RATE, format="FLAC")
    return base64.b64encode(file.getvalue()).decode()


def _words(alignment: Alignment) -> list[tuple[str, float, float, float, str]]:
    """(label, start, end, confidence, kind) in order, with what the transcript lacks and what nobody says."""
    rows = [(*word[:4], "word") for word in alignment.words]
    rows += [(UNTRANSCRIBED_WORD, *gap, 0.0, "gap") for gap in alignment.untranscribed]
    rows += [(token.label, token.time, token.time, 0.0, "unspoken") for token in alignment.unspoken]
    return sorted(rows, key=lambda row: row[1:3])


def _speaker(name: str, alignment: Alignment) -> dict[str, Any]:
    return {"name": name, "words": _words(alignment), "phones": [phone[:4] for phone in alignment.phones]}


def notebook_html(alignment: Alignment) -> str:
    """Each word over its phones, with no script, so that it also shows where a notebook is only viewed."""
    words, phones = _words(alignment), {word.start: word.phones for word in alignment.words}
    shown = [(*row, phones[row[1]] if row[4] == "word" else ()) for row in words[:_NOTEBOOK_WORDS]]
    return render("notebook.html", alignment=alignment, words=shown, more=len(words) - len(shown), shade=shade)
