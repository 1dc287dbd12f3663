"""Which transcript files are named like which audio files."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from align.corpus.files import File, fold


def _without_tag(stem: str) -> str:
    return re.sub(r"\.[A-Za-z][-\w]*$", "", stem)


def _ending(depth: int, barred: set[str], file: File) -> Hashable:
    return None if file.folder in barred else tuple(fold(file.stem).split("/")[-depth:])


def pair_files(
    audio: list[File], files: list[File], suffixes: Sequence[str]
) -> tuple[dict[str, list[File]], dict[File, None]]:
    """The transcripts of each audio file, by its path, and the transcripts that are named like no audio."""
    sidecars: dict[str, list[File]] = {}
    texts = [file for file in files if file.suffix in suffixes]
    orphans = dict.fromkeys(sorted(texts, key=lambda file: suffixes.index(file.suffix)))

    def match(audio_key: Callable[[File], Hashable], text_key: Callable[[File], Hashable]) -> None:
        """Pair what is still unpaired, where a key stands for one name on each side."""
        groups: dict[Hashable, tuple[list[File], list[File]]] = {}
        for text in orphans:
            groups.setdefault(text_key(text), ([], []))[1].append(text)
        for file in audio if groups else ():
            if group := groups.get(audio_key(file)):
                group[0].append(file)
        for own, named in groups.values():
            if len({file.stem for file in own}) == 1 == len({text.folder for text in named}):
                for file in own:
                    # LibriTTS has `.original` beside `.normalized`, which is what was said.
                    sidecars.setdefault(file.path, [t for t in named if not t.stem.endswith(".original")] or named)
                for text in named:
                    del orphans[text]

    stems = {file.stem for file in audio}
    match(lambda file: file.relative, lambda text: None if text.stem in stems else text.stem)  # a.wav.txt
    match(lambda file: file.stem, lambda text: text.stem)
    match(lambda file: fold(file.stem), lambda text: fold(text.stem))
    match(lambda file: fold(file.stem), lambda text: fold(_without_tag(text.stem)))  # talk.en.vtt
    # In a tree of their own, as in VCTK. One among other audio has lost its own, whatever another folder holds.
    with_audio = {file.folder for file in audio} if orphans else set()
    for depth in (3, 2, 1):
        match(partial(_ending, depth, set()), partial(_ending, depth, with_audio))
    return sidecars, orphans
