"""PocketSphinx as a recogniser, with its own models and dictionary: sphinx_words.py CORPUS JOBS"""

import sys
from functools import cache
from multiprocessing import Pool
from pathlib import Path

import soundfile
from pocketsphinx import Decoder


@cache
def decoder() -> Decoder:
    return Decoder(samprate=16000, loglevel="FATAL")


def recognise(wav: Path) -> str:
    sphinx = decoder()
    sphinx.start_utt()
    sphinx.process_raw(soundfile.read(wav, dtype="int16")[0].tobytes(), full_utt=True)
    sphinx.end_utt()
    words = sphinx.hyp().hypstr if sphinx.hyp() else ""
    return f"{wav.stem} {words.replace('.', '').replace('-', ' ')}"  # as LibriSpeech writes letters and compounds


if __name__ == "__main__":
    with Pool(int(sys.argv[2])) as pool:
        print(*pool.map(recognise, sorted(Path(sys.argv[1]).rglob("*.wav")), chunksize=4), sep="\n")
