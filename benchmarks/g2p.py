"""G2P, the built-in British dictionary, and the search for errors.

    uv run python -m benchmarks.g2p DATA WORK [--suites split speed british check] [--phonetisaurus COMMAND]

split    train on lexicon/g2p-split/train.dict.gz and guess the test words, as whole processes;
         with --phonetisaurus (the command of the PyPI package), do the same with that
speed    the built-in models, on one word and on the split's test words, as whole processes
british  agreement with the BEEP extract and with CUVOALD, on the words that CMUdict also has, and with MRC's stress
check    how many of 200 slips planted in CMUdict are among its 2,000 likeliest errors
"""

import argparse
import gzip
import random
import resource
import subprocess
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measuring import LEXALIGN, print_machine, print_table
from lexicon import builtin
from lexicon.entries import Pronunciation
from lexicon.formats import read_lexicon
from lexicon.suspects import check_lexicon

SUITES = ["split", "speed", "british", "check"]
SLIPS = ["any other phone", "another vowel or consonant", "dropped", "added"]


def timed(command: Sequence[object], text: str = "") -> tuple[str, float, float]:
    """A command's output, and its wall-clock and CPU seconds."""
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(list(map(str, command)), input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return done.stdout, time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def entries(text: str) -> dict[str, list[list[str]]]:
    words = defaultdict(list)
    for word, *phones in filter(None, map(str.split, text.splitlines())):
        words[word].append(phones)
    return words


def split(data: Path, work: Path, phonetisaurus: str | None) -> None:
    folder, train = data / "lexicon" / "g2p-split", work / "train.dict"
    work.mkdir(parents=True, exist_ok=True)
    train.write_bytes(gzip.decompress((folder / "train.dict.gz").read_bytes()))
    truth = entries(gzip.decompress((folder / "test.dict.gz").read_bytes()).decode())
    ours, theirs = work / "split.g2p", work / "split.fst"
    tools = [("lexalign", ours, [*LEXALIGN, "g2p", "train", train, ours], [*LEXALIGN, "g2p", "apply", ours])]
    if phonetisaurus:
        commands = [phonetisaurus, "train", "--model", theirs, train], [phonetisaurus, "predict", "--model", theirs]
        tools.append(("Phonetisaurus", theirs, [*commands[0]], [*commands[1]]))
    rows = []
    for name, model, training, guessing in tools:
        _, train_wall, train_cpu = timed(training)
        output, wall, cpu = timed(guessing, "\n".join(truth) + "\n")
        guesses = entries(output)
        wrong = sum(word not in guesses or guesses[word][0] not in truth[word] for word in truth)
        rows.append(
            {
                "tool": name,
                "word errors": f"{wrong / len(truth):.2%}",
                "training": f"{train_wall:.0f} s ({train_cpu:.0f} s of CPU)",
                "words a second": f"{len(truth) / wall:,.0f} ({len(truth) / cpu:,.0f} by CPU time)",
                "model": f"{model.stat().st_size / 1e6:.1f} MB",
            }
        )
    print_table(f"G2P on the {len(truth):,} test words", rows)


def british(data: Path) -> None:
    ours, american = builtin.load("gb").words, builtin.load("us").words
    rows = []
    for name, path, phones in (
        ("BEEP extract", "beep/beep-extract.dict", "beep"),
        ("CUVOALD", "cuvoald/cuv2-ota.tsv.gz", "ota"),
    ):
        theirs = read_lexicon(data / "lexicon" / path, phones=phones, target="beep", skip_corrupt=True).words
        shared = [word for word in theirs if word in american]
        matches = [[v.phones in [t.phones for t in theirs[word]] for v in ours[word]] for word in shared]
        rows.append(
            {
                "against": name,
                "words": f"{len(shared):,}",
                "any variant matches": f"{sum(map(any, matches)) / len(shared):.1%}",
                "the first matches": f"{sum(match[0] for match in matches) / len(shared):.1%}",
                "variants a word": f"{sum(map(len, matches)) / len(shared):.2f}",
            }
        )
    variants = sum(map(len, ours.values())) / len(ours)
    print_table(f"The British dictionary: {len(ours):,} words, {variants:.2f} variants a word", rows)


def stress(data: Path) -> None:
    def levels(said: Pronunciation) -> list[int]:
        return [level for level in said.stress if level is not None]

    ours = builtin.load("gb").words
    theirs = read_lexicon(data / "lexicon/mrc/mrc2.dct.bz2", skip_corrupt=True).words
    rows = []
    for shortest in 2, 3:
        either, first = [], []
        for word in (word for word in theirs if word in ours):
            if patterns := [own for own in map(levels, theirs[word]) if 1 in own and len(own) >= shortest]:
                main = [*levels(ours[word][0]), 1].index(1)
                either.append(any(pattern[main : main + 1] == [1] for pattern in patterns))
                first.append(any(pattern.index(1) == main for pattern in patterns))
        rows.append(
            {
                "syllables": f"{shortest} or more",
                "words": f"{len(either):,}",
                "the same main stress": f"{sum(either) / len(either):.2%}",
                "if only the first of MRC's two counts": f"{sum(first) / len(first):.2%}",
            }
        )
    print_table("The first variant's stress against MRC's", rows)


def speed(data: Path) -> None:
    words = entries(gzip.decompress((data / "lexicon/g2p-split/test.dict.gz").read_bytes()).decode())
    rows = []
    for accent in builtin.ACCENTS:
        one = min(timed([*LEXALIGN, "g2p", "apply", accent, "zorbing"])[1:] for _ in range(3))
        _, wall, cpu = timed([*LEXALIGN, "g2p", "apply", accent], "\n".join(words))
        rows.append(
            {
                "model": accent,
                "one word": f"{one[0]:.2f} s ({one[1]:.2f} s of CPU)",
                "words a second": f"{len(words) / wall:,.0f} ({len(words) / cpu:,.0f} by CPU time)",
            }
        )
    print_table("The built-in models", rows)


def check(data: Path) -> None:
    lexicon, rng = read_lexicon(data / "lexicon/cmudict/cmudict-0.7b.gz"), random.Random(0)
    words = dict(lexicon.words)
    vowel = {p: s is not None for (said, *_) in words.values() for p, s in zip(said.phones, said.stress, strict=True)}
    ordinary = [word for word in words if word.isalpha() and len(words[word][0].phones) > 2]
    planted = dict(zip(rng.sample(ordinary, 200), SLIPS * 50, strict=True))
    for word, slip in planted.items():
        said = list(zip(words[word][0].phones, words[word][0].stress, strict=True))
        old, level = said[at := rng.randrange(len(said))]
        new = rng.choice([p for p in vowel if p != old and (slip != SLIPS[1] or vowel[p] == vowel[old])])
        level = (level or 0) * (slip != "added") if vowel[new] else None
        said[at : at + (slip != "added")] = [] if slip == "dropped" else [(new, level)]
        phones, levels = zip(*said, strict=True)
        words[word] = (Pronunciation(phones, levels), *words[word][1:])
    start = time.process_time()
    suspects = check_lexicon(lexicon._replace(words=words))[:2000]
    found = [planted.get(word) for word, said, *_ in suspects if said == words[word][0]]
    row = {slip: f"{found.count(slip)} of 50" for slip in SLIPS} | {"CPU": f"{time.process_time() - start:.0f} s"}
    print_table(f"Planted slips: {len(found) - found.count(None)} of 200 found", [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--phonetisaurus", metavar="COMMAND")
    arguments = parser.parse_args()
    print_machine()
    if "split" in arguments.suites:
        split(arguments.data, arguments.work, arguments.phonetisaurus)
    if "british" in arguments.suites:
        british(arguments.data)
        stress(arguments.data)
    if "speed" in arguments.suites:
        speed(arguments.data)
    if "check" in arguments.suites:
        check(arguments.data)


if __name__ == "__main__":
    main()
