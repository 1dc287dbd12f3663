"""Keyword spotting on speech/test: hits, false alarms, and processor time beside that of aligning.

The keywords are the 35 commonest words of seven or more letters. `--fit` prints the weights of the score instead. It
uses other words, of all lengths, and only every second speaker.
"""

import argparse
import resource
import subprocess
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy.optimize

from align.applications.decoding.corpus import Findings, decode_corpus
from align.applications.spotting.merit import judge, read_references, score_hits
from align.applications.spotting.spotter import Spotter, evidence
from benchmarks.corpora import recordings, transcript, wav_corpus
from benchmarks.measuring import LEXALIGN, print_table


def commonest(corpus: Path, shortest: int, longest: int = 99) -> list[str]:
    counts = Counter(word for wav in recordings(corpus) for word in transcript(wav).lower().split())
    words = [word for word in counts if shortest <= len(word) <= longest and word.isalpha()]
    return sorted(words, key=lambda word: (-counts[word], word))


def half(findings: Findings, which: int) -> Findings:
    speakers = sorted({name.partition("/")[0] for name in findings.found})[which::2]
    names = [name for name in findings.found if name.partition("/")[0] in speakers]
    return Findings({name: findings.found[name] for name in names}, {n: findings.durations[n] for n in names}, {})


def accuracy(corpus: Path, model: Path | None) -> None:
    references, rows = read_references(corpus), []
    for title, keywords in (("7+ letters", commonest(corpus, 7)[:35]), ("4 to 6", commonest(corpus, 4, 6)[100:135])):
        spotter = Spotter(keywords, model)
        findings = spotter.spot_corpus(corpus, threshold=0)
        for speakers, part in (("all", findings), ("used to fit", half(findings, 0)), ("unused", half(findings, 1))):
            merit, _ = score_hits(part, references, spotter.keyword_of)
            rows.append(
                {"keywords": title, "speakers": speakers} | {k: round(v, 1) for k, v in merit._asdict().items()}
            )
    print_table("At the default threshold", rows)


def time_taken(corpus: Path, model: Path | None) -> None:
    def seconds(arguments: Sequence[object]) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [*LEXALIGN, *arguments, "--jobs", 1, *(["--model", model] if model else [])]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    with TemporaryDirectory() as scratch:
        (keywords := Path(scratch, "keywords.txt")).write_text("\n".join(commonest(corpus, 7)[:35]))
        aligning, spotting = seconds(["align", corpus, scratch]), seconds(["spot", corpus, "--keywords", keywords])
    row = {"align": f"{aligning:.1f} s", "spot": f"{spotting:.1f} s", "ratio": f"{spotting / aligning:.2f}"}
    print_table("Processor time", [row])


def fit(corpus: Path, model: Path | None) -> None:
    references, rows, truth = read_references(corpus), [], []
    long, short = commonest(corpus, 7), commonest(corpus, 4, 6)
    for keywords in (long[35:135], long[135:235], short[135:235]):
        spotter = Spotter(keywords, model)
        spans = half(decode_corpus(spotter.decoder, lambda spans, _: spans, corpus), 0)
        hits = {name: spotter.hits(own, 0) for name, own in spans.found.items()}
        verdicts, _ = judge(Findings(hits, spans.durations, {}), references, spotter.keyword_of)
        rows += [evidence(span) for own in spans.found.values() for span in own]
        truth += [verdicts[name, hit] for name, own in hits.items() for hit in own]
    signed = np.array(rows) * np.where(truth, -1, 1)[:, None]
    best = scipy.optimize.minimize(lambda weights: np.logaddexp(0, signed @ weights).sum(), np.zeros(signed.shape[1]))
    print(f"{sum(truth)} true of {len(truth)} candidates:", tuple(best.x.round(2).tolist()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with speech/")
    parser.add_argument("work", type=Path, help="a scratch folder; inputs already made there are reused")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    for suite in (fit,) if arguments.fit else (accuracy, time_taken):
        suite(wav_corpus(arguments.data, arguments.work, "test"), arguments.model)


if __name__ == "__main__":
    main()
