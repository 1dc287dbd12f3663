"""What checking found, for each recording and for the corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from align.jobs.report import DOUBTFUL, FAILED, OK, Row
from align.review.facts import Facts, Speech, Stored
from align.review.faults import KINDS, Usual, find_faults

_MESSAGE = "p"  # the VMR corpus counts keywords in its messages alone


class Checked(NamedTuple):
    facts: Facts
    faults: dict[str, str]

    @property
    def status(self) -> str:
        return FAILED if FAILED in self.faults else DOUBTFUL if self.faults else OK

    @property
    def reason(self) -> str:
        return "; ".join(text if kind == FAILED else f"{kind}: {text}" for kind, text in self.faults.items())

    def cells(self) -> dict[str, Any]:
        """Its row of report.tsv."""
        row, sound, provenance, speech = self.facts
        voices = speech.speakers if speech else {}
        return row._asdict() | {
            "status": self.status,
            "reason": self.reason,
            "seconds": sound and round(sound.seconds, 3),
            "speaker": " + ".join(voices) if len(voices) > 1 else provenance.speaker or row.speaker,
            "faults": ", ".join(self.faults),
            "snr": sound and sound.snr,
            "level": sound and sound.level,
            "clipped": sound and sound.clipped,
            "clipped_density": sound and float(f"{sound.density:.3g}"),
            "rate": sound and sound.rate,
            "channels": sound and sound.channels,
            "dead_channels": sound and " ".join(map(str, sound.dead)),
            "words": speech and speech.words,
            "keywords": speech and sum(keywords for _, keywords in voices.values()),
            "overlapped": speech and speech.overlapped,
            "sex": provenance.sex,
            "microphone": provenance.microphone,
            "type": provenance.type,
        }


@dataclass(frozen=True)
class CorpusCheck:
    recordings: list[Checked]  # the worst first
    notes: list[str]
    has_keywords: bool

    @classmethod
    def of(
        cls, rows: Iterable[Row], stored: Mapping[str, Stored], notes: Iterable[str] = (), has_keywords: bool = False
    ) -> CorpusCheck:
        """`stored` is by file."""
        facts = [Facts.of(row, stored.get(row.file, {})) for row in rows]
        usual = Usual.of(facts)
        trimming = [
            f"many recordings are loud at their very {place}, so that alone is not taken for a cut"
            for place, trimmed in zip(("start", "end"), usual.trimmed, strict=True)
            if trimmed
        ]
        checked = (Checked(own, find_faults(own, usual)) for own in facts)
        return cls(sorted(checked, key=_gravity), [*notes, *trimming], has_keywords)

    @cached_property
    def speech(self) -> list[Speech]:
        return [own.facts.speech for own in self.recordings if own.facts.speech]

    @cached_property
    def unknown(self) -> Counter[str]:
        return _added(own.unknown for own in self.speech)

    @cached_property
    def phones(self) -> Counter[str]:
        return _added(own.phones for own in self.speech)

    @cached_property
    def totals(self) -> dict[str, float]:
        """Rates are from 0 to 1."""
        words, speaking = sum(own.words for own in self.speech), sum(own.speaking for own in self.speech)
        turns = sum(own.turns[0] for own in self.speech)
        return {
            "recordings": len(self.recordings),
            "flagged": sum(bool(own.faults) for own in self.recordings),
            "minutes": sum(own.facts.sound.seconds for own in self.recordings if own.facts.sound) / 60,
            "words": words,
            "unknown_rate": self.unknown.total() / (words or 1),
            "phone_coverage": len(+self.phones) / (len(self.phones) or 1),
            "overlapped_speech": sum(own.overlapped for own in self.speech) / (speaking or 1),
            "overlapped_turns": sum(own.turns[1] for own in self.speech) / (turns or 1),
        }

    @cached_property
    def speakers(self) -> dict[str, dict[str, float]]:
        """A row for each speaker and microphone, then for all: minutes of each type of recording, and keywords."""
        heard = [own.facts for own in self.recordings if own.facts.sound]
        types = sorted({own.provenance.type for own in heard})
        headings = {kind: f'"{kind or "other"}"' for kind in types}
        sums = _sums_by_voice(heard, headings)
        whole = _added(sums.values())
        whole["files"] = len(heard)
        table = {}
        for name, own in [*sorted(sums.items()), ("all speakers", whole)]:
            table[name] = {"files": own["files"], "minutes": float(own["minutes"])}
            if any(types):
                table[name] |= {heading: float(own[heading]) for heading in headings.values()}
            if self.has_keywords:
                table[name] |= {"keywords": own["keywords"], "per minute": own["keywords"] / (own["searched"] or 1)}
        return table


def _gravity(checked: Checked) -> tuple[int, float, float]:
    """Sorts the worst first."""
    row, sound, kind = checked.facts.row, checked.facts.sound, next(iter(checked.faults), "")
    density = sound.density if sound and kind == "clipped" else 0
    return (*KINDS, "").index(kind), -density, 1 if row.confidence is None else row.confidence


def _sums_by_voice(heard: list[Facts], headings: Mapping[str, str]) -> dict[str, Counter[str]]:
    """Files, minutes, the minutes of each type under its heading, keywords, and the minutes `searched` for those."""
    several_microphones = len({own.provenance.microphone for own in heard}) > 1
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for row, sound, provenance, speech in heard:
        shares = speech.speakers if speech else {row.speaker or row.file.rpartition("/")[0] or "unknown": [1, 0]}
        for speaker, (share, keywords) in shares.items():
            name = provenance.speaker if provenance.speaker and len(shares) == 1 else speaker
            if several_microphones and provenance.microphone:
                name += f" ({provenance.microphone})"
            minutes = share * sound.seconds / 60 if sound else 0
            sums[name].update({"files": 1, "minutes": minutes, headings[provenance.type]: minutes})
            if provenance.type == _MESSAGE or _MESSAGE not in headings:
                sums[name].update({"keywords": keywords, "searched": minutes})
    return sums


def _added(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for own in counts:
        total.update(own)
    return total
