import pytest

import phonesets
from lexicon import Pronunciation, derive, read_lexicon

BRITISH = """cat k ae t|dog d oh g|bus b ah s|mail m ey l|date d ey t|plan p l ae n|plane p l ey n|city s ih t iy
score s k ao|score s k ao r|happy hh ae p iy|simple s ih m p l|colour k ah l ax|colour k ah l ax r|centre s eh n t ax
realize r ia l ay z|six s ih k s|sixty s ih k s t iy|two t uw|work w er k|station s t ey sh n|retrieve r ih t r iy v
cafe k ae f ey|part p aa t|tie t ay|hope hh ow p|hop hh oh p|out aw t|pass p aa s|passe p ae s ey"""


def derived(word, entries, phone_set):
    words = {}
    for entry in entries.replace("\n", "|").split("|"):
        key, text = entry.split(" ", 1)
        words.setdefault(key, []).append(Pronunciation(*phonesets.parse(text, phone_set)))
    variants = derive(word, words.get, phone_set, words)
    return " | ".join(phonesets.write(variant.phones, variant.stress, phone_set) for variant in variants)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("cats", "k ae t s"),
        ("dog's", "d oh g z"),
        ("dogs'", "d oh g z"),
        ("buses", "b ah s ih z"),
        ("mailed", "m ey l d"),
        ("dated", "d ey t ih d"),
        ("planned", "p l ae n d"),
        ("planed", "p l ey n d"),
        ("hopping", "hh oh p ih ng"),
        ("hoping", "hh ow p ih ng"),
        ("passing", "p aa s ih ng"),
        ("tying", "t ay ih ng"),
        ("cities", "s ih t ih z"),
        ("city's", "s ih t iy z"),
        ("scored", "s k ao d"),
        ("scoring", "s k ao r ih ng"),
        ("mailer", "m ey l ax | m ey l ax r"),
        ("mailers", "m ey l ax z"),
        ("happily", "hh ae p ih l iy"),
        ("simply", "s ih m p l iy"),
        ("colors", "k ah l ax z"),
        ("center", "s eh n t ax"),
        ("realised", "r ia l ay z d"),
        ("café", "k ae f ey"),
        ("sixtytwo", "s ih k s t iy t uw"),
        ("workstations", "w er k s t ey sh n z"),
        ("score-dogs", "s k ao d oh g z"),
        ("retr-", "r ih t r"),
        ("-tion", "sh n"),
        ("catdog", ""),
        ("zzz", ""),
        ("-", ""),
    ],
)
def test_british(word, expected):
    assert derived(word, BRITISH, "beep") == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("scored", "S K AO1 R D"),
        ("scorer", "S K AO1 R ER0"),
        ("cities", "S IH1 T IY0 Z"),
        ("workstation", "W ER1 K S T EY2 SH AH0 N"),
    ],
)
def test_american(word, expected):
    entries = "score S K AO1 R|city S IH1 T IY0|work W ER1 K|station S T EY1 SH AH0 N"
    assert derived(word, entries, "arpabet") == expected


def test_inflections_agree_with_a_real_dictionary(shared):
    words = read_lexicon(shared / "lexicon/cuvoald/cuv2-ota.tsv.gz", target="beep").words
    results = [
        variants[0].phones in [variant.phones for variant in words[word]]
        for word in [word for word in words if word.endswith(("s", "ed", "ing"))][::10]
        if (variants := derive(word, lambda key, word=word: None if key == word else words.get(key), "beep"))
    ]
    assert len(results) > 2500
    assert sum(results) / len(results) > 0.95
