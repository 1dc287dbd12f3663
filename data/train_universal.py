"""Train the built-in universal model, which scores any IPA phone.

    uv run python -m data.train_universal SPEECH WORK

SPEECH has two corpora, with NAME.AUDIO beside NAME.lab.

languages  100 clips in each of 37 languages, as CODE/SPEAKER/NAME, from Common Voice 6.1
           (https://commonvoice.mozilla.org, CC0)
train      LibriSpeech (https://www.openslr.org/12, CC BY 4.0), as SPEAKER/NAME, of which an hour is used

Pronunciations are eSpeak NG's. The built-in English model is the start: its states' weights are shared out among their
phones' attributes, which gives a first model of every phone. That labels the speech, a better one is trained on the
labels, and it labels the speech again. Five languages are left out until a short last stage, so that
WORK/held-out.model shows how the model does on languages that it has never heard.

It takes about 20 minutes of one core. Finished steps are kept in WORK, so a rerun carries on.
"""

import argparse
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import phonesets
from align.acoustics import UNIVERSAL
from align.acoustics.gaussians import Gaussians, terms
from align.acoustics.model import Model
from align.acoustics.model_file import load_model, save_model
from align.acoustics.universal import STATES, attributes, codes, with_phones
from align.arrays import Floats
from align.audio.clip import Clip
from align.features.cepstra import cepstra
from align.features.filterbank import filterbank
from align.forced.boundaries import USUAL_OFFSETS
from align.training.estimation import fitted_to_frames
from align.training.network.examples import read_shard
from align.training.network.recipe import augmentation
from align.training.network.targets import Teacher, divided, label_shard
from align.training.network.trainer import Schedule, fit
from align.training.ties import rebuilt
from data.rooms import simulated_rooms
from data.train_model import ROOMS, clips_of, offsets
from lexicon import espeak
from lexicon.entries import Lexicon
from lexicon.text.tokens import Kind, Tokeniser
from phonesets.pauses import SILENCE

HELD_OUT = ("cs", "fi", "hi", "pt", "tr")
ENGLISH, ENGLISH_CLIPS = "en-us", 450
FEWEST = 40  # occurrences of a phone, for it to be taught
FIRST, SECOND, LAST = Schedule(3, 2e-3), Schedule(8, 2e-3), Schedule(2, 7e-4)
COMPONENTS = 4
LENIENCY = 2.0  # while labelling: a pronunciation by rule is often a little wrong
RIDGE = 0.05
# Field linguists keep the fading end of a word in its last phone, where TIMIT's labellers cut it off.
WHILE_LABELLING = USUAL_OFFSETS | {f"{name} pause": 0.005 for name in ("vowel", "glide", "nasal", "fricative")}

# Milliseconds beyond the usual offsets: median errors on single words of 24 other languages, from VoxAngeles.
LATER: dict[str, dict[str, float]] = {
    "vowel": {"vowel": 4.5, "glide": 3, "fricative": -4, "stop": -3.5, "pause": 32},
    "glide": {"vowel": 9, "pause": 30},
    "nasal": {"vowel": 2.5, "stop": 16, "pause": 20},
    "fricative": {"vowel": 1.5, "pause": 19},
    "stop": {"vowel": 7, "glide": 4.5},
    "pause": {"vowel": -4.5, "glide": -13, "nasal": -10, "fricative": -12, "stop": -4.5},
}


class Language(NamedTuple):
    clips: list[Clip]
    lexicon: Lexicon
    counts: Counter[str]  # of its phones


def read_language(code: str, clips: list[Clip]) -> Language:
    tokenise = Tokeniser((), english=False, language=code)
    tokens = (token for clip in clips for token in tokenise(clip.text))
    words = [key for token in tokens if token.kind is Kind.WORD for key in token.readings[0]]
    said = {word: variants for word, variants in espeak.pronounce(words, code).items() if variants}
    counts = Counter(phone for word in words if word in said for phone in said[word][0].phones)
    return Language(clips, Lexicon(said, "ipa"), counts)


def with_attributes(model: Model, names: Sequence[str], weights: Floats, phones: Collection[str]) -> Model:
    """The universal model that has heard these phones. `weights` is [unit and then bias, attribute]."""
    by_name = dict(zip(names, weights.T, strict=True))
    heard = with_phones(replace(model, attributes=by_name), phones)
    assert heard.network
    return replace(heard, network=heard.network.scoring(range(heard.columns)), attributes=by_name)


def from_english(english: Model, phones: Collection[str]) -> Model:
    """With the smallest weights for the attributes that give the English states' scores."""
    assert english.phone_set
    sound = phonesets.load(english.phone_set).sound
    model = rebuilt(english, {sound(phone) or phone: phone for phone in english.hmms})
    assert model.network
    names = sorted({name for phone in (*model.hmms, *phones) for state in attributes(phone) for name in state})
    known, output = codes(list(model.hmms), names), model.network.weights
    scores = np.vstack([output["last"], output["last_bias"]])
    # Only differences between states matter, and an unheard phone should start out as an average one.
    scores -= scores.mean(axis=1, keepdims=True)
    weights = scores @ np.linalg.solve(known.T @ known + RIDGE * np.eye(model.columns, dtype=np.float32), known.T)
    return with_attributes(replace(model, phone_set="ipa", reductions={}), names, weights, phones)


def labelled(model: Model, languages: Mapping[str, Language], folder: Path) -> list[Path]:
    teacher, shards = (
        Teacher(replace(model, attributes={}, leniency=LENIENCY, offsets=WHILE_LABELLING), gaussian_share=0.35),
        [],
    )
    for code, language in languages.items():
        shards += divided(teacher._replace(lexicons=[language.lexicon], language=code), language.clips, folder / code)
    for shard in shards:
        label_shard(shard)
    return [shard.path for shard in shards]


def with_gaussians(model: Model, shards: Sequence[Path]) -> Model:
    features, found, columns = model.features, [], []
    for example in (own for path in shards for own in read_shard(path)):
        found.append(cepstra(filterbank(example.samples, features), features))
        columns.append(example.at((np.arange(len(found[-1])) + 0.5) * features.hop))
    fitted = fitted_to_frames(model, terms(np.concatenate(found)), np.concatenate(columns), COMPONENTS)
    shared = [0] * STATES + list(range(STATES, model.columns))  # the first state has all of silence
    gaussians = Gaussians(*(values[shared] for values in fitted.gaussians))
    return replace(fitted, gaussians=gaussians, hmms=fitted.hmms | {SILENCE: model.hmms[SILENCE]})


def trained(model: Model, shards: Sequence[Path], schedule: Schedule, rooms: Sequence[Floats], name: Path) -> Model:
    assert model.network
    names, output = list(model.attributes), np.column_stack(list(model.attributes.values()))
    network = model.network._replace(weights=model.network.weights | {"last": output[:-1], "last_bias": output[-1]})
    epoch, shared = partial(augmentation(model, rooms).epoch, shards), codes(list(model.hmms), names)
    network = fit(network, epoch, schedule, codes=shared, checkpoint=name.with_suffix(".npz"), log=print)
    output = np.vstack([network.weights["last"], network.weights["last_bias"]])
    model = with_attributes(replace(model, network=network), names, output, model.hmms)
    save_model(model, name.with_suffix(".model"))
    return model


def universal_model(speech: Path, work: Path, english: Model) -> Model:
    corpora = {folder.name: clips_of(folder) for folder in sorted((speech / "languages").iterdir())}
    readers = clips_of(speech / "train")
    corpora[ENGLISH] = readers[:: max(1, len(readers) // ENGLISH_CLIPS)]
    every = {code: read_language(code, clips) for code, clips in corpora.items()}
    kept = {code: own for code, own in every.items() if code not in HELD_OUT}
    counts = sum((own.counts for own in kept.values()), Counter[str]())
    model = from_english(english, [phone for phone, count in counts.items() if count >= FEWEST])
    rooms = simulated_rooms(ROOMS, model.features.rate)
    for name, schedule in (("first", FIRST), ("held-out", SECOND)):
        shards = labelled(model, kept, work / name)
        model = trained(with_gaussians(model, shards), shards, schedule, rooms, work / name)
    rest = {code: own for code, own in every.items() if code in HELD_OUT}
    shards += labelled(model, rest, work / "last") * 2
    return replace(trained(model, shards, LAST, rooms, work / "last"), offsets=offsets(LATER))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--english", default="english", help="the model to start from")
    parser.add_argument("--out", type=Path, default=UNIVERSAL)
    given = parser.parse_args()
    save_model(universal_model(given.speech, given.work, load_model(given.english)), given.out)


if __name__ == "__main__":
    main()
