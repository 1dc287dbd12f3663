"""Timed labels, in whatever phone set and convention they come, as a model's phones on its frames."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import phonesets
from align.acoustics.model import Model
from align.alignment import Utterance
from align.corpus.labels import labels_for
from align.corpus.recordings import Recording
from align.features.settings import Features, frames_of, grid_of
from align.formats.tiers import UNTRANSCRIBED_WORD, Interval, Tiers, tier_name
from align.training.store import Segment
from align.training.ties import similar
from lexicon.entries import Pronunciation, word_key
from lexicon.keywords import Labeller, strip_label
from phonesets import ipa
from phonesets.detection import closest
from phonesets.errors import LexalignError, UsageError
from phonesets.notation import read_label
from phonesets.pauses import GARBAGE, SHORT_PAUSE, SILENCE, is_pause

_HTK_SUFFIXES = ".mlf", ".lab", ".rec"
_MOST_STRANGERS = 0.2  # of all labels

_LONGEST_GAP = 2.0  # seconds: what has no label for longer may just not be done yet...
_MARGIN = 0.2  # ...so only this much at each end is taken for silence
_PIECE_FRAMES = 1000


class Labels(NamedTuple):
    tiers: dict[int, Tiers]  # by the recording's place in the list
    failed: list[tuple[str, str]]
    notes: list[str]

    def counts(self, kind: str) -> Counter[str]:
        chosen = (own for tiers in self.tiers.values() for name, own in tiers.items() if name.endswith(kind))
        return Counter(interval.label for intervals in chosen for interval in intervals)


def labels_of(source: Path, recordings: Sequence[Recording], kind: str, features: Features) -> Labels:
    """Those that have a tier of that kind, and a recording."""
    matched = labels_for(recordings, source, gold=True)
    errors = [*matched.errors.values(), *matched.other_errors]
    tiers = {
        at: _off_htk_grid(own.tiers, features) if own.path.suffix.lower() in _HTK_SUFFIXES else own.tiers
        for at, own in matched.labels.items()
        if own.has(kind)
    }
    if not tiers:
        message = "; ".join([f"no recording has timed labels with a tier of {kind}", *matched.notes])
        raise UsageError(*errors[0].args) if errors else UsageError(message, source)
    failed = [(str(error.path), str(LexalignError(error.message, line=error.line))) for error in errors]
    return Labels(tiers, failed, matched.notes)


def _off_htk_grid(tiers: Tiers, features: Features) -> Tiers:
    """HTK times a frame by the start of its window, so labels that lie on its frames are early."""
    (step, window), period = frames_of(features), grid_of(features).step
    frames = [own.start / period for intervals in tiers.values() for own in intervals]
    if any(abs(frame - round(frame)) > 1e-3 for frame in frames):
        return tiers
    lag, scale = (window - step) / 2, step / period
    return {
        name: [
            Interval(label, start * scale + lag if start else 0.0, end * scale + lag) for label, start, end in intervals
        ]
        for name, intervals in tiers.items()
    }


def tier_of(tiers: Tiers, utterance: Utterance, kind: str) -> list[Interval]:
    """The part of its speaker's tier that lies in an utterance."""
    intervals = tiers.get(tier_name(utterance.tier, kind)) or tiers.get(kind, [])
    end = utterance.end or float("inf")
    inside = (own for own in intervals if utterance.start <= (own.start + own.end) / 2 < end)
    return sorted(inside, key=lambda own: (own.start, own.end))


class Translator:
    """`used` counts the labels. One that is none of the model's phones is any sound, and teaches nothing."""

    def __init__(self, model: Model, used: Mapping[str, int], labeller: Labeller | None = None) -> None:
        self._model, self._labeller = model, labeller
        speech = {strip_label(label) for label in used if self._non_speech(label) is None}
        self.phone_set = model.phone_set
        if model.phone_set and any(self._plain(label) not in model.hmms for label in speech):
            named = phonesets.identify(speech, prefer=model.phone_set) or closest(speech)
            self.phone_set = named or model.phone_set
        self._phones = {label: self._non_speech(label) or self._phone(label) for label in used}
        strangers = sorted(label for label, phone in self._phones.items() if not phone)
        if sum(used[label] for label in strangers) > _MOST_STRANGERS * sum(used.values()):
            shown = " ".join(strangers[:8])
            raise UsageError(f"the labels have phones that the dictionary lacks, and in no known set: {shown}")
        self.notes: list[str] = []
        if self.phone_set != model.phone_set:
            self.notes.append(f"the labels were read as {self.phone_set}, and mapped to {model.phone_set}")
        if strangers:
            self.notes.append(f"labels that are no phone were passed over: {' '.join(strangers[:20])}")

    def __call__(self, intervals: Sequence[Interval], words: Sequence[Interval]) -> list[Interval]:
        result: list[Interval] = []
        for before, own in zip([None, *intervals], intervals, strict=False):
            released = before and own.start - before.end < 1e-3 and self._releases(before.label, own.label)
            start = result.pop().start if released else own.start
            result.append(Interval(self._phones[own.label] or GARBAGE, start, own.end))
        return self._with_keywords(result, words, self._labeller) if self._labeller else result

    def _non_speech(self, label: str) -> str | None:
        if label in self._model.hmms and label != SHORT_PAUSE:
            return label if label == SILENCE else None
        if is_pause(label):
            return SILENCE
        return GARBAGE if label in (GARBAGE, UNTRANSCRIBED_WORD) else None

    def _plain(self, label: str) -> str:
        found = self.phone_set and read_label(strip_label(label), phonesets.load(self.phone_set))
        return found.phone if found else strip_label(label)

    def _sound(self, label: str) -> str:
        return (self.phone_set and phonesets.load(self.phone_set).sound(self._plain(label))) or ""

    def _phone(self, label: str) -> str | None:
        hmms, target, plain = self._model.hmms, self._model.phone_set, self._plain(label)
        if self._model.whole_words:
            return word_key(label) if word_key(label) in hmms else None
        spellings = [plain + label.removeprefix(strip_label(label)), label, strip_label(label), plain]
        if self.phone_set == target and (own := next((name for name in spellings if name in hmms), None)):
            return own
        if not (self.phone_set and target and self._sound(label)):
            return None
        if self._sound(label) == "ʔ" and phonesets.load(target).symbol("ʔ") not in hmms:
            return GARBAGE  # labellers mark it before vowels, where dictionaries have nothing
        try:
            phones, stresses = phonesets.parse([strip_label(label)], self.phone_set)
            mapped, _ = phonesets.convert(phones, stresses, self.phone_set, target)
        except LexalignError:
            mapped = ()
        return mapped[0] if len(mapped) == 1 and mapped[0] in hmms else similar(plain, self.phone_set, hmms, target)

    def _releases(self, closure: str, label: str) -> bool:
        """Whether the two are one stop, as TIMIT's `tcl t` is to a model without closures."""
        return closure not in self._model.hmms and self._sound(closure) == self._sound(label)[:1] + ipa.UNRELEASED

    def _with_keywords(self, phones: list[Interval], words: Sequence[Interval], labeller: Labeller) -> list[Interval]:
        at = 0
        for word in words:
            inside = []
            while at < len(phones) and (middle := (phones[at].start + phones[at].end) / 2) < word.end:
                if middle > word.start and phones[at].label not in (SILENCE, GARBAGE):
                    inside.append(at)
                at += 1
            said = Pronunciation(tuple(strip_label(phones[own].label) for own in inside))
            for own, label in zip(inside, labeller.label(word_key(word.label), said).labels, strict=True):
                if label in self._model.hmms:
                    phones[own] = phones[own]._replace(label=label)
        return phones


def on_frames(
    intervals: Sequence[Interval], start: float, frames: int, model: Model
) -> Iterator[tuple[int, list[Segment]]]:
    """Runs of segments that are short enough to search, each after its first frame. Frame 0 is at time `start`."""
    step, index = model.features.step, {phone: at for at, phone in enumerate([*model.hmms, GARBAGE])}
    for run in _runs(intervals, start, start + frames * step):
        first = edge = max(0, round((run[0].start - start) / step))
        segments: list[Segment] = []
        for own in run:
            end = min(frames, round((own.end - start) / step))
            brief = own.label == SILENCE and end - edge < len(model.hmms[SILENCE].columns)
            if end > edge:
                miss = (own.end - start) / step - end
                segments.append(Segment(index[GARBAGE if brief else own.label], end - edge, round(miss, 2)))
                edge = end
            longest = _PIECE_FRAMES if own.label == SILENCE else 2 * _PIECE_FRAMES  # a pause is the better place to cut
            if segments and edge - first >= longest:
                yield first, segments
                first, segments = edge, []
        if segments:
            yield first, segments


def _runs(intervals: Sequence[Interval], start: float, end: float) -> Iterator[list[Interval]]:
    """Intervals that follow each other, with silence wherever there is no speech for a short while."""
    run, time = list[Interval](), start
    for own in (*(own for own in intervals if own.label != SILENCE), None):
        following = own.start if own else end
        if following - time > _LONGEST_GAP:
            if run:
                yield [*run, Interval(SILENCE, time, time + _MARGIN)]
            run, time = [], following - _MARGIN
        if following > time and (run or own):
            run.append(Interval(SILENCE, time, following))
        if own:
            run.append(own)
            time = max(time, own.end)
    if run:
        yield run
