"""A loop over three mixtures of Gaussians: male speech, female speech and silence."""

from collections.abc import Iterable
from math import exp
from os import PathLike
from typing import Unpack

from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.acoustics.model_file import as_model
from align.applications.decoding.corpus import Findings, Where, decode_corpus
from align.applications.decoding.loops import LoopDecoder, Span, make_loop
from align.applications.segmenting import BUILT_IN, FEMALE, MALE, SPEECH
from align.applications.segmenting.speakers import check_count, diarise
from align.audio.clip import Clip
from align.audio.samples import Audio
from align.formats.tiers import Interval
from align.search.graph import Chain, Topology
from phonesets.errors import UsageError
from phonesets.pauses import SILENCE

MIN_PAUSE = 0.2

# Costs, in log-likelihood.
_START = 40.0  # of speaking
_CHANGE = 60.0  # more, if the voice is of the other sex
_FRAME = 1.0  # of speech, since a frame's window reaches into the speech beside it


class Segmenter:
    """Finds speech. Pauses under `min_pause` seconds count as speech.

    With `sex`, it is labelled male or female. With `speakers`, it is labelled speaker1, speaker2 and so on: give their
    number, or True to have it found in each recording.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Model | None = None,
        *,
        sex: bool = False,
        speakers: bool | int = False,
        min_pause: float = MIN_PAUSE,
    ) -> None:
        if sex and speakers:
            raise UsageError("give --sex or --speakers, not both")
        self._diarises, self._count = speakers is not False, None if isinstance(speakers, bool) else speakers
        check_count(self._count)
        model = as_model(model, BUILT_IN)
        if not {MALE, FEMALE} <= model.hmms.keys():
            raise UsageError(f"a model for segmenting has the classes {MALE}, {FEMALE} and {SILENCE}, not phones")
        # Point 0 follows a male voice and point 1 a female one, so the sex is remembered through a pause.
        chains = [
            Chain(origin, voice, -_START - _CHANGE * (origin != voice), (voice,))
            for origin in (0, 1)
            for voice in (0, 1)
        ]
        self._labels = [(MALE, FEMALE)[chain.target] if sex else SPEECH for chain in chains]
        pauses = [Chain(point, point, 0.0, (2,)) for point in (0, 1)]
        topology = Topology([_costlier(model.hmms[MALE]), _costlier(model.hmms[FEMALE]), model.hmms[SILENCE]])
        self.decoder = LoopDecoder(model, make_loop(topology, chains + pauses, [0, 1], [0, 1]), len(chains))
        self.decoder.pools_voice = False  # a clip may have no voice in it at all
        self._min_pause = min_pause

    def segment(self, audio: Audio, rate: float | None = None) -> list[Interval]:
        """The speech in a file, or an array of samples at `rate`, of any length."""
        clip = self.decoder.open(audio, rate)
        return self._segments(self.decoder.decode(clip), clip)

    def segment_corpus(self, corpus: str | PathLike[str], **where: Unpack[Where]) -> Findings[Interval]:
        return decode_corpus(self.decoder, self._segments, corpus, **where)

    def _segments(self, spans: Iterable[Span], clip: Clip) -> list[Interval]:
        segments: list[Interval] = []
        for span in spans:
            label, start = self._labels[span.chain], span.start
            if segments and start - segments[-1].end < max(self._min_pause - 1e-6, 1e-6):
                # The pause joins speech of one kind, and otherwise goes to the voice after it.
                start = segments.pop().start if segments[-1].label == label else segments[-1].end
            segments.append(Interval(label, start, span.end))
        return diarise(clip, segments, self._count) if self._diarises else segments


def _costlier(hmm: Hmm) -> Hmm:
    return hmm._replace(transitions=tuple(tuple(move * exp(-_FRAME) for move in row) for row in hmm.transitions))
