import shutil

import pytest

from lexicon import espeak
from lexicon.languages import standard_code
from phonesets.errors import UsageError
from phonesets.ipa import features, normalise

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs eSpeak NG")


def said(word, language):
    return [" ".join(variant.phones) for variant in espeak.pronounce([word], language)[word]]


@pytest.mark.parametrize(
    ("code", "standard"),
    [("DE", "de"), ("deu", "de"), ("ger", "de"), ("pt_br", "pt-BR"), ("cmn", "zh"), ("zh-HK", "yue"), ("haw", "haw")],
)
def test_a_language_has_one_code(code, standard):
    assert standard_code(code) == standard


@pytest.mark.parametrize("code", ["german", "xx", "", "--help", "de+m3", "../de"])
def test_what_is_no_code_is_refused(code):
    with pytest.raises(UsageError, match="ISO 639"):
        standard_code(code)


@needs_espeak
@pytest.mark.parametrize(
    ("code", "voice"),
    [("fra", "fr-fr"), ("sv-SE", "sv"), ("pt-BR", "pt-br"), ("kmr", "ku"), ("zh-TW", "cmn-latn-pinyin"), ("yo", None)],
)
def test_codes_find_their_voices(code, voice):
    assert espeak.voice_for(code) == voice


@needs_espeak
@pytest.mark.parametrize(
    ("language", "word", "phones"),
    [
        ("de", "haus", ["h aʊ s"]),
        ("de", "zehn", ["ts eː n"]),
        ("de", "10", ["ts eː n"]),
        ("de", "durch", ["d ʊ ɐ ç"]),
        ("fr", "week-end", ["w iː k ɛ n d"]),  # between marks that switch to English
        ("es", "cena", ["θ e n a", "s e n a"]),
        ("es-ES", "cena", ["θ e n a"]),
        ("pt-BR", "porte", ["p ɔ ɾ tʃ i"]),
        ("hi", "जा", ["dʒ aː"]),
        ("ru", "в", ["v", "v ɛ"]),
        ("vi", "má", ["m aː"]),
        ("zh", "是", ["ʂ ɨ"]),
        ("ja", "日", []),  # it would say "Chinese letter"
    ],
)
def test_words_are_said_in_plain_ipa(language, word, phones):
    assert said(word, language) == phones


@needs_espeak
def test_stress_is_on_the_vowels():
    assert espeak.pronounce(["camino"], "es")["camino"][0].stress == (None, 0, None, 1, None, 0)


@needs_espeak
def test_words_are_only_ever_text(tmp_path):
    odd = ["--version", f"-w{tmp_path}/x", "[[h@l]]", "<break/>", "a. B! c", "\x0150S", "", "x\ny", "…", "a" * 5000]
    found = espeak.pronounce([*odd, "haus"], "de")
    assert found["haus"][0].phones == ("h", "aʊ", "s")
    assert found["--version"] == espeak.pronounce(["version"], "de")["version"]
    assert found["[[h@l]]"][0].phones != ("h", "ə", "l")
    assert not found[""] and not found["…"] and not found["a" * 5000] and not list(tmp_path.iterdir())


@needs_espeak
def test_a_batch_is_one_run(monkeypatch):
    espeak._voices()
    runs, run = [], espeak._run
    monkeypatch.setattr(espeak, "_run", lambda *args, **text: runs.append(args) or run(*args, **text))
    assert all(espeak.pronounce(map(str, range(200)), "fi").values()) and len(runs) == 1


@needs_espeak
def test_every_voice_writes_ipa():
    for voice in ("ar", "et", "fa", "ga", "hi", "ky", "lt", "pa", "ro", "ru", "vi", "yue"):
        for [*_, variant] in espeak.pronounce(map(str, range(3, 100, 7)), voice).values():
            assert all(features(normalise(phone)) for phone in variant.phones)


def test_a_missing_program_says_how_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(espeak, "_voices", espeak._voices.__wrapped__)
    with pytest.raises(UsageError, match="apt install espeak-ng"):
        espeak.pronounce(["haus"], "de")
