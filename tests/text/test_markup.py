import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexicon.text.tokens import Kind, tokenise

KNOWN = set("a b i it it's is the so then well known moisture brother mother read re table t-test one two what".split())


def said(text):
    return [(token.text, token.kind, token.readings) for token in tokenise(text, KNOWN)]


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("<p>It&#39;s the <em>moisture</em>,</p><p>so</p>", "It's the moisture, so"),
        ('so <a href="http://x.org/a?b=1" title="the table">the&nbsp;table</a> is', "so the table is"),
        ("<b>mo</b>ther<br>then<BR/>so &amp; it&rsquo;s &lt;", "mother then so & it’s <"),
        (
            "<!DOCTYPE html><html><head><style>p {color: red}</style></head><body>so <!-- no > 1 -->then</body>",
            "so then",
        ),
        ("<table><tr><td>one</td><td>two</td></tr></table>", "one two"),
        ("so <script>if (a < b) {}</script> then <img src=x.png> it", "so then it"),
        ("**It**'s *well*-known, __so__ `then` ~~it~~", "It's well-known, so then it"),
        ('so [the table](http://x.org/a_(b) "one") is ![one](a.png) it[^1]', "so the table is it"),
        ("so [the table][src] is\n\n[src]: http://x.org/t", "so the table is"),
        ("so it is.\n\n***\n\n> - then it is.\n+ so it is.", "so it is. then it is. so it is."),
        ("1. so it is.\n2. then it is.", "so it is. then it is."),
        ("the mois-\nture is", "the moisture is"),
        ("the MOIS- \r\n  TURE is", "the MOISTURE is"),
        ("the mois-<br>ture of Benny\xad\ndeck", "the moisture of Bennydeck"),
        ("it is well-\nknown", "it is well-known"),
        ("the br-\nbrother", "the br- brother"),
        ("it is so-\nThe table", "it is so The table"),
    ],
)
def test_markup_reads_as_the_plain_text(marked, plain):
    assert said(marked) == said(plain)


def test_spans_are_in_the_source():
    text = "<p>**It&#39;s** <em>the</em> mois-\nture, [so](x.org)</p>"
    assert [text[token.start : token.end] for token in tokenise(text, KNOWN)] == [
        "It&#39;s",
        "the",
        "mois-\nture",
        "so",
    ]


def test_what_only_looks_like_markup_is_kept():
    assert [label for label, *_ in said("<b> <table> [door][cough] R&D\n12. then")] == (
        "b table [door] [cough] R&D 12 then".split()
    )


WRAPPERS = ["{}", "<i>{}</i>", "<p class='x'>{}</p>", "**{}**", "[{}](x.org)", "<!-- a -->{}"]


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["so", "it's", "café", "12", "well-known"]), st.sampled_from(WRAPPERS))))
def test_any_wrapping_leaves_the_words(parts):
    text = " ".join(wrapper.format(html.escape(word)) for word, wrapper in parts)
    tokens = tokenise(f"{text} then.", KNOWN)[:-1]
    assert [token.text for token in tokens] == [word for word, _ in parts]
    assert all(html.unescape(text[token.start : token.end]) == token.text for token in tokens)


@pytest.mark.parametrize(
    ("text", "kind", "reading"),
    [
        ("B-b-brother,", Kind.STUTTER, ("b", "b", "brother")),
        ("wh-what", Kind.STUTTER, ("wh", "what")),
        ("re-read", Kind.WORD, ("re", "read")),
        ("t-test", Kind.WORD, ("t-test",)),
        ("I-I-I", Kind.WORD, ("i", "i", "i")),
        ("br- br- brother", Kind.FRAGMENT, ("br", "brother")),
        ("br- so", Kind.FRAGMENT, ("br",)),
        ("<cutoff-brother>", Kind.FRAGMENT, ("", "brother")),
        ("f****!", Kind.MASKED, ("f****",)),
        ("sh*t", Kind.MASKED, ("sh*t",)),
        ("mother****ing f**k", Kind.MASKED, ("mother****ing",)),
        ("**** it", Kind.MASKED, ("****",)),
        ("table* so", Kind.WORD, ("table",)),
        ("+table", Kind.WORD, ("table",)),
        ("((table))", Kind.WORD, ("table",)),
    ],
)
def test_disfluencies(text, kind, reading):
    _, found, readings = said(text)[0]
    assert (found, readings[0]) == (kind, reading)


@pytest.mark.parametrize(
    ("usual", "typed"),
    [("mm-hmm", "Mmhmm m-hm mmm-hmm um-hum"), ("mm", "Mmm mmmm"), ("hmm", "hmmm"), ("uh-huh", "uhuh ah-huh uhhuh")],
)
def test_backchannels_have_one_spelling(usual, typed):
    assert {token.readings for token in tokenise(typed, {"m", usual})} == {((usual,),)}


@pytest.mark.parametrize(
    "mark", "{um} {xxx} {lip\xa0smack} {LG} <hes> <cutoff> (unintelligible) (()) ((\xa0)) (clears\xa0throat)".split(" ")
)
def test_noises_as_corpora_write_them(mark):
    assert [kind for _, kind, _ in said(f"so {mark} then")] == [Kind.WORD, Kind.NOISE, Kind.WORD]


@pytest.mark.parametrize("mark", ["{ax}", "{AH0}", "{hh ax l ow}", "{ts aɪ t}", "{aI}", "{dh axr}"])
def test_phones_in_braces_are_no_noise(mark):
    assert [kind for _, kind, _ in said(mark)] == [Kind.PHONES]
