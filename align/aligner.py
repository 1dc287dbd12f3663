"""The way from audio and text to an alignment: read, tokenise, pronounce, score, search, refine."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import phonesets
from align.acoustics import BUILT_IN
from align.acoustics.model import Model
from align.acoustics.model_file import load_model
from align.acoustics.scoring import Scorer
from align.alignment import Alignment
from align.audio.reading import from_array
from align.corpus.recordings import Utterance
from align.forced import accents
from align.forced.assembly import Passage, assemble, joined
from align.forced.decoding import Decoded, decode
from align.forced.dictionaries import LexiconSource, pronouncers, read_lexicons
from align.forced.hearing import Clip, Heard, hear, hear_bank, hear_stretches
from align.forced.refinement import Refiner
from align.forced.script_graph import FORGIVING, Phones
from align.forced.vocabulary import Script, Vocabulary
from align.forced.windows import Windows
from align.htk.stored import read_part, source_info
from align.runtime import ahead, keep_compiled_code
from phonesets.errors import LexalignError, UsageError

MAX_TEXT = 20_000_000  # characters
_SHORT_SECONDS, _SHORT_TOKENS = 40.0, 250  # up to this, a clip is searched whole
_BATCH_SECONDS = 600.0
_PROBE_SECONDS = 40.0
_PART_OF_A_WINDOW = 0.04  # seconds at the end of a clip that may have no frame of their own

Results = dict[Clip, Alignment | LexalignError]


class Aligner:
    """Aligns speech with its transcript. Make one and keep it: it holds the model and the dictionaries.

    `lexicons` come before the built-in dictionary, in order. `phones` is the phone set of the output, and `keywords`
    get their own phone labels. With `phonetic`, transcripts are phones and not words. With `states`, each phone
    lists its HMM states.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Model | None = None,
        *,
        lexicons: Iterable[LexiconSource] = (),
        accent: str = "auto",
        phones: str | None = None,
        keywords: Sequence[str] = (),
        phonetic: bool = False,
        states: bool = False,
    ) -> None:
        keep_compiled_code()
        self.model = model if isinstance(model, Model) else load_model(model or BUILT_IN)
        if phones and phonesets.load(phones) and self.model.phone_set is None:
            raise UsageError(f"the model's phones are in no known set, so they cannot be written as {phones}")
        dictionaries = read_lexicons(self.model, lexicons)
        self.warnings = [problem for dictionary in dictionaries for problem in dictionary.problems]
        self.vocabularies = {
            name: Vocabulary(self.model, pronouncer, output_set=phones, keywords=keywords)
            for name, pronouncer in pronouncers(self.model, dictionaries, accent).items()
        }
        self.scorer, self.phones, self._refine = Scorer(self.model), Phones.of(self.model), Refiner(self.model)
        self._phonetic, self._states = phonetic, states

    def align(self, audio: str | PathLike[str] | ArrayLike, text: str, rate: float | None = None) -> Alignment:
        """Align an audio file, or an array of samples at `rate`, of any length."""
        if isinstance(audio, str | PathLike):
            clip = Clip.of(Path(audio), Utterance(text, ""), source_info(Path(audio), self.model.features).duration)
        elif rate is None:
            raise UsageError("an array of samples needs its rate: align(samples, text, rate=16000)")
        else:
            samples = from_array(audio, rate, self.model.features.rate)
            clip = Clip(text, lambda _: [samples], 0.0, max(np.shape(audio)) / rate)
        result = self.align_clips([clip], [clip])[clip]
        if isinstance(result, LexalignError):
            raise result
        return result

    def align_clips(self, clips: Sequence[Clip], probes: Iterable[Clip], *, many_voices: bool = False) -> Results:
        """Align one speaker's clips, each failing alone. The first 40 s or so of `probes` choose the accent.

        With `many_voices`, a clip that is clearly in another accent gets that one.
        """
        results: Results = {}
        names = list(self.vocabularies)
        short_probes = (clip for clip in (probes if len(names) > 1 else ()) if clip.end - clip.start <= _SHORT_SECONDS)
        probes = next(_batches(short_probes, _PROBE_SECONDS), [])
        leaning = None
        for batch in _batches(list(dict.fromkeys([*probes, *clips])), _BATCH_SECONDS):
            ready = self._prepare(batch, results)
            decoded = self._decode(ready, [(clip, name) for clip in ready if clip in probes for name in names])
            leaning = leaning or accents.pooled([accents.fits(own) for own in decoded.values()], names)
            tried = names if many_voices else [accents.favourite(leaning)]
            decoded |= self._decode(ready, [(clip, name) for clip in ready if clip not in decoded for name in tried])
            for clip in ready.keys() & clips:
                accent = accents.favourite(leaning, accents.fits(decoded[clip]) if many_voices else None)
                (heard, scripts), best = ready[clip], decoded[clip][accent]
                if best is None:
                    results[clip] = LexalignError("the audio is too short to hold any speech")
                else:
                    results[clip] = self._finish(
                        clip, [Passage(heard, scripts[accent].tokens, best, clip.start, accent)]
                    )
        return {clip: results[clip] for clip in clips}

    def _prepare(self, clips: Sequence[Clip], results: Results) -> dict[Clip, tuple[Heard, Mapping[str, Script]]]:
        """Read and score the short clips. Long ones, and any that fail, go straight to `results`."""
        short, features = {}, self.model.features
        for clip in clips:
            try:
                scripts = self._scripts(clip.text)
                tokens = next(iter(scripts.values())).tokens
                if clip.stored:
                    bank, start = read_part(clip.stored, self.model, clip.start, clip.end)
                    windows = Windows(hear_bank(bank, self.scorer), scripts, self.phones, features)
                    results[clip] = self._finish(clip, windows.passages(start))
                elif clip.end - clip.start <= _SHORT_SECONDS and len(tokens) <= _SHORT_TOKENS:
                    short[clip] = _whole(clip, features.rate), scripts
                else:
                    stretches = ahead(hear_stretches(clip.blocks(features.rate), features, self.scorer))
                    passages = Windows(stretches, scripts, self.phones, features).passages(clip.start)
                    results[clip] = self._finish(clip, ahead(passages))
            except LexalignError as error:
                results[clip] = error
        heard = hear([samples for samples, _ in short.values()], features, self.scorer)
        return {clip: (own, short[clip][1]) for clip, own in zip(short, heard, strict=True)}

    def _scripts(self, text: str) -> Mapping[str, Script]:
        if len(text) > MAX_TEXT:
            raise LexalignError(f"the transcript has {len(text):,} characters; the limit is {MAX_TEXT:,}")
        tokens = next(iter(self.vocabularies.values())).tokens(text, as_phones=self._phonetic)
        if not tokens:
            raise LexalignError("the transcript has no words")
        return {name: vocabulary.script(tokens) for name, vocabulary in self.vocabularies.items()}

    def _decode(
        self, ready: Mapping[Clip, tuple[Heard, Mapping[str, Script]]], wanted: Sequence[tuple[Clip, str]]
    ) -> dict[Clip, dict[str, Decoded | None]]:
        scores = [ready[clip][0].scores for clip, _ in wanted]
        found = decode(scores, [ready[clip][1][accent] for clip, accent in wanted], self.phones, FORGIVING)
        by_clip: dict[Clip, dict[str, Decoded | None]] = {}
        for (clip, accent), decoded in zip(wanted, found, strict=True):
            by_clip.setdefault(clip, {})[accent] = decoded
        return by_clip

    def _finish(self, clip: Clip, passages: Iterable[Passage]) -> Alignment:
        parts = []
        for passage in passages:
            times, left = self._refine(passage.heard, passage.decoded), clip.end - passage.start
            if left - times[-1] < _PART_OF_A_WINDOW:
                times[-1] = left
            parts.append(assemble(passage, times, self.phones, states=self._states))
        return joined(parts, clip.end, clip.text)


def _whole(clip: Clip, rate: int) -> np.ndarray:
    samples = np.concatenate([np.zeros(0, np.float32), *clip.blocks(rate)])
    if len(samples) < rate // 20:
        raise LexalignError("the audio is too short to hold any speech")
    return samples


def _batches(clips: Iterable[Clip], seconds: float) -> Iterator[list[Clip]]:
    batch, total = [], 0.0
    for clip in clips:
        batch.append(clip)
        total += clip.end - clip.start
        if total >= seconds:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch
