"""Build the dictionaries and G2P models in lexicon/builtin.

    python data/build_dictionaries.py CMUDICT BRITFONE START [--files us.dict us.g2p gb.dict gb.g2p]

CMUDICT is cmudict-0.7b (Carnegie Mellon University, BSD-style licence), from https://github.com/Alexir/CMUdict.
BRITFONE is britfone.main.3.0.1.csv (Jose Llarena, MIT licence), from https://github.com/JoseLlarena/Britfone.
START is the G2P model that both networks start from. `lexalign g2p train train.dict.gz START` makes it from the
training words of CMUdict's standard split.

Each file is written when it is done, so `--files` can resume a run.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path

from threadpoolctl import threadpool_limits

import phonesets
from data.british.conventions import HAPPY
from data.british.transfer import Words, carry_across
from lexicon import builtin
from lexicon.builtin.store import SortedDictionary, split_stress, write_sorted
from lexicon.entries import Lexicon, Pronunciation, distinct
from lexicon.formats import read_lexicon
from lexicon.g2p import G2P, train_g2p
from lexicon.linking_r import without_linking_r

FILES = ("us.dict", "us.g2p", "gb.dict", "gb.g2p")
EPOCHS = 4
PRUNING = 0.8  # every process of an alignment run opens these models, so they are kept small
ORDINARY_WORD = re.compile("[a-z']+(-[a-z']+)*")


def read_cmudict(path: Path) -> Words:
    """BEEP's phones are ARPAbet's in lower case, with a symbol of its own for schwa."""

    def in_beep(said: Pronunciation) -> Pronunciation:
        labels = phonesets.spell(said.phones, said.stress, "arpabet")
        return split_stress(["ax0" if label == "AH0" else label.lower() for label in labels])

    words = read_lexicon(path, format="cmudict").words
    return {word: distinct(map(in_beep, variants)) for word, variants in words.items()}


def read_britfone(path: Path) -> Words:
    def in_beep(said: Pronunciation) -> Pronunciation:
        symbols = []
        for sound, stress in zip(said.phones, said.stress or [0] * len(said.phones), strict=True):
            (phone,) = [HAPPY] if sound == "i" else phonesets.convert([sound], (), "ipa", "beep")[0]
            symbols.append(phone + str(stress) * phonesets.load("ipa").describe(sound).syllabic)
        return split_stress(symbols)

    words = read_lexicon(path, format="britfone").words
    return {word: [in_beep(said) for said in variants] for word, variants in words.items()}


def read_own_entries(*names: str) -> Words:
    words = defaultdict(list)
    for name in names:
        for line in (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines():
            if not line.startswith("#"):
                word, *symbols = line.split()
                words[word].append(split_stress(symbols))
    return words


def train(accent: str, folder: Path, start: G2P) -> G2P:
    words = SortedDictionary(folder / f"{accent}.dict", accent)
    ordinary = {word: words[word] for word in words if ORDINARY_WORD.fullmatch(word)}
    if accent == "gb":
        ordinary = {word: without_linking_r(variants) for word, variants in ordinary.items()}
    return train_g2p(Lexicon(ordinary, builtin.PHONE_SET), pruning=PRUNING, epochs=EPOCHS, start=start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cmudict", type=Path)
    parser.add_argument("britfone", type=Path)
    parser.add_argument("start", type=Path)
    parser.add_argument("--out", type=Path, default=builtin.FOLDER)
    parser.add_argument("--files", nargs="+", choices=FILES, default=FILES)
    arguments = parser.parse_args()

    american = {**read_cmudict(arguments.cmudict), **read_own_entries("cmudict-corrections.dict")}
    backchannels = read_own_entries("backchannels.dict")
    for path in (arguments.out / name for name in FILES if name in arguments.files):
        if path.suffix == ".g2p":
            train(path.stem, arguments.out, G2P.load(arguments.start)).save(path)
        elif path.stem == "us":
            write_sorted({**american, **backchannels}, path)
        else:
            own = read_own_entries("british/entries.dict", "british/names.dict")
            with threadpool_limits(1):
                british = carry_across(american, read_britfone(arguments.britfone), own)
            write_sorted({**british, **backchannels}, path)


if __name__ == "__main__":
    main()
