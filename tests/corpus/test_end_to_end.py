"""Each input and output format through the real command, judged against one plain alignment of the same speech."""

import csv
import shutil

import av
import numpy as np
import pytest
import soundfile
import soxr

from align.corpus.labels import find_labels, read_labels
from align.formats.subtitles import parse_subtitles
from align.formats.textgrid import format_textgrid

RATE = 16_000
OFFSET = 3  # seconds of someone else's speech before a timed utterance
AUDIO = {
    "float.wav": (16_000, "FLOAT", [1]),
    "deep.wav": (48_000, "PCM_24", [1]),
    "phone.wav": (8_000, "ULAW", [1]),
    "stereo.flac": (44_100, "PCM_16", [1, 0.5]),
    "opposed.wav": (16_000, "PCM_16", [1, -1]),
    "lossy.mp3": (44_100, "MPEG_LAYER_III", [1]),
    "CAPITALS.WAV": (16_000, "PCM_16", [1]),
    "my clip v1.2 é.wav": (16_000, "PCM_16", [1]),
}
UNTIMED = {
    "timit/a.txt": "0 47840 {text}\n",
    "dot/c0a0100.dot": "{text} (a)\n",
    "trn/all.trn": "<s> {text} </s> (a)\n",
    "mlf/words.mlf": '#!MLF!#\n"*/a.lab"\n{lines}\n.\n',
    "csv/all.csv": "My corpus\n\nPath;Text\na.wav;{text}\n",
}
TIMED = {
    "stm/all.stm": "a 1 Zoe 3 6 <O> {text}\n",
    "tsv/all.tsv": "file\tstart\tend\ttext\na.wav\t3\t6\t{text}\n",
    "kaldi/text": "u1 {text}\n",
    "srt/a.srt": "1\n00:00:03,500 --> 00:00:05,500\n<i>{text}</i>\n",
    "vtt/a.vtt": "WEBVTT\n\n00:03.500 --> 00:05.500\n{text}\n",
    "grid/a.TextGrid": format_textgrid({"Zoe": [("{text}", 3, 6)]}, 6),
    "elan/a.eaf": '<ANNOTATION_DOCUMENT><TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="3000"/><TIME_SLOT TIME_SLOT_ID="2" '
    'TIME_VALUE="6000"/><TIER TIER_ID="Zoe"><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="1" TIME_SLOT_REF2="2">'
    "<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER></ANNOTATION_DOCUMENT>",
}


def write_m4a(path, samples):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode())


@pytest.fixture(scope="module")
def aligned(tmp_path_factory, example, lexalign):
    """The output folder of one run over a corpus that holds every case."""
    corpus, out = tmp_path_factory.mktemp("corpus"), tmp_path_factory.mktemp("out")
    clips = [example / f"reader/austen-{number}.wav" for number in ("0880", "0930")]
    first, second = (soundfile.read(clip, dtype="float32")[0] for clip in clips)
    text, other = (clip.with_suffix(".lab").read_text().strip() for clip in clips)
    for clip, name in zip(clips, ("plain", "other"), strict=True):
        shutil.copy(clip, corpus / f"{name}.wav")
    (corpus / "plain.lab").write_text(f"{text.capitalize()}!")
    (corpus / "other.lab").write_text(other)

    for name, (rate, subtype, gains) in AUDIO.items():
        soundfile.write(corpus / name, np.outer(soxr.resample(first, RATE, rate), gains), rate, subtype)
        (corpus / name).with_suffix(".TXT").write_text(text)
    write_m4a(corpus / "memo.m4a", first)
    (corpus / "memo.lab").write_text(text)

    late = np.concatenate([second[: (OFFSET - 1) * RATE], np.zeros(RATE), first])
    for name, template in (UNTIMED | TIMED).items():
        (path := corpus / name).parent.mkdir()
        path.write_text(template.format(text=text, lines=text.replace(" ", "\n")))
        soundfile.write(path.with_name("a.wav"), late if name in TIMED else first, RATE)
    (corpus / "kaldi/wav.scp").write_text("r a.wav\n")
    (corpus / "kaldi/segments").write_text("u1 r 3 6\n")

    stereo = np.zeros((RATE + len(second), 2))
    stereo[: len(first), 0], stereo[RATE:, 1] = first, second
    soundfile.write(corpus / "talk.wav", stereo, RATE)
    tiers = {"Zoe": [(text, 0, len(first) / RATE)], "Al": [(other, 1, len(stereo) / RATE)]}
    (corpus / "talk.TextGrid").write_text(format_textgrid(tiers, len(stereo) / RATE), "utf-16")

    soundfile.write(corpus / "short.wav", first[:13_824], RATE)
    (corpus / "short.lab").write_text(" ".join(text.split()[:3]))
    lexalign("align", corpus, out, "--jobs", 1, "--format", "textgrid,json,csv,ctm,timit,srt,vtt,durations")
    return out


def assert_like(words, expected, offset=0):
    assert [word.label.lower() for word in words] == [word.label.lower() for word in expected]
    errors = np.abs(np.array([word[1:] for word in words]) - offset - [word[1:] for word in expected])
    assert np.median(errors) < 0.012
    assert errors.max() < 0.15


def words_of(aligned, name):
    return read_labels(aligned / f"{name}.TextGrid")["words"]


@pytest.mark.parametrize("name", [*AUDIO, "memo.m4a"])
def test_any_audio_and_any_name(aligned, name):
    assert_like(words_of(aligned, name.rpartition(".")[0]), words_of(aligned, "plain"))


@pytest.mark.parametrize("name", UNTIMED | TIMED)
def test_any_transcript(aligned, name):
    words = words_of(aligned, f"{name.partition('/')[0]}/a")
    assert_like(words, words_of(aligned, "plain"), OFFSET * (name in TIMED))


def test_order_overlap_and_channels_are_kept(aligned):
    tiers = read_labels(aligned / "talk.TextGrid")
    assert list(tiers) == ["Zoe - words", "Zoe - phones", "Al - words", "Al - phones"]
    assert_like(tiers["Zoe - words"], words_of(aligned, "plain"))
    assert_like(tiers["Al - words"], words_of(aligned, "other"), 1)
    assert tiers["Al - words"][0].end < tiers["Zoe - words"][-1].start
    assert list(read_labels(aligned / "talk.ctm")) == ["1 - words", "2 - words"]


def test_durations_add_up_to_the_clip(aligned):
    rows = list(csv.DictReader((aligned / "short.dur").read_text().splitlines(), delimiter="\t"))
    assert sum(int(row["frames"]) for row in rows) == 13_824 // 256
    phones = read_labels(aligned / "short.TextGrid")["phones"]
    assert [row["phone"] for row in rows if row["phone"] != "sil"] == [phone.label for phone in phones]


def test_every_output_tells_the_same_story(aligned):
    tiers = read_labels(aligned / "plain.TextGrid")
    assert list(tiers) == ["words", "phones"]
    assert read_labels(aligned / "plain.json") == tiers
    rows = [row for row in csv.DictReader((aligned / "plain.csv").read_text().splitlines()) if row["tier"] == "phones"]
    assert [(row["label"], float(row["start"]), float(row["end"])) for row in rows] == tiers["phones"]
    for suffix in ("ctm", "wrd"):
        words = find_labels(aligned / f"plain.{suffix}")["plain"]["words"]
        assert np.allclose([word[1:] for word in words], [word[1:] for word in tiers["words"]], atol=1e-3)
    for suffix in ("srt", "vtt"):
        (cue,) = parse_subtitles((aligned / f"plain.{suffix}").read_text()).cues
        assert cue.lines == ("He was not an ill disposed young man!",)
        assert cue[:2] == pytest.approx((tiers["words"][0].start, tiers["words"][-1].end), abs=1e-3)
