"""Edit scripts in the language of HTK's HDMan."""

import re
from collections.abc import Callable, Container
from pathlib import Path
from typing import NamedTuple

import phonesets
from lexicon.build.rules import Rule, Words, rewrite, within_limits
from lexicon.entries import Pronunciation, distinct, word_key
from lexicon.formats.htk import split_fields
from phonesets.errors import LexalignError
from phonesets.files import read_text
from phonesets.inventory import NON_SPEECH

_ANY = 10_000
_MOST_ENDINGS = 16  # that a script's AS commands may give each variant
_ARGUMENTS = {  # the fewest and the most
    **dict.fromkeys(["AS", "DP", "DW", "DD", "FW"], (1, _ANY)),
    **dict.fromkeys(["DC", "MP", "RP", "RW", "SP"], (2, _ANY)),
    **dict.fromkeys(["IR", "LP", "UP", "LW", "UW"], (0, 0)),
    **{"CR": (4, 4), "DS": (1, 1), "RS": (1, 1), "LC": (0, 1), "RC": (0, 1), "TC": (0, 2)},
}


class Command(NamedTuple):
    name: str
    arguments: list[str]
    rule: Rule | None = None  # for the commands that rewrite phones


def read_script(path: Path) -> list[Command]:
    commands: list[Command] = []
    contexts: dict[str, tuple[str, ...]] = {}
    raw, endings = False, 1
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, *arguments = line.split() if raw else split_fields(line)
        name = name.upper()
        if name not in _ARGUMENTS:
            raise LexalignError(f"'{name}' is not an HDMan command", path, number)
        fewest, most = _ARGUMENTS[name]
        if not fewest <= len(arguments) <= most:
            expected = fewest if fewest == most else f"at least {fewest}" if most == _ANY else f"at most {most}"
            raise LexalignError(f"{name} takes {expected} arguments, not {len(arguments)}", path, number)
        if name == "RS" and arguments[0].lower() != "cmu":
            raise LexalignError("RS knows only the stress system cmu", path, number)
        raw, endings = raw or name == "IR", endings * (len(arguments) if name == "AS" else 1)
        if endings > _MOST_ENDINGS:
            raise LexalignError(f"AS gives each variant more than the limit of {_MOST_ENDINGS} endings", path, number)
        if name == "DC":
            contexts[arguments[0]] = tuple(arguments[1:])
        commands.append(Command(name, arguments, _rule(name, arguments, contexts)))
    return commands


def _rule(name: str, arguments: list[str], contexts: dict[str, tuple[str, ...]]) -> Rule | None:
    first, rest = tuple(arguments[:1]), tuple(arguments[1:])
    match name:
        case "RP":
            return Rule((rest,), first, literal=True)
        case "MP":
            return Rule(tuple((phone,) for phone in rest), first, literal=True)
        case "SP":
            return Rule((first,), rest, literal=True)
        case "DP":
            return Rule((first + rest,), (), literal=True)
        case "CR":
            left, right = (() if side == "*" else (contexts.get(side, (side,)),) for side in (rest[0], rest[2]))
            return Rule(((rest[1],),), first, left, right, literal=True)
    return None


def script_case(commands: list[Command]) -> str | None:
    return next(({"UW": "upper", "LW": "lower"}[c.name] for c in reversed(commands) if c.name in ("UW", "LW")), None)


def _in_context(labels: tuple[str, ...], first: str | None, last: str | None, sides: str) -> list[str]:
    """Biphones or triphones. Silence takes no context and gives none."""
    spoken = [i for i, label in enumerate(labels) if label not in NON_SPEECH]
    result = list(labels)
    around = [first, *(re.sub(r"^.*-|\+.*$", "", labels[i]) for i in spoken), last]
    for i, left, right in zip(spoken, around, around[2:], strict=False):
        before = f"{left}-" if left and "L" in sides else ""
        after = f"+{right}" if right and "R" in sides else ""
        result[i] = before + labels[i] + after
    return result


def _relabeller(command: Command) -> Callable[[str, tuple[str, ...]], list[str]] | None:
    """For the commands that change how phones are written, the function from a word and its labels to new labels."""
    name, arguments, _ = command
    first, last = (arguments[0], arguments[-1]) if arguments else (None, None)
    own = {word_key(word): word for word in arguments}
    return {
        "LP": lambda _, labels: [label.lower() for label in labels],
        "UP": lambda _, labels: [label.upper() for label in labels],
        "RS": lambda _, labels: [re.sub("(?<=.)[012]$", "", label) for label in labels],
        "FW": lambda key, labels: [f"{own[key]}.{p}" if key in own and p not in NON_SPEECH else p for p in labels],
        "LC": lambda _, labels: _in_context(labels, first, None, "L"),
        "RC": lambda _, labels: _in_context(labels, None, last, "R"),
        "TC": lambda _, labels: _in_context(labels, first, last, "LR"),
    }.get(name)


def run_script(words: Words, commands: list[Command], phone_set: str | None, protected: Container[str] = ()) -> Words:
    """The words after a script. `protected` ones take its silences and notation, but none of its corrections."""
    words = dict(words)

    def labels(variant: Pronunciation) -> tuple[str, ...]:
        return phonesets.spell(variant.phones, variant.stress, phone_set)

    for command in commands:
        name, arguments, rule = command
        named = [key for key in map(word_key, arguments) if key in words and key not in protected]
        if rule:
            everyone = all(label in NON_SPEECH for choices in rule.before for label in choices)
            words |= rewrite({k: v for k, v in words.items() if everyone or k not in protected}, rule, phone_set)
        elif relabel := _relabeller(command):
            for key, variants in words.items():
                written = [tuple(relabel(key, labels(variant))) for variant in variants]
                pairs = zip(variants, written, strict=True)
                words[key] = distinct(v if new == labels(v) else v._replace(phones=new, stress=()) for v, new in pairs)
        elif name == "AS":
            for key, variants in words.items():
                ended = tuple(
                    v._replace(phones=(*v.phones, silence), stress=v.stress and (*v.stress, None))
                    for v in variants
                    for silence in arguments
                )
                words[key] = ended and within_limits(key, variants, ended)
        elif name == "DW":
            for key in named:
                words.pop(key, None)
        elif name == "DD" and (key := word_key(arguments[0])) in named:
            start, variants = tuple(arguments[1:]), words[key]
            first = next((i for i, v in enumerate(variants) if labels(v)[: len(start)] == start), len(variants))
            words[key] = variants[:first] + variants[first + 1 :]
        elif name == "DS":
            for key, variants in words.items():
                others = tuple(variant for variant in variants if not _is_from(variant, arguments[0]))
                words[key] = others if others and key not in protected else variants
        elif name == "RW" and (key := word_key(arguments[0])) not in protected:
            moved = [v._replace(spelling=arguments[0]) for old in dict.fromkeys(named) for v in words.pop(old)]
            words[key] = distinct(moved)
    return {key: variants for key, variants in words.items() if variants}


def _is_from(variant: Pronunciation, name: str) -> bool:
    """Whether a variant's source is the one that the recipe calls `name`, with or without its folder or suffix."""
    source = Path(variant.source.rpartition(":")[0] or variant.source).name
    return Path(name).name in (source, source.partition(".")[0])
