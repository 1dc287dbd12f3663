"""Pronunciations in IPA from eSpeak NG, the system's own program."""

import re
import shutil
import subprocess
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from lexicon.entries import GUESSED, Pronunciation, Variants, converted, distinct
from lexicon.languages import standard_code, three_letter_code
from lexicon.text.unspaced import HAN
from phonesets.errors import UsageError
from phonesets.ipa import MARKS, features, normalise

if TYPE_CHECKING:
    from lexicon.g2p import G2P

PROGRAM = "espeak-ng"
LONGEST_WORD = 60  # characters; the program cuts longer ones short

_MISSING = (
    "eSpeak NG, which pronounces other languages, is not installed: use `sudo apt install espeak-ng` (Debian, Ubuntu), "
    "`brew install espeak-ng` (macOS) or the installer at https://github.com/espeak-ng/espeak-ng/releases (Windows)"
)
_NO_VOICE = "eSpeak NG has no voice for {!r} (see `lexalign languages`), so give its words with --lexicon or --g2p"

# It makes the sound even when it is quiet, so the fastest speech and no final pause take 60% off its time.
_OPTIONS = ("-q", "-z", "-s", "449", "-b", "1", "--ipa", "--sep=_")
_VOICES = {
    "en": "en-us", "es-MX": "es-419", "fr": "fr-fr", "nn": "nb", "zh": "cmn-latn-pinyin",
}  # fmt: skip
_AMERICAN = {"es": "es-419", "pt": "pt-br"}  # most speakers' varieties, which a code with no region takes in too
_READ_HAN = ("cmn", "yue", "hak")
_TONAL = (*_READ_HAN, "vi", "th", "shn", "my")
# Punctuation would end a clause, and so a line of output; `[[` would begin phoneme names.
_UNSAID = re.compile(r"(?<!\d)[.,:]|[.,:](?!\d)|^[-']+")
_KEPT = frozenset("'-.,:/%&+@=#·\u200c\u200d")
_SWITCH = re.compile(r"\([\w-]+\)")  # (en) before a borrowed word
# Some voices have phonemes without an IPA name, and write their own.
_OWN_NAMES = {
    "s.h": "ʂʰ", "s.": "ʂ", "z.": "ʐ", "r.": "ɽ", "i.": "ɨ", "a.": "ɑ", 'u"': "ʉ", "q_1": "ɢ", "[": "\u032a", "^": "ʲ",
    "S": "ʃ", "Z": "ʒ", "N": "ŋ", "X": "χ", "A": "ɑ", "??": "ʊ_ɐ",
}  # fmt: skip
_OWN_NAME = re.compile("|".join(map(re.escape, _OWN_NAMES)))
_AFFRICATES = {
    stop + marks: affricate + marks for stop, affricate in (("c", "tʃ"), ("ɟ", "dʒ")) for marks in ("", "ʰ", "ː", "ʰː")
}
# Where a voice's symbol is not the sound that the language has.
_BY_LANGUAGE = {
    "de": {"ɜ": "ɐ", "ɑː": "aː", "ɔø": "ɔʏ", "y": "ʏ"},
    "ky": {"oe": "ø", "oeː": "øː"},
    "pt": {"y": "i", "æ": "ɐ", "ə": "", "r": "ɾ", "ɹ": "ɾ"},
    "ru": {"y": "ɨ", "ɭ": "ɫ", "ɭʲ": "lʲ"},
    "sv": {"sx": "x"},
    "vi": {"y": "ɨ", "yə": "ɨə"},
    **dict.fromkeys(("gu", "hi", "mr", "ne", "pa", "ur"), _AFFRICATES),
}


class Language(NamedTuple):
    code: str
    three_letter_code: str
    name: str


class Guesser:
    """Guesses in IPA as a G2P model does: with `g2p` where there is one, and what is left with eSpeak NG."""

    phone_set = "ipa"

    def __init__(self, language: str, g2p: G2P | None = None) -> None:
        self._language, self._g2p = language, g2p

    def guess_all(self, words: Iterable[str]) -> dict[str, Variants]:
        found: dict[str, Variants] = dict.fromkeys(words, ())
        if self._g2p:
            source = self._g2p.phone_set
            for word, guesses in self._g2p.guess_all(found).items():
                found[word] = guesses if source in (None, "ipa") else converted(guesses, source or "", "ipa")
        if (left := [word for word in found if not found[word]]) and not obstacle(self._language):
            found |= pronounce(left, self._language)
        return found

    def reason(self, word: str) -> str:
        too_long = f"it has more than {LONGEST_WORD} letters" * (len(word) > LONGEST_WORD)
        return obstacle(self._language) or too_long or "eSpeak NG cannot read its letters in this language"


def languages() -> list[Language]:
    """Those that the installed program can pronounce. Private voices, such as Klingon's, have no code."""
    if not _voices():
        raise UsageError(_MISSING)
    found = {}
    for voice in (*_VOICES, *_voices()):
        with suppress(UsageError, LookupError):
            code = standard_code(voice)
            if chosen := voice_for(code):
                found[code] = Language(code, three_letter_code(code), _voices()[chosen])
    return sorted(found.values())


def version() -> str:
    """Empty if the program is missing."""
    return _run("--version").partition("Data at")[0].strip()


def voice_for(language: str) -> str | None:
    """The voice for a language's code, or for the code without its region."""
    parts = standard_code(language).split("-")
    codes = ("-".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((voice for code in codes for voice in (_VOICES.get(code), code.lower()) if voice in _voices()), None)


def obstacle(language: str) -> str:
    """Why the language cannot be pronounced; empty if it can."""
    if voice_for(language):
        return ""
    return _NO_VOICE.format(language) if _voices() else _MISSING


def pronounce(words: Iterable[str], language: str) -> dict[str, Variants]:
    """Each word's variants, from one run of the program for each voice. A word that it cannot read has none.

    A number is read as the language reads it. Tones are left out, since the program does not write them in IPA.
    """
    if (voice := voice_for(language)) is None:
        raise UsageError(obstacle(language))
    found = _pronounce(words, voice)
    if other := _AMERICAN.get(standard_code(language)):
        found = {word: distinct((*found[word], *more), stress=False) for word, more in _pronounce(found, other).items()}
    return found


def _pronounce(words: Iterable[str], voice: str) -> dict[str, Variants]:
    spellings = {word: _spelling(word, voice) for word in words}
    # A letter alone is read as its name, so words such as Russian в are read before another word too.
    lines = {
        line: None for text in spellings.values() if text for line in (text, *[f"{text} {text}"] * (len(text) == 1))
    }
    said = dict(zip(lines, _transcribe(list(lines), voice), strict=True))
    found = {}
    for word, text in spellings.items():
        forms = [*said.get(f"{text} {text}", "").split()[: text.isalpha()], said.get(text, "")]
        found[word] = distinct((own for form in forms if (own := _parse(form, voice)).phones), stress=False)
    return found


@cache
def _voices() -> dict[str, str]:
    """The name of each installed voice's language, by the voice's code."""
    rows = [line.split() for line in _run("--voices").splitlines()[1:]]
    return {row[1].lower(): row[3].replace("_", " ").strip() for row in reversed(rows)}


def _run(*arguments: str, text: str = "") -> str:
    """What the program prints: nothing if it is missing or fails."""
    if (program := shutil.which(PROGRAM)) is None:
        return ""
    done = subprocess.run([program, *arguments], input=text, capture_output=True, encoding="utf-8", errors="replace")
    return "" if done.returncode else done.stdout


def _spelling(word: str, voice: str) -> str:
    """The word as plain text on one line; empty if the voice would only name its characters."""
    if len(word) > LONGEST_WORD or (not voice.startswith(_READ_HAN) and re.search(f"[{HAN}]", word)):
        return ""
    kept = (c if c in _KEPT or unicodedata.category(c)[0] in "LMNS" else " " for c in word)
    return _UNSAID.sub(" ", "".join(kept)).strip()


def _transcribe(lines: Sequence[str], voice: str) -> list[str]:
    """A line of phonemes for each line. Halving finds any word that crashes the program or puts it out of step."""
    if not lines:
        return []
    said = _run(*_OPTIONS, "-v", voice, text="\n".join(lines) + "\n").splitlines()
    if len(lines) == 1:
        return [" ".join(said)]
    half = len(lines) // 2
    return said if len(said) == len(lines) else _transcribe(lines[:half], voice) + _transcribe(lines[half:], voice)


def _parse(line: str, voice: str) -> Pronunciation:
    line = _OWN_NAME.sub(lambda match: _OWN_NAMES[match[0]], _SWITCH.sub("", line))
    phones: list[str] = []
    stress: list[int | None] = []
    for phoneme in line.replace("_", " ").split():
        level = 1 if "ˈ" in phoneme else 2 if "ˌ" in phoneme else 0
        for phone, syllabic in _phones(phoneme, voice):
            phones.append(phone)
            stress.append(level if syllabic else None)
            level *= not syllabic
    return Pronunciation(tuple(phones), tuple(stress), source=GUESSED)


@cache
def _phones(phoneme: str, voice: str) -> list[tuple[str, bool]]:
    """The phones in one of the program's phonemes, which may be a whole rhyme, and whether each is a nucleus."""
    if voice.startswith(_TONAL):
        phoneme = phoneme.removesuffix("ɜ").replace("nɡ", "ŋ")  # tone 3 and ng, each taken for other sounds
    sound = normalise(re.sub("[ˈˌ]", "", phoneme))
    sound = re.sub(r"[-+.`\d]", "", "j" if sound == "ʲ" else sound)
    sound = re.sub(r"^(.+)\1$", r"\1ː", _BY_LANGUAGE.get(voice.partition("-")[0], {}).get(sound, sound))
    sound = re.sub("([ʲː])\\1+", r"\1", re.sub("(?<=[ptksɕ])h$", "ʰ", sound))
    segments = [segment for segment in re.findall(f"[^{MARKS}][{MARKS}]*", sound) if features(segment)]
    if list(map(_manner, segments)) == ["stop", "fricative"]:
        phones = ["".join(segments)]
    else:
        runs = groupby(segments, lambda segment: _manner(segment) == "vowel")
        phones = [phone for vowels, run in runs for phone in (["".join(run)] if vowels else run)]
    return [(unicodedata.normalize("NFC", phone), bool((own := features(phone)) and own.syllabic)) for phone in phones]


def _manner(segment: str) -> str:
    return own.manner if (own := features(segment)) else ""
