"""Segmenting: missed and false speech against TIMIT's word times, and the sex of speakers not trained on."""

import argparse
from collections import Counter
from pathlib import Path

from align.applications.segmenting.errors import read_speech, score_segments, total
from align.applications.segmenting.segmenter import Segmenter
from benchmarks.corpora import accuracy_cases, wav_corpus
from benchmarks.measuring import print_table
from data.train_segmenter import read_sexes


def speech(data: Path, work: Path, model: Path | None) -> None:
    rows = []
    for case in ("joined", "clean", "noisy", "telephone"):
        folder = accuracy_cases(data, work) / case
        found = Segmenter(model).segment_corpus(folder / "corpus").found
        shares = total(score_segments(read_speech(folder / "gold"), found).values()).percentages()
        rows.append({"case": case} | {name: f"{share:.1f}" for name, share in shares.items() if "sex" not in name})
    print_table("Speech, in percent of the reference's", rows)


def sex(data: Path, work: Path, model: Path | None) -> None:
    sexes, rows = read_sexes(data / "speech" / "speakers.tsv"), []
    sexes |= {own.name: "male" if own.name[4] == "m" else "female" for own in (data / "gold" / "timit").glob("dr*")}
    corpora = {part: wav_corpus(data, work, part) for part in ("test", "an4")}
    corpora |= {case: accuracy_cases(data, work) / case / "corpus" for case in ("clean", "noisy", "telephone")}
    for title, corpus in corpora.items():
        found, right = Segmenter(model, sex=True).segment_corpus(corpus).found, 0
        for name, segments in found.items():
            frames = Counter[str]()
            for label, start, end in segments:
                frames[label] += round(100 * (end - start))
            right += [label for label, _ in frames.most_common(1)] == [sexes[name.partition("/")[0]]]
        rows.append({"speech": title, "utterances": len(found), "right_%": f"{100 * right / len(found):.1f}"})
    print_table("Sex, by the label that covers most of an utterance", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with speech/, gold/, noise/ and tools/")
    parser.add_argument("work", type=Path, help="a scratch folder; inputs already made there are reused")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    for suite in (speech, sex):
        suite(arguments.data, arguments.work, arguments.model)


if __name__ == "__main__":
    main()
