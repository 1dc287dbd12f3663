"""Build the dictionaries and G2P models in lexicon/builtin.

    python data/build_dictionaries.py CMUDICT BRITFONE

CMUDICT is cmudict-0.7b (Carnegie Mellon University, BSD-style licence), from https://github.com/Alexir/CMUdict.
BRITFONE is britfone.main.3.0.1.csv (Jose Llarena, MIT licence), from https://github.com/JoseLlarena/Britfone.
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
from lexicon.builtin.store import split_stress, write_sorted
from lexicon.entries import Lexicon, Pronunciation, distinct
from lexicon.formats import read_lexicon
from lexicon.g2p import train_g2p
from lexicon.linking_r import without_linking_r

PRUNING = 0.6  # every process of an alignment run opens these models, so they are kept small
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


def read_own_entries() -> Words:
    words = defaultdict(list)
    for line in Path(__file__).with_name("british").joinpath("entries.dict").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            word, *symbols = line.split()
            words[word].append(split_stress(symbols))
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cmudict", type=Path)
    parser.add_argument("britfone", type=Path)
    parser.add_argument("--out", type=Path, default=builtin.FOLDER)
    arguments = parser.parse_args()

    american = read_cmudict(arguments.cmudict)
    with threadpool_limits(1):
        british = carry_across(american, {**read_britfone(arguments.britfone), **read_own_entries()})
    write_sorted(american, arguments.out / "us.dict")
    write_sorted(british, arguments.out / "gb.dict")
    unlinked = {word: without_linking_r(variants) for word, variants in sorted(british.items())}
    for accent, words in ("us", american), ("gb", unlinked):
        ordinary = {word: tuple(variants) for word, variants in words.items() if ORDINARY_WORD.fullmatch(word)}
        train_g2p(Lexicon(ordinary, builtin.PHONE_SET), pruning=PRUNING).save(arguments.out / f"{accent}.g2p")


if __name__ == "__main__":
    main()
