"""Festival's lexicons: `("butter" nil (((b ah) 1) ((t er) 0)))`, compiled or not, or in `lex.add.entry`."""

import re
from collections.abc import Iterator

import phonesets
from lexicon.formats.rows import Extras, Line, Row, corrupt
from phonesets.detection import strangers

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_ATOM = rf"""(?:{_STRING}|[^\s()";]++)"""
_ATOMS = rf"\((?:\s*+{_ATOM})*+\s*+\)"
_SYLLABLE = rf"\(\s*+({_ATOMS})\s*+([0-2])\s*+\)"
_WORD = (
    rf"\(\s*+(?P<word>{_STRING})\s*+(?:{_ATOM}|{_ATOMS})\s*+"  # and its part of speech
    rf"(?:(?P<flat>{_ATOMS})|\((?P<syllables>(?:\s*+{_SYLLABLE})++)\s*+\))"
    rf"(?:\s*+\((?:\s*+{_ATOMS})*+\s*+\))?\s*+\)"  # and any features
)
_ITEM = (
    rf"\s++|;.*+|MNCL|\(lex\.select\s++{_STRING}\s*+\)"
    rf"|(?P<added>\(\s*+lex\.add\.entry\s++')?{_WORD}(?(added)\s*+\))|(?P<other>.++)"
)
START = re.compile(r"""(?:\s++|;.*+)*+(?:MNCL\s|\(\s*+(?:lex\.|"))""")


def _unquoted(atom: str) -> str:
    return re.sub(r"\\(.)", r"\1", atom[1:-1]) if atom[0] == '"' else atom


def _phones(atoms: str) -> list[str]:
    return list(map(_unquoted, re.findall(_ATOM, atoms))) if '"' in atoms else atoms[1:-1].split()


def read_rows(text: str) -> tuple[list[Row], str | None]:
    """The entries, and their phone set if it is named in a comment or is one of Festival's for English."""
    rows: list[Row] = []
    line, used = 1, set[str]()
    for item in re.finditer(_ITEM, text):
        labels: list[str] = []
        levels: list[int | None] = []
        if item["other"]:
            rows.append(corrupt(line, "", 'expected an entry such as ("at" nil (((ae t) 1)))'))
        elif item["syllables"]:
            for atoms, level in re.findall(_SYLLABLE, item["syllables"]):
                labels += [*(phones := _phones(atoms)), "."]
                levels += [int(level)] * len(phones)
        elif item["flat"]:
            for phone in _phones(item["flat"]):
                digit = len(phone) > 1 and phone[-1] in "012"
                labels.append(phone[:-1] if digit else phone)
                levels.append(int(phone[-1]) if digit else 0)
        if item["word"]:
            used.update(labels)
            word, extras = _unquoted(item["word"]), Extras(stress=tuple(levels))
            rows.append((line, word, " ".join(labels), extras) if word.strip() else corrupt(line, "", "no word"))
        line += item[0].count("\n")
    if (named := re.match(r";; phones: (\w+)\n", text)) and named[1] in phonesets.NAMES:
        return rows, named[1]
    return rows, next((name for name in ("timit", "beep", "mrpa") if not strangers(used, name)), None)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def entries(lines: list[Line], phone_set: str | None) -> Iterator[str]:
    """Uncompiled, as `lex.compile` takes them."""
    if phone_set in phonesets.NAMES:
        yield f";; phones: {phone_set}\n"
    for word, _, variant in lines:
        atoms = [_quoted(phone) if re.search(r"""[()";'`,\\]|^\d""", phone) else phone for phone in variant.phones]
        syllables = (
            f"(({' '.join(atoms[part])}) {next(filter(None, variant.stress[part]), 0)})"
            for part in variant.syllabified(phone_set)
        )
        yield f"({_quoted(word)} nil ({' '.join(syllables)}))\n"
