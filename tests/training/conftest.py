"""A made-up language whose phones are chords, so that the true boundaries are known."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import soundfile

from align import Aligner
from align.training import Stage

RATE = 16000
CHORDS = {"P1": (300, 2300), "P2": (700, 1200), "P3": (450, 3400), "P4": (1600, 5200), "P5": (950, 6500)}
WORDS = {"ba": "P1 P2", "kidu": "P3 P1 P4 P2", "mo": "P5 P2", "sela": "P4 P3 P5", "tin": "P3 P4 P1", "vos": "P5 P3 P2"}


def speak(words, random):
    """Samples, and the phones with their times."""
    parts, phones = [np.zeros(int(RATE * random.uniform(0.15, 0.3)))], []
    for word in words:
        for phone in WORDS[word].split():
            time, start = np.arange(int(RATE * random.uniform(0.06, 0.14))) / RATE, sum(map(len, parts)) / RATE
            parts.append(
                sum(0.2 * np.sin(2 * np.pi * hertz * random.normal(1, 0.01) * time) for hertz in CHORDS[phone])
            )
            phones.append((phone, start, start + len(time) / RATE))
        parts.append(np.zeros(int(RATE * 0.2 * (random.random() < 0.3))))
    samples = np.concatenate([*parts, np.zeros(RATE // 5)])
    return samples + random.normal(0, 0.003, len(samples)), phones


class Language(NamedTuple):
    folder: Path

    @property
    def corpus(self):
        return self.folder / "corpus"

    @property
    def lexicon(self):
        return self.folder / "words.dict"

    @property
    def quick(self):
        return {"lexicons": [self.lexicon], "stages": [Stage(4, method="viterbi")], "jobs": 1}

    def record(self, name, words=5, seed=0):
        random = np.random.default_rng(seed)
        said = random.choice(list(WORDS), words).tolist()
        samples, phones = speak(said, random)
        (self.corpus / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(self.corpus / f"{name}.wav", samples, RATE)
        (self.corpus / f"{name}.lab").write_text(" ".join(said))
        return phones

    def label(self, name, phones, shift=0.0):
        path = self.folder / "labels" / f"{name}.phn"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{(a + shift) * RATE:.0f} {(b + shift) * RATE:.0f} {p}\n" for p, a, b in phones))
        return self.folder / "labels"

    def errors(self, model, **options):
        """Of each phone's start, in new speech."""
        samples, truth = speak(list(WORDS), np.random.default_rng(1000))
        found = Aligner(model, lexicons=[self.lexicon], **options).align(samples, " ".join(WORDS), rate=RATE).phones
        assert [phone.label.split("_")[0] for phone in found] == [phone for phone, *_ in truth]
        return np.array([phone.start - start for phone, (_, start, _) in zip(found, truth, strict=True)])


@pytest.fixture
def unrecorded(tmp_path):
    language = Language(tmp_path)
    language.lexicon.write_text("".join(f"{word}\t{phones}\n" for word, phones in WORDS.items()))
    return language


@pytest.fixture
def language(unrecorded):
    for seed in range(16):
        unrecorded.record(f"ann/{seed}", seed=seed)
    return unrecorded
