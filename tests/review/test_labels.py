"""Which labels belong to a recording."""

import shutil

import pytest
import soundfile
import soxr

from align import align_corpus, evaluate, find_recordings
from align.corpus.labels import find_labels, label_sets, labels_for, read_labels
from align.formats.textgrid import format_textgrid
from align.formats.tiers import Interval

NAMES = ["ann/one", "ann/two", "bob/one"]


@pytest.fixture
def corpus(tmp_path, clips):
    """At 8 kHz."""
    for name, (samples, text) in zip(NAMES, (clips[1], clips[4], clips[2]), strict=True):
        (path := tmp_path / f"corpus/{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, soxr.resample(samples, 16000, 8000), 8000)
        path.with_suffix(".lab").write_text(text)
    return tmp_path / "corpus"


def aligned(corpus, *formats):
    align_corpus(corpus, corpus.with_name("out"), formats=formats, accent="us", jobs=1)
    return corpus.with_name("out")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def said(tiers):
    return [word.label for word in tiers["words"] if word.label != "sil"]


def test_several_formats_give_one_set_and_the_corrected_one(corpus):
    out = aligned(corpus, "textgrid", "mlf", "json", "timit", "ctm", "lab")
    assert list(find_labels(out)) == NAMES
    assert labels_for(find_recordings(corpus), out, gold=True).labels.keys() == {0, 1, 2}
    edit(out / "ann/one.TextGrid", '"young"', '"old"')
    edit(out / "bob/one.wrd", "rather", "quite")
    found = find_labels(out)
    assert list(found) == NAMES
    assert (said(found["ann/one"])[-2], said(found["bob/one"])[3]) == ("old", "quite")
    assert found["bob/one"]["phones"] == read_labels(out / "bob/one.phn")["phones"]
    gold = labels_for(find_recordings(corpus), out, gold=True)
    assert (gold.labels.keys(), gold.errors, len(gold.notes)) == ({0, 2}, {}, 1)
    words = len(said(found["ann/one"]) + said(found["bob/one"]))
    assert evaluate(out, out).tiers["words"]["boundaries"] == 2 * words

    (out / "ann/one.TextGrid").write_text("spoilt")
    matched = labels_for(find_recordings(corpus), out)
    assert (matched.labels.keys(), "not a TextGrid" in matched.errors[0].message) == ({1, 2}, True)


def test_only_the_changed_entry_of_a_master_label_file_is_corrected(corpus):
    out = aligned(corpus, "textgrid", "mlf")
    edit(out / "aligned.mlf", " amiable\n", " able\n")
    assert {name: own.path.name for name, own in label_sets(out).items()} == {
        "ann/one": "one.TextGrid",
        "ann/two": "aligned.mlf",
        "bob/one": "one.TextGrid",
    }
    assert labels_for(find_recordings(corpus), out, gold=True).labels.keys() == {1}


def test_stale_labels_are_never_read(corpus):
    out = aligned(corpus, "textgrid")
    edit(corpus / "ann/one.lab", "young man", "young men")
    aligned(corpus, "srt")
    matched = labels_for(find_recordings(corpus), out)
    assert (matched.labels.keys(), "has changed" in matched.errors[0].message) == ({1, 2}, True)
    aligned(corpus, "ctm")
    assert said(find_labels(out)["ann/one"])[-1] == "men"
    assert list(find_labels(out)["ann/one"]) == ["words"]


def test_samples_are_counted_at_the_rate_of_the_audio(corpus, tmp_path):
    out = aligned(corpus, "timit")
    align_corpus(corpus, tmp_path / "grids", accent="us", jobs=1)

    def error(labels):
        return evaluate(tmp_path / "grids", labels).tiers["phones"]["mean_ms"]

    bare = shutil.copytree(out, tmp_path / "bare", ignore=shutil.ignore_patterns(".lexalign"))
    assert max(error(out), error(bare)) < 0.1
    assert "16 kHz" in evaluate(bare, bare).notes[0]
    expected = find_labels(out)
    assert expected["ann/one"]["phones"][-1].end == soundfile.info(corpus / "ann/one.wav").duration
    assert [own.tiers for own in labels_for(find_recordings(corpus), bare).labels.values()] == [*expected.values()]
    shutil.rmtree(corpus)
    assert find_labels(out) == expected


def test_timit_labels_outlive_resampling(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0.0] * 88200, 44100)
    (tmp_path / "a.phn").write_text("0 8000 h#\n8000 16000 aa\n16000 31900 h#\n")
    (tmp_path / "a.wrd").write_text("8000 16000 ah\n")
    assert find_labels(tmp_path)["a"]["words"] == [("ah", 0.5, 1)]


@pytest.mark.parametrize("suffix", ["TextGrid", "json", "lab", "phn"])
def test_labels_of_another_length_are_refused(corpus, suffix):
    out, recordings = aligned(corpus, "textgrid", "json", "lab", "timit"), find_recordings(corpus)
    assert labels_for(recordings[:1], out / f"ann/one.{suffix}").labels
    for recording, name in ((recordings[0], "bob/one"), (recordings[2], "ann/one")):
        assert "these labels last" in labels_for([recording], out / f"{name}.{suffix}").errors[0].message


def test_files_as_a_browser_saves_them(corpus, tmp_path):
    recordings = find_recordings(corpus)
    (tmp_path / "saved").mkdir()
    for name, at in {"bob__one": 2, "bob__one (2)": 2, "bob__one (10)": 2, "two": 1}.items():
        grid = format_textgrid({"words": [Interval(name, 1, 2)]}, soundfile.info(recordings[at].audio).duration)
        (tmp_path / f"saved/{name}.TextGrid").write_text(grid)
    matched = labels_for(recordings, tmp_path / "saved")
    assert {at: said(own.tiers) for at, own in matched.labels.items()} == {1: ["two"], 2: ["bob__one (10)"]}
    assert not matched.notes
