import re
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from align.alignment import Utterance
from align.corpus.discovery import find_recordings
from align.corpus.transcripts import read_transcript
from align.formats.subtitles import parse_subtitles
from align.formats.textgrid import format_textgrid
from phonesets.errors import UsageError

EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER/><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="3" TIME_VALUE="800"/>
<TIME_SLOT TIME_SLOT_ID="2" TIME_VALUE="400"/>
</TIME_ORDER>
<TIER TIER_ID="Z" PARTICIPANT="Zoë"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="1"
TIME_SLOT_REF2="3"><ANNOTATION_VALUE>Hi &amp; bye</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="French" PARENT_REF="Z"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a">
<ANNOTATION_VALUE>Salut</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="Al"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="c" TIME_SLOT_REF1="2" TIME_SLOT_REF2="3">
<ANNOTATION_VALUE>hm</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>
"""
TIMED = {
    "a.eaf": EAF,
    "a.TextGrid": format_textgrid({"Zoë": [("Hi & bye", 0, 0.8)], "Al": [("hm", 0.4, 0.8)], "notes": [("x", 0, 1)]}, 1),
    "a.stm": ";; c\na 1 Zoë 0 0.8 <O,F> Hi & { @ / bye }\na 1 Al 0.4 0.8 (hm)\n"
    "a 1 x 1 2 ignore_time_segment_in_scoring\n",
    "a.tsv": "file\tspeaker\tstart_ms\tend_ms\ttext\na\tZoë\t0\t800\tHi & bye\na\tAl\t400\t800\thm\n",
}
SUBTITLES = {
    "a.srt": "1\n00:00:02,000 --> 00:00:03,000\n<i>Café</i>\n{\\an8}- 42\n\n2\n00:00:03,100 --> 00:00:04,000\n7\n\n"
    "3\n00:01:00,000 --> 00:01:01,000\nlater\n",
    "a.vtt": "WEBVTT\n\n00:02.000 --> 00:03.000 align:start\n<c.red>Caf&eacute;</c> 42\n\nNOTE no\nwords\n\n"
    "00:03.100 --> 00:04.000\n7\n\n01:00.000 --> 01:01.000\nlater\n",
}
SAVED = [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    lambda text: text.replace("\n", "\r").rstrip().encode("utf-8-sig"),
    lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    lambda text: (text if text.startswith("<") else f"Interview, second day\n\n{text}").encode(),
]


def utterances(make, name, content, **options):
    (recording,) = find_recordings(make("a.wav", {name: content}, **options))
    assert not recording.problem
    return recording.utterances


def words(path):
    return " ".join(item.text for item in read_transcript(path).utterances)


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.lab", "Two\r\nlines.\r\n", "Two\nlines."),
        ("a.lab", "1 2 3", "1 2 3"),
        ("a.lab", "0 7 nine\n1 8 three", "0 7 nine\n1 8 three"),
        ("a.lab", "20000 30000 or more came", "20000 30000 or more came"),
        ("a.txt", "1984 2001 and 2010", "1984 2001 and 2010"),
        ("a.txt", "So, 1.5, 2.5, or more\nwere sold", "So, 1.5, 2.5, or more\nwere sold"),
        ("a.md", "# Title\n\n*Hi*", "# Title\n\n*Hi*"),
        ("a.TXT", "0 46797 She had it.\r\n", "She had it."),
        ("a.lab", "0 2000000 sil\n2000000 6000000 hello\n6000000 9000000 there\n", "hello there"),
        ("a.lab", "0 100000 sil SILENCE\n100000 200000 h hi\n200000 300000 ay\n", "hi"),
        ("a.lab", "0 2000000 pau\n2000000 3000000 hh\n3000000 4000000 ay\n", "{hh} {ay}"),
        ("a.dot", "[loud_breath] wor(d)- *it* \\.PERIOD (a)\n", "[loud_breath] wor(d)- *it* \\.PERIOD"),
        ("a.trn", "x { a b / { c / d } } (uh) { @ / e } (other)\n", "x a b uh e"),
        ("a.trn", "no id here", "no id here"),
        ("a.TextGrid", format_textgrid({"word": [("sil", 0, 1), ("a", 1, 2), ("b", 9, 10)]}, 10), "a b"),
    ],
)
def test_untimed_text(make, name, content, text):
    assert utterances(make, name, content) == (Utterance(text, "corpus"),)


@pytest.mark.parametrize("name", TIMED)
@pytest.mark.parametrize("save", SAVED)
def test_speakers_keep_their_order_and_overlap(make, name, save):
    found = [item._replace(channel=None) for item in utterances(make, name, save(TIMED[name]))]
    assert found == [Utterance("Hi & bye", "Zoë", 0, 0.8, None, "Zoë"), Utterance("hm", "Al", 0.4, 0.8, None, "Al")]


@pytest.mark.parametrize("name", SUBTITLES)
@pytest.mark.parametrize("save", SAVED)
def test_subtitles_join_up_and_get_a_margin(make, name, save):
    found = utterances(make, name, save(SUBTITLES[name].replace("NOTE no\nwords", "NOTE no words")))
    assert found == (Utterance("Café 42 7", "corpus", 1, 5), Utterance("later", "corpus", 59, 62))


def test_vtt_voices_are_speakers(make):
    text = "WEBVTT\n\nid\n00:01.000 --> 00:02.000\n<v.loud Zoe>Hi\nthere</v> <v Al>Yes\n\n"
    text += "b\n00:09.000 --> 00:10.000\n<v Zoe>Bye"
    found = utterances(make, "a.vtt", text)
    assert [(item.tier, item.text) for item in found] == [("Zoe", "Hi there"), ("Zoe", "Bye"), ("Al", "Yes")]


def test_only_named_speakers_are_the_same_across_files(make):
    grid = format_textgrid({"Zoe": [("x", 0, 1)], "Speaker 2": [("y", 0, 1)]}, 1)
    found = find_recordings(make("a.wav", "b.wav", {"a.TextGrid": grid, "b.TextGrid": grid}))
    assert [item.speaker for own in found for item in own.utterances] == ["Zoe", "a/Speaker 2", "Zoe", "b/Speaker 2"]
    assert [item.tier for item in found[1].utterances] == ["Zoe", "Speaker 2"]


def test_one_speaker_has_plain_tiers_and_overlaps_are_joined(make):
    rows = "a 1 Zoe 2 4 three\na 1 Zoe 0 1 one\na 1 Zoe 1 2.5 two\n"
    assert utterances(make, "a.stm", rows) == (Utterance("one", "Zoe", 0, 1, 0), Utterance("two three", "Zoe", 1, 4, 0))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "0.5 0.8 say\n0.7 1.0 it\n"),
        ("a.txt", "0.500000\t1.000000\tsay it\n"),
        ("a.TextGrid", format_textgrid({"words": [("say it", 0.5, 1)]}, 1)),
        ("a.TextGrid", format_textgrid({"sentence": [("say it", 0.5, 1)], "phones": [("s", 0.5, 0.6)]}, 1)),
    ],
)
def test_a_tier_with_no_speakers_name(make, name, content):
    assert utterances(make, name, content) == (Utterance("say it", "corpus", 0.5, 1),)


@pytest.mark.parametrize(
    ("zoe", "al", "extra", "channels"),
    [
        ((1, 0), (0, 1), {}, [0, 1]),
        ((0.1, 1), (1, 0.1), {}, [1, 0]),  # against the convention
        ((1, 0), (1, 0), {}, [0, 0]),  # one dead channel
        ((1, 1), (1, 1), {}, [0, 1]),
        ((1, 1), (1, 1), {"Cy": [("x", 3, 4)]}, [None] * 3),
        ((1,), (1,), {}, [None] * 2),
    ],
)
def test_each_tier_finds_its_channel(make, zoe, al, extra, channels):
    corpus = make({"a.TextGrid": format_textgrid({"Zoe": [("a", 0, 2)], "Al": [("b", 1, 3)], **extra}, 4)})
    samples, noise = np.zeros((32_000, len(zoe))), np.random.default_rng(0).normal(0, 0.1, (2, 16_000, 1))
    samples[:16_000] += noise[0] * zoe
    samples[8_000:24_000] += noise[1] * al
    soundfile.write(corpus / "a.wav", samples, 8000)
    assert [item.channel for item in find_recordings(corpus)[0].utterances] == channels


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.srt", "just words", "a.srt:1: no cue has times"),
        ("a.srt", "1\n00:00:02,000 --> 00:00:01,000\nx", "a.srt:2: .* before it starts"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> soon\nx", "a.vtt:3: wrong cue times"),
        ("a.eaf", EAF[:-30], "a.eaf:11: not valid XML"),
        ("a.eaf", EAF.replace('REF2="3"', 'REF2="9"'), "time slot is missing"),
        ("a.eaf", '<!DOCTYPE x [<!ENTITY a "b">]><x/>', "XML entities"),
        ("a.stm", "a 1 s 0 1 ok\na 1 s 1 x bad\n", "a.stm:2: 'x' is not a time"),
        ("a.csv", 'path,start,text\na.wav,"1,200",x\n', "a.csv:2: the comma in 1,200 is ambiguous"),
        ("a.csv", "path,start,end,text\na.wav,,1,x\n", "a.csv:2: it has an end but no start"),
        ("a.csv", 'path,text\na.wav,"open\n', "a.csv:2: a quoted cell"),
    ],
)
def test_bad_transcripts_name_the_line(make, name, content, message):
    (recording,) = find_recordings(make("a.wav", {name: content}))
    assert re.search(message, recording.problem), recording.problem


def test_real_subtitles(shared):
    srt, vtt = shared / "formats/srt/pysrt", shared / "formats/vtt/webvtt-py"
    plain = {words(path) for path in srt.glob("*.srt") if path.stem != "capability_tester"}
    assert len(plain) == 1
    assert plain.pop().startswith("About 2 months ago I found myself on the comment section of YouTube And I was")
    tester = words(srt / "capability_tester.srt")
    assert not re.search(r"<font|</|\{\\|Hidden|-->", tester)
    assert "2<3,5>1,4<6" in tester
    assert "be the most difficult" in tester
    for name in ("captions_with_bom", "metadata_headers", "sample", "using_identifiers"):
        count = (vtt / f"{name}.vtt").read_text("utf-8").count("-->")
        assert words(vtt / f"{name}.vtt") == " ".join(f"Caption text #{at + 1}" for at in range(count))
    assert words(vtt / "comments.vtt").endswith("Det smakar som te. Ta en kopp")
    assert words(vtt / "cue_tags.vtt") == "When the moon hits your eye Like a big-a pizza pie That's amore"
    assert words(vtt / "styles.vtt") == "Hello world."
    assert words(vtt / "youtube_dl.vtt") == "yeah what this will happen is I'm telling"
    assert parse_subtitles((vtt / "cue_tags.vtt").read_text()).cues[0][:2] == (16.5, 18.5)


@pytest.mark.parametrize(
    ("name", "speakers"),
    [
        ("elan", ["salt-Child", "salt-Examiner"]),
        ("elan_annotations", ["Interviewer", "mop03-2b"]),
        ("multitier", ["participant", "interviewer"]),
    ],
)
def test_real_elan_files(shared, name, speakers):
    path = shared / f"formats/eaf/nzilbb/{name}.eaf"
    found = read_transcript(path).utterances
    assert list(dict.fromkeys(item.tier for item in found)) == speakers
    spoken = path.read_text("utf-8").partition('TIER_ID="annotations"')[0]
    values = re.findall(r"<ANNOTATION_VALUE>([^<]*)", spoken)
    assert sum(len(item.text.split()) for item in found) == len(" ".join(values).split())
    assert all(0 <= item.start < item.end for item in found)


def test_real_textgrids_as_transcripts(shared):
    folder = shared / "formats/textgrid"
    assert {words(folder / f"polyglotdb/{name}_test.TextGrid") for name in ("mfa", "maus")} == {
        "ASPIRIN PLANET JURASSIC"
    }
    assert words(folder / "praatio/mary.TextGrid") == "mary rolled the barrel"
    fave = read_transcript(folder / "polyglotdb/fave_test.TextGrid").utterances
    assert {item.tier for item in fave} == {"Gary Salvi", "Interviewer"}
    assert [path.name for path in folder.glob("*/*.TextGrid") if not words(path)] == ["empty_textgrid.TextGrid"]


def test_real_nist_and_htk_listings(shared, make):
    def read(name, *audio):
        source = shared / "formats" / name
        corpus = make(*audio, {source.name: source.read_bytes()}, channels=2, folder=source.stem)
        return [item.utterances for item in find_recordings(corpus / source.name) if not item.problem]

    for name in ("lvc_ref", "lvc_refe", "lvc_refm"):
        found = read(f"stm/sctk/{name}.stm", "2347.sph", "3129.sph")
        assert found[0][0][1:5] == ("2347-a", 1.06, 3.47, 0)
        assert found[0][0].text.replace(";", "") == "i've um as far as i'm concerned"
        assert not any(re.search(r"[{}<>@\\]|IGNORE|tag\d", item.text) for items in found for item in items)
    assert {item.channel for item in read("stm/sctk/lvc_ref.stm")[1]} == {0, 1}
    assert [item.start for item in read("stm/sctk/test.cantonese.stm", "file.wav")[0]] == [16.531, 20.838, 29.922]
    with pytest.raises(UsageError, match="save it as UTF-8"):
        read("stm/sctk/mand_ref.stm")
    for name in ("csrnab", "csrnab1"):
        assert read(f"trn/sctk/{name}.ref", "4t0c0203.wv1")[0][0].text.startswith(
            "SO FAR THIS YEAR THE INDUSTRY'S SLIDE"
        )
    (found,) = read("htk-mlf/nzilbb/test.mlf", "AP511_MikeThorpe.eaf_1.373_7.131.wav")
    assert found[0].text.startswith("ah w~ well i have a m~ fairly vivid")


DAMAGED = TIMED | SUBTITLES
DAMAGED |= {
    "a.trn": "x { a / b } (a)\n",
    "a.mlf": '"*/a.lab"\n0 100000 x y\n.\n',
    "a.lab": "0 1 a\n",
    "a.txt": "A\tAnn\t0.1\t0.5\tone\nB\tBob\t0.4\t0.9\ttwo\n",
    "a.cha": "@Begin\n*CHI:\t<a> [/] &-um \x15100_500\x15\n%com:\tb\n\tc\n",
    "a.json": '{"segments": [{"start": 0.1, "end": 0.5, "text": "a", "speaker": 1}]}',
    "b.jsonl": '{"file_name": "a.wav", "offset": 0.1, "duration": 0.5, "text": "a"}\n',
}


@pytest.mark.parametrize("name", DAMAGED)
@given(st.integers(0, 999), st.integers(0, 12), st.text('019.,:-"\\\n\t <>{}/²', max_size=5))
def test_damage_gives_utterances_or_a_message(tmp_path_factory, name, place, length, junk):
    (folder := tmp_path_factory.getbasetemp() / f"damaged-{name}").mkdir(exist_ok=True)
    soundfile.write(folder / "a.wav", np.zeros((8000, 2)), 8000)
    place %= len(text := DAMAGED[name])
    (folder / name).write_text(text[:place] + junk + text[place + length :], "utf-8")
    with suppress(UsageError):
        for recording in find_recordings(folder):
            assert bool(recording.problem) != bool(recording.utterances)
            assert all(item.text and item.speaker for item in recording.utterances)
            assert all(0 <= item.start < (item.end or np.inf) for item in recording.utterances)
