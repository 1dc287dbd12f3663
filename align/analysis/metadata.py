"""The recordings or speakers of a corpus, each with what a table says about it."""

import re
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from align.analysis.evaluation import match_names
from align.corpus.walking import is_audio
from align.labels.tables import guess_separator, parse_rows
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


class Item(NamedTuple):
    name: str  # a recording; or a speaker, in a table with no column of files
    speaker: str
    values: dict[str, str]  # by column
    weight: float = 1.0  # seconds, if every item has them


def column_name(text: str) -> str:
    """One name for `Speaker ID`, `speaker_id` and `talker`."""
    name = re.sub(r"[\W_]+", "_", text.casefold()).strip("_")
    return _NAMES.get(name, name)


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def read_items(source: str | PathLike[str], metadata: str | PathLike[str] | None = None) -> list[Item]:
    """From a table with a column of speakers, or from a corpus; `metadata` adds columns by file or by speaker."""
    source = Path(source)
    if source.is_file() and source.suffix.lower() in (".tsv", ".csv", ".txt", ".tab"):
        rows = [row for row in _read_rows(source, ("speaker",)) if row.get("status") != "failed"]
    else:
        rows = _corpus_rows(source)
    rows = [own for row in rows for own in _each_speaker(row)]
    if metadata:
        rows = _joined(rows, _read_rows(Path(metadata), ("speaker", "file")), Path(metadata))
    seconds = [number(row.get("seconds", "")) for row in rows]
    spellings: dict[str, str] = {}  # Ann and ANN are one speaker
    items = []
    for row, own in zip(rows, [1.0] * len(rows) if None in seconds else seconds, strict=True):
        speaker = spellings.setdefault(word_key(row["speaker"]), row["speaker"])
        items.append(Item(row.get("file") or speaker, speaker, row | {"speaker": speaker}, abs(own or 0.0)))
    return sorted(
        _with_shared_files_joined(items), key=lambda item: (item.name, item.speaker, sorted(item.values.items()))
    )


def _each_speaker(row: dict[str, str]) -> list[dict[str, str]]:
    """A recording of `ann + bob` is shared between them."""
    names, seconds = row["speaker"].split(" + "), number(row.get("seconds", ""))
    if len(names) == 1 or "file" not in row:
        return [row]
    share = {"seconds": f"{seconds / len(names):.3f}"} if seconds else {}
    return [row | share | {"speaker": name} for name in names]


def _read_rows(path: Path, keys: tuple[str, ...]) -> list[dict[str, str]]:
    """The header is the first row that has one of `keys` and another column, so a title may come before it."""
    text = read_text(path)
    try:
        rows = parse_rows(text, guess_separator(text))
    except LexalignError as error:
        raise LexalignError(error.message, path, error.line) from None
    headers = [[column_name(cell) for cell in cells] for _, cells in rows[:20]]
    first = next((at for at, names in enumerate(headers) if set(keys) & set(names)), None)
    if first is None or first == len(rows) - 1:
        raise UsageError(f"expected a table with a column named {' or '.join(keys)}, and some rows", path)
    header, found = headers[first], []
    for line, cells in rows[first + 1 :]:
        row = {
            name: " ".join(cell.split()) if name != "file" else cell
            for name, cell in zip(header, cells, strict=False)
            if name
        }
        if any(cells[len(header) :]):
            raise LexalignError(f"this row has {len(cells)} cells, but the header has {len(header)}", path, line)
        if row.get("status") != "failed" and (
            empty := [key for key in ("speaker", "file") if key in header and not row.get(key)]
        ):
            raise LexalignError(f"this row has no {empty[0]}", path, line)
        if row.get("status") != "failed" and "seconds" in header and number(row.get("seconds", "")) is None:
            raise LexalignError(f"expected seconds, such as 1200.5, found {row.get('seconds', '')[:40]!r}", path, line)
        if "sex" in row:
            row["sex"] = _SEXES.get(row["sex"].casefold(), row["sex"])
        if [column_name(cell) for cell in cells[:2]] != header[:2]:  # tables joined end to end repeat it
            found.append(row)
    return found


def _corpus_rows(corpus: Path) -> list[dict[str, str]]:
    from align.analysis.checking.inspecting import read_labels
    from align.audio.reading import audio_info
    from align.corpus.discovery import find_recordings

    rows = []
    for recording in find_recordings(corpus):
        try:
            seconds, labels = audio_info(recording.audio).duration, read_labels(recording.audio)
        except LexalignError:  # no use in any list
            continue
        speakers = list(dict.fromkeys(own.speaker for own in recording.utterances)) or [recording.audio.parent.name]
        known = {name: value for name, value in labels._asdict().items() if value}
        voices = {"speaker": " + ".join(speakers)}
        own = known | voices if len(speakers) > 1 else voices | known
        rows.append({"file": recording.file, "seconds": f"{seconds:.3f}", **own})
    return rows


def _joined(rows: list[dict[str, str]], table: list[dict[str, str]], path: Path) -> list[dict[str, str]]:
    key = "file" if "file" in table[0] and all("file" in row for row in rows) else "speaker"

    def name(row: dict[str, str]) -> str:
        text = word_key(row.get(key, "").replace("\\", "/"))
        return text.removesuffix(Path(text).suffix) if key == "file" and is_audio(Path(text).suffix) else text

    by_name: dict[str, dict[str, str]] = {}
    for row in table:  # a speaker on several rows keeps what those agree on
        known = by_name.setdefault(name(row), row)
        by_name[name(row)] = {column: value for column, value in known.items() if row.get(column) == value}
    partners = match_names({name(row) for row in rows}, by_name)
    if lacking := [row[key] for row in rows if name(row) not in partners]:
        raise LexalignError(f"no row has the {key} {lacking[0]!r}; {len(set(lacking))} are missing in all", path)
    kept = ("file", "seconds", key)
    return [row | {c: v for c, v in by_name[partners[name(row)]].items() if c not in kept} for row in rows]


def _with_shared_files_joined(items: list[Item]) -> list[Item]:
    """Speakers who share a recording count as one, or that recording would be in two lists."""
    leader: dict[str, str] = {}

    def find(speaker: str) -> str:
        while (above := leader.setdefault(speaker, speaker)) != speaker:
            leader[speaker] = speaker = leader[above]
        return speaker

    first: dict[str, str] = {}
    for item in items:
        one, other = sorted([find(item.speaker), find(first.setdefault(item.name, item.speaker))])
        leader[other] = one
    return [item._replace(speaker=find(item.speaker)) for item in items]
