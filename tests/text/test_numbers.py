from hypothesis import given
from hypothesis import strategies as st

from lexicon.text import numbers

UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
VALUES = {word: value for value, word in enumerate(f"{UNITS} seventeen eighteen nineteen".split())}
VALUES |= {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
VALUES |= {"a": 1, "and": 0}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}


def value_of(words):
    total = group = 0
    for word in words.split():
        if word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + VALUES[word]
    return total + group


def test_every_reading_of_a_small_number_means_it():
    assert all(value_of(words) == number for number in range(10_000) for words in numbers.cardinals(number))


@given(st.integers(0, 10**15 - 1))
def test_every_reading_of_a_large_number_means_it(number):
    assert {value_of(words) for words in numbers.cardinals(number)} == {number}


def test_ordinals():
    expected = {1: "first", 8: "eighth", 9: "ninth", 12: "twelfth", 20: "twentieth", 42: "forty second"}
    assert {number: numbers.ordinals(number)[0] for number in expected} == expected
