import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon.text.layout import asides, without_asides


def spoken(text):
    return " ".join(re.findall(r"[\w:]+", re.sub(r"<[^<>]*>", " ", without_asides(text))))


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("Ann: one two\nBob: three", "Ann|Bob"),
        ("Ann: one two three", "Ann"),
        ("Ann: one. Bob: two. Ann: three", "Ann|Bob|Ann"),
        ("ann: one\nbob: two\nann: three", "ann|bob|ann"),
        ("Q: one?\n\nA: two\nthree", "Q|A"),
        ("Q. one?\nA. two three", "Q|A"),
        ("**Speaker 1:** one\n\n**Speaker 2**: two three", "Speaker 1|Speaker 2"),
        ("__Zoë:__ one\n*Al:* two three", "Zoë|Al"),
        (
            "<h1>A talk</h1><p><b>Dr. Lee:</b> one</p><p><strong>Jan van Dam</strong>: two three</p>",
            "Dr. Lee|Jan van Dam",
        ),
        ("[SPEAKER_00]: one\n[Speaker 2] two three", "SPEAKER_00|Speaker 2"),
        (">> ANN: one\n- BOB (laughing): two three", "ANN|BOB"),
        ("Ann Smith  0:03\none two\n\nBob  1:15\nthree", "Ann Smith|Bob"),
        ("Ann (00:03):\none two\n[00:01:15] Bob: three", "Ann|Bob"),
        ("Speaker 1\none two\n\nSpeaker 2\nthree", "Speaker 1|Speaker 2"),
        ("Talk with Ann about her childhood\nDate: 3 May 2020.\n\nI: one\nAnn: two three", "I|Ann"),
        ("# The title\n\none\n\n## More, and more.\ntwo three", ""),
        ("The title\n=========\none\n\n**In the garden**\n\ntwo three", ""),
        ("CHAPTER I.\none two\n\nThe Mill on the Floss\n\nthree", ""),
        ("Interview with Ann\n\none two three", ""),
        ("0:00\none\n0:12\ntwo\n1:02:03\nthree", ""),
        ("10:05 one\n10:12 two three", ""),
        ("0:12 one 0:58 two 1:20 three", ""),
        ("[00:00.000 --> 00:03.500] one (12:30) two #00:00:09-3# three", ""),
    ],
)
def test_only_the_speech_is_left(text, speakers):
    assert spoken(text) == "one two three"
    assert "|".join(aside.speaker for aside in asides(text) if aside.speaker) == speakers


@pytest.mark.parametrize(
    "text",
    [
        "He said: never.",
        "Note: it rained.",
        "Chapter 4: the end of it",
        "We left at 3:45 and met at 4:10.",
        "3:45 is when we left",
        "at 0:30 am we left",
        "3:45",
        "Chapter One",
        "HE WAS NOT\n\nAN ILL DISPOSED\n\nYOUNG MAN",
        "He was not\n\nAn ill disposed\n\nYeah\n\nYoung man",
        "It was late, and she turned to\nElinor: nothing could be done.",
        "See http://example.org\nor else",
        "[Laughter] so it goes\n[Music]",
        "[the] site\n\n[t]: http://example.org/t",
        "A. Smith came\nand went",
        "#1 is here\n#2 is there",
    ],
)
def test_speech_is_not_taken_for_an_aside(text):
    assert asides(text) == []


@given(st.lists(st.sampled_from([*"\n\n :*#_[]()-.\0", "Ann", "Q", "so", "0:12", "<p>", "<h1>", "<b>", "Part"])))
def test_asides_are_in_order_and_keep_offsets(pieces):
    text = "".join(pieces)
    edges = [0, *(edge for aside in asides(text) for edge in aside[:2]), len(text)]
    assert edges == sorted(edges)
    assert all(new in (old, " ") for old, new in zip(text, without_asides(text), strict=True))
