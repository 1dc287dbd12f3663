"""Each example as it might have been: faster or slower, in single words, held, far away, in noise or talked over."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator

from align.arrays import Floats
from align.features.filterbank import filterbank
from align.features.settings import Features
from align.training.network.examples import IGNORED, Example, joined, read_shard
from align.training.network.noise import Surroundings, unit
from align.training.network.trainer import Labelled

_SHARDS_TOGETHER = 8
_VOICES = 200  # examples that babble and other talkers are made from
_SPEEDS = (0.86, 0.9, 0.94, 0.97, 1, 1, 1, 1, 1, 1.03, 1.06, 1.1, 1.14, 1.2, 1.32)
_LEFT_IN = 0.15  # of the noise and echo, in what the network is to make of a filterbank
_SHORTEST_WORDS = 0.25  # seconds


class Augmentation(NamedTuple):
    features: Features
    silence: int  # the class of all that is not the speaker
    steady: Sequence[int] = ()  # classes that can be held for seconds, such as the middles of vowels
    rooms: Sequence[Floats] = ()  # impulse responses; without any, decaying noise stands in

    def epoch(self, shards: Sequence[Path], number: int) -> Iterator[tuple[float, list[Labelled]]]:
        """A few shards at a time, so that memory does not grow with the corpus; each with its share of the epoch."""
        random, augmenter = np.random.default_rng(number), None
        for group in np.array_split(random.permutation(len(shards)), -(len(shards) // -_SHARDS_TOGETHER)):
            if examples := [example for at in group.tolist() for example in read_shard(shards[at])]:
                voices = [examples[at].samples for at in random.permutation(len(examples))[:_VOICES]]
                augmenter = augmenter or _Augmenter(self, voices, random)
                yield len(group) / len(shards), [clip for example in examples for clip in augmenter(example)]


class _Augmenter:
    def __init__(self, settings: Augmentation, voices: Sequence[Floats], random: Generator) -> None:
        self._features, self._silence, self._steady, rooms = settings
        self._rate, self._random = self._features.rate, random
        self._around = Surroundings(voices, rooms, self._rate, random)

    def __call__(self, example: Example) -> Iterator[Labelled]:
        example = self._at_speed(example._replace(samples=unit(example.samples)))
        if self._chance(0.05):
            example = self._held(example)
        if self._chance(0.16) and len(words := self._words(example)) > 1:
            yield from self._single_words(words)
            return
        lead, tail = (self._pause(example, 3 * self._chance(0.06) or self._features.step) for _ in range(2))
        clean = joined([lead, example, tail])
        clean, heard = self._surrounded(clean, narrow=self._chance(0.16))
        if self._chance(0.08):  # music or noise before or after, which also upsets the normalisation
            other = self._around.interlude(self._seconds(1, 5)) * self._gain(-14, 8)
            order = slice(None, None, self._random.choice([-1, 1]))
            clean = joined([clean, Example.of(other, self._silence)][order])
            heard = np.concatenate([heard, other][order])
        elif self._chance(0.015):
            heard = self._around.interlude(len(heard))
            clean = Example.of(heard, self._silence)
        yield self._at_tempo(self._labelled(clean, heard), 0.1)

    def _single_words(self, words: Sequence[Example]) -> Iterator[Labelled]:
        """Each is a clip, normalised by its own mean or, as one speaker's short clips are, together with the rest."""
        clean, heard = self._surrounded(joined(words), narrow=self._chance(0.35))
        edges = np.cumsum([0, *(len(word.samples) for word in words)])
        if self._chance(0.5):
            clips = [self._labelled(clean.part(first, last), heard[first:last]) for first, last in pairwise(edges)]
        else:
            whole = self._labelled(clean, heard)
            clips = [whole.take(slice(*span)) for span in pairwise(edges // self._features.hop)]
        return (self._at_tempo(clip, 0.5) for clip in clips)

    def _labelled(self, clean: Example, heard: Floats) -> Labelled:
        bank = enhanced = filterbank(heard, self._features)
        if heard is not clean.samples:
            enhanced = filterbank(clean.samples * (1 - _LEFT_IN) + heard * _LEFT_IN, self._features)
        # What normalisation takes out depends on what is said, so the network must not lean on it.
        bumps = self._random.normal(0, 0.25, 5) + self._random.normal(0, 0.3)
        tilt = np.interp(np.linspace(0, 4, bank.shape[1]), np.arange(5), bumps).astype(np.float32)
        return Labelled(bank + tilt, clean.at((np.arange(len(bank)) + 0.5) * self._features.hop), enhanced + tilt)

    def _surrounded(self, clean: Example, *, narrow: bool) -> tuple[Example, Floats]:
        """The speaker alone, and what the microphone hears."""
        around, length, talker = self._around, len(clean.samples), self._random.random()
        if talker > 0.8 and len(clean.breaks):  # a step in level, as from one speaker to the next
            stepped = clean.samples.copy()
            stepped[self._random.choice(clean.breaks) :] *= self._gain(-16, 16)
            clean = clean._replace(samples=stepped)
        clean = clean._replace(samples=unit(clean.samples))
        heard = around.in_room(clean.samples) if self._chance(0.38) else clean.samples
        if talker < 0.2:
            heard = heard + around.talker(length) * self._gain(-20, -6)
        elif talker < 0.24:  # as loud as the speaker, so that a pause is no silence
            heard = heard + self._now_and_then(around.talker(length)) * self._gain(-8, 0)
            clean = clean._replace(classes=np.where(clean.classes == self._silence, IGNORED, clean.classes))
        if self._chance(0.52):
            noise = around.noise(length) * self._gain(-24 if self._chance(0.7) else -6, 3)
            heard = heard + (self._now_and_then(noise) if self._chance(0.1) else noise)
        return clean, around.by_telephone(heard) if narrow else heard

    def _at_speed(self, example: Example) -> Example:
        """Pitch and formants move too, as from one size of speaker to another."""
        if (speed := self._random.choice(_SPEEDS)) == 1:
            return example
        changes, breaks = ((places / speed).astype(np.int64) for places in (example.changes, example.breaks))
        return Example(
            soxr.resample(example.samples, self._rate * speed, self._rate, "MQ"), changes, example.classes, breaks
        )

    def _at_tempo(self, clip: Labelled, chance: float) -> Labelled:
        """Mostly slower, as children and single words are."""
        if not self._chance(chance):
            return clip
        return clip.take(np.arange(0, len(clip.bank) - 0.5, self._random.uniform(0.6, 1.25)).astype(int))

    def _words(self, example: Example) -> list[Example]:
        """Cut at its breaks, with room tone around each part or, as in trimmed recordings, with next to none."""
        edges, longest = [0], 0.02 if self._chance(0.4) else 0.3
        for place in example.breaks:
            if min(place - edges[-1], len(example.samples) - place) > _SHORTEST_WORDS * self._rate:
                edges.append(place)
        pauses = iter(np.array_split(self._pause(example, 0, longest * len(edges) * 2).samples, 2 * len(edges)))

        def pause() -> Example:
            return Example.of(next(pauses)[: self._seconds(0, longest)], self._silence)

        return [joined([pause(), example.part(*span), pause()]) for span in pairwise([*edges, len(example.samples)])]

    def _pause(self, example: Example, most: float, least: float = 0.0) -> Example:
        """The middle of the example's longest silence, there and back again; or digital silence."""
        runs, tone = example.runs([self._silence]), np.zeros(1, np.float32)
        if len(runs) and self._chance(0.8):
            first, last = runs[np.diff(runs).argmax()]
            if last - first > self._rate // 10:
                tone = example.samples[first + (last - first) // 4 : last - (last - first) // 4]
        return Example.of(
            np.resize(np.concatenate([tone, tone[::-1]]), self._seconds(least, least + most)), self._silence
        )

    def _held(self, example: Example) -> Example:
        """One steady sound goes on for seconds, by repeating its pitch periods with some vibrato."""
        rate, runs = self._rate, example.runs(self._steady)
        if not len(runs := runs[np.diff(runs)[:, 0] > rate // 25]):
            return example
        middle, reach = int(self._random.choice(runs).mean()), rate // 70
        near = example.samples[middle - reach : middle + reach]
        period = rate // 500 + int(np.correlate(near, near, "full")[len(near) - 1 :][rate // 500 : reach].argmax())
        grain = example.samples[middle - period : middle + period] * np.hanning(2 * period).astype(np.float32)
        count = self._seconds(0.3, 4) // period
        wander = np.interp(np.linspace(0, 12, count), np.arange(13), self._random.normal(0, 0.03, 13))
        places = np.cumsum(period * (1 + wander + self._random.normal(0, 0.004, count))).astype(int)
        pulses = np.zeros(places[-1] + 1, np.float32)
        pulses[[0, *places]] = np.exp(np.append(0, 6 * wander[::-1] + self._random.normal(0, 0.04, count)))
        sound = np.convolve(pulses, grain)[period:][: places[-1]]
        hold = Example.of(
            sound + self._random.standard_normal(len(sound), np.float32) * self._gain(-55, -35),
            example.at(np.array(middle)).item(),
        )
        return joined([example.part(0, middle), hold, example.part(middle, len(example.samples))])

    def _now_and_then(self, sound: Floats) -> Floats:
        turn = self._seconds(0.4, 2)
        return sound * (self._random.random(len(sound) // turn + 1) < 0.5).repeat(turn)[: len(sound)]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _seconds(self, least: float, most: float) -> int:
        return int(self._rate * self._random.uniform(least, most))

    def _gain(self, least: float, most: float) -> float:
        """From decibels."""
        return 10 ** (self._random.uniform(least, most) / 20)
