"""Transcripts from Praat, recognisers, CLAN, FAVE and subtitle editors, and files that are not what they seem."""

import json
import os
import re

import pytest
from parselmouth.praat import call

from align.corpus.discovery import find_recordings
from align.corpus.files import walk
from align.formats.chat import parse_chat
from align.formats.subtitles import parse_subtitles
from align.formats.textgrid import _trigraphs, format_textgrid, parse_grid


def read(make, name, content):
    (recording,) = find_recordings(make("a.wav", {name: content}))
    return recording


@pytest.mark.parametrize("form", ["text", "short text", "chronological text", "binary"])
def test_each_form_that_praat_saves(tmp_path, form):
    grid = call("Create TextGrid", 1, 3, "Ann bell Al", "bell")
    call(grid, "Insert boundary", 1, 2)
    call(grid, "Set interval text", 1, 2, 'na\\i"ve "\\sw"\n2')
    call(grid, "Insert point", 2, 1.5, "ding")
    call(grid, f"Save as {form} file", str(path := tmp_path / "a.TextGrid"))
    assert parse_grid(path.read_bytes()) == (
        *(1, 3),
        [
            ("Ann", [("", 1, 2), ('naïve "ə"\n2', 2, 3)], False),
            ("bell", [("ding", 1.5, 1.5)], True),
            ("Al", [("", 1, 3)], False),
        ],
    )


def test_trigraphs_are_read_and_escaped_as_praat_shows_them(tmp_path):
    typed = "".join(f"\\{code}" for code in _trigraphs()) + " r\\ a \\.PERIOD \\"
    grid = call("Create TextGrid", 0, 1, "a", "")
    call(grid, "Set interval text", 1, 1, typed)
    call(grid, "Save as text file", str(path := tmp_path / "a.TextGrid"))
    call(grid, "Convert to Unicode")
    assert parse_grid(path.read_bytes()).labelled()["a"][0].label == call(grid, "Get label of interval", 1, 1)
    assert parse_grid(format_textgrid({"a": [(typed, 0, 1)]}, 1).encode()).labelled()["a"][0].label == typed


@pytest.mark.parametrize(("start", "end", "expected"), [(60, 61, (0.25, 1)), (0.5, 1, (0.75, 1))])
def test_a_part_cut_out_with_its_times_starts_where_its_sound_does(make, tmp_path, start, end, expected):
    grid = call("Create TextGrid", start, end, "Ann", "")
    call(grid, "Insert boundary", 1, start + 0.25)
    call(grid, "Set interval text", 1, 2, "hi")
    call(grid, "Save as text file", str(path := tmp_path / "saved"))
    assert read(make, "a.TextGrid", path.read_bytes()).utterances[0][2:4] == expected


@pytest.mark.parametrize(
    ("body", "turns"),
    [
        ("<v Ann>one\ntwo\n\n@\nthree", [[("one two", "Ann")], [("three", "")]]),
        ("<v Ann>one</v> two\n\n@\n<v Al>three", [[("one", "Ann"), ("two", "")], [("three", "Al")]]),
        ("in\n1984\n\n@\n2001", [[("in 1984", "")], [("2001", "")]]),
        ("2\n\n@\nin\n3\n", [[("2", "")], [("in 3", "")]]),
        ("one\n\nNOTE two\nthree\n\nfour\n@\nNOTE five", [[("one", "")], [("NOTE five", "")]]),
        ("ANN: one\n- AL: two\n\n@\nthree", [[("one", "ANN"), ("two", "AL")], [("three", "AL")]]),
    ],
)
def test_webvtt_cues(body, turns):
    text = "WEBVTT\n\n1\n00:00.000 --> 00:01.000\n" + body.replace("@", "00:01.000 --> 00:02.000")
    assert [[turn[:2] for turn in cue.turns] for cue in parse_subtitles(text).cues] == turns


def test_srt_numbers_need_no_empty_line():
    text = "1\n0:0:1,0 --> 0:0:2,0\nin\n1984\n2\n0:0:2,0 --> 0:0:3,0\nin\n2001\n\n0:0:3,0 --> 0:0:4,0\nend"
    assert [cue.lines for cue in parse_subtitles(text).cues] == [("in", "1984"), ("in", "2001"), ("end",)]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("&-um I (.) &+wa want xxx .", "um I wa- want [unintelligible]."),
        ("<I want> [/] I wanna [: want to] go [* m] +...", "I want I wanna go."),
        ("+< (be)cause 0it is bana:nas &=laughs &*MOT:yeah !", "cause is bananas [laughs]!"),
        ("gaga@b ice+cream New_York ‡\n\t⌈yes⌉ ↑no [=! cries] +/?", "gaga ice cream New York, yes no?"),
    ],
)
def test_chat_gives_what_was_said(line, said):
    cues = parse_chat(f"@Begin\n*CHI:\t{line}\n%mor:\tpro|I\n\tv|want\n*MOT:\t0 [=! nods] .\n@End")
    assert [turn.text for cue in cues for turn in cue.turns] == [said]


SEGMENTS = [
    {"id": 0, "start": 0.1, "end": 0.4, "text": " One.", "speaker": "Ann"},
    {"id": 1, "start": 0.5, "end": 0.9, "text": " Two?", "speaker": "Al"},
]
FAVE = "AN\tAnn\t0.1\t0.4\tOne.\nAL\tAl\t0.5\t0.9\tTwo?\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps({"text": "One. Two?", "segments": SEGMENTS}, indent=1)),
        ("a.json", json.dumps(SEGMENTS)),
        ("a.wav.json", json.dumps({"chunks": [own | {"timestamp": [own["start"], own["end"]]} for own in SEGMENTS]})),
        ("a.jsonl", "\n".join(map(json.dumps, SEGMENTS))),
        ("a.txt", json.dumps({"segments": SEGMENTS})),
        ("a.jsonl", "\n".join(json.dumps(own | {"audio_filepath": "a.wav"}) for own in SEGMENTS)),
        ("a.cha", "@UTF8\n*Ann:\tOne . \x15100_400\x15\n*Al:\tTwo ? \x15500_900\x15\n"),
        ("a.txt", FAVE),
        ("a.txt", "Code\tSpeaker\tStart\tEnd\tText\n" + FAVE.replace("AN", "1").replace("AL", "2")),
        ("a.txt", FAVE.replace("\t", ",")),
        ("a.txt", re.sub(r"([^\t\n]+)", r'"\1"', FAVE)),
        ("a.tsv", FAVE.replace("0.", "0,")),
        ("a.csv", FAVE.replace("\t", ";")),
        ("a.txt", "Ann\t\t00:00:00.100\t00:00:00.400\t00:00:00.300\tOne.\nAl\t\t0:00.5\t0:00.9\t0:00.4\tTwo?\n"),
        ("a.txt", "WEBVTT\n\n0:00.1 --> 0:00.4\n<v Ann>One.\n\n0:00.5 --> 0:00.9\n<v Al>Two?"),
    ],
)
def test_speakers_and_times(make, name, content):
    recording = read(make, name, content)
    turns = [turn._replace(start=cue.start, end=cue.end) for cue in recording.layout.cues for turn in cue.turns]
    assert [turn[:4] for turn in turns or recording.utterances] == [("One.", "Ann", 0.1, 0.4), ("Two?", "Al", 0.5, 0.9)]


@pytest.mark.parametrize(
    ("name", "row", "times"),
    [
        ("manifest.json", {"audio_filepath": "a.wav", "duration": 0.99, "text": "hi"}, (0, None)),
        (
            "manifest.json",
            {"audio_filepath": "/gone/a.wav", "offset": 0.25, "duration": 0.5, "text": "hi"},
            (0.25, 0.75),
        ),
        ("metadata.jsonl", {"file_name": "a.wav", "transcription": "hi", "tags": [1]}, (0, None)),
        ("data.json", [{"audio": {"path": "a.wav"}, "sentence": "hi"}], (0, None)),
    ],
)
def test_json_manifests(make, name, row, times):
    corpus = make("a.wav", {name: json.dumps(row)})
    for source in (corpus, corpus / name):
        assert [own.utterances[0][:4] for own in find_recordings(source)] == [("hi", "corpus", *times)]


def test_numbered_segments_are_no_manifest_and_other_json_is_no_transcript(make):
    files = {"0.json": json.dumps(SEGMENTS), "1.json": '{"rate": 8000}', "2.json": "{", "2.lab": "hi"}
    zero, one, two = find_recordings(make("0.wav", "1.wav", "2.wav", files))
    assert [turn.text for turn in (*zero.utterances, *two.utterances)] == ["One.", "Two?", "hi"]
    assert "1.json:1: expected `segments`" in one.problem


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", FAVE + "AN\tAnn\t1.2\tsoon\tThree\n", "a.txt:3: 'soon' is not a time"),
        ("a.txt", "0.1\t0.2\tone\n0.2\t0.3\ttwo\nthree\n", "a.txt:3: expected 3 cells"),
        ("a.txt", '{"segments": [{"text": "one"}', "a.txt:1: not valid JSON"),
        ("a.json", '{"segments": [{"text": "one"}, {"start": 1}]}', "a.json:1: segment 2"),
        ("a.json", '{"text": "one", "start": "soon"}', "'soon' is not a time"),
        ("a.json", "[" * 1_000_000, "nested too deeply"),
        ("a.json", '{"text": ' + "9" * 20_000 + "}", "thousands of digits"),
        ("a.cha", "@Begin\n*CHI:\tone\ntwo .", "a.cha:3: expected a line"),
        ("a.cha", "*CHI:\tone \x1512\x15", "a.cha:1: a time bullet"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nx\n\n2\n00:00:02,000 - 00:00:03,000\ny", "a.srt:6: wrong cue"),
        ("a.trn", "{ a / " * 50_000 + "b" + " }" * 50_000 + " (a)", "a.trn:1: .* nested more than 20"),
        ("a.txt", "".join(f"c\ts{at}\t0.1\t0.2\thi\n" for at in range(1001)), "limit is 1000 speakers"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_is_never_taken_for_plain_text(make, name, content, message):
    assert re.search(message, read(make, name, content).problem)


def test_circular_links_and_pipes_fail_alone(make):
    corpus = make("a.wav", "b.wav", "c.wav", {"a.lab": "hi", "d.lab": "hi"})
    os.mkfifo(corpus / "b.lab")
    for name in ("c.lab", "d.wav", "loop"):
        (corpus / name).symlink_to(name)
    problems = [recording.problem.rpartition(": ")[2] for recording in find_recordings(corpus)]
    assert problems == ["", "not a plain file", "Too many levels of symbolic links", ""]
    assert "b.lab" not in [file.relative for file in walk(corpus)]
