import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from align import Aligner, align_corpus, find_recordings
from align.acoustics.hmm import Hmm
from align.acoustics.model_file import load_model, save_model
from align.cli.commands import train
from align.forced import accents
from align.forced import decoder as decoding
from align.training import Stage, extraction, features_at, parse_stages, passes, segmentation, train_model
from align.training.network import noise
from phonesets.errors import LexalignError, UsageError


def test_a_flat_start_finds_the_boundaries_and_baum_welch_never_loses_likelihood(language, tmp_path):
    options = language.quick | {"stages": [Stage(6), Stage(5, 2), Stage(3, 3)]}
    result = train_model(language.corpus, tmp_path / "m", **options)
    assert np.abs(language.errors(tmp_path / "m")).mean() < 0.012
    assert [own.components for own in result.passes] == [1] * 6 + [2] * 5 + [3] * 3
    assert all(b.log_likelihood >= a.log_likelihood for a, b in pairwise(result.passes) if a.stage == b.stage)
    assert result.passes[-1].log_likelihood > result.passes[0].log_likelihood + 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus", "m", "words.dict"]


def test_five_real_sentences_give_a_usable_model_and_a_list_of_what_is_thin(example, tmp_path):
    result = train_model(example, tmp_path / "m", accent="us")
    assert len(result.model.hmms) == 45
    assert (result.thin["sh"], result.thin["oy"]) == (2, 0)
    assert result.borrowed["sh"] in ("s", "z", "zh")
    wav = example / "reader" / "austen-0890.wav"
    ours, best = (Aligner(own).align(wav, wav.with_suffix(".lab").read_text()).words for own in (tmp_path / "m", None))
    assert np.median([abs(a.start - b.start) for a, b in zip(ours, best, strict=True)]) < 0.05


def test_each_corpus_may_have_its_own_accent(example, tmp_path):
    clips = [example / "reader" / name for name in ("austen-0870.wav", "austen-0920.wav")]
    result = train_model(clips, tmp_path / "m", accent=["gb", "us"], stages=[Stage(1, method="viterbi")])
    assert [own.accent for own in result.examples] == ["gb", "us"]
    assert result.thin["oh"] == 1  # JOHN, but not WAS in the American one


def test_bad_files_fail_alone(language, tmp_path, lexalign):
    folder = language.corpus / "ann"
    (folder / "0.wav").write_bytes(b"not audio")
    (folder / "1.lab").unlink()
    (folder / "2.lab").write_text("kidu " * 100)
    soundfile.write(folder / "3.wav", np.zeros(16000), 16000)
    (folder / "4.lab").write_text((folder / "4.lab").read_text() + " zzz")
    options = "--lexicon", language.lexicon, "--schedule", "4x1", "--method", "viterbi"
    messages = lexalign("train", language.corpus, tmp_path / "m", *options, status=1).stderr
    for expected in ("0.wav", "1.wav: no transcript", "2.wav: the audio is too short", "3.wav: the audio is silent"):
        assert f"failed: ann/{expected}" in messages
    assert "(zzz)" in messages
    assert messages.count("log-likelihood") == 4
    assert np.abs(language.errors(tmp_path / "m")).mean() < 0.015


def test_nothing_usable_leaves_nothing_behind(unrecorded, tmp_path):
    unrecorded.record("a")
    (unrecorded.corpus / "a.wav").write_bytes(b"")
    with pytest.raises(LexalignError, match=r"no recording can be trained on\na\.wav"):
        train_model(unrecorded.corpus, tmp_path / "m", **unrecorded.quick)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus", "words.dict"]


def interrupt(language, path, **options):
    def log(message):
        if "pass 2" in message:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_model(language.corpus, path, **language.quick | options, log=log)
    assert not path.exists()


def test_an_interrupted_run_resumes_without_repeating_work(language, tmp_path, monkeypatch):
    train_model(language.corpus, tmp_path / "whole", **language.quick)
    interrupt(language, tmp_path / "m")
    gather, calls = passes.gather, []
    monkeypatch.setattr(passes, "gather", lambda task: calls.append(task) or gather(task))
    monkeypatch.delattr(extraction, "_prepare")
    train_model(language.corpus, tmp_path / "m", **language.quick)
    assert len(calls) == 2
    assert (tmp_path / "m").read_bytes() == (tmp_path / "whole").read_bytes()


def test_damaged_work_is_done_again(language, tmp_path):
    train_model(language.corpus, tmp_path / "whole", **language.quick)
    damages = {"0.bank": lambda data: bytes(len(data)), "0.json": lambda _: b"", "inputs.txt": lambda data: data[:5]}
    for name, damage in (damages | {"step-1.npz": lambda data: data[: len(data) // 2]}).items():
        interrupt(language, tmp_path / "m")
        path = tmp_path / "m.training" / name
        path.write_bytes(damage(path.read_bytes()))
        train_model(language.corpus, tmp_path / "m", **language.quick)
        assert (tmp_path / "m").read_bytes() == (tmp_path / "whole").read_bytes()
        (tmp_path / "m").unlink()


def test_a_second_run_into_one_path_is_refused_and_harms_nothing(language, tmp_path):
    def intrude(_):
        with pytest.raises(UsageError, match="another run"):
            train_model(language.corpus, tmp_path / "m", **language.quick, pad=1)

    train_model(language.corpus, tmp_path / "m", **language.quick, log=intrude)
    assert np.abs(language.errors(tmp_path / "m")).mean() < 0.015


@pytest.mark.parametrize("change", ["audio", "text", "dictionary", "option"])
def test_stale_work_is_never_resumed(language, tmp_path, change):
    interrupt(language, tmp_path / "m", **({"pad": 5} if change == "option" else {}))
    wav = language.corpus / "ann" / "0.wav"
    if change == "audio":
        soundfile.write(wav, soundfile.read(wav)[0][::-1], 16000)
    elif change == "text":
        wav.with_suffix(".lab").write_text("ba mo")
    elif change == "dictionary":
        language.lexicon.write_text(language.lexicon.read_text().replace("P1 P2", "P2 P1"))
    for name in ("m", "fresh"):
        train_model(language.corpus, tmp_path / name, **language.quick)
    assert (tmp_path / "m").read_bytes() == (tmp_path / "fresh").read_bytes()


def test_the_same_bytes_with_one_job_two_jobs_and_a_cluster_that_loses_a_worker(
    language, failing_cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr(extraction, "SHARD_BYTES", 600_000)
    monkeypatch.setattr(passes, "_TASK_FRAMES", 1000)
    monkeypatch.setattr(train.options, "use_one_thread", lambda: None)  # the workers must not rely on that
    places = {"one": ("--jobs", 1), "two": ("--jobs", 2), "cluster": ("--scheduler", failing_cluster)}
    for name, place in places.items():
        arguments = language.corpus, tmp_path / name, "--lexicon", language.lexicon, "--schedule", "1x1,1x2", *place
        assert CliRunner().invoke(train.train, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    assert len({(tmp_path / name).read_bytes() for name in places}) == 1


def test_a_subset_has_the_rare_phones(language, tmp_path):
    language.lexicon.write_text(language.lexicon.read_text() + "rare\tP6 P2\n")
    for seed in range(3):
        (language.corpus / "ann" / f"{seed}.lab").write_text("rare")
    stages = [Stage(1, method="viterbi", seconds=2)]
    result = train_model(language.corpus, tmp_path / "m", **language.quick | {"stages": stages})
    assert result.passes[0].seconds < 12
    means = result.model.gaussians.means[list(result.model.hmms["P6"].columns)]
    assert np.abs(means[0] - means[2]).max() > 0.1  # states that saw nothing would still be alike


def test_keywords_get_phones_of_their_own(language, tmp_path):
    model = train_model(language.corpus, tmp_path / "m", **language.quick, keywords=["mo", "ba"]).model
    assert {name for name in model.hmms if "_" in name} == {"P5_01", "P2_01", "P1_02", "P2_02"}
    clone, plain, other = (model.gaussians.means[model.hmms[name].columns[1]] for name in ("P2_01", "P2", "P5"))
    assert 0 < np.linalg.norm(clone - plain) < np.linalg.norm(clone - other) / 2
    assert np.abs(language.errors(model, keywords=["mo", "ba"])).mean() < 0.015
    for others, numbered in ((["ba", "mo"], "P2_02"), (["MO"], "P2_01"), (["tin", "vos", "mo"], "P2_03")):
        renumbered = load_model(tmp_path / "m").for_keywords(others).hmms
        assert renumbered[numbered] == model.hmms["P2_01"]
        assert ("P1_01" in renumbered, "P1_02" in renumbered) == (others[0] == "ba", False)


def test_whole_words_need_no_dictionary(language, tmp_path):
    options = {"stages": parse_stages("3x1, 2x2:3"), "method": "viterbi", "features": features_at(8000)}
    train_model(language.corpus, tmp_path / "m", whole_words=True, states=8, short_pause=True, **options)
    model = load_model(tmp_path / "m")
    assert {name: len(hmm.columns) for name, hmm in model.hmms.items()} == {"sil": 3, "sp": 1} | dict.fromkeys(
        ["ba", "kidu", "mo", "sela", "tin", "vos"], 8
    )
    assert model.hmms["sp"].columns == model.hmms["sil"].columns[1:2]
    truth, wav = language.record("new", seed=99), language.corpus / "new.wav"
    words = Aligner(model).align(wav, wav.with_suffix(".lab").read_text()).words
    assert len(words) == 5
    assert max(min(abs(word.start - start) for _, start, _ in truth) for word in words) < 0.04


def test_short_clips_are_padded(language, tmp_path):
    language.record("short", words=1)
    options = {"whole_words": True, "states": 100, "stages": [Stage(1, method="viterbi")]}
    with pytest.raises(LexalignError, match="too short for its transcript"):
        train_model(language.corpus / "short.wav", tmp_path / "m", **options)
    assert not train_model(language.corpus / "short.wav", tmp_path / "m", **options, pad=1.5).failed


def test_transcripts_in_phones_need_no_dictionary(unrecorded, tmp_path):
    for seed in range(12):
        phones = unrecorded.record(str(seed), seed=seed)
        (unrecorded.corpus / f"{seed}.lab").write_text(" ".join(phone for phone, *_ in phones))
    model = train_model(unrecorded.corpus, tmp_path / "m", **unrecorded.quick | {"lexicons": ()}, phonetic=True).model
    assert np.abs(unrecorded.errors(model)).mean() < 0.02


def test_adapting_keeps_the_features_and_the_topology(language, tmp_path):
    source = train_model(language.corpus, tmp_path / "a", **language.quick, features=features_at(22050)).model
    looped = ((0.5, 0.3, 0.2, 0), (0, 0.6, 0.4, 0), (0.1, 0, 0.6, 0.3))
    save_model(replace(source, hmms=source.hmms | {"sil": Hmm(source.hmms["sil"].columns, looped)}), tmp_path / "a")
    model = train_model(language.corpus, tmp_path / "b", lexicons=[language.lexicon], start_from=tmp_path / "a").model
    table = np.array(model.hmms["sil"].transitions)
    assert model.features == source.features
    assert ((table > 0) == (np.array(looped) > 0)).all()
    assert not np.allclose(table, looped)
    np.testing.assert_allclose(table.sum(axis=1), 1)
    assert np.abs(language.errors(model)).mean() < 0.015


def test_a_new_phone_set_starts_from_the_nearest_english_phones(example, tmp_path):
    entries = "he h i|was v a s|not n a t|an ɐ n|ill i l|disposed d i s p o s t|young j a ŋ|man m ɛ n|loch l o x"
    (tmp_path / "ipa.dict").write_text(entries.replace("|", "\n"), "utf-8")
    wav, lexicons = example / "reader" / "austen-0880.wav", [tmp_path / "ipa.dict"]
    result = train_model(wav, tmp_path / "m", lexicons=lexicons, start_from="english")
    assert (result.model.phone_set, result.borrowed["ŋ"], result.thin["x"]) == ("ipa", "ng", 0)
    text = wav.with_suffix(".lab").read_text()
    ours, best = Aligner(tmp_path / "m", lexicons=lexicons).align(wav, text), Aligner().align(wav, text)
    assert np.mean([abs(a.start - b.start) for a, b in zip(ours.words, best.words, strict=True)]) < 0.03


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs eSpeak NG")
def test_a_language_needs_no_dictionary_and_starts_from_the_universal_model(example, tmp_path):
    wav, text = tmp_path / "a.wav", "Hie wos nott än ill dispousd jang Männ."
    shutil.copy(example / "reader" / "austen-0880.wav", wav)
    wav.with_suffix(".lab").write_text(text, "utf-8")
    model = train_model(wav, tmp_path / "m", language="de").model
    assert (model.phone_set, model.network.architecture) == ("ipa", load_model("universal").network.architecture)
    assert {"ŋ", "ɪ"} <= model.hmms.keys()
    ours, best = (
        Aligner(model, language="de").align(wav, text),
        Aligner().align(wav, "he was not an ill disposed young man"),
    )
    assert np.mean([abs(a.start - b.start) for a, b in zip(ours.words, best.words, strict=True)]) < 0.04


def test_phones_of_unknown_sound_need_short_recordings_to_cut_a_long_one(language, tmp_path, monkeypatch):
    language.record("long", words=200)
    with pytest.raises(LexalignError, match="write the dictionary in IPA"):
        train_model(language.corpus / "long.wav", tmp_path / "m", **language.quick)
    monkeypatch.setattr(segmentation, "_LEAST_SHORT", 20)
    result = train_model(language.corpus, tmp_path / "m", **language.quick)
    assert result.passes[-1].seconds > 0.95 * sum(
        soundfile.info(own).duration for own in language.corpus.rglob("*.wav")
    )
    assert np.abs(language.errors(result.model)).mean() < 0.015


@pytest.mark.parametrize("features", [features_at(16000), features_at(8000)._replace(hop=40)])
def test_a_long_file_is_cut_around_speech_that_its_transcript_lacks(example, tmp_path, features):
    clips = sorted(example.rglob("*.wav")) * 2
    soundfile.write(tmp_path / "long.wav", np.concatenate([soundfile.read(own)[0] for own in clips]), 16000)
    (tmp_path / "long.lab").write_text(" ".join(own.with_suffix(".lab").read_text() for own in clips[1:]))
    options = {"accent": "us", "stages": [Stage(1, method="viterbi")], "features": features}
    result = train_model(tmp_path / "long.wav", tmp_path / "m", **options)
    assert result.passes[0].seconds == pytest.approx(sum(soundfile.info(own).duration for own in clips[1:]), abs=1)
    assert "the transcript was found in only" in result.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stages": [Stage(1, 4), Stage(1, 2)]}, "only grow"),
        ({"method": "em"}, "unknown method"),
        ({"states": 0}, "from 1 to"),
        ({"whole_words": True}, "no dictionary"),
        ({"accent": ["us", "gb"]}, "one for each"),
        ({"keywords": ["absent"]}, "no pronunciation"),
        ({"start_from": "english"}, "nothing tells what"),
        ({"start_from": "english", "states": 5}, "keeps its features"),
        ({"lexicons": ["missing.dict"]}, "missing.dict"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(unrecorded, tmp_path, options, message):
    unrecorded.record("a")
    with pytest.raises(UsageError, match=message):
        train_model(unrecorded.corpus, tmp_path / "m", **unrecorded.quick | options)
    assert not list(tmp_path.glob("m*"))


def test_no_input_is_replaced(unrecorded, tmp_path):
    unrecorded.record("a")
    for taken in (unrecorded.lexicon, unrecorded.corpus, unrecorded.corpus / "a.wav"):
        with pytest.raises(UsageError, match="this input"):
            train_model(unrecorded.corpus, taken, **unrecorded.quick, overwrite=True)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(UsageError, match="another kind of file"):
        train_model(unrecorded.corpus, tmp_path / "notes", **unrecorded.quick)
    (tmp_path / "m.training").mkdir()
    (tmp_path / "m.training" / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="work folder"):
        train_model(unrecorded.corpus, tmp_path / "m", **unrecorded.quick)
    assert (tmp_path / "m.training" / "notes.txt").exists()


@pytest.mark.parametrize("text", ["", "3", "3x", "x1", "3x1;7x2", "-1x1"])
def test_a_bad_schedule_is_explained(text):
    with pytest.raises(UsageError, match="such as 3x1"):
        parse_stages(text)


def test_each_speaker_is_trained_on_the_accent_that_fits(shared, tmp_path):
    speakers = [shared / "speech/british/p232", shared / "speech/british/p257", shared / "gold/timit/dr2-marc0"]
    result = train_model(speakers, tmp_path / "m", stages=[Stage(1, method="viterbi")], jobs=1)
    assert {(own.audio.parent.name, own.accent) for own in result.examples} == {
        ("p232", "gb"),
        ("p257", "gb"),
        ("dr2-marc0", "us"),
    }


def test_training_and_aligning_choose_an_accent_on_the_same_evidence(shared, tmp_path, monkeypatch):
    probed, leanings = accents.probed, []
    monkeypatch.setattr(accents, "probed", lambda *given: leanings.append(probed(*given)) or leanings[-1])
    corpus = shared / "speech/british/p228"  # a close call, which takes many rounds
    train_model(corpus, tmp_path / "m", start_from="english", stages=[Stage(1, method="viterbi", seconds=5)], jobs=1)
    align_corpus(corpus, tmp_path / "out", jobs=1)
    assert leanings[1:] == [pytest.approx(leanings[0], abs=1)]


def test_speakers_of_one_name_in_two_corpora_are_two_speakers(shared, tmp_path):
    for corpus, speaker in (("a", "speech/british/p257"), ("b", "gold/timit/dr2-marc0")):
        shutil.copytree(shared / speaker, tmp_path / corpus / "s1")
    stages = [Stage(1, method="viterbi")]
    result = train_model([tmp_path / "a", tmp_path / "b"], tmp_path / "m", stages=stages, jobs=1)
    assert {(own.audio.parts[-3], own.accent) for own in result.examples} == {("a", "gb"), ("b", "us")}


def test_a_network_is_trained_saved_and_aligns(example, aligner, clips, tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "_NOISES", 3)
    monkeypatch.setattr(noise, "_NOISE_SECONDS", 4)
    train_model(example, tmp_path / "network.model", accent="us", start_from="english", network_epochs=15, jobs=1)
    trained = Aligner(tmp_path / "network.model", accent="us")
    assert not np.array_equal(trained.model.network.weights["first"], aligner.model.network.weights["first"])
    samples, text = clips[0]
    found, expected = ([word.start for word in own.align(samples, text, 16000).words] for own in (trained, aligner))
    assert np.median(np.abs(np.subtract(found, expected))) < 0.02


def test_the_band_keeps_the_best_path_for_a_model_that_has_heard_little(shared, tmp_path, monkeypatch):
    speakers = sorted(path for path in (shared / "gold/timit").iterdir() if path.is_dir())
    for number, (heard, unheard) in enumerate([(speakers[::2], speakers[1::2]), (speakers[1::2], speakers[::2])]):
        aligner = Aligner(train_model(heard, tmp_path / f"{number}.model", jobs=1).model)
        recordings = [recording for speaker in unheard for recording in find_recordings(speaker)]
        banded = [aligner.align(own.audio, own.utterances[0].text) for own in recordings]
        with monkeypatch.context() as patch:
            patch.setattr(decoding, "_band_groups", lambda _: [])
            assert [aligner.align(own.audio, own.utterances[0].text) for own in recordings] == banded
