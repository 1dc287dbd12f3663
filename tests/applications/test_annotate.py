import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from align.applications.decoding.corpus import Findings
from align.applications.metadata.recordings import annotate_ctm, annotate_labels
from align.applications.metadata.rules import annotate
from align.applications.metadata.word_lists import load_lists
from align.applications.segmenting.output import write_textgrids
from align.corpus.labels import read_labels
from align.formats.rttm import Record, format_rttm, parse_rttm, read_rttm
from align.formats.tiers import Interval
from phonesets.errors import LexalignError

LISTS = load_lists()


def timed(text):
    """A second for each word, and for each `|`, which is silent."""
    return [(word, index, index + 1) for index, word in enumerate(text.split()) if word != "|"]


def marked(text, tier, lists=LISTS, **options):
    intervals = getattr(annotate(timed(text), lists, **options), tier)
    return [(label, " ".join(text.split()[start:end])) for label, start, end in intervals]


@pytest.mark.parametrize("word", "AH EH HA HM MM UH UM".split())
def test_rule_1_filled_pauses(word):
    assert marked(f"it {word} works", "fillers") == [("filled_pause", word)]


@pytest.mark.parametrize(
    "phrase",
    "LET'S SEE NOW,LET'S SEE,I MEAN,YOU KNOW,SEE,SO,ACTUALLY,ANYWAY,BASICALLY,LIKE,NOW,YOU SEE,WELL".split(","),
)
def test_rule_2_discourse_markers(phrase):
    assert marked(f"it {phrase} works", "fillers") == [("discourse_marker", phrase)]


@pytest.mark.parametrize(
    "phrase",
    [f"{word} like" for word in "I you we they".split()]
    + [f"like {word}" for word in "this that me you her him it us".split()]
    + ["right now", "so that", "so then"],
)
def test_rule_2c_context_cancels_a_marker(phrase):
    assert marked(phrase, "fillers") == []
    assert [kind for kind, _ in marked(phrase, "fillers", context=False)] == ["discourse_marker"]


def test_rule_3_editing_terms():
    assert marked("on Monday I guess, Tuesday", "fillers") == [("explicit_editing_term", "I guess,")]


def test_rule_4_a_repeated_word():
    assert marked("The the the cat saw a a dog", "edits") == [("repetition", word) for word in ("The", "the", "a")]


def test_rule_5_a_repeated_pair():
    assert marked("it was it was in the end in the end", "edits") == [("repetition", "it was")]


@pytest.mark.parametrize("words", ["really", "very", "had", "great", "nine", "oh", "B.", "W.", "um", "yeah", "one two"])
def test_rules_4c_and_5c_fluent_repeats(words):
    assert marked(f"{words} {words}", "edits") == []
    assert marked(f"{words} {words}", "edits", context=False) == [("repetition", words)]


def test_a_gap_ends_a_unit():
    words = [("it", 0, 0.3), ("works", 0.69, 1.0), ("fine", 1.4, 2.0)]
    assert [unit[1:] for unit in annotate(words).units] == [(0, 1.0), (1.4, 2.0)]
    assert len(annotate(words, gap=0.3).units) == 3


def test_sentence_tags_end_a_unit_and_are_outside_it():
    text = "SENT_START we | went SENT_END SENT_START they left SENT_END"
    assert marked(text, "units", gap=float("inf")) == [("statement", "we | went"), ("statement", "they left")]


@pytest.mark.parametrize(
    ("kind", "text"),
    [("question", f"{word} it and") for word in "what why where when how do are is have did has really".split()]
    + [("incomplete", f"yes {word}") for word in "and but or if however therefore the a an any all most every".split()]
    + [("backchannel", f"{word} yes") for word in "hm mm-hmm oh okay right sure yeah yep uh-huh mhm um-hmm".split()]
    + [("backchannel", "oh really"), ("statement", "yes we know what it is"), ("statement", "plan A.")],
)
def test_unit_rules_1_to_4(kind, text):
    assert marked(f"| {text} | fine", "units") == [(kind, text), ("statement", "fine")]


def test_silence_and_noise_are_not_words():
    assert marked("sil sil the [noise] the <untranscribed>", "edits") == [("repetition", "the")]


def test_lists_can_be_replaced(tmp_path):
    (tmp_path / "lists.toml").write_text('filled_pauses = ["Euh", "$british"]\nbritish = ["erm"]')
    lists = load_lists(tmp_path / "lists.toml")
    assert [word for _, word in marked("euh um erm erm well", "fillers", lists)] == ["euh", "erm", "erm", "well"]
    assert marked("erm erm", "edits", lists) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('filed_pauses = ["er"]', "no rule uses"),
        ('digits = "one"', "list of strings"),
        ('digits = ["$repeatable"]', "includes itself"),
        ('digits = ["$numbers"]', "not a list"),
        ("digits = [one]", "line 1"),
        ("digits = " + "[" * 50_000, "nested too deeply"),
        ("digits = " + "9" * 20_000, "not valid TOML"),
        ("".join(f'a{n} = ["$a{n + 1}"]\n' for n in range(2000)), "at most 100 lists"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_lists(tmp_path, text, message):
    (tmp_path / "lists.toml").write_text(text)
    with pytest.raises(LexalignError, match=message):
        load_lists(tmp_path / "lists.toml")


CTM = "".join(f"call B {start / 4} 0.25 {word}\n" for word, start, _ in timed("well the the um cat | | what now"))


def test_ctm_to_rttm(lexalign):
    records = parse_rttm(lexalign("annotate", stdin=CTM).stdout)
    assert {(record.file, record.channel) for record in records} == {("call", "2")}
    assert [(r.subtype, r.start, r.duration) for r in records if r.type in ("SU", "EDIT", "FILLER")] == [
        ("statement", 0, 1.25),
        ("discourse_marker", 0, 0.25),
        ("repetition", 0.25, 0.25),
        ("filled_pause", 0.75, 0.25),
        ("question", 1.75, 0.5),
        ("discourse_marker", 2, 0.25),
    ]


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's sctk")
def test_nist_accepts_the_rttm(lexalign, tmp_path):
    (tmp_path / "call.rttm").write_text(lexalign("annotate", stdin=CTM).stdout)
    result = subprocess.run(["sctk", "rttmValidator", "-i", tmp_path / "call.rttm"], capture_output=True, text=True)
    assert result.returncode == 0 and "ERROR" not in result.stdout, result.stdout


def test_extra_tiers_never_overwrite(lexalign, tmp_path):
    lexalign("annotate", "--out", tmp_path / "first", stdin=CTM + "call A 0.1 0.2 yeah\n")
    tiers = read_labels(tmp_path / "first" / "call.TextGrid")
    assert tiers["A - units"] == [("backchannel", 0.1, 0.3)]
    assert tiers["B - edits"] == [("repetition", 0.25, 0.5)]
    lexalign("annotate", tmp_path / "first", "--out", tmp_path / "second")
    assert read_labels(tmp_path / "second" / "call.TextGrid") == tiers
    [refused, *_] = annotate_labels(tmp_path / "first").write_textgrids(tmp_path / "first", overwrite=True)
    assert "would replace this input" in str(refused)


def test_only_our_own_untouched_textgrids_are_replaced(tmp_path):
    path, first, second = tmp_path / "call.TextGrid", annotate_ctm(CTM), annotate_ctm(CTM.replace("cat", "dog"))
    assert first.write_textgrids(tmp_path) == second.write_textgrids(tmp_path) == []
    path.write_text(edited := path.read_text().replace('"dog"', '"cow"'))
    assert "was edited" in str(*first.write_textgrids(tmp_path))
    assert path.read_text() == edited
    assert first.write_textgrids(tmp_path, overwrite=True) == []
    assert '"cat"' in path.read_text()


def test_another_commands_textgrid_is_kept(tmp_path):
    assert write_textgrids(Findings({"call": [Interval("speech", 0, 1)]}, {"call": 2}, {}), tmp_path) == []
    assert "'speech' would be lost" in str(*annotate_ctm(CTM).write_textgrids(tmp_path))


def test_a_link_is_written_through(tmp_path):
    (target := tmp_path / "elsewhere").touch()
    (tmp_path / "call.TextGrid").symlink_to(target)
    assert annotate_ctm(CTM).write_textgrids(tmp_path) == []
    assert '"cat"' in target.read_text()


def test_a_recording_without_words_fails_alone(tmp_path):
    (tmp_path / "call.wrd").write_text("0 8000 um\n")
    (tmp_path / "other.phn").write_text("0 8000 s\n")
    annotations = annotate_labels(tmp_path)
    assert annotations.found["call"][""].fillers == [("filled_pause", 0, 0.5)]
    assert list(map(str, annotations.failures)) == ["other has no tier named words"]


def test_names_stay_inside_the_folder(lexalign, tmp_path):
    lexalign("annotate", "--out", tmp_path / "out", stdin="../up 1 0 1 so\n", status=1)
    assert not list(tmp_path.rglob("*.TextGrid"))


def test_real_rttm(shared):
    records = read_rttm(shared / "formats/rttm/sctk/md_test12.ref.rttm")
    assert Record("IP", "md_test12", "1", 15.0, None, None, "edit", "spkr1r") in records
    assert read_rttm(shared / "formats/rttm/sctk/sastt-case2.ref.rttm")[4][3:5] == (934.443, 0.26)


NAME = st.from_regex(r"[a-zé.'-]{1,5}", fullmatch=True)
TIME = st.none() | st.integers(0, 10**7).map(lambda ms: ms / 1000)


@given(st.lists(st.builds(Record, st.just("SPEAKER"), NAME, NAME, TIME, TIME, st.none() | NAME, NAME, NAME, TIME)))
def test_rttm_round_trip(records):
    assert parse_rttm(format_rttm(records)) == records


def test_bad_rttm_names_its_line():
    with pytest.raises(LexalignError, match="line 2"):
        parse_rttm("SPEAKER a 1 0 1 <NA> <NA> x <NA>\nSPEAKER a 1 soon 1 <NA> <NA> x <NA>")


def test_tracks_tag_each_unit(tmp_path):
    rows = [f"speaker,{time},{1 + time},1,1.7" for time in range(4)]
    (tracks := tmp_path / "tracks.csv").write_text("\n".join(["speaker,time,x,y,z", "array,,0,0,2", *rows]))
    annotations = annotate_ctm(CTM).with_tracks(tracks)
    assert annotations.failures == annotations.write_textgrids(tmp_path) == []
    tiers = read_labels(tmp_path / "call.TextGrid")
    assert [own[1:] for own in tiers["tags"]] == [own[1:] for own in tiers["units"]]
    in_rttm = [own.text.split(",") for own in parse_rttm(annotations.as_rttm()) if own.type == "SPEAKER"]
    assert in_rttm == [own.label.split() for own in tiers["tags"]]
    assert "spdn" in in_rttm[0]


def test_a_recording_counts_once_and_by_its_corrected_labels(lexalign, example, tmp_path):
    wav = example / "reader" / "austen-0880.wav"
    lexalign("align", wav, tmp_path, "--format", "textgrid", "--format", "mlf")
    [grid] = tmp_path.rglob("*.TextGrid")
    grid.write_text(grid.read_text().replace('"young"', '"um"'))
    [speakers] = annotate_labels(tmp_path).found.values()
    assert [own.label for own in speakers[""].fillers] == ["filled_pause"]
