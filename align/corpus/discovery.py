"""The recordings of a corpus, each with its transcript or the reason why it has none."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from align.audio.sources import PARAMETER_SUFFIXES
from align.corpus.files import File, is_audio, lineage, walk
from align.corpus.listings import PARSERS, AudioIndex, Listed, read_listing
from align.corpus.recordings import Recording
from align.corpus.sidecars import pair_files
from align.corpus.transcripts import (
    LAST_SUFFIXES,
    SUFFIXES,
    Candidate,
    Rank,
    Transcript,
    make_recording,
    needs_no_listing,
    read_candidate,
)
from align.formats.tiers import Layout
from phonesets import journal
from phonesets.errors import LexalignError, UsageError, as_usage_error


def find_recordings(corpus: str | os.PathLike[str], *, exclude: Path | None = None) -> list[Recording]:
    """The recordings of a folder, an audio file, a manifest or other listing, or a Kaldi folder, sorted by name.

    One that cannot be aligned has its `problem` set. `exclude` is a folder to pass over.
    """
    corpus = Path(corpus)
    if not corpus.exists():
        raise UsageError("no such file or folder", corpus)
    with as_usage_error():
        if corpus.is_dir() and (corpus / "wav.scp").exists() and (corpus / "text").exists():
            recordings = _from_listing(corpus / "wav.scp", exclude)
        elif corpus.is_dir():
            recordings = _from_folder(corpus, exclude)
        elif corpus.suffix.lower() in PARSERS or corpus.name == "wav.scp":
            recordings = _from_listing(corpus, exclude)
        elif corpus.suffix.lower() in (*SUFFIXES, *LAST_SUFFIXES):
            raise UsageError("this is a transcript; name its audio file, or the folder that holds both", corpus)
        else:
            recordings = _from_folder(corpus.parent, None, only=corpus.name)
    if not recordings:
        raise UsageError("no audio files were found" if corpus.is_dir() else "it lists no recordings", corpus)
    return sorted(_with_own_names(recordings), key=lambda recording: str(recording.name))


def _from_folder(root: Path, exclude: Path | None, only: str = "") -> list[Recording]:
    """`only` is the name of one audio file. The others in its folder then serve just to claim their transcripts."""
    recordings: list[Recording] = []

    def unlisted(relative: str, error: LexalignError) -> None:
        recordings.append(Recording(PurePosixPath(relative), relative, root / relative, problem=str(error)))

    files = _without_outputs(root, list(walk(root, exclude=exclude, deep=not only, pipes=True, on_error=unlisted)))
    audio = [file for file in files if is_audio(file.suffix) and file.relative != only]
    audio = audio or [file for file in files if file.suffix in PARAMETER_SUFFIXES and file.relative != only]
    if only:
        stem, suffix = os.path.splitext(only)
        audio.append(File(str(root / only), only, stem, suffix.lower()))
    sidecars, orphans = pair_files(audio, files, SUFFIXES)
    wanted = audio[-1:] if only else audio
    found = {file.path: _candidates(file, sidecars) for file in wanted}
    hint = ""
    if lacking := {path for path, candidates in found.items() if not needs_no_listing(candidates)}:
        listings = [file for file in files if _may_be_listing(file, file in orphans)]
        missing, hint = _add_listed(listings, AudioIndex(audio), found, lacking)
        recordings += [] if only else missing
        if 2 * sum(map(bool, found.values())) > len(found):  # most have transcripts, so it is some other table
            hint = ""
        if bare := [file for file in wanted if not found[file.path]]:
            others, _ = pair_files(audio, files, LAST_SUFFIXES)
            found |= {file.path: _first_readable(_candidates(file, others)) for file in bare}
    home = root.resolve().name
    for file in wanted:
        name, speaker = PurePosixPath(file.stem), file.folder or home
        recordings.append(make_recording(name, file.relative, Path(file.path), found[file.path], speaker, hint))
    if audio and not only:
        recordings += _without_audio(orphans, sidecars)
    return recordings


def _candidates(audio: File, sidecars: dict[str, list[File]]) -> list[Candidate]:
    return [read_candidate(Path(own.path), Path(audio.path)) for own in sidecars.get(audio.path, ())]


def _first_readable(candidates: list[Candidate]) -> list[Candidate]:
    readable: list[Candidate] = [
        (path, found) for path, found in candidates if isinstance(found, Transcript) and found.utterances
    ]
    return (readable or [(path, found) for path, found in candidates if isinstance(found, LexalignError)])[:1]


def _may_be_listing(file: File, is_orphan: bool) -> bool:
    if file.suffix == ".txt":
        return is_orphan
    return file.suffix in PARSERS or file.relative.rpartition("/")[2] == "wav.scp"


def _without_outputs(root: Path, files: list[File]) -> list[File]:
    """Leave out what earlier runs wrote, in any folder of the corpus, unless they wrote the corpus itself."""
    folders = {"", *(parent for folder in {file.folder for file in files} for parent in lineage(folder))}
    recorded = {
        folder: {f"{folder}/{name}" if folder else name for name in journal.read(root / folder).digests}
        for folder in folders
        if os.path.isdir(f"{root}/{folder}/{journal.FOLDER}")
    }
    if not (written := set[str]().union(*recorded.values())):
        return files
    clips = {file.stem for file in files if is_audio(file.suffix) and file.relative in recorded.get("", ())}

    def is_input(file: File) -> bool:
        of_clip = file.stem in clips and (is_audio(file.suffix) or file.suffix in (".lab", ".txt"))
        return of_clip or file.relative == "metadata.csv" or file.suffix in PARAMETER_SUFFIXES

    return [file for file in files if file.relative not in written or is_input(file)]


def _add_listed(
    listings: list[File], index: AudioIndex, found: dict[str, list[Candidate]], lacking: set[str]
) -> tuple[list[Recording], str]:
    """Add what listings say about the audio in `lacking`. Returns entries with no audio, and a listing's fault."""
    normal = {os.path.abspath(path): path for path in lacking}
    missing: dict[str, Recording] = {}
    hint = ""
    for file in listings:
        path = Path(file.path)
        try:
            listed = read_listing(path, index, file.folder)
        except LexalignError as error:
            hint = hint or ("" if file.suffix in (".txt", ".data") else str(error))
            continue
        used = False
        for item in listed:
            if item.audio and (audio := normal.get(os.path.abspath(item.audio))):
                used = True
                rank = Rank.ALIGNMENT if file.suffix == ".mlf" else Rank.TRANSCRIPT
                found[audio].append(_candidate(item, path, rank))
        # Where most of the audio is absent, the folder is a sample of a larger corpus and nothing is amiss.
        if used and 2 * sum(not item.audio for item in listed) <= len(listed):
            missing.update((item.key, _lost(item, path)) for item in listed if not item.audio)
    return list(missing.values()), hint


def _lost(item: Listed, listing: Path) -> Recording:
    key = item.key.replace("\\", "/")
    stem, suffix = os.path.splitext(key)
    name = _inside(item.name or (stem if is_audio(suffix.lower()) else key))
    return Recording(name, item.key, listing.parent / key, (), listing, item.problem)


def _candidate(item: Listed, listing: Path, rank: Rank = Rank.TRANSCRIPT) -> Candidate:
    if item.problem:
        return listing, LexalignError(item.problem)
    return listing, Transcript(item.utterances, rank, layout=Layout(sides=item.sides), listed=True)


def _without_audio(orphans: dict[File, None], sidecars: dict[str, list[File]]) -> Iterator[Recording]:
    """Transcripts whose audio has clearly gone missing, as against notes, listings and alignments."""

    def pattern(file: File) -> tuple[str, str, str]:
        return file.folder, re.sub(r"\d+", "0", file.stem), file.suffix

    paired = {pattern(file) for files in sidecars.values() for file in files} if orphans else set()
    folders = {(folder, suffix) for folder, _, suffix in paired}
    for file in orphans:
        alike = pattern(file) in paired or (file.suffix != ".txt" and (file.folder, file.suffix) in folders)
        if alike or file.suffix == ".lab":
            path, transcript = read_candidate(Path(file.path))
            if not (isinstance(transcript, Transcript) and transcript.rank == Rank.ALIGNMENT):
                problem = "no audio file has this transcript's name"
                yield Recording(PurePosixPath(file.stem), file.relative, path.with_suffix(".wav"), (), path, problem)


def _from_listing(path: Path, exclude: Path | None) -> list[Recording]:
    index = AudioIndex(walk(path.parent, exclude=exclude, on_error=lambda *_: None))
    listed = read_listing(path, index)
    root = os.path.abspath(path.parent)
    places = {item.audio: Path(os.path.abspath(item.audio)) for item in listed if item.audio}
    folders = {place.parent for place in places.values()}
    if not all(folder.is_relative_to(root) for folder in folders) and len({folder.anchor for folder in folders}) == 1:
        root = os.path.commonpath(folders)
    transcript = path.with_name("text") if path.name == "wav.scp" else path
    recordings = []
    for item in listed:
        if not item.audio:
            recordings.append(_lost(item, transcript))
            continue
        place = places[item.audio]
        file = place.as_posix().removeprefix(Path(root).as_posix().rstrip("/") + "/")
        name = _inside(item.name or file.removesuffix(place.suffix))
        speaker = file.rpartition("/")[0] or place.parent.name
        recordings.append(make_recording(name, file, Path(item.audio), [_candidate(item, transcript)], speaker))
    return recordings


def _inside(name: str) -> PurePosixPath:
    """A name that stays inside the output folder on any system."""
    parts = [part for part in re.sub(r"[:\0]", "_", name).replace("\\", "/").split("/") if part.strip(". ")]
    return PurePosixPath(*(part.lstrip(".") for part in parts or ["unnamed"]))


def _with_own_names(recordings: list[Recording]) -> list[Recording]:
    """Recordings that would share their outputs keep their audio's suffix: `a.wav.TextGrid` and `a.mp3.TextGrid`."""
    counts = Counter(str(recording.name) for recording in recordings)
    taken = {name for name, count in counts.items() if count == 1}
    for at, recording in enumerate(recordings):
        if counts[str(recording.name)] > 1:
            name = f"{recording.name}{recording.audio.suffix}"
            while name in taken:
                name += "_"
            taken.add(name)
            recordings[at] = recording._replace(name=PurePosixPath(name))
    return recordings
