"""Train the model of `lexalign segment`: male speech, female speech and silence, from forced alignments.

The speech is LibriSpeech (Panayotov et al., https://www.openslr.org/12, CC BY 4.0), as SPEAKER/NAME.wav beside
NAME.lab. The table has the columns `speaker` and `sex`. All noise is generated here.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy.signal
import soxr

from align.acoustics.gaussians import Gaussians, terms
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.acoustics.model_file import save_model
from align.aligner import Aligner
from align.applications.segmenting import BUILT_IN, FEMALE, MALE
from align.arrays import Floats
from align.audio.samples import read_audio
from align.corpus.discovery import find_recordings
from align.features.cepstra import cepstra
from align.features.filterbank import filterbank
from align.features.settings import Features
from align.training.estimation import reestimate, split
from align.training.statistics import Shares, Statistics, moments
from data.noises import coloured_noise, mixed
from phonesets.pauses import SILENCE

# A long window and narrow channels show the voice's harmonics.
FEATURES = Features(window=480, channels=64, cepstra=32, delta_window=1)
CLASSES = (MALE, FEMALE, SILENCE)
COMPONENTS = 64
SECONDS = 25  # of each speaker
SHORTEST = 5  # frames of any class

Example = tuple[Floats, np.ndarray]  # samples, and each frame's class


def aligned(corpus: Path, sexes: Mapping[str, str]) -> Iterator[Example]:
    aligner, seconds = Aligner(accent="us"), dict.fromkeys(sexes, 0.0)
    for recording in find_recordings(corpus):
        if recording.problem or seconds.get(speaker := recording.utterances[0].speaker, SECONDS) >= SECONDS:
            continue
        alignment = aligner.align(recording.audio, recording.utterances[0].text)
        if not (alignment.untranscribed or alignment.unspoken):
            seconds[speaker] += alignment.duration
            samples = read_audio(recording.audio, FEATURES.rate)
            classes = np.full(len(samples) // FEATURES.hop, CLASSES.index(SILENCE))
            for word in alignment.words:
                classes[round(word.start * 100) : round(word.end * 100)] = CLASSES.index(sexes[speaker])
            yield samples[: len(classes) * FEATURES.hop], classes


def copies(example: Example, random: np.random.Generator) -> Iterator[Example]:
    """As it is, and in noise or through a telephone; then its pauses, and noise, with no speech to set the level."""
    yield example
    samples, classes = example
    noise = coloured_noise(len(samples), random.uniform(-0.5, 2), random)
    if random.random() < 0.4:
        low = scipy.signal.butter(4, random.uniform(50, 300), "highpass", fs=FEATURES.rate, output="sos")
        line = mixed(scipy.signal.sosfilt(low, samples), noise, random.uniform(25, 50))
        yield soxr.resample(soxr.resample(line, FEATURES.rate, 8000), 8000, FEATURES.rate), classes
    else:
        yield mixed(samples, noise, random.uniform(5, 30)), classes
    silence = CLASSES.index(SILENCE)
    quiet = np.convolve(classes != silence, np.ones(21), "same") == 0
    if quiet.sum() >= 20:
        yield samples.reshape(len(classes), -1)[quiet].ravel(), classes[quiet]
    yield noise[: 30 * FEATURES.hop] * (random.random() > 0.05), np.full(30, silence)


def fit(examples: Sequence[Example]) -> Model:
    random = np.random.default_rng(0)
    features, labels = [], []
    for example in examples:
        for samples, classes in copies(example, random):
            features.append(cepstra(filterbank(samples, FEATURES), FEATURES)[::2])  # neighbours add little
            labels.append(classes[::2])
    frame_terms, columns = terms(np.concatenate(features)), np.concatenate(labels)
    moves = np.eye(SHORTEST, SHORTEST + 1, 1)
    moves[-1, -2:] = 0.99, 0.01
    hmms = {name: Hmm((at,) * SHORTEST, tuple(map(tuple, moves.tolist()))) for at, name in enumerate(CLASSES)}
    shape = len(CLASSES), 1, FEATURES.width
    model = Model(FEATURES, hmms, Gaussians(*(np.ones(own, np.float32) for own in (shape[:2], shape, shape))))
    for components in (1 << power for power in range(COMPONENTS.bit_length())):
        chosen = np.arange(0, len(columns), min(8, COMPONENTS // components), dtype=np.int32)
        shares = Shares(chosen, columns[chosen], np.ones(len(chosen), np.float32))
        for _ in range(6):
            sums = Statistics(moments(model.gaussians, frame_terms, shares), np.zeros((3, SHORTEST, 2)), np.zeros(2))
            model = reestimate(model, sums)
        model = split(model, sums, min(2 * components, COMPONENTS))
    return model


def read_sexes(table: Path) -> dict[str, str]:
    header, *rows = (line.split("\t") for line in table.read_text(encoding="utf-8").splitlines())
    pairs = ((row[header.index("speaker")], row[header.index("sex")].lower()) for row in rows)
    return {speaker: MALE if sex.startswith("m") else FEMALE for speaker, sex in pairs if sex}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("speakers", type=Path, help="a tab-separated table")
    parser.add_argument("--out", type=Path, default=BUILT_IN)
    arguments = parser.parse_args()
    save_model(fit(list(aligned(arguments.corpus, read_sexes(arguments.speakers)))), arguments.out)


if __name__ == "__main__":
    main()
