"""Cutting IPA into phones, and pronunciations into syllables."""

import shutil
import subprocess
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import phonesets
from phonesets import LexalignError, split_ipa


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("/ˈt͡saɪ̯tʊŋ/", "t͡s aɪ̯ t ʊ ŋ"),
        ("[ʔuːɐ̯]", "ʔ uːɐ̯"),
        ("/bˈə\u200dʊts/", "b əʊ t s"),
        ("/ˈtʃɪəfəl/", "tʃ ɪə f ə l"),
        ("/ˈdɔːʂlɪə/", "d ɔː ʂ l ɪ ə"),
        ("/ʈʂʰɑŋ˧˥ tɕjɑŋ˥˥/", "ʈʂʰ ɑ ŋ˧˥ tɕ j ɑ ŋ˥˥"),
        ("/tso:˨˩/", "ts o:˨˩"),
        ("/mot˨ˀ˩-noŋ͡m˧˧/", "m o t˨ˀ˩ n o ŋ͡m˧˧"),
        ("/²'flɪkːa/", "f l ɪ² kː a"),
        ("m a ⁵¹", "m a⁵¹"),
        ("ni3hau3", "n i3 h a u3"),
        ("ts'ak'ʷa", "ts' a k'ʷ a"),
        ("q' a m' ai", "q' a m' ai"),
        ("ᵐbaⁿda", "ᵐb a ⁿd a"),
        ("/vɛ̃#blɑ̃/", "v ɛ̃ b l ɑ̃"),
        ("ǃʰóǀã", "ǃʰ ó ǀ ã"),
        ("ba ma", "b a m a"),
    ],
)
def test_ipa_is_cut_into_phones(text, phones):
    assert split_ipa(text) == tuple(unicodedata.normalize("NFC", phones).split())


def test_the_rest_of_a_dictionary_settles_what_ipa_leaves_open():
    assert split_ipa("tʂɨ", like=["t͡ʂɨ", "t͡ʂas"]) == ("t", "ʂ", "ɨ")
    assert split_ipa("matsɯ", like=["tsɯki"]) == ("m", "a", "ts", "ɯ")
    assert split_ipa("hʊt'ɛl", like=["'ɑːdɛl"]) == ("h", "ʊ", "t", "ɛ", "l")


def test_real_transcripts_of_many_languages_keep_their_phones(shared):
    lines = [unicodedata.normalize("NFC", path.read_text("utf-8")) for path in shared.glob("gold/words/*/*.lab")]
    assert len(lines) > 800
    assert [line for line in lines if split_ipa(line) != tuple(line.split())] == []
    run_on = ["".join(line.split()) for line in lines]
    same = sum(split_ipa(text) == tuple(line.split()) for text, line in zip(run_on, lines, strict=True))
    assert same > 0.95 * len(lines)  # the rest have affricates and diphthongs that are labelled as two phones


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
@pytest.mark.parametrize(
    ("voice", "text"),
    [("en-gb", "judge a cheerful radio"), ("de", "Pferde zeigen"), ("hi", "भारत चाँद"), ("it", "giallo cielo")],
)
def test_espeaks_tied_phones_are_found(voice, text):
    def said(*options):
        command = ["espeak-ng", "-q", "--ipa", "-v", voice, *options, text]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    expected = tuple(unicodedata.normalize("NFC", said("--sep=_")).translate(str.maketrans("_", " ", "ˈˌ")).split())
    assert tuple(phone.replace("\u0361", "") for phone in split_ipa(said("--tie"))) == expected


@given(st.text("atʃsɪʊə'ˈˌ. /ːʰⁿ˥²\u0303\u032f\u0361Q", max_size=12))
def test_cutting_loses_no_letter_and_no_tone(text):
    try:
        phones = split_ipa(text)
    except LexalignError:
        return
    found = unicodedata.normalize("NFD", "".join(phones))
    assert [c for c in found if c in "atʃsɪʊəQ"] == [c for c in text if c in "atʃsɪʊəQ"]
    assert found.count("˥") == text.count("˥")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("arpabet", "EH1 K . S T R AH0"),
        ("arpabet", "AE1 T . L AH0 S"),
        ("arpabet", "S IH1 NG . ER0"),
        ("arpabet", "K AH0 M . P Y UW1 . T ER0"),
        ("arpabet", "HH M"),
        ("beep", "n ae . sh n . l"),
        ("beep", "f ih l m"),
        ("beep", "ae v . n y uw"),
        ("timit", "bcl b ah . tcl t en"),
        ("ipa", "ə . ˈb aʊ t"),
        ("ipa", "p a s . t a"),
        ("ipa", "a . b r e m . p j o"),
        ("ipa", "v l̩ . k a"),
        ("ipa", "kʰ a u˥ . a n˩ . a˧"),
        ("xsampa", '@ . "g @U'),
        ("ota", "Ik.'strim"),
    ],
)
def test_syllables(name, expected):
    plain = phonesets.parse(expected.replace(".", ""), name)
    assert phonesets.write(*plain, name, syllables=True) == expected


@given(st.data(), st.sampled_from(phonesets.NAMES))
def test_syllables_cover_any_phones_and_each_vowel_of_a_closed_set_has_its_own(data, name):
    features = phonesets.load(name).features
    phones = data.draw(st.lists(st.sampled_from(list(features)), min_size=1, max_size=10))
    syllables = [phones[part] for part in phonesets.syllabify(phones, (), name)]
    assert all(syllables)
    assert [phone for syllable in syllables for phone in syllable] == phones
    assert phonesets.load(name).open or all(sum(features[p].syllabic for p in own) < 2 for own in syllables)
