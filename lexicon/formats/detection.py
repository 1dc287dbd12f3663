"""Telling a dictionary's format from its lines."""

import re

from lexicon.formats.oxford import CUVOALD_RECORD, MRC_RECORD
from lexicon.formats.plain import header_columns

_TIMIT = re.compile(r"\S+\s+/[a-z]{1,3}[12]?( [a-z]{1,3}[12]?)*/\s*$")
_HTK = re.compile(r"""^(\\['"]|"\S.*"\s|\S*\\[0-3][0-7]{2}|\S+[ \t]+\[[^\s]*\][ \t]+\S)""", re.MULTILINE)
_HTK_PHONE = re.compile(r"""\\\\|\s\\['"]|\s"\d\S*"(?!\S)""")
_BEEP_ACCENT = re.compile(r"""^\S*\\['`^"~,][A-Za-z]""", re.MULTILINE)
_NUMBERED = re.compile(r"^\S+\(\d+\)[ \t]", re.MULTILINE)


def detect_format(text: str, lines: list[str]) -> str:
    """The name of a reader that suits the text. Formats that look alike read alike."""
    spread = lines[:: len(lines) // 200 + 1]
    sample = [line for line in spread if line.strip(" \t,;") and not line.startswith(("#", ";"))]

    def most(pattern: str | re.Pattern[str]) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in sample) > len(sample)

    if text.startswith(";;;") and not most(r"[^\t]+\t"):
        return "cmudict"
    for name, pattern in (("mrc", MRC_RECORD), ("cuvoald", CUVOALD_RECORD), ("timit", _TIMIT)):
        if most(pattern):
            return name
    if most(r'("[^"]*"|[^\s,;]+)[,;][^\t]*$') or any(header_columns(re.split("[,;]", line)) for line in lines[:10]):
        return "csv"
    if "\\" in text or "[" in text or '"' in text:
        if (_HTK.search(text) and not most(r'".*"\t')) or ("\\" in text and _HTK_PHONE.search(text)):
            # BEEP's \'ECLAIR starts as HTK's \'EM does, but only BEEP escapes within a word.
            return "beep" if re.search(r"""^\S*[^\s\\]\\['`^][A-Z]""", text, re.MULTILINE) else "htk"
        if "\\" in text and _BEEP_ACCENT.search(text):
            return "beep"
    if any(header_columns(line.split("\t")) for line in lines[:10]) or (
        most(r"[^\t]+\t") and not any(line.strip() and "\t" not in line and " " in line for line in sample[1:])
    ):
        if most(r"[^\t]+\t+[\d.]+ "):
            return "kaldi"
        split = ("e ɪ" in text or "ə ʊ" in text) and not re.search(r"[eaɔ]ɪ|[əoa]ʊ|[ \t][ea]j\s", text)
        return "wikipron" if split else "tsv"
    if (")" in text and _NUMBERED.search(text)) or (" # " in text and most(r"\S+\s+[A-Z012 ]+( #.*)?$")):
        return "cmudict"
    return "kaldi"
