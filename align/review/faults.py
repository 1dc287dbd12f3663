"""From the facts about each recording to what is wrong with it."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from align.forced.confidence import DOUBTFUL_BELOW
from align.jobs.report import DOUBTFUL, FAILED, Row
from align.review.facts import Facts, Speech
from align.review.sound import Sound

# The gravest first.
KINDS = ("failed", "silent", "wrong text", "cut off", "dead channel", "clipped", "mismatch", "noisy")

_CLIPPED_DENSITY, _CLIPPED_SAMPLES = 5e-4, 10
_INAUDIBLE, _FAINT, _NO_SPEECH_SNR = -60.0, -45.0, -5.0  # dB
_STEADY_SNR = -15.0  # a short word may seem to fit even a steady hiss
_NOISY_SNR, _NOISIER = 5.0, 12.0  # dB, and dB below the corpus's median
_HAS_PAUSES = 0.8  # seconds: a shorter clip may be all speech, which then passes for noise
_ABRUPT = -9.0  # dB from the loud level, at the very edge of the file
_NO_MARGIN = 0.03  # seconds
_TRIMMED = 0.1  # if more of the files than this are loud at an edge, the corpus was cut that way
_FITS = 0.65  # the confidence of phones that are really there
_STRAY = 0.4  # untranscribed speech, for each second of words
_FEW = 20  # recordings, which say nothing of what is usual


class Usual(NamedTuple):
    """What is so common in a corpus that it is no fault of one file."""

    snr: float = float("inf")
    trimmed: Sequence[bool] = (False, False)  # at the start and at the end

    @classmethod
    def of(cls, corpus: Sequence[Facts]) -> Usual:
        sounds = [own.sound for own in corpus if own.sound and own.sound.snr is not None]
        if len(sounds) < _FEW:
            return cls()
        loud = [sum(own.edges[side] > _ABRUPT for own in sounds) / len(sounds) for side in (0, 1)]
        return cls(median(own.snr or 0 for own in sounds), [share > _TRIMMED for share in loud])


def find_faults(facts: Facts, usual: Usual) -> dict[str, str]:
    """A description for each kind of fault that a recording has, the gravest first."""
    found = dict(_faults(facts, usual))
    return {kind: found[kind] for kind in KINDS if kind in found}


def _faults(facts: Facts, usual: Usual) -> Iterator[tuple[str, str]]:
    row, sound, provenance, speech = facts
    if provenance.type == "b" and sound and not speech:  # a recording of the background, which needs no transcript
        return
    if row.status == FAILED:
        yield "failed", row.reason
    if not sound:
        return
    fits = bool(speech and speech.words and (row.confidence or 0) >= DOUBTFUL_BELOW)
    has_noise = sound.seconds >= _HAS_PAUSES or sound.level < _FAINT
    snr = sound.snr if sound.snr is not None and has_noise else float("inf")
    if sound.snr is None or snr < _STEADY_SNR or (not fits and (sound.level < _INAUDIBLE or snr < _NO_SPEECH_SNR)):
        yield "silent", "no sound at all" if sound.snr is None else f"no speech, at a level of {sound.level:.0f} dB"
        return
    if sound.dead:
        yield "dead channel", f"no speech in channel {', '.join(map(str, sound.dead))}"
    if sound.clipped >= _CLIPPED_SAMPLES and sound.density >= _CLIPPED_DENSITY:
        yield "clipped", f"{sound.clipped:,} samples ({sound.density:.2%})"
    if sound.seconds >= _HAS_PAUSES and snr < min(_NOISY_SNR, usual.snr - _NOISIER):
        yield "noisy", f"the SNR is {round(snr)} dB"
    if speech:
        yield from _transcript_faults(row, sound, speech, usual)
    elif row.status == DOUBTFUL:  # labels from an earlier run
        yield "mismatch", row.reason


def _transcript_faults(row: Row, sound: Sound, speech: Speech, usual: Usual) -> Iterator[tuple[str, str]]:
    cuts = []
    at_start, in_between, at_end = speech.missing
    for side, (place, missing) in enumerate([("start", at_start), ("end", at_end)]):
        loud = sound.edges[side] > _ABRUPT
        if missing >= (1 if sound.edges[side] > 2 * _ABRUPT else 2):
            cuts.append(f"the transcript has {missing} more {'word' if missing == 1 else 'words'} at the {place}")
        elif loud and speech.margins[side] < _NO_MARGIN and not usual.trimmed[side]:
            cuts.append(f"the speech is loud at the very {place}")
    # In a recording that is cut, the words that are left fit, and they fill it.
    filled = speech.words and speech.fit >= _FITS and speech.untranscribed < _STRAY * speech.speaking
    if (row.confidence or 0) < DOUBTFUL_BELOW and not (filled and in_between < at_start + at_end):
        yield "wrong text", "the transcript does not fit the audio"
    elif cuts:
        yield "cut off", ", and ".join(cuts)
    elif row.reason:
        yield "mismatch", row.reason
