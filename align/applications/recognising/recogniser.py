"""The sentence of a grammar or a language model that fits some audio best."""

from collections import Counter
from collections.abc import Iterable
from math import log
from os import PathLike
from typing import Any, NamedTuple, Unpack

from align.acoustics.model import Model
from align.acoustics.model_file import as_model
from align.applications.decoding.corpus import Findings, Where, decode_corpus
from align.applications.decoding.decoder import Decoder
from align.applications.decoding.loops import Loop, LoopDecoder, Span, make_loop
from align.applications.decoding.pronunciations import Pronunciations, Ways
from align.applications.recognising.grammar import MAX_ARCS, Grammar, word_loop
from align.applications.recognising.lattice import LatticeDecoder, Token
from align.audio.samples import Audio
from align.forced.dictionaries import LexiconSource
from align.forced.graph import Phones
from align.search.graph import Chain
from lexicon.entries import word_key
from lexicon.language_model import LanguageModel
from phonesets.errors import UsageError
from phonesets.pauses import is_pause

MAX_WORDS = 250_000  # of a language model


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


def usual_weights(model: Model) -> tuple[float, float]:
    """The scale of a language model, and the penalty for each of its words."""
    return (5.0, -3.0) if model.network else (9.0, -3.0)


class Recogniser:
    """Make one and keep it: it holds the model and the graph.

    `words` is a `LanguageModel`, a `Grammar`, or the words of a loop. By default they are those of `lexicons`, or of a
    whole-word model. `penalty` is the cost of each word in log-likelihood: more gives fewer insertions and more
    deletions. `scale` multiplies a language model's log probabilities.
    """

    def __init__(
        self,
        words: LanguageModel | Grammar | Iterable[str] | None = None,
        model: str | PathLike[str] | Model | None = None,
        *,
        lexicons: Iterable[LexiconSource] = (),
        accent: str = "auto",
        penalty: float | None = None,
        scale: float | None = None,
    ) -> None:
        if isinstance(words, str | PathLike):
            raise UsageError("give a list of words, parse_grammar(text) or LanguageModel.load(path)")
        if not abs(penalty or 0) <= 1000:
            raise UsageError(f"the penalty must be from -1000 to 1000, not {penalty:g}")
        if scale is not None and not (isinstance(words, LanguageModel) and 0 < scale <= 100):
            raise UsageError("the scale is for a language model, and must be above 0 and at most 100")
        model = as_model(model)
        self.decoder: Decoder[Any]
        if isinstance(words, LanguageModel):
            pronunciations = Pronunciations(model, lexicons, accent, reduced=False)
            usual_scale, usual = usual_weights(model)
            ways, self._words = _spoken(words, pronunciations), [word_key(word) for word in words.words]
            penalty = usual if penalty is None else penalty
            self.decoder = LatticeDecoder(model, words.automaton, ways, scale or usual_scale, penalty)
        else:
            pronunciations = Pronunciations(model, lexicons, accent)
            penalty = usual_penalty(model) if penalty is None else penalty
            self._words, loop = _loop(_grammar(words, model, pronunciations), model, pronunciations, penalty)
            self.decoder = LoopDecoder(model, loop, len(self._words))
        self.notes = pronunciations.notes

    def recognise(self, audio: Audio, rate: float | None = None) -> list[Recognised]:
        """In a file, or an array of samples at `rate`, of any length."""
        return self._named(self.decoder.decode(self.decoder.open(audio, rate)))

    def recognise_corpus(self, corpus: str | PathLike[str], **where: Unpack[Where]) -> Findings[Recognised]:
        return decode_corpus(self.decoder, lambda found, _: self._named(found), corpus, **where)

    def _named(self, found: Iterable[Span | Token]) -> list[Recognised]:
        return [Recognised(self._words[own[0]], own.start, own.end, own.confidence) for own in found]


def _spoken(language: LanguageModel, pronunciations: Pronunciations) -> dict[int, Ways]:
    """By token. Marks such as `<unk>` and `[noise]` are never recognised."""
    keys = {
        at: word_key(word)
        for at, word in enumerate(language.words)
        if word[0] not in "<[" and not is_pause(word, among_words=True)
    }
    if len(keys) > MAX_WORDS:
        raise UsageError(f"the language model has {len(keys):,} words; the limit is {MAX_WORDS:,}")
    found = pronunciations.of_all(keys.values())
    if not found:
        raise UsageError("no word of the language model has a pronunciation; give a --lexicon for them")
    return {token: found[key] for token, key in keys.items() if key in found}


def _grammar(words: Grammar | Iterable[str] | None, model: Model, pronunciations: Pronunciations) -> Grammar:
    if words is None:
        words = [word for lexicon in pronunciations.lexicons for word in lexicon.words]
        if model.whole_words and not pronunciations.lexicons:
            words = list(model.hmms)
    grammar = words if isinstance(words, Grammar) else word_loop(words)
    if not grammar.arcs:
        raise UsageError("there are no words to recognise: give --words, --grammar, --lm or --lexicon")
    if len(grammar.arcs) > MAX_ARCS:
        raise UsageError(f"{len(grammar.arcs):,} words are too many for a loop; give fewer with --words, or use --lm")
    return grammar


def _loop(grammar: Grammar, model: Model, pronunciations: Pronunciations, penalty: float) -> tuple[list[str], Loop]:
    """The word of each of the loop's first chains, and the loop."""
    arcs, ends = grammar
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
    chains = [chain for _, chain in spoken] + pauses
    return [word for word, _ in spoken], make_loop(Phones.of(model).topology, chains, [0], ends)
