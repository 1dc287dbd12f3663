"""Time loading and merging dictionaries, and measure how well a rebuilt BEEP agrees with the real one.

python benchmarks/dictionaries.py ../shared/lexicon
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from lexicon import Lexicon, build_lexicon, derive, diff_lexicons, read_lexicon, write_lexicon

RECIPE = Path(__file__).parent.parent / "data" / "beep" / "recipe.toml"
CMUDICT = "cmudict/cmudict-0.7b.gz"


@contextmanager
def timed(name: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"{name}\t{time.perf_counter() - wall:.2f} s\t{sum(os.times()[:4]) - cpu:.2f} s of CPU", flush=True)


def time_merge(data: Path, scratch: Path) -> None:
    for merge in ("fill", "add"):
        text = f'{RECIPE.read_text()}\n[[source]]\npath = "{CMUDICT}"\nmerge = "fill"\n'.replace('"fill"', f'"{merge}"')
        (scratch / "recipe.toml").write_text(text)
        command = ["lexicon", "build", scratch / "recipe.toml", scratch / "merged.dict", "--data", data]
        with timed(f"lexicon build of CUVOALD, MRC and CMUdict ({merge}), with its reports"):
            subprocess.run([sys.executable, "-m", "align", *map(str, command)], check=True, capture_output=True)


def time_load(data: Path, scratch: Path, size: int = 500_000) -> None:
    words = read_lexicon(data / CMUDICT).words
    entries = [(key, " ".join(words[key][0].phones)) for key in words if key.isalpha()]
    rows = (f"{key}{i}\t{phones}\n" for i, (key, phones) in zip(range(size), cycle(entries)))
    (scratch / "large.dict").write_text("".join(rows))
    with timed(f"read_lexicon of {size:,} words, mapped to beep"):
        lexicon = read_lexicon(scratch / "large.dict", target="beep")
    assert len(lexicon.words) == size


def time_growth(scratch: Path) -> None:
    """Ten times the entries should take about ten times as long, in each parser."""
    words = read_lexicon("gb").words
    keys = list(words)
    for format, phones in (("tsv", "arpabet"), ("csv", "ipa"), ("htk", "beep"), ("festival", "beep"), ("pls", "ipa")):
        seconds = []
        for step in (20, 2):
            path = scratch / f"{step}.{format}"
            write_lexicon(Lexicon({key: words[key] for key in keys[::step]}, "beep"), path, format, phones=phones)
            start = time.process_time()
            dict(read_lexicon(path, target="beep").words)
            seconds.append(time.process_time() - start)
        print(f"{format}, {len(keys) // 2:,} words\t{seconds[1]:.2f} s\t{seconds[1] / seconds[0]:.1f} times a tenth")


def measure_accuracy(data: Path) -> None:
    beep = read_lexicon(data / "beep/beep-extract.dict")
    print("CUVOALD + MRC against BEEP:", diff_lexicons(build_lexicon(RECIPE, data).lexicon, beep).summary)
    for name in ("cuvoald/cuv2-ota.tsv.gz", CMUDICT):
        words = dict(read_lexicon(data / name, target="beep").words)
        results: dict[str, list[bool]] = {"suffixes": [], "spellings": [], "compounds": []}
        for key in list(words)[::5]:
            listed = words.pop(key)
            if variants := derive(key, words.get, "beep"):
                how = variants[0].source
                suffixed = how.rpartition(" + ")[2] in ("s", "'s", "'", "'ll", "ed", "ing", "er", "est", "ly")
                kind = "suffixes" if suffixed else "compounds" if " + " in how else "spellings"
                results[kind].append(variants[0].phones in [variant.phones for variant in listed])
            words[key] = listed
        for kind, right in results.items():
            print(f"{name}: derived {kind}\t{len(right)} words\t{sum(right) / len(right):.1%} right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cuvoald/, mrc/, cmudict/ and beep/")
    parser.add_argument("--only", choices=["speed", "accuracy"])
    arguments = parser.parse_args()
    if arguments.only != "accuracy":
        with tempfile.TemporaryDirectory() as scratch:
            time_merge(arguments.data, Path(scratch))
            time_load(arguments.data, Path(scratch))
            time_growth(Path(scratch))
    if arguments.only != "speed":
        measure_accuracy(arguments.data)


if __name__ == "__main__":
    main()
