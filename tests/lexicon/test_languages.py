"""Dictionaries in IPA, as MFA, WikiPron and ipa-dict write them."""

import re
from collections import defaultdict

import pytest

import phonesets
from lexicon import read_lexicon
from lexicon.entries import in_phone_set
from phonesets.errors import LexalignError


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "dict").write_text(text, encoding="utf-8")
        return read_lexicon(tmp_path / "dict", **options)

    return read


def phones(lexicon):
    return " | ".join(" ".join(variant.phones) for variants in lexicon.words.values() for variant in variants)


@pytest.mark.parametrize("target", [None, "ipa"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("中\t0.99\t0.1\t1.0\t1.0\tʈʂ u˥ ŋ\n儿\t0.99\t0.1\t1.0\t1.0\tʔ ɻ̩˧˥\n<unk>\tspn\n", "ʈʂ u˥ ŋ | ʔ ɻ̩˧˥ | spn"),
        ("mbwa\tmb w a\nng'ombe\tŋ ɔ mb ɛ\n", "mb w a | ŋ ɔ mb ɛ"),
        ("Leute\tl ɔ ɪ̯ t ə\nKühe\tk yː ə\nbeinhalten\tb e ɪ n\n", "l ɔ ɪ̯ t ə | k yː ə | b e ɪ n"),
        ("มา\tm aː ˧\nน้ำ\tn aː m ˦˥\n", "m aː˧ | n aː m˦˥"),
        ("წყალი\tt͡s' q' a l i\n", "t͡s' q' a l i"),
        ("ba ba\t/ba˧˧ ba˧˧/\nmá\t/ma˨˦/, /maː˨˦/\n", "b a˧˧ b a˧˧ | m a˨˦ | m aː˨˦"),
        ("apa\t/²'ɑːpa/\nhotell\t/hʊt'ɛlː/\n", "ɑː² p a | h ʊ t ɛ lː"),
        ("kata\t/kata/\nada\t/ada/\n", "k a t a | a d a"),
        ("car\t/kɑː(ɹ)/\n", "k ɑː ɹ | k ɑː"),
    ],
)
def test_phones_are_kept(read, text, expected, target):
    lexicon = read(text, target=target)
    assert (lexicon.phone_set, phones(lexicon), lexicon.problems) == ("ipa", expected, ())


def test_pinyin_is_not_taken_for_ipa(read):
    with pytest.raises(LexalignError, match="no known set"):
        read("中 zh ong1\n国 g uo2\n马 m a3\n先 x ian1\n", target="ipa")


def test_a_large_dictionarys_odd_row_is_reported_and_the_rest_is_read(read):
    lexicon = read("".join(f"w{i}\t/{'?' if i == 7 else 'ŋaː'}/\n" for i in range(100)))
    assert len(lexicon.words) == 99
    assert re.search(r"dict:8: .*U\+003F", lexicon.problems[0])


@pytest.mark.parametrize(
    ("written", "expected"),
    [("ˈkau.sa", "kau sa"), ("ˈɹeɪdi.əʊ", "ɹeɪ di əʊ"), ("ˌnaɪtˈɹeɪt", "naɪt ɹeɪt"), ("kəˈɹiːə", "kə ɹiː ə")],
)
def test_marked_syllables_are_kept_and_the_rest_found(read, written, expected):
    (variant,) = read(f"w\t/{written}/\n").words["w"]
    assert " ".join("".join(variant.phones[part]) for part in variant.syllabified("ipa")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ball\tb ɒ ɫ\nform\tf ɒ ɹ m\nfarm\tf ɑ ɹ m\n", "b ao l | f ao r m | f aa r m"),
        ("doll\td ɒ ɫ\nsorry\ts ɒ ɹ i\n", "d oh l | s oh r iy"),
        ("three\tt̪ ɹ iː\ntree\tʈ ɹ iː\n", "th r iy | t r iy"),
        ("late\tl e t\nlet\tl ɛ t\n", "l ey t | l eh t"),
        ("bed\tb e d\nhair\th ɛə\n", "b eh d | hh ea"),
        ("undo\tɐ n d ˈuː\ncup\tk ˈɐ p\n", "ah n d uw | k ah p"),
        ("ago\tɐɡˈəʊ\ncup\tkˈʌp\n", "ax g ow | k ah p"),
    ],
)
def test_a_letter_means_what_its_dictionary_means_by_it(read, text, expected):
    assert phones(read(text, target="beep")) == phones(in_phone_set(read(text), "beep")) == expected


# What BEEP's phones have no way to write: length, aspiration, allophones, and other spellings of one phoneme.
ONE_PHONEME = str.maketrans("cɟɲʎçɫʔʉæɝɚ", "kɡnlhltuaɜɜ", "ːʰ\u0329\u032f\u0361 ")
RESPELT = {"oʊ": "əʊ", "eə": "ɛə", "ɛː": "ɛə", "ʲi": "i", "m̩": "əm"}


@pytest.mark.parametrize(
    "name",
    ["mfa/english_uk_mfa.dict.gz", "wikipron/eng_latn_uk_broad_filtered.tsv.gz", "britfone/britfone.main.3.0.1.csv"],
)
def test_no_words_merge_that_both_sets_keep_apart(shared, name):
    """BEEP's phones keep two words apart if CUVOALD, on which BEEP rests, gives them no variant in common."""
    ours = read_lexicon(shared / "lexicon/cuvoald/cuv2-ota.tsv.gz", target="beep").words
    source = read_lexicon(shared / "lexicon" / name)
    mapped, sounding = in_phone_set(source, "beep").words, defaultdict(list)
    for key in filter(ours.__contains__, source.words):
        for said in {variant.phones for variant in mapped[key]}:
            sounding[said].append(key)

    def phonemes(key):
        texts = ("".join(variant.phones) for variant in source.words[key])
        return {re.sub("|".join(RESPELT), lambda old: RESPELT[old[0]], text).translate(ONE_PHONEME) for text in texts}

    def apart(a, b):
        return phonemes(a).isdisjoint(phonemes(b)) and {v.phones for v in ours[a]}.isdisjoint(v.phones for v in ours[b])

    assert [(a, b) for keys in sounding.values() for a in keys for b in keys if a < b and apart(a, b)] == []
    assert len(sounding) > 10_000


@pytest.mark.parametrize("target", ["beep", "timit", "ipa", "xsampa", "mrpa"])
def test_arpabet_loses_nothing_in_a_larger_set(target):
    words = read_lexicon("us").words
    said = {variant[:2] for key in list(words)[::20] for variant in words[key]}
    assert len({phonesets.convert(*own, "arpabet", target) for own in said}) == len(said)
