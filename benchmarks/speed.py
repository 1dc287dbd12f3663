"""This lexalign beside another, such as the last release, in turns.

    uv run python benchmarks/speed.py DATA WORK --other PATH/TO/lexalign [--runs N] [--suites ...]

hours   the 11 h of speech/train
hour    the hour of speech/test, as 16 kHz WAV; also flac, opus and stereo (44.1 kHz WAV)
joined  that hour as one file
clip    one clip of 3 s, beside a bare import of JAX
"""

import shutil
import statistics
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.corpora import argument_parser, made_once, recordings, wav_corpus
from benchmarks.measuring import JOBS, Run, measure, print_machine, print_table
from benchmarks.scaling import make_joined

CLIP = Path(__file__).resolve().parents[1] / "data" / "example" / "reader" / "austen-0880.wav"
IMPORT = [sys.executable, "-c", "import gc, os; gc.disable(); import jax; os._exit(0)"]


def converted(hour: Path, suite: str, folder: Path) -> None:
    for wav in recordings(hour):
        (samples, rate), target = soundfile.read(wav), folder / wav.relative_to(hour)
        target.parent.mkdir(exist_ok=True)
        if suite == "stereo":
            soundfile.write(target, np.outer(soxr.resample(samples, rate, 44100), (0.9, 0.7)), 44100)
        else:
            soundfile.write(target.with_suffix(".flac"), samples, rate)
        shutil.copyfile(wav.with_suffix(".lab"), target.with_suffix(".lab"))


def corpus_for(suite: str, options: Namespace) -> Path:
    hour, folder = wav_corpus(options.data, options.work, "test"), options.work / "speed" / suite
    match suite:
        case "hours":
            return wav_corpus(options.data, options.work, "train")
        case "flac" | "stereo":
            return made_once(folder, partial(converted, hour, suite))
        case "joined":
            return made_once(folder, partial(make_joined, recordings(hour)))
    return {"hour": hour, "opus": options.data / "speech" / "test", "clip": CLIP}[suite]


def compare(suite: str, options: Namespace) -> dict[str, str]:
    corpus, out = corpus_for(suite, options), options.work / "out" / "speed"
    programs = {"This": Path(sys.executable).with_name("lexalign"), "Other": options.other}
    commands = {name: [program, "align", corpus, out, "--jobs", JOBS] for name, program in programs.items()}
    commands |= {"Importing JAX": [*IMPORT]} if suite == "clip" else {}
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(1 + options.runs * (3 if suite == "clip" else 1)):
        for name, command in commands.items():
            runs[name].append(measure(command, out, options.timeout))
    if any(run.status for own in runs.values() for run in own):
        raise SystemExit(f"aligning {corpus} failed")
    # The first turn fills the caches.
    seconds = {name: statistics.median(run.seconds for run in own[1:]) for name, own in runs.items()}
    row = {"Input": suite} | {name: f"{own:.2f} s" for name, own in seconds.items()}
    peak = max(runs["This"][1:], key=lambda run: run.peak)
    return row | {"Times as fast": f"{seconds['Other'] / seconds['This']:.2f}", "This one's memory": peak.memory}


def main() -> None:
    parser = argument_parser(__doc__, ["hours", "hour", "flac", "stereo", "opus", "joined", "clip"])
    parser.add_argument("--other", type=Path, required=True, help="the other lexalign command")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print_machine()
    print_table("Speed", [compare(suite, options) for suite in options.suites])


if __name__ == "__main__":
    main()
