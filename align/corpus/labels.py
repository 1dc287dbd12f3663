"""Timed labels from files, and which of them belong to a recording.

A tier holds its labelled intervals: empty ones are left out, `sil` and `h#` are not.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from math import log
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from align.corpus.files import is_audio, walk
from align.corpus.names import match_names
from align.corpus.origins import Origin, Outputs
from align.corpus.recordings import Recording
from align.formats.htk import labels as htk_labels
from align.formats.json_format import FORMAT, parse_json
from align.formats.nist import parse_ctm
from align.formats.textgrid import parse_grid
from align.formats.tiers import Grid, Interval, Tier, Tiers, as_tiers, split_tier_name, tier_name
from align.formats.timit import parse_timit
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text
from phonesets.outputs import relative_name
from phonesets.pauses import is_pause

TIMIT_RATE = 16_000
_RATES = (8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000)
# Between files of one origin that give a recording the same tier, the earliest here wins: it says the most.
_SUFFIXES = (".textgrid", ".phn", ".wrd", ".json", ".lab", ".rec", ".mlf", ".ctm")
_IN_SAMPLES, _LISTINGS = (".phn", ".wrd"), (".mlf", ".ctm")
_COPY = re.compile(r"(.*?) ?\((\d{1,4})\)")  # as a browser names a file that it saves again
_CODEC_SLACK = 0.15  # seconds by which two decoders may differ on a length
_LABELLER_SLACK = 1.0  # seconds at the end that may have been left without a label

type AnyPath = str | PathLike[str]
type OnError = Callable[[LexalignError], object] | None


class Labels(NamedTuple):
    """One recording's."""

    tiers: Tiers
    path: Path  # of the file, or the first of them
    origin: Origin = Origin.FOREIGN
    start: float = 0.0  # above zero if the file is for a part of the recording
    duration: float | None = None  # where the recording or that part ends, if the file states it
    rate: int | None = None  # at which a file's samples were counted
    rate_known: bool = True
    row: tuple[Any, ...] = ()  # of report.tsv, if we aligned it

    @property
    def end(self) -> float:
        return max((own.end for tier in self.tiers.values() for own in tier), default=0.0)

    @property
    def speech_end(self) -> float:
        return max((own.end for tier in self.tiers.values() for own in tier if not is_pause(own.label)), default=0.0)

    def has(self, *kinds: str) -> bool:
        return any(split_tier_name(tier)[1] in kinds for tier in self.tiers)

    def at_rate(self, rate: int) -> Labels:
        """With its samples counted anew."""
        if not (old := self.rate):
            return self
        tiers = {
            name: [Interval(label, round(start * old) / rate, round(end * old) / rate) for label, start, end in tier]
            for name, tier in self.tiers.items()
        }
        return self._replace(tiers=tiers, rate=rate, rate_known=True)


class Matched(NamedTuple):
    labels: dict[int, Labels]  # by the recording's place in the list
    errors: dict[int, LexalignError]  # why a recording's labels cannot be used
    other_errors: list[LexalignError]  # of files that belong to no one recording
    notes: list[str]


def read_labels(path: AnyPath, *, sample_rate: int | None = None) -> Tiers:
    """One recording's tiers. TIMIT's files count samples: at `sample_rate`, or else that of their audio."""
    path = Path(path)
    if path.suffix.lower() in _LISTINGS:
        recordings = _read_listing(path)
        if len(recordings) > 1:
            raise LexalignError(f"it holds {len(recordings)} recordings, where one is expected", path)
        return next(iter(recordings.values()), {})
    labels = _read(path, sample_rate)
    return (labels if labels.rate_known else _counted(labels, _audio_beside(path), Outputs())).tiers


def read_mlf(path: Path) -> dict[str, Tiers]:
    """The tiers of each entry that has times."""
    recordings: dict[str, Tiers] = {}
    for name, line, rows in htk_labels.parse_mlf(read_text(path), path):
        if isinstance(rows, LexalignError):
            raise rows
        if (tiers := htk_labels.rows_to_tiers(rows)) and recordings.setdefault(name, tiers) != tiers:
            raise LexalignError(f"a second, different entry is named {name}", path, line)
    return recordings


def read_ctm(path: Path) -> dict[str, Tiers]:
    """The tiers of each recording. The labels are words, unless the file has a name such as `phones.ctm`."""
    phones = re.search(r"(?<![a-z])phone(me)?s?(?![a-z])", path.stem.lower())
    return parse_ctm(read_text(path), path, "phones" if phones else "words")


def find_labels(source: AnyPath, *, sample_rate: int | None = None, on_error: OnError = None) -> dict[str, Tiers]:
    """The tiers alone of `label_sets`."""
    return {name: own.tiers for name, own in label_sets(source, sample_rate=sample_rate, on_error=on_error).items()}


def label_sets(source: AnyPath, *, sample_rate: int | None = None, on_error: OnError = None) -> dict[str, Labels]:
    """One set of labels for each recording in a folder or a file: the corrected one, and never one that is stale.

    A recording's name is its relative path without a suffix, or its entry's name. Tiers that aligners call `word`,
    `ORT`, `MAU` and so on become `words` and `phones`, behind `SPEAKER - ` if there are several speakers. Transcripts
    are passed over. A bad file raises, or is given to `on_error`.
    """

    def report(error: LexalignError) -> None:
        if on_error is None:
            raise error
        on_error(error)

    source, outputs = Path(source), Outputs()
    files, audio = _label_files(source)
    found, listings, broken = defaultdict[str, list[Labels]](list), [], set()
    for stem, path in files:
        origin = outputs.origin(path)
        if path.suffix.lower() == ".json" and _is_settled(found.get(stem, ()), origin):  # it is slow to read
            continue
        try:
            if path.suffix.lower() in _LISTINGS:
                listings.append((stem, path, origin, _read_listing(path)))
            elif path == source or _is_timed(path):
                labels = _read(path, sample_rate)._replace(origin=origin)
                if origin is not Origin.FOREIGN:
                    labels = labels._replace(row=outputs.row(path))
                found[stem].append(labels if labels.rate_known else _counted(labels, audio.get(stem), outputs))
        except LexalignError as error:
            report(error)
            if origin is Origin.CORRECTED:  # what it corrects must not take its place
                broken.add(stem)
    for stem, path, origin, listed in listings:
        names = _entry_names(stem, listed, found.keys() | broken)
        unchanged = outputs.unchanged_entries(path, listed) if origin is Origin.CORRECTED else ()
        for name, tiers in listed.items():
            found[names[name]].append(Labels(tiers, path, Origin.EARLIER if name in unchanged else origin))
    chosen = {name: _one_set(found[name]) for name in sorted(found.keys() - broken)}
    for name in [name for name, own in chosen.items() if own.origin is Origin.STALE]:
        report(LexalignError("its audio or transcript has changed since it was written", chosen.pop(name).path))
    return chosen


def gold_labels[Key](labels: Mapping[Key, Labels]) -> tuple[dict[Key, Labels], list[str]]:
    """Those to learn from or to measure against, and a note: where people have made some, our own are left out."""
    made = {key: own for key, own in labels.items() if own.origin < Origin.LATEST and own.has("words", "phones")}
    untouched = sum(own.origin >= Origin.LATEST for own in labels.values())
    if not (made and untouched):
        return dict(labels), []
    return made, [f"the {len(made)} corrected recordings are the labels; {untouched} are as lexalign wrote them"]


def labels_for(recordings: Sequence[Recording], source: AnyPath, *, gold: bool = False) -> Matched:
    """The labels of these recordings, at the rate and of the length of their audio. `gold` applies `gold_labels`."""
    source, unread = Path(source), list[LexalignError]()
    found = label_sets(source, on_error=unread.append)
    partners = _partners(recordings, found)
    if source.is_file() and len(recordings) == len(found) == 1:
        partners = {0: next(iter(found))}
    unused = found.keys() - partners.values()
    copies = [(int(match[2]), match[1], name) for name in unused if (match := _COPY.fullmatch(name))]
    newest = {plain: name for _, plain, name in sorted(copies)}
    for at, plain in _partners(recordings, newest).items():
        partners[at] = newest[plain]
        unused -= {name for _, own, name in copies if own == plain}
    labels = {at: found[name] for at, name in partners.items()}
    labels, notes = gold_labels(labels) if gold else (labels, [])
    notes += [f"{len(unused)} label files match no recording, such as {min(unused)}"] if unused else []

    named = {relative_name(Path(error.path or "").with_suffix(""), source) or source.stem: error for error in unread}
    errors = {at: named[name] for at, name in _partners(recordings, named).items() if at not in labels}
    other_errors = [error for error in unread if error not in errors.values()]
    for at in list(labels):
        try:
            labels[at] = _fitted(labels[at], recordings[at].audio)
        except LexalignError as error:
            errors[at] = error
            del labels[at]
    return Matched(labels, errors, other_errors, notes)


def nearest_rate(rate: float) -> int:
    """Of those in common use."""
    return min(_RATES, key=lambda own: abs(log(own / max(rate, 1))))


def _label_files(source: Path) -> tuple[list[tuple[str, Path]], dict[str, Path]]:
    """Each with its recording's name, in the order of their suffixes; and the audio beside those that count samples."""
    if not source.exists():
        raise UsageError("no such file or folder", source)
    if not source.is_dir():
        beside = _audio_beside(source) if source.suffix.lower() in _IN_SAMPLES else None
        return [(source.stem, source)], {source.stem: beside} if beside else {}
    files = list(walk(source))
    chosen = sorted((_SUFFIXES.index(file.suffix), file.stem, file.path) for file in files if file.suffix in _SUFFIXES)
    counted = {file.stem for file in files if file.suffix in _IN_SAMPLES}
    audio = {file.stem: Path(file.path) for file in files if file.stem in counted and is_audio(file.suffix)}
    return [(stem, Path(path)) for _, stem, path in chosen], audio


def _is_settled(found: Sequence[Labels], origin: Origin) -> bool:
    """Whether one more file of that origin could add nothing."""
    return any(own.origin <= origin and own.has("words") and own.has("phones") for own in found)


def _is_timed(path: Path) -> bool:
    """As against a transcript, or some other JSON."""
    if path.suffix.lower() == ".json":
        return FORMAT in read_text(path)[:200]
    return path.suffix.lower() not in (".lab", ".rec") or bool(htk_labels.parse_lab(read_text(path), path))


def _read(path: Path, sample_rate: int | None) -> Labels:
    match suffix := path.suffix.lower():
        case ".textgrid":
            try:
                grid = parse_grid(path.read_bytes(), path)
            except OSError as error:
                raise LexalignError(error.strerror or str(error), path) from None
            return Labels(grid.labelled(), path, start=grid.start, duration=grid.end)
        case ".phn" | ".wrd":
            rate = sample_rate or TIMIT_RATE
            tiers = {"phones" if suffix == ".phn" else "words": _read_timit(path, rate)}
            return Labels(tiers, path, rate=rate, rate_known=bool(sample_rate))
        case ".json":
            recording = parse_json(read_text(path), path)
            return Labels(as_tiers(recording), path, duration=recording.duration)
        case ".lab" | ".rec":
            if (rows := htk_labels.parse_lab(read_text(path), path)) is None:
                raise LexalignError("this is a transcript, with no times", path)
            return Labels(htk_labels.rows_to_tiers(rows), path)
    raise LexalignError(f"not a known kind of label file; expected one of {', '.join(_SUFFIXES)}", path)


def _read_listing(path: Path) -> dict[str, Tiers]:
    return read_mlf(path) if path.suffix.lower() == ".mlf" else read_ctm(path)


def _entry_names(stem: str, listed: Collection[str], known: Collection[str]) -> dict[str, str]:
    """An entry such as `*/a.lab` is the recording that other files call `ann/a`."""
    folder, _, last = stem.rpartition("/")
    if len(listed) == 1 and next(iter(listed)).rpartition("/")[2].replace(" ", "_") == last.replace(" ", "_"):
        return dict.fromkeys(listed, stem)
    beside = {name: own for name in listed if (own := f"{folder}/{name}") in known}
    return {name: name for name in listed} | match_names(listed, known) | beside


def _one_set(found: Sequence[Labels]) -> Labels:
    """Files of the best origin add what tiers they have. Others add none, since their times need not agree."""
    first, *others = sorted(found, key=lambda own: (not own.has("words", "phones"), own.origin))
    tiers = _usual_names(first.tiers)
    for own in others:
        is_pair = own.rate and first.rate and own.origin is not Origin.STALE  # TIMIT's two files are one set
        if is_pair or own.origin == first.origin:
            kinds = {split_tier_name(tier)[1] for tier in tiers} - {""}
            added = _usual_names(own.tiers).items()
            tiers |= {name: tier for name, tier in added if name not in tiers and split_tier_name(name)[1] not in kinds}
    return first._replace(tiers=tiers)


def _partners(recordings: Sequence[Recording], labelled: Collection[str]) -> dict[int, str]:
    """The name of each recording's labels. Where several corpora use one name, the folders above tell them apart."""
    partners: dict[int, str] = {}
    places = [f"{own.audio.parent.as_posix()}/{own.name.name}" for own in recordings] if labelled else []
    for tried in (places, [str(own.name) for own in recordings] if labelled else []):
        matched = match_names([name for name, count in Counter(tried).items() if count == 1], labelled)
        taken = set(partners.values())
        partners |= {at: matched[own] for at, own in enumerate(tried) if own in matched and matched[own] not in taken}
    return partners


def _fitted(labels: Labels, audio: Path) -> Labels:
    if not (info := _rate_and_seconds(audio)):  # whoever reads the audio says what is wrong with it
        return labels
    labels, seconds = labels if labels.rate_known else _at_rate_of(labels, *info), info[1]
    if labels.start and labels.duration:
        grid = Grid(labels.start, labels.duration, [Tier(*own) for own in labels.tiers.items()]).on_audio(seconds)
        labels = labels._replace(tiers=grid.labelled(), start=grid.start, duration=grid.end)
    end = labels.duration or labels.end
    ends_in_pause = end > labels.speech_end
    is_whole = not labels.start and (labels.duration or ends_in_pause)  # as bare words need not be
    slack = _CODEC_SLACK if labels.duration and ends_in_pause else _LABELLER_SLACK
    if end > seconds + _CODEC_SLACK or (is_whole and end < seconds - slack):
        raise LexalignError(f"these labels last {end:.2f} s, but {audio.name} lasts {seconds:.2f} s", labels.path)
    return labels


def _counted(labels: Labels, beside: Path | None, outputs: Outputs) -> Labels:
    """TIMIT's files don't say their rate. It is that of the audio beside them, or of what we aligned."""
    aligned, seconds = outputs.source(labels.path)
    if (info := aligned and _rate_and_seconds(aligned)) and abs(info[1] - (seconds or 0)) < 1e-3:
        return labels.at_rate(info[0])
    if seconds:  # the audio has gone, but our phones cover all of it
        with suppress(LexalignError):
            return labels.at_rate(nearest_rate(_read_timit(labels.path.with_suffix(".phn"), 1)[-1].end / seconds))
    return _at_rate_of(labels, *info) if (info := beside and _rate_and_seconds(beside)) else labels


def _at_rate_of(labels: Labels, rate: int, seconds: float) -> Labels:
    """The audio's own, unless that was resampled from TIMIT's and the labels were not."""
    if rate == TIMIT_RATE:
        return labels.at_rate(rate)
    with suppress(LexalignError, IndexError):  # the phones reach the end of the audio, as the words do not
        phones = labels.path.with_suffix(".PHN" if labels.path.suffix.isupper() else ".phn")
        if abs(_read_timit(phones, TIMIT_RATE)[-1].end - seconds) < min(_CODEC_SLACK, seconds / 20):
            return labels.at_rate(TIMIT_RATE)
    return labels.at_rate(rate)


def _audio_beside(path: Path) -> Path | None:
    beside = (path.with_suffix(case) for s in (".wav", ".sph", ".wv1", ".flac") for case in (s, s.upper()))
    return next(filter(Path.is_file, beside), None)


def _rate_and_seconds(audio: Path) -> tuple[int, float] | None:
    from align.audio.samples import audio_info

    with suppress(LexalignError):
        info = audio_info(audio)
        return info.rate, info.duration
    return None


def _usual_names(tiers: Tiers) -> Tiers:
    parts = {name: split_tier_name(name) for name in tiers}
    speakers = {speaker for speaker, kind in parts.values() if kind}
    renamed: Tiers = {}
    for name, (speaker, kind) in parts.items():
        usual = tier_name(speaker if len(speakers) > 1 else "", kind) if kind else name
        renamed[name if usual in renamed or usual in tiers else usual] = tiers[name]
    return renamed


def _read_timit(path: Path, rate: int) -> list[Interval]:
    return parse_timit(read_text(path), rate, path)
