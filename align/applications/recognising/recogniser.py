"""The sentence of a grammar that fits some audio best."""

from collections import Counter
from collections.abc import Iterable
from math import log
from os import PathLike
from typing import NamedTuple, Unpack

import numpy as np

from align.acoustics.model import Model
from align.acoustics.model_file import as_model
from align.applications.decoding.corpus import Findings, Where, decode_corpus
from align.applications.decoding.loops import LoopDecoder, Span, make_loop
from align.applications.decoding.pronunciations import Pronunciations
from align.applications.recognising.grammar import MAX_ARCS, Grammar, word_loop
from align.audio.samples import Audio
from align.forced.confidence import phone_confidence
from align.forced.dictionaries import LexiconSource
from align.forced.graph import Phones
from align.search.graph import Chain
from phonesets.errors import UsageError
from phonesets.pauses import is_pause


class Recognised(NamedTuple):
    word: str
    start: float
    end: float
    confidence: float


def usual_penalty(model: Model) -> float:
    """A whole word's many states keep it from being inserted, and a network's scores spread less than Gaussians'."""
    if model.whole_words:
        return 0.0
    return 15.0 if model.network else 30.0


class Recogniser:
    """Make one and keep it: it holds the model and the graph.

    `words` is a `Grammar`, or the words of a loop. By default they are those of `lexicons`, or of a whole-word model.
    `penalty` is the cost of each word in log-likelihood: more gives fewer insertions and more deletions.
    """

    def __init__(
        self,
        words: Grammar | Iterable[str] | None = None,
        model: str | PathLike[str] | Model | None = None,
        *,
        lexicons: Iterable[LexiconSource] = (),
        accent: str = "auto",
        penalty: float | None = None,
    ) -> None:
        if isinstance(words, str):
            raise UsageError("give the words as a list, or a grammar as parse_grammar(text)")
        model = as_model(model)
        pronunciations = Pronunciations(model, lexicons, accent)
        if words is None:
            words = [word for lexicon in pronunciations.lexicons for word in lexicon.words]
            if model.whole_words and not pronunciations.lexicons:
                words = list(model.hmms)
        arcs, ends = words if isinstance(words, Grammar) else word_loop(words)
        if not arcs:
            raise UsageError("there are no words to recognise: give --words, --grammar or --lexicon")
        if len(arcs) > MAX_ARCS:
            raise UsageError(f"{len(arcs):,} words are too many for a loop; list those that may be said with --words")
        penalty = usual_penalty(model) if penalty is None else penalty
        if not abs(penalty) <= 1000:
            raise UsageError(f"the penalty must be from -1000 to 1000, not {penalty:g}")
        ways = {word: pronunciations(word) for word in dict.fromkeys(arc.word for arc in arcs)}
        choices = Counter(arc.origin for arc in arcs)
        spoken = [
            (word, Chain(origin, target, weight - penalty - log(choices[origin]), phones))
            for origin, target, word in arcs
            for phones, weight in ways[word].items()
        ]
        pauses = [
            Chain(point, point, 0.0, (index,))
            for point in range(max(arc.target for arc in arcs) + 1)
            for index, phone in enumerate(model.hmms)
            if is_pause(phone, among_words=True)
        ]
        self._words = [word for word, _ in spoken]
        loop = make_loop(Phones.of(model).topology, [chain for _, chain in spoken] + pauses, [0], ends)
        self.decoder = LoopDecoder(model, loop, len(spoken))
        self.notes = pronunciations.notes

    def recognise(self, audio: Audio, rate: float | None = None) -> list[Recognised]:
        """In a file, or an array of samples at `rate`, of any length."""
        return self._named(self.decoder.decode(self.decoder.open(audio, rate)))

    def recognise_corpus(self, corpus: str | PathLike[str], **where: Unpack[Where]) -> Findings[Recognised]:
        return decode_corpus(self.decoder, lambda spans, _: self._named(spans), corpus, **where)

    def _named(self, spans: Iterable[Span]) -> list[Recognised]:
        def confidence(span: Span) -> float:
            return float(phone_confidence((span.fits / span.frames).astype(np.float32), span.garbage).mean())

        return [Recognised(self._words[span.chain], span.start, span.end, confidence(span)) for span in spans]
