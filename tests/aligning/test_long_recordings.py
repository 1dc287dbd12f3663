"""Recordings that are searched through a moving window."""

import numpy as np
import pytest
import soundfile

RATE = 16000


@pytest.fixture(scope="module")
def sentences(aligner, shared):
    """(samples, text, each word's start) for five minutes of several voices."""
    found = []
    for path in sorted((shared / "speech/test").rglob("*.opus"))[::12]:
        samples, text = soundfile.read(path, dtype="float32")[0], path.with_suffix(".lab").read_text()
        found.append((samples, text, [word.start for word in aligner.align(samples, text, RATE).words]))
    return found


def share_in_place(aligner, parts):
    """Parts are (samples or None, text or None, starts). Returns the share of spoken words within 50 ms."""
    audio, text, expected, time = [], "", {}, 0.0
    for samples, own, starts in parts:
        if samples is not None and own:
            places = [len(text) + at for at in range(len(own)) if own[at].strip() and not own[at - 1 : at].strip()]
            expected |= {place: time + start for place, start in zip(places, starts, strict=True)}
        text += f"{own or ''} "
        if samples is not None:
            audio.append(samples)
            time += len(samples) / RATE
    result = aligner.align(np.concatenate(audio), text, RATE)
    found = {word.span[0]: word.start for word in result.words}
    return np.mean([abs(found.get(place, -1) - start) <= 0.05 for place, start in expected.items()]), result


def music(seconds):
    random, time = np.random.default_rng(0), np.arange(RATE // 4) / RATE
    pitches = 110 * 2 ** (random.integers(36, size=(4 * seconds, 3, 1)) / 12)
    return (0.03 * (2 * (pitches * time % 1) - 1).sum(axis=1) * np.exp(-4 * time)).ravel().astype(np.float32)


def test_the_example_joined_four_times(aligner, clips):
    parts = [(samples, text, [w.start for w in aligner.align(samples, text, RATE).words]) for samples, text in clips]
    share, result = share_in_place(aligner, parts * 4)
    assert share > 0.95
    assert not result.unspoken


def test_joined_clips_align_as_they_do_apart(aligner, sentences):
    share, result = share_in_place(aligner, sentences)
    assert share > 0.97
    assert not result.unspoken


@pytest.mark.parametrize("kind", ["music", "silence", "talk"])
def test_minutes_of_something_else_at_the_start_middle_and_end(aligner, sentences, kind):
    other = {
        "music": music(100),
        "silence": np.zeros(100 * RATE, np.float32),
        "talk": np.concatenate([samples for samples, *_ in sentences[20:34]]),
    }[kind]
    gap = [(other, None, None)]
    share, result = share_in_place(aligner, gap + sentences[:8] + gap + sentences[8:16] + gap)
    assert share > 0.95
    if kind == "talk":
        assert sum(gap.end - gap.start for gap in result.untranscribed) > 0.6 * 3 * len(other) / RATE


@pytest.mark.parametrize("at", [0, 10, 20])
def test_pages_that_nobody_reads(aligner, sentences, shared, at):
    pages = " ".join(path.read_text() for path in sorted((shared / "speech/train").rglob("*.lab"))[:100])
    share, result = share_in_place(aligner, [*sentences[:at], (None, pages, None), *sentences[at:20]])
    assert share > 0.95
    assert len(result.unspoken) == pytest.approx(len(pages.split()), abs=5)


def test_a_few_words_far_apart(aligner, clips):
    samples, text = clips[1]
    part = (samples, text, [word.start for word in aligner.align(samples, text, RATE).words])
    quiet = (np.random.default_rng(0).normal(0, 0.001, 50 * RATE).astype(np.float32), None, None)
    assert share_in_place(aligner, [quiet, part] * 3)[0] > 0.9


def test_a_wholly_wrong_transcript_is_not_trusted(aligner, sentences):
    audio = np.concatenate([samples for samples, *_ in sentences[:12]])
    assert aligner.align(audio, " ".join(text for _, text, _ in sentences[12:24]), RATE).confidence < 0.2
