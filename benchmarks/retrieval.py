"""Retrieval on speech/test, from its transcripts and from spotted keywords.

A topic is a chapter of a book, and its utterances are the relevant recordings. Its query is the eight words that mark
it out most, of those in two or more of its utterances. The words of all queries are spotted together, as one list.
"""

import argparse
import subprocess
from collections import Counter, defaultdict
from math import log
from pathlib import Path

import numpy as np

from align.applications.retrieval.index import SPOTTING_THRESHOLD, Index, Said, Voice
from align.applications.spotting.spotter import THRESHOLD
from benchmarks.corpora import recordings, transcript, wav_corpus
from benchmarks.measuring import LEXALIGN, print_table


def topic(name: str) -> str:
    return name.rpartition("-")[0]


def queries(texts: dict[str, list[str]]) -> dict[str, list[str]]:
    counts = defaultdict[str, Counter[str]](Counter)
    for name, words in texts.items():
        counts[topic(name)].update({word for word in words if word.isalpha()})
    spread = Counter(word for own in counts.values() for word in own)
    ranked = {
        name: sorted((word for word in own if own[word] > 1), key=lambda w: (-own[w] * log(len(counts) / spread[w]), w))
        for name, own in counts.items()
    }
    return {name: words[:8] for name, words in ranked.items() if len(words) >= 8}


def mean_average_precision(index: Index, asked: dict[str, list[str]], relevant: Counter[str]) -> float:
    precisions = []
    for name, words in asked.items():
        right = np.array([topic(own.recording) == name for own in index.search(" ".join(words))], bool)
        precisions.append((right.cumsum() / np.arange(1, len(right) + 1))[right].sum() / relevant[name])
    return float(np.mean(precisions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with speech/")
    parser.add_argument("work", type=Path, help="a scratch folder; inputs already made there are reused")
    arguments = parser.parse_args()
    corpus = wav_corpus(arguments.data, arguments.work, "test")
    texts = {wav.stem: transcript(wav).lower().split() for wav in recordings(corpus)}
    asked, relevant = queries(texts), Counter(map(topic, texts))
    keywords, spotted = sorted({word for words in asked.values() for word in words}), arguments.work / "spotted.ctm"
    (listed := arguments.work / "query-words.txt").write_text("\n".join(keywords))
    command = [*LEXALIGN, "spot", str(corpus), "--keywords", str(listed), "--threshold", str(SPOTTING_THRESHOLD)]
    hits = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines(keepends=True)
    indexes = {"transcripts": Index(Voice(name, "", [Said(word, 0, 0) for word in texts[name]]) for name in texts)}
    for threshold in (SPOTTING_THRESHOLD, THRESHOLD):
        spotted.write_text("".join(hit for hit in hits if float(hit.split()[5]) >= threshold))
        indexes[f"spotted at {threshold}"] = Index.read(spotted)
    speakers = {own.name.removeprefix("ls") for own in sorted(corpus.iterdir())[1::2]}
    unused = {name: words for name, words in asked.items() if name.partition("-")[0] in speakers}
    rows = []
    for title, own in (("all", asked), ("of speakers not used to choose the threshold", unused)):
        found = {name: mean_average_precision(index, own, relevant) for name, index in indexes.items()}
        shares = {name: f"{value:.3f} ({100 * value / found['transcripts']:.0f}%)" for name, value in found.items()}
        rows.append({"queries": f"{title}: {len(own)}"} | shares)
    print_table(f"Mean average precision, with {len(keywords)} keywords", rows)


if __name__ == "__main__":
    main()
