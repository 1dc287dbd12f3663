"""A transcript as tokens, each with the ways in which it may be spoken."""

import re
from collections.abc import Container, Iterator
from enum import StrEnum
from functools import partial
from itertools import accumulate, count
from operator import add, itemgetter
from typing import NamedTuple

import phonesets
from lexicon.entries import word_key
from lexicon.text.disfluencies import fragment, is_masked, stutter
from lexicon.text.english import Context, is_plain, read_token
from lexicon.text.layout import without_asides
from lexicon.text.markup import may_have_markup, stripped
from lexicon.text.tables import NOISES
from lexicon.text.words import foreign_readings, lookup_key, word_spans
from phonesets.memo import Memo
from phonesets.pauses import is_pause

LONGEST_TOKEN = 1000  # characters; a longer one is not read out


class Kind(StrEnum):
    WORD = "word"  # each reading is a sequence of dictionary keys
    PHONES = "phones"  # the one reading is a sequence of phone symbols
    FRAGMENT = "fragment"  # the one reading is (the letters spoken,) or (the letters spoken, the whole word)
    STUTTER = "stutter"  # the one reading is the letters of each false start, and then the word
    MASKED = "masked"  # a word such as f***, of any sound; the one reading is (its spelling,)
    NOISE = "noise"  # a sound that is no word, such as [loud_breath]; no readings
    PAUSE = "pause"  # no readings


class Token(NamedTuple):
    text: str  # as spelled in the source, without edge punctuation or markup
    start: int  # character offsets in the source
    end: int
    readings: tuple[tuple[str, ...], ...]  # likeliest first
    kind: Kind = Kind.WORD


# Brackets that touch a hyphen and a letter are a fragment's, as in wor[d]-.
_MARK = r"\[(?<!-\[)[^\[\]\n]{1,80}\](?!-(?!-))|\{[^{}]+\}|<[^<>\[\]\n]{1,40}>|\(\(\s*\)\)|\([^()\n]{1,30}\)"
_BRACKET = re.compile("[(<{[]")  # far quicker to look for than the marks themselves
_SAID_OF_PAUSES = frozenset({"pause", "long pause", "short pause", "sl", "."})
_STOPS = tuple(",.;:?!")
_EDGE_MARKS = '.,;:!?"“”~<>'
_LOOSE_MARKS = "˥-˩⁰¹²³⁴⁵⁻ːˑ"  # in IPA, typed apart from their phone
_READINGS = itemgetter(Token._fields.index("readings"))
_DOTLESS_I = ("tr", "az")  # the languages in which the small form of I is ı


class _Remembered(Memo[str, bool]):
    """Whether a dictionary has each key, asked once: one on disk is slow to ask."""

    __contains__ = dict.__getitem__  # type: ignore[assignment]


class Tokeniser:
    """Splits transcripts, and remembers what it has met, so keep one for a whole corpus.

    `known` holds the dictionary's keys, whose spellings win over any stripping. Without `english`, nothing is expanded
    and no letter loses its accent; the code of the `language` then settles how capitals are made small.
    """

    def __init__(self, known: Container[str], *, english: bool = True, language: str | None = None) -> None:
        self.known = _Remembered(known.__contains__) if english else known  # dividing Chinese asks of too many
        self._english, self._dotless = english, (language or "").partition("-")[0] in _DOTLESS_I
        # By whether the transcript is in capitals, and then by the run of characters between spaces.
        self._chunks = {capitals: Memo(partial(self._chunk_tokens, capitals)) for capitals in (False, True)}

    def __call__(self, text: str, *, phones: bool = False) -> list[Token]:
        """With `phones`, the text is phone symbols: each is a token, unless `|` or braces group them into words."""
        if phones:
            return _phone_tokens(text)
        text = without_asides(text.rstrip())
        if not (may_have_markup(text) and (steps := stripped(text, self.known))):
            return self._tokens(text)
        tokens = self._tokens(steps[-1].text)
        for step in reversed(steps):
            tokens = [Token(label, *step.source_span(start, end), *rest) for label, start, end, *rest in tokens]  # type: ignore[arg-type]
        return tokens

    def _tokens(self, text: str) -> list[Token]:
        capitals = self._english and _mostly_capitals(text[:1000])
        remembered, new = self._chunks[capitals].__getitem__, tuple.__new__  # a third of the cost of Token()
        tokens: list[Token] = []
        position = 0
        for stop, resume, marked in _marks(text, self.known) if _BRACKET.search(text) else [(len(text), 0, [])]:
            chunks = text[position:stop].replace("\n", " ").split(" ")
            offsets = map(add, accumulate(map(len, chunks), initial=position), count())
            tokens += [
                new(Token, (label, offset + start, offset + end, readings, kind))
                for offset, own in zip(offsets, map(remembered, chunks))  # noqa: B905
                for label, start, end, readings, kind in own
            ]
            tokens += marked
            position = resume
        if not all(map(_READINGS, tokens)):
            _read_in_context(tokens, text, self.known, capitals)
        return tokens

    def _chunk_tokens(self, capitals: bool, chunk: str) -> list[Token]:
        """The tokens in a run without spaces. Those that need their context have no readings yet."""
        known, english = self.known, self._english
        word = chunk[:-1] if chunk.endswith(_STOPS) and chunk.lower() not in known else chunk
        if english and word.isascii() and is_plain(word, key := word.lower(), chunk[-1:] == ".", capitals, known):
            return [tuple.__new__(Token, (word, 0, len(word), ((key,),), Kind.WORD))]
        if chunk.split() != [chunk]:  # it is empty, or has tabs or the like
            parts = ((part.start(), self._chunks[capitals][part[0]]) for part in re.finditer(r"\S+", chunk))
            return [own._replace(start=at + own.start, end=at + own.end) for at, tokens in parts for own in tokens]
        if ("-" in chunk or "*" in chunk) and (token := _disfluency(chunk, known)):
            return [token]
        tokens = []
        readings: tuple[tuple[str, ...], ...]
        for start, end in word_spans(chunk, known, english):
            word = chunk[start:end]
            key = lookup_key(word, known)
            if len(word) > LONGEST_TOKEN:
                readings = ((key,),)
            elif english:
                stop = chunk.startswith((".", "\\."), end)
                readings = ((key,),) if is_plain(word, key, stop, capitals, known) else ()
            else:
                small = lookup_key(word.replace("I", "ı" if self._dotless else "I").replace("İ", "i"), known)
                readings = foreign_readings(key if key in known and small not in known else small, known)
            tokens.append(Token(word, start, end, readings))
        return tokens


def tokenise(text: str, known: Container[str], *, english: bool = True, phones: bool = False) -> list[Token]:
    """Split one transcript, as a new `Tokeniser` would."""
    return Tokeniser(known, english=english)(text, phones=phones)


def _mostly_capitals(text: str) -> bool:
    if (upper := text.isupper()) or text.islower():
        return upper
    letters = text.encode(errors="replace")  # bytes are far quicker to count by kind
    return len(letters.translate(None, bytes(range(65, 91)))) < len(letters.translate(None, bytes(range(97, 123))))


def _disfluency(chunk: str, known: Container[str]) -> Token | None:
    """A fragment that does not name its word has no reading yet: the next word may be it."""
    word = chunk.strip(_EDGE_MARKS + "()'‘’«»…—")
    reading: tuple[str, ...]
    if len(chunk) > LONGEST_TOKEN or word_key(word) in known:
        return None
    if is_masked(word):
        kind, reading = Kind.MASKED, (word_key(word),)
    elif reading := stutter(word, known):
        kind = Kind.STUTTER
    elif word_key(word := chunk.strip(_EDGE_MARKS + "*")) not in known and (reading := fragment(word, known)):
        kind, reading = Kind.FRAGMENT, reading if len(reading) > 1 else ()
    else:
        return None
    start = chunk.index(word)
    return Token(word, start, start + len(word), (reading,) if reading else (), kind)


def _marks(text: str, known: Container[str]) -> Iterator[tuple[int, int, list[Token]]]:
    """The span of each bracketed mark and the tokens that it stands for, then an empty one at the end."""
    for match in re.finditer(_MARK, text):
        mark, (start, end) = match[0], match.span()
        inside = mark[1:-1].strip().lower()
        if not inside:
            continue
        if word_key(mark) in known:
            yield start, end, [Token(mark, start, end, ((word_key(mark),),))]
        elif mark == "<s>" or (mark[0] == "[" and (inside[0] in "</" or inside[-1] in ">/")):
            yield start, end, []  # the start of a sentence, or a sound that overlaps speech
        elif is_pause(mark) or is_pause(inside) or inside in _SAID_OF_PAUSES:
            yield start, end, [Token(mark, start, end, (), Kind.PAUSE)]
        elif mark[0] == "<" and (cut := re.fullmatch(r"(?:cutoff|hes)[-_]([\w']+)", inside)):
            yield start, end, [Token(mark, start, end, (("", word_key(cut[1])),), Kind.FRAGMENT)]
        elif mark[0] == "[" or _names_a_noise(inside) or (mark[0] == "{" and _are_words(mark[1:-1].split())):
            yield start, end, [Token(mark, start, end, (), Kind.NOISE)]
        elif mark[0] == "{":
            yield start, end, [_phone_token(mark[1:-1], start + 1)]
    yield len(text), len(text), []


def _names_a_noise(inside: str) -> bool:
    """Such as `lip smack` or `inaudible 0:12`; and the `( )` that stands for words that were not made out."""
    words = re.findall(r"[^\W\d_]+", inside)
    return NOISES.issuperset(words) if words else inside[0] == "("


def _are_words(symbols: list[str]) -> bool:
    """Whether what is in braces describes a sound, as `{um}` does, and is not phones. X-SAMPA mixes its cases."""
    shortest = 2 if len(symbols) == 1 else 3
    words = [
        symbol
        for symbol in symbols
        if re.fullmatch("[a-z_-]+|[A-Z_-]+|[A-Z][a-z_-]{3,}", symbol)
        and len(symbol) >= shortest
        and not any(symbol.lower() in phonesets.load(name) for name in ("beep", "timit"))
    ]
    return 2 * len(words) >= len(symbols)


def _read_in_context(tokens: list[Token], text: str, known: Container[str], capitals: bool) -> None:
    pending = [index for index, token in enumerate(tokens) if not token.readings]
    after_numbers = [index + 1 for index in pending if tokens[index].text[-1].isnumeric() and index + 1 < len(tokens)]
    bare = [token.text for token in tokens]
    seen = {}
    for index in sorted({*pending, *after_numbers}):
        word, start, end, readings, kind = tokens[index]
        if kind is Kind.FRAGMENT and not readings:
            tokens[index] = Token(
                word, start, end, (_false_start(word_key(word[:-1]), bare[index + 1 : index + 6]),), kind
            )
        if kind is not Kind.WORD or len(word) > LONGEST_TOKEN:
            continue
        gap = text[tokens[index - 1].end : start].strip() if index else ""
        following = text[end : end + 2]
        stop = 2 if following == "\\." else int(following[:1] == "." and following != "..")
        context = Context(
            bare[index - 1] if index else "", gap, bool(stop), "".join(bare[index + 1 : index + 2]), capitals
        )
        if (word, context) not in seen:
            seen[word, context] = read_token(word, context, known)
        readings, owns_stop = seen[word, context]
        end += stop * owns_stop
        tokens[index] = Token(text[start:end], start, end, readings)


def _false_start(spoken: str, following: list[str]) -> tuple[str, ...]:
    """The letters, with the next whole word if they begin it."""
    whole = word_key(next((word for word in following if not word.endswith("-")), ""))
    return (spoken, whole) if whole.startswith(spoken) and whole.replace("'", "").isalpha() else (spoken,)


def _phone_token(symbols: str, offset: int) -> Token:
    label = symbols.strip()
    start = offset + symbols.index(label)
    if is_pause(label) or label.lower() in _SAID_OF_PAUSES:
        return Token(label, start, start + len(label), (), Kind.PAUSE)
    return Token(label, start, start + len(label), (tuple(label.split()),), Kind.PHONES)


def _phone_tokens(text: str) -> list[Token]:
    # X-SAMPA has { and } as vowels, so braces group only where they touch a symbol.
    pattern = r"([^|\s][^|\n]*)" if "|" in text else rf"\{{([^\s{{}}][^{{}}]*)\}}|(\S+(?: [{_LOOSE_MARKS}]+(?!\S))*)"
    groups = ((match, match.lastindex or 0) for match in re.finditer(pattern, text))
    return [_phone_token(match[group], match.start(group)) for match, group in groups if match[group].strip("ˈˌ.‿‖ ")]
