"""Checking a whole corpus, on the same run as aligning it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from align.analysis.checking.faults import KINDS, Facts, Usual, find_faults
from align.analysis.checking.inspecting import Labels, Speech, sound_facts
from align.analysis.checking.sound import Sound
from align.corpus.discovery import find_recordings
from align.labels.tables import write_table
from align.runs.corpus import REPORT, align_corpus
from align.runs.report import DOUBTFUL, FAILED, OK
from align.runtime import workers
from phonesets.files import write_text

PAGE = "report.html"
_FILES_TO_A_TASK = 100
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
        row, sound, labels, speech = self.facts
        voices = speech.speakers if speech else {}
        return row._asdict() | {
            "status": self.status,
            "reason": self.reason,
            "seconds": sound and round(sound.seconds, 3),
            "speaker": " + ".join(voices) if len(voices) > 1 else labels.speaker or row.speaker,
            "faults": ", ".join(self.faults),
            "snr": sound and sound.snr,
            "level": sound and sound.level,
            "clipped": sound and sound.clipped,
            "clipped_density": sound and float(f"{sound.density:.3g}"),
            "rate": sound and sound.rate,
            "channels": sound and sound.channels,
            "dead_channels": sound and " ".join(map(str, sound.dead)),
            "words": speech and speech.words,
            "keywords": speech and sum(own[1] for own in speech.speakers.values()),
            "overlapped": speech and speech.overlapped,
            **dict(zip(labels._fields[1:], labels[1:], strict=True)),
        }


@dataclass(frozen=True)
class CorpusCheck:
    recordings: list[Checked]  # the worst first
    notes: list[str]
    has_keywords: bool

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
        types = sorted({own.labels.type for own in heard})
        several = len({own.labels.microphone for own in heard}) > 1
        sums: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        for row, sound, labels, speech in heard:
            shares = speech.speakers if speech else {row.speaker or row.file.rpartition("/")[0] or "unknown": [1, 0]}
            for speaker, (share, keywords) in shares.items():
                name = labels.speaker if labels.speaker and len(shares) == 1 else speaker
                minutes = share * sound.seconds / 60 if sound else 0
                counted = labels.type == _MESSAGE or _MESSAGE not in types
                values = {"files": 1, (labels.type,): minutes, "minutes": minutes}
                values |= {"keywords": keywords, "searched": minutes} if counted else {}
                sums[f"{name} ({labels.microphone})" if several and labels.microphone else name].update(values)
        whole = _added(sums.values())
        whole["files"] = len(heard)
        table = {}
        for name, own in [*sorted(sums.items()), ("all speakers", whole)]:
            table[name] = {"files": own["files"], "minutes": float(own["minutes"])}
            table[name] |= {f'"{kind or "other"}"': float(own[kind,]) for kind in types if any(types)}
            if self.has_keywords:
                table[name] |= {"keywords": own["keywords"], "per minute": own["keywords"] / (own["searched"] or 1)}
        return table


def check_corpus(corpus: str | PathLike[str], out: str | PathLike[str], **options: Any) -> CorpusCheck:
    """Write `out/report.tsv` and `out/report.html`. The options are those of `align_corpus`."""
    from align.analysis.checking.page import check_page

    corpus, out = Path(corpus).absolute(), Path(out).absolute()
    report = align_corpus(corpus, out, **{"formats": (), **options}, inspect=True)
    facts = dict(report.facts)
    if report.with_status(FAILED):
        left = {own.file: own.audio for own in find_recordings(corpus, exclude=out) if own.file not in facts}
        paths = list(left.values())
        tasks = [paths[at : at + _FILES_TO_A_TASK] for at in range(0, len(paths), _FILES_TO_A_TASK)]
        with workers(len(tasks), options.get("jobs"), options.get("scheduler")) as pool:
            facts.update(zip(left, (own for some in pool.map(_measure_some, tasks) for own in some), strict=True))
    gathered = [
        Facts(
            row,
            Sound(*own["sound"]) if own else None,
            Labels(*own.get("labels", ())),
            Speech(*own["speech"]) if "speech" in own and row.status != FAILED else None,
        )
        for row in report.rows
        for own in [facts.get(row.file, {})]
    ]
    usual = Usual.of(gathered)
    checked = [Checked(own, find_faults(own, usual)) for own in gathered]
    rows = [own.cells() for own in checked]
    write_table(out / REPORT, list(rows[0]), [list(row.values()) for row in rows])
    notes = report.notes + [
        f"many recordings are loud at their very {place}, so that alone is not taken for a cut"
        for place, trimmed in zip(("start", "end"), usual.trimmed, strict=True)
        if trimmed
    ]
    result = CorpusCheck(sorted(checked, key=_gravity), notes, bool(options.get("keywords")))
    write_text(out / PAGE, check_page(result, corpus, out))
    return result


def _measure_some(paths: Sequence[Path]) -> list[dict[str, Any]]:
    return [sound_facts(path) for path in paths]


def _gravity(checked: Checked) -> tuple[int, float, float]:
    (row, sound, *_), kind = checked.facts, next(iter(checked.faults), "")
    density = sound.density if sound and kind == "clipped" else 0
    return (*KINDS, "").index(kind), -density, 1 if row.confidence is None else row.confidence


def _added(counts: Iterable[dict[Any, Any]]) -> Counter[Any]:
    total: Counter[Any] = Counter()
    for own in counts:
        total.update(own)
    return total
