"""The recordings or speakers of a corpus, each with what a table says about it."""

import re
from collections import Counter
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from align.audio.samples import audio_info
from align.corpus.discovery import find_recordings
from align.corpus.files import is_audio
from align.corpus.names import match_names
from align.corpus.provenance import read_provenance
from align.corpus.recordings import Recording
from align.formats.tables import guess_separator, parse_rows
from lexicon.entries import word_key
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text

_NAMES = {
    **dict.fromkeys("speaker speaker_id speakerid talker talker_id spk spk_id client_id reader".split(), "speaker"),
    **dict.fromkeys("file filename file_name file_id path audio audio_filepath wav utterance utt_id".split(), "file"),
    **dict.fromkeys(("duration", "duration_s"), "seconds"),
    "gender": "sex",
    "mic": "microphone",
    "driving_condition": "condition",
}
_SEXES = {"male": "m", "man": "m", "female": "f", "woman": "f"}
_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d*)?([eE][-+]?\d{1,2})?")

Row = dict[str, str]  # by column


class Item(NamedTuple):
    name: str  # a recording; or a speaker, in a table with no column of files
    speaker: str
    values: Row
    weight: float = 1.0  # seconds, if every item has them
    inputs: tuple[Path, ...] = ()  # the files that it was read from, which no list may replace


def column_name(text: str) -> str:
    """One name for `Speaker ID`, `speaker_id` and `talker`."""
    name = re.sub(r"[\W_]+", "_", text.casefold()).strip("_")
    return _NAMES.get(name, name)


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def read_items(
    source: str | PathLike[str], metadata: str | PathLike[str] | None = None, *, speaker_folder: int | None = None
) -> list[Item]:
    """From a table with a column of speakers, or from a corpus; `metadata` adds columns by file or by speaker.

    `speaker_folder` says which of the folders in a recording's path is its speaker's, from 1 for the outermost.
    """
    source, inputs = Path(source), tuple(Path(path) for path in (source, metadata) if path)
    if source.is_file() and source.suffix.lower() in (".tsv", ".csv", ".txt", ".tab"):
        rows = [row for row in _read_rows(source, ("speaker",)) if not _has_failed(row)]
    else:
        recordings = find_recordings(source)
        rows = _corpus_rows(recordings)
        inputs += tuple(path for own in recordings for path in (own.audio, own.transcript) if path)
    rows = _joined(rows, Path(metadata) if metadata else None, speaker_folder)
    seconds = [number(row.get("seconds", "")) for row in rows]
    weights = [1.0] * len(rows) if None in seconds else [abs(own or 0.0) for own in seconds]
    spellings: dict[str, str] = {}  # Ann and ANN are one speaker
    items = []
    for row, weight in zip(rows, weights, strict=True):
        speaker = spellings.setdefault(word_key(row["speaker"]), row["speaker"])
        items.append(Item(row.get("file") or speaker, speaker, row | {"speaker": speaker}, weight, inputs))
    items = _with_shared_files_joined(items)
    return sorted(items, key=lambda item: (item.name, item.speaker, sorted(item.values.items())))


def _has_failed(row: Row) -> bool:
    """As a row of our own reports may have."""
    return row.get("status") == "failed"


def _by_speaker(rows: list[Row]) -> list[Row]:
    """A recording of `ann + bob` gets a row for each, with a share of its time."""
    found = []
    for row in rows:
        if "file" in row and len(names := row["speaker"].split(" + ")) > 1:
            seconds = number(row.get("seconds", ""))
            share = {"seconds": f"{seconds / len(names):.3f}"} if seconds else {}
            found += [row | share | {"speaker": name} for name in names]
        else:
            found.append(row)
    return found


def _read_rows(path: Path, keys: tuple[str, ...]) -> list[Row]:
    """The header is the first row that has one of `keys` and another column, so a title may come before it."""
    text = read_text(path)
    rows = parse_rows(text, guess_separator(text), path)
    headers = [[column_name(cell) for cell in cells] for _, cells in rows[:20]]
    first = next((at for at, names in enumerate(headers) if set(keys) & set(names)), None)
    if first is None or first == len(rows) - 1:
        raise UsageError(f"expected a table with a column named {' or '.join(keys)}, and some rows", path)
    header, found = headers[first], []
    for line, cells in rows[first + 1 :]:
        is_header = all(column_name(cell) == name for cell, name in zip(cells, header[:2], strict=False))
        if not is_header:  # tables joined end to end repeat it
            try:
                found.append(_parse_row(header, cells))
            except ValueError as error:
                raise LexalignError(str(error), path, line) from None
    return found


def _parse_row(header: list[str], cells: list[str]) -> Row:
    if any(cells[len(header) :]):
        raise ValueError(f"this row has {len(cells)} cells, but the header has {len(header)}")
    named = zip(header, cells, strict=False)
    row = {name: cell if name == "file" else " ".join(cell.split()) for name, cell in named if name}
    if "sex" in row:
        row["sex"] = _SEXES.get(row["sex"].casefold(), row["sex"])
    if not _has_failed(row):
        for key in ("speaker", "file"):
            if key in header and not row.get(key):
                raise ValueError(f"this row has no {key}")
        if "seconds" in header and number(row.get("seconds", "")) is None:
            raise ValueError(f"expected seconds, such as 1200.5, found {row.get('seconds', '')[:40]!r}")
    return row


def _corpus_rows(recordings: list[Recording]) -> list[Row]:
    rows = []
    for recording in recordings:
        try:
            seconds, provenance = audio_info(recording.audio).duration, read_provenance(recording.audio)
        except LexalignError:  # no use in any list
            continue
        speakers = list(dict.fromkeys(own.speaker for own in recording.utterances))
        folder = recording.file.rpartition("/")[0] or recording.audio.parent.resolve().name
        speaker = " + ".join(speakers) if len(speakers) > 1 else provenance.speaker or next(iter(speakers), folder)
        known = {name: value for name, value in provenance._asdict().items() if value}
        rows.append({"file": recording.file, "seconds": f"{seconds:.3f}", **known, "speaker": speaker})
    return rows


def _joined(rows: list[Row], metadata: Path | None, speaker_folder: int | None) -> list[Row]:
    """A row for each speaker of each recording, with the columns of another table."""
    if not metadata:
        return _with_speakers_of_folders(_by_speaker(rows), speaker_folder)
    table = _read_rows(metadata, ("speaker", "file"))
    if table and "file" in table[0] and all("file" in row for row in rows):  # the table may name the speakers
        return _with_speakers_of_folders(_by_speaker(_with_columns(rows, table, "file", metadata)), speaker_folder)
    rows = _with_speakers_of_folders(_by_speaker(rows), speaker_folder, {_plain_name(row, "speaker") for row in table})
    return _with_columns(rows, table, "speaker", metadata)


def _with_speakers_of_folders(rows: list[Row], level: int | None, known: Collection[str] = ()) -> list[Row]:
    """A recording's own folder stands for its speaker where nothing else does, but it may be only a chapter's."""
    files = [row["file"] for row in rows if row.get("file", "").rpartition("/")[0] == row["speaker"]]
    paths = {file: file.split("/") for file in files}
    if level is None:
        speakers = _folder_speakers(paths, known)
    elif shallow := [file for file, parts in paths.items() if len(parts) <= level]:
        raise UsageError(f"{shallow[0]} lies in fewer than {level} folders")
    else:
        speakers = {file: parts[level - 1] for file, parts in paths.items()}
    return [row | {"speaker": speakers[row["file"]]} if row.get("file") in speakers else row for row in rows]


def _folder_speakers(paths: dict[str, list[str]], known: Collection[str]) -> dict[str, str]:
    """For each file, the outermost folder that is a known speaker, or with whose name the file's own begins."""

    def named(*parts: str) -> str | None:
        *folders, name = map(word_key, parts)
        if "/".join(folders) in known:
            return "/".join(parts[:-1])
        opening = (at for at, own in enumerate(folders) if name.startswith((f"{own}-", f"{own}_")))
        at = next((at for at, own in enumerate(folders) if own in known), next(opening, None))
        return None if at is None else parts[at]

    speakers = {file: speaker for file, parts in paths.items() if (speaker := named(*parts))}
    folders = sorted({tuple(parts[:-1]) for file, parts in paths.items() if file not in speakers})
    above = Counter(folder[:depth] for folder in folders for depth in range(1, len(folder) + 1))
    for folder in folders:
        # Folders that lie together, apart from the rest, may be one speaker's sessions or one accent's speakers.
        if depth := next((at for at in range(1, len(folder)) if 1 < above[folder[:at]] < len(folders)), None):
            raise UsageError(
                f"in {'/'.join(folder)}, the speaker may be {folder[depth - 1]} or {folder[-1]}; "
                f"say which with --speaker-folder {depth} or {len(folder)}"
            )
    return speakers


def _with_columns(rows: list[Row], table: list[Row], key: str, path: Path) -> list[Row]:
    by_name: dict[str, Row] = {}
    for row in table:  # a speaker on several rows keeps what those agree on
        name = _plain_name(row, key)
        by_name[name] = {column: value for column, value in by_name.get(name, row).items() if row.get(column) == value}
    names = [_plain_name(row, key) for row in rows]
    partners = match_names(set(names), by_name)
    if lacking := [row[key] for row, name in zip(rows, names, strict=True) if name not in partners]:
        raise LexalignError(f"no row has the {key} {lacking[0]!r}; {len(set(lacking))} are missing in all", path)
    joined = []
    for row, name in zip(rows, names, strict=True):
        joined.append(dict(row))
        for column, value in by_name[partners[name]].items():
            if column not in ("file", "seconds", key) and (value or column not in row):
                joined[-1][column] = value
    return joined


def _plain_name(row: Row, key: str) -> str:
    text = word_key(row.get(key, "").replace("\\", "/"))
    stem, dot, suffix = text.rpartition(".")
    return stem if key == "file" and is_audio(dot + suffix) else text


def _with_shared_files_joined(items: list[Item]) -> list[Item]:
    """Speakers who share a recording count as one, or that recording would be in two lists."""
    leader: dict[str, str] = {}

    def find(speaker: str) -> str:
        while (above := leader.setdefault(speaker, speaker)) != speaker:
            leader[speaker] = leader[above]  # shorten the way for next time
            speaker = above
        return speaker

    first: dict[str, str] = {}
    for item in items:
        one, other = sorted([find(item.speaker), find(first.setdefault(item.name, item.speaker))])
        leader[other] = one
    return [item._replace(speaker=find(item.speaker)) for item in items]
