"""The recordings of a corpus, each with its transcript or the reason why it has none."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from align.corpus.channels import assign_channels
from align.corpus.ledger import FOLDER, written_files
from align.corpus.matching import PARSERS, AudioIndex, Listed, read_listing, same_words
from align.corpus.pairing import pair_files
from align.corpus.recordings import Recording, Utterance
from align.corpus.transcripts.sidecars import SUFFIXES, Rank, Transcript, read_transcript
from align.corpus.walking import PARAMETER_SUFFIXES, File, is_audio, lineage, walk
from phonesets.errors import LexalignError, UsageError

_ANONYMOUS = re.compile(r"(speaker|spkr?|talker|participant|voice)[ _-]?([a-z]|\d\d?)?|[a-z]|s?\d|left|right", re.I)

Found = tuple[Path, Transcript | LexalignError]


def find_recordings(corpus: str | os.PathLike[str], *, exclude: Path | None = None) -> list[Recording]:
    """The recordings of a folder, an audio file, a manifest or other listing, or a Kaldi folder, sorted by name.

    One that cannot be aligned has its `problem` set. `exclude` is a folder to pass over.
    """
    corpus = Path(corpus)
    if not corpus.exists():
        raise UsageError("no such file or folder", corpus)
    try:
        if corpus.is_dir() and (corpus / "wav.scp").exists() and (corpus / "text").exists():
            recordings = _from_listing(corpus / "wav.scp", exclude)
        elif corpus.is_dir():
            recordings = _from_folder(corpus, exclude)
        elif corpus.suffix.lower() in PARSERS or corpus.name == "wav.scp":
            recordings = _from_listing(corpus, exclude)
        elif corpus.suffix.lower() in SUFFIXES:
            raise UsageError("this is a transcript; name its audio file, or the folder that holds both", corpus)
        else:
            recordings = _from_folder(corpus.parent, None, only=corpus.name)
    except LexalignError as error:
        raise UsageError(error.message, error.path, error.line) from None
    if not recordings:
        raise UsageError("no audio files were found" if corpus.is_dir() else "it lists no recordings", corpus)
    return sorted(_with_own_names(recordings), key=lambda recording: str(recording.name))


def _from_folder(root: Path, exclude: Path | None, only: str = "") -> list[Recording]:
    recordings: list[Recording] = []

    def unlisted(relative: str, error: LexalignError) -> None:
        recordings.append(Recording(PurePosixPath(relative), relative, root / relative, problem=str(error)))

    files = _without_outputs(root, list(walk(root, exclude=exclude, deep=not only, on_error=unlisted)))
    audio = [file for file in files if is_audio(file.suffix) and file.relative != only]
    audio = audio or [file for file in files if file.suffix in PARAMETER_SUFFIXES and file.relative != only]
    if only:
        stem, suffix = os.path.splitext(only)  # noqa: PTH122
        audio.append(File(str(root / only), only, stem, suffix.lower()))
    sidecars, orphans = pair_files(audio, [file for file in files if file.suffix in SUFFIXES])
    wanted = audio[-1:] if only else audio
    found = {file.path: [_read(Path(sidecar.path)) for sidecar in sidecars.get(file.path, ())] for file in wanted}
    hint = ""
    if lacking := {path for path, transcripts in found.items() if not _has_transcript(transcripts)}:
        listings = [
            file
            for file in files
            if (file.suffix in PARSERS and (file.suffix != ".txt" or file in orphans))
            or file.relative.rpartition("/")[2] == "wav.scp"
        ]
        missing, hint = _add_listed(listings, AudioIndex(audio), found, lacking)
        recordings += [] if only else missing
        hint = hint if 2 * sum(map(bool, found.values())) <= len(found) else ""  # it is some other table
    home = root.resolve().name
    recordings += [
        _recording(file.stem, file.relative, Path(file.path), found[file.path], file.folder or home, hint)
        for file in wanted
    ]
    return recordings if only or not audio else recordings + list(_without_audio(orphans, sidecars))


def _without_outputs(root: Path, files: list[File]) -> list[File]:
    """Leave out what earlier runs wrote, in any folder of the corpus."""
    folders = {"", *(parent for folder in {file.folder for file in files} for parent in lineage(folder))}
    written = {
        f"{folder}/{name}" if folder else name
        for folder in folders
        if os.path.isdir(f"{root}/{folder}/{FOLDER}")  # noqa: PTH112
        for name in written_files(root / folder)
    }
    return [file for file in files if file.relative not in written] if written else files


def _read(path: Path) -> Found:
    try:
        return path, read_transcript(path)
    except LexalignError as error:
        return path, error


def _has_transcript(found: list[Found]) -> bool:
    return any(isinstance(transcript, LexalignError) or transcript.rank == Rank.TRANSCRIPT for _, transcript in found)


def _add_listed(
    listings: list[File], index: AudioIndex, found: dict[str, list[Found]], lacking: set[str]
) -> tuple[list[Recording], str]:
    """Add what listings say about the audio in `lacking`. Returns entries with no audio, and a listing's fault."""
    normal = {os.path.abspath(path): path for path in lacking}  # noqa: PTH100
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
            if item.audio and (audio := normal.get(os.path.abspath(item.audio))):  # noqa: PTH100
                used = True
                rank = Rank.ALIGNMENT if file.suffix == ".mlf" else Rank.TRANSCRIPT
                found[audio].append(
                    (path, LexalignError(item.problem) if item.problem else Transcript(item.utterances, rank))
                )
        # Where most of the audio is absent, the folder is a sample of a larger corpus and nothing is amiss.
        if used and 2 * sum(not item.audio for item in listed) <= len(listed):
            missing.update((item.key, _lost(item, path)) for item in listed if not item.audio)
    return list(missing.values()), hint


def _lost(item: Listed, listing: Path) -> Recording:
    key = item.key.replace("\\", "/")
    stem, suffix = os.path.splitext(key)  # noqa: PTH122
    name = _inside(item.name or (stem if is_audio(suffix.lower()) else key))
    return Recording(name, item.key, listing.parent / key, (), listing, item.problem)


def _recording(name: str, file: str, audio: Path, found: list[Found], speaker: str, hint: str = "") -> Recording:
    def result(utterances: tuple[Utterance, ...], path: Path | None, problem: str = "") -> Recording:
        return Recording(PurePosixPath(name), file, audio, utterances, path, problem)

    if not found:
        wanted = f"no transcript: expected {audio.stem}.lab, .txt or .TextGrid beside it"
        return result((), None, f"{wanted} ({hint})" if hint else wanted)
    usable = [(path, item) for path, item in found if isinstance(item, Transcript) and item.utterances]
    best = min((item.rank for _, item in usable), default=None)
    for path, item in found:
        if isinstance(item, LexalignError) and (best != Rank.TRANSCRIPT or path.suffix.lower() in (".lab", ".txt")):
            return result((), path, str(item))
    if not usable:
        return result((), found[0][0], f"the transcript is empty: {found[0][0].name}")
    usable = [(path, item) for path, item in usable if item.rank == best]
    path, transcript = usable[0]
    if len(usable) > 1 and not same_words(item.utterances for _, item in usable):
        names = " and ".join(path.name for path, _ in usable)
        return result((), path, f"the transcripts {names} have different words; keep only the right one")
    utterances = assign_channels(audio, transcript.utterances, transcript.tiers)
    if path.suffix.lower() in SUFFIXES:  # one file's `Speaker 1` is not another's
        utterances = tuple(
            item._replace(speaker=f"{name}/{item.speaker}") if _ANONYMOUS.fullmatch(item.speaker) else item
            for item in utterances
        )
    return result(tuple(item if item.speaker else item._replace(speaker=speaker) for item in utterances), path)


def _without_audio(orphans: dict[File, None], sidecars: dict[str, list[File]]) -> Iterator[Recording]:
    """Transcripts whose audio has clearly gone missing, as against notes, listings and alignments."""

    def pattern(file: File) -> tuple[str, str, str]:
        return file.folder, re.sub(r"\d+", "0", file.stem), file.suffix

    paired = {pattern(file) for files in sidecars.values() for file in files} if orphans else set()
    folders = {(folder, suffix) for folder, _, suffix in paired}
    for file in orphans:
        alike = pattern(file) in paired or (file.suffix != ".txt" and (file.folder, file.suffix) in folders)
        if alike or file.suffix == ".lab":
            path, transcript = _read(Path(file.path))
            if not (isinstance(transcript, Transcript) and transcript.rank == Rank.ALIGNMENT):
                problem = "no audio file has this transcript's name"
                yield Recording(PurePosixPath(file.stem), file.relative, path.with_suffix(".wav"), (), path, problem)


def _from_listing(path: Path, exclude: Path | None) -> list[Recording]:
    index = AudioIndex(walk(path.parent, exclude=exclude, on_error=lambda *_: None))
    listed = read_listing(path, index)
    root = os.path.abspath(path.parent)  # noqa: PTH100
    places = {item.audio: Path(os.path.abspath(item.audio)) for item in listed if item.audio}  # noqa: PTH100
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
        name = str(_inside(item.name or file.removesuffix(place.suffix)))
        found = LexalignError(item.problem) if item.problem else Transcript(item.utterances)
        speaker = file.rpartition("/")[0] or place.parent.name
        recordings.append(_recording(name, file, Path(item.audio), [(transcript, found)], speaker))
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
