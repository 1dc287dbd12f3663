import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from align.acoustics.gaussians import log_likelihoods, terms
from align.acoustics.model_file import load_model, save_model
from align.aligner import Aligner
from align.cli.commands import model as commands
from align.corpus.labels import find_labels
from align.formats.htk.folders import export_htk, import_htk
from align.jobs.features import write_features
from align.jobs.folder import align_corpus
from phonesets.errors import LexalignError, UsageError

CONFIG = "SOURCERATE = 1250\nTARGETRATE = 100000\nNUMCEPS = 1\n"
HMMDEFS = """~o <VecSize> 2<nullD><MFCC_0><DiagC>
~t "one" <TransP> 3 0 1 0  0 0.75 0.25  0 0 0
~v "wide" <Variance> 2 4 9
~m "m" <Mean> 2 1 -1 ~v "wide" <GConst> 7.2
~s "quiet" <NumMixes> 3
<Mixture> 1 0.25 ~m "m"
<Mixture> 3 0.75 <Mean> 2 0 2 <Variance> 2 1 0.5
~h "SIL" <BeginHMM><NumStates> 3 <State> 2 ~s "quiet" ~t "one" <EndHMM>
~h "sp" <BeginHMM><NumStates> 3 <State> 2 ~s "quiet" <TransP> 3 0 0.7 0.3  0 0.5 0.5  0 0 0 <EndHMM>
~h "a" <BeginHMM><NumStates> 4 <State> 2 ~m "m" <State> 3 <Mean> 2 5 5 ~v "wide"
<TransP> 4 0 1 0 0  0 0.6 0.4 0  0 0.1 0.4 0.5  0 0 0 0 <EndHMM>
"""


def imported(folder, hmmdefs=HMMDEFS, config=CONFIG, **options):
    (folder / "hmmdefs").write_text(hmmdefs)
    (folder / "config").write_text(config)
    return import_htk(folder, **options)


def texts(example):
    return [(path, path.with_suffix(".lab").read_text()) for path in sorted(example.glob("*/*.wav"))[:2]]


def test_mixtures_shared_parts_and_tees_survive_a_round_trip(tmp_path):
    model = imported(tmp_path)
    save_model(model, tmp_path / "model")
    export_htk(load_model(tmp_path / "model"), tmp_path / "out")
    for own in (model, import_htk(tmp_path / "out")):
        assert (own.features, own.tees, own.columns) == (model.features, {"sp": 0.3}, 3)
        assert own.hmms["sil"].columns == own.hmms["sp"].columns
        assert own.hmms["a"].transitions == ((0.6, 0.4, 0), (0.1, 0.4, 0.5))
        x = np.array([[0.5, 1.0]], np.float32)
        density = 0.25 * norm.pdf(x, [1, -1], [2, 3]).prod() + 0.75 * norm.pdf(x, [0, 2], [1, 0.5**0.5]).prod()
        scores = log_likelihoods(own.gaussians.coefficients(), terms(x))
        assert scores[0, own.hmms["sil"].columns[0]] == pytest.approx(np.log(density), abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<DiagC>", "<FullC>", r"hmmdefs:1: full covariances \(<FULLC>\)"),
        ("<VecSize> 2", "<StreamInfo> 2 1 1", "2 streams"),
        ("<nullD>", "<GammaD>", "duration models"),
        ('<Mixture> 1 0.25 ~m "m"', "<TMix> x", "hmmdefs:6: tied-mixture"),
        ('"a"', '"b-a+t"', r"hmmdefs:10: the HMM 'b-a\+t' is context-dependent"),
        ('"sp"', '"t"', "'t' is a tee model"),
        ("4 0 1 0 0", "4 0 0.5 0.5 0", "'a' can be entered after"),
        ("0.6 0.4 0", "1 0 0", "'a' cannot be passed"),
        ('"SIL"', '"b"', "no HMM for silence"),
        ('~v "wide" <V', '~v "other" <V', "hmmdefs:4: the macro ~v 'wide' is not defined"),
        ("2 4 9", "2 4 0", "variance"),
        ("2 4 9", "2 4 nan", "hmmdefs:3: expected a number, found 'nan'"),
        ("MFCC_0", "MFCC_0_D", "takes 2 features, but its settings give 4"),
        ("MFCC_0", "USER", "USER is not supported"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(LexalignError, match=message):
        imported(tmp_path, HMMDEFS.replace(old, new))


@given(st.integers(0, len(HMMDEFS)), st.integers(0, 12), st.sampled_from(["", " ", "<", '"', "~s", "9", "-", "\n"]))
def test_a_damaged_model_is_usable_or_refused(tmp_path_factory, at, length, insert):
    folder = tmp_path_factory.mktemp("damaged")
    try:
        model = imported(folder, HMMDEFS[:at] + insert + HMMDEFS[at + length :])
    except LexalignError as error:
        assert error.path.is_relative_to(folder)
    else:
        save_model(model, folder / "model")
        assert load_model(folder / "model").hmms == model.hmms


def test_settings_are_never_guessed(tmp_path):
    with pytest.raises(LexalignError, match="sample rate is not known"):
        imported(tmp_path, config=CONFIG.partition("\n")[2])
    assert import_htk(tmp_path, rate=8000).features.hop == 80
    (tmp_path / "hcopy.conf").write_text("NUMCEPS = 2")
    with pytest.raises(LexalignError, match="NUMCEPS is 2 here, but 1 in config"):
        import_htk(tmp_path, rate=8000)


def test_no_field_of_a_model_is_lost_in_a_round_trip(tmp_path):
    changes = {"offsets": {"vowel stop": 0.01}, "reductions": {"flap": 0.5}, "whole_words": True, "leniency": 1.5}
    changes |= {"keywords": ("mail",)}
    model = replace(imported(tmp_path), phone_set="ipa", **changes)
    export_htk(model, tmp_path / "out")
    assert vars(replace(import_htk(tmp_path / "out"), gaussians=None)) == vars(replace(model, gaussians=None))
    assert {*changes, "features", "hmms", "gaussians", "phone_set", "network", "attributes", "tees"} == set(vars(model))


def test_tied_hmms_take_the_names_of_the_list(tmp_path):
    (tmp_path / "tiedlist").write_text("SIL\nsp\nx a\ny a\n")
    model = imported(tmp_path)
    assert sorted(model.hmms) == ["sil", "sp", "x", "y"]
    assert model.hmms["x"] == model.hmms["y"]
    export_htk(model, tmp_path / "out")
    assert import_htk(tmp_path / "out").hmms == model.hmms
    (tmp_path / "tiedlist").write_text("SIL\nx b\n")
    with pytest.raises(LexalignError, match="tiedlist:2: the HMM 'b' is listed here, but is not defined"):
        import_htk(tmp_path)


def test_a_folder_with_a_file_for_each_hmm(tmp_path):
    whole = imported(tmp_path)
    macros, *hmms = HMMDEFS.split("~h ")
    (tmp_path / "hmmdefs").unlink()
    for name, text in {
        "macros": macros,
        "proto": f"~h {hmms[2]}",
        "SIL": f"~h {hmms[0]}",
        "sp.hmm": hmms[1][4:],
    }.items():
        (tmp_path / name).write_text(text)
    for name in "aA":  # as HInit leaves them without -o
        (tmp_path / name).write_text('~h "proto"' + hmms[2][3:])
    model = import_htk(tmp_path)
    assert sorted(model.hmms) == ["A", "a", "sil", "sp"]
    assert np.array_equal(*(own.gaussians.means[list(own.hmms["a"].columns)] for own in (whole, model)))


def test_a_state_that_can_be_left_early(tmp_path):
    export_htk(imported(tmp_path, HMMDEFS.replace("0.6 0.4 0", "0.6 0.1 0.3")), tmp_path / "out")
    assert import_htk(tmp_path / "out").hmms["a"].transitions[0] == (0.6, 0.1, 0.3)


def test_htk_gets_an_hmm_for_spn_and_a_trained_one_is_kept(tmp_path):
    model, out = imported(tmp_path), tmp_path / "out"
    export_htk(model, out)
    assert "spn" in (out / "hmmlist").read_text().split()
    assert "spn" not in import_htk(out).hmms
    head, mark, tail = (out / "hmmdefs").read_text().rpartition("<MEAN> 2\n")
    (out / "hmmdefs").write_text(f"{head}{mark} 7 8\n{tail.partition('\n')[2]}")
    export_htk(import_htk(out), tmp_path / "again")
    trained = import_htk(tmp_path / "again")
    assert trained.gaussians.means[trained.hmms["spn"].columns[0], 0].tolist() == [7, 8]


def test_export_replaces_only_its_own_untouched_files(tmp_path):
    model, out = imported(tmp_path), tmp_path / "out"
    with pytest.raises(UsageError, match="--overwrite"):
        export_htk(model, tmp_path)
    assert (tmp_path / "hmmdefs").read_text() == HMMDEFS
    export_htk(model, out)
    export_htk(replace(model, tees={"sp": 0.25}), out)
    (out / "config").write_text("mine")
    with pytest.raises(UsageError, match="edited"):
        export_htk(model, out)
    with pytest.raises(UsageError, match="this input"):
        export_htk(model, out, overwrite=True, inputs=[out / "config"])
    (out / "macros").unlink()
    (out / "macros").symlink_to(tmp_path / "elsewhere")
    export_htk(model, out, overwrite=True)
    assert (out / "macros").is_symlink()
    assert "varFloor1" in (tmp_path / "elsewhere").read_text()


def test_import_replaces_only_a_model(tmp_path):
    def run_import(*arguments):
        commands.import_model.main(list(map(str, arguments)), standalone_mode=False)

    (folder := tmp_path / "htk").mkdir()
    imported(folder)
    (notes := tmp_path / "notes").write_text("mine")
    with pytest.raises(UsageError, match="another kind"):
        run_import(folder, notes)
    with pytest.raises(UsageError, match="this input"):
        run_import(folder, folder / "hmmdefs", "--overwrite")
    run_import(folder, notes, "--overwrite")
    for path in (notes, folder / "new.model", folder / "new.model"):
        run_import(folder, path)
        assert "a" in load_model(path).hmms


@pytest.mark.parametrize("change", [{"window": 10**9}, {"low": "x"}, {"hop": 0}, "[" * 100_000], ids=range(4))
def test_damaged_extras_are_refused(tmp_path, change):
    export_htk(imported(tmp_path), tmp_path / "out")
    path = tmp_path / "out/lexalign.json"
    path.write_text(
        change if isinstance(change, str) else json.dumps(json.loads(path.read_text()) | {"features": change})
    )
    with pytest.raises(LexalignError, match="not as `lexalign model export` wrote it"):
        import_htk(tmp_path / "out")


def test_the_built_in_model_exports_as_its_gaussians(tmp_path, example, lexalign):
    assert "HCopy cannot" in lexalign("model", "export", "english", tmp_path / "htk").stderr
    assert "<USER>" in (tmp_path / "htk/macros").read_text()
    lexalign("model", "import", tmp_path / "htk", tmp_path / "again")
    assert "beep" in lexalign("model", "info", tmp_path / "again").stdout
    before, after = Aligner(replace(load_model(), network=None)), Aligner(tmp_path / "again")
    for audio, text in texts(example):
        assert before.align(audio, text) == after.align(audio, text)


@pytest.fixture(scope="module")
def prosodylab(shared):
    return import_htk(shared / "formats/htk-mmf/prosodylab")


def test_prosodylab_aligns_and_round_trips(prosodylab, tmp_path, example):
    assert (prosodylab.phone_set, len(prosodylab.hmms)) == ("arpabet", 70)
    export_htk(prosodylab, tmp_path)
    before, after, ours = Aligner(prosodylab), Aligner(import_htk(tmp_path)), Aligner()
    for audio, text in texts(example):
        alignment = before.align(audio, text)
        assert alignment == after.align(audio, text)
        pairs = zip(alignment.words, ours.align(audio, text).words, strict=True)
        assert np.median([abs(one.start - other.start) for one, other in pairs]) < 0.02


def test_an_htk_model_takes_digital_silence_and_an_htk_dictionary(prosodylab, example, tmp_path):
    audio, text = texts(example)[1]
    samples, rate = soundfile.read(audio)
    (tmp_path / "dict").write_text("HE HH IY1 sp\nHE HH IY1 sil\nWAS W OY0 Z sp\n")
    aligner = Aligner(prosodylab, lexicons=[tmp_path / "dict"])
    plain, padded = aligner.align(samples, text, rate), aligner.align(np.pad(samples, 5 * rate), text, rate)
    assert [phone.label for phone in plain.phones[:5]] == ["HH", "IY1", "W", "OY0", "Z"]
    assert not padded.untranscribed
    assert padded.words[0].start == pytest.approx(plain.words[0].start + 5, abs=0.02)


def test_parameter_files_align_as_their_audio_does(prosodylab, example, tmp_path):
    save_model(prosodylab, tmp_path / "model")
    written, _ = write_features(example, tmp_path / "features", prosodylab.features)
    for path in example.glob("*/*.lab"):
        shutil.copy(path, tmp_path / "features/reader")
    for source, out in ((example, "a"), (tmp_path / "features", "b")):
        report = align_corpus(source, tmp_path / out, model=tmp_path / "model", formats=["textgrid", "lab"], jobs=1)
        assert not report.with_status("failed")
    heard, stored = (
        np.array([word.start for own in find_labels(tmp_path / out).values() for word in own["words"]]) for out in "ab"
    )
    assert abs(np.median(heard - stored)) < 0.002
    for path in written:
        last = (tmp_path / "b/reader" / f"{path.stem}.lab").read_text().splitlines()[-1]
        assert int(last.split()[1]) == int.from_bytes(path.read_bytes()[:4]) * 100_000
    with pytest.raises(LexalignError, match="features"):
        Aligner().align(written[0], "and")
