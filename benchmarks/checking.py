"""How well `lexalign check` finds planted faults and measures noise, and what it costs beside `lexalign align`."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from time import process_time
from typing import Any
from unittest.mock import patch

import numpy as np
import soundfile

from align.audio.samples import read_audio
from align.review import check
from align.review.check import check_corpus
from align.review.index import INDEX
from align.review.sound import measure as measure_sound
from benchmarks.corpora import argument_parser, duration, made_once, recordings, transcript, wav_corpus
from benchmarks.measuring import JOBS, LEXALIGN, measure, print_machine, print_table

# What is planted: the fault that should be named, and how the samples are changed.
PLANTS: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    "raised to 4 times full scale": ("clipped", lambda x: (4 * x / abs(x).max()).clip(-1, 1)),
    "limited to a third of its peak": ("clipped", lambda x: x.clip(-abs(x).max() / 3, abs(x).max() / 3)),
    "zeros": ("silent", lambda x: x * 0),
    "faint hiss": ("silent", lambda x: np.random.default_rng(0).normal(0, 1e-3, len(x))),
    "first half only": ("cut off", lambda x: x[: len(x) // 2]),
    "second half only": ("cut off", lambda x: x[len(x) // 2 :]),
    "one empty channel": ("dead channel", lambda x: np.column_stack([x, x * 0])),
    "another file's text": ("wrong text", lambda x: x),
}
EACH = 10


def faults(data: Path, work: Path, parts: list[str], _timeout: float) -> None:
    rows = []
    for part in parts:
        corpus = work / "checking" / part
        shutil.rmtree(corpus, ignore_errors=True)
        files = recordings(shutil.copytree(wav_corpus(data, work, part), corpus))
        random, planted = np.random.default_rng(0), {}
        texts = [transcript(file) for file in files]
        for at, name in zip(random.permutation(len(files)), list(PLANTS) * min(EACH, len(files) // 40), strict=False):
            samples, rate = soundfile.read(files[at])
            soundfile.write(files[at], PLANTS[name][1](samples), rate, "PCM_16")
            if PLANTS[name][0] == "wrong text":
                files[at].with_suffix(".lab").write_text(random.choice([own for own in texts if own != texts[at]]))
            planted[files[at].relative_to(corpus).as_posix()] = name
        found = {own.facts.row.file: own for own in check_corpus(corpus, corpus / "out", jobs=JOBS).recordings}
        row = {"corpus": part}
        for name, (kind, _) in PLANTS.items():
            named = [found[file].faults for file in planted if planted[file] == name]
            row[name] = f"{sum(map(bool, named))}, {sum(kind in own for own in named)} of {len(named)}"
        sound = [own for file, own in found.items() if file not in planted]
        flagged = sum(bool(own.faults) for own in sound)
        rows.append(row | {"sound files flagged": f"{flagged} of {len(sound)} ({flagged / len(sound):.1%})"})
        for file, own in found.items():
            if (PLANTS[planted[file]][0] not in own.faults) if file in planted else own.faults:
                print(f"{file}, {planted.get(file, 'sound')}: {own.reason or 'no fault'}", file=sys.stderr)
    print_table("Planted faults: flagged, and rightly named", rows)


def snr(data: Path, work: Path, parts: list[str], _timeout: float) -> None:
    random, scratch, rows = np.random.default_rng(0), work / "checking" / "mixed.wav", []
    scratch.parent.mkdir(parents=True, exist_ok=True)
    noises = {path.stem: read_audio(path, 16000) for path in sorted((data / "noise").glob("*.ogg"))}
    for part in parts:
        files = recordings(wav_corpus(data, work, part))
        clips = [read_audio(file, 16000) for file in files[:: len(files) // 50]]
        for name, noise in (noises | {"white": random.normal(size=10**6)}).items():
            row = {"corpus": part, "noise": name}
            for truth in (0, 10, 20):
                errors = []
                for clip in clips:
                    piece = noise.take(random.integers(len(noise)) + np.arange(len(clip)), mode="wrap")
                    mixed = clip + piece * np.sqrt(np.mean(clip**2) / np.mean(piece**2) / 10 ** (truth / 10))
                    soundfile.write(scratch, mixed / abs(mixed).max() / 2, 16000)
                    errors.append((measure_sound(scratch).snr or 0) - truth)
                row[f"{truth} dB"] = f"{np.median(np.abs(errors)):.1f}"
            rows.append(row)
    print_table("SNR: the median size of the error, in dB", rows)


def speed(data: Path, work: Path, parts: list[str], timeout: float) -> None:
    print_machine()
    rows, out = [], work / "checking" / "timed"
    for part in parts:
        for name, corpus in (("WAV", wav_corpus(data, work, part)), ("Opus", data / "speech" / part)):
            align, check = (
                measure([*LEXALIGN, command, corpus, out, "--jobs", JOBS], out, timeout)
                for command in ("align", "check")
            )
            ratio = f"{check.seconds / align.seconds:.2f}"
            rows.append({"corpus": f"{part}, {name}", "align": align.time, "check": check.time, "ratio": ratio})
    print_table("Time", rows)


def index(data: Path, work: Path, _parts: list[str], _timeout: float, count: int = 10_000) -> None:
    """In CPU time, on a corpus of links to the test speech's shorter half."""
    from playwright.sync_api import sync_playwright

    files = sorted(recordings(wav_corpus(data, work, "test")), key=duration)
    files = files[: len(files) // 2]

    def link(folder: Path) -> None:
        for at, file in zip(range(count), cycle(files)):
            (own := folder / file.parent.name).mkdir(exist_ok=True)
            for suffix in (".wav", ".lab"):
                (own / f"{at}{suffix}").symlink_to(file.with_suffix(suffix).resolve())

    corpus, out, spent = made_once(work / "checking" / f"links-{count}", link), work / "checking" / "indexed", []
    shutil.rmtree(out, ignore_errors=True)

    def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start = process_time()
        result = function(*arguments, **options)
        spent.append(process_time() - start)
        return result

    names = ("find_recordings", "review_folder", "write_index")
    steps: dict[str, Any] = {name: partial(timed, getattr(check, name)) for name in names}
    with patch.multiple(check, **steps):
        timed(check_corpus, corpus, out, jobs=1)
    rest = spent.pop() - sum(spent)
    with sync_playwright() as driver:
        flags = [f"--disable-{own}" for own in ("gpu", "quic", "background-networking", "component-update", "sync")]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_context(offline=True).new_page()
        page.goto((out / INDEX).resolve().as_uri())
        opened = page.evaluate("new Promise(done => requestAnimationFrame(() => done(performance.now())))")
    row = {"recordings": count, "pages": len(list(out.rglob("*.html"))) - 1, "opens in": f"{opened / 1000:.2f} s"}
    print_table("The index", [row | {"index and pages": f"{sum(spent):.1f} s", "the rest of check": f"{rest:.1f} s"}])


if __name__ == "__main__":
    suites: dict[str, Callable[..., None]] = {"faults": faults, "snr": snr, "speed": speed, "index": index}
    parser = argument_parser(__doc__, suites)
    parser.add_argument("--parts", nargs="+", default=["test"], help="the folders of speech/ to use (default: test)")
    arguments = parser.parse_args()
    for suite in arguments.suites:
        suites[suite](arguments.data, arguments.work, arguments.parts, arguments.timeout)
