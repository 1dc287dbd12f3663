import os
import pickle
import shutil

import pytest

from align.corpus.discovery import find_recordings
from align.jobs.ledger import Ledger
from phonesets.errors import LexalignError, UsageError
from phonesets.journal import FOLDER


@pytest.fixture
def corpus(make):
    return make("s/a.wav", "s/b.wav", {"s/a.lab": "one", "s/b.lab": "two"})


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def run(corpus, out, settings="model", suffixes=(".TextGrid",), overwrite=False, record=True):
    """A run in miniature. Returns the names that it had to do."""
    recordings = find_recordings(corpus, exclude=out)
    ledger, done = Ledger(out, recordings, overwrite=overwrite), []
    for recording in recordings:
        data = f"{settings} {recording.utterances[0].text}".encode()
        contents = {out / f"{recording.name}{suffix}": data for suffix in suffixes}
        plan = pickle.loads(pickle.dumps(ledger.plan(recording, settings, contents)))
        if plan.current:
            assert plan.result == {"file": recording.file}
            continue
        receipt = plan.write(contents)
        assert set(receipt.kept) <= set(plan.kept)
        if record:
            ledger.record(receipt, {"file": recording.file})
        done.append(recording.name.name)
    if record:
        ledger.close()
    return done


def test_a_rerun_does_only_what_changed(corpus, out):
    assert run(corpus, out) == ["a", "b"]
    assert run(corpus, out) == []
    (corpus / "s/a.lab").write_text("uno")
    assert run(corpus, out) == ["a"]
    assert (out / "s/a.TextGrid").read_text() == "model uno"
    (out / "s/b.TextGrid").unlink()
    assert run(corpus, out) == ["b"]
    assert run(corpus, out, "other") == ["a", "b"]
    assert run(corpus, out, "other", (".TextGrid", ".json")) == ["a", "b"]
    assert run(corpus, out, "other", (".json",)) == []


def test_audio_counts_by_its_contents(corpus, out, tmp_path):
    run(corpus, out)
    assert run(shutil.copytree(corpus, tmp_path / "copy", copy_function=shutil.copy), out) == []
    assert run(corpus, out) == []
    before = (audio := corpus / "s/a.wav").stat()
    audio.write_bytes(audio.read_bytes()[:-1] + b"\1")
    os.utime(audio, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(corpus, out) == ["a"]


def test_audio_that_changes_during_the_run_is_redone(corpus, out):
    recording = find_recordings(corpus)[0]
    with Ledger(out) as ledger:
        plan = ledger.plan(recording, "", [out / "a"])
        recording.audio.write_bytes(b"new")
        ledger.record(plan.write({out / "a": b"from the old audio"}), None)
    assert not Ledger(out).plan(recording, "", [out / "a"]).current


def test_a_format_left_behind_is_stale_but_still_ours(corpus, out):
    run(corpus, out, "old", (".TextGrid", ".json"))
    run(corpus, out, "new")
    assert run(corpus, out, "new", (".json",)) == ["a", "b"]
    assert (out / "s/a.json").read_text() == "new one"


def test_a_correction_is_kept_until_told_otherwise(corpus, out):
    run(corpus, out)
    (grid := out / "s/a.TextGrid").write_text("corrected")
    assert run(corpus, out) == []
    assert run(corpus, out, "new", (".TextGrid", ".json")) == ["a", "b"]
    assert run(corpus, out, "new", (".TextGrid", ".json")) == []
    assert (grid.read_text(), (out / "s/a.json").read_text()) == ("corrected", "new one")
    assert run(corpus, out, "new", overwrite=True) == ["a"]
    assert grid.read_text() == "new one"


def test_a_file_that_we_never_wrote_is_kept(corpus, out, make):
    make({"s/a.TextGrid": "theirs"}, folder="out")
    run(corpus, out)
    run(corpus, out, "new")
    assert (out / "s/a.TextGrid").read_text() == "theirs"


def test_a_correction_made_during_the_run_is_kept(corpus, out):
    run(corpus, out)
    plan = Ledger(out).plan(find_recordings(corpus)[0], "new", [grid := out / "s/a.TextGrid"])
    grid.write_text("corrected")
    assert plan.write({grid: b"new"}).kept == (grid,)
    assert grid.read_text() == "corrected"


def test_an_input_is_never_replaced(corpus):
    with pytest.raises(LexalignError, match=r"s/a\.lab is one of the inputs"):
        run(corpus, corpus / "s/..", suffixes=(".lab",), overwrite=True)
    assert (corpus / "s/a.lab").read_text() == "one"


def test_after_a_kill_our_files_and_corrections_are_told_apart(corpus, out):
    run(corpus, out, "old", record=False)
    (out / "s/b.TextGrid").write_text("corrected")
    (out / "s/.0123456789ab.part").write_text("half")
    assert run(corpus, out, "new") == ["a", "b"]
    assert {path.name: path.read_text() for path in (out / "s").iterdir()} == {
        "a.TextGrid": "new one",
        "b.TextGrid": "corrected",
    }
    assert [path.name for path in (out / FOLDER).iterdir()] == ["ledger.jsonl"]


def test_the_ledger_may_be_torn_at_any_byte(corpus, out, tmp_path, monkeypatch):
    run(corpus, out, "old")
    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "close", lambda self: None)
        before = (out / FOLDER / "ledger.jsonl").stat().st_size
        run(corpus, out, "new")
    data, redone = (out / FOLDER / "ledger.jsonl").read_bytes(), set()
    for size in [*range(before, len(data), 23), len(data)]:
        torn = shutil.copytree(out, tmp_path / str(size))
        (torn / FOLDER / "ledger.jsonl").write_bytes(data[:size])
        redone.add(len(run(corpus, torn, "new")))
        run(corpus, torn, "newest")
        assert (torn / "s/b.TextGrid").read_text() == "newest two"
    assert redone == {0, 1, 2}


def test_a_lost_ledger_costs_only_time(corpus, out):
    run(corpus, out)
    shutil.rmtree(out / FOLDER)
    assert run(corpus, out) == ["a", "b"]
    run(corpus, out, "new")
    assert (out / "s/a.TextGrid").read_text() == "new one"


def test_refusals_come_before_any_work(out, make):
    out.write_text("a file")
    with pytest.raises(UsageError, match="cannot write"):
        Ledger(out / "below")
    with pytest.raises(UsageError, match="another version"):
        Ledger(make({f"{FOLDER}/ledger.jsonl": '{"version": 99}'}))
