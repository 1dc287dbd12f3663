"""The W3C's Pronunciation Lexicon Specification 1.0."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import NamedTuple
from xml.parsers import expat

import phonesets
from lexicon.entries import MOST_VARIANTS
from lexicon.formats.rows import Extras, Line, Row, corrupt
from phonesets import ipa
from phonesets.errors import LexalignError
from phonesets.notation import Splitter, parser, splitter, spread

START = re.compile(r"\s*+<(?:\?xml|!--|!DOCTYPE|(?:\w+:)?lexicon\s++[\w:]++\s*+=)")
_NAMESPACE = "http://www.w3.org/2005/01/pronunciation-lexicon"
_ALPHABETS = {"ipa": "ipa", "x-sampa": "xsampa", "x-cmu": "arpabet", "x-arpabet": "arpabet", "cmu-arpabet": "arpabet"}
_CHILDREN = {
    "": ("lexicon",),
    "lexicon": ("lexeme", "meta", "metadata"),
    "lexeme": ("grapheme", "phoneme", "alias", "example"),
}


class _Element(NamedTuple):
    name: str
    line: int
    attributes: dict[str, str]
    text: list[str]
    children: list[_Element]

    @property
    def content(self) -> str:
        return " ".join("".join(self.text).split())


def _parse(text: str) -> _Element:
    """ElementTree would keep no line numbers."""
    xml = expat.ParserCreate()
    xml.buffer_text = True
    stack = [_Element("", 0, {}, [], [])]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = _Element(tag.rpartition(":")[2], xml.CurrentLineNumber, attributes, [], [])
        if len(stack) > 2 and stack[2].name == "metadata":
            element = stack[2]
        elif element.name not in _CHILDREN.get(stack[-1].name, ()):
            raise LexalignError(f"a PLS lexicon has no <{tag[:40]}> here", line=element.line)
        else:
            stack[-1].children.append(element)
        stack.append(element)

    def refuse(*_: object) -> None:
        raise LexalignError("XML entities are not read; write their text out", line=xml.CurrentLineNumber)

    xml.StartElementHandler, xml.EndElementHandler = start, lambda _: stack.pop()
    xml.CharacterDataHandler = lambda data: stack[-1].text.append(data)
    xml.EntityDeclHandler = xml.SkippedEntityHandler = refuse
    try:
        xml.Parse(text, True)
    except expat.ExpatError as error:
        raise LexalignError(f"not XML: {expat.ErrorString(error.code)}", line=error.lineno) from None
    return stack[0].children[0]


def _row(word: str, phoneme: _Element, alphabet: str) -> Row:
    alphabet = phoneme.attributes.get("alphabet", alphabet)
    if (name := _ALPHABETS.get(alphabet.lower())) is None:
        return corrupt(phoneme.line, word, f"the alphabet '{alphabet[:40]}' is none of {', '.join(_ALPHABETS)}")
    if name == "ipa":
        return phoneme.line, word, phoneme.content, None
    try:
        said = phonesets.convert(*phonesets.parse(phoneme.content, name), name, "ipa")
    except LexalignError as error:
        return corrupt(phoneme.line, word, error.message)
    return phoneme.line, word, phonesets.write(*said, "ipa"), None


def read_rows(text: str) -> tuple[list[Row], str]:
    """Each grapheme of a lexeme has all its phonemes, the preferred ones first. An alias has those of its words."""
    lexicon = _parse(text)
    rows: list[Row] = []
    aliases: list[tuple[str, _Element]] = []
    for lexeme in (child for child in lexicon.children if child.name == "lexeme"):
        words = [child.content for child in lexeme.children if child.name == "grapheme" and child.content]
        said = [child for child in lexeme.children if child.name in ("phoneme", "alias")]
        said.sort(key=lambda child: child.attributes.get("prefer") != "true")
        if not (words and said) or len(words) * len(said) > MOST_VARIANTS:
            fault = f"a lexeme needs a grapheme and a phoneme or alias, in at most {MOST_VARIANTS:,} pairs"
            rows.append(corrupt(lexeme.line, "", fault))
            continue
        alphabet = lexicon.attributes.get("alphabet", "ipa")
        rows += [_row(word, child, alphabet) for word in words for child in said if child.name == "phoneme"]
        aliases += [(word, child) for word in words for child in said if child.name == "alias"]
    first = {word: written for _, word, written, _ in reversed(rows) if written}
    for word, alias in aliases:
        parts = [alias.content] if alias.content in first else alias.content.split()
        if 0 < len(parts) <= 20 and all(part in first for part in parts):
            rows.append((alias.line, word, " ".join(first[part] for part in parts), None))
        else:
            fault = f"its alias '{alias.content[:80]}' has no phonemes in this file"
            rows.append((alias.line, word, "", Extras(fault=fault, harmless=True)))
    return rows, "ipa"


def _unspaced(line: Line, split: Splitter | None = None) -> str:
    """IPA as it is printed. Ties and spaces are added only where `split` would cut it into other phones."""

    def reads_back(text: str, phones: tuple[str, ...]) -> bool:
        return split is None or parser(phonesets.load("ipa"))(split(text))[0] == phones

    phones, stress = line.variant[:2]
    syllables = line.variant.syllabified("ipa")
    tied = [phone if reads_back(phone, (phone,)) else ipa.tied(phone) for phone in phones]
    labels = phonesets.spell(tied, stress, "ipa", syllables)
    parts = ["".join(labels[part]) for part in syllables]
    text = ".".join(parts).replace(".ˈ", "ˈ").replace(".ˌ", "ˌ")
    return text if reads_back(text, tuple(tied)) else ".".join(" ".join(labels[part]) for part in syllables)


def document(lines: list[Line], _phone_set: str | None) -> Iterator[str]:
    sample = [_unspaced(line) for line in spread(lines)]
    split, language = splitter(phonesets.load("ipa"), sample), "en" if ipa.is_english("\n".join(sample)) else "und"
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f'<lexicon version="1.0" xmlns="{_NAMESPACE}" alphabet="ipa" xml:lang="{language}">\n'
    for word, group in groupby(lines, lambda line: line.word):
        if not word.isprintable() and re.search("[\0-\x1f\ufffe\uffff]", word):
            raise LexalignError(f"XML cannot hold the word {word!r}")
        variants = sorted(group, key=lambda line: -line.variant.probability)
        phonemes = "".join(f"<phoneme>{escape(_unspaced(line, split), False)}</phoneme>" for line in variants)
        grapheme = escape(re.sub("(?<=[^_])_(?=[^_])", " ", word), False)
        yield f"  <lexeme><grapheme>{grapheme}</grapheme>{phonemes}</lexeme>\n"
    yield "</lexicon>\n"
