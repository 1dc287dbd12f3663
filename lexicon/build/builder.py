"""The steps of a build: merge the sources, correct by hand, derive, guess, rewrite, label."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import phonesets
from lexicon.build.hdman import read_script, run_script, script_case
from lexicon.build.recipe import Recipe, Source, read_recipe
from lexicon.build.reports import Build
from lexicon.build.rules import CLASSES, EDGE, Rule, Words, rewrite
from lexicon.build.sources import Merger
from lexicon.builtin import ACCENTS
from lexicon.entries import DERIVED, Lexicon, Pronunciation, Variants, word_key
from lexicon.formats.reader import read_lexicon
from lexicon.keywords import Labeller, read_keywords
from lexicon.pronouncer import Pronouncer
from phonesets.errors import LexalignError, in_file
from phonesets.files import read_text
from phonesets.inventory import AMERICAN
from phonesets.ipa import is_english
from phonesets.notation import read_label, spread

if TYPE_CHECKING:
    from lexicon.g2p import G2P


def build_lexicon(recipe: Recipe | str | PathLike[str], data: str | PathLike[str] | None = None) -> Build:
    """Carry out a recipe. `data` is the folder of its sources, if they are not beside it."""
    recipe = recipe if isinstance(recipe, Recipe) else read_recipe(recipe, data)
    with in_file(recipe.path):
        return _build(recipe)


def _build(recipe: Recipe) -> Build:
    wanted = _read_words(recipe.words) if recipe.words else None
    script = read_script(recipe.script) if recipe.script else []
    lexicons, phone_set = _read_sources(recipe)
    merger = Merger(recipe, lexicons, phone_set)
    words, missing = _pronounce([*merger, *merger.corrected] if wanted is None else wanted, merger, recipe, phone_set)
    disputed = sorted(key for key in merger.conflicts if wanted is None or key in wanted)
    conflicts = [conflict for key in disputed for conflict in merger.conflicts[key]]
    words = run_script(_apply_rules(words, recipe.rules, phone_set, merger.typed), script, phone_set, merger.typed)
    labelled = _label(words, merger, recipe, phone_set)
    notes = (*(problem for lexicon in lexicons for problem in lexicon.problems), *merger.notes, *labelled.problems)
    case = recipe.case or script_case(script) or ("upper" if recipe.format in ("beep", "cmudict", "htk") else "lower")
    return Build(recipe._replace(case=case), labelled._replace(problems=notes), conflicts, missing)


def _pronounce(
    wanted: Collection[str], merger: Merger, recipe: Recipe, phone_set: str | None
) -> tuple[Words, dict[str, str]]:
    """A list's words, derived or guessed where they must be, and why any has no pronunciation."""
    words = {key: variants for key in wanted if (variants := merger(key))}
    unknown = [key for key in wanted if key not in words and key not in merger.corrected]
    if not unknown:
        return words, {}
    merged, failure = Lexicon(merger, phone_set), ""
    try:
        (pronounce := _pronouncer(merged, recipe)).prepare(unknown)
    except LexalignError as error:  # no model could be had, but derivation needs none
        pronounce, failure = _pronouncer(merged, recipe._replace(g2p=False)), str(error)
    for key in unknown:
        if variants := pronounce(key):
            derived = f"{DERIVED}:{pronounce.derivation(key)}"
            words[key] = tuple(v._replace(source=derived) if v.source == DERIVED else v for v in variants)
    return words, {key: failure or pronounce.reason(key) for key in unknown if key not in words}


def _pronouncer(merged: Lexicon, recipe: Recipe) -> Pronouncer:
    """The same as `lexalign pronounce` has, but with the recipe's sources as its only dictionary."""
    name, choice = merged.phone_set, recipe.g2p
    accent = choice if isinstance(choice, str) and choice in ACCENTS else "us" if name in AMERICAN else "gb"
    foreign = choice not in ACCENTS and name is not None and _is_foreign(merged.words, phonesets.load(name))

    def model() -> G2P:
        from lexicon.g2p import G2P, train_g2p

        return G2P.load(choice) if isinstance(choice, Path) else train_g2p(merged, epochs=1)

    built_in = choice in ACCENTS or (choice is True and name in phonesets.NAMES and not foreign)
    g2p, rules = None if built_in else model, None if foreign else accent
    return Pronouncer(rules, [merged], phone_set=name, g2p=g2p, builtin=False, derive=recipe.derive, guess=bool(choice))


def _is_foreign(words: Mapping[str, Variants], phone_set: phonesets.PhoneSet) -> bool:
    """Whether a dictionary's sounds show that it is not English."""
    said = [variant.phones for key in spread(list(words)) for variant in words[key]] if phone_set.open else []
    return bool(said) and not is_english("\n".join("".join(phone_set.sound(p) or "" for p in own) for own in said))


def _label(words: Words, merger: Merger, recipe: Recipe, phone_set: str | None) -> Lexicon:
    """The result. It is of no phone set if it has keyword labels, or others that its edits brought in."""
    if recipe.keywords:
        labeller = Labeller(read_keywords(recipe.keywords), lambda key: words.get(key) or merger(key), phone_set)
        return Lexicon(_as_labels(words, labeller.spell))
    if phone_set and (recipe.rules or recipe.script or any(source.rules or source.script for source in recipe.sources)):
        used = {phone for variants in words.values() for variant in variants for phone in variant.phones}
        if new := sorted(phone for phone in used if phone not in phonesets.load(phone_set)):
            note = f"the edits add labels that {phone_set} lacks: {' '.join(new[:10])}{' ...' * (len(new) > 10)}"
            return Lexicon(
                _as_labels(words, lambda _, v: phonesets.spell(v.phones, v.stress, phone_set)), None, (note,)
            )
    return Lexicon(words, phone_set)


def _read_words(path: Path) -> dict[str, None]:
    """The keys of a word list, in order. It has one word a line, or several; a column of counts is ignored."""
    keys: dict[str, None] = {}
    for line in read_text(path).split("\n"):
        fields = line.replace(",", " ").split() if line[:1].isalnum() else line.split()
        if fields and fields[0] != "#":
            words = [field for field in fields if not field.isdigit()] or fields
            keys |= dict.fromkeys(word_key(word) for word in words if word.strip(",;"))
    return keys


def _as_labels(words: Words, spell: Callable[[str, Pronunciation], tuple[str, ...]]) -> Words:
    return {key: tuple(v._replace(phones=spell(key, v), stress=()) for v in own) for key, own in words.items()}


def _read_sources(recipe: Recipe) -> tuple[list[Lexicon], str | None]:
    """The sources, and the phone set that they are now in: the recipe's, or else the first one's."""
    phone_set, lexicons = recipe.phones, []
    for source in recipe.sources:
        lexicons.append(_read_source(source, phone_set))
        phone_set = lexicons[0].phone_set
        if lexicons[-1].phone_set != phone_set:
            raise LexalignError(f"the phone set of {recipe.sources[0].name} can't be told; name it with 'phones'")
    return lexicons, phone_set


def _read_source(source: Source, phone_set: str | None) -> Lexicon:
    """A source in the result's phones, after its own edits, with its name in each variant's `source`."""
    if source.path:
        lexicon = read_lexicon(
            source.path,
            format=source.format,
            phones=source.phones,
            target=phone_set,
            skip_corrupt=source.skip_corrupt,
            name=source.name,
        )
    else:
        said = Pronouncer(source.builtin, phone_set=phone_set)
        entries = {key: tuple([variant._replace(source=source.name) for variant in said(key)]) for key in said}
        lexicon = Lexicon(entries, said.phone_set)
    if not (source.rules or source.script):
        return lexicon
    words = _apply_rules(dict(lexicon.words), source.rules, lexicon.phone_set)
    script = read_script(source.script) if source.script else []
    return lexicon._replace(words=run_script(words, script, lexicon.phone_set))


def _apply_rules(words: Words, rules: Iterable[Rule], phone_set: str | None, protected: Container[str] = ()) -> Words:
    made = {EDGE, *CLASSES}
    for rule in rules:
        for name in (name for choices in rule.before + rule.left + rule.right for name in choices):
            if phone_set and name not in made and not read_label(name, phonesets.load(phone_set)):
                raise LexalignError(f"in a rule, {phonesets.load(phone_set).unknown(name).message}")
        made.update(rule.after)
        words = words | rewrite({key: own for key, own in words.items() if key not in protected}, rule, phone_set)
    return words
