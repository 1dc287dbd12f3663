"""What `lexalign cut` keeps of an hour of speech, what it leaves out when the text is wrong, and what it costs."""

import random
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from align import align_corpus
from align.corpus.labels import find_labels
from align.review.cut import Dataset, cut_corpus
from benchmarks.corpora import argument_parser, duration, made_once, recordings, transcript, wav_corpus
from benchmarks.measuring import JOBS, LEXALIGN, measure, print_machine, print_table

type Change = Callable[[list[str], list[list[str]], random.Random], list[str]]


def _swapped(count: Callable[[int], int]) -> Change:
    def change(words: list[str], texts: list[list[str]], chance: random.Random) -> list[str]:
        places = chance.sample(range(len(words)), max(1, count(len(words))))
        others = [word for text in chance.sample(texts, 10) for word in text if word not in words]
        return [chance.choice(others) if at in places else word for at, word in enumerate(words)]

    return change


def _without_phrase(words: list[str], _texts: list[list[str]], chance: random.Random) -> list[str]:
    at = chance.randrange(max(1, len(words) - 3))
    return words[:at] + words[at + 3 :] or ["yes"]


def _with_phrase(words: list[str], texts: list[list[str]], chance: random.Random) -> list[str]:
    at = chance.randrange(len(words) + 1)
    return words[:at] + chance.choice(texts)[:3] + words[at:]


CHANGES: dict[str, Change] = {
    "another sentence": lambda words, texts, chance: chance.choice([own for own in texts if own != words]),
    "a third of the words": _swapped(lambda count: count // 3),
    "three words dropped": _without_phrase,
    "three words added": _with_phrase,
    "one word": _swapped(lambda _: 1),
}


def _book(data: Path, work: Path) -> tuple[Path, list[list[str]], np.ndarray]:
    """The test speech as one file; the words of each sentence; and the times between them."""
    files = recordings(wav_corpus(data, work, "test"))

    def join(folder: Path) -> None:
        samples = np.concatenate([soundfile.read(file, dtype="int16")[0] for file in files])
        soundfile.write(folder / "book.wav", samples, 16000)

    audio = made_once(work / "cutting" / "book", join) / "book.wav"
    return audio, [transcript(file).lower().split() for file in files], np.cumsum([0, *map(duration, files)])


def _write_text(audio: Path, texts: list[list[str]]) -> None:
    audio.with_suffix(".txt").write_text(" ".join(" ".join(words).capitalize() + "." for words in texts))


def _cut(audio: Path, texts: list[list[str]]) -> tuple[Dataset, Path]:
    _write_text(audio, texts)
    shutil.rmtree(out := audio.parent.with_name("clips"), ignore_errors=True)
    return cut_corpus(audio, out, formats=["textgrid"], jobs=JOBS), out


def kept(data: Path, work: Path, _timeout: float) -> None:
    audio, texts, _ = _book(data, work)
    dataset, out = _cut(audio, texts)
    shutil.rmtree(again := out.with_name("again"), ignore_errors=True)
    report = align_corpus(out / "metadata.csv", again, jobs=JOBS)
    before, after, faulty = find_labels(out), find_labels(again), 0
    for row in report.rows:
        first, second = (own.get(row.file.removesuffix(".wav"), {}).get("words", []) for own in (before, after))
        if not (row.status == "failed" or row.unspoken or row.untranscribed) and len(first) == len(second):
            # A word is clipped if it reaches an edge of the clip, or has lost a third of its length there.
            edges = (first[0], second[0]), (first[-1], second[-1])
            shorter = any(new.end - new.start < (old.end - old.start) * 2 / 3 for old, new in edges)
            faulty += shorter or second[0].start < 0.005 or second[-1].end > (row.seconds or 0) - 0.005
        else:
            faulty += 1
    seconds = [clip.duration for clip in dataset.clips]
    figures = {
        "words kept": f"{dataset.words / sum(map(len, texts)):.1%}",
        "clips": len(seconds),
        "seconds": f"{min(seconds):.1f} to {max(seconds):.1f}, median {np.median(seconds):.1f}",
        "ending a sentence": f"{np.mean([clip.text.endswith('.') for clip in dataset.clips]):.0%}",
        "faulty when aligned again": f"{faulty} ({faulty / len(seconds):.1%})",
    }
    print_table("The right text", [figures])


def changed(data: Path, work: Path, _timeout: float, kinds: str = "") -> None:
    audio, texts, edges = _book(data, work)
    rows = []
    for seed, (name, change) in enumerate(CHANGES.items()):
        if not re.search(kinds, name):
            continue
        chance = random.Random(seed)
        places = set(chance.sample(range(len(texts)), len(texts) // 10))
        dataset, _ = _cut(audio, [change(own, texts, chance) if at in places else own for at, own in enumerate(texts)])
        starts = np.array([int(clip.file_name[-12:-4]) / 1000 for clip in dataset.clips])
        ends = starts + [clip.duration for clip in dataset.clips]
        # Seconds of each sentence that are in a clip. Up to 0.3 s may be the pause that it shares with the next.
        first: np.ndarray = edges[:-1, None]
        last: np.ndarray = edges[1:, None]
        shared: np.ndarray = np.minimum(ends, last)
        shared -= np.maximum(starts, first)
        covered = shared.clip(0).sum(axis=1)
        left_out, others = sum(covered[at] < 0.3 for at in places), [at for at in range(len(texts)) if at not in places]
        rows.append(
            {
                "changed": name,
                "left out": f"{left_out} of {len(places)} ({left_out / len(places):.0%})",
                "other sentences kept": f"{np.mean(covered[others] >= 0.3):.1%}",
            }
        )
    print_table("A tenth of the sentences changed", rows)


def speed(data: Path, work: Path, timeout: float) -> None:
    print_machine()
    audio, texts, _ = _book(data, work)
    _write_text(audio, texts)
    out = audio.parent.with_name("timed")
    align, cut = (measure([*LEXALIGN, command, audio, out], out, timeout) for command in ("align", "cut"))
    print_table("Time", [{"align": align.time, "cut": cut.time, "ratio": f"{cut.seconds / align.seconds:.2f}"}])


if __name__ == "__main__":
    suites: dict[str, Callable[[Path, Path, float], None]] = {"kept": kept, "changed": changed, "speed": speed}
    arguments = argument_parser(__doc__, suites).parse_args()
    for suite in arguments.suites:
        suites[suite](arguments.data, arguments.work, arguments.timeout)
