"""Whole corpora, through the command and `align_corpus`."""

import csv
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
import textgrid

from align import align_corpus
from align.corpus.discovery import find_recordings
from align.jobs.loop import divide, weight


@pytest.fixture
def corpus(example, tmp_path):
    return shutil.copytree(example, tmp_path / "corpus")


@pytest.fixture(scope="module")
def larger(example, tmp_path_factory):
    """Enough for several tasks and for worker processes."""
    folder = tmp_path_factory.mktemp("larger")
    for speaker in range(12):
        shutil.copytree(example / "reader", folder / f"speaker{speaker}")
    return folder


def report(out):
    with (out / "report.tsv").open(encoding="utf-8") as file:
        return {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}


def words(path):
    return [interval.mark for interval in textgrid.TextGrid.fromFile(str(path)).getFirst("words") if interval.mark]


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file() and ".lexalign" not in path.parts)
    return {path.relative_to(out): path.read_bytes() for path in files}


def test_bad_files_fail_alone_with_their_reasons(lexalign, corpus, tmp_path):
    (corpus / "reader/austen-0880.lab").unlink()
    (corpus / "reader/austen-0890.wav").write_bytes(b"")
    result = lexalign("align", corpus, tmp_path / "out", status=1)
    rows = report(tmp_path / "out")
    assert [row["status"] for row in rows.values()] == ["ok", "failed", "failed", "ok", "ok"]
    assert "transcript" in rows["reader/austen-0880.wav"]["reason"]
    assert "empty" in rows["reader/austen-0890.wav"]["reason"]
    assert all(row["reason"] in result.stderr for row in rows.values())
    assert not result.stdout
    assert (
        words(tmp_path / "out/reader/austen-0930.TextGrid") == (corpus / "reader/austen-0930.lab").read_text().split()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--accent", "fr"], "accent"),
        (["--format", "doc"], "format"),
        (["--model", "missing.model"], "missing.model"),
        (["--model", "corpus/README.md"], "not a lexalign acoustic model"),
        (["--phones", "klingon"], "klingon"),
        (["--scheduler", "nonsense://127.0.0.1"], "scheduler"),
    ],
)
def test_a_wrong_call_is_refused(lexalign, corpus, tmp_path, arguments, message):
    assert message in lexalign("align", corpus, "out", *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.rglob("*.TextGrid"))


def test_an_unwritable_folder_is_refused_before_any_work(lexalign, corpus):
    assert "cannot write" in lexalign("align", corpus, corpus / "README.md/out", status=2).stderr


def test_a_rerun_does_just_what_changed(corpus, tmp_path):
    out = tmp_path / "out"
    assert align_corpus(corpus, out, accent="us").reused == 0
    assert align_corpus(corpus, out, accent="us").reused == 5
    (out / "reader/austen-0930.TextGrid").unlink()
    assert align_corpus(corpus, out, accent="us").reused == 4
    shutil.copytree(corpus / "reader", corpus / "second")
    align_corpus(corpus, out, accent="us")
    (corpus / "reader/austen-0880.lab").write_text("He was not an ill-disposed young man.")
    assert align_corpus(corpus, out, accent="us").reused == 5  # the other speaker's
    assert words(out / "reader/austen-0880.TextGrid")[4] == "ill-disposed"
    assert align_corpus(corpus, out, accent="gb").reused == 0


def test_two_corpora_with_one_name_share_nothing(corpus, tmp_path):
    other = shutil.copytree(corpus, tmp_path / "other/corpus")
    for suffix in (".wav", ".lab"):
        shutil.copy(corpus / f"reader/austen-0930{suffix}", other / f"reader/austen-0880{suffix}")
    align_corpus(corpus, tmp_path / "out")
    align_corpus(other, tmp_path / "out")
    assert words(tmp_path / "out/reader/austen-0880.TextGrid")[-1] == "himself"


def test_a_corrected_textgrid_is_kept_unless_told(corpus, tmp_path):
    out, grid = tmp_path / "out", tmp_path / "out/reader/austen-0880.TextGrid"
    align_corpus(corpus, out)
    grid.write_text(grid.read_text().replace('"young"', '"corrected"'))
    assert align_corpus(corpus, out, phones="ipa").kept == [grid]
    assert "corrected" in words(grid)
    align_corpus(corpus, out, phones="ipa", overwrite=True)
    assert "young" in words(grid)


def test_guesses_can_be_corrected_and_passed_back(corpus, tmp_path):
    pytest.importorskip("pynini")
    (corpus / "reader/austen-0880.lab").write_text("he was not an ill disposed yunggh man")
    guesses = align_corpus(corpus, tmp_path / "out").guesses
    assert "yunggh\t" in guesses.read_text()
    guesses.write_text("yunggh\ty ah ng\n")
    rows = align_corpus(corpus, tmp_path / "out", lexicons=[guesses]).rows
    assert "yunggh" not in rows[1].unknown
    assert guesses.read_text() == "yunggh\ty ah ng\n"


def test_swapped_transcripts_rank_worst_and_are_flagged(larger, tmp_path):
    corpus = shutil.copytree(larger, tmp_path / "corpus", ignore=shutil.ignore_patterns("speaker[4-9]", "speaker1?"))
    one, other = corpus / "speaker0/austen-0880.lab", corpus / "speaker2/austen-0930.lab"
    texts = one.read_text(), other.read_text()
    one.write_text(texts[1])
    other.write_text(texts[0])
    rows = sorted(align_corpus(corpus, tmp_path / "out", jobs=1).rows, key=lambda row: row.confidence)
    assert {row.file for row in rows[:2]} == {"speaker0/austen-0880.wav", "speaker2/austen-0930.wav"}
    assert [row.status for row in rows] == ["doubtful"] * 2 + ["ok"] * 18


def test_one_speakers_files_are_shared_among_workers(tmp_path):
    for number in range(200):
        soundfile.write(tmp_path / f"{number}.wav", np.zeros(3 * 16000), 16000)
        (tmp_path / f"{number}.lab").write_text("hello")
    found = find_recordings(tmp_path)
    sizes = [len(group) for group in divide(found, list(map(weight, found)))]
    assert len(sizes) > 1
    assert (sum(sizes), max(sizes) - min(sizes) <= 1) == (200, True)


@pytest.fixture(scope="module")
def alone(lexalign, larger, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    lexalign("align", larger, out, "--jobs", 1, "--format", "textgrid,json")
    return contents(out)


def command(larger, out, *arguments):
    return [sys.executable, "-m", "align", "align", larger, out, "--format", "textgrid,json", *arguments]


def wait_for_output(out, process):
    deadline = time.monotonic() + 120
    while not any(out.rglob("*.TextGrid")):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_killed_run_is_finished_by_a_rerun_with_the_same_bytes(larger, alone, tmp_path):
    with subprocess.Popen(command(larger, tmp_path, "--jobs", "2")) as process:
        wait_for_output(tmp_path, process)
        process.kill()
    whole = {name: data for name, data in contents(tmp_path).items() if name.suffix != ".part"}
    assert whole.items() < alone.items()
    time.sleep(0.5)  # for the workers to notice
    subprocess.run(command(larger, tmp_path, "--jobs", "2"), check=True)
    assert contents(tmp_path) == alone


def test_a_cluster_gives_the_same_bytes_when_a_worker_is_killed(larger, alone, failing_cluster, tmp_path):
    subprocess.run(command(larger, tmp_path, "--scheduler", failing_cluster), check=True, timeout=120)
    assert contents(tmp_path) == alone


def test_each_speaker_gets_the_accent_that_fits(shared, tmp_path):
    for speaker in ("p232", "p257"):  # left out of training
        shutil.copytree(shared / "speech/british" / speaker, tmp_path / "corpus" / speaker)
    shutil.copytree(shared / "gold/timit", tmp_path / "corpus", dirs_exist_ok=True)
    accents = align_corpus(tmp_path / "corpus", tmp_path / "out", jobs=1).accents
    assert sorted(accents.values()) == ["gb"] * 2 + ["us"] * 8
    assert accents["p232"] == accents["p257"] == "gb"


def test_a_flat_folder_may_hold_several_accents(shared, tmp_path):
    british = sorted((shared / "speech/british/p227").glob("*.opus"), key=lambda path: -path.stat().st_size)[:1]
    for audio in (*british, *(shared / "speech/test/ls4970").glob("*.opus")):
        for path in (audio, audio.with_suffix(".lab")):
            shutil.copy(path, tmp_path)
    rows = align_corpus(tmp_path, tmp_path / "out", jobs=1).rows
    assert {row.file for row in rows if row.accent == "gb"} == {path.name for path in british}
