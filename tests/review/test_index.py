"""The index that `check` and `view` share, and what they may write."""

import json
import os
import re
import shutil

import pytest
import soundfile

from align import align_corpus, check_corpus, find_recordings, write_pages
from align.corpus.labels import labels_for
from align.jobs.report import Row
from align.review import check
from align.review.findings import CorpusCheck
from align.review.index import index_html
from phonesets.errors import UsageError

OPTIONS = {"accent": "us", "jobs": 1}


@pytest.fixture
def corpus(tmp_path, clips):
    files = {"ann/a.sph": (1, 1, "NIST"), "bob/a.aiff": (4, 2, "AIFF"), "report.wav": (4, 4, "WAV")}
    for name, (sound, text, kind) in files.items():
        (path := tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, clips[sound][0], 16000, format=kind)
        path.with_suffix(".lab").write_text(clips[text][1])
    return tmp_path / "corpus"


def follow(page, action, argument):
    with page.expect_navigation():
        action(argument)


def shown(path):
    """The labels of each tier of a page."""
    data = json.loads(re.search(r'id="data">(.*)</script>', path.read_text())[1])
    return {name: [item[0] for item in items] for name, _, _, items in data["tiers"]}


def test_the_index_leads_through_the_pages_worst_first(corpus, tmp_path, page, clips):
    check_corpus(corpus, tmp_path / "out", **OPTIONS)
    write_pages(corpus, tmp_path / "viewed", **OPTIONS)
    assert (tmp_path / "viewed/report.html").read_text() == (tmp_path / "out/report.html").read_text()
    page.goto((tmp_path / "out/report.html").as_uri())
    names = page.locator("#list a").all_inner_texts()
    assert (names[0], sorted(names[1:])) == ("bob/a.aiff", ["ann/a.sph", "report.wav"])
    assert page.locator(".transcript").first.inner_text() == clips[2][1]
    follow(page, page.click, "text=bob/a.aiff")
    assert "wrong text" in page.inner_text("#faults")
    assert page.locator("#previous").count() == 0
    page.click("#play")
    page.wait_for_function("() => playhead() > 0")
    follow(page, page.click, "#next")
    assert page.title() == names[1]
    for key, title in [("j", names[2]), ("k", names[1]), ("i", "Review of corpus")]:
        follow(page, page.keyboard.press, key)
        assert page.title() == title
    page.keyboard.press("ArrowDown")
    follow(page, page.keyboard.press, "Enter")
    assert page.title() == names[2]


def test_a_large_index_is_built_as_it_is_read(page, tmp_path):
    rows = [Row(f"f{at}.wav", "failed" if at % 100 == 7 else "ok", "lost", at / 3000) for at in range(3000)]
    stored = {row.file: {"text": f"says {row.file[1:-4]}!"} for row in rows}
    (tmp_path / "a.html").write_text(index_html(CorpusCheck.of(rows, stored), stored, {}, "many"))
    page.set_viewport_size({"width": 640, "height": 800})
    page.goto((tmp_path / "a.html").as_uri())
    assert page.inner_text("#count") == "100 of 3,000"
    assert page.evaluate("document.documentElement.scrollWidth") == 640
    page.click("[data-kind=failed]")
    assert page.inner_text("#count") == "30 of 30"
    page.dblclick("[data-sort=confidence]")
    assert page.locator("#list td").first.inner_text() == "f2907.wav"
    page.keyboard.press("/")
    page.keyboard.type("Says 1207!")
    assert page.locator("#list td:first-child").all_inner_texts() == ["f1207.wav"]


def test_a_large_corpus_gets_pages_for_what_is_flagged(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(check, "_SMALL_BYTES", 0)
    shutil.copy(corpus / "report.wav", corpus / "untold.wav")
    check_corpus(corpus, out := tmp_path / "out", **OPTIONS)
    assert sorted(out.rglob("*.html")) == [out / name for name in ("bob/a.html", "report.html", "untold.html")]


def test_a_partial_rerun_keeps_the_other_rows(corpus, tmp_path):
    check_corpus(corpus, out := tmp_path / "out", **OPTIONS)
    assert len(check_corpus(corpus / "report.wav", out, **OPTIONS).recordings) == 1
    assert all("bob/a.aiff" in (out / name).read_text() for name in ("report.tsv", "report.html"))


def test_a_correction_goes_from_the_page_to_the_labels(corpus, tmp_path, page):
    align_corpus(corpus, aligned := tmp_path / "aligned", **OPTIONS)
    write_pages(corpus, out := tmp_path / "out", labels=aligned)
    page.goto((out / "report.html").as_uri())
    assert page.locator("#list a").first.inner_text() == "bob/a.aiff"
    follow(page, page.click, "text=ann/a.sph")
    for key in ("ArrowRight", "ArrowRight", "s", "s"):
        page.keyboard.press(key)
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "saved" / download.value.suggested_filename)
    recordings = find_recordings(corpus)
    before = labels_for(recordings, aligned).labels[0].tiers["words"][1]
    download.value.save_as(aligned / "ann/a.TextGrid")
    for source in (tmp_path / "saved", aligned):
        labels = labels_for(recordings, source, gold=True).labels
        assert list(labels) == [0]
        assert labels[0].tiers["words"][1].start == pytest.approx(before.start + 0.01)


@pytest.mark.parametrize("kind", ["textgrid", "json"])
def test_labels_are_shown_in_another_phone_set(corpus, tmp_path, kind):
    audio = corpus / "ann/a.sph"
    align_corpus(audio, tmp_path / "aligned", formats=[kind], **OPTIONS)
    write_pages(audio, tmp_path / "labelled.html", labels=tmp_path / "aligned", phones="ipa")
    write_pages(audio, tmp_path / "fresh.html", phones="ipa", **OPTIONS)
    labelled, fresh = (" ".join(shown(tmp_path / f"{name}.html")["phones"]) for name in ("labelled", "fresh"))
    assert "ŋ" in labelled == re.sub("[ˈˌ]", "", fresh)
    pages, [failure] = write_pages(corpus / "report.wav", tmp_path, labels=next((tmp_path / "aligned").glob("a.*")))
    assert (pages, "these labels last 2.99 s" in failure.message) == ([], True)


@pytest.mark.parametrize(
    ("command", "source", "out", "name"),
    [
        (check_corpus, "", "", "report.tsv"),
        (check_corpus, "", "", "report.html"),
        (write_pages, "", "", "report.html"),
        (write_pages, "ann/a.sph", "", "a.html"),
        (write_pages, "ann/a.sph", "mine.html", "mine.html"),
    ],
)
def test_other_files_are_not_replaced_and_links_are_followed(corpus, tmp_path, command, source, out, name):
    def run(**options):
        command(corpus / source, tmp_path / "out" / out, **OPTIONS, **options)

    (tmp_path / "out").mkdir()
    (tmp_path / "theirs").write_text("<html>Someone's work")
    (path := tmp_path / "out" / name).symlink_to(tmp_path / "theirs")
    with pytest.raises(UsageError, match="--overwrite"):
        run()
    assert path.read_text() == "<html>Someone's work"
    run(overwrite=True)
    run()
    assert path.is_symlink()
    assert "a.sph" in (tmp_path / "theirs").read_text()
    if not out:
        path.write_text(path.read_text() + "a note")
        with pytest.raises(UsageError, match="edited"):
            run()
    path.unlink()
    os.link(corpus / "ann/a.lab", path)
    with pytest.raises(UsageError, match="this input"):
        run(overwrite=True)


def test_one_page_that_is_not_ours_fails_alone(corpus, tmp_path):
    (tmp_path / "out/ann").mkdir(parents=True)
    (tmp_path / "out/ann/a.html").write_text("mine")
    pages, [failure] = write_pages(corpus, tmp_path / "out", **OPTIONS)
    assert (len(pages), failure.path.read_text()) == (2, "mine")
