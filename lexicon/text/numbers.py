"""English for strings of digits. A function that returns a list gives the likeliest reading first."""

_SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = dict(enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2))
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth",
}  # fmt: skip
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_LONGEST = 15  # digits; anything longer is a code, not a quantity


def name(number: int, conjunction: str = "") -> str:
    """The one formal name of a number: 105 is "one hundred five", or "one hundred and five" given "and"."""
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return f"{_TENS[number // 10]} {_SMALL[number % 10]}" if number % 10 else _TENS[number // 10]
    scale = next(scale for scale in _SCALES if number >= scale)
    count, rest = divmod(number, scale)
    words = [name(count, conjunction), _SCALES[scale]]
    if rest:
        words += [conjunction if rest < 100 else "", name(rest, conjunction)]
    return " ".join(filter(None, words))


def cardinals(number: int) -> list[str]:
    formal = [name(number, "and"), name(number)]
    readings = formal + [f"a {words[4:]}" for words in formal if words.startswith("one ")]
    hundreds, rest = divmod(number, 100)
    if 10 < hundreds < 100 and hundreds % 10:
        readings.insert(2, f"{name(hundreds)} hundred" + (f" and {name(rest)}" if rest else ""))
    return list(dict.fromkeys(readings))


def one_by_one(digits: str) -> list[str]:
    zero = " ".join(_SMALL[int(digit)] for digit in digits)
    return list(dict.fromkeys([zero.replace("zero", "oh"), zero]))


def two_digits(number: int) -> str:
    """The second half of a year or a clock time."""
    return name(number) if number > 9 else f"oh {name(number)}"


def in_pairs(number: int) -> str:
    """Three or four digits as a year or a room number."""
    hundreds, rest = divmod(number, 100)
    if number % 1000 == 0:
        return name(number)
    return f"{name(hundreds)} {two_digits(rest) if rest else 'hundred'}"


def years(number: int) -> list[str]:
    pairs, formal = [in_pairs(number)], [name(number, "and"), name(number)]
    hundreds, rest = divmod(number, 100)
    if hundreds % 10 == 0:
        return formal + pairs if rest < 10 else pairs + formal
    return pairs + ([f"{name(hundreds)} hundred and {name(rest)}"] if rest else []) + formal[:1]


def integers(digits: str) -> list[str]:
    """Bare digits, which may be a count, a year or a code."""
    if digits == "0":
        return ["zero", "oh", "nought"]
    if len(digits) > _LONGEST:
        return one_by_one(digits)
    number = int(digits)
    if digits[0] == "0":
        doubled = [f"double oh {name(number)}"] if len(digits) == 3 and 0 < number < 10 else []
        return one_by_one(digits) + doubled + [name(number)]
    if len(digits) == 4 and number < 2100:
        return years(number) + cardinals(number)[:2] + one_by_one(digits)[:1] + cardinals(number)[2:]
    pairs = [in_pairs(number)] if len(digits) in (3, 4) else []
    return cardinals(number)[:4] + pairs + one_by_one(digits)


def amounts(written: str) -> list[str]:
    """A count or a measure, with or without commas and a decimal point."""
    whole, _, decimals = written.replace(",", "").partition(".")
    wholes = one_by_one(whole) if len(whole) > _LONGEST else cardinals(int(whole or 0))
    if not decimals:
        return wholes
    tails = one_by_one(decimals) + ([name(int(decimals))] if len(decimals) == 2 and decimals[0] != "0" else [])
    if wholes == ["zero"]:
        heads = ["zero point", "point", "nought point", "oh point"] if whole else ["point", "zero point"]
        return [f"{head} {tail}" for tail in tails for head in heads]
    halves = [f"{wholes[0]} and a half"] if decimals == "5" else []
    return [f"{head} point {tail}" for head in wholes for tail in tails] + halves


def ordinal(cardinal: str) -> str:
    head, space, last = cardinal.rpartition(" ")
    return head + space + (_ORDINALS.get(last) or (f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"))


def ordinals(number: int) -> list[str]:
    readings = [ordinal(words) for words in cardinals(number)]
    return [words.removeprefix("a ") for words in readings]  # "the hundredth"


def plural(words: str) -> str:
    return f"{words[:-1]}ies" if words.endswith("y") else f"{words}es" if words.endswith("x") else f"{words}s"


def fractions(top: int, bottom: int) -> list[str]:
    parts = {2: ["half"], 4: ["quarter", "fourth"]}.get(bottom) or ordinals(bottom)[-1:]
    if top != 1:
        return [f"{name(top)} {'halves' if part == 'half' else plural(part)}" for part in parts]
    article = "an" if parts[0].startswith("e") else "a"
    return [f"{one} {part}" for part in parts for one in (article, "one")] + parts[:1]


def roman_value(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
