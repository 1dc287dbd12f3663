"""Phones that share another's states until they have speech enough for their own."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import phonesets
from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from lexicon.keywords import strip_label
from phonesets.errors import LexalignError
from phonesets.inventory import NON_SPEECH
from phonesets.pauses import SILENCE


def similar(phone: str, phone_set: str | None, candidates: Collection[str], candidate_set: str | None) -> str | None:
    """The candidate that sounds most like the phone, or None if nothing is known of their sounds."""
    speech = [name for name in candidates if name not in NON_SPEECH and name == strip_label(name)]
    if phone in NON_SPEECH:
        return SILENCE
    if phone_set == candidate_set and phone in speech:
        return phone
    if phone_set is None and phone[-1:].isdigit() and not phone.islower():  # P1 is a name, and no /p/ with a tone
        return None
    try:
        return phonesets.nearest(phone, phone_set, speech, candidate_set)
    except LexalignError:
        return None


def sound_of(phone: str, phone_set: str | None) -> phonesets.Features | None:
    """What is known of a model's phone."""
    if not phone_set or phone in NON_SPEECH or strip_label(phone) not in (phones := phonesets.load(phone_set)):
        return None
    return phones.describe(strip_label(phone))


def kinds(model: Model) -> list[int]:
    """A number for each column, the same for like states of like phones: the middles of voiceless fricatives, say."""
    by_column = dict[int, object]()
    for phone, hmm in model.hmms.items():
        features = sound_of(phone, model.phone_set)
        for state, column in enumerate(hmm.columns):
            kind = (features.manner, features.voiced, state) if features else (phone, state * model.whole_words)
            by_column.setdefault(column, kind)
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(by_column.values()))}
    return [numbers[by_column[column]] for column in range(model.columns)]


def rebuilt(model: Model, like: Mapping[str, str], own: Collection[str] = ()) -> Model:
    """A model with the phones of `like`, each sharing the states of the one it names or, if in `own`, with copies."""
    places: dict[tuple[str, int], int] = {}  # (owner, old column) to new column

    def moved(phone: str) -> Hmm:
        hmm, owner = model.hmms[like[phone]], phone if phone in own else ""
        return hmm._replace(columns=tuple(places.setdefault((owner, column), len(places)) for column in hmm.columns))

    hmms = {phone: moved(phone) for phone in sorted(like, key=own.__contains__)}
    columns = [column for _, column in places]
    return replace(
        model,
        hmms={phone: hmms[phone] for phone in like},
        gaussians=Gaussians(*(values[columns] for values in model.gaussians)),
        network=model.network and model.network.scoring(columns),
        attributes={},
    )


def retied(model: Model, before: Mapping[str, str], after: Mapping[str, str]) -> Model:
    """The model in which the phones of `after` borrow, and those that borrowed only `before` go on from a copy."""
    return rebuilt(model, {phone: after.get(phone, phone) for phone in model.hmms}, before.keys() - after.keys())
