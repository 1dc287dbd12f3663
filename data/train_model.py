"""Train the built-in English model.

    uv run python data/train_model.py AMERICAN BRITISH align/acoustics/english.model

Both corpora are laid out as SPEAKER/NAME.AUDIO beside NAME.lab.

AMERICAN  11 h of 134 readers from LibriSpeech (https://www.openslr.org/12, CC BY 4.0). Each reader gets the dictionary
          that fits, since a few of them are not American.
BRITISH   15 min of 35 speakers from VCTK 0.80 (https://datashare.ed.ac.uk/handle/10283/2651, ODC-By 1.0) and Common
          Voice (https://commonvoice.mozilla.org, CC0). Most say too little to judge, so all get the British dictionary.

This is `lexalign train --network`. It takes about half an hour on two cores, and carries on if it is interrupted.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from align import align_corpus
from align.training import Stage, train_model

HELD_OUT = {"p232", "p257"}  # VCTK speakers on whom the choice of accent is tested
ROUGH = [Stage(8, 1, "viterbi", seconds=600), *(Stage(3, size, "viterbi", seconds=450 * size) for size in (2, 4, 8))]
EPOCHS = 8


def speakers(corpus: Path) -> list[Path]:
    return sorted(folder for folder in corpus.iterdir() if folder.is_dir() and folder.name not in HELD_OUT)


def fitting_accents(readers: Sequence[Path], british: Sequence[Path], chosen: Path) -> list[str]:
    """By a rough model that takes every reader for an American, so that the recipe needs no earlier model."""
    if not chosen.exists():
        with tempfile.TemporaryDirectory() as scratch:
            rough, some = Path(scratch, "rough.model"), readers[::4]
            train_model([*some, *british], rough, accent=["us"] * len(some) + ["gb"] * len(british), stages=ROUGH)
            found = align_corpus(readers[0].parent, Path(scratch, "aligned"), model=rough).accents
        chosen.write_text("".join(f"{found[reader.name]}\n" for reader in readers))
    return chosen.read_text().split()


def main(american: Path, british: Path, model: Path) -> None:
    readers, britons, chosen = speakers(american), speakers(british), model.with_suffix(".accents")
    accents = fitting_accents(readers, britons, chosen)
    print(f"{accents.count('gb')} of {len(readers)} readers fit the British dictionary better")
    train_model([*readers, *britons], model, accent=accents + ["gb"] * len(britons), network_epochs=EPOCHS, log=print)
    chosen.unlink()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    main(*map(Path, sys.argv[1:]))
