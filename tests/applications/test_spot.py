import json
from dataclasses import replace
from math import inf

import numpy as np
import pytest
import soundfile

from align.acoustics.model_file import load_model
from align.aligner import Aligner
from align.applications.decoding.corpus import Findings
from align.applications.spotting.merit import read_references, score_hits
from align.applications.spotting.spotter import Hit, Spotter
from align.formats.tiers import Interval
from phonesets.errors import LexalignError, UsageError

KEYWORDS = ["Consider", "dispose", "amiable", "respectable", "cold hearted", "microphone"]
SAID = {"0870": ["consider"], "0880": ["dispose"], "0890": ["cold_hearted", "dispose"]}
SAID |= {"0920": ["amiable", "respectable"], "0930": ["amiable"]}


@pytest.fixture(scope="module")
def spotter():
    return Spotter(KEYWORDS)


def test_keywords_forms_and_phrases_are_found_where_they_are_spoken(spotter, example):
    found = spotter.spot_corpus(example).found
    assert {name[-4:]: [hit.keyword for hit in hits] for name, hits in found.items()} == SAID
    wav = example / "reader" / "austen-0880.wav"
    word = next(w for w in Aligner().align(wav, wav.with_suffix(".lab").read_text()).words if w.label == "disposed")
    [hit] = spotter.spot(wav)
    assert (hit.keyword, hit.start, hit.end) == (
        "dispose",
        pytest.approx(word.start, abs=0.08),
        pytest.approx(word.end, abs=0.08),
    )


def test_a_long_recording_gives_each_hit_once(spotter, example):
    samples, rate = soundfile.read(example / "reader" / "austen-0930.wav")
    [first] = spotter.spot(samples, rate)
    starts = [hit.start for hit in spotter.spot(np.tile(samples, 30), rate)]
    assert starts == pytest.approx(first.start + np.arange(30) * len(samples) / rate, abs=0.08)


def test_the_form_that_was_spoken_is_named(example):
    wav = example / "reader" / "austen-0870.wav"
    assert [hit[:2] for hit in Spotter(["prudent"]).spot(wav)] == [("prudent", "prudently")]
    assert Spotter(["prudent"], forms=False).keyword_of == {"prudent": "prudent"}


def test_numbers_and_abbreviations_are_read_as_in_transcripts(example):
    spotter = Spotter(["Mr. John Dashwood", "$1,200"])
    assert [hit.form for hit in spotter.spot(example / "reader" / "austen-0870.wav")] == ["mr._john_dashwood"]
    assert spotter.notes == []


def test_silence_holds_no_keyword(spotter):
    assert spotter.spot(np.zeros(32000), 16000) == []
    assert spotter.spot(np.random.default_rng(0).normal(size=32000), 16000) == []


@pytest.mark.parametrize("keywords", [["mail", "male model"], ["male model", "email", "mail"]])
def test_a_keyword_uses_its_own_phones_wherever_it_is_in_the_list(keywords):
    model = load_model()
    own = {"m_02": model.hmms["n"], "l_02": model.hmms["r"], "m_01": model.hmms["b"]}
    spotter = Spotter(
        keywords, replace(model, hmms=model.hmms | own, keywords=("message", "mail")), accent="us", forms=False
    )
    hmms = spotter.decoder.model.hmms
    chains = [[list(hmms)[phone] for phone in chain.phones] for chain in spotter.decoder.loop.chains]
    [special] = [chain for chain in chains if any("_" in phone for phone in chain)]
    assert [hmms[phone] for phone in special] == [own["m_02"], model.hmms["ey"], own["l_02"]]


@pytest.mark.parametrize("keywords", [[], "word", ["☺"]])
def test_keywords_that_cannot_be_spotted_are_refused(keywords):
    with pytest.raises(UsageError):
        Spotter(keywords)


def test_the_figure_of_merit_by_hand():
    # One keyword for half an hour: the rates of 1 to 10 allow 0, 1, 1, 2, 2, 3, 3, 4, 4 and 5 false alarms.
    ranked = [10, 500, 20, 10, 501, 30, 502, 503, 504, 40]
    hits = [Hit("mail", "mails", at, at + 0.4, 0.95 - rank / 10) for rank, at in enumerate(ranked)]
    findings, forms = Findings({"ann/a": hits}, {"ann/a": 1800}, {}), {"mail": "mail", "mailed": "mail"}
    words = [Interval("Mailed,", at, at + 0.5) for at in (10, 20, 30, 40)]
    overall, by_keyword = score_hits(findings, {"a": words}, forms, 0.5)
    assert overall == by_keyword["mail"] == (4, 2, 3, 50, 6, pytest.approx(25 * (1 + 2 * 4 + 3 * 5) / 10))
    untimed = [word._replace(start=0, end=inf) for word in words]
    assert score_hits(findings, {"a": untimed}, forms, 0.5)[0][:3] == (4, 4, 1)
    with pytest.raises(LexalignError, match="nothing for the recording 'ann/a'"):
        score_hits(findings, {"b": words}, forms)


def test_references_are_timed_if_they_can_be(tmp_path):
    (tmp_path / "a.lab").write_text("some mail")
    assert read_references(tmp_path) == {"a": [("some", 0, inf), ("mail", 0, inf)]}
    (tmp_path / "a.ctm").write_text("a 1 2.0 0.5 mail\n")
    assert read_references(tmp_path) == {"a": [("mail", 2, 2.5)]}


def test_the_command_prints_ctm_or_figures(lexalign, example, tmp_path):
    (keywords := tmp_path / "keywords.txt").write_text("SELFISH\ncold hearted\n")
    rows = [line.split() for line in lexalign("spot", example, "--keywords", keywords).stdout.splitlines()]
    assert [(row[0][-4:], row[4]) for row in rows] == [("0890", "cold_hearted"), ("0890", "selfish")]
    assert all(row[0].startswith("austen") and row[1] == "1" and 0 < float(row[5]) <= 1 for row in rows)
    figures = json.loads(lexalign("spot", example, "--keywords", keywords, "--reference", example, "--json").stdout)
    assert [figures["total"][name] for name in ("occurrences", "hits", "false_alarms")] == [2, 2, 0]
