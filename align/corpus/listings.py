"""Finding the audio that a listing's entries name."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from align.alignment import Utterance
from align.audio.sources import PARAMETER_SUFFIXES
from align.corpus.files import File, fold, is_audio, lineage
from align.formats.kaldi import read_kaldi
from align.formats.limits import check_size
from align.formats.manifests import parse_json_manifest, parse_manifest
from align.formats.nist import parse_stm, parse_trn
from align.formats.prompts import parse_id_lines, parse_mlf_entries
from align.formats.utterances import Entry, arrange
from phonesets.errors import LexalignError
from phonesets.files import read_text

_LONGEST_PATH = 4096


def _parse_text(text: str, path: Path) -> Iterator[Entry]:
    lines = [line for line in text[:100_000].split("\n")[:50] if line.strip()]
    tabular = 2 * sum("|" in line or "\t" in line for line in lines) > len(lines)
    return parse_manifest(text, path) if tabular else parse_id_lines(text, path)


PARSERS = {
    **dict.fromkeys((".csv", ".tsv", ".psv"), parse_manifest),
    **dict.fromkeys((".trn", ".dot", ".transcription", ".ref"), parse_trn),
    **dict.fromkeys((".txt", ".data"), _parse_text),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), parse_json_manifest),
    ".stm": parse_stm,
    ".mlf": parse_mlf_entries,
}


class Listed(NamedTuple):
    """All that one listing says about one recording."""

    key: str
    audio: str  # its path; empty if it was not found
    utterances: tuple[Utterance, ...]
    problem: str
    name: str
    sides: tuple[tuple[str, str, str], ...]  # as in `Layout`


class AudioIndex:
    """Audio files by name, for entries that give less than a path, or a path on another machine."""

    def __init__(self, files: Iterable[File]) -> None:
        self.files = files  # walked only if needed

    @cached_property
    def by_ending(self) -> dict[str, list[File]]:
        index: dict[str, list[File]] = {}
        files = list(self.files)
        audio = [file for file in files if is_audio(file.suffix)]
        for file in audio or [file for file in files if file.suffix in PARAMETER_SUFFIXES]:
            parts = fold(file.stem).split("/")
            for first in range(len(parts)):
                index.setdefault("/".join(parts[first:]), []).append(file)
        return index

    @cached_property
    def folders(self) -> set[str]:
        """Those with audio in or under them."""
        direct = {file.folder for files in self.by_ending.values() for file in files}
        return {parent for folder in direct for parent in lineage(folder)}

    def find(self, key: str, near: str = "") -> list[File]:
        """The best matches for a name in a listing that lies in the folder `near`. Speakers often share file names."""
        stem, suffix = os.path.splitext(key := key.replace("\\", "/"))
        parts = fold(stem if is_audio(suffix.lower()) else key).split("/")
        prefix = f"{near}/" if near in self.folders else ""
        found = self.by_ending.get(fold(prefix) + "/".join(parts), [])
        for first in range(0 if found else len(parts)):
            found = [file for file in self.by_ending.get("/".join(parts[first:]), ()) if file.stem.startswith(prefix)]
            if first and first == len(parts) - 1:  # the key names a folder, and the audio is in another
                found = [file for file in found if file.folder == prefix[:-1]]
            if found:
                break
        if len(found) > 1:
            name = _last(key)
            found = [file for file in found if fold(file.stem) == fold(prefix) + "/".join(parts)] or found
            found = [file for file in found if name in (_last(file.relative), _last(file.stem))] or found
        return found


def _last(path: str) -> str:
    return path.rpartition("/")[2]


def read_listing(path: Path, index: AudioIndex, near: str = "") -> list[Listed]:
    """What a listing, or the Kaldi folder of a `wav.scp`, says. `near` is its folder in the index."""
    check_size(path)
    bases = [path.parent]
    if path.name == "wav.scp":
        entries = read_kaldi(path.parent)
        bases += [*path.absolute().parents[1:4], Path()]  # Kaldi's paths start at the recipe
    else:
        entries = PARSERS[path.suffix.lower()](read_text(path), path)
        bases.append(Path())
    groups: dict[tuple[str, str], list[Entry]] = {}
    located: dict[str, tuple[list[str], str]] = {}
    for entry in _one_spelling(entries):
        if entry.key not in located:
            located[entry.key] = _locate(entry.key, bases, index, near)
        paths, _ = located[entry.key]
        for audio in paths or ([] if entry.stray else [""]):
            groups.setdefault((audio or entry.key, entry.name), []).append(entry)
    listed = []
    for (audio, name), group in groups.items():
        paths, fault = located[group[0].key]
        turns = list(dict.fromkeys(utterance for entry in group for utterance in entry.utterances))
        utterances, problem = arrange(turns), _problem(group, fault, path)
        listed.append(
            Listed(group[0].key, audio if paths else "", utterances, problem, name, _sides(group, utterances))
        )
    return listed


def _sides(group: list[Entry], utterances: tuple[Utterance, ...]) -> tuple[tuple[str, str, str], ...]:
    sides = {(own.speaker, own.channel): entry.side for entry in group for own in entry.utterances if own.text}
    tiers = {own.tier: sides.get((own.speaker, own.channel)) for own in utterances}
    return tuple((tier, *side) for tier, side in tiers.items() if side)


def _problem(group: list[Entry], fault: str, listing: Path) -> str:
    """Why one recording's entries cannot be used. `fault` is what went wrong in finding its audio."""
    if bad := next((entry for entry in group if entry.problem), None):
        if not bad.line:  # in a Kaldi folder, the problem starts with its own file and line
            return f"{listing.parent}{os.sep}{bad.problem}"
        return str(LexalignError(bad.problem, listing, bad.line))
    if fault:
        return str(LexalignError(fault, listing, group[0].line or None))
    turns = {turn for entry in group for turn in entry.utterances}
    untimed = [turn for turn in turns if turn.text and not turn.start and turn.end is None]
    if len({turn.channel for turn in untimed}) < len(untimed):
        message = f"{group[0].key} is listed again with other words; keep one, or give their start and end"
        return str(LexalignError(message, listing, group[-1].line or None))
    return ""


def _one_spelling(entries: Iterable[Entry]) -> Iterator[Entry]:
    """`Al` and `AL` are one speaker, named as first written."""
    spellings: dict[str, str] = {}
    for entry in entries:
        if entry.utterances and (speaker := entry.utterances[0].speaker):
            spelling = spellings.setdefault(fold(speaker), speaker)
            entry = entry._replace(utterances=tuple(item._replace(speaker=spelling) for item in entry.utterances))
        yield entry


def _locate(key: str, bases: list[Path], index: AudioIndex, near: str) -> tuple[list[str], str]:
    if len(key) > _LONGEST_PATH:
        return [], f"the audio's name has more than {_LONGEST_PATH} characters"
    if "." in key or "/" in key:
        for base in bases:
            if os.path.isfile(direct := os.path.join(base, key.replace("\\", "/"))):
                return [direct], ""
    found = index.find(key, near) if key else []
    if len({file.stem for file in found}) > 1:
        message = f"{key} could be {found[0].relative} or {found[-1].relative}; name its folder too"
        return [file.path for file in found], message
    return [file.path for file in found], "" if found else f"no audio file was found for {key}"
