"""Who spoke: conversations made from two to six readers of speech/test in turns of 2 to 10 s, and real meetings.

`--tune` measures on the speakers whom data/train_speakers.py leaves out instead. AN4's all used one microphone.
"""

import argparse
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import soundfile

from align.applications.segmenting.errors import read_speech, score_speakers, total
from align.applications.segmenting.segmenter import Segmenter
from align.arrays import Floats
from align.formats.tiers import Interval
from benchmarks.corpora import wav_corpus
from benchmarks.measuring import print_table
from data.train_speakers import speakers

RATE = 16000
type Turns = Mapping[str, Sequence[Interval]]


def conversation(folders: Sequence[Path], seconds: float, random: np.random.Generator) -> tuple[Floats, list[Interval]]:
    """Turns are cut from each voice's recordings wherever they fall, even within a word, and follow with no pause."""
    voices = {}
    for folder in folders:
        files = sorted(folder.glob("*.wav"))
        own = np.concatenate([soundfile.read(files[at], dtype="float32")[0] for at in random.permutation(len(files))])
        voices[folder.name] = own * np.float32(0.05 / own.std())
    parts, turns, at = [], list[Interval](), 0
    while at < seconds * RATE:
        others = [
            name
            for name, left in voices.items()
            if len(left) > 2 * RATE and name not in [own.label for own in turns[-1:]]
        ]
        if not others:
            break
        name = list(voices)[len(turns)] if len(turns) < len(voices) else others[random.integers(len(others))]
        part, voices[name] = np.split(voices[name], [int(random.uniform(2, 10) * RATE)])
        parts.append(part)
        turns.append(Interval(name, at / RATE, (at := at + len(part)) / RATE))
    return np.concatenate(parts), turns


def conversations(
    folders: Sequence[Path], counts: Sequence[int], repeats: int
) -> Iterator[tuple[Floats, list[Interval]]]:
    random = np.random.default_rng(0)
    for count in counts:
        for repeat in range(repeats):
            chosen = [folders[at] for at in random.choice(len(folders), count, replace=False).tolist()]
            yield conversation(chosen, (60, 120, 240, 480)[repeat % 4], random)


def row(title: str, reference: Turns, found: Turns, collar: float = 0.0) -> dict[str, object]:
    errors = total(score_speakers(reference, found, collar).values())
    counts = [[len({own.label for own in side[name]}) for side in (reference, found)] for name in found]
    figures = {name: f"{share:.1f}" for name, share in errors.percentages().items()}
    return (
        {"speech": title, "recordings": len(found), "right_N": sum(a == b for a, b in counts)}
        | figures
        | {"wrong_%_of_found": f"{100 * errors.wrong_speaker / (errors.speech - errors.missed):.1f}"}
    )


def made(title: str, folders: Sequence[Path], repeats: int) -> Iterator[dict[str, object]]:
    """The reference's turns include their pauses, so what is missed says little here."""
    reference, found, seconds, taken = {}, {}, 0.0, 0.0
    for at, (samples, turns) in enumerate(conversations(folders, range(2, 7), repeats)):
        began = time.process_time()
        reference[str(at)], found[str(at)] = turns, Segmenter(speakers=True).segment(samples, RATE)
        seconds, taken = seconds + len(samples) / RATE, taken + time.process_time() - began
    print(f"{title}: {seconds / 60:.0f} minutes, at {seconds / taken:.0f} times real time on one core")
    yield row(title, reference, found)
    for count in range(2, 7):
        yield row(
            f"  {count} voices",
            reference,
            {name: own for name, own in found.items() if int(name) // repeats == count - 2},
        )


def meetings(folder: Path) -> Iterator[dict[str, object]]:
    reference = read_speech(folder / "reference" / "turns.rttm", speakers=True)
    found = {path.stem: Segmenter(speakers=True).segment(path) for path in sorted(folder.glob("*.opus"))}
    yield row("meetings", reference, found)
    yield row("meetings, 0.25 s collar", reference, found, 0.25)
    counts = {name: len({own.label for own in reference[name]}) for name in found}
    yield row(
        "meetings, N given", reference, {n: Segmenter(speakers=counts[n]).segment(folder / f"{n}.opus") for n in found}
    )
    yield row("meetings, as one voice", reference, {n: [own._replace(label="") for own in found[n]] for n in found})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with speech/")
    parser.add_argument("work", type=Path, help="a scratch folder; inputs already made there are reused")
    parser.add_argument("--repeats", type=int, default=4, help="conversations for each number of voices")
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    rows: list[dict[str, object]] = []
    for part in ("train", "an4") if arguments.tune else ("test",):
        corpus = wav_corpus(arguments.data, arguments.work, part)
        rows += made(
            part, speakers(corpus, held_out=True) if arguments.tune else sorted(corpus.iterdir()), arguments.repeats
        )
    print_table(
        "In percent of the reference's speech",
        [*rows, *(() if arguments.tune else meetings(arguments.data / "speech" / "meetings"))],
    )


if __name__ == "__main__":
    main()
