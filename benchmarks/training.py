"""How well models align when they are trained on little speech, on one long file, on labels, or from another model.

The suite `large` times the command on all of speech/train, and runs only when it is named.
"""

import zipfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import soundfile

from align import Aligner
from align.acoustics.model import Model
from align.acoustics.model_file import load_model
from align.corpus.labels import find_labels
from align.formats.tiers import Interval, Tiers
from align.review.evaluation import Figures, compare
from align.training import train_model
from benchmarks import corpora
from benchmarks.measuring import JOBS, LEXALIGN, measure, print_machine, print_table

Row = dict[str, object]

LONG_SECONDS = 1800


def trained(corpus: Path | Sequence[Path], work: Path, **options: Any) -> Model:
    return train_model(corpus, work / "training" / "latest.model", **options).model


def figures(model: Model | None, corpus: Path, gold: dict[str, Tiers], **options: Any) -> Figures:
    aligner, found = Aligner(model, **options), {}
    for name in gold:
        wav = corpus / f"{name}.wav"
        found[name] = {"phones": [Interval(*own[:3]) for own in aligner.align(wav, corpora.transcript(wav)).phones]}
    return compare({name: {"phones": tiers["phones"]} for name, tiers in gold.items()}, found).tiers["phones"]


def row(title: str, *runs: Figures) -> Row:
    columns = {"Mean error (ms)": "mean_ms", "Within 20 ms (%)": "within_20", "Paired (%)": "paired"}
    return {"Model": title} | {name: f"{fmean(run[key] for run in runs):.1f}" for name, key in columns.items()}


def clean_case(data: Path, work: Path) -> tuple[Path, dict[str, Tiers], list[Path]]:
    case = corpora.accuracy_cases(data, work) / "clean"
    return case / "corpus", find_labels(case / "gold"), sorted((case / "corpus").iterdir())


def of_speakers(gold: dict[str, Tiers], speakers: Sequence[Path]) -> dict[str, Tiers]:
    return {name: tiers for name, tiers in gold.items() if name.split("/")[0] in {own.name for own in speakers}}


def small(data: Path, work: Path) -> Iterator[Row]:
    """Trained on the recordings that are then aligned, without their labels."""
    corpus, gold, speakers = clean_case(data, work)
    result = train_model(corpus, work / "training" / "latest.model")
    steps = [(a, b) for a, b in pairwise(result.passes) if a.stage == b.stage and a.method == "baum-welch"]
    print(
        f"least gain in {len(steps)} Baum-Welch steps: {min(b.log_likelihood - a.log_likelihood for a, b in steps):.4f}"
    )
    yield row("flat start, 80 sentences", figures(result.model, corpus, gold))
    runs = [figures(trained(own, work), corpus, of_speakers(gold, [own])) for own in speakers]
    yield row("flat start, each speaker's 10 sentences", *runs)
    yield row("--from english, 80 sentences", figures(trained(corpus, work, start_from="english"), corpus, gold))
    yield row("built in", figures(None, corpus, gold))


def labels(data: Path, work: Path) -> Iterator[Row]:
    """Trained on four speakers and scored on the other four, both ways round."""
    corpus, gold, speakers = clean_case(data, work)
    folds = [(speakers[::2], speakers[1::2]), (speakers[1::2], speakers[::2])]
    labelled: dict[str, Any] = {"labels": corpus.with_name("gold")}
    english: dict[str, Any] = {"start_from": "english"}
    for title, options in {
        "flat start": {},
        "--labels": labelled,
        "--from english --labels": english | labelled,
    }.items():
        yield row(title, *(figures(trained(a, work, **options), corpus, of_speakers(gold, b)) for a, b in folds))
    runs = [figures(trained(a[:2], work, **english, **labelled), corpus, of_speakers(gold, b)) for a, b in folds]
    yield row("--from english --labels, 20 files only", *runs)
    yield row("built in", *(figures(None, corpus, of_speakers(gold, b)) for _, b in folds))


def hawaiian(data: Path, work: Path) -> Iterator[Row]:
    """The labels give the words and the dictionary; their times are used only for scoring."""

    def unpack(folder: Path) -> None:
        with zipfile.ZipFile(data / "gold" / "voxangeles" / "haw.zip") as archive:
            archive.extractall(folder)
        (folder / "corpus").mkdir()
        entries = set()
        for name, tiers in find_labels(folder / "haw").items():
            (folder / "haw" / f"{name}.wav").rename(folder / "corpus" / f"{name}.wav")
            (folder / "corpus" / f"{name}.lab").write_text(" ".join(own.label for own in tiers["words"]), "utf-8")
            for word in tiers["words"]:
                phones = [own.label for own in tiers["phones"] if word.start < (own.start + own.end) / 2 < word.end]
                entries.add(f"{word.label}\t{' '.join(phones)}\n")
        (folder / "words.dict").write_text("".join(sorted(entries)), "utf-8")

    folder = corpora.made_once(work / "hawaiian", unpack)
    corpus, gold, lexicons = folder / "corpus", find_labels(folder / "haw"), [folder / "words.dict"]
    for title, start in (("flat start", None), ("--from english", "english"), ("--from universal", "universal")):
        model = trained(corpus, work, lexicons=lexicons, start_from=start)
        yield row(title, figures(model, corpus, gold, lexicons=lexicons))


def long(data: Path, work: Path) -> Iterator[Row]:
    """Trained on 30 minutes of speech/test as one file with one transcript, and scored on `clean`."""

    def join(folder: Path) -> None:
        texts = []
        with soundfile.SoundFile(folder / "long.wav", "w", 16_000, 1) as out:
            for wav in corpora.recordings(corpora.wav_corpus(data, work, "test")):
                if out.tell() < LONG_SECONDS * out.samplerate:
                    out.write(soundfile.read(wav, dtype="int16")[0])
                    texts.append(corpora.transcript(wav))
        (folder / "long.lab").write_text("\n".join(texts), "utf-8")

    folder, (corpus, gold, _) = corpora.made_once(work / "training" / "long", join), clean_case(data, work)
    yield row("flat start", figures(trained(folder, work), corpus, gold))


def large(data: Path, work: Path) -> Iterator[Row]:
    """The command on 11 hours."""
    out, (corpus, gold, _) = work / "training" / "large.model", clean_case(data, work)
    run = measure([*LEXALIGN, "train", corpora.wav_corpus(data, work, "train"), out, "--jobs", JOBS], out, 3600)
    yield row("flat start", figures(load_model(out), corpus, gold)) | {"Time": run.time, "Memory": run.memory}


SUITES = {suite.__name__: suite for suite in (small, labels, hawaiian, long, large)}


def main() -> None:
    parser = corpora.argument_parser(__doc__, SUITES)
    parser.set_defaults(suites=[name for name in SUITES if name != "large"])
    arguments = parser.parse_args()
    print_machine()
    for name in arguments.suites:
        title = f"{name}: {(SUITES[name].__doc__ or '').strip()}"
        print_table(title, list(SUITES[name](arguments.data, arguments.work)))


if __name__ == "__main__":
    main()
