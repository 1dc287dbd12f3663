import json
from contextlib import suppress
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from align.applications.retrieval.index import Index, Said, Voice, open_index
from align.formats.tiers import Interval
from phonesets.errors import UsageError

TEXTS = {
    "a": "Send the mail, the video mail",
    "b": "She mailed a cold-hearted note",
    "c": "video of the cold",
    "d": "no",
}
PHONES = "DH AH0 K AE1 T S AE1 T _ K IH1 T S K _ AE1 T"
SPOKEN = Voice(
    "e",
    "ann",
    [Said("the", 0, 2), Said("cat", 2, 5), Said("sat", 5, 8), Said("kits", 9, 13)],
    [Interval(label, at, at + 1) for at, label in enumerate(PHONES.split()) if label != "_"],
)
INDEX = Index(
    Voice(name, "", [Said(w, at, at + 1) for at, w in enumerate(text.split())]) for name, text in TEXTS.items()
)


def shown(index, query):
    return [(result.recording, str(hit)) for result in index.search(query) for hit in result.hits]


def test_the_combined_weight_by_hand():
    def weight(count, length):  # both terms are in two of the four recordings, whose mean length is 4
        return log(2) * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length / 4))

    expected = [("a", weight(2, 6) + weight(1, 6)), ("c", weight(1, 4)), ("b", weight(1, 5))]
    assert [own[:2] for own in INDEX.search("MAILS video")] == [
        (name, pytest.approx(score)) for name, score in expected
    ]


def test_a_phrase_is_exact_and_in_order():
    assert shown(INDEX, '"video mail"') == [("a", "Send the mail, the [video mail]")]
    assert shown(INDEX, "“cold hearted”") == shown(INDEX, "cold-hearted") == [("b", "She mailed a [cold-hearted] note")]
    assert shown(INDEX, '"mail video" "mails" "cold no"') == []


@pytest.mark.parametrize(
    ("pattern", "starts"),
    [
        ("/k ae t/", [2]),
        ("/kæt/", [2]),
        ("/K ? T/", [2, 9]),
        ("/k|s AE1 t/", [2, 5]),
        ("/consonant vowel t/", [2, 5, 9]),
        ("/dh * s/", [0]),
        ("/t * ih/", []),
        ("/zh/", []),
    ],
)
def test_patterns_of_phones_stop_at_pauses(pattern, starts):
    assert [hit.start for result in Index([SPOKEN]).search(pattern) for hit in result.hits] == starts


def test_phones_are_shown_in_their_words():
    assert shown(Index([SPOKEN]), "/t s ae/") == [("e", "ann: the [cat sat /T S AE1/] kits")]


@pytest.mark.parametrize(
    ("query", "message"),
    [('"open', "never closed"), ("?!", "nothing to"), ("/k 9/", "no phone"), ("/*/", "needs a phone")],
)
def test_bad_queries(query, message):
    with pytest.raises(UsageError, match=message):
        Index([SPOKEN]).search(query)


@given(st.text('"/*?| katsæˈ1-', max_size=14))
def test_any_query_is_answered_or_refused(query):
    with suppress(UsageError):
        assert all(own.score > 0 and own.hits for own in Index([SPOKEN]).search(query))


def test_spotted_words_count_by_their_scores(tmp_path):
    (tmp_path / "spotted.ctm").write_text("a 1 1.0 0.4 mail 0.2\nb 1 3.0 0.4 mails 0.9\nc 1 1.0 0.4 note 0.9\n")
    assert [(own.recording, own.hits[0].weight) for own in Index.read(tmp_path).search("mail")] == [
        ("b", 0.9),
        ("a", 0.2),
    ]


def test_audio_without_labels_is_spotted(example):
    query = "amiable respectable"
    names = [own.recording[-4:] for own in open_index(example, query).search(query)]
    assert set(names[:2]) == {"0920", "0930"}


def test_the_command_on_an_alignment(lexalign, aligner, clips, tmp_path):
    samples, text = clips[1]
    alignment = aligner.align(samples, text, 16000)
    alignment.save(tmp_path / "take.TextGrid")
    (tmp_path / "broken.TextGrid").write_text("nonsense")
    result = lexalign("search", tmp_path, "young man", "/s p/", "--json", status=1)
    [found] = json.loads(result.stdout)
    assert [hit["text"].lower() for hit in found["hits"]] == ["disposed /s p/", "young man"]
    assert found["hits"][1]["start"] == pytest.approx(alignment.words[-2].start, abs=1e-3)
    assert "broken.TextGrid" in result.stderr
