"""Audio is as long as FFmpeg finds it, whatever its header says."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from align.audio.samples import audio_info, read_audio

RATE = 16_000

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def ffmpeg(*arguments):
    return subprocess.check_output(["ffmpeg", "-v", "quiet", "-nostdin", *map(str, arguments)])


@pytest.fixture(scope="module")
def source(example):
    return example / "reader/austen-0880.wav"


def piped(source, kind, *options):
    return ffmpeg("-i", source, *options, "-f", kind, "-")


def saved(source, path, *options):
    ffmpeg("-i", source, *options, path)
    return path.read_bytes()


def joined(source, path):
    return saved(source, path, "-t", 1) + saved(source, path.with_stem("second"))


def cut(source, path, *options):
    saved(source, path)
    ffmpeg(*options, "-i", path, "-c", "copy", path.with_stem("part"))
    return path.with_stem("part").read_bytes()


def without_size(data):
    at = data.index(b"data") + 4
    return data[:at] + bytes(4) + data[at + 4 :]


def long_sphere_header(source, _):
    samples = soundfile.read(source, dtype="int16")[0]
    fields = ["channel_count -i 1", f"sample_rate -i {RATE}", f"sample_count -i {len(samples)}", "sample_n_bytes -i 2"]
    fields += [f"note{number} -s80 {'x' * 80}" for number in range(12)]
    header = "\n".join(["NIST_1A", "   2048", *fields, "sample_byte_format -s2 10", "end_head\n"])
    return header.ljust(2048).encode() + samples.astype(">i2").tobytes()


CASES = {
    "chained.ogg": joined,
    "chained.opus": joined,
    "joined.ts": joined,
    "far-apart.ts": lambda source, _: piped(source, "mpegts") + piped(source, "mpegts", "-output_ts_offset", 500),
    "cut.ogg": lambda source, path: cut(source, path, "-ss", 1.3),
    "cut.opus": lambda source, path: cut(source, path, "-ss", 1.3),
    "late.flac": lambda source, path: cut(source, path, "-ss", 1.3),
    "early.flac": lambda source, path: cut(source, path, "-t", 1.3),
    "piped.flac": lambda source, _: piped(source, "flac"),
    "piped.wav": lambda source, _: piped(source, "wav"),
    "no-size.wav": lambda source, _: without_size(piped(source, "wav")),
    "no-size-24.wav": lambda source, _: without_size(piped(source, "wav", "-c", "pcm_s24le")),
    "mp3-named.wav": lambda source, _: piped(source, "mp3", "-q:a", 5),
    "mp3-inside.wav": lambda source, path: saved(source, path, "-c", "mp3"),
    "plain.wma": saved,
    "header.sph": long_sphere_header,
}


@pytest.mark.parametrize("name", CASES)
def test_all_the_audio_is_read(tmp_path, source, name):
    (path := tmp_path / name).write_bytes(CASES[name](source, path))
    expected = np.frombuffer(piped(path, "f32le", "-ar", RATE), np.float32)
    samples = read_audio(path, RATE)
    assert audio_info(path).duration * RATE == pytest.approx(len(samples), abs=1)
    assert len(samples) == pytest.approx(len(expected), abs=0.02 * RATE)  # its versions trim a join differently
    assert np.corrcoef(samples[:14_000], expected[:14_000])[0, 1] > 0.99
    assert samples[-RATE:].std() == pytest.approx(expected[-RATE:].std(), rel=0.1)


def test_joined_flac_is_both_its_parts(tmp_path, source):
    (path := tmp_path / "a.flac").write_bytes(saved(source, path) * 2)
    assert np.array_equal(read_audio(path, RATE), np.tile(read_audio(source, RATE), 2))


def test_a_broadcast_may_change_its_channels_and_rate(tmp_path, source):
    parts = (piped(source, "mpegts", "-ac", count, "-ar", rate) for count, rate in ((2, 48_000), (1, 32_000)))
    (path := tmp_path / "a.ts").write_bytes(b"".join(parts))
    samples, whole = read_audio(path, RATE), read_audio(source, RATE)
    assert len(samples) == pytest.approx(2 * len(whole), abs=0.1 * RATE)
    assert samples[-len(whole) :].std() > whole.std() / 2


def test_a_dropout_keeps_the_time_of_what_follows(tmp_path, source):
    saved(source, path := tmp_path / "a.mkv", "-af", "asetpts='PTS+gte(T,1)*2/TB'", "-c", "pcm_s16le")
    samples, whole = read_audio(path, RATE), read_audio(source, RATE)
    assert len(samples) == pytest.approx(len(whole) + 2 * RATE, abs=20)
    assert not samples[round(1.2 * RATE) : 3 * RATE].any()
