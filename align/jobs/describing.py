"""What a run tells its user about one aligned recording."""

from collections.abc import Iterable, Sequence

import phonesets
from align.aligner import Aligner
from align.alignment import Alignment
from align.corpus.recordings import Recording
from align.forced.assembly import concatenated
from align.forced.confidence import doubts
from align.formats.tiers import AlignedRecording
from align.jobs.report import DOUBTFUL, OK, Row

_OMISSIONS = 3  # named in one row
_LISTED = 200  # places of each kind in one cell; the JSON output has them all


def report_row(recording: Recording, aligned: AlignedRecording, omissions: Sequence[str]) -> Row:
    whole = concatenated(list(aligned.tiers.values()), aligned.duration)
    reasons = [*doubts(whole), *omissions[:_OMISSIONS]]
    return Row(
        file=recording.file,
        status=DOUBTFUL if reasons else OK,
        reason="; ".join(reasons),
        confidence=whole.confidence,
        seconds=round(aligned.duration, 3),
        speaker=" ".join(dict.fromkeys(utterance.speaker for utterance in recording.utterances)),
        accent="/".join(dict.fromkeys(tier.accent for tier in aligned.tiers.values() if tier.accent)),
        unknown=" ".join(whole.unknown),
        unspoken=_listed([f"{word.label}@{word.time:.2f}" for word in whole.unspoken]),
        untranscribed=_listed([f"{gap.start:.2f}-{gap.end:.2f}" for gap in whole.untranscribed]),
    )


def guesses_and_notes(tiers: Iterable[Alignment], aligner: Aligner) -> tuple[list[str], list[str]]:
    """A dictionary's lines for the unknown words; and the aligner's warnings, with why any word has no line."""
    guesses, notes = [], list(aligner.warnings)
    for tier in tiers:
        for word in tier.unknown:
            pronouncer = aligner.vocabularies[tier.accent].pronouncer
            for variant in pronouncer(word):
                labels = phonesets.spell(variant.phones, variant.stress, pronouncer.phone_set)
                guesses.append(f"{word}\t{' '.join(labels)}")
            if not pronouncer(word):
                notes.append(f"some unknown words were aligned as any sound: {pronouncer.reason(word)}")
    return guesses, list(dict.fromkeys(notes))


def _listed(items: Sequence[str]) -> str:
    return " ".join([*items[:_LISTED], "..."] if len(items) > _LISTED else items)
