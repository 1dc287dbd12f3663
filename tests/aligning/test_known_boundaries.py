"""Accuracy with nothing but the clone: made-up sounds whose boundaries are known, and stored times for the example."""

import numpy as np
import pytest
import scipy.signal

RATE = 16000
FORMANTS = {"iy": (280, 2250, 2900), "ao": (600, 900, 2500), "ae": (700, 1750, 2450), "uw": (310, 950, 2250)}
HISSES = {"s": (4200, 7600), "sh": (2200, 5500)}
WORDS = {"cease": "s iy s", "sauce": "s ao s", "sash": "s ae sh", "she's": "sh iy s"}


def sound(phone, count, random):
    if phone in HISSES:
        band = scipy.signal.butter(4, HISSES[phone], "bandpass", fs=RATE, output="sos")
        return 0.04 * scipy.signal.sosfilt(band, random.normal(size=count))
    pitch = np.linspace(125, 105, count)
    samples = scipy.signal.lfilter([1], [1, -0.95], np.diff(np.floor(np.cumsum(pitch) / RATE), prepend=-1))
    for formant in (*FORMANTS[phone], 3500):
        radius = np.exp(-np.pi * (60 + formant / 25) / RATE)
        samples = scipy.signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * formant / RATE), radius**2], samples)
    samples = np.diff(samples, prepend=0)
    return 0.08 * samples / samples.std()


def test_made_up_words_are_cut_where_their_sounds_meet(aligner):
    random, parts, expected = np.random.default_rng(0), [], []
    for phones in [*WORDS.values()] * 2:
        parts.append(np.zeros(random.integers(4000, 6000)))
        for at, phone in enumerate(phones.split()):
            expected += [sum(map(len, parts)) / RATE] * bool(at)
            parts.append(sound(phone, random.integers(1900, 3000), random))
    samples = np.concatenate([*parts, np.zeros(5000)])
    result = aligner.align(samples + random.normal(0, 3e-4, len(samples)), " ".join([*WORDS] * 2), RATE)
    errors = np.array([phone.start for word in result.words for phone in word.phones[1:]]) - expected
    assert np.median(errors) == pytest.approx(0, abs=0.006)
    assert np.abs(errors).mean() < 0.008


# Each word's start in milliseconds, model-labelled by lexalign 0.2.0.
STORED = {
    "austen-0880": [244, 339, 556, 1153, 1292, 1481, 2121, 2331],
    "austen-0890": [280, 603, 692, 864, 1394, 1747, 2234, 2381, 2785, 3667, 3875, 3977, 4187, 4369],
    "austen-0930": [259, 381, 647, 936, 1055, 1318, 1682, 2274],
}  # fmt: skip


def test_the_example_keeps_its_stored_times(aligner, example):
    errors = []
    for name, starts in STORED.items():
        path = example / "reader" / f"{name}.wav"
        words = aligner.align(path, path.with_suffix(".lab").read_text()).words
        errors += [1000 * word.start - start for word, start in zip(words, starts, strict=True)]
    assert np.median(errors) == pytest.approx(0, abs=4)
    assert np.mean(np.abs(errors) <= 20) > 0.75
