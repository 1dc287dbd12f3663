"""Collecting a corpus: the diphones of chosen sentences, and how well takes are judged."""

import lzma
import random
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import soundfile

from align import Aligner
from align.applications.collection import prompts
from align.applications.collection.takes import judge
from benchmarks.corpora import argument_parser, transcript
from benchmarks.measuring import print_table
from lexicon.pronouncer import Pronouncer


def coverage(data: Path, work: Path) -> None:
    novels, rows = lzma.decompress((data / "text" / "novels.txt.xz").read_bytes()).decode(), []
    for title, text in {"all the novels": novels, "their first 500,000 characters": novels[:500_000]}.items():
        start = time.process_time()
        usable = prompts.usable_sentences(text, Pronouncer("gb"), prompts.SHORTEST, prompts.LONGEST)
        chosen = [usable[sentence] for sentence in prompts.most_varied(usable, 100)]
        seconds, by_length, dice = time.process_time() - start, defaultdict(list), random.Random(0)
        for phones in usable.values():
            by_length[len(phones)].append(phones)
        lengths = Counter(map(len, chosen)).items()
        draws = ([own for length, count in lengths for own in dice.sample(by_length[length], count)] for _ in range(20))
        ours, theirs = prompts.diphones(chosen), mean(map(prompts.diphones, draws))
        counts = {"usable": len(usable), "diphones": prompts.diphones(usable.values()), "chosen": ours}
        rows.append({"text": title, **counts, "random": round(theirs), "ratio": f"{ours / theirs:.2f}"})
        rows[-1]["CPU seconds"] = f"{seconds:.1f}"
    print_table("Diphones in 100 sentences, beside random ones with the same numbers of phones", rows)


def takes(data: Path, work: Path) -> None:
    aligner, rows, dice = Aligner(), [], random.Random(0)
    for part in ("test", "british", "accents"):
        paths = [
            own for own in sorted((data / "speech" / part).rglob("*.opus")) if 5 <= len(transcript(own).split()) <= 15
        ]
        paths, refused = dice.sample(paths, 60), Counter[str]()
        texts = [transcript(path).split() for path in paths]
        long_words = [word for words in texts for word in words if len(word) > 3]
        for path, words, other in zip(paths, texts, [*texts[1:], texts[0]], strict=True):
            samples, rate = soundfile.read(path, dtype="int16")
            at = dice.choice([at for at, word in enumerate(words) if len(word) > 3] or [0])
            cases = {
                "read rightly": words,
                "a word left out": [*words[:at], dice.choice(long_words), *words[at:]],
                "a word added": words[:at] + words[at + 1 :],
                "a word changed": [*words[:at], dice.choice(long_words), *words[at + 1 :]],
                "another sentence": other,
            }
            refused.update(
                {case: bool(judge(aligner, samples // 2, rate, " ".join(own)).fault) for case, own in cases.items()}
            )
        rows.append({"speech": part} | {case: f"{100 * count / len(paths):.0f}" for case, count in refused.items()})
    print_table("Takes that are asked for again, in percent of 60", rows)


def main() -> None:
    suites = {"coverage": coverage, "takes": takes}
    arguments = argument_parser(__doc__, suites).parse_args()
    for name in arguments.suites:
        suites[name](arguments.data, arguments.work)


if __name__ == "__main__":
    main()
