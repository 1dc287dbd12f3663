import pytest

from lexicon.text.tokens import Tokeniser, tokenise


def labels(text, known=(), english=False):
    return " ".join(token.text for token in tokenise(text, set(known), english=english))


@pytest.mark.parametrize(
    ("text", "known", "expected"),
    [
        ("我们是学生。", "", "我 们 是 学 生"),
        ("研究生命，「起源」", "研究 研究生 生命 命 起源", "研究 生命 起源"),
        ("我用iPhone12打3.5分", "", "我 用 iPhone12 打 3.5 分"),
        ("東京へ行きましょう", "東京 行き", "東京 へ 行き ま しょ う"),
        ("ฉันกินข้าว", "ฉัน กิน ข้าว", "ฉัน กิน ข้าว"),
        ("ไปกิน", "", "ไป กิ น"),
        ("한국어 단어", "", "한국어 단어"),
        ("तुम्हें।दुनिया", "", "तुम्हें दुनिया"),
        ("50% & 5€ = #x", "", "50% & 5€ x"),
    ],
)
def test_division(text, known, expected):
    assert labels(text, known.split()) == expected


@pytest.mark.parametrize("english", [False, True])
def test_marks_never_part_a_word(english):
    words = ["तुम्हें", "दुनिया", "வணக்கம்", "مَرْحَبًا"]
    assert [token.readings for token in tokenise(" ".join(words), (), english=english)] == [((w,),) for w in words]


@pytest.mark.parametrize(
    ("word", "readings"),
    [
        ("L’eau", [("l'", "eau")]),
        ("eau-de-vie", [("eau", "de", "vie")]),
        ("week-end", [("week-end",)]),
        ("1984", [("1984",), ("19", "100", "84")]),
    ],
)
def test_the_dictionary_may_have_the_parts(word, readings):
    assert list(tokenise(word, {"l'", "eau"}, english=False)[0].readings) == readings


def test_turkish_has_two_letters_i():
    def keys(language):
        return [token.readings[0][0] for token in Tokeniser((), english=False, language=language)("Irmak İzmir")]

    assert keys("tr") == ["ırmak", "izmir"] and keys("de") == ["irmak", "izmir"]


def test_loose_ipa_marks_are_no_phones():
    assert [token.readings[0] for token in tokenise("ˈ m a ˥˩ . n", (), phones=True)] == [("m",), ("a", "˥˩"), ("n",)]
