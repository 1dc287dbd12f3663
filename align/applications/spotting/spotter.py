"""Keywords against a loop of all phones."""

import math
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import NamedTuple, Unpack

import numpy as np

from align.acoustics.model import Model
from align.acoustics.model_file import as_model
from align.applications.decoding.corpus import Findings, Where, decode_corpus
from align.applications.decoding.loops import LoopDecoder, Span, make_loop
from align.applications.decoding.pronunciations import Pronunciations
from align.audio.samples import Audio
from align.forced.dictionaries import LexiconSource
from align.forced.graph import Phones
from align.search.graph import Chain
from lexicon.entries import word_key
from lexicon.keywords import Labeller, strip_label
from phonesets.errors import UsageError
from phonesets.pauses import is_pause

THRESHOLD = 0.1

_FORM_COST = 2.0
_ENDING_SHARE = 0.6


class Tuning(NamedTuple):
    filler_cost: float  # for each phone of the filler, which a keyword does not pay
    weights: tuple[float, ...]  # of `evidence`, in the log odds of a hit


# benchmarks/spotting.py --fit prints the weights.
FOR_NETWORKS = Tuning(15.0, (-12.27, 5.7, 2.35, 2.1, 0.05))
FOR_GAUSSIANS = Tuning(22.0, (-12.52, 5.4, 3.28, 1.55, 0.02))


class Hit(NamedTuple):
    keyword: str
    form: str  # the keyword, or the inflected form of it that was spoken
    start: float
    end: float
    score: float  # from 0 to 1


class Spotter:
    """Finds keywords and their inflected forms. Make one and keep it: it holds the model and the graph.

    A model that was trained with keywords has phones of their own for those of them that are in this list.
    """

    def __init__(
        self,
        keywords: Sequence[str],
        model: str | PathLike[str] | Model | None = None,
        *,
        lexicons: Iterable[LexiconSource] = (),
        accent: str = "auto",
        forms: bool = True,
        tuning: Tuning | None = None,
    ) -> None:
        keys = list(dict.fromkeys(word_key("_".join(keyword.split())) for keyword in keywords))
        if isinstance(keywords, str) or not keys:
            raise UsageError("give the keywords as a list of one or more words")
        model = as_model(model).for_keywords(keys)
        self.tuning = tuning or (FOR_NETWORKS if model.network else FOR_GAUSSIANS)
        pronunciations = Pronunciations(model, lexicons, accent, keys)
        self.keyword_of = {key: key for key in keys}  # by form
        for pronouncer in pronunciations.pronouncers if forms else ():
            labeller = Labeller(keys, pronouncer, model.phone_set)
            self.keyword_of |= {form: key for key in keys for form in labeller.forms(key, pronouncer)}
        # Of forms that sound alike, such as MAILS and MAIL'S, the plainest is reported.
        sounds: dict[tuple[int, ...], tuple[str, float]] = {}
        for form in sorted(self.keyword_of, key=lambda form: (self.keyword_of[form] != form, "'" in form)):
            keyword = self.keyword_of[form]
            longest = max(map(len, pronunciations(keyword)))
            for phones, weight in pronunciations(form).items():
                # An ending's phones cost much of what the filler's do, or a long form would win just by its length.
                ending = max(len(phones) - longest, 0) * self.tuning.filler_cost * _ENDING_SHARE
                sounds.setdefault(phones, (form, weight - ending - _FORM_COST * (form != keyword)))
        self._forms = [form for form, _ in sounds.values()]
        chains = [Chain(0, 0, weight, phones) for phones, (_, weight) in sounds.items()]
        chains += [
            Chain(0, 0, 0.0 if is_pause(phone, among_words=True) else -self.tuning.filler_cost, (index,))
            for index, phone in enumerate(model.hmms)
            if strip_label(phone) not in model.hmms.keys() - {phone}
        ]
        self.decoder = LoopDecoder(model, make_loop(Phones.of(model).topology, chains, [0], [0]), len(sounds))
        self.notes = pronunciations.notes

    def spot(self, audio: Audio, rate: float | None = None, *, threshold: float = THRESHOLD) -> list[Hit]:
        """In a file, or an array of samples at `rate`, of any length."""
        return self.hits(self.decoder.decode(self.decoder.open(audio, rate)), threshold)

    def spot_corpus(
        self,
        corpus: str | PathLike[str],
        *,
        threshold: float = THRESHOLD,
        **where: Unpack[Where],
    ) -> Findings[Hit]:
        return decode_corpus(self.decoder, lambda spans, _: self.hits(spans, threshold), corpus, **where)

    def hits(self, spans: Iterable[Span], threshold: float) -> list[Hit]:
        found = []
        for span in spans:
            score = (1 + math.tanh(np.dot(self.tuning.weights, evidence(span)) / 2)) / 2
            if score >= threshold:
                form = self._forms[span.chain]
                found.append(Hit(self.keyword_of[form], form, span.start, span.end, score))
        return found


def evidence(span: Span) -> list[float]:
    """A true keyword tends to have many phones and to last long, and its phones and its frames fit."""
    means = span.fits / span.frames
    return [1.0, math.log(len(means)), math.log(span.frames.mean()), float(means.mean()), float(span.fits.sum())]
