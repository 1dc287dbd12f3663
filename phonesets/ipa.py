"""IPA as the common ground of all phone sets: segments, their features, and how alike two are."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from phonesets.pauses import SILENCE

TABLES = Path(__file__).parent / "tables"
LINKING_R = "ʳ"
UNRELEASED = "\u031a"

_PLACES = ["bilabial", "labiodental", "dental", "alveolar", "postalveolar", "retroflex", "palatal", "velar", "uvular"]
_PLACES += ["pharyngeal", "glottal"]
_SONORITY = {"stop": 0, "affricate": 1, "fricative": 2, "nasal": 4, "liquid": 5.5, "glide": 7}
_SPELLINGS = str.maketrans(
    dict(zip("g:'’ǝәεγδφιɩɷłȵȶȡȴᴀᴇɿʅʮʯ", "ɡːʼʼəəɛɣðɸɪɪʊɫɲcɟʎaeɨɨʉʉ", strict=True))
    | {"ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ", "ƛ": "tɬ", "\u030d": "\u0329", "◌": ""}
    | dict.fromkeys("\u0361\u035c\u200d", "")
)
_LONGEST = 24  # characters in one phone
# These four go in a character class.
VOWELS = "iyɨʉɯuɪʏᵻᵿʊeøɘɵɤoəɚɛœɜɝɞʌɔæɐaɶɑɒǝәεɩɷᴀᴇɿʅʮʯ"
TIES = "\u0361\u035c\u200d"
TONES = "˥-˩¹²³⁰⁴-⁹⁻0-9\ua700-\ua71f"
MARKS = (  # what modifies a letter: diacritics, small letters but the ʳ of linking r, length and tones
    "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u200dʰ-ʲʴ-ˇˉ-ˋˍ-ˤ˪-˿\u1d2c-\u1d6aᵸ\u1d9b-\u1dbfⁱⁿ⁽⁾\ua7f8\ua7f9"
    f"\U00010780-\U000107ba:'’{TONES}"
)
_MARK = re.compile(f"[{MARKS}]")
_ENGLISH = re.compile("[ɹðθæəɪʊʌɒɜɚɝʳ]")
_FOREIGN = re.compile(f"(?m)^.*?[yøœʏɯɤɨʁʀχɣβɸʂʐɕʑɳɭqħʕɧɴʼˤʱ{TONES}]")


class Features(NamedTuple):
    manner: str  # vowel, glide, liquid, nasal, fricative, affricate, stop or silence
    voiced: bool = False
    place: str = ""  # of a consonant
    openness: float = 0  # of a vowel's start: 0 close to 6 open
    backness: float = 0  # 0 front to 2 back
    rounded: bool = False
    offglide: str = ""  # the letter on which a diphthong ends
    long: bool = False
    lateral: bool = False
    rhotic: bool = False
    syllabic: bool = False

    @property
    def words(self) -> str:
        """Such as "voiced alveolar lateral liquid"."""
        if self.manner == "vowel":
            height = ("close", "near-close", "mid", "mid", "open-mid", "near-open", "open")[round(self.openness)]
            terms = [height, ("front", "central", "back")[round(self.backness)], "rounded" * self.rounded]
        else:
            terms = [("voiced" if self.voiced else "voiceless") * bool(self.place), self.place]
            terms += ["lateral" * self.lateral, "syllabic" * self.syllabic]
        terms += ["rhotic" * self.rhotic, "diphthong" if self.offglide else "long" * self.long, self.manner]
        return " ".join(filter(None, terms))


def table_rows(name: str) -> list[list[str]]:
    lines = (TABLES / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def _letters() -> dict[str, Features]:
    letters = {}
    for letter, openness, backness, *rounded in table_rows("vowels.txt"):
        vowel = Features("vowel", True, "", float(openness), float(backness), bool(rounded), syllabic=True)
        letters[letter] = vowel._replace(rhotic=letter in "ɚɝ")
    for manner, place, voiceless, voiced, *lateral in table_rows("consonants.txt"):
        for letter in {voiceless, voiced} - {"-"}:
            rhotic = manner == "liquid" and not lateral
            letters[letter] = Features(manner, letter == voiced, place, lateral=bool(lateral), rhotic=rhotic)
    return letters


def normalise(sound: str) -> str:
    """One spelling for each sound: no tie bars or ligatures, and diacritics apart from their letters."""
    return unicodedata.normalize("NFD", sound).translate(_SPELLINGS).replace("c\u0327", "ç")


def bare(sound: str) -> str:
    return _MARK.sub("", sound)


def tied(phone: str) -> str:
    """A phone with a tie bar between its letters."""
    return re.sub(f"(?<=[^{TIES}])(?=[^{MARKS}])", "\u0361", phone)


def is_english(text: str) -> bool:
    """Whether lines of IPA have a sound that is typical of English, and hardly any that English lacks."""
    return _ENGLISH.search(text) is not None and 10 * len(_FOREIGN.findall(text)) <= text.count("\n")


@cache
def is_one_phone(sound: str) -> bool:
    """Whether a normalised segment could be one phone, and is no syllable such as `ba` or `ak`."""
    if sound == SILENCE or features(sound) is None:
        return sound == SILENCE
    sonority = [_SONORITY.get(_letters()[letter].manner, 9) for letter in bare(sound)]
    return 9 not in sonority or (sonority[0] >= _SONORITY["glide"] and min(sonority) > 2)


@cache
def features(sound: str) -> Features | None:
    """The features of one normalised segment, or None if it is not IPA."""
    if sound == SILENCE:
        return Features("silence")
    letters = bare(sound)
    if not 0 < len(letters) <= 3 or len(sound) > _LONGEST or not all(letter in _letters() for letter in letters):
        return None
    first, last = _letters()[letters[0]], _letters()[letters[-1]]
    if len(letters) == 1 or first == last:
        found = first._replace(long=len(letters) > 1)
    elif first.manner == "vowel":
        found = first._replace(offglide={"j": "ɪ", "w": "ʊ"}.get(letters[-1], letters[-1]), long=True)
    elif (first.manner, last.manner) == ("stop", "fricative"):
        found = last._replace(manner="affricate")
    else:
        found = last if first.manner == "nasal" or last.manner == "vowel" else first
    return found._replace(
        long=found.long or "ː" in sound,
        voiced=(found.voiced or "\u032c" in sound) and "\u0325" not in sound and "\u030a" not in sound,
        rhotic=found.rhotic or "˞" in sound,
        syllabic=(found.syllabic and not (len(letters) == 1 and "\u032f" in sound)) or "\u0329" in sound,
    )


def _vowel_distance(a: Features, b: Features) -> float:
    return abs(a.openness - b.openness) / 2 + abs(a.backness - b.backness) + 0.7 * (a.rounded != b.rounded)


def distance(first: str, second: str) -> float:
    """How unlike two sounds are: 0 for the same one, about 1 for a small difference in one feature."""
    a, b = features(first), features(second)
    if a is None or b is None or "silence" in (a.manner, b.manner):
        return 0 if first == second else 100
    cost = 0.1 * (first != second) + 0.1 * (first[0] != second[0]) + 0.3 * (a.long != b.long)
    cost += 1.2 * (a.voiced != b.voiced) + (a.lateral != b.lateral) + (a.rhotic != b.rhotic)
    cost += 2 * sum((mark in first) != (mark in second) for mark in (UNRELEASED, LINKING_R))
    if a.manner == b.manner == "vowel":
        end_a, end_b = _letters().get(a.offglide, a), _letters().get(b.offglide, b)
        cost += 0.8 * (bool(a.offglide) != bool(b.offglide))
        return cost + (_vowel_distance(a, b) + _vowel_distance(end_a, end_b)) / 2
    if "vowel" in (a.manner, b.manner):
        vowel, consonant = (a, b) if a.manner == "vowel" else (b, a)
        like = _letters()["i" if consonant.place == "palatal" else "u"]
        return cost + 13 - _SONORITY[consonant.manner] + _vowel_distance(vowel, like)
    place = abs(_PLACES.index(a.place) - _PLACES.index(b.place))
    return cost + 1.5 * abs(_SONORITY[a.manner] - _SONORITY[b.manner]) + 0.6 * place + (a.syllabic != b.syllabic)
