"""Readers for the two Oxford Text Archive dictionaries, CUVOALD (710) and the MRC database (1054)."""

import re

from lexicon.formats.rows import Rows, corrupt, read_oxford_accents

_VOWEL = re.compile("[eao]I|[@a]U|[IeU]@(?!U)|[iIe&A0OUuV3@]")
CUVOALD_RECORD = re.compile(r"(\S.{22})(\S.{22})[G-Z].[$%*]")
MRC_RECORD = re.compile(r"\d{5}.{46}([^|]+)\|([^|]*)\|([^|]*)\|([^|]*)")


def _stressed(text: str) -> str:
    """Words of one syllable are written without their stress mark."""
    vowels = [] if "'" in text or "," in text else _VOWEL.findall(text)
    return "'" + text if len(vowels) == 1 and vowels != ["@"] else text


def cuvoald(lines: list[str]) -> Rows:
    for number, line in enumerate(lines, 1):
        if record := CUVOALD_RECORD.match(line):
            yield number, read_oxford_accents(record[1].strip()), _stressed(record[2].strip()), None
        elif line.strip():
            yield corrupt(number, line[:23].strip(), "expected a word, phones from column 24 and tags from column 47")


def _syllables(phon: str, stress: str) -> str:
    """MRC's PHON field in plain OTA, marked from its STRESS field where the two agree on the syllables."""
    syllables = phon.replace("N", "n").replace("M", "m").replace("9", "N").split("/")
    if len(stress) == len(syllables) and "'" not in phon:
        marks = [{"2": "'", "1": ","}.get(digit, "") for digit in stress]
        syllables = [mark + syllable for mark, syllable in zip(marks, syllables, strict=True)]
    return "+".join(syllables)


def mrc(lines: list[str]) -> Rows:
    """A row's DPHON field, which is the one that BEEP follows. Where it only repeats PHON, PHON adds the syllables."""
    for number, line in enumerate(lines, 1):
        record = MRC_RECORD.fullmatch(line)
        if not record:
            if line.strip():
                yield corrupt(number, line[51:].split("|")[0], "expected 51 columns and then WORD|PHON|DPHON|STRESS")
            continue
        word, phon, dphon, stress = record.groups()
        text = dphon.strip().removesuffix(" Q").strip()
        if not (text or phon):  # most words are here for their frequencies alone
            continue
        linking = "R" * text.endswith("2")
        text = text.removesuffix("2").strip()
        spelling = read_oxford_accents(word.strip()).replace("&", "'")
        if not text or text == phon.replace("/", ""):
            if " " in phon and word.isalpha():
                yield corrupt(number, spelling, f"a character is lost from '{phon}'")
                continue
            text = _syllables(phon, stress.strip())
        yield number, spelling, _stressed(text.replace("9", "N").replace("2", "R") + linking), None
