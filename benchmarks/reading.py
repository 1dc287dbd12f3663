"""The processor time that it takes to read an hour of clips, by format."""

import argparse
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from align.audio.samples import audio_info, read_audio
from benchmarks.corpora import made_once
from benchmarks.measuring import print_table

RATE, CLIPS = 16_000, 40
FORMATS = {"16 kHz WAV": "wav", "FLAC": "flac", "MP3": "mp3", "44.1 kHz stereo WAV": "stereo.wav", "Vorbis": "ogg"}


def convert(sources: list[Path], folder: Path) -> None:
    for source in sources:
        samples = soundfile.read(source)[0].clip(-1, 1)
        stereo = np.outer(soxr.resample(samples, RATE, 44_100), [0.9, 0.7])
        for suffix in FORMATS.values():
            audio, rate = (stereo, 44_100) if "stereo" in suffix else (samples, RATE)
            soundfile.write(folder / f"{source.stem}.{suffix}", audio, rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with speech/")
    parser.add_argument("work", type=Path, help="a scratch folder; inputs already made there are reused")
    arguments = parser.parse_args()
    sources = sorted((arguments.data / "speech" / "test").rglob("*.opus"))[: CLIPS + 1]
    folder, row = made_once(arguments.work / "formats", lambda own: convert(sources, own)), {}
    corpora = {name: [folder / f"{own.stem}.{suffix}" for own in sources] for name, suffix in FORMATS.items()}
    for name, (first, *paths) in (corpora | {"Opus": sources}).items():
        read_audio(first, RATE)  # for the imports
        start = time.process_time()
        seconds = sum(audio_info(path).duration for path in paths)
        for path in paths:
            read_audio(path, RATE)
        row[name] = f"{(time.process_time() - start) / seconds * 3600:.2f}"
    print_table("CPU seconds to measure and read an hour", [row])


if __name__ == "__main__":
    main()
