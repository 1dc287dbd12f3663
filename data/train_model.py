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
from collections import Counter
from pathlib import Path

from align.training import train_model

HELD_OUT = {"p232", "p257"}  # VCTK speakers on whom the choice of accent is tested
EPOCHS = 8


def main(american: Path, british: Path, model: Path) -> None:
    speakers = sorted(folder for folder in british.iterdir() if folder.is_dir() and folder.name not in HELD_OUT)
    accents = ["auto", *["gb"] * len(speakers)]
    result = train_model([american, *speakers], model, accent=accents, network_epochs=EPOCHS, log=print)
    chosen = {example.utterance.speaker: example.accent for example in result.examples}
    print("speakers by accent:", dict(Counter(chosen.values())))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    main(*map(Path, sys.argv[1:]))
