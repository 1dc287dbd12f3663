"""English for numbers in their written forms: money, measures, times, dates, fractions and ranges."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

from lexicon.text import numbers
from lexicon.text.tables import CURRENCIES, MONTHS, SCALES, UNITS

MOST_READINGS = 6
_LONGEST = 40  # characters; longer tokens are none of these forms
_AMOUNT = r"(?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d+)(?:\.\d+)?|\.\d+"
_SIGN = f"[{''.join(CURRENCIES)}]"


def combine(*parts: Sequence[str]) -> list[str]:
    """The likeliest ways to say the parts in a row. Only the first three parts that offer a choice are varied."""
    varied = [index for index, part in enumerate(parts) if len(part) > 1][:3]
    ranks = sorted(product(*(range(min(len(parts[index]), MOST_READINGS)) for index in varied)), key=sum)
    chosen = [dict(zip(varied, rank, strict=True)) for rank in ranks[:MOST_READINGS]]
    return [" ".join(part[rank.get(index, 0)] for index, part in enumerate(parts)).strip() for rank in chosen]


def read_quantity(key: str) -> list[str]:
    """The readings of a token that is one of the forms below, or none. A letter's name is written `a.`."""
    if len(key) <= _LONGEST:
        for pattern, read in _forms():
            if (match := pattern.fullmatch(key)) and (readings := read(*match.groups())):
                return readings
    return []


def unit_names(unit: str, amount: str) -> list[str]:
    one, many = [*UNITS[unit], f"{UNITS[unit][0]}s"][:2]
    names = [one] if amount == "1" else [many, one]  # "a 5 km run"
    if unit.startswith("°"):
        names.append(names[0].split()[0])
    elif unit == "kg":
        names.append("kilo" if amount == "1" else "kilos")
    elif unit.isalpha() and unit.isascii() and len(unit) <= 3:
        names.append(" ".join(f"{letter}." for letter in unit))
    return list(dict.fromkeys(names))


def _negative(rest: str) -> list[str]:
    readings = read_quantity(rest)
    return combine(["minus", "negative", ""], readings) if readings else []


def _money(sign: str, amount: str, scale: str | None = None) -> list[str]:
    one, many, cent, cents = CURRENCIES[sign]
    if scale:
        return combine(numbers.amounts(amount), SCALES[scale], [many, one, ""]) if scale in SCALES else []
    whole, _, decimals = amount.partition(".")
    if len(decimals) not in (0, 2):
        return combine(numbers.amounts(amount), [many])
    wholes, unit = numbers.amounts(whole or "0"), one if whole == "1" else many
    if not int(decimals or 0):
        return combine([*wholes, "a"] if whole == "1" else wholes, list(dict.fromkeys([unit, one, ""])))
    change = f"{numbers.name(int(decimals))} {cent if decimals == '01' else cents}"
    if wholes == ["zero"]:
        return [change, *combine(numbers.amounts(amount), [many])[:2]]
    short = numbers.two_digits(int(decimals))
    endings = [f"{unit} and {change}", f"{unit} {short}", short, f"{unit} {change}"]
    return combine(wholes, [*endings, f"{one} {short}"])


def _measure(amount: str, suffix: str) -> list[str]:
    names = (unit_names(suffix, amount) if suffix in UNITS else []) + SCALES.get(suffix, [])
    if names and len(suffix) == 1 and suffix.isalpha():
        names.insert(1, f"{suffix}.")
    return combine(numbers.amounts(amount), list(dict.fromkeys(names))) if names else []


def _plural(digits: str) -> list[str]:
    number = int(digits)
    if digits == "00":
        return ["noughties", "two thousands"]
    decades = [numbers.plural(numbers.in_pairs(number) if number > 99 else numbers.name(number))]
    if number in (100, 1000):
        decades.insert(0, decades[0].removeprefix("one "))
    return decades + ([f"{numbers.name(number)} {unit}" for unit in ("seconds", "shillings")] if number < 100 else [])


def _time(hours: str, minutes: str | None, half: str | None = None) -> list[str]:
    hour, minute = int(hours), int(minutes or 0)
    if hour > 24 or minute > 59:
        return []
    said, twelve, coming = (numbers.name(h) for h in (hour, (hour - 1) % 12 + 1, hour % 12 + 1))
    if not minute:
        readings = [twelve, f"{twelve} o'clock"] if half else [f"{twelve} o'clock", said]
        readings += [f"{numbers.two_digits(hour)} hundred"] if len(hours) == 2 and not half else []
    else:
        readings = [f"{start} {numbers.two_digits(minute)}" for start in (said, twelve)]
        readings += [f"oh {readings[0]}"] if hours[0] == "0" else []
        gap = min(minute, 60 - minute)
        for span in {15: ["quarter", "a quarter"], 30: ["half"]}.get(gap, [numbers.name(gap)]):
            readings.append(f"{span} past {twelve}" if minute <= 30 else f"{span} to {coming}")
        readings += [f"{said} {numbers.name(minute)}"]  # John 3:05
    return combine(list(dict.fromkeys(readings)), [f"{half}. m." if half else ""])


def _date(year: str, *orders: tuple[str, str]) -> list[str]:
    """`orders` are the (month, day) pairs that the digits may mean."""
    days = [(MONTHS[int(m) - 1], numbers.ordinals(int(d))[0]) for m, d in orders if 0 < int(m) < 13 and 0 < int(d) < 32]
    if not days:
        return []
    forms = [form.format(*day) for form in ("{0} {1}", "the {1} of {0}", "{0} the {1}") for day in days]
    said = numbers.years(int(year)) if len(year) == 4 else [numbers.two_digits(int(year))]
    readings = combine(list(dict.fromkeys(forms)), list(dict.fromkeys(said)))
    month, day = orders[0]
    return [*readings[: MOST_READINGS - 1], f"{numbers.name(int(month))} {numbers.name(int(day))} {said[0]}"]


def _fraction(top: str, bottom: str) -> list[str]:
    above, below = int(top), int(bottom)
    plain = [f"{numbers.name(above)} {link}{numbers.name(below)}" for link in ("", "over ", "out of ")]  # 9/11, 24/7
    return numbers.fractions(above, below) + plain if 0 < above < below else plain


def _mixed_fraction(whole: str, top: str, bottom: str) -> list[str]:
    return combine(numbers.cardinals(int(whole)), ["and"], numbers.fractions(int(top), int(bottom)))


def _fraction_of_unit(whole: str | None, top: str, bottom: str, unit: str) -> list[str]:
    if unit not in UNITS or not 0 < int(top) < int(bottom):
        return []
    if whole:
        return combine(_mixed_fraction(whole, top, bottom), unit_names(unit, "2"))
    name = UNITS[unit][0]
    one = f"an {name}" if name.startswith(("i", "o", "hour")) else f"a {name}"
    half = [f"half {one}"] if bottom == "2" else []
    return half + combine(numbers.fractions(int(top), int(bottom)), [f"of {one}", name])


def _range(sign: str, first: str, last: str, suffix: str) -> list[str]:
    def read(bound: str) -> list[str]:
        return numbers.amounts(bound) if bound.isdigit() and len(bound) != 4 else read_quantity(bound)

    left, right = read(first), read(sign + last + suffix)
    if not (left and right):
        return []
    linked = combine(left, ["to", "", "and"], right)
    if first.isdigit() and last.isdigit() and (len(first), len(last)) == (3, 4):  # a telephone number
        return numbers.one_by_one(first + last) + linked
    score = [f"{left[0]} {nil}" for nil in ("nil", "nothing")] if last == "0" else []
    return score + linked


@cache
def _forms() -> list[tuple[re.Pattern[str], Callable[..., list[str]]]]:
    """Compiled on first use: most transcripts have no digits."""
    bound = rf"\d\d?:\d\d|{_AMOUNT}"
    forms: dict[str, Callable[..., list[str]]] = {
        r"(\d+)": numbers.integers,
        f"({_AMOUNT})": numbers.amounts,
        r"[-−–]([^-−–]+)": _negative,
        r"(\d{1,12}|\d{1,3}(?:,\d{3}){1,3})(?:st|nd|rd|th)": lambda n: numbers.ordinals(int(n.replace(",", ""))),
        r"'?(\d{1,4})'?s": _plural,
        r"(10{0,2}(?:,000){1,3})'?s": lambda n: [numbers.name(int(n.replace(",", ""))).removeprefix("one ") + "s"],
        r"'(\d\d)": lambda year: [numbers.two_digits(int(year))],
        rf"(?:us)?({_SIGN})({_AMOUNT})-?([a-z]+)?": _money,
        rf"({_SIGN}(?:{_AMOUNT}))/([a-z]+)": lambda price, unit: combine(
            read_quantity(price), ["per", "an" if unit[0] == "h" else "a"], UNITS.get(unit, [unit])[:1]
        ),
        r"([\d:.]+[ap]m)[-–]([\d:.]+[ap]m)": lambda a, b: _range("", a, b, ""),
        rf"({_AMOUNT})({_SIGN})": lambda amount, sign: _money(sign, amount),
        r"(\d\d?)(?:[:.](\d\d))?([ap])\.?m\.?": _time,
        r"(\d\d?):(\d\d)": _time,
        r"(\d+):(\d+)": lambda a, b: combine(numbers.amounts(a), ["to", ""], numbers.amounts(b)),
        r"(\d{4})[-/](\d\d)[-/](\d\d)": lambda year, month, day: _date(year, (month, day)),
        r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)": lambda a, _, b, year: _date(year, (a, b), (b, a)),
        r"(\d{1,3})/(\d{1,4})(?:ths?)?": _fraction,
        r"(\d{1,4})[- ](\d)/(\d\d?)": _mixed_fraction,
        r"(?:(\d{1,4})[- ])?(\d)/(\d\d?)([^\d].*)": _fraction_of_unit,
        r"""(\d)['′](\d\d?)["″]?""": lambda feet, inches: combine(
            [numbers.name(int(feet))], ["foot", "feet", ""], [numbers.name(int(inches))], ["", "inches"]
        ),
        r"(\d{1,5}(?:-\d{3,5}){2,})": lambda telephone: numbers.one_by_one(telephone.replace("-", "")),
        rf"({_SIGN}?)({bound})[-–]{_SIGN}?({bound})([^\d]*)": _range,
        rf"({_AMOUNT})-?([^\d].*)": _measure,
    }
    return [(re.compile(pattern, re.ASCII), read) for pattern, read in forms.items()]
