import tracemalloc

import numpy as np
import pytest
import soundfile

from align.applications.beamformer import beamform
from phonesets.errors import LexalignError, UsageError

RATE = 16_000
LAGS = np.array([0, 3.3, -7.6, 12.25, 40.5, -90.1, 1.5, 200.7])  # samples


def delayed(samples, lags):
    turns = np.exp(-2j * np.pi * np.fft.rfftfreq(len(samples))[:, None] * lags)
    return np.fft.irfft(np.fft.rfft(samples)[:, None] * turns, len(samples), axis=0)


@pytest.fixture(scope="module")
def speech(clips):
    return np.concatenate([samples for samples, _ in clips[:2]]) / 2


def noisy(clean, levels=1.0):
    return clean + np.random.default_rng(0).normal(0, clean.std(), clean.shape) * levels


def gain(path, clean):
    """Over noise as strong as the speech. Distortion counts as noise."""
    output = soundfile.read(path)[0]
    return 10 * np.log10(clean.var() / (output * (clean @ clean) / (output @ clean) - clean).var())


def test_eight_channels_gain_nearly_nine_decibels(tmp_path, speech):
    soundfile.write(tmp_path / "in.wav", noisy(delayed(speech, LAGS)), RATE)
    beam = beamform(tmp_path / "in.wav", tmp_path / "out.wav")
    assert np.median(beam.delays, axis=0) * RATE == pytest.approx(LAGS, abs=0.25)
    assert 8 < gain(tmp_path / "out.wav", speech) < 9.3


def test_the_delays_follow_a_walk_and_a_change_of_speaker(tmp_path, speech):
    at = np.arange(len(speech))
    moves = np.where(at < 7 * RATE, at / RATE, -9)[:, None] * np.arange(8) / 2
    soundfile.write(tmp_path / "in.wav", noisy(np.interp(at[:, None] - moves, at, speech)), RATE)
    beam = beamform(tmp_path / "in.wav", tmp_path / "out.wav")
    assert np.interp([2, 5, 9], beam.times, beam.delays[:, 7]) * RATE == pytest.approx([7, 17.5, -31.5], abs=1.5)
    assert gain(tmp_path / "out.wav", speech) > 7.5


def test_files_of_any_level_and_length_with_dead_and_poor_microphones(tmp_path, speech):
    channels = noisy(delayed(speech, LAGS[[1, 0, 2, 3, 4, 5]]), [1, 1, 1, 1, 8, 1]) * [0, 1, 0.05, 1, 0.2, 1]
    channels[:, 5] = np.random.default_rng(1).normal(0, 0.1, len(speech))
    paths = [tmp_path / f"{number}.flac" for number in range(6)]
    for number, path in enumerate(paths):
        soundfile.write(path, channels[: len(speech) - 100 * number, number], RATE)
    beam = beamform(paths, tmp_path / "out.wav")
    assert {0, 5} <= set(beam.unrelated) <= {0, 4, 5}
    assert gain(tmp_path / "out.wav", delayed(speech, LAGS[[1, 0, 2, 3]])[:, beam.reference]) > 4.2  # of 4.8


@pytest.mark.parametrize(("length", "rate"), [(1500, 8000), (16_000, 16_000), (30_001, 44_100)])
def test_two_copies_give_the_same_samples(tmp_path, speech, length, rate):
    part = np.random.default_rng(0).normal(0, 0.1, length)
    soundfile.write(tmp_path / "in.wav", np.column_stack([part, part]), rate)
    beamform(tmp_path / "in.wav", tmp_path / "out.wav")
    assert np.abs(soundfile.read(tmp_path / "out.wav")[0] - part).max() < 1e-3


def test_memory_does_not_grow_with_the_recording(tmp_path, speech):
    soundfile.write(tmp_path / "in.wav", np.tile(delayed(speech, LAGS[:2]), (20, 1)), 96_000)
    tracemalloc.start()
    beamform(tmp_path / "in.wav", tmp_path / "out.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20  # the whole would take 25 MiB


def test_a_recording_is_never_replaced_and_bad_inputs_are_named(tmp_path, speech):
    a, b, c, out = (tmp_path / f"{name}.wav" for name in ("a", "b", "c", "out"))
    for path in (a, b, c):
        soundfile.write(path, speech[:RATE], RATE)
    with pytest.raises(UsageError, match="another kind of file"):
        beamform([a, b], c)
    with pytest.raises(UsageError, match="this input"):
        beamform([a, b], b, overwrite=True)
    with pytest.raises(UsageError, match="2 to 64 channels"):
        beamform(a, out)
    for _ in range(2):
        beamform([a, b], out)
    soundfile.write(c, speech[:RATE], 8000)
    with pytest.raises(UsageError, match=r"c\.wav: this is at 8000 Hz"):
        beamform([a, c], out)
    soundfile.write(c, np.random.default_rng(0).normal(0, 0.1, (5 * RATE, 2)), RATE)
    with pytest.raises(LexalignError, match="no two channels"):
        beamform(c, out)
