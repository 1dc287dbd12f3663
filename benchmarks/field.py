"""lexalign on field recordings: what it loses, and whether it says so.

    uv run python benchmarks/field.py DATA WORK [--suites ...] [--model M] [--seeds N]

confidence  how well a word's confidence finds those over 100 ms out, in the cases far, din and crosstalk
accents     the accent chosen for each TIMIT clip in every case, and for the VCTK speakers
children    speech/children, as it is and with each speaker's first transcript swapped for another speaker's
meetings    speech/meetings, against the corpus's automatic word times
long        ten minutes of speech/test as one file: a narrow band, noise that comes and goes, long pauses, and a fifth
            of the words wrong
"""

import json
import shutil
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
import scipy.signal
import scipy.stats

from align import Aligner, Report, align_corpus, read_audio
from benchmarks.corpora import accuracy_cases, argument_parser, made_once, recordings, transcript, wav_corpus
from benchmarks.measuring import print_table

RATE = 16000
NEAR = 0.1  # seconds

type Timed = dict[str, Any]  # a word of the JSON output


def aligned(options: Namespace, corpus: Path, name: str) -> tuple[Report, Path]:
    shutil.rmtree(out := options.work / "out" / "field" / name, ignore_errors=True)
    return align_corpus(corpus, out, formats=["json"], model=options.model, jobs=1), out


def speakers_in(path: Path) -> list[dict[str, Any]]:
    return json.loads(path.read_text(encoding="utf-8"))["speakers"]


def paired(reference: Sequence[tuple[str, float, float]], words: Sequence[Timed]) -> Iterator[tuple[int, Timed, bool]]:
    """The place of each reference word that was found, the word, and whether both its ends are near."""
    labels = [label.lower() for label, _, _ in reference], [word["label"].lower() for word in words]
    for first, other, size in SequenceMatcher(None, *labels, autojunk=False).get_matching_blocks():
        for at, word in enumerate(words[other : other + size], first):
            yield at, word, max(abs(word["start"] - reference[at][1]), abs(word["end"] - reference[at][2])) <= NEAR


def confidence(options: Namespace) -> None:
    cases, found, statuses = accuracy_cases(options.data, options.work), [], Counter[tuple[bool, str]]()
    for case in ("far", "din", "crosstalk"):
        report, out = aligned(options, cases / case / "corpus", case)
        for row in report.rows:
            lines = map(str.split, (cases / case / "gold" / row.file).with_suffix(".wrd").read_text().splitlines())
            reference = [(label, int(start) / RATE, int(end) / RATE) for start, end, label in lines]
            words = speakers_in((out / row.file).with_suffix(".json"))[0]["words"]
            own = [(word["confidence"], near) for _, word, near in paired(reference, words)]
            statuses[sum(near for _, near in own) < 0.75 * len(reference), row.status] += 1
            found += own
    right, wrong = ([sureness for sureness, near in found if near == wanted] for wanted in (True, False))
    area = scipy.stats.mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong))
    figures = {"Words": len(found), "Over 100 ms out": len(wrong), "Area under the ROC curve": f"{area:.3f}"}
    for poor, title in ((True, "Doubtful, with over a quarter out"), (False, "Doubtful, of the rest")):
        figures[title] = f"{statuses[poor, 'doubtful']} of {statuses[poor, 'doubtful'] + statuses[poor, 'ok']}"
    print_table("Confidence", [figures])


def accents(options: Namespace) -> None:
    cases = {case.name: case / "corpus" for case in sorted(accuracy_cases(options.data, options.work).iterdir())}
    rows = []
    for name, corpus in cases.items():
        found = aligned(options, corpus, name)[0].rows
        rows.append({"Speech": name, "gb": f"{sum('gb' in row.accent for row in found)} of {len(found)} clips"})
    british = aligned(options, wav_corpus(options.data, options.work, "british"), "british")[0].accents
    for name, prefix in (("VCTK", "p"), ("Common Voice, British", "cv")):
        own = [accent for speaker, accent in british.items() if speaker.startswith(prefix)]
        rows.append({"Speech": name, "gb": f"{own.count('gb')} of {len(own)} speakers"})
    print_table("Accents", rows)


def children(options: Namespace) -> None:
    corpus = wav_corpus(options.data, options.work, "children")
    firsts = [recordings(folder)[0].relative_to(corpus) for folder in sorted(corpus.iterdir())]

    def swap(folder: Path) -> None:
        shutil.copytree(corpus, folder, dirs_exist_ok=True)
        for wav, other in zip(firsts, [*firsts[1:], firsts[0]], strict=True):
            (folder / wav).with_suffix(".lab").write_text(transcript(corpus / other))

    rows = aligned(options, corpus, "children")[0].rows
    swapped = aligned(options, made_once(options.work / "swapped-children", swap), "swapped")[0].rows
    caught = sum(row.status != "ok" and Path(row.file) in firsts for row in swapped)
    figures = {
        "Sentences": len(rows),
        "With a word unspoken or speech untranscribed": sum(bool(row.unspoken or row.untranscribed) for row in rows),
        "Doubtful": sum(row.status != "ok" for row in rows),
        "Swapped and doubtful": f"{caught} of {len(firsts)}",
    }
    print_table("Children", [figures])


def meetings(options: Namespace) -> None:
    folder, spoken = options.data / "speech" / "meetings", defaultdict(list)
    for line in (folder / "reference" / "words.times").read_text().splitlines():
        meeting, speaker, start, end, word = line.split("\t")
        spoken[meeting, speaker].append((word, float(start), float(end)))
    _, out = aligned(options, folder / "meetings.stm", "meetings")
    outcomes = []
    for (meeting, speaker), reference in spoken.items():
        words = next(own["words"] for own in speakers_in(out / f"{meeting}.json") if own["speaker"] == speaker)
        near = {at for at, _, near in paired(reference, words) if near}
        others = [word for key, own in spoken.items() if key[0] == meeting and key[1] != speaker for word in own]
        for at, (_, start, end) in enumerate(reference):
            outcomes.append((at in near, any(first < end and last > start for _, first, last in others)))
    near, overlapped = np.array(outcomes).T
    parts = {"All": near, "One speaker": near[~overlapped], "Overlap": near[overlapped]}
    print_table(
        "Meetings: both ends within 100 ms", [{name: f"{own.mean():.1%} of {len(own)}" for name, own in parts.items()}]
    )


def spoiled_share(options: Namespace, aligner: Aligner, noises: Sequence[np.ndarray], seed: int) -> float:
    """Of the right words, those with both ends near their times in the clean clips."""
    random, wavs = np.random.default_rng(seed), recordings(wav_corpus(options.data, options.work, "test"))
    parts, words, length = [], [], 0
    first = len(wavs) - int(random.integers(len(wavs)))
    for wav in wavs[first:] + wavs[:first]:
        clean = aligner.align(wav, transcript(wav))
        words += [(word.label, word.start + length / RATE, word.end + length / RATE) for word in clean.words]
        samples, pause = read_audio(wav, RATE), random.uniform(3, 20) * (random.random() < 0.15)
        parts += [samples / samples.std(), np.zeros(round(pause * RATE))]
        if (length := length + len(samples) + len(parts[-1])) >= 600 * RATE:
            break
    audio, at = np.concatenate(parts), 0
    while at < len(audio):
        part = audio[at : (at := at + round(random.uniform(5, 40) * RATE))]
        noise = np.resize(np.roll(noises[int(random.integers(len(noises)))], at), len(part))
        part += noise / noise.std() * 10 ** (-(random.uniform(0, 10) if random.random() < 0.5 else 30) / 20)
    audio = scipy.signal.sosfiltfilt(scipy.signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), audio)
    wrong = random.random(len(words)) < 0.2
    labels = [
        words[random.integers(len(words))][0] if swap else word[0] for word, swap in zip(words, wrong, strict=True)
    ]
    found = {word.span[0]: word for word in aligner.align(audio, " ".join(labels), RATE).words}
    places = np.cumsum([0, *(len(label) + 1 for label in labels)]).tolist()
    near = [
        (word := found.get(place)) is not None and max(abs(word.start - start), abs(word.end - end)) <= NEAR
        for place, (_, start, end) in zip(places, words, strict=False)
    ]
    return float(np.mean(np.array(near)[~wrong]))


def long(options: Namespace) -> None:
    aligner = Aligner(options.model)
    noises = [read_audio(path, RATE) for path in sorted((options.data / "noise").glob("*.ogg"))]
    shares = {f"Seed {seed}": f"{spoiled_share(options, aligner, noises, seed):.1%}" for seed in range(options.seeds)}
    print_table("Ten spoiled minutes: right words with both ends within 100 ms", [shares])


def main() -> None:
    suites = {suite.__name__: suite for suite in (confidence, accents, children, meetings, long)}
    parser = argument_parser(__doc__, suites)
    parser.add_argument("--model", type=Path, help="in place of the built-in one")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for name in options.suites:
        suites[name](options)


if __name__ == "__main__":
    main()
