"""BEEP's way of writing British speech, as a cascade of weighted rewrite rules."""

from collections.abc import Sequence
from functools import cache, reduce
from math import exp, log
from typing import Any

from data.british.correspondences import Choices
from lexicon.builtin.store import split_stress
from lexicon.entries import Pronunciation
from lexicon.openfst import import_pynini, outputs

pynini = import_pynini("accent transfer")
type Fst = Any

HAPPY = "i"  # the last vowel of `city`, which BEEP writes as `iy` or `ih` by its place
VOWELS = f"aa ae ah ao aw ax ay ea eh er ey ia ih iy oh ow oy ua uh uw {HAPPY}"
_CONSONANTS = "b ch d dh f g hh jh k l m n ng p r s sh t th v w y z zh"
_SYMBOLS = [*_CONSONANTS.split(), *(vowel + stress for vowel in VOWELS.split() for stress in "012")]
_SECOND_CHOICE = 1.0  # the cost of a rule's rarer outcome
_LABELS = {symbol: label for label, symbol in enumerate(_SYMBOLS, 1)}


def write(choices: Sequence[Choices], count: int) -> list[Pronunciation]:
    """The likeliest pronunciations, given the stressed symbols that each place in a word may take."""
    lattice = pynini.Fst()
    lattice.add_states(len(choices) + 1)
    lattice.set_start(0)
    lattice.set_final(len(choices))
    for place, options in enumerate(choices):
        for run, probability in options:
            labels, state, cost = [_LABELS[symbol] for symbol in run] or [0], place, -log(probability)
            for position, label in enumerate(labels, 1):
                following = place + 1 if position == len(labels) else lattice.add_state()
                lattice.add_arc(state, pynini.Arc(label, label, cost, following))
                state, cost = following, 0
    written = pynini.compose(lattice, _rules()).project("output").rmepsilon()
    best = outputs(pynini.shortestpath(written, nshortest=count, unique=True))
    found = [(cost, [_SYMBOLS[label - 1] for label in labels]) for cost, labels in best]
    found.sort()
    return [split_stress(symbols)._replace(probability=exp(found[0][0] - cost)) for cost, symbols in found if symbols]


def _one(symbol: str) -> Fst:
    return pynini.accep(f"[{_LABELS[symbol]}]")


def _any(names: str) -> Fst:
    """Any one of these symbols. A vowel named without its stress may have any."""
    return pynini.union(*(_one(s) for s in _SYMBOLS if {s, s.rstrip("012")} & set(names.split()))).optimize()


def _becomes(old: str, new: str) -> Fst:
    return pynini.union(*(pynini.cross(_any(old + stress), _one(new + stress)) for stress in "012"))


@cache
def _rules() -> Fst:
    vowel, consonant, schwa, end = _any(VOWELS), _any(_CONSONANTS), _any("ax0"), pynini.accep("[EOS]")
    anything = (vowel | consonant).closure().optimize()
    no_schwa, coda = pynini.cross(schwa, ""), consonant | end

    def rule(change: Fst, left: Fst | str = "", right: Fst | str = "") -> Fst:
        return pynini.cdrewrite(change, left, right, anything)

    def less_often(change: Fst) -> Fst:
        return change + pynini.accep("", weight=_SECOND_CHOICE)

    cascade = {
        "cart": rule(pynini.cross(_any("r"), ""), right=coda),
        "which": rule(pynini.cross(_any("hh"), ""), right=_any("w")),
        "fair": rule(no_schwa, left=_any("ax ea")),
        "city, radio": rule(_becomes(HAPPY, "iy"), right=end | _any("ow")),
        "coffee, but not we": rule(pynini.cross(_any("ih0"), _one("iy0")), vowel + consonant.star, end | _any("ow")),
        "cities": rule(_becomes(HAPPY, "ih") | less_often(_becomes(HAPPY, "iy")), right=_any("z") + end),
        "anything": rule(_becomes(HAPPY, "ih")),
        "million": rule(
            _any("y") | less_often(pynini.cross(_any("y"), _one("ih0"))),
            _any("l n d"),
            schwa + _any("l n") | schwa + end,
        ),
        "near, cure": rule((_becomes("ih", "ia") | _becomes("uh", "ua")) + no_schwa),
        "bottle": rule(no_schwa, _any("p b t d k g f v s z sh zh th m n ch jh"), _any("l") + coda),
        "driven": rule(no_schwa | less_often(schwa), vowel + _any("t d f v s z th") | _any("sh zh"), _any("n") + coda),
    }
    return reduce(pynini.compose, cascade.values()).optimize().arcsort("ilabel")
