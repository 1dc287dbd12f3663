"""How near the built-in models' boundaries are to people's, and how they do on children and on single digits."""

import importlib.util
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from align import Recogniser, align_corpus
from benchmarks import corpora
from benchmarks.measuring import print_table

type Row = dict[str, object]

CASES = "clean noisy telephone words child joined loose crosstalk far din".split()
DIGITS = "zero oh one two three four five six seven eight nine".split()


def empty(work: Path, name: str) -> Path:
    """An output folder with no ledger, which would pass off older code's alignments as up to date."""
    shutil.rmtree(out := work / "accuracy" / name, ignore_errors=True)
    return out


def scorer(data: Path) -> Any:
    specification = importlib.util.spec_from_file_location("score_boundaries", data / "tools" / "score_boundaries.py")
    assert specification
    assert specification.loader
    specification.loader.exec_module(module := importlib.util.module_from_spec(specification))
    return module.score


def timit(data: Path, work: Path, model: str | None) -> Iterator[Row]:
    """Mean errors in ms. Settings are chosen on the speakers of dialect regions 1 to 4, and not on the other four."""
    score = scorer(data)
    for name in CASES:
        case, out = corpora.accuracy_cases(data, work) / name, empty(work, name)
        report = align_corpus(case / "corpus", out, model=model)
        phones, words = score(case / "gold", out).values()
        row: Row = {"Case": name, "Phones": phones["mean_ms"]}
        speakers = [score(own, out / own.name)["phones"] for own in sorted((case / "gold").glob("dr*"))]
        for title, half in (("Regions 1-4", speakers[:4]), ("Regions 5-8", speakers[4:])):
            weights = [own["boundaries"] for own in half]
            row[title] = f"{fmean([own['mean_ms'] for own in half], weights):.1f}" if half else ""
        british = sum(accent == "gb" for accent in report.accents.values())
        yield row | {
            "Within 20 ms (%)": phones["within_20"],
            "Paired (%)": phones["paired"],
            "Words": words["mean_ms"],
            "Speakers taken for British": british,
        }


def children(data: Path, work: Path, model: str | None) -> Iterator[Row]:
    """Sentences in which a word is unspoken, or speech untranscribed."""
    out = empty(work, "children")
    found = align_corpus(corpora.wav_corpus(data, work, "children"), out, model=model).rows
    faulty = sum(bool(own.unspoken or own.untranscribed) for own in found)
    yield {"Sentences": len(found), "With a fault": faulty, "Share": f"{faulty / len(found):.1%}"}


def digits(data: Path, work: Path, model: str | None) -> Iterator[Row]:
    """Word accuracy on single digits at 8 kHz, over a loop of the eleven digit words."""
    corpus, recogniser = corpora.wav_corpus(data, work, "digits"), Recogniser(DIGITS, model)
    together = {corpus / f"{name}.wav": own for name, own in recogniser.recognise_corpus(corpus).found.items()}
    alone = {wav: recogniser.recognise(wav) for wav in corpora.recordings(corpus)}
    for title, found in (("as a corpus", together), ("each alone", alone)):
        heard = [(corpora.transcript(wav).lower(), [own.word.lower() for own in found.get(wav, ())]) for wav in alone]
        errors = sum(max(len(words), 1) - (said in words) for said, words in heard)
        yield {"Recognised": title, "Clips": len(heard), "Word accuracy": f"{1 - errors / len(heard):.1%}"}


def words(data: Path, work: Path, model: str | None) -> Iterator[Row]:
    """Single words in languages that the universal model has not heard, from their phones."""
    gold, out = data / "gold" / "words", empty(work, "languages")
    align_corpus(gold, out, model=model or "universal", phonetic=True)
    yield scorer(data)(gold, out)["phones"]


SUITES = {suite.__name__: suite for suite in (timit, children, digits, words)}


def main() -> None:
    parser = corpora.argument_parser(__doc__, SUITES)
    parser.add_argument("--model", help="in place of the built-in one")
    given = parser.parse_args()
    for name in given.suites:
        print_table(f"{name}: {SUITES[name].__doc__}", list(SUITES[name](given.data, given.work, given.model)))


if __name__ == "__main__":
    main()
