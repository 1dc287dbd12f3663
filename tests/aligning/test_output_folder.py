"""What a run leaves alone in its output folder."""

import json
import os
import shutil

import pytest

from align import align_corpus
from align.corpus.labels import find_labels, read_mlf
from phonesets.errors import UsageError


@pytest.fixture
def corpus(example, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for name, number in (("a", "0880"), ("b", "0930")):
        for suffix in (".wav", ".lab"):
            shutil.copy(example / f"reader/austen-{number}{suffix}", folder / f"{name}{suffix}")
    return folder


def run(corpus, out, formats="textgrid", **options):
    return align_corpus(corpus, out, formats=[formats], accent="us", **options)


def test_someone_elses_report_is_not_replaced(corpus, tmp_path):
    (path := tmp_path / "report.tsv").write_text("my\tnotes\n")
    with pytest.raises(UsageError, match="--overwrite"):
        run(corpus, tmp_path)
    assert (path.read_text(), list(tmp_path.glob("*.TextGrid"))) == ("my\tnotes\n", [])
    run(corpus, tmp_path, overwrite=True)
    assert path.read_text().startswith("file\t")


@pytest.mark.parametrize("name", ["a.TextGrid", "aligned.mlf", "htk/dict", "tokens.tsv"])
def test_foreign_and_edited_files_are_kept(corpus, tmp_path, name):
    (path := tmp_path / "out" / name).parent.mkdir(parents=True)
    for _ in ("foreign", "edited"):
        path.write_text("mine")
        assert (run(corpus, tmp_path / "out", "textgrid,mlf,tokens").kept, path.read_text()) == ([path], "mine")
        assert run(corpus, tmp_path / "out", "textgrid,mlf,tokens", overwrite=True).kept == []
        assert path.read_text() != "mine"


def test_an_input_is_never_replaced(corpus):
    before = (corpus / "a.lab").read_text()
    assert {row.status for row in run(corpus, corpus, "lab", overwrite=True).rows} == {"failed"}
    (manifest := corpus / "report.tsv").write_text("path\ttext\na.wav\the was not\n")
    with pytest.raises(UsageError, match="input"):
        run(manifest, corpus, overwrite=True)
    assert ((corpus / "a.lab").read_text(), manifest.read_text()[:4]) == (before, "path")


def test_a_run_on_one_recording_keeps_the_others(corpus, tmp_path):
    out, names = tmp_path / "out", ("aligned.mlf", "htk/dict", "tokens.tsv", "report.tsv")
    run(corpus, out, "mlf,tokens")
    before = [(out / name).read_text().count("\n") for name in names]
    assert [row.file for row in run(corpus / "b.wav", out, "mlf,tokens").rows] == ["b.wav"]
    assert [(out / name).read_text().count("\n") for name in names] == pytest.approx(before, abs=2)
    assert list(read_mlf(out / "aligned.mlf")) == ["a", "b"]


@pytest.mark.parametrize("first", ["textgrid", "mlf"])
def test_labels_from_before_a_correction_are_never_read(corpus, tmp_path, first):
    run(corpus, out := tmp_path / "out", first)
    (corpus / "a.lab").write_text("he was not an ill disposed young fan")
    run(corpus, out, "ctm")
    assert find_labels(out)["a"]["words"][-1].label == "fan"


def test_a_recording_that_cannot_be_read_or_written_fails_alone(corpus, tmp_path):
    for stem in ("x" * 246, "x" * 247, "loop", "pipe"):
        shutil.copy(corpus / "a.lab", corpus / f"{stem}.lab")
    for length in (246, 247):
        shutil.copy(corpus / "a.wav", corpus / f"{'x' * length}.wav")
    (corpus / "loop.wav").symlink_to("loop.wav")
    os.mkfifo(corpus / "pipe.wav")
    rows = run(corpus, tmp_path / "out").rows
    assert [row.status for row in rows] == ["ok", "ok", "failed", "failed", "ok", "failed"]
    assert "too long" in rows[-1].reason
    assert len(list(tmp_path.glob("out/*.TextGrid"))) == 3


def test_a_ledger_with_any_key_altered_is_mended(corpus, tmp_path):
    rows = run(corpus / "a.wav", out := tmp_path / "out", "textgrid,mlf").rows
    head, entry, files = (path := out / ".lexalign/ledger.jsonl").read_text().splitlines()
    fields, report = json.loads(entry), (out / "report.tsv").read_bytes()
    damaged = [fields | {key: value} for key in fields for value in (7, [[]], {"a": []})]
    damaged += [{name: value for name, value in fields.items() if name != key} for key in fields]
    for line in [*map(json.dumps, damaged), "[" * 100_000]:
        path.write_text("\n".join([head, line, files]))
        (out / "report.tsv").write_bytes(report)
        assert run(corpus / "a.wav", out, "textgrid,mlf").rows == rows, line[:300]
