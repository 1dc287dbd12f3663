"""How words that are listened for may be said."""

from collections.abc import Iterable, Sequence

from align.acoustics.model import SHORT_PAUSE, SILENCE, Model
from align.forced.dictionaries import LexiconSource, pronouncers, read_lexicons
from align.forced.vocabulary import Vocabulary
from phonesets.errors import LexalignError, UsageError

PAUSES = (SILENCE, SHORT_PAUSE)


class Pronunciations:
    """With no transcript to choose an accent by, `auto` allows the variants of both."""

    def __init__(
        self, model: Model, lexicons: Iterable[LexiconSource], accent: str, keywords: Sequence[str] = ()
    ) -> None:
        try:
            self.lexicons = read_lexicons(model, lexicons)
        except LexalignError as error:
            raise UsageError(*error.args) from None
        self.pronouncers = list(pronouncers(model, self.lexicons, accent).values())
        self._vocabularies = [Vocabulary(model, pronouncer, keywords=keywords) for pronouncer in self.pronouncers]
        self.notes = [problem for lexicon in self.lexicons for problem in lexicon.problems]

    def __call__(self, key: str) -> dict[tuple[int, ...], float]:
        """The log probability of each sequence of the model's phones."""
        ways: dict[tuple[int, ...], float] = {}
        for vocabulary in self._vocabularies:
            if not vocabulary.pronouncer(key):
                reason = vocabulary.pronouncer.reason(key)
                raise UsageError(f"no pronunciation for {key!r} ({reason}); spell it out, or give it in a --lexicon")
            for variant in vocabulary.variants(key):
                ways[variant.phones] = max(variant.weight, ways.get(variant.phones, variant.weight))
        return ways

    def note_guesses(self, keys: Iterable[str]) -> None:
        def is_known(key: str) -> bool:
            return any(key in pronouncer for pronouncer in self.pronouncers)

        if guessed := [key for key in keys if not (is_known(key) or all(map(is_known, key.split("_"))))]:
            self.notes.append(f"in no dictionary, so guessed: {', '.join(guessed)}")
