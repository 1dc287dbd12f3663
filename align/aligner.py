"""The way from audio and text to an alignment: read, tokenise, pronounce, score, search, refine."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, tee
from os import PathLike

import phonesets
from align.acoustics.emissions import ahead, batch_seconds, model_input, score_banks, score_stretches
from align.acoustics.model import Model
from align.acoustics.model_file import as_model
from align.acoustics.scoring import Scorer
from align.alignment import Alignment
from align.audio.clip import Clip, in_batches
from align.audio.samples import Audio
from align.features.filterbank import Voice
from align.features.front_end import LONGEST_WHOLE, open_clip, speaker_voice, start_time
from align.forced import accents
from align.forced.anchors import Windows
from align.forced.assembly import assemble, joined
from align.forced.boundaries import Refiner
from align.forced.decoder import decode
from align.forced.dictionaries import G2PSource, LexiconSource, pronouncers, read_lexicons
from align.forced.graph import FORGIVING, Phones
from align.forced.languages import default_model
from align.forced.passage import Passage, WordFits, between_pauses
from align.forced.pronunciations import Script, Vocabulary
from align.forced.revision import is_in_doubt, made_strict, revised, standard
from lexicon.text.tokens import Token
from phonesets.errors import LexalignError, UsageError

_SHORT_TEXT = 1500  # characters: with more, even a short clip is searched through a window
_PART_OF_A_WINDOW = 0.04  # seconds at the end of a clip that may have no frame of their own
_FINISHED_AT_ONCE = 6000  # frames of a long recording
_REMEMBERED = 12  # its last passages, which set the speaker's standard

Results = dict[Clip, Alignment | LexalignError]
Attempts = dict[str, Passage]  # one clip, by accent
Searched = dict[Clip, Attempts | LexalignError]


class Aligner:
    """Aligns speech with its transcript. Make one and keep it: it holds the model and the dictionaries.

    `lexicons` come before the built-in dictionary, in order. `phones` is the phone set of the output, and `keywords`
    get their own phone labels. With `phonetic`, transcripts are phones and not words. With `states`, each phone
    lists its HMM states. With `strict`, every word is placed, in its dictionary form, and nothing is inserted.
    `language` is an ISO 639 code. It makes the phones IPA and, unless it is English, the default model the universal
    one. Words that no dictionary has are guessed by `g2p`, or else as the language would say them.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Model | None = None,
        *,
        lexicons: Iterable[LexiconSource] = (),
        g2p: G2PSource | None = None,
        language: str | None = None,
        accent: str = "auto",
        phones: str | None = None,
        keywords: Sequence[str] = (),
        phonetic: bool = False,
        states: bool = False,
        strict: bool = False,
    ) -> None:
        self.model = as_model(model, default_model(language)).for_keywords(keywords)
        phones = phones or ("ipa" if language and self.model.phone_set not in (None, "ipa") else None)
        if phones and phonesets.load(phones) and self.model.phone_set is None:
            raise UsageError(f"the model's phones are in no known set, so they cannot be written as {phones}")
        dictionaries = read_lexicons(self.model, lexicons, phonetic=phonetic, language=language)
        self.warnings = [problem for dictionary in dictionaries for problem in dictionary.problems]
        self.vocabularies = {
            name: Vocabulary(self.model, pronouncer, output_set=phones, keywords=keywords, reduced=not strict)
            for name, pronouncer in pronouncers(self.model, dictionaries, accent, language=language, g2p=g2p).items()
        }
        self.phones, self._refine = Phones.of(self.model), Refiner(self.model)
        self._universal = bool(self.model.attributes)
        self._phonetic, self._states, self._strict = phonetic, states, strict
        self._phone_set = str(phones) if phones else self.model.phone_set

    @cached_property
    def scorer(self) -> Scorer:
        """JAX starts only here, so that an aligner can be made before a fork and used after it."""
        return Scorer(self.model)

    def align(self, audio: Audio, text: str, rate: float | None = None) -> Alignment:
        """Align an audio file, or an array of samples at `rate`, of any length."""
        clip = open_clip(audio, rate, self.model.features, text)
        result = self.align_clips([clip], [clip])[clip]
        if isinstance(result, LexalignError):
            raise result
        return result

    def align_clips(
        self,
        clips: Sequence[Clip],
        probes: Iterable[Clip],
        *,
        many_voices: bool = False,
        usual_accent: Callable[[], str] | None = None,
    ) -> Results:
        """Align one speaker's clips, each failing alone. As few of `probes` as will do show how the speaker sounds.

        A speaker whose accent is not clear gets the `usual_accent`. With `many_voices`, a clip that is clearly in
        another accent gets that one.
        """
        if self._universal:
            probes = list(probes)
            self.prepare([*clips, *probes])
        results: Results = {clip: self._align_long(clip) for clip in clips if not _is_short(clip)}
        if not (short := [clip for clip in clips if clip not in results]):
            return results
        for_voice, probes = tee(filter(_is_short, probes))
        voice, names = speaker_voice(short, for_voice, self.model.features), list(self.vocabularies)
        evidence, probed = self._probe(probes, voice)
        accent = accents.choose(names, evidence, usual_accent)
        speaker = standard(own[accent].word_fits(self.phones) for own in probed.values() if isinstance(own, dict))
        rest = in_batches((clip for clip in short if clip not in probed), batch_seconds())
        searched = (self._search(batch, names if many_voices else [accent], voice) for batch in rest)
        for batch in chain([{clip: probed[clip] for clip in short if clip in probed}], searched):
            passages = {}
            for clip, attempts in batch.items():
                try:
                    if isinstance(attempts, LexalignError):
                        raise attempts
                    found = attempts[accents.of_clip(self._evidence(attempts), accent) if many_voices else accent]
                    [passages[clip]] = made_strict([found], self.phones) if self._strict else [found]
                except LexalignError as error:
                    results[clip] = error
            parts = self._finish(list(passages.values()), [clip.end for clip in passages], speaker)
            results |= {clip: self._whole(clip, [part]) for clip, part in zip(passages, parts, strict=True)}
        return {clip: results[clip] for clip in clips}

    def accent_of(self, clips: Iterable[Clip]) -> str:
        """That of some clips as a whole, such as one from each of a corpus's speakers."""
        return accents.choose(list(self.vocabularies), self._probe(filter(_is_short, clips), None)[0])

    def guesses(self, alignments: Iterable[Alignment]) -> tuple[list[str], list[str]]:
        """A dictionary's lines for their unknown words; and why any such word has no line."""
        lines, notes = [], []
        for alignment in alignments:
            for word in alignment.unknown:
                vocabulary = self.vocabularies[alignment.accent]
                pronouncer, variants = vocabulary.pronouncer, vocabulary.pronunciations(word)
                for variant in variants:
                    labels = phonesets.spell(variant.phones, variant.stress, pronouncer.phone_set)
                    lines.append(f"{word}\t{' '.join(labels)}")
                if not variants:
                    notes.append(f"some unknown words were aligned as any sound: {pronouncer.reason(word)}")
        return lines, list(dict.fromkeys(notes))

    def prepare(self, clips: Iterable[Clip]) -> None:
        """Give a universal model all the phones that these clips need, pronouncing their words at once."""
        if not self._universal:
            return
        [vocabulary] = self.vocabularies.values()
        vocabulary.extend(chain.from_iterable(self._readable(clips).values()))
        if vocabulary.model is not self.model:
            self.model = vocabulary.model
            self.scorer, self.phones, self._refine = Scorer(self.model), Phones.of(self.model), Refiner(self.model)

    def _readable(self, clips: Iterable[Clip]) -> dict[Clip, list[Token]]:
        """The tokens of each clip whose transcript can be read."""
        tokens = {}
        for clip in clips:
            with suppress(LexalignError):
                tokens[clip] = self._tokens(clip.text)
        return tokens

    def _probe(self, clips: Iterable[Clip], voice: Voice | None) -> tuple[accents.Evidence, Searched]:
        """What they show of the accent, and the searches that showed it, so that they need not be repeated."""
        probed, names = Searched(), list(self.vocabularies)

        def evidence(batch: list[Clip]) -> list[accents.Evidence]:
            probed.update(self._search(batch, names, voice))
            return [self._evidence(attempts) for clip in batch if isinstance(attempts := probed[clip], dict)]

        return accents.probed(map(evidence, in_batches(clips, accents.PROBE_SECONDS)), names), probed

    def _evidence(self, attempts: Attempts) -> accents.Evidence:
        scores = next(iter(attempts.values())).emissions.scores
        return accents.evidence(scores, {name: own.decoded for name, own in attempts.items()}, self.phones)

    def _search(self, clips: Sequence[Clip], names: Sequence[str], voice: Voice | None) -> Searched:
        """Take short clips through all the steps up to the search, in each named accent."""
        searched = Searched()
        banks, scripts = {}, dict[tuple[Clip, str], Script]()
        readable = self._readable(clips)
        for name in names:
            self.vocabularies[name].prepare(chain.from_iterable(readable.values()))
        for clip in clips:
            try:
                tokens = readable.get(clip) or self._tokens(clip.text)  # which says why there are none
                own = {(clip, name): self.vocabularies[name].script(tokens) for name in names}
                [banks[clip]] = model_input(clip, self.model, voice)
                scripts |= own
            except LexalignError as error:
                searched[clip] = error
        scored = zip(banks, score_banks(list(banks.values()), self.scorer), strict=True)
        emissions = {clip: between_pauses(own, self.phones) for clip, own in scored}
        found = decode([emissions[clip].scores for clip, _ in scripts], list(scripts.values()), self.phones, FORGIVING)
        attempts: dict[Clip, Attempts] = {clip: {} for clip in emissions}
        for ((clip, name), script), decoded in zip(scripts.items(), found, strict=True):
            assert decoded, "garbage and skips leave a way through any audio"
            start = start_time(clip, self.model.features)
            attempts[clip][name] = Passage(emissions[clip], script, decoded, start, name)
        return searched | attempts

    def _align_long(self, clip: Clip) -> Alignment | LexalignError:
        """The same steps, a window at a time."""
        features, start = self.model.features, start_time(clip, self.model.features)
        try:
            tokens = self._tokens(clip.text)
            stretches = ahead(score_stretches(model_input(clip, self.model), self.scorer))
            scripts = {name: vocabulary.script(tokens) for name, vocabulary in self.vocabularies.items()}
            passages = Windows(stretches, scripts, self.phones, features).passages(start)
            passages = made_strict(passages, self.phones) if self._strict else passages
            known, parts = deque[WordFits](maxlen=_REMEMBERED), []
            for batch in ahead(in_batches(passages, _FINISHED_AT_ONCE, _frames)):
                known.extend(own.word_fits(self.phones) for own in batch)
                parts += self._finish(batch, [clip.end] * len(batch), standard(known))
            return self._whole(clip, parts)
        except LexalignError as error:
            return error

    def _tokens(self, text: str) -> list[Token]:
        return next(iter(self.vocabularies.values())).transcript(text, as_phones=self._phonetic)

    def _finish(self, passages: list[Passage], ends: Sequence[float], speaker: float) -> list[Alignment]:
        """Revise, refine and assemble. `ends` are those of their clips, and `speaker` is the speaker's standard."""
        phones, parts = self.phones, []
        fits = [own.word_fits(phones) for own in passages]
        for at, own in enumerate(passages):
            if not self._strict and is_in_doubt(own, fits[at], phones):
                passages[at] = revised(own, speaker, phones)
                fits[at] = passages[at].word_fits(phones)
        refined = self._refine([(own.emissions, own.decoded) for own in passages]) if passages else []
        for passage, boundaries, fit, end in zip(passages, refined, fits, ends, strict=True):
            if end - passage.start - boundaries.times[-1] < _PART_OF_A_WINDOW:
                boundaries.times[-1] = end - passage.start
            parts.append(assemble(passage, boundaries, fit, speaker, phones, states=self._states))
        return parts

    def _whole(self, clip: Clip, parts: Sequence[Alignment]) -> Alignment:
        return joined(parts, clip.end, clip.text, self._phone_set)


def _frames(passage: Passage) -> int:
    return len(passage.decoded.columns)


def _is_short(clip: Clip) -> bool:
    return clip.seconds <= LONGEST_WHOLE and len(clip.text) <= _SHORT_TEXT
