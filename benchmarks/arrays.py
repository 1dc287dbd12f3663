"""Beamforming: the gain against independent noise, and the boundary error in simulated rooms."""

import runpy
import time
from pathlib import Path

import numpy as np
import pyroomacoustics
import soundfile
import soxr

from align import Aligner, read_audio
from align.applications.beamformer import beamform
from benchmarks.corpora import argument_parser
from benchmarks.measuring import print_table

RATE, MICROPHONES, SOUND = 16_000, 8, 343.0
CIRCLE = np.exp(2j * np.pi * np.arange(MICROPHONES) / MICROPHONES)


def in_free_field(speech: np.ndarray, radius: float, speed: float) -> np.ndarray:
    """[sample, microphone], from a speaker who walks round a circular array at 1.5 m from its middle."""
    times, fine = np.arange(len(speech)) / RATE, soxr.resample(speech, RATE, 16 * RATE)
    speaker = 1.5 * np.exp(1j * (0.3 + speed / 1.5 * times))
    spoken = times[:, None] - abs(speaker[:, None] - radius * CIRCLE) / SOUND
    return np.interp(spoken * 16 * RATE, np.arange(len(fine)), fine)


def gain(data: Path, work: Path) -> None:
    rows, random = [], np.random.default_rng(0)
    readers = sorted((data / "speech" / "test").iterdir())[:4]
    voices = [np.concatenate([read_audio(own, RATE) for own in sorted(r.glob("*.opus"))[:3]]) for r in readers]
    for radius, speed in ((0.1, 0), (0.1, 1), (0.5, 0), (0.5, 0.5)):
        row: dict[str, object] = {"radius, m": radius, "speed, m/s": speed}
        scenes, spent = [in_free_field(0.3 * voice, radius, speed) for voice in voices], 0.0
        for snr in (-5, 0, 10):
            gains = []
            for clean in scenes:
                noise = random.normal(0, clean.std() * 10 ** (-snr / 20), clean.shape)
                soundfile.write(work / "array.wav", clean + noise, RATE)
                start = time.process_time()
                reference = beamform(work / "array.wav", work / "beam.wav").reference
                spent += time.process_time() - start
                wanted, output = clean[:, reference], read_audio(work / "beam.wav", RATE)
                error = output * (wanted @ wanted) / (output @ wanted) - wanted
                gains.append(10 * np.log10(noise[:, reference].var() / error.var()))
            row[f"at {snr} dB"] = f"{np.mean(gains):.1f}"
        rows.append(row | {"times real time": f"{3 * sum(map(len, voices)) / RATE / spent:.0f}"})
    print_table("Gain in dB, with any distortion counted as noise", rows)


def responses(reverberation: float, angle: float) -> np.ndarray:
    """[microphone, sample], for an array of radius 0.1 m on a table, and a speaker 2 m away."""
    size = [6.0, 5.0, 2.8]
    absorption, order = pyroomacoustics.inverse_sabine(reverberation, size)
    room = pyroomacoustics.ShoeBox(size, RATE, materials=pyroomacoustics.Material(absorption), max_order=min(order, 40))
    room.add_source([3.1 + 2 * np.cos(angle), 2.4 + 2 * np.sin(angle), 1.5])
    room.add_microphone_array(np.array([3.1 + 0.1 * CIRCLE.real, 2.4 + 0.1 * CIRCLE.imag, [0.9] * MICROPHONES]))
    room.compute_rir()
    # The labels keep their times at the first microphone.
    flight = np.linalg.norm(room.sources[0].position - room.mic_array.R[:, 0]) / SOUND
    first = round(flight * RATE) + pyroomacoustics.constants.get("frac_delay_length") // 2
    taps = np.array([np.pad(own[0], (0, RATE))[:RATE] for own in room.rir])
    return np.roll(taps, 40 - first, axis=1)


def rooms(data: Path, work: Path) -> None:
    from scipy.signal import fftconvolve

    gold, score = data / "gold" / "timit", runpy.run_path(str(data / "tools" / "score_boundaries.py"))["score"]
    aligner, rows, random = Aligner(accent="us"), [], np.random.default_rng(0)
    for reverberation, snr in ((0.3, 5), (0.6, 15)):
        taps = [responses(reverberation, angle) for angle in (0.4, 2.0, 4.1)]
        for at, wav in enumerate(sorted(gold.rglob("*.wav"))):
            speech, text = read_audio(wav, RATE), wav.with_suffix(".txt").read_text().split(maxsplit=2)[2]
            heard = fftconvolve(speech[None], taps[at % 3], axes=1)[:, 40 : 40 + len(speech)].T
            heard += random.normal(0, heard.std() * 10 ** (-snr / 20), heard.shape)
            soundfile.write(work / "array.wav", heard * 0.5 / abs(heard).max(), RATE)
            beamform(work / "array.wav", work / "beam.wav")
            for name, file in (("one microphone", "array.wav"), ("beamformed", "beam.wav")):
                alignment = aligner.align(read_audio(work / file, RATE, channel=0), text, RATE)
                alignment.save(work / name / wav.relative_to(gold).with_suffix(".TextGrid"))
        errors = {name: score(gold, work / name)["phones"]["mean_ms"] for name in ("one microphone", "beamformed")}
        rows.append({"reverberation, s": reverberation, "SNR, dB": snr} | errors)
    print_table("Mean phone boundary error in ms", rows)


def main() -> None:
    suites = {"gain": gain, "rooms": rooms}
    parser = argument_parser(__doc__, suites)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.suites:
        suites[name](arguments.data, arguments.work)


if __name__ == "__main__":
    main()
