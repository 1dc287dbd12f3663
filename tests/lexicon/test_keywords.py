import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon import Labeller, Pronunciation, build_lexicon, read_keywords, strip_text
from lexicon.formats.phone_fields import strip_file
from lexicon.keywords import SUFFIX, strip_label
from phonesets.errors import LexalignError

VMR = Path(__file__).parents[2] / "data" / "vmr"
ENTRIES = """mail m ey l|mailed m ey l d|mailbox m ey l b oh k s|mailers m ey l ax z|locate l ow k ey t|plan p l ae n
location l ow k ey sh n|locations l ow k ey sh n z|planned p l ae n d|planed p l ey n d|plans p l ae n z
score s k or axr|scored s k or d|scoring s k or r ih ng"""
WORDS = {key: (Pronunciation(tuple(phones)),) for key, *phones in map(str.split, re.split("[|\n]", ENTRIES))}
LABELLER = Labeller(["MAIL", "locate", "location", "plan", "score"], WORDS.get, "vmr")


def test_appendix_g(shared, lexalign, tmp_path):
    appendix = (shared / "papers/vmr-1994.txt").read_text(encoding="utf-8").split("G Keyword-specific phone labels")[-1]
    rows = re.findall(r"([A-Z]{4,})((?:\s+\w+_\d\dA?)+)", appendix.replace("1_22", "l_22"))
    expected = "".join(f"{word}\t{' '.join(labels.split())}\n" for word, labels in rows)
    assert len(rows) == 35
    build = build_lexicon(VMR / "recipe.toml", shared / "lexicon")
    assert build.coverage()["hand"] == 6
    build.write(tmp_path / "vmr.dict")
    result = lexalign("keywords", "label", VMR / "keywords.txt", "--lexicon", tmp_path / "vmr.dict", "--no-forms")
    assert result.stdout == expected
    plain = "".join(f"{word}\t{' '.join(build.lexicon.words[word.lower()][0].phones)}\n" for word, _ in rows)
    assert lexalign("keywords", "strip", stdin=result.stdout).stdout == plain


@pytest.mark.parametrize(
    ("word", "keyword", "labels"),
    [
        ("mailed", "mail", "m_01 ey_01 l_01 d"),
        ("mailers", "mail", "m_01 ey_01 l_01 ax z"),
        ("mailbox", None, "m ey l b oh k s"),
        ("location", "location", "l_03 ow_03 k_03 ey_03 sh_03 n_03"),
        ("locations", "location", "l_03 ow_03 k_03 ey_03 sh_03 n_03 z"),
        ("planed", None, "p l ey n d"),
        ("scored", "score", "s_05 k_05 or_05 d"),
        ("scoring", "score", "s_05 k_05 or_05 r ih ng"),
    ],
)
def test_forms_share_their_keywords_labels(word, keyword, labels):
    assert LABELLER.label(word, WORDS[word][0])[:2] == (tuple(labels.split()), keyword)


def test_forms_are_found_in_a_dictionary():
    assert LABELLER.forms("plan", WORDS) == ["plan", "planned", "plans"]


@given(st.lists(st.sampled_from(["s", "AH0", "ə", "r\\", "h#"]), min_size=1, max_size=40), st.integers(0, 150))
def test_stripping_undoes_labelling(phones, before):
    labeller = Labeller([*map(str, range(before)), "word"], {}.get)
    labels = labeller.label("word", Pronunciation(tuple(phones))).labels
    assert len(set(labels)) == len(labels)
    assert list(map(strip_label, labels)) == re.sub(SUFFIX, "", " ".join(labels)).split() == phones


TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"
0 1 <exists> 2
"IntervalTier" "p_01 - words" 0 1 1
0 1 "room_101"
"IntervalTier" "p_01 - phones" 0 1 2
0 0.5 "s<_02>"
0.5 1 "ə<_02A>"
"""


@pytest.mark.parametrize(
    "marked",
    [
        "ROOM_101  r<_01> uw<_01> m\r\n# about m_14\r\nA_01\tey<_100>",
        "ROOM_101 [ROOM_101] 0.5 r<_01> uw<_01>\n",
        "p225_001 m<_14> ey<_14> l<_14> d\n",
        "b_52 b iy\nMAIL m<_14> ey<_14>\n",
        "word,phones\nb_52,b<_01> iy<_01>\n",
        "m<_14> ey<_14> l<_14> d\nsil ay<_02>\n",
        "m<_14>\ney<_14>\n",
        "ax<_01> k ae t\n",
        "0 100 s<_02A> -3.5 ROOM_101\n100 200 m<_14>-ey<_14>+l<_14>\n",
        '#!MLF!#\n"*/p225_001.lab"\n0 100 s<_02> -3.5 ROOM_101\nm<_14>\n.\n"p225_002"\n0 1 s2 -1.0 m<_14> -2 A_01\n.\n',
        "p225_001 1 0.00 0.10 m<_14> 0.9\n",
        "speaker,tier,label,start,end,confidence,word\np_01,words,room_101,0,1,1,\np_01,phones,r<_01>,0,1,1,room_101\n",
        'phones;word\n"b<_01> iy<_01>";b_52\n',
        "sil\t12\nr<_01>\t5\nuw<_01>\t9\n",
        '{"name": "p_001", "words": [{"label": "b_52", "phones": [{"states": [], "label": "b<_01>"}], "x": "y_01"}]}',
        '("b_52" nil (((b<_01> iy<_01>) 1)))\n',
        TEXTGRID,
    ],
)
def test_only_phone_fields_are_stripped(marked, tmp_path):
    text, expected = re.sub("[<>](?!exists|(?<=exists>))", "", marked), re.sub(r"<_\w+>", "", marked)
    assert strip_text(text) == expected
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        assert strip_file(tmp_path / "file") == expected.encode(encoding)


def test_real_files_without_labels_are_unchanged(shared):
    folders = [shared / "formats" / name for name in ("textgrid", "htk-mlf", "htk-lab", "ctm")]
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert len(paths) > 50
    assert [path for path in paths if strip_file(path) != path.read_bytes()] == []


def test_a_list_is_numbered_without_its_blank_lines(tmp_path):
    (tmp_path / "list").write_text("\ufeffMail\r\n\r\n# note\r\n Plan \r\n", encoding="utf-8")
    assert read_keywords(tmp_path / "list") == ("mail", "plan")
    (tmp_path / "list").write_text("mail\nMAIL\n")
    with pytest.raises(LexalignError, match="list:2: 'MAIL' is already on line 1"):
        read_keywords(tmp_path / "list")


def test_the_built_in_dictionary_is_the_default(lexalign, tmp_path):
    (tmp_path / "list").write_text("mail\n")
    assert "MAILED\tm_01 ey_01 l_01 d\n" in lexalign("keywords", "label", tmp_path / "list").stdout
    result = lexalign("keywords", "label", tmp_path / "list", "--accent", "us", "--phones", "arpabet", "--no-forms")
    assert result.stdout == "MAIL\tM_01 EY1_01 L_01\n"


def test_keywords_may_be_arguments(lexalign):
    result = lexalign("keywords", "label", "tea", "me", "--no-forms")
    assert result.stdout.startswith("TEA\tt_01 iy_01\nME\tm_02 iy_02\n")
    assert "No such file" in lexalign("keywords", "label", "nowhere.txt", status=1).stderr


def test_elan_tiers_are_stripped_by_name():
    tier = '<TIER TIER_ID="{}"><ANNOTATION_VALUE>{}</ANNOTATION_VALUE></TIER>'
    document = "<ANNOTATION_DOCUMENT>" + tier.format("words", "b_52") + tier.format("phones", "b{}")
    assert strip_text(document.format("_01")) == document.format("")
