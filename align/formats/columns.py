"""Output with a row for each word or phone: CSV, CTM, TIMIT's files and frame durations."""

from align.formats.tables import format_table
from align.formats.tiers import (
    UNTRANSCRIBED_PHONE,
    UNTRANSCRIBED_WORD,
    AlignedRecording,
    Interval,
    OutputOptions,
    phone_intervals,
    with_silence,
)
from phonesets.errors import LexalignError

CSV_HEADER = ("speaker", "tier", "label", "start", "end", "confidence", "word")


def format_csv(recording: AlignedRecording) -> str:
    """Each word, followed by its phones."""
    rows: list[tuple[object, ...]] = []
    for speaker, alignment in recording.tiers.items():
        groups = [(word[:4], [phone[:4] for phone in word.phones]) for word in alignment.words]
        groups += [((UNTRANSCRIBED_WORD, *gap, 0), [(UNTRANSCRIBED_PHONE, *gap, 0)]) for gap in alignment.untranscribed]
        for word, phones in sorted(groups, key=lambda group: group[0][1]):
            for tier, items in (("words", [word]), ("phones", phones)):
                rows += [
                    (speaker, tier, label, round(start, 6), round(end, 6), round(confidence, 3), word[0])
                    for label, start, end, confidence in items
                ]
    return format_table(CSV_HEADER, rows, ",")


def frame_durations(phones: list[Interval], duration: float, rate: int, hop: int) -> list[tuple[str, int]]:
    """Whole frames for each phone and silence (`sil`). They add up to the clip, and no phone has none."""
    total = -(-round(duration * rate) // hop)
    if len(phones) > total:
        raise LexalignError(f"{len(phones)} phones do not fit in {total} frames of {hop} samples; use a smaller hop")
    filled = with_silence(phones, duration)
    durations, done, phones_left = [], 0, len(phones)
    for label, _, end in filled:
        phones_left -= bool(label)
        # Boundaries are rounded, not lengths, so that errors never add up.
        boundary = total if end >= duration else round(end * rate / hop)
        boundary = min(max(boundary, done + bool(label)), total - phones_left)
        if boundary > done:
            durations.append((label or "sil", boundary - done))
        done = boundary
    return durations


def format_durations(recording: AlignedRecording, options: OutputOptions) -> str:
    rows: list[tuple[object, ...]] = []
    for speaker, alignment in recording.tiers.items():
        phones = phone_intervals(alignment, recording.duration)
        durations = frame_durations(phones, recording.duration, options.rate or recording.sample_rate, options.hop)
        rows += [(*row, speaker) if speaker else row for row in durations]
    return format_table(("phone", "frames", "speaker") if any(recording.tiers) else ("phone", "frames"), rows)
