"""The model that training starts from: which phones it has, and what they sound like at first."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

import phonesets
from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm, left_to_right
from align.acoustics.model import Model
from align.acoustics.universal import with_phones
from align.features.settings import Features
from align.forced.dictionaries import LexiconSource, accents_of
from align.forced.languages import is_foreign
from align.training.ties import rebuilt, similar
from lexicon import builtin
from lexicon.entries import Lexicon
from lexicon.formats import read_lexicon
from lexicon.g2p import G2P
from lexicon.keywords import Labeller, strip_label
from lexicon.pronouncer import Pronouncer
from lexicon.text.tokens import Kind, Tokeniser
from phonesets.errors import LexalignError, UsageError
from phonesets.inventory import NON_SPEECH
from phonesets.pauses import GARBAGE, SHORT_PAUSE, SILENCE

MAX_STATES = 20_000

_ENGLISH_SETS = ("beep", "arpabet", "timit", "vmr", "ota")
_MANY_UNKNOWN = 0.05  # of the running words
_SILENCE_STATES = 3
_STAY = 0.7
_NEUTRAL = "ax"

Inventory = tuple[list[str], str | None]  # phones, and the set that they are in


def of_dictionaries(
    sources: Sequence[LexiconSource], texts: Sequence[str], source: Model | None, language: str | None, g2p: Path | None
) -> Inventory:
    """The phones of the dictionaries and of the guesses; or else of the model to start from, or of English."""
    lexicons: list[Lexicon] = []
    for own in sources:
        target = lexicons[0].phone_set if lexicons else None
        lexicons.append(own if isinstance(own, Lexicon) else read_lexicon(own, target=target))
    guesser, foreign = G2P.load(g2p) if g2p else None, is_foreign(language)
    if not (lexicons or guesser or foreign):
        return ([], source.phone_set) if source else (_english(builtin.PHONE_SET), builtin.PHONE_SET)
    phones = {phone for own in lexicons for variants in own.words.values() for v in variants for phone in v.phones}
    name = lexicons[0].phone_set if lexicons else guesser.phone_set if guesser and not foreign else "ipa"
    if guesser or foreign:
        phones |= _said(
            Pronouncer(None, lexicons, language=language if foreign else None, g2p=guesser, phone_set=name), texts
        )
    if source and name is None and phones <= {*source.hmms, GARBAGE}:
        name = source.phone_set
    # A few entries in an English set are additions to the built-in dictionary, whose phones are then needed too.
    if name in _ENGLISH_SETS and not foreign and ((source and accents_of(source)) or _lacks_many(lexicons, texts)):
        phones.update(_english(name))
    return sorted(phones), name


def _said(pronouncer: Pronouncer, texts: Iterable[str]) -> set[str]:
    """The phones of the texts' words."""
    tokenise, keys = Tokeniser(pronouncer, english=False, language=pronouncer.language), set[str]()
    for text in texts:
        with suppress(LexalignError):  # reported with its own recording
            keys.update(
                key for token in tokenise(text) if token.kind is Kind.WORD for own in token.readings for key in own
            )
    pronouncer.prepare(sorted(keys))
    return {phone for key in keys for variant in pronouncer(key) for phone in variant.phones}


def of_transcripts(texts: Iterable[str], kind: Kind, source: Model | None) -> Inventory:
    """The words of the transcripts as units of their own, or the phones that they are written in."""
    tokenise = Tokeniser((), english=False)
    tokens = (token for text in texts for token in tokenise(text, phones=kind is Kind.PHONES))
    units = {unit for token in tokens if token.kind is kind for unit in token.readings[0]}
    name = phonesets.identify(units, prefer=source.phone_set if source else None) if kind is Kind.PHONES else None
    if name:
        units = {phone for unit in units for phone in phonesets.parse([unit], name)[0]}
    return sorted(units), name


def flat_model(inventory: Inventory, features: Features, states: int) -> Model:
    sizes = {phone: states for phone in inventory[0] if phone not in (GARBAGE, SHORT_PAUSE)}
    sizes[SILENCE] = _SILENCE_STATES
    if (total := sum(sizes.values())) > MAX_STATES:
        raise UsageError(f"{len(sizes):,} phones or words make {total:,} states; the limit is {MAX_STATES:,}")
    firsts = np.cumsum([0, *sizes.values()]).tolist()
    hmms = {phone: left_to_right(at, [_STAY] * size) for (phone, size), at in zip(sizes.items(), firsts, strict=False)}
    shape = total, 1, features.width
    ones = np.ones(shape, np.float32)
    return Model(features, hmms, Gaussians(ones[:, :, 0], np.zeros_like(ones), ones), inventory[1])


def features_at(rate: int) -> Features:
    """The usual features, for a model of audio at another sample rate."""
    if not 4000 <= rate <= 96_000:
        raise UsageError(f"the sample rate must be from 4000 to 96000 Hz, not {rate}")
    usual = Features()
    scale = rate / usual.rate
    channels = round(usual.channels * min(scale, 1) ** 0.4)
    hop, window, high = round(usual.hop * scale), round(usual.window * scale), usual.high * min(scale, 1)
    return usual._replace(rate=rate, hop=hop, window=window, channels=channels, high=high)


def borrowed_model(inventory: Inventory, source: Model) -> tuple[Model, dict[str, str]]:
    """The source's phones, where the set is the same, and a copy of the nearest for each new one; and those pairs."""
    phones, name = inventory
    if source.attributes and name:
        return _from_attributes(phones, name, source), {}
    same_set = name == source.phone_set and (name not in (None, "ipa", "xsampa") or {*phones} <= {*source.hmms})
    kept = {phone: phone for phone in source.hmms if (same_set and phone != GARBAGE) or phone in (SILENCE, SHORT_PAUSE)}
    present = {*kept, *(phone.rstrip("012") for phone in kept if name), GARBAGE, SHORT_PAUSE}
    new = {phone: similar(phone, name, source.hmms, source.phone_set) or "" for phone in phones if phone not in present}
    strangers = [phone for phone, nearest in new.items() if not nearest]
    if 2 * len(strangers) > len(phones):
        raise UsageError(
            f"nothing tells what the phones {' '.join(strangers[:8])} sound like, so they cannot start from another "
            "model's: write the dictionary in IPA or another known set, or train from a flat start"
        )
    neutral = similar("ə", "ipa", source.hmms, source.phone_set) or next(iter(source.hmms))
    new |= dict.fromkeys(strangers, neutral)
    model = replace(rebuilt(source, kept | new, new), phone_set=name)
    tees = {phone: share for phone, share in source.tees.items() if phone in kept}
    return replace(model, tees=tees, reductions=source.reductions if same_set else {}), new


def _from_attributes(phones: Sequence[str], name: str, universal: Model) -> Model:
    """Each phone as a universal model makes it from its sound."""
    phone_set = phonesets.load(name)
    speech = [phone for phone in phones or universal.hmms if phone not in NON_SPEECH]
    sounds = {phone: phone_set.sound(strip_label(phone)) or phone for phone in speech} | {SILENCE: SILENCE}
    return replace(rebuilt(with_phones(universal, sounds.values()), sounds, sounds), phone_set=name)


def stand_in(model: Model, other: Model) -> Model | None:
    """The model's phones as the nearest of another's, if their sounds are known."""
    if model.whole_words:
        return None
    like = {phone: similar(strip_label(phone), model.phone_set, other.hmms, other.phone_set) for phone in model.hmms}
    if 2 * sum(map(bool, like.values())) <= len(like):
        return None
    return rebuilt(other, {phone: nearest or _NEUTRAL for phone, nearest in like.items()})


def with_short_pause(model: Model) -> Model:
    """As in the Aurora recipe: one state, which is the middle one of silence."""
    columns = model.hmms[SILENCE].columns
    return replace(model, hmms={SHORT_PAUSE: Hmm((columns[len(columns) // 2],), ((0.5, 0.5),))} | model.hmms)


def keyword_phones(model: Model, pronouncers: Iterable[Pronouncer], keywords: Sequence[str]) -> dict[str, str]:
    """Each keyword label that the model lacks, and its plain phone."""
    labels = {label for pronouncer in pronouncers for label in _keyword_labels(pronouncer, keywords)}
    plain = {label: strip_label(label) for label in sorted(labels - model.hmms.keys())}
    return {
        label: phone if phone in model.hmms else similar(phone, model.phone_set, model.hmms, model.phone_set) or SILENCE
        for label, phone in plain.items()
        if phone not in (label, GARBAGE)
    }


def _keyword_labels(pronouncer: Pronouncer, keywords: Sequence[str]) -> Iterator[str]:
    labeller = Labeller(keywords, pronouncer, pronouncer.phone_set)
    for keyword in labeller.numbers:
        if not pronouncer(keyword):
            raise UsageError(f"the keyword '{keyword}' has no pronunciation: {pronouncer.reason(keyword)}")
        for variant in pronouncer(keyword):
            yield from labeller.label(keyword, variant).labels


def _english(name: str) -> list[str]:
    symbols = phonesets.load(builtin.PHONE_SET).symbols
    return sorted({own for phone in symbols for own in phonesets.convert([phone], (), builtin.PHONE_SET, name)[0]})


def _lacks_many(lexicons: Sequence[Lexicon], texts: Iterable[str]) -> bool:
    known, english = Pronouncer(None, lexicons), builtin.load("us").words
    tokenise = Tokeniser(known, english=False)
    try:
        tokens = [token for text in islice(texts, 500) for token in tokenise(text[:5000])]
    except LexalignError:  # reported with its own recording
        return False
    keys = [key for token in tokens if token.kind is Kind.WORD for key in token.readings[0]]
    return sum(key not in known and key in english for key in keys) > _MANY_UNKNOWN * len(keys)
