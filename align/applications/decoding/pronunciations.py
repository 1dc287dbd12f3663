"""How the words that a decoder looks for may be said."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from align.acoustics.model import Model
from align.forced.dictionaries import LexiconSource, pronouncers, read_lexicons
from align.forced.pronunciations import Vocabulary
from phonesets.errors import UsageError, as_usage_error

_MOST_WAYS = 16
_NAMED = 20  # words in a note

Way = tuple[tuple[int, ...], float]  # the model's phones, and a log probability
Ways = dict[tuple[int, ...], float]


class Pronunciations:
    """With no transcript to choose an accent by, `auto` allows the variants of both."""

    def __init__(
        self,
        model: Model,
        lexicons: Iterable[LexiconSource],
        accent: str,
        keywords: Sequence[str] = (),
        *,
        reduced: bool = True,
    ) -> None:
        keywords = keywords or model.keywords
        with as_usage_error():
            self.lexicons = read_lexicons(model, lexicons)
        self.pronouncers = list(pronouncers(model, self.lexicons, accent).values())
        self._vocabularies = [
            Vocabulary(model, pronouncer, keywords=keywords, reduced=reduced) for pronouncer in self.pronouncers
        ]
        self.guessed: dict[str, None] = {}
        self._left_out: list[str] = []

    def __call__(self, key: str) -> Ways:
        if not (ways := self._all_ways(key)):
            reason = self.pronouncers[0].reason(key)
            raise UsageError(f"no pronunciation for {key!r} ({reason}); spell it out, or give it in a --lexicon")
        return ways

    def of_all(self, keys: Collection[str]) -> dict[str, Ways]:
        """Words that cannot even be guessed are left out, with a note."""
        for pronouncer in self.pronouncers:
            pronouncer.prepare(key for key in keys if not any(key in own for own in self.pronouncers))
        found = {key: self._all_ways(key) for key in keys}
        self._left_out += [key for key, ways in found.items() if not ways]
        return {key: ways for key, ways in found.items() if ways}

    def _all_ways(self, key: str) -> Ways:
        """Nothing is guessed for one accent where the other's dictionary has the word."""
        sure = [vocabulary for vocabulary in self._vocabularies if key in vocabulary.pronouncer]
        return _likeliest(way for vocabulary in sure or self._vocabularies for way in self._ways(key, vocabulary))

    def _ways(self, key: str, vocabulary: Vocabulary) -> Iterator[Way]:
        if vocabulary.pronouncer(key) and (key in vocabulary.pronouncer or key.replace("_", "").isalpha()):
            yield from ((variant.phones, variant.weight) for variant in vocabulary.variants(key))
        if key in vocabulary.pronouncer:
            return
        # A phrase, a number or an abbreviation is read as it would be in a transcript.
        ways: Ways = {(): 0.0}
        for readings in vocabulary.script(vocabulary.tokens(key.replace("_", " "))).readings:
            longer: list[Way] = []
            for reading in readings:
                own = ways
                for word in reading:
                    own = _likeliest((said + v.phones, odds + v.weight) for said, odds in own.items() for v in word)
                    self.guessed |= dict.fromkeys(variant.unknown for variant in word if variant.unknown)
                longer += own.items()
            ways = _likeliest(longer)
        garbage = len(vocabulary.phones) - 1
        yield from ((phones, weight) for phones, weight in ways.items() if phones and garbage not in phones)

    @property
    def notes(self) -> list[str]:
        notes = [problem for lexicon in self.lexicons for problem in lexicon.problems]
        for note, words in (
            ("in no dictionary, so guessed", list(self.guessed)),
            ("with no pronunciation, so left out", self._left_out),
        ):
            if words:
                rest = f" and {len(words) - _NAMED:,} more" if len(words) > _NAMED else ""
                notes.append(f"{note}: {', '.join(words[:_NAMED])}{rest}")
        return notes


def _likeliest(ways: Iterable[Way]) -> Ways:
    best: Ways = {}
    for phones, weight in sorted(ways, key=lambda way: -way[1]):
        if len(best) < _MOST_WAYS:
            best.setdefault(phones, weight)
    return best
