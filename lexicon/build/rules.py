"""Context rules over phones, compiled and run with pynini."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, product
from math import prod
from typing import Any, NamedTuple

import phonesets
from lexicon.entries import Pronunciation, Variants, distinct
from lexicon.openfst import import_pynini
from phonesets.errors import LexalignError
from phonesets.notation import read_label

Words = dict[str, Variants]
Token = tuple[str, int | None]  # a phone and its stress
Choices = tuple[str, ...]  # the labels, phones or classes that may fill one place

EDGE = "#"
_MOST_MATCHES = 20_000
_MOST_PLACES = 20  # in one part of a rule
_MOST_VARIANTS = 100  # that edits may give a word
_MOST_PHONES = 200  # that they may give a variant
_BATCH = 200  # words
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
    if len(text) > 1000:
        raise LexalignError(f"rule '{text[:40]}...' is longer than the limit of 1,000 characters")
    match = re.fullmatch(r"(?>(.*?)(->|→|~>))(.*?)(?: /( (?:.* )?)_((?: .*)?))?", f" {text.strip()}")
    if not match or {"/", "_"} & {*match[3].split()}:
        raise LexalignError(f"rule '{text}': expected FROM -> TO, or FROM -> TO / LEFT _ RIGHT")
    before, after, left, right = ([name for name in (match[i] or "").split() if name != "∅"] for i in (1, 3, 4, 5))
    if not (before or (after and (left or right))) or EDGE in before + after:
        raise LexalignError(f"rule '{text}': it needs a phone to change, or a context in which to add one")
    choices = [tuple(tuple(name.split("|")) for name in names) for names in (before, left, right)]
    return Rule(choices[0], tuple(after), choices[1], choices[2], optional=match[2] == "~>")


def within_limits(key: str, old: Variants, new: Variants) -> Variants:
    """`new`, unless an edit has let it grow too far. A few edits that each double a word would fill any memory."""
    if len(new) > _MOST_VARIANTS and len(new) > len(old):
        raise LexalignError(f"the edits give '{key}' more than the limit of {_MOST_VARIANTS} variants")
    longest = max([len(variant.phones) for variant in new])
    if longest > _MOST_PHONES and all(longest > len(variant.phones) for variant in old):
        raise LexalignError(f"the edits give '{key}' more than the limit of {_MOST_PHONES} phones")
    return new


def _tokens_of(variant: Pronunciation) -> list[Token]:
    return list(zip(variant.phones, variant.stress or (None,) * len(variant.phones), strict=True))


def _label_of(token: Token, phone_set: str | None) -> str:
    return phonesets.spell(token[:1], token[1:], phone_set)[0]


def _matches(name: str, token: Token, rule: Rule, phone_set: str | None) -> bool:
    if name == _label_of(token, phone_set):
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
        if rule.literal and _label_of(token, phone_set) != name:
            token = name, None
        elif label and label.syllabic and label.stress is None and levels:
            stressed = label.phone, levels.pop(0)
            token = token if rule.literal and _label_of(stressed, phone_set) != name else stressed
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


class _Code:
    """Each token as one character, so that a whole batch of words, each between < and >, is one string."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.letters = {token: chr(0x20000 + i) for i, token in enumerate(dict.fromkeys(tokens))}
        self.tokens = {letter: token for token, letter in self.letters.items()}

    def __call__(self, tokens: Iterable[Token]) -> str:
        return "".join([self.letters[token] for token in tokens])


def _compile(pynini: Any, rule: Rule, changes: dict[str, str], fillers: dict[Choices, str], letters: str) -> Any:
    """The rule's transducer. `fillers` has the letters that may fill each place, and `letters` has them all."""

    def context(places: tuple[Choices, ...], edge: str) -> Any:
        if not (places or rule.before):  # so that nothing is added between words
            return pynini.union(*letters, edge).optimize()
        fst = pynini.accep("")
        for choices in places:
            fst += pynini.union(*fillers[choices], *(edge if EDGE in choices else ""))
        return fst.optimize()

    anything = pynini.union(*letters, "<", ">").closure().optimize()
    change = pynini.string_map(changes.items())
    return pynini.cdrewrite(change, context(rule.left, "<"), context(rule.right, ">"), anything).optimize()


def _transduce(pynini: Any, transducer: Any, inputs: list[str]) -> dict[str, str]:
    """What becomes of each input that changes."""
    transducer.arcsort("ilabel")
    outputs: list[str] = []
    for start in range(0, len(inputs), _BATCH):
        batch = pynini.accep(f"<{'><'.join(inputs[start : start + _BATCH])}>") @ transducer
        outputs += next(batch.paths().ostrings())[1:-1].split("><")
    return {old: new for old, new in zip(inputs, outputs, strict=True) if new != old}


def rewrite(words: Words, rule: Rule, phone_set: str | None) -> Words:
    """The words that a rule changes, with their new variants. It applies from left to right."""
    pynini = import_pynini("rewriting phones")
    if max(map(len, (rule.before, rule.after, rule.left, rule.right))) > _MOST_PLACES:
        raise LexalignError(f"a rule has more than the limit of {_MOST_PLACES} phones in a row")
    words = _within_reach(words, rule, phone_set)
    alphabet = list({token: None for variants in words.values() for v in variants for token in _tokens_of(v)})
    fillers = {
        choices: [token for token in alphabet if any(_matches(name, token, rule, phone_set) for name in choices)]
        for choices in rule.before + rule.left + rule.right
    }
    places = [fillers[choices] for choices in rule.before]
    if not all(places) or not all(tokens or EDGE in choices for choices, tokens in fillers.items()):
        return {}
    if prod(map(len, places)) > _MOST_MATCHES:
        raise LexalignError("a rule's FROM matches too many strings; move what it doesn't change to the context")
    pairs = {matched: _replacement(matched, rule, phone_set) for matched in product(*places)}
    code = _Code(chain(alphabet, *pairs.values()))
    texts = {key: [code(_tokens_of(variant)) for variant in variants] for key, variants in words.items()}
    needed = re.compile("".join(f"[{code(place)}]" for place in places))
    inputs = list({text: None for own in texts.values() for text in own if needed.search(text)})
    changes = {code(old): code(new) for old, new in pairs.items()}
    letters = {choices: code(tokens) for choices, tokens in fillers.items()}
    with pynini.default_token_type("utf8"):
        results = _transduce(pynini, _compile(pynini, rule, changes, letters, "".join(code.tokens)), inputs)

    def rewritten(key: str, variant: Pronunciation, text: str) -> Pronunciation:
        if text not in results:
            return variant
        if not results[text]:
            raise LexalignError(f"a rule leaves '{key}' with no phones")
        phones, stress = zip(*[code.tokens[letter] for letter in results[text]], strict=True)
        return variant._replace(phones=phones, stress=stress if any(s is not None for s in stress) else ())

    changed = {}
    for key, own in texts.items():
        if any(text in results for text in own):
            new = [rewritten(key, variant, text) for variant, text in zip(words[key], own, strict=True)]
            changed[key] = within_limits(key, words[key], distinct([*words[key], *new] if rule.optional else new))
    return changed
