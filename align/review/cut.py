"""A dataset of short clips from long recordings."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import soundfile

from align.alignment import Alignment, Phone, Word
from align.audio.samples import read_audio
from align.corpus.discovery import find_recordings
from align.features.settings import grid_of
from align.forced.confidence import recording_confidence
from align.formats.outputs import CORPUS_FORMATS, check_formats, check_options, render_outputs
from align.formats.tables import format_table
from align.formats.tiers import AlignedRecording, OutputOptions
from align.jobs.alignment import Aligned, align_recordings
from align.jobs.loop import Progress
from align.jobs.settings import Settings
from align.review.passages import Limits, Passage, passages
from phonesets.errors import LexalignError, UsageError
from phonesets.outputs import OutputFolder, file_digest, relative_name

METADATA, LEFT_OUT = "metadata.csv", "left-out.tsv"

_LONGEST = 600.0  # seconds; choosing the cuts takes time in proportion to it
_ENTRY = "cut:"  # before a recording's name, in the folder's record


class DatasetClip(NamedTuple):
    """A row of metadata.csv."""

    file_name: str
    text: str
    speaker: str
    duration: float
    confidence: float


class LeftOut(NamedTuple):
    """A row of left-out.tsv."""

    file: str
    start: float
    end: float
    words: int
    reason: str
    text: str


class Dataset(NamedTuple):
    """What one run made."""

    clips: list[DatasetClip]
    left_out: list[LeftOut]
    words: int  # in the clips
    failures: list[LexalignError]


class _Share(NamedTuple):
    """One recording's part of the dataset, as the folder's record keeps it."""

    clips: list[DatasetClip]
    left_out: list[LeftOut]
    words: int
    files: list[str]
    parts: dict[str, dict[str, str]]  # by corpus format, then by clip


class _Cutter(NamedTuple):
    folder: OutputFolder
    limits: Limits
    formats: tuple[str, ...]
    options: OutputOptions


def cut_corpus(
    corpus: str | PathLike[str],
    out: str | PathLike[str],
    *,
    shortest: float = 1.0,
    longest: float = 15.0,
    formats: Iterable[str] = (),
    output: OutputOptions | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Dataset:
    """Write clips of `shortest` to `longest` seconds into `out`, with `metadata.csv` and `left-out.tsv`.

    Each clip's alignment is written in any `formats`. The other `options` are those of `align_corpus`.
    """
    if not 0 <= shortest < longest <= _LONGEST:
        raise UsageError(f"the shortest clip must be shorter than the longest, and that at most {_LONGEST:g} s")
    corpus, out, formats = Path(corpus).absolute(), Path(out).absolute(), check_formats(formats)
    if out.resolve() == corpus.resolve():
        raise UsageError("the clips need a folder of their own, apart from the recordings", out)
    output, settings = check_options(output or OutputOptions(), formats), Settings.of(**options)
    recordings = find_recordings(corpus, exclude=out)
    inputs = [corpus, *settings.files, *(path for own in recordings for path in (own.audio, own.transcript))]
    with OutputFolder(out, inputs=inputs, overwrite=overwrite) as folder:
        # One that an earlier run wrote must not go on naming clips that are gone.
        written = {name for name, own in CORPUS_FORMATS.items() if folder.records.digests.keys() & own.files({})}
        for name in (METADATA, LEFT_OUT, *_corpus_files([], {*formats, *written})):
            folder.check(out / name)
        finish = partial(_cut, _Cutter(folder, Limits(shortest, longest), formats, output))
        made, failures = dict[str, _Share](), []
        tasks = [(own, finish) for own in recordings]
        for recording, share in align_recordings(tasks, settings, jobs=jobs, scheduler=scheduler, progress=progress):
            if isinstance(share, LexalignError):
                failures.append(share)
            else:
                made[str(recording.name)] = share
        earlier = _shares(folder.records.entries)
        _write_tables(folder, [share for _, share in sorted((earlier | made).items())], {*formats, *written})
        for name, share in made.items():
            folder.records.entries[_ENTRY + name] = {"share": share}
            _remove(folder, set(earlier[name].files if name in earlier else ()) - set(share.files))
    shares = [share for _, share in sorted(made.items())]
    clips, left_out = [row for own in shares for row in own.clips], [row for own in shares for row in own.left_out]
    return Dataset(clips, left_out, sum(own.words for own in shares), sorted(failures, key=str))


def _cut(cutter: _Cutter, aligned: Aligned) -> _Share:
    """On the worker, which writes each clip as it goes: a book's would not fit in memory."""
    recording, whole, folder = aligned.recording, aligned.result, cutter.folder
    options = cutter.options._replace(frames=cutter.options.frames or grid_of(aligned.aligner.model.features))
    speakers = whole.speakers or {}
    share, words = _Share([], [], 0, [], {name: {} for name in cutter.formats if name in CORPUS_FORMATS}), 0
    share.left_out.extend(LeftOut(recording.file, 0.0, whole.duration, 0, reason, "") for reason in aligned.omissions)
    for tier, channel, passage in sorted(_passages(whole, cutter.limits), key=lambda own: own[2].start):
        alignment, text = whole.tiers[tier], " ".join(passage.text.split())
        if passage.reason:
            times = round(passage.start, 3), round(passage.end, 3)
            share.left_out.append(LeftOut(recording.file, *times, len(text.split()), passage.reason, text))
            continue
        rate, first = whole.sample_rate, round(passage.start * whole.sample_rate)
        samples = read_audio(recording.audio, rate, start=first / rate, end=passage.end, channel=channel)
        own = _moved(alignment, passage, first / rate, len(samples) / rate)
        name = f"{recording.name}-{round(passage.start * 1000):08d}{'' if channel is None else f'-{channel + 1}'}"
        clip = AlignedRecording(PurePosixPath(name), own.duration, rate, {"": own}, speakers={"": speakers[tier]})
        files = {folder.out / f"{name}.wav": _wav(samples, rate)}
        for path, data in (files | render_outputs(clip, folder.out, cutter.formats, options)).items():
            # A corrected alignment is left as it is, but the table must never name a clip that is not ours.
            (folder.write if path in files else folder.write_or_keep)(path, data)
            share.files.append(relative_name(path, folder.out))
        for format_name, parts in share.parts.items():
            parts[name] = CORPUS_FORMATS[format_name].part(clip, options)
        share.clips.append(DatasetClip(f"{name}.wav", text, speakers[tier], round(own.duration, 3), own.confidence))
        words += len(text.split())
    return share._replace(words=words)


def _passages(whole: AlignedRecording, limits: Limits) -> Iterator[tuple[str, int | None, Passage]]:
    channels = whole.channels or {}
    for tier, alignment in whole.tiers.items():
        channel = channels.get(tier)
        heard = (own for name, own in whole.tiers.items() if name != tier and channels.get(name) in (channel, None))
        others = [word[1:3] for own in heard for word in own.words]
        yield from ((tier, channel, passage) for passage in passages(alignment, others, limits))


def _moved(alignment: Alignment, passage: Passage, start: float, duration: float) -> Alignment:
    """The passage as an alignment of its own."""

    def timed[Item: (Word, Phone)](item: Item, **others: Any) -> Item:
        return item._replace(start=moved(item.start), end=moved(item.end), **others)

    def moved(time: float) -> float:
        return min(max(round(time - start, 5), 0.0), duration)

    def word(own: Word) -> Word:
        phones = (timed(one, states=tuple((state, moved(time)) for state, time in one.states)) for one in own.phones)
        return timed(own, phones=tuple(phones), span=(own.span[0] - passage.span[0], own.span[1] - passage.span[0]))

    result = Alignment(tuple(map(word, passage.words)), duration, accent=alignment.accent, text=passage.text)
    return replace(result, confidence=recording_confidence(result))


def _wav(samples: np.ndarray, rate: int) -> bytes:
    """Scaled here, so that 16-bit samples come out as they went in."""
    file = io.BytesIO()
    soundfile.write(file, np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16), rate, format="WAV")
    return file.getvalue()


def _shares(entries: Mapping[str, Mapping[str, Any]]) -> dict[str, _Share]:
    """Of the recordings that earlier runs cut into the folder."""
    shares = {}
    for name, entry in entries.items():
        with suppress(KeyError, TypeError, ValueError):
            clips, left_out, words, files, parts = entry["share"]
            rows = [DatasetClip(*row) for row in clips], [LeftOut(*row) for row in left_out]
            shares[name.removeprefix(_ENTRY)] = _Share(*rows, words, list(map(str, files)), dict(parts))
    return shares


def _corpus_files(shares: Sequence[_Share], formats: Iterable[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for name in CORPUS_FORMATS.keys() & formats:
        files |= CORPUS_FORMATS[name].files(
            {clip: part for own in shares for clip, part in own.parts.get(name, {}).items()}
        )
    return files


def _write_tables(folder: OutputFolder, shares: Sequence[_Share], formats: Iterable[str]) -> None:
    files = {
        METADATA: format_table(DatasetClip._fields, (row for own in shares for row in own.clips), ","),
        LEFT_OUT: format_table(LeftOut._fields, (row for own in shares for row in own.left_out)),
    }
    for name, text in (files | _corpus_files(shares, formats)).items():
        folder.write(folder.out / name, text)


def _remove(folder: OutputFolder, names: Iterable[str]) -> None:
    """Clips of an earlier run that the table no longer names, if they are still as we wrote them."""
    for name in names:
        path = folder.out / name
        is_ours = file_digest(path) in folder.records.digests.get(name, ()) and not folder.objection(path)
        if is_ours and path.resolve().is_relative_to(folder.out.resolve()):
            path.unlink()
            del folder.records.digests[name]
