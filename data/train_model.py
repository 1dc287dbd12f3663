"""Train the built-in English model.

    uv run python -m data.train_model SPEECH WORK [--first MODEL]

SPEECH has five corpora, each laid out as SPEAKER/NAME.AUDIO beside NAME.lab.

train     11 h of 134 readers from LibriSpeech (https://www.openslr.org/12, CC BY 4.0)
british   15 min of 35 speakers from VCTK 0.80 (https://datashare.ed.ac.uk/handle/10283/2651, ODC-By 1.0) and Common
          Voice (https://commonvoice.mozilla.org, CC0)
accents   96 min of 272 speakers from many countries, on their own microphones, from Common Voice
learners  56 min of 125 Mandarin speakers, mostly children, from speechocean762 (https://www.openslr.org/101)
an4       48 min of letters and numbers by 84 speakers (http://www.speech.cs.cmu.edu/databases/an4/, BSD-style)

A first model is trained on the first two from a flat start. Its Gaussians and its network together label all five, and
the final network learns those labels from augmented audio. The model that ships had lexalign 0.2.0's built-in model,
which was made in that way, as its first.

It takes about 45 minutes of one core, beside the first model. Finished steps are kept in WORK, so a rerun carries on.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from align import align_corpus, find_recordings
from align.acoustics import BUILT_IN
from align.acoustics.model import Model
from align.acoustics.model_file import load_model, save_model
from align.audio.clip import Clip
from align.forced.boundaries import USUAL_OFFSETS
from align.jobs.workers import workers
from align.training import Stage, train_model
from align.training.network.recipe import new_network
from align.training.network.targets import Shard, Teacher, divided, label_shard
from align.training.network.trainer import Schedule
from align.training.store import remembered
from data.rooms import simulated_rooms


class Part(NamedTuple):
    repeats: int  # in an epoch
    accent: str  # empty where each speaker gets the one that fits
    gaussian_share: float  # less where they have heard nobody like the speakers
    leniency: float


PARTS = {
    "train": Part(1, "", 0.5, 1),
    "british": Part(4, "gb", 0.5, 1),  # most say too little to judge
    "accents": Part(2, "", 0.35, 2),
    "learners": Part(3, "", 0.35, 3),
    "an4": Part(2, "us", 0.5, 1),
}
HELD_OUT = {"p232", "p257"}  # VCTK speakers on whom the choice of accent is tested
ROUGH = [Stage(8, 1, "viterbi", seconds=600), *(Stage(3, size, "viterbi", seconds=450 * size) for size in (2, 4, 8))]
FIRST_EPOCHS, SCHEDULE, ROOMS = 8, Schedule(epochs=14), 600

# Milliseconds beyond the usual offsets: median errors on the TIMIT sample's speakers of dialect regions 1 to 4.
LATER: dict[str, dict[str, float]] = {
    "vowel": {"vowel": 4, "glide": 2, "fricative": -2.5, "stop": 1.5, "pause": 6},
    "glide": {"vowel": 3, "glide": 3.5, "fricative": -1.5, "pause": 3},
    "nasal": {"nasal": -5.5, "fricative": -2.5, "pause": -5.5},
    "fricative": {"glide": 1.5, "nasal": 3, "fricative": -2, "stop": 1, "pause": 3},
    "stop": {"glide": 1.5, "fricative": -2, "pause": -5},
    "pause": {"stop": 4},
}


def offsets(later: dict[str, dict[str, float]]) -> dict[str, float]:
    pairs = {f"{left} {right}": value / 1000 for left, row in later.items() for right, value in row.items()}
    return USUAL_OFFSETS | {pair: round(USUAL_OFFSETS.get(pair, 0) + value, 4) for pair, value in pairs.items()}


def speakers(corpus: Path) -> list[Path]:
    return sorted(folder for folder in corpus.iterdir() if folder.is_dir() and folder.name not in HELD_OUT)


def clips_of(corpus: Path) -> list[Clip]:
    found = (own for own in find_recordings(corpus) if not own.problem)
    return [Clip.of(own.audio, utterance) for own in found for utterance in own.utterances]


def fitting_accents(corpus: Path, model: Path, work: Path) -> dict[str, str]:
    out = work / f"{model.stem}-{corpus.name}"
    accents: dict[str, str] = remembered(
        out.with_suffix(".json"), lambda: align_corpus(corpus, out, model=model).accents
    )
    return accents


def first_model(speech: Path, work: Path) -> Path:
    """A few readers are not American. A rough model that takes all for Americans finds them."""
    readers, britons = speakers(speech / "train"), speakers(speech / "british")
    rough, first, some = work / "rough.model", work / "first.model", readers[::4]
    if not rough.exists():
        train_model([*some, *britons], rough, accent=["us"] * len(some) + ["gb"] * len(britons), stages=ROUGH)
    if not first.exists():
        found = fitting_accents(speech / "train", rough, work)
        accents = [found[reader.name] for reader in readers] + ["gb"] * len(britons)
        train_model([*readers, *britons], first, accent=accents, network_epochs=FIRST_EPOCHS, log=print)
    return first


def shards_of(corpus: Path, part: Part, first: Path, work: Path) -> list[Shard]:
    accents, clips = {} if part.accent else fitting_accents(corpus, first, work), defaultdict[str, list[Clip]](list)
    for speaker in speakers(corpus):
        clips[part.accent or accents.get(speaker.name, "us")] += clips_of(speaker)
    teacher = Teacher(replace(load_model(first), leniency=part.leniency), gaussian_share=part.gaussian_share)
    return [
        shard
        for accent, own in clips.items()
        for shard in divided(teacher._replace(accent=accent), own, work / f"{corpus.name}-{accent}")
    ]


def english_model(speech: Path, work: Path, first: Path) -> Model:
    shards = {name: shards_of(speech / name, part, first, work) for name, part in PARTS.items()}
    every = [shard for own in shards.values() for shard in own]
    with workers(len(every)) as pool:
        list(pool.map(label_shard, every))
    paths = [shard.path for name, own in shards.items() for shard in own * PARTS[name].repeats]
    model = load_model(first)
    rooms = simulated_rooms(ROOMS, model.features.rate)
    network = new_network(model, paths, SCHEDULE, work / "checkpoint.npz", print, rooms)
    return replace(model, network=network, offsets=offsets(LATER))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--first", type=Path, help="a first model that is already trained")
    parser.add_argument("--out", type=Path, default=BUILT_IN)
    given = parser.parse_args()
    save_model(english_model(given.speech, given.work, given.first or first_model(given.speech, given.work)), given.out)


if __name__ == "__main__":
    main()
