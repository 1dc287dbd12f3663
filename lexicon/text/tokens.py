"""A transcript as tokens, each with the ways in which it may be spoken."""

import re
from collections.abc import Container, Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple

from lexicon.entries import word_key
from lexicon.text.english import Context, is_plain, read_token
from lexicon.text.splitting import lookup_key, word_spans
from phonesets.memo import Memo


class Kind(Enum):
    WORD = "word"  # each reading is a sequence of dictionary keys
    PHONES = "phones"  # the one reading is a sequence of phone symbols
    FRAGMENT = "fragment"  # the one reading is (the letters spoken,) or (the letters spoken, the whole word)
    NOISE = "noise"  # a sound that is no word, such as [loud_breath]; no readings
    PAUSE = "pause"  # no readings


class Token(NamedTuple):
    text: str  # as spelled in the source, without edge punctuation
    start: int  # character offsets of `text` in the source
    end: int
    readings: tuple[tuple[str, ...], ...]  # likeliest first
    kind: Kind = Kind.WORD


# Brackets that touch a hyphen and a letter are a fragment's, as in wor[d]-.
_MARKUP = r"\[(?<!-\[)[^\[\]\n]{1,80}\](?!-(?!-))|\{[^{}]+\}|<[^<>\s]{1,30}>|\([^()\n]{1,12}\)"
_BRACKET = re.compile("[(<{[]")  # far quicker to look for than the marks themselves
_FRAGMENT = r"([^\W\d_]+'?)(?:[(\[]([\w']+)[)\]])?-|-[(\[]([\w']+)[)\]]([^\W\d_]+)"
_PAUSES = frozenset(["pause", "long pause", "short pause", "silence", "sil", "sp", "sl", "pau", "h#"])
_NOISES = frozenset(
    "unk noise spoken_noise vocnoise laugh laughs laughter cough coughs breath sigh sighs music applause inaudible "
    "crosstalk ns br lg cg ls".split()
)


class _Remembered(Memo[str, bool]):
    """Whether a dictionary has each key, asked once: one on disk is slow to ask."""

    __contains__ = dict.__getitem__  # type: ignore[assignment]


class Tokeniser:
    """Splits transcripts, and remembers what it has met, so keep one for a whole corpus.

    `known` holds the dictionary's keys, whose spellings win over any stripping. Without `english`, nothing is expanded
    and no letter loses its accent.
    """

    def __init__(self, known: Container[str], *, english: bool = True) -> None:
        self._known = _Remembered(known.__contains__)
        self._english = english
        # By whether the transcript is in capitals, and then by the run of characters between spaces.
        self._chunks = {
            capitals: Memo(partial(_chunk_tokens, self._known, english, capitals)) for capitals in (False, True)
        }

    def __call__(self, text: str, *, phones: bool = False) -> list[Token]:
        """With `phones`, the text is phone symbols: each is a token, unless `|` or braces group them into words."""
        if phones:
            return _phone_tokens(text)
        capitals = self._english and _mostly_capitals(text[:1000])
        chunks = self._chunks[capitals]
        tokens: list[Token] = []
        pending: list[int] = []  # tokens whose readings depend on their neighbours
        position = 0
        for stop, resume, marked in _markup(text, self._known):
            for chunk in text[position:stop].split():
                position = text.find(chunk, position)
                for label, start, end, readings, kind in chunks[chunk]:
                    if not readings:
                        pending.append(len(tokens))
                    # A third of the cost of Token(), in the loop that every word passes.
                    tokens.append(tuple.__new__(Token, (label, position + start, position + end, readings, kind)))
                position += len(chunk)
            tokens += marked
            position = resume
        if pending:
            _read_in_context(tokens, pending, text, self._known, capitals)
        return tokens


def tokenise(text: str, known: Container[str], *, english: bool = True, phones: bool = False) -> list[Token]:
    """Split one transcript, as a new `Tokeniser` would."""
    return Tokeniser(known, english=english)(text, phones=phones)


def _mostly_capitals(text: str) -> bool:
    return text.isupper() or (not text.islower() and sum(map(str.isupper, text)) > sum(map(str.islower, text)))


def _chunk_tokens(known: Container[str], english: bool, capitals: bool, chunk: str) -> list[Token]:
    """The tokens in a run without spaces. Those that need their context have no readings yet."""
    word = chunk[:-1] if chunk[-1] in ",.;:?!" and chunk.lower() not in known else chunk
    if english and word.isascii() and is_plain(word, key := word.lower(), chunk[-1] == ".", capitals, known):
        return [Token(word, 0, len(word), ((key,),))]
    if "-" in chunk and (fragment := _fragment(chunk, known)):
        return [fragment]
    tokens = []
    readings: tuple[tuple[str, ...], ...]
    for start, end in word_spans(chunk, known, english):
        word = chunk[start:end]
        key = lookup_key(word, known)
        if english:
            readings = ((key,),) if is_plain(word, key, chunk.startswith((".", "\\."), end), capitals, known) else ()
        else:
            readings = ((key,) if key in known else tuple(filter(None, key.split("-"))),)
        tokens.append(Token(word, start, end, readings))
    return tokens


def _fragment(chunk: str, known: Container[str]) -> Token | None:
    word = chunk.strip('.,;:!?"“”~*<>')
    if not (match := re.fullmatch(_FRAGMENT, word)) or word_key(word) in known:
        return None
    head, lost_tail, lost_head, tail = (word_key(group or "") for group in match.groups())
    if not (lost_head or lost_tail) and head in known and re.search("[aeiouy]", head):
        return None  # a whole word before a dash
    reading = (head + tail, lost_head + head + tail + lost_tail) if lost_head or lost_tail else (head,)
    start = chunk.index(word)
    return Token(word, start, start + len(word), (reading,), Kind.FRAGMENT)


def _markup(text: str, known: Container[str]) -> Iterator[tuple[int, int, list[Token]]]:
    """The span of each bracketed mark and the tokens that it stands for, then an empty one at the end."""
    italics = "</i>" in text
    for match in re.finditer(_MARKUP, text) if _BRACKET.search(text) else ():
        mark, (start, end) = match[0], match.span()
        inside = mark[1:-1].strip().lower()
        if not inside:
            continue
        if word_key(mark) in known:
            yield start, end, [Token(mark, start, end, ((word_key(mark),),))]
        elif inside in _PAUSES or inside == ".":
            yield start, end, [Token(mark, start, end, (), Kind.PAUSE)]
        elif mark[0] == "[":
            overlaps_speech = inside[0] in "</" or inside[-1] in ">/"
            yield start, end, [] if overlaps_speech else [Token(mark, start, end, (), Kind.NOISE)]
        elif inside in _NOISES or (mark[0] == "{" and len(inside) > 3 and inside.replace("_", "").isalpha()):
            yield start, end, [Token(mark, start, end, (), Kind.NOISE)]
        elif mark[0] == "{":
            yield start, end, [_phone_token(mark[1:-1], start + 1)]
        elif mark[0] == "<" and (inside[0] == "/" or inside == "s" or (inside == "i" and italics)):
            yield start, end, []
    yield len(text), len(text), []


def _read_in_context(tokens: list[Token], pending: list[int], text: str, known: Container[str], capitals: bool) -> None:
    after_numbers = [index + 1 for index in pending if tokens[index].text[-1].isnumeric() and index + 1 < len(tokens)]
    bare = [token.text for token in tokens]
    seen = {}
    for index in sorted({*pending, *after_numbers}):
        word, start, end, _, kind = tokens[index]
        if kind is not Kind.WORD:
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


def _phone_token(symbols: str, offset: int) -> Token:
    label = symbols.strip()
    start = offset + symbols.index(label)
    if label.lower() in _PAUSES:
        return Token(label, start, start + len(label), (), Kind.PAUSE)
    return Token(label, start, start + len(label), (tuple(label.split()),), Kind.PHONES)


def _phone_tokens(text: str) -> list[Token]:
    # X-SAMPA has { and } as vowels, so braces group only where they touch a symbol.
    pattern = r"([^|\s][^|\n]*)" if "|" in text else r"\{([^\s{}][^{}]*)\}|(\S+)"
    groups = ((match, match.lastindex or 0) for match in re.finditer(pattern, text))
    return [_phone_token(match[group], match.start(group)) for match, group in groups]
