"""Recordings' timed words and phones, ranked by Robertson and Spärck Jones's combined weight (BM25)."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from math import log, sqrt
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from align.applications.retrieval.query import Kind, Term, keys, parse_query, phone_pattern, plain_phone, roots
from align.corpus.files import is_audio
from align.corpus.labels import label_sets
from align.formats.nist import ctm_rows
from align.formats.tiers import UNTRANSCRIBED_WORD, Interval, split_tier_name
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text
from phonesets.memo import Memo
from phonesets.pauses import is_pause

SPOTTING_THRESHOLD = 0.01  # a doubtful hit counts for little in a ranking, so it is worth having

_SATURATION, _LENGTH_SHARE = 1.2, 0.75  # BM25's usual k1 and b
_CONTEXT, _NEAR = 5, 5.0  # words and seconds on each side of a hit
_PHRASE_GAP, _PHONE_GAP = 2.0, 0.02  # seconds that end a run of words, and of phones
_FIRST_LETTER = 0x10000


class Said(NamedTuple):
    label: str
    start: float
    end: float
    weight: float = 1.0  # how sure it is


class Voice(NamedTuple):
    """What one speaker says in one recording."""

    recording: str
    speaker: str
    words: Sequence[Said]
    phones: Sequence[Interval] = ()


class Match(NamedTuple):
    start: float
    end: float
    speaker: str
    before: str
    text: str
    after: str
    weight: float

    def __str__(self) -> str:
        speaker, doubt = f"{self.speaker}:" * bool(self.speaker), f" ({self.weight:.2f})" * (self.weight < 1)
        return " ".join(f"{speaker} {self.before} [{self.text}{doubt}] {self.after}".split())


class Result(NamedTuple):
    recording: str
    score: float
    hits: list[Match]  # by time


class Index:
    """Make one and keep it. A recording's length is its number of words, unless `lengths` gives another measure."""

    def __init__(
        self,
        voices: Iterable[Voice],
        lengths: Mapping[str, float] | None = None,
        failures: Iterable[LexalignError] = (),
    ) -> None:
        self.voices, self.failures = list(voices), list(failures)
        counts = defaultdict[str, float](float)
        self._keys: list[list[tuple[str, int]]] = []  # by voice: each key, and the word that it is from
        self._places = defaultdict[str, list[tuple[int, int]]](list)  # by key: its voice, and its place in those
        keys_of = Memo(keys)
        for number, voice in enumerate(self.voices):
            counts[voice.recording] += len(voice.words)
            self._keys.append([(key, at) for at, word in enumerate(voice.words) for key in keys_of[word.label]])
            for place, (key, _) in enumerate(self._keys[-1]):
                self._places[key].append((number, place))
        self._lengths = lengths or counts

    @classmethod
    def read(cls, source: str | PathLike[str]) -> Index:
        """From a folder or a file of timed labels. The scores in a CTM, such as `spot` prints, weight its words."""

        @cache
        def weights(path: Path) -> dict[tuple[str, float, str], float]:
            rows = ctm_rows(read_text(path), path) if path.suffix.lower() == ".ctm" else ()
            return {
                (_stem(own.name), own.start, own.word): own.confidence for own in rows if own.confidence is not None
            }

        voices, failures = [], list[LexalignError]()
        for name, labels in label_sets(source, on_error=failures.append).items():
            tiers = {
                split_tier_name(tier): [own for own in intervals if _is_spoken(own.label)]
                for tier, intervals in labels.tiers.items()
            }
            sure, stem = weights(labels.path), _stem(name)
            for speaker in dict.fromkeys(speaker for speaker, kind in tiers if kind):
                words = [
                    Said(*own, sure.get((stem, own.start, own.label), 1.0)) for own in tiers.get((speaker, "words"), ())
                ]
                voices.append(Voice(name, speaker, words, tiers.get((speaker, "phones"), ())))
        return cls(voices, failures=failures)

    @classmethod
    def spot(
        cls, corpus: str | PathLike[str], query: str, model: str | PathLike[str] | None = None, **where: Any
    ) -> Index:
        """From audio, in which the query's words and phrases are spotted."""
        from align.applications.spotting.spotter import Spotter

        if any(term.kind is Kind.PHONES for term in parse_query(query)):
            raise UsageError("a pattern of phones needs timed phones; align the recordings first", corpus)
        findings = Spotter([" ".join(term.parts) for term in parse_query(query)], model).spot_corpus(
            corpus, threshold=SPOTTING_THRESHOLD, **where
        )
        voices = [
            Voice(name, "", [Said(hit.keyword, *hit[2:]) for hit in hits]) for name, hits in findings.found.items()
        ]
        return cls(voices, findings.durations, findings.failures.values())

    def search(self, query: str) -> list[Result]:
        """The recordings that have any of its terms, best first."""
        scores, hits = defaultdict[str, float](float), defaultdict[str, set[Match]](set)
        usual = sum(self._lengths.values()) / max(len(self._lengths), 1)
        for term in parse_query(query):
            counts = defaultdict[str, float](float)
            for name, match in self._sounds(term.parts) if term.kind is Kind.PHONES else self._words(term):
                counts[name] += sqrt(match.weight)  # a word that is asked for is likelier than its score says
                hits[name].add(match)
            spread = sum(min(count, 1) for count in counts.values())  # over how many recordings
            rarity = log(1 + (len(self._lengths) - spread + 0.5) / (spread + 0.5))
            for name, count in counts.items():
                length = 1 - _LENGTH_SHARE + _LENGTH_SHARE * (self._lengths[name] / usual if usual else 1)
                scores[name] += rarity * count * (_SATURATION + 1) / (count + _SATURATION * length)
        return [
            Result(name, scores[name], sorted(hits[name]))
            for name in sorted(scores, key=lambda own: (-scores[own], own))
        ]

    @cached_property
    def _forms(self) -> Mapping[str, list[str]]:
        """The keys that have each root."""
        forms = defaultdict(list)
        for key in self._places:
            for root in roots(key):
                forms[root].append(key)
        return forms

    def _words(self, term: Term) -> Iterator[tuple[str, Match]]:
        first, *rest = term.parts
        forms = (
            {key for root in roots(first) for key in self._forms.get(root, ())} if term.kind is Kind.WORD else {first}
        )
        for number, place in (own for key in sorted(forms) for own in self._places.get(key, ())):
            voice, run = self.voices[number], self._keys[number][place : place + len(term.parts)]
            start, stop = run[0][1], run[-1][1] + 1
            words = voice.words[start:stop]
            if [key for key, _ in run[1:]] == rest and all(b.start - a.end < _PHRASE_GAP for a, b in pairwise(words)):
                yield voice.recording, _match(voice, start, stop, words[0].start, words[-1].end)

    @cached_property
    def _phones(self) -> tuple[dict[str, str], list[tuple[str, list[Interval]]]]:
        """A letter for each phone; and for each voice a string of them, with the phone of each character."""
        letters, plain, strings = dict[str, str](), Memo(plain_phone), []
        for voice in self.voices:
            characters, owners = [], list[Interval]()
            for phone in voice.phones:
                if owners and phone.start - owners[-1].end > _PHONE_GAP:
                    characters.append("\n")
                    owners.append(phone)
                characters.append(letters.setdefault(plain[phone.label], chr(_FIRST_LETTER + len(letters))))
                owners.append(phone)
            strings.append(("".join(characters), owners))
        return letters, strings

    def _sounds(self, parts: Sequence[str]) -> Iterator[tuple[str, Match]]:
        letters, strings = self._phones
        if not letters:
            raise UsageError("a pattern of phones needs timed phones, and these labels have only words")
        pattern = phone_pattern(parts, letters)
        for voice, (string, owners) in zip(self.voices, strings, strict=True):
            for found in pattern.finditer(string):
                phones = owners[found.start() : found.end()]
                start, end = phones[0].start, phones[-1].end
                first = bisect_right(voice.words, start + 1e-4, key=attrgetter("end"))
                match = _match(voice, first, bisect_left(voice.words, end - 1e-4, key=attrgetter("start")), start, end)
                yield (
                    voice.recording,
                    match._replace(text=f"{match.text} /{' '.join(own.label for own in phones)}/".strip()),
                )


def _match(voice: Voice, first: int, stop: int, start: float, end: float) -> Match:
    before = (word for word in voice.words[max(first - _CONTEXT, 0) : first] if start - word.end < _NEAR)
    after = (word for word in voice.words[stop : stop + _CONTEXT] if word.start - end < _NEAR)
    own = voice.words[first:stop]
    left, middle, right = (" ".join(word.label for word in words) for words in (before, own, after))
    return Match(start, end, voice.speaker, left, middle, right, min((word.weight for word in own), default=1.0))


def _is_spoken(label: str) -> bool:
    return label != UNTRANSCRIBED_WORD and not is_pause(label, among_words=True)


def _stem(name: str) -> str:
    return "_".join(name.rpartition("/")[2].split())


def open_index(
    source: str | PathLike[str], query: str, model: str | PathLike[str] | None = None, **where: Any
) -> Index:
    """Of the timed labels in a folder or a file; or, where there is only audio, of the query's words as spotted."""
    index = Index(()) if is_audio(Path(source).suffix.lower()) else Index.read(source)
    return index if index.voices or index.failures else Index.spot(source, query, model, **where)
