"""Rerun the experiment of Netsch's Aurora report (Texas Instruments, 2001) on English digits, and print its tables.

Whole-word models of 16 states are trained from a flat start by the 3,7,7,7 schedule, and tested on other speakers when
the microphone and the noise are well matched, somewhat mismatched and badly mismatched. The report's recordings were
made in cars; here the car and the hands-free microphone are simulated.

Each corpus is SPEAKER/NAME.wav beside NAME.lab, and only utterances made of digits are used. Two that are public: AN4
(CMU, http://www.speech.cs.cmu.edu/databases/an4/) and the Free Spoken Digit Dataset
(https://github.com/Jakobovski/free-spoken-digit-dataset).
"""

import argparse
import sys
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import scipy.signal
import soundfile

from align.applications.recognising.recogniser import Recogniser
from align.applications.word_errors import WordErrors, count_errors, total
from align.arrays import Floats
from align.audio.samples import read_audio
from align.corpus.discovery import find_recordings
from align.review.columns import format_figures
from align.training import Stage, features_at, train_model
from data.noises import coloured_noise, mixed

RATE = 8000
FEATURES = features_at(RATE)._replace(window=200, channels=23, delta_window=2)  # as in Aurora's own front end
STAGES = [
    Stage(3, 1),
    Stage(7, 1, silence_components=2),
    Stage(7, 2, silence_components=3),
    Stage(7, 3, silence_components=6),
]
DIGITS = {"zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}
PAD = RATE // 8  # at each end: some clips are trimmed to fewer frames than a word has states

CLOSE, FAR = MICROPHONES = "close-talking", "hands-free"
# The signal-to-noise ratio in decibels at each microphone.
DRIVING = {"stopped": (35, 20), "town": (28, 14), "low speed": (24, 10), "high speed": (18, 4)}
ALL = tuple(DRIVING)


class Side(NamedTuple):
    microphones: tuple[str, ...]
    conditions: tuple[str, ...]


# What is trained on, what is tested on, and the report's word accuracy.
EXPERIMENTS = {
    "well-matched": (Side(MICROPHONES, ALL), Side(MICROPHONES, ALL), 90.58),
    "medium-mismatch": (Side((FAR,), ALL[:-1]), Side((FAR,), ALL[-1:]), 79.06),
    "high-mismatch": (Side((CLOSE,), ALL), Side((FAR,), ALL[1:]), 74.28),
}


class Spoken(NamedTuple):
    corpus: str
    name: str
    text: str
    samples: Floats


def read_digits(corpora: Sequence[Path]) -> tuple[list[Spoken], list[Spoken]]:
    """For training and for testing, which gets three in ten of each corpus's speakers."""
    training, testing = list[Spoken](), list[Spoken]()
    for corpus in corpora:
        usable = [own for own in find_recordings(corpus) if len(own.utterances) == 1]
        usable = [own for own in usable if DIGITS.issuperset(own.utterances[0].text.lower().split())]
        speakers = sorted({own.utterances[0].speaker for own in usable})
        held_out = {speaker for at, speaker in enumerate(speakers) if at % 10 in (1, 4, 7)}
        for own in usable:
            text, speaker = own.utterances[0][:2]
            samples = np.pad(read_audio(own.audio, RATE), PAD)
            (testing if speaker in held_out else training).append(Spoken(corpus.name, str(own.name), text, samples))
    return training, testing


def in_car(samples: Floats, microphone: str, condition: str, random: np.random.Generator) -> Floats:
    """Road noise that swells, and an engine's hum; far from the mouth, a small cabin's echo and a duller sound."""
    time = np.arange(len(samples), dtype=np.float32) / RATE
    swell = 1 + 0.3 * np.sin(2 * np.pi * (random.uniform(0.2, 2) * time + random.random()))
    engine = 0.5 * scipy.signal.sawtooth(2 * np.pi * random.uniform(25, 45) * (1 + ALL.index(condition)) * time)
    noise = coloured_noise(len(samples), random.uniform(1, 2), random) * swell + engine
    if microphone == FAR:
        echo = 0.1 * random.standard_normal(RATE // 16) * np.logspace(0, -3, RATE // 16)
        echo[0] = 1
        samples = scipy.signal.lfilter([1], [1, -0.4], scipy.signal.fftconvolve(samples, echo)[: len(samples)])
    padded = 10 * np.log10(len(samples) / (len(samples) - 2 * PAD))
    result = mixed(samples, noise, DRIVING[condition][MICROPHONES.index(microphone)] + random.uniform(-2, 2) - padded)
    return result * (0.5 / np.abs(result).max())


def write_corpus(folder: Path, utterances: Sequence[Spoken], *, in_every_condition: bool) -> dict[str, str]:
    """FOLDER/MICROPHONE/CONDITION/CORPUS/NAME.wav, at both microphones. Returns the words by that name."""
    random, texts = np.random.default_rng(len(utterances)), {}
    for index, (corpus, name, text, samples) in enumerate(utterances):
        for microphone, condition in product(MICROPHONES, ALL if in_every_condition else [ALL[index % len(ALL)]]):
            texts[place := f"{microphone}/{condition}/{corpus}/{name}"] = text
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / f"{place}.wav", in_car(samples, microphone, condition, random), RATE)
            (folder / f"{place}.lab").write_text(text, encoding="utf-8")
    return texts


def run(work: Path, title: str, texts: dict[str, str], jobs: int | None) -> dict[str, WordErrors]:
    training, testing, _ = EXPERIMENTS[title]
    folders = [work / "train" / microphone / condition for microphone, condition in product(*training)]
    trained = train_model(
        folders,
        work / f"{title}.model",
        whole_words=True,
        stages=STAGES,
        short_pause=True,
        features=FEATURES,
        jobs=jobs,
    )
    recogniser, heard = Recogniser(model=trained.model), {}
    places = tuple(f"{microphone}/{condition}/" for microphone, condition in product(*testing))
    for place in places:
        for name, words in recogniser.recognise_corpus(work / "test" / place, jobs=jobs).found.items():
            heard[place + name] = " ".join(own.word for own in words)
    return count_errors({name: text for name, text in texts.items() if name.startswith(places)}, heard)


def tables(title: str, errors: dict[str, WordErrors], corpora: Collection[str]) -> Iterator[str]:
    def among(*parts: str) -> WordErrors:
        return total(own for name, own in errors.items() if {*parts} <= {*name.split("/")[:3]})

    def row(counts: WordErrors) -> dict[str, float]:
        shares = {name: share for name, share in counts.percentages().items() if name != "wer_%"}
        return {"sentences": counts.sentences, "words": counts.words} | shares

    yield format_figures(title, {corpus: row(among(corpus)) for corpus in corpora} | {"(total)": row(among())}, 2)
    microphones, conditions = EXPERIMENTS[title][1]
    if len(conditions) > 1:
        rows = {condition: {own: among(own, condition).accuracy for own in microphones} for condition in conditions}
        yield format_figures("word accuracy", rows, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, help="keep the noisy recordings and the models in this folder")
    parser.add_argument("--experiments", nargs="+", choices=list(EXPERIMENTS), default=list(EXPERIMENTS))
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    training, testing = read_digits(arguments.corpora)
    if not testing:
        sys.exit("the corpora need utterances of digits from at least two speakers")
    summary = {}
    with TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        write_corpus(work / "train", training, in_every_condition=False)
        texts = write_corpus(work / "test", testing, in_every_condition=True)
        for title in arguments.experiments:
            errors = run(work, title, texts, arguments.jobs)
            print(
                *tables(title, errors, dict.fromkeys(own.corpus for own in testing)), "", sep="\n\n", end="", flush=True
            )
            summary[title] = {"here": total(errors.values()).accuracy, "report": EXPERIMENTS[title][2]}
    print(format_figures("word accuracy", summary, 2))


if __name__ == "__main__":
    main()
