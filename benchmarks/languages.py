"""Other languages: clips aligned from their spelling, an hour's time beside English, and foreign words in English.

uv run python benchmarks/languages.py DATA WORK --model HELD_OUT.model
"""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

from align import Aligner, Alignment
from align.formats.json_format import parse_json
from align.jobs.folder import align_corpus
from benchmarks import corpora
from benchmarks.measuring import JOBS, LEXALIGN, measure, print_machine, print_table

HELD_OUT = ("cs", "fi", "hi", "pt", "tr")
OTHER_SCRIPTS = ("ar", "el", "hi", "ka", "ru", "ta")
RATE = 16000
EXAMPLE = Path(__file__).parent.parent / "data" / "example" / "reader"


def clips(data: Path, work: Path, model: str) -> None:
    rows, totals = [], np.zeros((3, 2))
    for code in HELD_OUT:
        corpus, out = corpora.wav_corpus(data, work, f"languages/{code}"), work / "out" / code
        shutil.rmtree(out, ignore_errors=True)
        align = partial(align_corpus, formats=["json"], model=model, language=code, jobs=1)
        right = align(corpus, out / "right").rows
        swapped = align(corpora.made_once(work / "swapped" / code, partial(_swap, corpus)), out / "swapped").rows
        errors = _joined_errors(corpus, out / "right", Aligner(model, language=code))
        counts = np.array(
            [
                (sum(row.status == "ok" and not row.unspoken for row in right), len(right)),
                (sum(row.status != "ok" for row in swapped), len(swapped)),
                ((errors <= 0.05).sum(), len(errors)),
            ]
        )
        totals += counts
        rows.append(_shares(code, counts))
    print_table("Clips from their spelling", [*rows, _shares("all", totals)])


def _shares(name: str, counts: np.ndarray) -> dict[str, str]:
    titles = ("ok, no word dropped", "swapped, flagged", "joined, within 50 ms")
    return {"Language": name} | {
        title: f"{part / whole:.1%}" for title, (part, whole) in zip(titles, counts, strict=True)
    }


def _swap(corpus: Path, folder: Path) -> None:
    """Each clip gets the next transcript that differs from its own."""
    wavs = corpora.recordings(corpus)
    texts = [corpora.transcript(wav) for wav in wavs]
    for at, wav in enumerate(wavs):
        copy = folder / wav.relative_to(corpus)
        copy.parent.mkdir(exist_ok=True)
        os.link(wav, copy)
        other = next(text for text in texts[at + 1 :] + texts if text != texts[at])
        copy.with_suffix(".lab").write_text(other, encoding="utf-8")


def _joined_errors(corpus: Path, aligned: Path, aligner: Aligner) -> np.ndarray:
    """For each word, the larger move of its two ends when the clips are one file; infinite if it is lost."""
    pieces, text, offset, expected = [], "", 0.0, dict[int, tuple[float, float]]()
    for wav in corpora.recordings(corpus):
        [alone] = parse_json((aligned / wav.relative_to(corpus)).with_suffix(".json").read_text("utf-8")).tiers.values()
        expected |= {len(text) + word.span[0]: (offset + word.start, offset + word.end) for word in alone.words}
        pieces.append(_samples(wav))
        text, offset = f"{text}{alone.text} ", offset + len(pieces[-1]) / RATE
    found = _times(aligner.align(np.concatenate(pieces), text, RATE))
    return np.array([np.abs(np.subtract(found.get(at, np.inf), times)).max() for at, times in expected.items()])


def _times(alignment: Alignment) -> dict[int, tuple[float, float]]:
    return {word.span[0]: (word.start, word.end) for word in alignment.words}


def _samples(path: Path) -> np.ndarray:
    return soxr.resample(*soundfile.read(path, dtype="float32"), RATE)


def speed(data: Path, work: Path, model: str) -> None:
    """No one language has an hour here, so the clips of those in Latin letters are all read as German."""
    english, other = (
        corpora.wav_corpus(data, work, "test"),
        corpora.made_once(work / "hour", partial(_hour, data, work)),
    )
    rows, out = [], work / "out" / "hour"
    for turn in range(3):  # the first compiles
        for corpus, options in ((english, []), (other, ["--language", "de", "--model", model])):
            before = sum(os.times()[2:4])
            run = measure([*LEXALIGN, "align", corpus, out, "--jobs", JOBS, *options], out, 600)
            cpu, seconds = sum(os.times()[2:4]) - before, sum(map(corpora.duration, corpora.recordings(corpus)))
            row = {"Speech": "other" if options else "English", "Hours": f"{seconds / 3600:.2f}"}
            rows += [row | {"Time": run.time, "CPU": f"{cpu:.1f} s"}] * bool(turn)
    print_table("An hour", rows)


def _hour(data: Path, work: Path, folder: Path) -> None:
    for code in "de es it eo id fi et eu cs ro".split():
        for wav in corpora.recordings(corpora.wav_corpus(data, work, f"languages/{code}")):
            (speaker := folder / f"{code}-{wav.parent.name}").mkdir(exist_ok=True)
            for file in (wav, wav.with_suffix(".lab")):
                os.link(file, speaker / file.name)


def foreign(data: Path, work: Path, model: str) -> None:
    """Four words of another script between two English sentences, against their times in their own language."""
    before, after = (EXAMPLE / f"austen-{number}.wav" for number in ("0880", "0930"))
    english, lead, errors, lengths = Aligner(), _samples(before), [], []
    for code in OTHER_SCRIPTS:
        native = Aligner(model, language=code)
        for clip in sorted((data / "speech" / "languages" / code).rglob("*.opus"))[::10]:
            words = native.align(samples := _samples(clip), corpora.transcript(clip), RATE).words[:4]
            part = samples[round(words[0].start * RATE) : round(words[-1].end * RATE)]
            audio = np.concatenate([lead, part * lead.std() / part.std(), _samples(after)])
            text = " ".join([corpora.transcript(before), *(word.label for word in words), corpora.transcript(after)])
            found, at = _times(english.align(audio, text, RATE)), len(corpora.transcript(before)) + 1
            for word in words:
                start, end = np.subtract(found.get(at, (np.nan, np.nan)), len(lead) / RATE - words[0].start)
                errors.append((abs(start - word.start) + abs(end - word.end)) / 2)
                lengths.append((end - start) / (word.end - word.start))
                at += len(word.label) + 1
    plausible = np.mean([0.5 < length < 2 for length in lengths])
    row = {"Words": len(errors), "Lost": np.isnan(errors).sum(), "Mean error": f"{1000 * np.nanmean(errors):.0f} ms"}
    print_table("Foreign words in English", [row | {"Half to twice the length": f"{plausible:.0%}"}])


SUITES: dict[str, Callable[[Path, Path, str], None]] = {"clips": clips, "speed": speed, "foreign": foreign}


def main() -> None:
    parser = corpora.argument_parser(__doc__, SUITES)
    parser.add_argument("--model", default="universal", help=f"for `clips`, one trained without {', '.join(HELD_OUT)}")
    options = parser.parse_args()
    print_machine()
    for suite in options.suites:
        SUITES[suite](options.data, options.work, options.model)


if __name__ == "__main__":
    main()
