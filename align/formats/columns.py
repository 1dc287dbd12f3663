"""Output with a row for each word or phone: CSV, CTM, TIMIT's files and frame durations."""

import re

from align.formats.tables import format_table
from align.formats.tiers import (
    UNTRANSCRIBED_PHONE,
    UNTRANSCRIBED_WORD,
    AlignedRecording,
    Interval,
    OutputOptions,
    phone_intervals,
    with_silence,
    word_intervals,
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


def format_ctm(recording: AlignedRecording) -> str:
    """Words, by channel and then by time, as sclite wants them."""
    channels, name = recording.channels or {}, _one_field(recording.name.name)
    rows = [
        ((channels.get(speaker) or 0) + 1, round(word.start, 3), round(word.end, 3), word.label, word.confidence)
        for speaker, alignment in recording.tiers.items()
        for word in alignment.words
    ]
    return "".join(
        f"{name} {channel} {start:.3f} {end - start:.3f} {_one_field(label)} {confidence:.3f}\n"
        for channel, start, end, label, confidence in sorted(rows)
    )


def format_wrd(recording: AlignedRecording) -> str:
    words = [word for tier in recording.tiers.values() for word in word_intervals(tier, recording.duration)]
    return _in_samples(sorted(words, key=lambda word: word.start), recording.sample_rate)


def format_phn(recording: AlignedRecording) -> str:
    """As in TIMIT, silence is `h#` at the edges and `pau` inside."""
    phones = [phone for tier in recording.tiers.values() for phone in phone_intervals(tier, recording.duration)]
    filled = with_silence(sorted(phones, key=lambda phone: phone.start), recording.duration)
    edges = (0, len(filled) - 1)
    labelled = [
        Interval(label or ("h#" if at in edges else "pau"), *times) for at, (label, *times) in enumerate(filled)
    ]
    return _in_samples(labelled, recording.sample_rate)


def _in_samples(intervals: list[Interval], rate: int) -> str:
    rows = ((round(start * rate), round(end * rate), _one_field(label)) for label, start, end in intervals)
    return "".join(f"{start} {end} {label}\n" for start, end, label in rows if start < end)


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


def _one_field(text: str) -> str:
    return re.sub(r"\s", "_", text)
