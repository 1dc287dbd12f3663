"""PocketSphinx as a corpus aligner, with its own model and dictionary: sphinx.py CORPUS OUT JOBS"""

import re
import sys
from functools import cache, partial
from multiprocessing import Pool
from pathlib import Path

import soundfile
import soxr
import textgrid
from pocketsphinx import Decoder

RATE, FRAMES_PER_SECOND = 16000, 100


@cache
def decoder() -> Decoder:
    return Decoder(samprate=RATE, lm=None, bestpath=False, loglevel="FATAL")


def align(corpus: Path, out: Path, wav: Path) -> None:
    audio, rate = soundfile.read(wav, dtype="int16")
    samples = (audio if rate == RATE else soxr.resample(audio, rate, RATE)).tobytes()
    sphinx = decoder()

    def decode() -> None:
        sphinx.start_utt()
        sphinx.process_raw(samples, full_utt=True)
        sphinx.end_utt()

    try:
        sphinx.set_align_text(wav.with_suffix(".lab").read_text(encoding="utf-8").strip().lower())
        decode()
        sphinx.set_alignment()
        decode()
    except RuntimeError as error:
        print(f"{wav}: {error}", file=sys.stderr)
        decoder.cache_clear()  # a failure can leave it in the middle of an utterance
        return
    grid, alignment = textgrid.TextGrid(), sphinx.get_alignment()
    for name, entries in (("words", alignment.words()), ("phones", alignment.phones())):
        tier = textgrid.IntervalTier(name)
        for entry in entries:
            if entry.duration and not re.match(r"[<\[+]|SIL$", entry.name):
                start, end = entry.start / FRAMES_PER_SECOND, (entry.start + entry.duration) / FRAMES_PER_SECOND
                tier.add(start, end, re.sub(r"\(\d+\)$", "", entry.name))
        grid.append(tier)
    path = out / wav.relative_to(corpus).with_suffix(".TextGrid")
    path.parent.mkdir(parents=True, exist_ok=True)
    grid.write(str(path))


if __name__ == "__main__":
    corpus, out = map(Path, sys.argv[1:3])
    with Pool(int(sys.argv[3])) as pool:
        pool.map(partial(align, corpus, out), sorted(corpus.rglob("*.wav")), chunksize=4)
