"""Telling a dictionary's format from its lines."""

import re

from lexicon.formats.oxford import CUVOALD_RECORD, MRC_RECORD
from lexicon.formats.plain import header_columns

_TIMIT = re.compile(r"\S+\s+/[a-z]{1,3}[12]?( [a-z]{1,3}[12]?)*/\s*$")
# These start with a line end, which is much quicker to search for than the start of a line.
_HTK_WORD = re.compile(r"""\n(\\['"]|"[^"\n]+"[ \t]|\S*\\[0-3][0-7]{2}|\S+[ \t]+\[\S*\][ \t]+\S)""")
_HTK_PHONE = re.compile(r"""\\\\|[ \t](\\['"]|"\d\S*"\s)""")
_BEEP_ACCENT = re.compile(r"""\n(\S+\\['"~,][A-Za-z]|\S*\\[`^][A-Za-z]|\\'E(?!RE\t)[A-Z]{2,}\t)""")


def detect_format(text: str, lines: list[str]) -> str:
    """The name of a reader that suits the text. Formats that look alike read alike."""
    spread = lines[:: len(lines) // 200 + 1]
    sample = [line for line in spread if line.strip(" \t,;") and not line.startswith(("#", ";"))]

    def most(pattern: str | re.Pattern[str]) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in sample) > len(sample)

    def headed(separator: str) -> bool:
        return any(header_columns(re.split(separator, line)) for line in lines[:10])

    for name, pattern in (("mrc", MRC_RECORD), ("cuvoald", CUVOALD_RECORD), ("timit", _TIMIT)):
        if most(pattern):
            return name
    tabbed = headed("\t") or (most(r"[^\t]+\t") and not most(r"[^\t]+\t+([\d.]+|\[\S*\]) "))
    if text.startswith(";;;") and not tabbed and not headed(";"):
        return "cmudict"
    if headed("[,;]") or most(r'("[^"]*"|[^\s,;]+)[,;][^\t]*$'):
        return "csv"
    text = f"\n{text}"
    if "\\" in text and _BEEP_ACCENT.search(text):  # HTK escapes a quote only at the start of a word
        return "beep"
    escapes = any(sign in text for sign in '\\["') and not most(r'".*"\t')
    if escapes and (_HTK_WORD.search(text) or _HTK_PHONE.search(text)):
        return "htk"
    if tabbed:
        split = ("e ɪ" in text or "ə ʊ" in text) and not re.search(r"[eaɔ]ɪ|[əoa]ʊ|[ \t][ea]j\s", text)
        return "wikipron" if split else "tsv"
    if re.search(r"\(\d+\)[ \t]", text) or (" # " in text and most(r"\S+\s+[A-Z012 ]+( #.*)?$")):
        return "cmudict"
    return "kaldi"
