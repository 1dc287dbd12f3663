"""The benchmarks' inputs, made once in a work folder from the folder of third-party data."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import soundfile

from benchmarks.measuring import JOBS


def argument_parser(description: str | None, suites: Collection[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with speech/, gold/, noise/, lexicon/, peers/ and tools/")
    parser.add_argument("work", type=Path, help="a scratch folder; inputs already made there are reused")
    parser.add_argument("--suites", nargs="+", choices=list(suites), default=list(suites))
    parser.add_argument("--timeout", type=float, default=1800, help="seconds allowed for each run (default 1800)")
    return parser


def made_once(folder: Path, make: Callable[[Path], object]) -> Path:
    """`folder`, which `make` fills under another name if it is missing, so that half of one is never reused."""
    if not folder.exists():
        print(f"making {folder}", file=sys.stderr)
        scratch = folder.with_name(f"{folder.name}.part")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        make(scratch)
        scratch.rename(folder)
    return folder


def wav_corpus(data: Path, work: Path, part: str) -> Path:
    """speech/PART as 16-bit WAV, since Opus is slow to decode."""
    source = data / "speech" / part

    def convert_all(folder: Path) -> None:
        def convert(opus: Path) -> None:
            wav = folder / opus.relative_to(source).with_suffix(".wav")
            wav.parent.mkdir(exist_ok=True)
            audio, rate = soundfile.read(opus)
            soundfile.write(wav, audio.clip(-1, 1), rate, "PCM_16")
            shutil.copyfile(opus.with_suffix(".lab"), wav.with_suffix(".lab"))

        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(convert, source.rglob("*.opus")))

    if not source.is_dir():
        raise SystemExit(f"{source} is not a folder")
    return made_once(work / "wav" / part, convert_all)


def accuracy_cases(data: Path, work: Path) -> Path:
    command = [sys.executable, data / "tools" / "make_cases.py", data / "gold" / "timit", data / "noise"]
    return made_once(work / "cases", lambda folder: subprocess.run([*map(str, command), folder], check=True))


def recordings(corpus: Path) -> list[Path]:
    return sorted(corpus.rglob("*.wav"))


def transcript(wav: Path) -> str:
    return wav.with_suffix(".lab").read_text(encoding="utf-8").strip()


def duration(wav: Path) -> float:
    return float(soundfile.info(wav).duration)
