import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexicon.text.tokens import Kind, Tokeniser, tokenise

# Like CMUdict, it has letter names, abbreviations and spoken punctuation.
KNOWN = {
    *"a i at and the in no us it is was well lee left why came he said so then did mix cafe naive today word".split(),
    *"'em 'tis it's boys' x-ray ka ka: dr dr. in. mr. ,comma \"double-quote bbc smith paul henry naught".split(),
    *(f"{letter}." for letter in "abcdefghijklmnopqrstuvwxyz"),
    *["d.'s", "t", "b"],
}


def labels(text, known=KNOWN, **options):
    return [token.text for token in tokenise(text, known, **options)]


def readings(text, label=None, known=KNOWN, **options):
    (token,) = [token for token in tokenise(text, known, **options) if label in (None, token.text)]
    return [" ".join(reading) for reading in token.readings]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Well, Dr. Lee left. Why?", "Well Dr. Lee left Why"),
        ("“_Yahoos_,” he said—so…then--no...why", "Yahoos he said so then no why"),
        ("‘Tis the boys’ ‘word’, 'em", "‘Tis the boys’ word 'em"),
        ("he came in. So did I. No.", "he came in So did I No"),
        ("left.Why well,then (so) «no» ¿why?", "left Why well then so no why"),
        ("J. R. Smith, A.B.C., etc.", "J. R. Smith A.B.C. etc."),
        ("£43,000, (50%), -5, .5, 5--6 and 1914–18.", "£43,000 50% -5 .5 5 6 and 1914–18"),
        ("well-known - so * ... ~", "well-known so"),
        ("ka: ka, (ka:)", "ka: ka ka:"),
        ("so\u00a0then\u200bwhy\r\n", "so then why"),
        ("<s> so <i>then</i> </s>", "so then"),
        ("", ""),
    ],
)
def test_labels(text, expected):
    assert labels(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "first", "others"),
    [
        ("105", "one hundred and five", ["one hundred five", "a hundred and five", "one oh five"]),
        ("1,200", "one thousand two hundred", ["twelve hundred"]),
        ("90210", "ninety thousand two hundred and ten", ["nine oh two one oh"]),
        ("007", "oh oh seven", ["double oh seven"]),
        ("2016", "twenty sixteen", ["two thousand and sixteen", "two thousand sixteen"]),
        ("2005", "two thousand and five", ["twenty oh five"]),
        ("1905", "nineteen oh five", ["nineteen hundred and five"]),
        ("1900", "nineteen hundred", []),
        ("3rd", "third", []),
        ("112th", "one hundred and twelfth", ["hundred and twelfth"]),
        ("1990s", "nineteen nineties", []),
        ("’80s", "eighties", []),
        ("3.14", "three point one four", []),
        ("0.5", "zero point five", ["point five", "naught point five"]),
        ("3/4", "three quarters", ["three fourths"]),
        ("1½", "one and a half", []),
        ("3½%", "three and a half percent", []),
        ("1½lb", "one and a half pounds", []),
        ("3/4in", "three quarters of an inch", []),
        ("½lb", "half a pound", ["a half pound"]),
        ("24/7", "twenty four seven", []),
        ("5-10", "five to ten", ["five ten"]),
        ("1914–18", "nineteen fourteen to eighteen", []),
        ("10-15%", "ten to fifteen percent", []),
        ("$5-10", "five to ten dollars", []),
        ("555-1204", "five five five one two oh four", []),
        ("1-800-555-0199", "one eight oh oh five five five oh one nine nine", []),
        ("3:45", "three forty five", ["quarter to four"]),
        ("9:05am", "nine oh five a. m.", ["five past nine a. m."]),
        ("12:00", "twelve o'clock", []),
        ("25/12/2020", "december twenty fifth twenty twenty", ["the twenty fifth of december twenty twenty"]),
        ("01/02/1999", "january second nineteen ninety nine", ["february first nineteen ninety nine"]),
        ("2020-01-02", "january second twenty twenty", []),
        ("£43,000", "forty three thousand pounds", []),
        ("$1", "one dollar", ["a dollar"]),
        ("$3.50", "three dollars and fifty cents", ["three fifty"]),
        ("£0.99", "ninety nine pence", []),
        ("€2.5bn", "two point five billion euros", []),
        ("20€", "twenty euros", []),
        ("$5/hr", "five dollars per hour", ["five dollars an hour"]),
        ("10am-2pm", "ten a. m. to two p. m.", []),
        ("1,000s", "thousands", []),
        ("C.O.D.'s", "c. o. d.'s", []),
        ("50%", "fifty percent", []),
        ("1kg", "one kilogram", ["one kilo"]),
        ("-5°C", "minus five degrees celsius", ["minus five degrees"]),
        ("&", "and", []),
        ("R&D", "r. and d.", []),
        ("C++", "c. plus plus", []),
        ("lee@smith.us", "lee at smith dot us", []),
        ("#1", "number one", []),
        ("MP3", "m. p. three", []),
        ("A4", "a. four", []),
        ("21-year-old", "twenty one year old", []),
        ("X-ray", "x-ray", []),
        ("well-known", "well known", []),
        ("to-day", "today", []),
        ("A.B.C.", "a. b. c.", []),
        ("e.g.", "e. g.", ["for example"]),
        ("etc.", "et cetera", []),
        ("Ph.D.", "p. h. d.", []),
        ("Café", "cafe", []),
        ("nai\u0308ve", "naive", []),
        ("It’s", "it's", []),
        ("wo\u00adrd", "word", []),
    ],
)
def test_readings(text, first, others):
    found = readings(text)
    assert found[0] == first
    assert set(others) <= set(found)


@pytest.mark.parametrize(
    ("text", "label", "first"),
    [
        ("$5 million", "$5", "five"),
        ("$5 million", "million", "million dollars"),
        ("5 million", "million", "million"),
        ("ran 5 km.", "km", "kilometers"),
        ("20 m²", "m²", "square meters"),
        ("at 9 am", "am", "a. m."),
        ("5 in all", "in", "in"),
        ("2 1/2", "1/2", "and a half"),
        ("5 - 10", "10", "to ten"),
        ("March 3, 1999", "3", "third"),
        ("on 4 July", "4", "the fourth of"),
        ("Jan. 5", "Jan.", "january"),
        ("No. 5", "No.", "number"),
        ("said no. Why", "no", "no"),
        ("Dr. Lee", "Dr.", "doctor"),
        ("St Paul", "St", "saint"),
        ("on Main St. then", "St.", "street"),
        ("Gen. Lee", "Gen.", "general"),
        ("A. Smith", "A.", "a."),
        ("Henry VIII was", "VIII", "the eighth"),
        ("Henry VIII’s wives", "VIII’s", "the eighth's"),
        ("Chapter IV.", "IV", "four"),
        ("the year MCMXCIX", "MCMXCIX", "nineteen ninety nine"),
        ("the NSA said", "NSA", "n. s. a."),
        ("the DVDs came", "DVDs", "d. v. d.'s"),
        ("the BBC said", "BBC", "bbc"),
    ],
)
def test_readings_in_context(text, label, first):
    assert readings(text, label)[0] == first


def test_words_that_may_be_something_else():
    assert readings("in the US then", "US") == ["us", "u. s."]
    assert "the first" in readings("so Henry I left", "I")
    assert readings("Then I left", "I") == ["i"]
    assert readings("A. Smith", "A.") == ["a."]
    assert readings("the ecommerce", "ecommerce") == ["ecommerce"]


def test_capitals_are_not_acronyms():
    text = "I MIX IT IN THE US AT A BENNYDECK"
    assert [token.readings for token in tokenise(text, KNOWN)] == [((word,),) for word in text.lower().split()]


def test_letters_in_a_dictionary_without_their_names():
    assert readings("A.B.", known={"a", "b", "ay"}) == ["ay b"]


def test_the_dictionary_wins():
    assert readings("ka:") == ["ka:"]
    assert readings("café", known={"café", "cafe"}) == ["café"]
    assert readings("3D", known={"3d"})[0] == "3d"
    assert readings("[laughter]", known={"[laughter]"}) == ["[laughter]"]


def test_dot_conventions():
    text = r"[loud_breath] the [door>] *word* <was> [hum/] wor(d)- [/hum] -(wo)rd th- I- [<tap] [pause] it\'s~"
    assert [(token.text, token.kind, token.readings) for token in tokenise(text, KNOWN)] == [
        ("[loud_breath]", Kind.NOISE, ()),
        ("the", Kind.WORD, (("the",),)),
        ("word", Kind.WORD, (("word",),)),
        ("was", Kind.WORD, (("was",),)),
        ("wor(d)-", Kind.FRAGMENT, (("wor", "word"),)),
        ("-(wo)rd", Kind.FRAGMENT, (("rd", "word"),)),
        ("th-", Kind.FRAGMENT, (("th",),)),
        ("I", Kind.WORD, (("i",),)),
        ("[pause]", Kind.PAUSE, ()),
        (r"it\'s", Kind.WORD, (("it's",),)),
    ]
    assert readings(r"\,COMMA") == [",comma"]
    assert readings(r"\.PERIOD") == ["period"]
    assert readings(r"\"DOUBLE\-QUOTE") == ['"double-quote']
    assert readings(r"Mr\. Lee", r"Mr\.")[0] == "mister"
    assert readings("wor[d]-") == ["wor word"]


@pytest.mark.parametrize("mark", ["[door slams]", "{NS}", "{laugh}", "<unk>", "(laughs)"])
def test_noises(mark):
    assert [token.kind for token in tokenise(f"so {mark}, then", KNOWN)] == [Kind.WORD, Kind.NOISE, Kind.WORD]


def test_phones():
    _, token = tokenise("said { HH AH0 L OW1 }.", KNOWN)
    assert (token.text, token.kind, token.readings) == ("HH AH0 L OW1", Kind.PHONES, (("HH", "AH0", "L", "OW1"),))
    assert labels("ð ə aː", phones=True) == ["ð", "ə", "aː"]
    assert labels("D @ | k { t\n", phones=True) == ["D @", "k { t"]
    assert labels("{dh ax} k", phones=True) == ["dh ax", "k"]
    assert [token.kind for token in tokenise("sil ax", KNOWN, phones=True)] == [Kind.PAUSE, Kind.PHONES]


def test_other_languages():
    text = "ʻĀina, ‘ae. हिन्दी। Dr 12 CAFÉ " + unicodedata.normalize("NFD", "irmã!")
    found = [token.readings for token in tokenise(text, {"ʻae", "cafe"}, english=False)]
    assert found == [((key,),) for key in ["ʻāina", "ʻae", "हिन्दी", "dr", "12", "café", "irmã"]]


PIECES = [
    *"aAIXsm019 .,:-–—/$£%°½²'’\"()[]{}<>\\*_&|\né٣ßİ\u0301\xad",
    "Dr",
    "No",
    "March",
    "million",
    "th",
    "pm",
    "00",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(), st.booleans(), st.booleans())
def test_any_text_maps_back_to_its_source(text, english, phones):
    position = 0
    for token in tokenise(text, KNOWN, english=english, phones=phones):
        assert position <= token.start < token.end
        assert text[token.start : token.end] == token.text or re.search(r"[<&*_\[\n]", text)
        assert bool(token.readings) == (token.kind not in (Kind.NOISE, Kind.PAUSE))
        assert len(set(token.readings)) == len(token.readings) <= 6
        assert all(reading and all(re.fullmatch(r"\S+", key) for key in reading) for reading in token.readings)
        position = token.end


@pytest.mark.parametrize("unit", ["9", "a-", "1,", "(", "[", "{", "a.", "-", "1a", "I"])
def test_huge_tokens(unit):
    assert len(tokenise("x" + unit * 5000 + "x", KNOWN)) >= 1


def test_what_a_tokeniser_remembers_does_not_depend_on_earlier_transcripts():
    texts = ["IT WAS US", "it was the US and so", "Dr. Lee came", "Smith Dr. was", "no 5 in.", "IT WAS US"]
    tokeniser = Tokeniser(KNOWN)
    found = [tokeniser(text) for text in texts]
    assert found == [tokenise(text, KNOWN) for text in texts]
    assert found[0][2].readings == (("us",),) and ("u.", "s.") in found[1][3].readings


def test_the_marks_of_another_script_do_not_part_a_word():
    assert readings("за\u0301мок") == ["за\u0301мок"]
