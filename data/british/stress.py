"""Where British speech puts a word's main stress, given where a source puts it."""

import re
from collections.abc import Container, Mapping, Sequence

from data.british.correspondences import Spelled
from lexicon.entries import Pronunciation

_INFLECTIONS = ("s", "es", "'s", "s'", "'", "ed", "ing", "ings")
ENDINGS = (*_INFLECTIONS, "er", "ers", "or", "ors", "est", "ly", "ness", "ment", "ments", "ful", "less")

_STRESSED_ENDING = re.compile(r"(?:esque|ese|ette|eer(?:ed|ing)?|een|oon|aire|eur|euse|ique|(?<=[tnuy])ee)'?s?'?$")
_AFTER_STRESS = re.compile(
    r"(?:[ts]ion(?:al|ally|ary|ist|ism)?|ic(?:al|ally)?|it(?:y|ie)|log(?:y|ie|ist)|graph(?:y|er)|ial|ian|ious)'?s?$"
)
_BEFORE_VERB = re.compile("out|over|under|counter|inter|mis|dis|up|down|fore|trans|sub|re|un|back|with")
# Verbs made from nouns keep the noun's stress.
_NOUNS = re.compile(
    "out(?:lin|law|rag|fit|sourc|post|crop|ly|go|put|reach|look|burst|break|cry|siz|right)|inter(?:view|fac|est|n[ae]t)|"
    "under(?:dog|pass|ground|wear|study)|counter(?:feit|sign|part|point)|over(?:dos|head|coat|time|view|sight|draft)|"
    "re(?:hab|tail|gist|sourc|lish|fuge|scu|spit|leg|run|bat)|dis(?:tanc|cours)|sub(?:way|urb|text|class|set|t[iy]|sta)|"
    "fore(?:cast|ground|man|word|head|court|hand|fath|runn)|down(?:load|siz|turn|fall|town|pour)|mis(?:fit|chief)|"
    "up(?:keep|roar|start|bring|ris|link)|back(?:pack|track|ground|log|lash|drop|stop|up|hand|break|slapp|stabb|bit)|"
    "trans(?:it|ept)"
)
_IRREGULAR = re.compile(
    "bought|borne|bore|built|came|did|done|drawn|drew|fed|gone|grew|grown|heard|held|hung|lai[dn]|made|paid|ran|ridden|"
    "rode|said|saw|seen|shone|shot|slept|sold|spent|stood|taken|threw|thrown|told|took|went|worn|written|wrote"
)
_NOT_VERBS = re.compile(
    "(?:man|pro|re|pri|ni|hy|carbo|phos|sul|mag|cog|pa|pi|up|check|tail|float|stalem|lac|ser|ro(?!t))[a-z]{0,2}ate"
)


def stems_of(word: str, known: Container[str], endings: Sequence[str] = ENDINGS) -> list[str]:
    """The known words that this one may be, with an ending that leaves stress alone."""
    stems = []
    for ending in endings:
        if word.endswith(ending) and len(base := word.removesuffix(ending)) > 1:
            undoubled = re.sub(r"(.)\1$", r"\1", base)
            stems += [base + "e", base, undoubled] if ending[0] in "eio" else [base]
            stems += [base[:-1] + "y"] * base.endswith("i")
    return [stem for stem in dict.fromkeys(stems) if len(stem) > 2 and stem in known]


def main_syllable(said: Pronunciation) -> int | None:
    levels = [level for level in said.stress if level is not None]
    return levels.index(1) if 1 in levels else None


def stressed_at(said: Pronunciation, phone: int) -> Pronunciation:
    """With the main stress on this vowel alone."""
    levels = (1 if at == phone else 2 if level == 1 else level for at, level in enumerate(said.stress))
    return said._replace(stress=tuple(levels))


def restressed(words: Mapping[str, Sequence[Spelled]]) -> dict[str, list[Spelled]]:
    """American entries with British stress. Stems go first, so that their inflections can follow them."""
    result: dict[str, list[Spelled]] = {}
    for word in sorted(words, key=len):
        entries = [_as_its_stem(entry, result) for entry in words[word]]
        entries = [entry._replace(said=by_rule(entry, words)) for entry in entries]
        if re.search("(?:ed|ing)$", word):  # a verb, which has the later stress where there are two (CONTRACTED)
            entries.sort(key=lambda entry: -(main_syllable(entry.said) or 0))
        result[word] = entries
    return result


def by_rule(entry: Spelled, words: Mapping[str, Sequence[Spelled]]) -> Pronunciation:
    """One main stress, where the word's ending or prefix puts it. Only a full vowel can take it."""
    word, said, places = entry
    vowels = [at for at, level in enumerate(said.stress) if level is not None]
    mains = [at for at in vowels if said.stress[at] == 1]
    if not mains or len(vowels) < 2:
        return said

    def from_letter(letter: int) -> list[int]:
        return [at for at in vowels if places[at] >= letter]

    fixed = []
    if (match := _AFTER_STRESS.search(word)) and not re.search("(?:politic|lunatic|heretic|television)s?$", word):
        fixed = [at for at in vowels if places[at] < match.start()][-1:]
    elif (match := _STRESSED_ENDING.search(word)) and len(vowels) > 2 and not _is_compound(word, words):
        fixed = from_letter(match.start())[:1]
    if fixed and (said.stress[fixed[0]] or said.phones[fixed[0]] not in ("ax", "er", "iy", "i")):
        return stressed_at(said, fixed[0])
    if (match := re.search("at(?:e[sd]?|ing|ors?)$", word)) and from_letter(match.start())[:1] == vowels[1:2]:
        stem = word[: match.start()] + "ate"
        if said.phones[vowels[1]] == "ey" and _is_verb(stem, words) and not _NOT_VERBS.fullmatch(stem):
            return stressed_at(said, vowels[1])  # DONATE
    if (match := _BEFORE_VERB.match(word)) and not _NOUNS.match(word) and len(rest := word[match.end() :]) > 2:
        strong = [at for at in from_letter(match.end()) if said.stress[at]]
        prefixed = rest in words and (match[0] != "re" or said.phones[1] == "iy")  # not the noun REFUSE
        if prefixed and strong and mains[0] < strong[0] and (_IRREGULAR.fullmatch(rest) or _is_verb(word, words)):
            return stressed_at(said, strong[0])  # OUTWEIGH
    # Of two main stresses, a phrase or a prefixed word keeps the second, and a compound the first.
    phrase = not word.isalpha() or _BEFORE_VERB.match(word) or len(said.phones) > len(word) or len(vowels) > 3
    return stressed_at(said, mains[-1 if phrase or _STRESSED_ENDING.search(word) else 0])


def _is_verb(word: str, words: Container[str]) -> bool:
    if word.endswith(("ed", "ing")):
        return True
    stems = [word, word.removesuffix("s"), word.removesuffix("es")]
    forms = (form for stem in stems for form in (stem.removesuffix("e"), stem + stem[-1]))
    return any(form + ending in words for form in forms for ending in ("ed", "ing"))


def _is_compound(word: str, words: Container[str]) -> bool:
    cuts = (cut for cut in range(3, len(word) - 3) if not _BEFORE_VERB.fullmatch(word[:cut]))
    return word.isalpha() and any(word[:cut] in words and word[cut:] in words for cut in cuts)


def _alike(stem: Pronunciation, said: Pronunciation) -> bool:
    """Whether a word starts with the stem's consonants, and has vowels where it does."""
    ours, theirs = ([p if s is None else "" for p, s in zip(x.phones, x.stress, strict=True)] for x in (stem, said))
    return theirs[: len(ours)] == ours


def _as_its_stem(entry: Spelled, known: Mapping[str, Sequence[Spelled]]) -> Spelled:
    """An ending leaves the stress where it was. A stem is the better witness, as sources take more care over it."""
    word, said, _ = entry
    forms = [form.said for stem in stems_of(word, known)[:1] for form in known[stem] if _alike(form.said, said)]
    forms = [form for form in forms if 1 in form.stress]
    if not forms or 1 not in said.stress or word.endswith("arily"):
        return entry
    own, verb = main_syllable(said), word.endswith(("ed", "ing"))
    form = max(forms, key=lambda form: main_syllable(form) or 0) if verb else forms[0]
    if own == main_syllable(form) or (not verb and own in map(main_syllable, forms)):
        return entry
    if own == 1 and sum(level is not None for level in form.stress) == 2:  # the source has only the noun (PROSPECTING)
        return entry
    if not word.endswith(_INFLECTIONS) and said.stress.index(1) >= len(form.phones):
        return entry
    rest = [2 if level == 1 else level for level in said.stress[len(form.phones) :]]
    return entry._replace(said=Pronunciation((*form.phones, *said.phones[len(form.phones) :]), (*form.stress, *rest)))
