"""An alignment and its audio as one HTML page that needs nothing else."""

import base64
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from html import escape
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import phonesets
from align.alignment import Alignment
from align.audio.samples import Audio, audio_info, from_array, read_blocks
from align.features.filterbank import emphasised
from align.forced.confidence import DOUBTFUL_BELOW
from align.formats.tiers import UNTRANSCRIBED_PHONE, UNTRANSCRIBED_WORD, Tiers, split_tier_name, tier_name
from align.review.html import render, shade
from phonesets.detection import closest
from phonesets.errors import LexalignError
from phonesets.files import write_text
from phonesets.outputs import check_output
from phonesets.pauses import is_pause

RATE = 16000
MAX_HOURS = 4

_PIECE = 20 * RATE  # samples that the browser decodes at a time
_PEAK = 160  # samples to a point of the outline
_LOSSLESS_SECONDS = 600  # a longer recording keeps only...
_BITS = 10  # ...this many bits below each piece's peak
_NOTEBOOK_WORDS = 400
_SHADES = [" ".join(map(str, shade(step / 100))) for step in range(101)]


type Item = tuple[str, float, float, float, str]  # label, start, end, confidence, and its kind


class Tier(NamedTuple):
    name: str  # in a TextGrid
    speaker: str
    level: str  # words, phones, or empty for any other
    items: Sequence[Item]


class Place(NamedTuple):
    """Where a page stands among a corpus's. Links are relative."""

    overview: str  # the index
    previous: str
    next: str
    rank: str
    faults: Mapping[str, str]


@dataclass(frozen=True)
class Page:
    html: str = field(repr=False)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        check_output(path, is_page, overwrite=overwrite)
        write_text(Path(path), self.html)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 760px; border: 0"
        return f'<iframe sandbox="allow-scripts allow-downloads" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def is_page(path: Path) -> bool:
    """A recording's page or an index, by its head: lexalign 0.2.0 kept no record of them."""
    with path.open("rb") as file:
        return b"--ink: " in (head := file.read(1000)) and b"default-src 'none'; style-src 'unsafe-inline'" in head


def audio_blocks(
    audio: Audio, rate: float | None, start: float = 0.0, end: float | None = None
) -> Iterable[np.ndarray]:
    if isinstance(audio, str | PathLike):
        return read_blocks(audio, RATE, start=start, end=end)
    return [from_array(audio, rate, RATE)[round(start * RATE) : end and round(end * RATE)]]


def check_length(seconds: float, path: str | PathLike[str] | None = None) -> None:
    if seconds > MAX_HOURS * 3600:
        raise LexalignError(f"a page holds at most {MAX_HOURS} hours, and this lasts {seconds / 3600:.1f}", path)


def alignment_page(speakers: Mapping[str, Alignment], audio: Audio, rate: float | None = None) -> Page:
    return tiers_page(alignment_tiers(speakers), audio, rate)


def tiers_page(
    tiers: Sequence[Tier],
    audio: Audio,
    rate: float | None = None,
    *,
    title: str = "",
    scored: bool = True,
    saved_as: str = "",
    place: Place | None = None,
    text: str = "",
) -> Page:
    """Without `scored`, the confidences mean nothing and are not shown. `text` is shown where there are no tiers."""
    path = Path(audio) if isinstance(audio, str | PathLike) else None
    blocks = audio_blocks(audio, rate)
    seconds = audio_info(path).duration if path else sum(map(len, blocks)) / RATE
    check_length(seconds, path)
    pieces, peaks, slopes = [], [], []
    for piece in _pieces(blocks):
        peaks.append(np.maximum.reduceat(np.abs(piece), np.arange(0, len(piece), _PEAK)))
        slopes.append(np.add.reduceat(emphasised(piece, 0.97, 0) ** 2, np.arange(0, len(piece), _PEAK)))
        pieces.append(_flac(piece, 16 if seconds <= _LOSSLESS_SECONDS else _BITS))
    outline = np.concatenate(peaks)
    loudest, steepest = _high(outline), _high(np.concatenate(slopes)) / _PEAK
    data = {
        "duration": seconds,
        "rate": RATE,
        "piece": _PIECE,
        "peakStep": _PEAK,
        "loudest": loudest,
        "level": round(10 * float(np.log10(steepest)), 1),
        "peaks": base64.b64encode(np.rint(outline.clip(max=loudest) / loudest * 255).astype(np.uint8)).decode(),
        "scored": scored,
        "doubtful": DOUBTFUL_BELOW,
        "shades": _SHADES,
        "tiers": tiers,
        "savedAs": f"{saved_as or (path.stem if path else 'alignment')}.TextGrid",
    }
    title = title or (path.name if path else "Alignment")
    return Page(render("view.html", title=title, data=data, pieces=pieces, place=place, text="" if tiers else text))


def _high(values: np.ndarray) -> float:
    """Nearly the greatest, so that one click does not make all the rest faint."""
    rank = len(values) - 1 - min(len(values) // 500, 20)
    return float(np.partition(values, rank)[rank] or values.max() or 1.0)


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


def _words(alignment: Alignment) -> list[Item]:
    """In order, with what the transcript lacks and what nobody says."""
    odd = {own.span for own in alignment.mismatched}
    rows = [(*word[:4], "mismatched" if word.span in odd else "word") for word in alignment.words]
    rows += [(UNTRANSCRIBED_WORD, *gap, 0.0, "gap") for gap in alignment.untranscribed]
    rows += [(token.label, token.time, token.time, 0.0, "unspoken") for token in alignment.unspoken]
    return sorted(rows, key=lambda row: row[1:3])


def alignment_tiers(speakers: Mapping[str, Alignment]) -> list[Tier]:
    tiers = []
    for speaker, alignment in speakers.items():
        phones = [(*phone[:4], "phone") for phone in alignment.phones]
        phones += [(UNTRANSCRIBED_PHONE, *gap, 0.0, "gap") for gap in alignment.untranscribed]
        for level, items in (("words", _words(alignment)), ("phones", sorted(phones, key=lambda item: item[1]))):
            tiers.append(Tier(tier_name(speaker, level), speaker, level, items))
    return tiers


def label_tiers(labels: Tiers) -> list[Tier]:
    tiers = []
    for name, intervals in labels.items():
        speaker, level = split_tier_name(name)
        kind = "phone" if level == "phones" else "word"
        items = [
            (label, start, end, *((0.0, "gap") if label == UNTRANSCRIBED_WORD else (1.0, kind)))
            for label, start, end in sorted(intervals, key=lambda own: own.start)
            if not is_pause(label, among_words=kind == "word")
        ]
        tiers.append(Tier(name, speaker, level, items))
    return tiers


def in_phone_set(tiers: Sequence[Tier], target: str, *, american: bool = False) -> list[Tier]:
    """Labels that are no phone, such as noises, stay as they are."""
    labels = {item[0] for tier in tiers if tier.level == "phones" for item in tier.items} - {UNTRANSCRIBED_PHONE}
    if not labels:
        return list(tiers)
    if not (source := phonesets.identify(labels) or closest(labels)):
        raise LexalignError(f"the labels' phones are of no known set, so they cannot be shown as {target}")

    @cache
    def written(label: str) -> Sequence[str]:
        with suppress(LexalignError):
            parts = phonesets.relabel(*phonesets.parse([label], source), source, target, american=american)
            return sum(parts, ()) or (label,)
        return (label,)

    def relabelled(items: Sequence[Item]) -> Iterator[Item]:
        for label, start, end, confidence, kind in items:
            cuts = pairwise(np.linspace(start, end, len(written(label)) + 1).round(6).tolist())
            yield from ((own, *times, confidence, kind) for own, times in zip(written(label), cuts, strict=True))

    return [tier._replace(items=[*relabelled(tier.items)]) if tier.level == "phones" else tier for tier in tiers]


def notebook_html(alignment: Alignment) -> str:
    """Each word over its phones, with no script, so that it also shows where a notebook is only viewed."""
    words, phones = _words(alignment), {word.start: word.phones for word in alignment.words}
    shown = [(*row, phones[row[1]] if row[4] in ("word", "mismatched") else ()) for row in words[:_NOTEBOOK_WORDS]]
    return render("notebook.html", alignment=alignment, words=shown, more=len(words) - len(shown), shade=shade)
