"""Train the speaker embeddings of `lexalign segment --speakers`.

Each corpus is a folder of SPEAKER/NAME.wav. The built-in model is from LibriSpeech (Panayotov et al.,
https://www.openslr.org/12), Common Voice (https://commonvoice.mozilla.org) and AN4 (Carnegie Mellon University).
Every fifth speaker of a corpus is left out, for choosing the clustering's settings. All noise is generated here.
"""

import argparse
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import scipy.cluster
import scipy.linalg
import soxr

from align.applications.segmenting.embeddings import BUILT_IN, FEATURES, WINDOW, Embedder
from align.applications.segmenting.segmenter import Segmenter
from align.arrays import Floats
from align.audio.samples import read_audio
from align.features.cepstra import cepstra
from align.features.filterbank import filterbank
from data.noises import coloured_noise, mixed
from phonesets.files import replacing

SECONDS = 60  # of each speaker, at most
SOUNDS, DIMENSIONS = 16, 96
SHRINKAGE = 0.3  # of the covariance within speakers, towards a sphere


def speakers(corpus: Path, *, held_out: bool = False) -> list[Path]:
    return [
        folder for at, folder in enumerate(sorted(filter(Path.is_dir, corpus.iterdir()))) if (at % 5 == 4) == held_out
    ]


def speech(folder: Path, segmenter: Segmenter, random: np.random.Generator) -> Floats:
    """From files in any order, so as to hear all of a speaker's days and rooms."""
    files, parts = sorted(folder.glob("*.wav")), [np.zeros(0, np.float32)]
    for at in random.permutation(len(files)):
        samples, rate = read_audio(files[at], FEATURES.rate), FEATURES.rate
        parts += [
            samples[round(start * rate) : round(end * rate)] for _, start, end in segmenter.segment(samples, rate)
        ]
        if sum(map(len, parts)) >= SECONDS * rate:
            break
    return np.concatenate(parts)


def copies(samples: Floats, random: np.random.Generator) -> Iterator[Floats]:
    """Cepstra: as they are; and at another speed, which makes another voice, in noise and perhaps by telephone."""
    other = soxr.resample(samples, FEATURES.rate * random.choice([0.9, 1.1]), FEATURES.rate)
    other = mixed(other, coloured_noise(len(other), random.uniform(0, 2), random), random.uniform(10, 40))
    if random.random() < 0.25:
        other = soxr.resample(soxr.resample(other, FEATURES.rate, 8000), 8000, FEATURES.rate)
    return (cepstra(filterbank(own, FEATURES), FEATURES) for own in (samples, other))


def voices(corpus: Path, work: Path) -> Iterator[Floats]:
    """The cepstra of each voice. They are kept in `work`, so a run that was stopped goes on."""
    segmenter = Segmenter()
    for folder in speakers(corpus):
        if not (path := work / corpus.name / f"{folder.name}.npz").exists():
            random = np.random.default_rng(zlib.crc32(folder.name.encode()))
            samples = speech(folder, segmenter, random)
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.savez(file, *(copies(samples, random) if len(samples) > 4 * WINDOW * FEATURES.rate else ()))
        with np.load(path) as arrays:
            yield from arrays.values()


def fit(examples: Sequence[Floats]) -> Embedder:
    sample = np.concatenate([own[::30] for own in examples])
    scale = 1 / sample.std(axis=0)
    centres, _ = scipy.cluster.vq.kmeans2(sample * scale, SOUNDS, iter=15, minit="points", rng=0)
    embedder, size = Embedder(scale, centres, scale, scale, scale), round(WINDOW / FEATURES.step)
    means, offsets = [], []
    for own in examples:
        count = len(own) // size
        windows = embedder.statistics(own[: count * size]).reshape(count, size, -1).mean(axis=1)
        means.append(windows.mean(axis=0))
        offsets.append(windows - means[-1])
    stacked = np.concatenate(offsets)
    within = (stacked.T @ stacked).astype(float) / (len(stacked) - len(means))
    within += SHRINKAGE * np.diag(within).mean() * np.eye(len(within))
    last = len(within) - 1
    spread, projection = scipy.linalg.eigh(
        np.cov(means, rowvar=False), within, subset_by_index=(last - DIMENSIONS + 1, last)
    )
    projection = (projection / (spread + 1) ** 0.25).astype(np.float32)  # or a few dimensions would decide alone
    cohort = np.array(means) @ projection
    return Embedder(scale, centres, projection, cohort.mean(axis=0), cohort - cohort.mean(axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True, help="a scratch folder; features made there are reused")
    parser.add_argument("--out", type=Path, default=BUILT_IN)
    arguments = parser.parse_args()
    fit([own for corpus in arguments.corpora for own in voices(corpus, arguments.work)]).save(arguments.out)


if __name__ == "__main__":
    main()
