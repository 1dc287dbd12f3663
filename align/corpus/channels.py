"""Which channel each speaker of a timed transcript is on."""

from bisect import bisect_left
from itertools import accumulate
from pathlib import Path

from align.alignment import Utterance
from phonesets.errors import LexalignError

_PROBES = 4  # stretches of each speaker that are listened to
_LONGEST, _SHORTEST = 2.0, 0.2  # seconds
_LOUDER = 4.0  # 6 dB


def assign_channels(audio: Path, utterances: tuple[Utterance, ...], tiers: tuple[str, ...]) -> tuple[Utterance, ...]:
    """Give each speaker the channel on which they are clearly loudest, or else the one that their tier's place implies.

    That is MFA's convention: in stereo, the first half of the tiers is channel 1. Channels that a transcript names are
    kept, unless the audio has been mixed down since.
    """
    if not any(utterance.channel or (utterance.tier and tiers) for utterance in utterances):
        return utterances
    from align.audio.samples import audio_info

    try:
        count = audio_info(audio).channels
        if count == 1:
            return tuple(utterance._replace(channel=None) for utterance in utterances)
        if not tiers:
            return utterances
        speakers = list(dict.fromkeys(utterance.speaker for utterance in utterances))
        order = speakers if len(speakers) % count == 0 else tiers
        channels = {speaker: _loudest(audio, count, _alone(speaker, utterances)) for speaker in speakers}
    except LexalignError:  # the audio's fault is reported when it is aligned
        return utterances
    for speaker, channel in channels.items():
        if channel is None and len(order) % count == 0 and speaker in order:
            channels[speaker] = order.index(speaker) * count // len(order)
    return tuple(utterance._replace(channel=channels[utterance.speaker]) for utterance in utterances)


def _alone(speaker: str, utterances: tuple[Utterance, ...]) -> list[tuple[float, float]]:
    """The first stretches in which nobody else speaks."""
    others = sorted((item.start, item.end or item.start) for item in utterances if item.speaker != speaker)
    starts = [start for start, _ in others]
    reach = [0.0, *accumulate((end for _, end in others), max)]
    stretches = []
    for item in utterances:
        if item.speaker == speaker and item.end:
            start = max(item.start, reach[bisect_left(starts, item.start + _SHORTEST)])
            at = bisect_left(starts, start)
            end = min(item.end, start + _LONGEST, *starts[at : at + 1])
            if end - start >= _SHORTEST and reach[at] <= start:
                stretches.append((start, end))
    return stretches[:_PROBES]


def _loudest(audio: Path, count: int, stretches: list[tuple[float, float]]) -> int | None:
    from align.audio.samples import read_audio

    energies = [
        sum(float(read_audio(audio, 16_000, start=start, end=end, channel=channel).var()) for start, end in stretches)
        for channel in range(count)
    ]
    first, second = sorted(energies, reverse=True)[:2]
    return energies.index(first) if first > _LOUDER * second else None
