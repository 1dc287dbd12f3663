import io
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from align import Aligner, LexalignError
from align.jobs.folder import align_corpus
from lexicon import espeak
from lexicon.formats import read_lexicon
from lexicon.g2p import train_g2p
from lexicon.pronouncer import Pronouncer

pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs eSpeak NG")

TEXT = "Sieben Schüler suchen 12 kleine Fische"


def synthesised(text, voice):
    """Each word made apart, so that its times are known. Returns the samples, their rate and those times."""
    pieces, times, at = [], [], 0
    for word in text.split():
        wav = subprocess.run(["espeak-ng", "-v", voice, "--stdout", word], capture_output=True, check=True).stdout
        samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
        first, last = np.flatnonzero(abs(samples) > 0.01)[[0, -1]]
        pieces.append(np.pad(samples[first:last], rate // 10))
        times.append(((at + rate // 10) / rate, (at + len(pieces[-1]) - rate // 10) / rate))
        at += len(pieces[-1])
    noise = np.random.default_rng(0).normal(0, 0.001, at).astype(np.float32)
    return np.concatenate(pieces) + noise, rate, times


@pytest.fixture(scope="module")
def german():
    return synthesised(TEXT, "de")


def phones(word):
    return " ".join(phone.label for phone in word.phones)


def test_words_and_numbers_are_found_from_their_spelling(german):
    samples, rate, times = german
    result = Aligner(language="deu").align(samples, TEXT, rate)
    assert [word.label for word in result.words] == TEXT.split()
    assert np.abs(np.subtract([(word.start, word.end) for word in result.words], times)).mean() < 0.04
    assert phones(result.words[3]) == "ts v ˈœ l f"


def test_a_result_does_not_depend_on_what_was_aligned_before(german):
    samples, rate, _ = german
    fresh, used = Aligner(language="de"), Aligner(language="de")
    used.align(samples, "Jürgen {ɓ ʕ a˥ qʼ} pflückt Beeren", rate)
    assert used.align(samples, TEXT, rate) == fresh.align(samples, TEXT, rate)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("ᶑ iː˥˩ t͡ɬ' ə̰ n̩ ʘ", "ᶑ iː˥˩ t͡ɬ' ə̰ n̩ ʘ"),
        ("z i ˥˩ . b ə n", "z i˥˩ b ə n"),
        ("ˈziːbən", "z iː b ə n"),
        ("Z IY B AH0 N", "z i b ə n"),
    ],
)
def test_any_phone_keeps_its_label(german, text, labels):
    samples, rate, times = german
    result = Aligner("universal", phonetic=True, strict=True).align(samples[: int(times[1][0] * rate)], text, rate)
    assert phones(result) == labels


def test_the_dictionary_comes_first_then_the_g2p_model_then_espeak(tmp_path):
    (tmp_path / "own.dict").write_text("baba\tɓ a ɓ a\nab\ta ɓ\nba\tɓ a\nhaus\tx a u s\n", encoding="utf-8")
    lexicon = read_lexicon(tmp_path / "own.dict", target="ipa")
    pronouncer = Pronouncer(None, [lexicon], language="de", g2p=train_g2p(lexicon, epochs=0))
    said = [" ".join(pronouncer(word)[0].phones) for word in ("haus", "abba", "zehn")]
    assert said == ["x a u s", "a ɓ ɓ a", "ts eː n"]


@pytest.mark.parametrize(
    "rows",
    [
        "sieben\t0.99\t0.1\t1.0\t1.0\tz iː b n̩\nschüler\t1\t0.2\t1.0\t1.0\tʃ yː l ɐ\n",  # MFA
        "sieben\tz iː b n̩\nSchüler\tʃ yː l ɐ\n",  # WikiPron
        "sieben\t/ziːbn̩/\nSchüler\t/ʃyːlɐ/, /ʃyːlɐʁʁʁʁ/\n",  # ipa-dict
    ],
)
def test_dictionaries_as_they_are_published(german, tmp_path, rows):
    samples, rate, _ = german
    (tmp_path / "de.txt").write_text(rows, encoding="utf-8")
    result = Aligner(language="de", lexicons=[tmp_path / "de.txt"]).align(samples, TEXT, rate)
    assert [phones(word) for word in result.words[:2]] == ["z iː b n̩", "ʃ yː l ɐ"]
    assert result.unknown == ("suchen", "12", "kleine", "fische")


def test_guesses_are_written_and_can_be_read_back(german, tmp_path):
    samples, rate, _ = german
    soundfile.write(tmp_path / "a.wav", samples, rate)
    (tmp_path / "a.txt").write_text(TEXT, encoding="utf-8")
    first = align_corpus(tmp_path / "a.wav", tmp_path / "first", language="de")
    assert "schüler\tʃ ˈyː l ɐ\n" in first.guesses.read_text(encoding="utf-8")
    second = align_corpus(tmp_path / "a.wav", tmp_path / "second", language="de", lexicons=[first.guesses])
    assert second.guesses is None
    assert (tmp_path / "second" / "a.TextGrid").read_bytes() == (tmp_path / "first" / "a.TextGrid").read_bytes()


def test_without_espeak_a_dictionary_is_enough(german, tmp_path, monkeypatch):
    samples, rate, _ = german
    monkeypatch.setattr(espeak, "_voices", dict)
    with pytest.raises(LexalignError, match="apt install espeak-ng"):
        Aligner(language="de")
    (tmp_path / "de.txt").write_text("sieben\tz iː b ə n\nfische\tf ɪ ʃ ə\n", encoding="utf-8")
    aligner = Aligner(language="de", lexicons=[tmp_path / "de.txt"])
    result = aligner.align(samples, TEXT, rate)
    assert [phones(word) for word in result.words[1:-1]] == ["spn"] * 4
    assert min(word.end - word.start for word in result.words) > 0.05
    assert "apt install espeak-ng" in aligner.guesses([result])[1][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, "no ISO 639 code"),
        ({"language": "yo"}, "no voice for 'yo'"),
        ({"language": "de", "accent": "gb"}, "cannot go with"),
        ({"model": "universal"}, "give --language"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(LexalignError, match=message):
        Aligner(**options)


def test_the_commands(lexalign):
    assert "de\tdeu\tGerman\n" in lexalign("languages").stdout
    assert lexalign("pronounce", "--language", "es", stdin="Casa 2").stdout == "Casa\tk ˈa s a\n2\td ˈo s\n"
