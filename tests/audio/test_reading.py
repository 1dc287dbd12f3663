import os
import subprocess
import sys
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.signal import chirp, correlate

from align.audio import media, sndfile
from align.audio.samples import audio_info, from_array, read_audio, read_blocks
from align.audio.sphere import sphere_header
from phonesets.errors import LexalignError

RATE = 16_000


def sweep(rate, seconds=2.0):
    """The same sound at any rate, so that no resampler has a part in the expected answer."""
    times = np.arange(round(rate * seconds)) / rate
    return (0.5 * chirp(times, 200, seconds, 3000) * np.sin(np.pi * times / seconds)).astype(np.float32)


def lag(samples, expected):
    return correlate(samples, expected, method="fft").argmax() - len(expected) + 1


def encode(path, codec, *, samples=None, video=False, delay=0.0, options=None):
    with av.open(str(path), "w", options=options or {}) as container:
        sound = container.add_stream(codec, rate=48_000, layout="mono") if codec else None
        if video:
            picture = container.add_stream("mpeg4", rate=5, width=32, height=32)
            for _ in range(10):
                container.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"), format="rgb24")))
            container.mux(picture.encode())
        if sound:
            samples = sweep(48_000) if samples is None else samples
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.rate, frame.pts = 48_000, round(delay * 48_000)
            container.mux(sound.encode(frame) + sound.encode())
    return path


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "error"),
    [
        ("a.wav", 16_000, "PCM_16", 1e-4),
        ("a.WAV", 8_000, "PCM_16", 1e-3),
        ("a é.b.wav", 44_100, "PCM_24", 1e-3),
        ("a.wav", 48_000, "FLOAT", 1e-3),
        ("a.wav", 11_025, "PCM_U8", 0.02),
        ("a.wav", 8_000, "ULAW", 0.03),
        ("a.aiff", 96_000, "PCM_32", 1e-3),
        ("a.flac", 22_050, "PCM_16", 1e-3),
        ("a.ogg", 48_000, "OPUS", 0.05),
        ("a.mp3", 44_100, "MPEG_LAYER_III", 0.05),
    ],
)
def test_any_rate_and_depth_gives_the_same_samples_at_the_same_times(tmp_path, name, rate, subtype, error):
    soundfile.write(path := tmp_path / name, sweep(rate), rate, subtype)
    assert audio_info(path) == (rate, 2 * rate, 1)
    samples = read_audio(path, RATE)
    assert samples.dtype == np.float32
    assert np.abs(samples - sweep(RATE)).max() < error
    part = read_audio(path, RATE, start=0.4, end=1.2)
    assert np.abs(part - sweep(RATE)[6400:19200])[200:-200].max() < error


@pytest.mark.parametrize(
    ("name", "codec", "video"),
    [("a.m4a", "aac", False), ("a.mp4", "aac", True), ("a.webm", "libopus", False), ("a.mkv", "flac", True)],
)
def test_m4a_and_video_have_no_time_shift(tmp_path, name, codec, video):
    path = encode(tmp_path / name, codec, video=video)
    samples = read_audio(path, RATE)
    assert lag(samples, sweep(RATE)) == 0
    assert audio_info(path).duration == pytest.approx(2, abs=0.03)
    assert len(samples) == pytest.approx(audio_info(path).duration * RATE, abs=1)
    assert np.array_equal(read_audio(path, RATE, start=0.5, end=1), samples[8000:16000])


@pytest.mark.parametrize(("cut", "added"), [(1000, b""), (0, b"LIST\4\0\0\0INFO")])
def test_wav_whose_samples_do_not_fill_it(tmp_path, cut, added):
    soundfile.write(path := tmp_path / "a.wav", sweep(RATE), RATE)
    whole, data = read_audio(path, RATE), path.read_bytes()
    path.write_bytes(data[: len(data) - 2 * cut] + added)
    assert np.array_equal(read_audio(path, RATE), whole[: len(whole) - cut])


def test_opus_has_the_rate_of_its_recording(tmp_path):
    soundfile.write(path := tmp_path / "a.ogg", sweep(RATE), RATE, "OPUS")
    assert audio_info(path) == (RATE, 2 * RATE, 1)
    assert lag(read_audio(path, RATE), sweep(RATE)) == 0


def test_sound_that_starts_after_the_picture_keeps_the_players_clock(tmp_path):
    samples = read_audio(encode(tmp_path / "a.mkv", "flac", video=True, delay=0.5), RATE)
    assert lag(samples, sweep(RATE)) == 8000


def test_mp3_without_a_true_length_is_read_to_its_end(tmp_path):
    bare = encode(tmp_path / "bare.mp3", "libmp3lame", options={"write_xing": "0"})
    assert len(read_audio(bare, RATE)) / RATE == pytest.approx(2, abs=0.06)
    soundfile.write(joined := tmp_path / "joined.mp3", sweep(RATE), RATE)
    joined.write_bytes(joined.read_bytes() * 2)
    samples = read_audio(joined, RATE)
    assert len(samples) / RATE == pytest.approx(4, abs=0.3)
    assert samples[3 * RATE :].std() > 0.1


def test_blocks_join_without_a_seam(tmp_path, monkeypatch):
    soundfile.write(path := tmp_path / "a.mp3", sweep(44_100), 44_100)
    whole = read_audio(path, RATE)
    monkeypatch.setattr(sndfile, "BLOCK", 3000)
    assert len(list(read_blocks(path, RATE))) > 10
    assert np.abs(read_audio(path, RATE) - whole).max() < 1e-5


def test_memory_does_not_grow_with_the_file(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(8000 * 1200, np.int16), 8000)
    tracemalloc.start()
    count = sum(map(len, read_blocks(path, RATE)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == RATE * 1200
    assert peak < 16 << 20  # the whole would take 73 MiB


def test_many_parts_of_a_compressed_file_decode_it_once(tmp_path, monkeypatch):
    soundfile.write(path := tmp_path / "a.ogg", sweep(RATE, 20), RATE)
    whole, decoded, original = read_audio(path, RATE), [], media.MediaSource.blocks

    def counting(self, first, last):
        for block in original(self, first, last):
            decoded.append(len(block))
            yield block

    monkeypatch.setattr(media.MediaSource, "blocks", counting)
    for start in (7, 19, 1, 12, 3, 18):
        assert np.array_equal(read_audio(path, RATE, start=start, end=start + 1), whole[start * RATE :][:RATE])
    assert sum(decoded) == len(whole)
    soundfile.write(path, -sweep(RATE, 21), RATE)
    assert np.array_equal(read_audio(path, RATE, start=7, end=8), read_audio(path, RATE)[7 * RATE :][:RATE])


def test_channels(tmp_path):
    left, right = sweep(RATE), sweep(RATE)[::-1]
    soundfile.write(path := tmp_path / "a.wav", np.stack([left, right], 1), RATE, "FLOAT")
    assert np.array_equal(read_audio(path, RATE, channel=1), right)
    assert np.allclose(read_audio(path, RATE), (left + right) / 2)
    with pytest.raises(LexalignError, match="channel 3 is wanted, but the audio has 2"):
        read_audio(path, RATE, channel=2)
    soundfile.write(path, np.stack([left, -left], 1), RATE, "FLOAT")
    assert np.allclose(read_audio(path, RATE), left)


def test_floats_on_an_integer_scale_are_scaled_not_clipped(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", sweep(RATE) * 30_000, RATE, "FLOAT")
    assert np.allclose(read_audio(path, RATE), sweep(RATE) * 2, atol=1e-3)


@pytest.mark.parametrize(
    "shape",
    [
        lambda x: x.astype(np.float64),
        lambda x: (x * 32768).astype(np.int16),
        lambda x: (x * 32768).astype(int).tolist(),
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 128 + 128).round().astype(np.uint8),
        lambda x: np.stack([x, x]),
        lambda x: np.stack([x, -x], 1),
        lambda x: x[None],
    ],
)
def test_arrays_of_any_type_and_layout(shape):
    samples = from_array(shape(sweep(44_100)), 44_100, RATE)
    assert samples.dtype == np.float32
    assert np.abs(samples - sweep(RATE)).max() < 0.01


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        ([0.0, np.nan], RATE, "not numbers"),
        ([], RATE, "empty"),
        (np.zeros((2, 2, 2)), RATE, "one or two dimensions"),
        ("a.wav", RATE, "expected real samples"),
        (np.zeros((80, 300)), RATE, "80 channels"),
        ([0.0], 16, "sample rate is 16 Hz"),
    ],
)
def test_bad_arrays(samples, rate, message):
    with pytest.raises(LexalignError, match=message):
        from_array(samples, rate, RATE)


def damaged_flac(path):
    soundfile.write(path, sweep(RATE), RATE, format="FLAC")
    data = path.read_bytes()
    path.write_bytes(data[:3000] + bytes(100) + data[3100:])


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.wav", lambda path: None, "No such file"),
        ("a.wav", os.mkfifo, "a pipe"),
        ("a.htk", os.mkfifo, "features"),
        ("a.wav", lambda path: path.symlink_to(path), "symbolic links"),
        ("a.wav", lambda path: path.touch(), "empty"),
        ("a.wav", lambda path: soundfile.write(path, [], RATE), "empty"),
        ("a.mp3", lambda path: path.write_text("<html>Not found</html>"), "not audio in a known format"),
        ("a.raw", lambda path: path.write_bytes(bytes(100)), "not audio in a known format"),
        ("a.wav", lambda path: soundfile.write(path, [0, np.nan], RATE, "FLOAT"), "not numbers"),
        ("a.wav", lambda path: soundfile.write(path, [0.0], 100), "sample rate is 100 Hz"),
        ("a.mp4", lambda path: encode(path, None, video=True), "no sound track"),
        ("a.flac", damaged_flac, "damaged"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(LexalignError, match=message) as caught:
        read_audio(tmp_path / name, RATE)
    assert caught.value.path == tmp_path / name


def test_limits_of_time(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", sweep(RATE), RATE)
    assert len(read_audio(path, RATE, start=1.5, end=9)) == RATE // 2
    with pytest.raises(LexalignError, match=r"no audio from 5 s: it lasts 2\.00 s"):
        read_audio(path, RATE, start=5, end=6)
    encode(path := tmp_path / "a.mkv", "flac", video=True, delay=49 * 3600)
    with pytest.raises(LexalignError, match="lasts 49 hours"):
        audio_info(path)


@pytest.mark.parametrize(
    "playlist",
    ["ffconcat version 1.0\nfile part.aac\n", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"],
)
@pytest.mark.parametrize("name", ["list.m4a", "list.m3u8"])
def test_a_playlist_is_not_followed(tmp_path, monkeypatch, playlist, name):
    monkeypatch.chdir(tmp_path)
    part = encode(tmp_path / "part.aac", "aac")
    assert audio_info(part).frames
    (tmp_path / name).write_text(playlist.format(part))
    with pytest.raises(LexalignError, match="not audio in a known format"):
        read_audio(tmp_path / name, RATE)


def test_a_name_like_an_address_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "a.m4a", "aac")
    with pytest.raises(LexalignError, match="No such file"):
        audio_info("file:a.m4a")


def test_a_file_that_is_half_decoded_at_exit_closes_quietly(tmp_path):
    soundfile.write(path := tmp_path / "a.ogg", sweep(RATE, 40), RATE)
    code = "import sys, align; align.read_audio(sys.argv[1], 16000, start=1, end=2)"
    assert subprocess.run([sys.executable, "-c", code, path], capture_output=True, check=True).stderr == b""


def test_plain_wav_imports_no_decoder(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", sweep(RATE), RATE)
    code = "import sys, align; align.read_audio(sys.argv[1], 16000)"
    code += "; print({'av', 'soxr', 'soundfile'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "name", ["1pcbe_shn", "1pcle_shn", "1ulaw_shn", "2alaw", "2pcbe_shn", "2pcle_shn", "2ulaw_shn"]
)
def test_compressed_sphere_equals_its_twin(shared, name):
    path = shared / f"formats/sphere/sph2pipe/123_{name}.sph"
    twin, rate = soundfile.read(shared / f"formats/sphere/sph2pipe-wav-twins/123_{name[:5]}.wav", always_2d=True)
    assert audio_info(path) == (rate, *twin.shape)
    for channel in range(twin.shape[1]):
        assert np.array_equal(read_audio(path, rate, channel=channel), twin[:, channel])
        assert np.array_equal(read_audio(path, rate, start=0.5, end=1, channel=channel), twin[10_000:20_000, channel])


def test_sphere_that_cannot_be_trusted_is_refused(shared, tmp_path):
    folder, path = shared / "formats/sphere/sph2pipe", tmp_path / "a.wav"
    path.write_bytes((folder / "123_1ulaw_shn.sph").read_bytes().replace(b"-i 50795", b"-i 50796"))
    with pytest.raises(LexalignError, match="convert it with `sph2pipe"):
        read_audio(path, RATE)
    path.write_bytes((folder / "123_1pcle_shn.sph").read_bytes()[:-2000])
    with pytest.raises(LexalignError, match=r"cut short|cannot be decoded"):
        read_audio(path, RATE)


def test_sphere_header(shared, tmp_path):
    header = sphere_header(shared / "formats/sphere/sph2pipe/123_1pcbe_shn.sph")
    assert (header["speaker_id"], header["sample_count"], header["recording_date"]) == ("dd", 37120, " 9-SEP-1982")
    assert read_audio(shared / "formats/sphere/lhotse/stereo.sph", 8000, channel=1)[1] * 32768 == 16001
    soundfile.write(tmp_path / "a.wav", [0.0], RATE)
    assert sphere_header(tmp_path / "a.wav") == {}


@given(st.sampled_from(["WAV", "FLAC", "NIST", "OGG"]), st.integers(0, 200), st.binary(min_size=1, max_size=4))
@example("FLAC", 19, b"\0\0\0")  # FFmpeg finds no channels
def test_a_damaged_header_gives_samples_or_a_message(tmp_path_factory, kind, place, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    soundfile.write(path, sweep(RATE, 0.1), RATE, format=kind)
    data = path.read_bytes()
    path.write_bytes(data[:place] + junk + data[place + len(junk) :])
    try:
        assert np.abs(read_audio(path, RATE)).max(initial=0) <= 1
    except LexalignError as error:
        assert error.path == path
