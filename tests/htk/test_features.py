import os
import struct

import numpy as np
import pytest
import scipy.fft
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.features.cepstra import cepstra
from align.features.filterbank import filterbank, mel_weights
from align.features.front_end import read_bank
from align.features.parameters import Parameters, read_parameters, write_parameters
from align.features.settings import Features
from align.formats.htk.config import STANDARD, choose_features, format_config
from align.jobs.features import parameters_of, write_features
from phonesets.errors import LexalignError, UsageError

NOISE = np.random.default_rng(1).normal(0, 0.1, 60_000).astype(np.float32) * np.hanning(60_000).astype(np.float32)
HCOPY = [
    *((f"kaldi/hcopy{n}.conf", f"kaldi/test.wav.fea_htk.{n}") for n in (1, 2, 3, 4, 6)),
    *((f"kaldi/fbank{n}.conf", f"kaldi/test.wav.fbank_htk.{n}") for n in (1, 2)),
    ("pyhtk/hcopy.conf", "pyhtk/file.htk"),
    ("pyhtk/hcopy8k.conf", "pyhtk/file8k.htk"),
]


@pytest.mark.parametrize(("config", "output"), HCOPY)
def test_features_match_hcopy(shared, tmp_path, config, output):
    folder = shared / "formats/htk-param"
    if config.startswith("kaldi"):
        samples = soundfile.read(folder / "kaldi/test.wav", dtype="float32")[0]
    else:
        samples = np.fromfile(folder / "pyhtk/file.raw", "<i2").astype(np.float32) / 32768
    ours, theirs = parameters_of(samples, choose_features(folder / config)), read_parameters(folder / output)
    assert ours.vectors.shape == theirs.vectors.shape
    assert np.abs(ours.vectors - theirs.vectors).max() < 1e-3
    write_parameters(tmp_path / "a.mfc", ours)
    assert (tmp_path / "a.mfc").read_bytes()[:12] == (folder / output).read_bytes()[:12]


def test_frequency_warping_is_refused_by_name(shared):
    with pytest.raises(LexalignError, match=r"hcopy5.conf:14: WARPFREQ = 1.1"):
        choose_features(shared / "formats/htk-param/kaldi/hcopy5.conf")


@pytest.mark.parametrize("length", [100, 801, 51_280, 60_000])
def test_our_filterbank_is_what_its_definition_says(length):
    samples, padded = NOISE[-length:], np.pad(NOISE[-length:].astype(float), 400, "reflect")
    signal = padded[1:] - 0.97 * padded[:-1]
    frames = np.array([signal[399 + k * 160 + 80 - 120 :][:240] for k in range(round(length / 160))])
    energies = abs(np.fft.rfft(frames * np.hamming(240), 256)) ** 2 @ mel_weights(16000, 256, 32, 60.0, 7600.0)
    power = energies.mean(axis=1)
    level = np.convolve(power, np.ones(20)).max() / 20 + 1e-20
    logs = np.log(energies + level * 10**-5.5)
    expected = logs - np.average(logs, axis=0, weights=power / (power + level * 10**-2.5) + 1e-9)
    bank = filterbank(samples, Features())
    assert np.abs(bank - expected).max() < 1e-3
    assert np.abs(cepstra(bank, Features())[:, :13] - scipy.fft.dct(expected, norm="ortho")[:, :13]).max() < 1e-3


@pytest.mark.parametrize("features", [Features(), STANDARD])
def test_a_click_is_in_the_frame_that_each_grid_says(features):
    samples = NOISE[:16000] * 1e-3
    samples[50 * 160 + 80] = 1
    assert filterbank(samples, features).sum(axis=1).argmax() == 50
    samples = np.roll(samples, 120)  # to the middle of the window that starts at 50 hops
    stored = parameters_of(samples, features).vectors
    assert len(stored) == (16000 - 400) // 160 + 1
    assert stored[:, 12 if features.kind else 0].argmax() == 50


def test_qualifiers():
    def of(kind):
        features = STANDARD._replace(kind=kind)
        vectors = cepstra(filterbank(NOISE, features), features)
        assert vectors.shape[1] == features.width
        return vectors

    plain = of("MFCC_E_D")
    assert plain[:, 12].max() == 1
    assert plain[:, 12].min() == pytest.approx(1 - 0.1 * np.log(1e5))  # 50 dB below
    assert np.array_equal(of("MFCC_E_N_D"), np.delete(plain, 12, axis=1))
    assert np.abs(of("MFCC_E_D_Z")[:, :13] - plain[:, :13] + [*plain[:, :12].mean(axis=0), 0]).max() < 1e-3
    assert of("MFCC_0_E_D_A_T").shape[1] == 56


@pytest.mark.parametrize(("stored", "wanted"), [("MFCC_0", "MFCC_0_D_A_Z"), ("MFCC_E_D", "MFCC_E_D_A"), ("", "")])
def test_a_stored_file_gives_the_model_its_features(tmp_path, stored, wanted):
    base = STANDARD if stored else Features()
    features = base._replace(kind=wanted)
    write_parameters(tmp_path / "a.mfc", parameters_of(NOISE, base._replace(kind=stored)))
    again = cepstra(read_bank(tmp_path / "a.mfc", features), features)
    assert np.abs(again - parameters_of(NOISE, features).vectors).max() < 1e-3
    with pytest.raises(LexalignError, match="but the model takes FBANK"):
        read_bank(tmp_path / "a.mfc", STANDARD._replace(kind="FBANK"))


@pytest.mark.parametrize("order", "><")
def test_compressed_files_with_a_checksum(tmp_path, order):
    values = NOISE[30_000:30_060].reshape(20, 3) * 50
    high, low = values.max(axis=0), values.min(axis=0)
    scale, shift = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
    body = np.array([scale, shift], order + "f4").tobytes() + (values * scale - shift).astype(order + "i2").tobytes()
    (tmp_path / "a.mfc").write_bytes(struct.pack(order + "iihh", 24, 100_000, 6, 0o12006) + body + b"xx")
    vectors, step, kind = read_parameters(tmp_path / "a.mfc")
    assert (step, kind) == (0.01, "MFCC")
    assert np.abs(vectors - values).max() < 1e-3


@given(st.integers(0, 100), st.integers(0, 15), st.integers(0, 255))
def test_a_damaged_parameter_file_is_read_or_refused(tmp_path_factory, length, at, byte):
    path = tmp_path_factory.getbasetemp() / "damaged.mfc"
    write_parameters(path, Parameters(np.ones((3, 4)), 0.01, "MFCC_0"))
    data = bytearray(path.read_bytes())
    data[at] = byte
    path.write_bytes(data[:length])
    try:
        assert read_parameters(path).vectors.nbytes + 12 == min(length, 60)
    except LexalignError as error:
        assert error.path == path


@given(
    st.sampled_from([(8000, 80, 200), (11025, 110, 275), (16000, 80, 409), (22050, 220, 551), (44100, 441, 1102)]),
    st.sampled_from(["MFCC_0_D_A", "MFCC_E_N_D_Z", "FBANK", "PLP_0"]),
    st.floats(0, 1),
    st.booleans(),
)
def test_a_written_config_reads_back(tmp_path_factory, frames, kind, preemphasis, switch):
    features = Features(*frames, preemphasis, 24, 64.0, 4000.0, 12, 3, kind, power=switch, raw_energy=switch)
    path = tmp_path_factory.getbasetemp() / "config"
    path.write_text(format_config(features))
    assert choose_features(path) == features


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("NUMCHANS = lots", "c:3: NUMCHANS: expected a whole number"),
        ("PREEMCOEF = 0,97", "c:3: PREEMCOEF: expected a number"),
        ("USEPOWER = yes", "expected T or F"),
        ("NUMCHANS 26", "c:3: expected NAME = VALUE"),
        ("SIMPLEDIFFS = T", "SIMPLEDIFFS = T is not supported"),
        ("TARGETKIND = LPCEPSTRA", "LPCEPSTRA is not supported"),
        ("TARGETKIND = MFCC_A", "MFCC_A is not supported"),
        ("TARGETKIND = MFC", "not a parameter kind"),
        ("NUMCHANS = " + "9" * 20_000 + "x", "expected a whole number"),
        ("#\n" * 40_000, "at most 64 KiB"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_settings_are_named(tmp_path, line, message):
    (tmp_path / "c").write_text(f"hparm: targetkind = 'mfcc_0' # statics\nTARGETRATE=1e5\n{line}")
    with pytest.raises(UsageError, match=message):
        choose_features(tmp_path / "c")


def test_cepscale_scales_all_but_the_energy_and_a_modules_setting_is_its_own(tmp_path):
    def vectors(settings):
        (tmp_path / "c").write_text(f"TARGETKIND = MFCC_0_E\nTARGETRATE = 100000\nNUMCEPS = 9\n{settings}")
        (tmp_path / "c").write_text(format_config(choose_features(tmp_path / "c")))
        return parameters_of(NOISE, choose_features(tmp_path / "c")).vectors

    assert np.allclose(vectors("CEPSCALE = 4"), vectors("") * [*[4] * 10, 1])
    assert vectors("HREC: NUMCEPS = 3\nHNET: WARPFREQ = 2").shape[1] == 11
    assert vectors("HParm: NUMCEPS = 3").shape[1] == 5


def test_features_spare_other_files_and_a_partial_rerun_keeps_the_list(tmp_path):
    corpus, out = tmp_path / "in", tmp_path / "out"
    for folder in (corpus, out):
        folder.mkdir()
    for name in "ab":
        soundfile.write(corpus / f"{name}.wav", NOISE[:4000], 16000)
    (out / "features.scp").write_text("mine")
    with pytest.raises(UsageError, match="--overwrite"):
        write_features(corpus, out, STANDARD)
    both, _ = write_features(corpus, out, STANDARD, overwrite=True)
    assert write_features(corpus / "a.wav", out, STANDARD) == (both, [])
    both[1].write_text("edited")
    os.mkfifo(corpus / "c.wav")
    written, errors = write_features(corpus, out, STANDARD)
    assert (written, [error.path.name for error in errors]) == (both[:1], ["c.wav", "b.mfc"])
    assert both[1].read_text() == "edited"
    assert write_features(corpus / "b.wav", out, STANDARD._replace(cepstra=5), overwrite=True) == (both[1:], [])


def test_features_for_a_corpus(tmp_path):
    (tmp_path / "in/al").mkdir(parents=True)
    soundfile.write(tmp_path / "in/al/a b.wav", NOISE, 16000)
    (tmp_path / "in/al/broken.wav").write_bytes(b"")
    written, errors = write_features(tmp_path / "in", tmp_path / "out", STANDARD)
    assert written == [tmp_path / "out/al/a b.mfc"]
    assert read_parameters(written[0]).vectors.shape == (373, 39)
    assert [error.path.name for error in errors] == ["broken.wav"]
    assert (tmp_path / "out/features.scp").read_text() == f'"{written[0].as_posix()}"\n'
    assert choose_features(tmp_path / "out/features.config") == STANDARD
    with pytest.raises(UsageError, match="other settings"):
        write_features(tmp_path / "in", tmp_path / "out", Features())
