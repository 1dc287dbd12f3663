"""Context rules over phones, compiled and run with pynini."""

import re
from collections.abc import Callable
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

import phonesets
from lexicon.entries import Pronunciation, distinct
from lexicon.optional import import_pynini
from phonesets.errors import LexalignError
from phonesets.notation import read_label

Words = dict[str, tuple[Pronunciation, ...]]
Token = tuple[str, int | None]  # a phone and its stress
Choices = tuple[str, ...]  # the labels, phones or classes that may fill one place

EDGE = "#"
_MOST_MATCHES = 20_000
_MANNERS = ("vowel", "glide", "liquid", "nasal", "fricative", "affricate", "stop")
CLASSES: dict[str, Callable[[phonesets.Features], bool]] = {
    **{manner: (lambda found, manner=manner: found.manner == manner) for manner in _MANNERS},
    "consonant": lambda found: found.manner in _MANNERS[1:],
    "voiced": lambda found: found.voiced,
    "voiceless": lambda found: not found.voiced and found.manner != "silence",
}


class Rule(NamedTuple):
    before: tuple[Choices, ...]
    after: tuple[str, ...]
    left: tuple[Choices, ...] = ()
    right: tuple[Choices, ...] = ()
    optional: bool = False  # the rewritten form is a further variant
    literal: bool = False  # names are labels as written, so AH is not AH0 and there are no classes


def parse_rule(text: str) -> Rule:
    """`FROM -> TO / LEFT _ RIGHT`, where `~>` in place of the arrow keeps the old form too."""
    match = re.fullmatch(r"(.*?)(->|→|~>)(.*?)(?: /( (?:.* )?)_((?: .*)?))?", f" {text.strip()}")
    if not match or {"/", "_"} & {*match[3].split()}:
        raise LexalignError(f"rule '{text}': expected FROM -> TO, or FROM -> TO / LEFT _ RIGHT")
    before, after, left, right = ([name for name in (match[i] or "").split() if name != "∅"] for i in (1, 3, 4, 5))
    if not (before or (after and (left or right))) or EDGE in before + after:
        raise LexalignError(f"rule '{text}': it needs a phone to change, or a context in which to add one")
    choices = [tuple(tuple(name.split("|")) for name in names) for names in (before, left, right)]
    return Rule(choices[0], tuple(after), choices[1], choices[2], optional=match[2] == "~>")


def tokens_of(variant: Pronunciation) -> list[Token]:
    return list(zip(variant.phones, variant.stress or (None,) * len(variant.phones), strict=True))


def label_of(token: Token, phone_set: str | None) -> str:
    return phonesets.spell(token[:1], token[1:], phone_set)[0]


def _matches(name: str, token: Token, rule: Rule, phone_set: str | None) -> bool:
    if name == label_of(token, phone_set):
        return True
    if rule.literal or not phone_set:
        return False
    inventory = phonesets.load(phone_set)
    if name in CLASSES:
        return token[0] in inventory and CLASSES[name](inventory.describe(token[0]))
    label = read_label(name, inventory)
    return label is not None and label.phone == token[0] and label.stress in (None, token[1])


def _replacement(matched: tuple[Token, ...], rule: Rule, phone_set: str | None) -> list[Token]:
    """The rule's result, in which each vowel without stress of its own takes that of a vowel replaced."""
    levels = [level for _, level in matched if level is not None]
    tokens: list[Token] = []
    for name in rule.after:
        label = read_label(name, phonesets.load(phone_set)) if phone_set else None
        token: Token = (label.phone, label.stress) if label else (name, None)
        if rule.literal and label_of(token, phone_set) != name:
            token = name, None
        elif label and label.syllabic and label.stress is None and levels:
            stressed = label.phone, levels.pop(0)
            token = token if rule.literal and label_of(stressed, phone_set) != name else stressed
        tokens.append(token)
    return tokens


def _within_reach(words: Words, rule: Rule, phone_set: str | None) -> Words:
    """The words that have a phone with which the rule could start. Most rules touch few."""
    if not rule.before:
        return words

    @cache
    def starts(phone: str) -> bool:
        levels = (None, 0, 1, 2)
        return any(_matches(name, (phone, level), rule, phone_set) for name in rule.before[0] for level in levels)

    return {key: own for key, own in words.items() for variant in own if any(map(starts, variant.phones))}


def rewrite(words: Words, rule: Rule, phone_set: str | None) -> Words:
    """The words that a rule changes, with their new variants. It applies from left to right."""
    pynini = import_pynini("rewriting phones")
    words = _within_reach(words, rule, phone_set)
    alphabet = list({token: None for variants in words.values() for v in variants for token in tokens_of(v)})

    def fillers(choices: Choices) -> list[Token]:
        return [token for token in alphabet if any(_matches(name, token, rule, phone_set) for name in choices)]

    places = [fillers(choices) for choices in rule.before]
    contexts = {choices: fillers(choices) for choices in rule.left + rule.right}
    if not all(places) or not all(tokens or EDGE in choices for choices, tokens in contexts.items()):
        return {}
    if prod(map(len, places)) > _MOST_MATCHES:
        raise LexalignError("a rule's FROM matches too many strings; move what it doesn't change to the context")
    pairs = {matched: _replacement(matched, rule, phone_set) for matched in product(*places)}
    # Each token is one character, so that a whole batch of words, each between edges, is one string.
    tokens = list(dict.fromkeys(alphabet + [token for result in pairs.values() for token in result]))
    letters = {token: chr(0x20000 + i) for i, token in enumerate(tokens)}
    decoded = {letter: token for token, letter in letters.items()}

    def encode(sequence: list[Token] | tuple[Token, ...]) -> str:
        return "".join([letters[token] for token in sequence])

    def context(sequence: tuple[Choices, ...], edge: str) -> object:
        fst = pynini.accep("")
        for choices in sequence:
            fst += pynini.union(*encode(contexts[choices]), *edge * (EDGE in choices))
        return fst.optimize()

    with pynini.default_token_type("utf8"):
        change = pynini.string_map([(encode(old), encode(new)) for old, new in pairs.items()])
        anything = pynini.union(*decoded, "<", ">").closure().optimize()
        inside = [pynini.union(*decoded, edge).optimize() for edge in "<>"]  # so nothing is added between words
        left = context(rule.left, "<") if rule.left or rule.before else inside[0]
        right = context(rule.right, ">") if rule.right or rule.before else inside[1]
        transducer = pynini.cdrewrite(change, left, right, anything).optimize().arcsort("ilabel")
        needed = re.compile("".join(f"[{encode(place)}]" for place in places))
        texts = {key: [encode(tokens_of(variant)) for variant in variants] for key, variants in words.items()}
        inputs = list({text: None for own in texts.values() for text in own if needed.search(text)})
        outputs: list[str] = []
        for start in range(0, len(inputs), 200):
            batch = pynini.accep(f"<{'><'.join(inputs[start : start + 200])}>") @ transducer
            outputs += next(batch.paths().ostrings())[1:-1].split("><")
    results = {old: new for old, new in zip(inputs, outputs, strict=True) if new != old}

    def rewritten(key: str, variant: Pronunciation, text: str) -> Pronunciation:
        if text not in results:
            return variant
        if not results[text]:
            raise LexalignError(f"a rule leaves '{key}' with no phones")
        phones, stress = zip(*[decoded[letter] for letter in results[text]], strict=True)
        return variant._replace(phones=phones, stress=stress if any(s is not None for s in stress) else ())

    return {
        key: distinct([*words[key] * rule.optional, *map(rewritten, [key] * len(own), words[key], own)])
        for key, own in texts.items()
        if any(text in results for text in own)
    }
