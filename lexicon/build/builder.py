"""The steps of a build: merge the sources, correct by hand, derive, guess, rewrite, label."""

from collections.abc import Container, Iterable
from itertools import chain
from os import PathLike
from pathlib import Path

import phonesets
from lexicon.build.derive import Deriver, Variants
from lexicon.build.guessing import Guesser
from lexicon.build.hand import NO_HAND, read_hand
from lexicon.build.hdman import read_script, run_script, script_case
from lexicon.build.recipe import Recipe, Source, read_recipe
from lexicon.build.reports import DERIVED, HAND, Build, Conflict
from lexicon.build.rewriting import CLASSES, EDGE, Rule, Words, rewrite
from lexicon.entries import Lexicon, Pronunciation, word_key
from lexicon.formats.reading import collector_paused, read_lexicon
from lexicon.keywords.labelling import Labeller, read_keywords
from lexicon.pronouncer import Pronouncer
from phonesets.errors import LexalignError
from phonesets.files import read_text
from phonesets.notation import read_label


def build_lexicon(recipe: Recipe | str | PathLike[str], data: str | PathLike[str] | None = None) -> Build:
    """Carry out a recipe. `data` is the folder of its sources, if they are not beside it."""
    recipe = recipe if isinstance(recipe, Recipe) else read_recipe(recipe, data)
    try:
        with collector_paused():
            return _build(recipe)
    except LexalignError as error:
        raise (error if error.path else LexalignError(error.message, recipe.path)) from None


def _build(recipe: Recipe) -> Build:
    wanted = read_words(recipe.words) if recipe.words else None
    script = read_script(recipe.script) if recipe.script else []
    phone_set, lexicons = recipe.phones, []
    for source in recipe.sources:
        lexicons.append(_read_source(source, phone_set))
        phone_set = lexicons[0].phone_set
        if lexicons[-1].phone_set != phone_set:
            raise LexalignError(f"the phone set of {recipe.sources[0].name} can't be told; name it with 'phones'")
    notes = [problem for lexicon in lexicons for problem in lexicon.problems]
    hand = read_hand(recipe.hand, phone_set) if recipe.hand else NO_HAND
    corrected = hand.words
    conflicts: dict[str, list[Conflict]] = {}
    merged: Words = {}
    sources = [(s, lx.words, dict.fromkeys(lx.words)) for s, lx in zip(recipe.sources, lexicons, strict=True)]

    def lookup(key: str) -> Variants:
        if key not in merged:
            offers = [(source, entries[key]) for source, entries, keys in sources if key in keys]
            variants, clashes = _merge(key, offers)
            if key in corrected:
                by_hand = tuple(_credited(v, HAND, recipe.hand) for v in hand.apply(key, variants))
                kept = {variant.phones for variant in by_hand}
                if overruled := tuple(variant for variant in variants if variant.phones not in kept):
                    clashes.append(Conflict(key, by_hand, overruled, "overruled by hand"))
                elif key in hand.remove:
                    notes.append(f"{hand.remove[key][0].source}: {key} has no such variant to remove")
                variants = by_hand
            merged[key] = variants
            if clashes:
                conflicts[key] = clashes
        return merged[key]

    known = dict.fromkeys(chain(*(keys for _, _, keys in sources), hand.replace, hand.add))
    derive = Deriver(lookup, phone_set, known)
    guess = Guesser(
        recipe.g2p, phone_set, lambda: Lexicon({key: lookup(key) for key in known if lookup(key)}, phone_set)
    )
    words: Words = {}
    missing = {}
    for key in known if wanted is None else wanted:
        try:
            variants = lookup(key)
            if not variants and key not in corrected and wanted is not None:
                derived = derive(key) if recipe.derive else ()
                variants = tuple(v._replace(source=f"{DERIVED}:{v.source}") for v in derived) or guess(key)
            if variants:
                words[key] = variants
        except LexalignError as error:
            missing[key] = error.message
    clashing = [conflict for key in sorted(conflicts) if wanted is None or key in wanted for conflict in conflicts[key]]

    protected = {*hand.replace, *hand.add}
    words = run_script(_apply_rules(words, recipe.rules, phone_set, protected), script, phone_set, protected)
    if recipe.keywords:
        labeller = Labeller(read_keywords(recipe.keywords), lambda key: words.get(key) or lookup(key), phone_set)
        words = {key: tuple(_as_labels(v, labeller.spell(key, v)) for v in own) for key, own in words.items()}
        phone_set = None
    elif phone_set and (recipe.rules or script or any(source.rules or source.script for source in recipe.sources)):
        used = {phone for variants in words.values() for variant in variants for phone in variant.phones}
        if new := sorted(phone for phone in used if phone not in phonesets.load(phone_set)):
            notes.append(f"the edits add labels that {phone_set} lacks: {' '.join(new[:10])}{' ...' * (len(new) > 10)}")
            words = {
                key: tuple(_as_labels(v, phonesets.spell(v.phones, v.stress, phone_set)) for v in variants)
                for key, variants in words.items()
            }
            phone_set = None
    case = recipe.case or script_case(script) or ("upper" if recipe.format in ("beep", "cmudict", "htk") else "lower")
    return Build(recipe._replace(case=case), Lexicon(words, phone_set, tuple(notes)), clashing, missing)


def read_words(path: Path) -> dict[str, None]:
    """The keys of a word list, in order. It has one word a line, or several; a column of counts is ignored."""
    keys: dict[str, None] = {}
    for line in read_text(path).split("\n"):
        fields = line.replace(",", " ").split() if line[:1].isalnum() else line.split()
        if fields and fields[0] != "#":
            words = [field for field in fields if not field.isdigit()] or fields
            keys |= dict.fromkeys(word_key(word) for word in words if word.strip(",;"))
    return keys


def _as_labels(variant: Pronunciation, labels: tuple[str, ...]) -> Pronunciation:
    return variant._replace(phones=labels, stress=())


def _credited(variant: Pronunciation, name: str, path: Path | None) -> Pronunciation:
    file, _, line = variant.source.rpartition(":")
    return variant._replace(source=f"{name}:{line}") if file == str(path) else variant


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


def _merge(key: str, offers: list[tuple[Source, Variants]]) -> tuple[Variants, list[Conflict]]:
    """One word's variants from the sources that have it, and where they disagree. Stress is no disagreement."""
    if len(offers) < 2:
        return offers[0][1] if offers else (), []
    kept, conflicts = list(offers[0][1]), []
    for source, variants in offers[1:]:
        present, new = [variant.phones for variant in kept], []
        for variant in variants:
            if variant.phones not in present:
                new.append(variant)
            elif source.merge == "add" and variant.stress and not kept[i := present.index(variant.phones)].stress:
                kept[i] = Pronunciation(variant.phones, variant.stress, *kept[i][2:])
        if new:
            conflicts.append(Conflict(key, tuple(kept), tuple(new), "added" if source.merge == "add" else "ignored"))
            kept += new * (source.merge == "add")
    return tuple(kept), conflicts


def _apply_rules(words: Words, rules: Iterable[Rule], phone_set: str | None, protected: Container[str] = ()) -> Words:
    made = {EDGE, *CLASSES}
    for rule in rules:
        for name in (name for choices in rule.before + rule.left + rule.right for name in choices):
            if phone_set and name not in made and not read_label(name, phonesets.load(phone_set)):
                raise LexalignError(f"in a rule, {phonesets.load(phone_set).unknown(name).message}")
        made.update(rule.after)
        words = words | rewrite({key: own for key, own in words.items() if key not in protected}, rule, phone_set)
    return words
