"""From the labels in use to the phones of a model."""

from collections.abc import Mapping, Sequence

import phonesets
from align.acoustics.model import Model
from align.formats.tiers import UNTRANSCRIBED_WORD, Interval
from align.training.tying import similar
from lexicon.entries import Pronunciation, word_key
from lexicon.keywords import Labeller, strip_label
from phonesets import ipa
from phonesets.detection import closest
from phonesets.errors import LexalignError, UsageError
from phonesets.notation import read_label
from phonesets.pauses import GARBAGE, SHORT_PAUSE, SILENCE, is_pause

_MOST_STRANGERS = 0.2  # of all labels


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
