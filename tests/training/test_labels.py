from collections import Counter

import numpy as np
import pytest
import soundfile

from align import Aligner, align_corpus
from align.acoustics.model_file import load_model
from align.corpus.discovery import find_recordings
from align.corpus.labels import find_labels
from align.formats.tiers import Interval
from align.review.evaluation import compare
from align.training import train_model
from align.training.labels import Translator, labels_of, on_frames
from lexicon.keywords import Labeller
from lexicon.pronouncer import Pronouncer
from phonesets.errors import UsageError


def translated(text, words=(), model=None, labeller=None):
    intervals = [Interval(label, at, at + 1) for at, label in enumerate(text.split())]
    translate = Translator(model or load_model(), Counter(text.split()), labeller)
    return [f"{own.label}:{own.start}" for own in translate(intervals, words)]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("h# dcl d ix kcl tcl ch axr epi en q ux", "sil:0 d:1 ih:3 k:4 ch:5 er:7 sil:8 n:9 spn:10 uw:11"),
        ("sil DH AH0 sp K AH1 P spn", "sil:0 dh:1 ax:2 sil:3 k:4 ah:5 p:6 spn:7"),
        ("m_14 ey_14 l_14 z", "m:0 ey:1 l:2 z:3"),
        ("ʃ ˈiː ð ə", "sh:0 iy:1 dh:2 ax:3"),
        ("dh ax k ae t s ???", "dh:0 ax:1 k:2 ae:3 t:4 s:5 spn:6"),
    ],
)
def test_labels_become_the_models_phones(labels, expected):
    assert translated(labels) == expected.split()


def test_labels_in_no_known_set_are_refused():
    with pytest.raises(UsageError, match="P1 P2"):
        translated("P1 P2 sil")


def test_plain_labels_get_their_keywords():
    model = load_model()
    model.hmms.update({f"{phone}_01": model.hmms[phone] for phone in ("m", "ey", "l")})
    words, labeller = [Interval("Mails", 1, 5), Interval("may", 5, 7)], Labeller(["mail"], Pronouncer("us"), "beep")
    assert translated("sil m ey l z m ey", words, model, labeller) == "sil:0 m_01:1 ey_01:2 l_01:3 z:4 m:5 ey:6".split()


def test_a_long_stretch_without_labels_is_not_taken_for_silence():
    model = load_model()
    intervals = [Interval("s", 0.5, 0.604), Interval("iy", 0.7, 0.9), Interval("s", 10.0, 10.1)]
    runs = [
        (first, [(list(model.hmms)[own.phone], *own[1:]) for own in segments])
        for first, segments in on_frames(intervals, 0.0, 3000, model)
    ]
    assert runs == [
        (0, [("sil", 50, 0), ("s", 10, 0.4), ("sil", 10, 0), ("iy", 20, 0), ("sil", 20, 0)]),
        (980, [("sil", 20, 0), ("s", 10, 0), ("sil", 20, 0)]),
    ]


@pytest.mark.parametrize("labelled", [16, 4])
def test_the_aligner_learns_where_a_labeller_puts_boundaries(unrecorded, tmp_path, labelled):
    for seed in range(16):
        phones = unrecorded.record(f"ann/{seed}", seed=seed)
        if seed < labelled:
            labels = unrecorded.label(f"ann/{seed}", phones, shift=0.025)
    (unrecorded.corpus / "ann" / "0.lab").unlink()  # labels are enough
    result = train_model(unrecorded.corpus, tmp_path / "m", **unrecorded.quick, labels=labels)
    assert not result.failed
    assert np.median(unrecorded.errors(result.model)) == pytest.approx(0.025, abs=0.006)


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("a.lab", "0 2000000 sil\n2000000 3000000 s\n", 0.2075),
        ("a.lab", "0 2012500 sil\n2012500 3000000 s\n", 0.20125),
        ("a.phn", "0 3200 sil\n3200 4800 s\n", 0.2),
    ],
)
def test_only_labels_on_htks_frames_are_moved_to_true_time(unrecorded, tmp_path, name, text, start):
    unrecorded.record("a")
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels" / name).write_text(text)
    labels = labels_of(tmp_path / "labels", find_recordings(unrecorded.corpus), "phones", load_model().features)
    assert labels.tiers[0]["phones"][1].start == pytest.approx(start)


def test_labels_for_other_audio_fail_alone(language, tmp_path):
    language.label("ann/1", language.record("ann/1"))
    labels = language.label("ann/0", [("P1", 0.2, 0.3), ("P2", 30, 31)])
    [(file, reason)] = train_model(language.corpus, tmp_path / "m", **language.quick, labels=labels).failed
    assert file.endswith("ann/0.phn")
    assert "31" in reason


def test_where_some_alignments_are_corrected_the_untouched_ones_are_no_labels(example, tmp_path):
    align_corpus(example, tmp_path / "aligned", jobs=1)
    recordings, features = find_recordings(example), load_model().features
    assert len(labels_of(tmp_path / "aligned", recordings, "phones", features).tiers) == 5
    grid = tmp_path / "aligned" / "reader" / "austen-0880.TextGrid"
    grid.write_text(grid.read_text().replace('"ng"', '"n"'))
    [at] = labels_of(tmp_path / "aligned", recordings, "phones", features).tiers
    assert recordings[at].audio.stem == "austen-0880"


def test_labels_in_samples_are_counted_at_their_audios_rate(example, tmp_path):
    wav = tmp_path / "corpus" / "a.wav"
    wav.parent.mkdir()
    soundfile.write(wav, soundfile.read(example / "reader" / "austen-0880.wav")[0][::2], 8000)
    wav.with_suffix(".lab").write_text("he was not an ill disposed young man")
    align_corpus(wav.parent, tmp_path / "aligned", formats=["timit"], jobs=1)
    labels = labels_of(tmp_path / "aligned", find_recordings(wav.parent), "phones", load_model().features)
    assert labels.tiers[0]["phones"][-1].end == pytest.approx(soundfile.info(wav).duration, abs=0.3)


def test_twenty_corrected_files_improve_other_speakers(shared, tmp_path):
    timit = shared / "gold" / "timit"
    speakers = sorted(path for path in timit.iterdir() if path.is_dir())
    gold = {name: {"phones": own["phones"]} for name, own in find_labels(timit).items() if name >= speakers[2].name}

    def error(model):
        aligner, found = Aligner(model, accent="us"), {}
        for name in gold:
            phones = aligner.align(
                timit / f"{name}.wav", (timit / f"{name}.txt").read_text().split(maxsplit=2)[2]
            ).phones
            found[name] = {"phones": [Interval(*own[:3]) for own in phones]}
        return compare(gold, found).tiers["phones"]["mean_ms"]

    assert error(train_model(speakers[:2], tmp_path / "m", start_from="english", labels=timit).model) < error(None)
