"""How lexalign's time, memory and results hold up as its input grows or goes wrong.

    uv run python benchmarks/scaling.py DATA WORK [--suites ...]

Every suite but the last is made from the hour in speech/test, and compared with aligning that hour as it is.

long       the hour as one file with one transcript
longest    that file ten times over
sentences  the hour's clips ten times over
short      10,000 clips of about a second
unknown    every word of four or more letters misspelled
swapped    5% of the transcripts swapped between files of like length
train      `lexalign train` on speech/train
"""

import csv
import difflib
import random
import re
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from itertools import accumulate, cycle, islice
from pathlib import Path

import soundfile
import textgrid

from benchmarks.corpora import argument_parser, duration, made_once, recordings, transcript, wav_corpus
from benchmarks.measuring import JOBS, LEXALIGN, Run, files_aligned, measure, print_machine, print_table

RATE = 16000
TimedWord = tuple[str, float, float]


def read_words(grid: Path, offset: float = 0) -> list[TimedWord]:
    intervals = textgrid.TextGrid.fromFile(str(grid)).getFirst("words") if grid.exists() else []
    return [(i.mark, i.minTime + offset, i.maxTime + offset) for i in intervals if i.mark and i.mark[0] != "<"]


def share_in_place(expected: list[TimedWord], found: list[TimedWord]) -> float:
    """The share of the expected words that are found with both ends within 50 ms."""
    matcher = difflib.SequenceMatcher(None, [w[0] for w in expected], [w[0] for w in found], autojunk=False)
    pairs = [(expected[i + k], found[j + k]) for i, j, size in matcher.get_matching_blocks() for k in range(size)]
    return sum(round(max(abs(a[1] - b[1]), abs(a[2] - b[2])), 6) <= 0.05 for a, b in pairs) / len(expected)


def add_recording(wav: Path, target: Path, text: str) -> None:
    target.parent.mkdir(exist_ok=True)
    target.symlink_to(wav.resolve())
    target.with_suffix(".lab").write_text(text + "\n", encoding="utf-8")


def make_joined(wavs: list[Path], folder: Path) -> None:
    with soundfile.SoundFile(folder / "joined.wav", "w", RATE, 1, "PCM_16") as joined:
        for wav in wavs:
            joined.write(soundfile.read(wav, dtype="int16")[0])
    (folder / "joined.lab").write_text("\n".join(map(transcript, wavs)) + "\n", encoding="utf-8")


def make_tenfold(wavs: list[Path], folder: Path) -> None:
    for copy in range(10):
        for wav in wavs:
            add_recording(wav, folder / f"{wav.parent.name}-{copy}" / wav.name, transcript(wav))


def make_short(words: dict[Path, list[TimedWord]], folder: Path) -> None:
    """A clip from each word to the word end that is nearest to a second later."""
    starts = [(wav, said[first:]) for wav, said in words.items() for first in range(len(said))]
    starts = [(wav, rest) for wav, rest in starts if rest[-1][2] - rest[0][1] > 0.8]
    for number, (wav, rest) in enumerate(islice(cycle(starts), 10_000)):
        start = rest[0][1]
        _, last = min((abs(end - start - 1), index) for index, (*_, end) in enumerate(rest))
        clip = folder / wav.parent.name / f"{number:05}.wav"
        clip.parent.mkdir(exist_ok=True)
        audio, _ = soundfile.read(wav, start=round(start * RATE), stop=round(rest[last][2] * RATE), dtype="int16")
        soundfile.write(clip, audio, RATE)
        clip.with_suffix(".lab").write_text(" ".join(word for word, *_ in rest[: last + 1]), encoding="utf-8")


def make_unknown(wavs: list[Path], folder: Path) -> None:
    """Doubled letters keep a word close to its sound, and out of the dictionary."""
    for wav in wavs:
        text = re.sub(r"\b(\w)(\w{2,})(\w)\b", r"\1\1\2\3\3", transcript(wav))
        add_recording(wav, folder / wav.parent.name / wav.name, text)


def swaps(wavs: list[Path]) -> dict[Path, Path]:
    by_length = sorted(wavs, key=duration)
    pairs = random.Random(0).sample(list(zip(by_length[::2], by_length[1::2], strict=False)), round(len(wavs) / 40))
    return dict(pairs) | {second: first for first, second in pairs}


def make_swapped(wavs: list[Path], folder: Path) -> None:
    partner = swaps(wavs)
    for wav in wavs:
        add_recording(wav, folder / wav.parent.name / wav.name, transcript(partner.get(wav, wav)))


def flagged(wavs: list[Path], out: Path) -> str:
    with (out / "report.tsv").open(encoding="utf-8-sig", newline="") as report:
        doubtful = {
            Path(row["file"]).stem for row in csv.DictReader(report, delimiter="\t") if row["status"] == "doubtful"
        }
    swapped = {wav.stem for wav in swaps(wavs)}
    others, false = len(wavs) - len(swapped), len(doubtful - swapped)
    caught = len(doubtful & swapped)
    return f"doubtful: {caught} of {len(swapped)} swapped, {false} of {others} others ({false / others:.1%})"


def align(options: Namespace, name: str, corpus: Path) -> tuple[Run, Path]:
    out = options.work / "out" / name / "lexalign"
    return measure([*LEXALIGN, "align", corpus, out, "--jobs", JOBS], out, options.timeout), out


def aligning(options: Namespace, suites: list[str]) -> None:
    hour = wav_corpus(options.data, options.work, "test")
    wavs = recordings(hour)
    align(options, "warm-up", hour)  # so that compiling is not counted in the baseline alone
    baseline, out = align(options, "clips", hour)
    if baseline.status != 0:
        raise SystemExit(f"aligning {hour} failed")
    grids = [out / wav.relative_to(hour).with_suffix(".TextGrid") for wav in wavs]
    words = dict(zip(wavs, map(read_words, grids), strict=True))
    *offsets, length = accumulate(map(duration, wavs), initial=0.0)
    expected = [word for grid, offset in zip(grids, offsets, strict=True) for word in read_words(grid, offset)]
    makers: dict[str, Callable[[Path], None]] = {
        "long": partial(make_joined, wavs),
        "longest": partial(make_joined, wavs * 10),
        "sentences": partial(make_tenfold, wavs),
        "short": partial(make_short, words),
        "unknown": partial(make_unknown, wavs),
        "swapped": partial(make_swapped, wavs),
    }

    def row(name: str, corpus: Path, run: Run, out: Path) -> dict[str, str]:
        return {
            "Input": name,
            "Audio": f"{sum(map(duration, recordings(corpus))) / 3600:.2f} h",
            "Files": files_aligned(corpus, out),
            "Time": run.time,
            "Times the clips' time": f"{run.seconds / baseline.seconds:.2f}",
            "Peak memory": run.memory,
            "Times the clips' memory": f"{run.peak / baseline.peak:.2f}",
        }

    rows = [row("clips", hour, baseline, out)]
    for name in suites:
        corpus = made_once(options.work / "scaling" / name, makers[name])
        run, out = align(options, name, corpus)
        rows.append(row(name, corpus, run, out))
        if name in ("long", "longest"):
            found, copies = read_words(out / "joined.TextGrid"), 1 if name == "long" else 10
            hours = [
                [(w, a - t, b - t) for w, a, b in found if t <= a < t + length]
                for t in (length * n for n in range(copies))
            ]
            share = sum(share_in_place(expected, part) for part in hours) / copies
            rows[-1]["Result"] = f"{share:.1%} of words have both ends within 50 ms of the clips'"
        elif name == "swapped" and run.status in (0, 1):
            rows[-1]["Result"] = flagged(wavs, out)
    print_table("Aligning", rows)


def training(options: Namespace) -> None:
    corpus, model = wav_corpus(options.data, options.work, "train"), options.work / "out" / "train" / "trained.model"
    run = measure([*LEXALIGN, "train", corpus, model], model, options.timeout)
    hours = sum(map(duration, recordings(corpus))) / 3600
    print_table("Training", [{"Audio": f"{hours:.1f} h", "Time": run.time, "Peak memory": run.memory}])


def main() -> None:
    parser = argument_parser(__doc__, ["long", "longest", "sentences", "short", "unknown", "swapped", "train"])
    options = parser.parse_args()
    print_machine()
    if suites := [suite for suite in options.suites if suite != "train"]:
        aligning(options, suites)
    if "train" in options.suites:
        training(options)


if __name__ == "__main__":
    main()
