import csv

import numpy as np
import pytest
import soundfile

from align.corpus.provenance import Provenance, read_provenance
from align.review.check import check_corpus
from align.review.facts import overlap
from align.review.sound import measure

RANDOM = np.random.default_rng(0)
MARKUP = "<img src=x onerror=alert(1)>"


def write(path, samples, text=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, 16000, **options)
    if text is not None:
        path.with_suffix(".lab").write_text(text)
    return path


@pytest.fixture(scope="module")
def planted(tmp_path_factory, clips):
    root = tmp_path_factory.mktemp("planted")
    samples, text = clips[0]
    for at, clip in enumerate(clips):
        write(root / f"in/ann/good{at}.wav", *clip)
    for name, own in {
        "clipped": (4 * samples / samples.max()).clip(-1, 1),
        "limited": samples.clip(-samples.max() / 4, samples.max() / 4),
        "zeros": samples * 0,
        "hiss": RANDOM.normal(0, 0.01, len(samples)),
        "head": samples[: len(samples) // 2],
        "tail": samples[len(samples) // 2 :],
        "empty": np.column_stack([samples, samples * 0]),
        "humming": np.column_stack([0.05 * np.sin(np.arange(len(samples)) * np.pi / 160), samples]),
    }.items():
        write(root / f"in/ann/{name}.wav", own, text)
    write(root / "in/ann/wrong.wav", samples, clips[2][1])
    write(root / "in/ann/untold.wav", samples)
    write(root / f"in/{MARKUP}/=odd.wav", clips[1][0], clips[1][1].replace("man", "<script>alert(1)</script> mahnn"))
    return root, check_corpus(root / "in", root / "out", jobs=1)


def test_each_planted_fault_is_named(planted):
    report = csv.DictReader((planted[0] / "out/report.tsv").read_text().splitlines(), delimiter="\t")
    rows = {row["file"][4:-4]: row for row in report if row["file"][:3] == "ann"}
    assert {name: row["faults"] for name, row in rows.items() if row["faults"]} == {
        **dict.fromkeys(["clipped", "limited"], "clipped"),
        **dict.fromkeys(["zeros", "hiss"], "silent"),
        **dict.fromkeys(["head", "tail"], "cut off"),
        **dict.fromkeys(["empty", "humming"], "dead channel"),
        "wrong": "wrong text",
        "untold": "failed",
    }
    assert [rows[name]["status"] for name in ("good0", "head", "untold")] == ["ok", "doubtful", "failed"]
    assert "at the end" in rows["head"]["reason"]
    assert "at the start" in rows["tail"]["reason"]
    assert (rows["empty"]["dead_channels"], rows["humming"]["dead_channels"]) == ("2", "1")
    assert rows["untold"]["snr"] == rows["good0"]["snr"] != ""
    whole = soundfile.read(planted[0] / "in/ann/clipped.wav", dtype="int16")[0].astype(int)
    assert int(rows["clipped"]["clipped"]) == (abs(whole) >= 32767).sum()


def test_a_rerun_gives_the_same_report(planted, lexalign):
    root, before = planted[0], (planted[0] / "out/report.tsv").read_text()
    result = lexalign("check", root / "in", root / "out", status=1)
    assert "ann/zeros.wav: silent" in result.stderr
    assert "all speakers" in result.stdout
    assert (root / "out/report.tsv").read_text() == before


def test_the_page_has_the_worst_first_and_text_stays_text(planted, page):
    page.goto((planted[0] / "out/report.html").as_uri())
    names = page.locator("#files td:first-child").all_inner_texts()
    assert names[0] == "ann/untold.wav"
    assert names.index("ann/wrong.wav") < names.index("ann/clipped.wav") < names.index("ann/good0.wav")
    assert f"{MARKUP}/=odd.wav" in names
    assert page.locator("img").count() == 0
    assert "mahnn 1" in page.inner_text("#unknown")
    assert page.locator(".bars > div").first.bounding_box()["width"] > 0


@pytest.mark.parametrize("truth", [0, 10, 20])
def test_snr(clips, tmp_path, truth):
    errors = []
    for clip, _ in clips:
        samples = np.pad(clip - clip.mean(), 8000)  # the clips' own pauses are not silent enough
        noise = RANDOM.normal(0, samples.std() / 10 ** (truth / 20), len(samples))
        errors.append(measure(write(tmp_path / "a.wav", samples + noise + 0.1)).snr - truth)
    assert np.median(np.abs(errors)) < 3


def test_vmr_names_keywords_and_overlap(clips, tmp_path):
    (one, one_text), (other, other_text) = clips[1], clips[4]
    for name in ("M513p001", "M513z002", "F071p001"):
        write(tmp_path / f"in/{name}.wav", one, one_text)
    write(tmp_path / "in/M511b001.wav", one * 0)
    check = check_corpus(tmp_path / "in", tmp_path / "out", keywords=["dispose"], jobs=1)  # he says "disposed"
    minutes = pytest.approx(len(one) / 16000 / 60)
    assert list(check.speakers) == ["07", "51", "all speakers"]
    assert [check.speakers["51"][column] for column in ('"p"', '"z"', '"b"', "keywords")] == [*[minutes] * 3, 1]
    assert 1 / check.speakers["all speakers"]["per minute"] == minutes
    assert (check.totals["flagged"], check.totals["overlapped_speech"]) == (0, 0)
    assert 0.2 < check.totals["phone_coverage"] < 0.6

    write(
        tmp_path / "talk/a.wav",
        np.column_stack([np.pad(one, (0, len(other))), np.pad(other, (16000, len(one) - 16000))]),
    )
    turns = [f"a 1 ann 0 {len(one) / 16000} {one_text}", f"a 2 bob 1 {1 + len(other) / 16000} {other_text}"]
    (tmp_path / "talk/a.stm").write_text("\n".join(turns))
    check = check_corpus(tmp_path / "talk", tmp_path / "talk-out", jobs=1)
    assert check.totals["overlapped_turns"] == 1
    assert 0.25 < check.totals["overlapped_speech"] < 0.55
    assert overlap([(0, 2), (1, 3), (1.5, 2.5), (3, 4), (5, 6)]) == (5, 1.5)


def test_a_sphere_header_names_the_speaker(tmp_path):
    path = write(tmp_path / "a.sph", np.zeros(100), format="NIST")
    fields = b"talker_id -s3 ann\ntalker_gender -s6 female\nspeaking_mode -s4 read\nend_head"
    path.write_bytes((path.read_bytes().partition(b"end_head")[0] + fields).ljust(1224))
    assert read_provenance(path) == Provenance("ann", "f", "", "read")
