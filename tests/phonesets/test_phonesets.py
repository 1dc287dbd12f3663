from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import phonesets
from phonesets import LexalignError


def mapped(text, source, target):
    return phonesets.write(*phonesets.convert(*phonesets.parse(text, source), source, target), target)


@pytest.mark.parametrize(("name", "size"), [("arpabet", 39), ("timit", 61), ("timit39", 39), ("beep", 45)])
def test_inventory_sizes(name, size):
    assert len(phonesets.load(name).symbols) == size


def test_beep_has_the_phones_of_its_own_list(shared):
    assert set(phonesets.load("beep").symbols) == set((shared / "lexicon/beep/phone45.tab").read_text().split())


def test_ota_to_beep_is_beeps_own_table(shared):
    rows = [line.split() for line in (shared / "lexicon/beep/phoncode.doc").read_text().splitlines() if "%" in line]
    assert len(rows) == 44
    assert [mapped(f"{row[3]}+t", "ota", "beep") for row in rows] == [f"{row[0]} t" for row in rows]


@pytest.mark.parametrize(
    ("source", "text", "target", "expected"),
    [
        ("ota", "p0t bOn", "vmr", "p ao t b or n"),
        ("ota", "p0t bOn", "beep", "p oh t b ao n"),
        ("vmr", "p ao t", "beep", "p oh t"),
        ("ota", "pI@ pe@ pU@", "vmr", "p ir p ey p ur"),
        ("ota", "sil", "beep", "s iy l"),
        ("ota", "skOR", "vmr", "s k or axr"),
        ("ota", "'sItI", "beep", "s ih t iy"),
        ("ota", "'sItI", "vmr", "s ih t ih"),
        ("ota", "'sItIz", "beep", "s ih t ih z"),
        ("ota", "'reIdI@U", "beep", "r ey d iy ow"),
        ("ota", "faI@ l@U@", "beep", "f ay ax l ow ax"),
        ("ota", "'kOt+SIp", "arpabet", "K AO1 T SH IH0 P"),
        ("arpabet", "AH0 B AH1 V ER0 ER1", "beep", "ax b ah v er er"),
        ("arpabet", "AH0 B AH1 V ER0 ER1", "timit", "ax b ah1 v axr er1"),
        ("arpabet", "hh ah0 l ow1", "ipa", "h ə l ˈoʊ"),
        ("arpabet", "AH0 B AW1 T", "ota", "@'baUt"),
        ("arpabet", "IH0 K S T R IY1 M", "ota", "Ik'strim"),
        ("arpabet", "B IY1", "ota", "'bi"),
        ("beep", "ch ea", "xsampa", "tS E@"),
        ("ipa", "/ˈt͡ʃɪə.fəl/", "arpabet", "CH IH1 AH0 F AH0 L"),
        ("ipa", "ˈ kʰ æ ɫ", "arpabet", "K AE1 L"),
        ("xsampa", '"k_h{t', "ipa", "kʰ ˈæ t"),
        ("ipa", "ʔ aː ɲ ã", "xsampa", "? a: J a~"),
        ("timit", "h# dcl jh ix kcl t el pau", "beep", "sil jh ih k t l sil"),
        ("ipa", "mʲ ʉː t", "beep", "m y uw t"),
        ("ipa", "cʰ ʊ ə", "beep", "k y uh ax"),
        ("ipa", "cʰ ej s", "beep", "k ey s"),
        ("ipa", "ɲ iː d", "arpabet", "N IY D"),
        ("ipa", "s ɪ ɲ c ɪ ŋ", "beep", "s ih ng k ih ng"),
        ("ipa", "tʷ ɪ ɡ", "beep", "t w ih g"),
        ("ipa", "f ɒ ɹ m", "arpabet", "F AO R M"),
        ("ipa", "s ɒ ɹ i", "beep", "s oh r iy"),
        ("ipa", "ʈʲ iː ɖ", "beep", "t iy d"),
        ("ipa", "aj n̩", "beep", "ay ax n"),
        ("ipa", "ʔˈʌʔə", "beep", "ah t ax"),
        ("ipa", "/ˈstɛrɪəʊ/", "beep", "s t eh r ih ow"),
        ("ipa", "/ˈsɪərɪəs/", "beep", "s ia r ia s"),
        ("ipa", "/tʌɪm/", "beep", "t ay m"),
        ("ipa", "ɐɡˈəʊ", "arpabet", "AH0 G OW1"),
        ("ipa", "k ˈɐ p", "beep", "k ah p"),
        ("xsampa", "n_j a_~ l_=", "ipa", "nʲ ã l̩"),
        ("xsampa", "v\\ U\\ d_Z", "ipa", "ʋ ᵿ dʒ"),
        ("xsampa", '"t_sa_Hk_p', "ipa", "ts ˈá kp"),
        ("mrpa", "b uh t @ @@", "beep", "b ah t ax er"),
        ("timit", "t r ay el", "beep", "t r ay ax l"),
        ("arpabet", "SIL K spn", "beep", "sil k spn"),
    ],
)
def test_mapping(source, text, target, expected):
    assert mapped(text, source, target) == expected


def test_timit_folds_as_lee_and_hon_did():
    folds = "ao:aa ax:ah ax-h:ah axr:er hv:hh ix:ih el:l em:m en:n nx:n eng:ng zh:sh ux:uw q:"
    expected = {phone: phone for phone in phonesets.load("timit").symbols} | dict(f.split(":") for f in folds.split())
    expected |= dict.fromkeys("bcl dcl gcl pcl tcl kcl h# pau epi".split(), "sil")
    assert {phone: mapped(phone, "timit", "timit39") for phone in expected} == expected


@pytest.mark.parametrize(("source", "target"), list(product(phonesets.NAMES[:6], phonesets.NAMES)))
def test_every_set_maps_to_every_other_keeping_vowels_and_consonants_apart(source, target):
    for phone, features in phonesets.load(source).features.items():
        phones, _ = phonesets.convert([phone], (), source, target)
        assert phones or phone in ("R", "axr", "ʳ", "q", "ʔ") or (features.manner, target) == ("silence", "ota")
        if features.manner == "vowel":
            assert phonesets.load(target).describe(phones[0]).manner == "vowel"


def pronunciations(name, levels):
    features = phonesets.load(name).features
    phones = st.sampled_from([phone for phone in features if features[phone].manner != "silence"])
    pairs = st.lists(st.tuples(phones, st.sampled_from(levels)), min_size=1, max_size=8)
    return pairs.map(lambda ps: (tuple(p for p, _ in ps), tuple(s if features[p].syllabic else None for p, s in ps)))


@given(pronunciations("arpabet", [0, 1, 2]), st.sampled_from(["beep", "ipa", "xsampa", "timit"]))
def test_arpabet_maps_back_exactly(pronunciation, via):
    assert phonesets.convert(*phonesets.convert(*pronunciation, "arpabet", via), via, "arpabet") == pronunciation


@given(st.data(), st.sampled_from(["ota", "ipa", "xsampa", "timit", "arpabet"]))
def test_what_is_written_parses_back(data, name):
    phones, stress = data.draw(pronunciations(name, [0, 1, 2]).filter(lambda p: len(p[0]) > 1 and any(p[1])))
    assert phonesets.parse(phonesets.write(phones, stress, name), name) == (phones, stress)


def test_linking_r_is_a_second_variant():
    variants = phonesets.convert_variants(*phonesets.parse("fAR", "ota"), "ota", "beep")
    assert [phones for phones, _ in variants] == [("f", "aa"), ("f", "aa", "r")]


def test_timed_phones_keep_their_places():
    phones, stress = ("hh", "ia", "er", "ow"), (None, 1, 0, 2)
    assert phonesets.relabel(phones, stress, "beep", "arpabet") == [("HH",), ("IH1", "AH0"), ("ER0",), ("OW2",)]
    assert phonesets.relabel(phones, stress, "beep", "ipa") == [("h",), ("ˈɪə",), ("ɜː",), ("ˌəʊ",)]
    assert phonesets.relabel(phones, stress, "beep", "timit", american=True) == [
        ("hh",),
        ("ih", "ax"),
        ("axr",),
        ("ow",),
    ]


def test_merges():
    assert phonesets.merges("ota", "vmr") == {"ey": ("eI", "e@")}
    assert phonesets.merges("beep", "arpabet")["AA"] == ("aa", "oh")
    assert phonesets.merges("beep", "ipa") == {}


@pytest.mark.parametrize(
    ("symbols", "expected"),
    [
        ("K AO1 T", "arpabet"),
        ("k oh t ao", "beep"),
        ("k or t ao", "vmr"),
        ("k ao t", None),
        ("k ae t", "beep"),
        ("k ix tcl", "timit"),
        ("ʔ aː k", "ipa"),
        ("a k i o", None),
        ("k { t", "xsampa"),
        ("'k&t", "ota"),
        ("K AE1 QQ", None),
    ],
)
def test_identify(symbols, expected):
    assert phonesets.identify(symbols.split()) == expected


def test_an_american_dictionary_in_beep_phones_is_not_taken_for_vmr():
    assert phonesets.identify(set(phonesets.load("beep").symbols) - {"oh", "ia", "ea", "ua"}) == "beep"


def test_nearest_for_other_languages():
    beep = phonesets.load("beep").symbols
    expected = {"aː": "aa", "ɐ": "ah", "ɾ": "r", "ʔ": "k", "e": "eh", "o": "ao", "au": "aw", "ts": "ch", "ɖ": "d"}
    assert {symbol: phonesets.nearest(symbol, "ipa", beep, "beep") for symbol in expected} == expected
    assert phonesets.nearest("OY0", "arpabet", ["OY1", "OW0", "sil"], "arpabet") == "OY1"


def test_a_foreign_sound_is_not_mapped_by_guesswork():
    with pytest.raises(LexalignError, match="'ǃ' has no counterpart"):
        mapped("ǃ a", "ipa", "beep")


def test_a_user_adds_a_set_with_one_table(tmp_path):
    table = tmp_path / "mine.csv"
    table.write_text("symbol,IPA\nKK,k\nAH,a\nTT,t\nEE,iː\nSS,s\n", encoding="utf-16")
    assert mapped("KK AH TT", table, "beep") == "k ae t"
    assert mapped("CH IY1 Z", "arpabet", table) == "TT EE SS"
    table.write_text("KK k\nAH 7\n")
    with pytest.raises(LexalignError, match=r"mine.csv:2: expected a symbol and its sound"):
        phonesets.load(table)


def test_the_command_is_a_filter_that_says_what_it_merges(lexalign):
    result = lexalign("phones", "map", "--from", "ota", "--to", "vmr", stdin="pair\tpe@\n\nk&t\n")
    assert result.stdout == "pair\tp ey\n\nk ae t\n"
    assert "eI and e@ as ey" in result.stderr
    result = lexalign("phones", "map", "--from", "beep", "--to", "ipa", stdin="k ae t\nk qq t\n", status=1)
    assert "line 2: phone 'qq' is not in the beep set" in result.stderr


def test_kaldis_positions_and_syllable_marks_are_no_phones():
    assert phonesets.map_text("K_B AE1_I T_E\nAH0_S\n", "arpabet", "beep")[0] == "k ae t\nax\n"
    assert phonesets.map_text("AH0 - G OW1\n", "arpabet", "ipa", syllables=True)[0] == "ə . ˈɡ oʊ\n"


def test_the_sets_are_listed(lexalign):
    assert [line.split("\t")[0] for line in lexalign("phones", "list").stdout.splitlines()] == list(phonesets.NAMES)
