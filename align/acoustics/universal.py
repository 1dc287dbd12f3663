"""A model of any IPA phone. A state's score is the sum of its attributes' scores: manner, place, voicing and so on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.arrays import Floats
from lexicon.keywords import strip_label
from phonesets import ipa
from phonesets.inventory import NON_SPEECH
from phonesets.pauses import SILENCE

STATES = 3

type Attributes = dict[str, float]

_REGIONS = {
    **dict.fromkeys(("bilabial", "labiodental"), "labial"),
    **dict.fromkeys(("dental", "alveolar"), "anterior"),
    **dict.fromkeys(("postalveolar", "retroflex", "palatal"), "posterior"),
    **dict.fromkeys(("velar", "uvular"), "dorsal"),
    **dict.fromkeys(("pharyngeal", "glottal"), "guttural"),
}
# What a diacritic, or a letter itself, says beyond the place and the manner.
_SIGNS = {
    "aspirated": "ʰʱ",
    "palatalised": "ʲ",
    "labialised": "ʷ",
    "nasalised": "\u0303",
    "sibilant": "szʃʒɕʑʂʐ",
    "struck": "rɾɽʀʙɺ",
    "approximant": "ɹɻʳ",
}
_HEIGHTS, _DEPTHS = (0.0, 2.0, 4.0, 6.0), (0.0, 1.0, 2.0)
_PARTICULAR = 0.5  # how much attributes count that few phones share, so that a phone can do without them


def with_phones(model: Model, phones: Iterable[str]) -> Model:
    """The ordinary model of these phones and silence, if `model` is a universal one; any other as it is.

    No label is refused: tones and unknown signs are passed over. A phone's scores do not depend on the other phones.
    """
    if not (model.attributes and model.network):
        return model
    labels = [SILENCE, *sorted(set(phones) - NON_SPEECH)]
    names, heard = list(model.attributes), list(model.hmms)
    wanted, known = codes(labels, names), codes(heard, names)
    # The lengths of its states, and its Gaussians, are those of the nearest phone that was heard.
    own, theirs = wanted.T.reshape(len(labels), -1), known.T.reshape(len(heard), -1)
    nearest = ((theirs**2).sum(axis=1) - 2 * own @ theirs.T).argmin(axis=1)
    like = [model.hmms[label if label in model.hmms else heard[at]] for label, at in zip(labels, nearest, strict=True)]
    hmms = {
        label: Hmm(tuple(range(STATES * at, STATES * (at + 1))), hmm.transitions)
        for at, (label, hmm) in enumerate(zip(labels, like, strict=True))
    }
    columns = [column for hmm in like for column in hmm.columns]
    output = np.column_stack(list(model.attributes.values())) @ np.hstack([wanted, known])
    weights = model.network.weights | {"last": output[:-1], "last_bias": output[-1]}
    return replace(
        model,
        hmms=hmms,
        gaussians=Gaussians(*(values[columns] for values in model.gaussians)),
        network=model.network._replace(weights=weights),
        attributes={},
    )


def codes(phones: Sequence[str], names: Sequence[str]) -> Floats:
    """[attribute, state of each phone in turn]: how much of each named attribute a state has."""
    rows, result = {name: at for at, name in enumerate(names)}, np.zeros((len(names), STATES * len(phones)), np.float32)
    for column, state in enumerate(state for phone in phones for state in attributes(phone)):
        for name in state.keys() & rows.keys():
            result[rows[name], column] = state[name]
    return result


@cache
def attributes(phone: str) -> list[Attributes]:
    """For each state. In a diphthong, or a stop that starts as a nasal, the first state has the first letter's."""
    if phone in NON_SPEECH:
        return [{SILENCE: 1.0}] * STATES
    sound = ipa.normalise(strip_label(phone))
    letters = [sign for sign in sound if ipa.features(sign)]
    states = [Counter({"speech": 1.0}) for _ in range(STATES)]
    for state, parts in zip(states, _parts(letters), strict=False):
        for part in parts:
            state.update({name: share / len(parts) for name, share in _described(part, sound)})
    return [{f"{name} {at}": share for name, share in state.items() if share} for at, state in enumerate(states)]


def _parts(letters: Sequence[str]) -> list[list[str]]:
    if not letters:
        return []
    first, last = letters[0], letters[-1]
    whole = ipa.features(first + last)
    return [[first + last]] * STATES if whole and whole.manner == "affricate" else [[first], [first, last], [last]]


def _described(part: str, sound: str) -> Iterator[tuple[str, float]]:
    """The attributes of a letter or an affricate, within a phone whose diacritics bear on it."""
    found = ipa.features(part + "".join(sign for sign in sound if sign in "ː\u032c\u0325\u030a˞"))
    assert found
    manner, voice = found.manner, "voiced" if found.voiced else "voiceless"
    doubled = sound.count(part) > 1
    yield from ((name, 1.0) for name, signs in _SIGNS.items() if any(sign in signs for sign in part + _marks(sound)))
    yield from (
        (f"long {'vowel' if manner == 'vowel' else 'consonant'}", float(found.long or doubled)),
        (part, _PARTICULAR),
    )
    if manner == "vowel":
        heights, depths = _spread(found.openness, _HEIGHTS), _spread(found.backness, _DEPTHS)
        yield from ((manner, 1.5), ("rounded", float(found.rounded)), ("rhotic", float(found.rhotic)))
        yield from ((f"height {at}", share) for at, share in enumerate(heights))
        yield from ((f"depth {at}", share) for at, share in enumerate(depths))
        yield from (
            (f"height {i} depth {j}", _PARTICULAR * share)
            for (i, j), share in np.ndenumerate(np.outer(heights, depths))
        )
        return
    region = _REGIONS.get(found.place, found.place)
    kinds = ("stop", "fricative") if manner == "affricate" else (manner,)
    yield from ((name, 1.0) for name in (manner, voice, region, f"{voice} {manner}"))
    yield from ((f"{region} {kind}", 1.0) for kind in kinds)
    yield from ((found.place, _PARTICULAR), ("lateral", float(found.lateral)))


def _marks(sound: str) -> str:
    return "".join(sign for sign in sound if not ipa.features(sign))


def _spread(value: float, knots: Sequence[float]) -> list[float]:
    """A value's shares of the two knots that it lies between."""
    return [float(np.interp(value, knots, row)) for row in np.eye(len(knots))]
