import pytest

from align.formats.elan import parse_elan
from align.formats.utterances import from_tiers
from phonesets.errors import LexalignError

TIMES = [0, 500, 1000, 2000, 3000, None, None]  # slot 5 and 6 have none


def document(*tiers, media=""):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{at}"' + ("/>" if time is None else f' TIME_VALUE="{time}"/>')
        for at, time in enumerate(TIMES)
    )
    body = f"<HEADER>{media}</HEADER><TIME_ORDER>{slots}</TIME_ORDER>{''.join(tiers)}"
    return f"<ANNOTATION_DOCUMENT>{body}</ANNOTATION_DOCUMENT>"


def tier(name, *items, parent="", who="Ann"):
    """Items are (id, text, first slot, last slot), or (id, text, parent's id, previous id)."""
    body = ""
    for key, text, first, second in items:
        if isinstance(first, int):
            kind, links = "ALIGNABLE_ANNOTATION", f'TIME_SLOT_REF1="t{first}" TIME_SLOT_REF2="t{second}"'
        else:
            kind, links = (
                "REF_ANNOTATION",
                f'ANNOTATION_REF="{first}"' + f' PREVIOUS_ANNOTATION="{second}"' * bool(second),
            )
        body += f'<{kind} ANNOTATION_ID="{key}" {links}><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{kind}>'
    return f'<TIER TIER_ID="{name}" PARTICIPANT="{who}"' + f' PARENT_REF="{parent}"' * bool(parent) + f">{body}</TIER>"


def spoken(*tiers, media="", audio=None):
    found = from_tiers(parse_elan(document(*tiers, media=media), audio=audio).speakers)
    return [(own.speaker, own.text, own.start, own.end) for own in found]


REF = tier("ref@A", ("r", "story.7", 1, 3))
GLOSS = tier("ft@A", ("f", "elle dort", "r", ""), parent="ref@A")


@pytest.mark.parametrize(
    "under",
    [
        tier("tx@A", ("a", "she sleeps", "r", ""), parent="ref@A"),
        tier("tx@A", ("b", "sleeps", "r", "a"), ("a", "she", "r", ""), parent="ref@A"),
        tier("tx@A", ("a", "she sleeps", 1, 3), parent="ref@A"),
        tier("tx@A", ("a", "she", 1, 2), ("b", "sleeps", 2, 3), parent="ref@A"),
        tier("tx@A", ("a", "she", 1, 5), ("b", "sleeps", 5, 3), parent="ref@A"),
        tier("A_phrase-txt-qaa-x-kal", ("a", "she sleeps", "r", ""), parent="ref@A", who=""),
        tier("A_word-txt-en", ("a", "she", "f", ""), ("b", "sleeps", "f", "a"), parent="ft@A"),
    ],
)
def test_the_text_under_a_number(under):
    assert spoken(under, REF, GLOSS) == [("Ann", "she sleeps", 0.5, 2)]


def test_flex_has_its_speakers_under_one_title():
    tiers = [tier("interlinear-text-title-en", ("t", "The Fox", 0, 4), who="")]
    for code, who, slots in (("A", "Ann", (0, 2)), ("B", "Bob", (1, 4))):
        number = f"{code}_phrase-segnum-en"
        tiers += [
            tier(number, (code, "1", *slots), parent="interlinear-text-title-en", who=who),
            tier(f"{code}_phrase-gls-en", (f"{code}1", "a gloss", code, ""), parent=number, who=who),
            tier(f"{code}_phrase-txt-en", (f"{code}2", f"I am {who}", code, ""), parent=number, who=who),
        ]
    assert spoken(*tiers) == [("Ann", "I am Ann", 0, 1), ("Bob", "I am Bob", 0.5, 3)]


def test_slots_with_no_time_leave_the_boundary_to_the_audio():
    items = ("a", "one", 6, 1), ("b", "two", 2, 3), ("c", "three", 4, 5)
    assert spoken(tier("A", *items)) == [("Ann", "one", 0, 0.5), ("Ann", "two", 1, 2), ("Ann", "three", 3, None)]


@pytest.mark.parametrize(
    ("audio", "start"), [("x/My talk.WAV", 4.5), ("my talk.flac", 4.5), ("film.mp4", 1.5), ("z", 0.5)]
)
def test_each_medium_has_its_own_origin(tmp_path, audio, start):
    media = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/film.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="1000"/>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/room.wav" MIME_TYPE="audio/x-wav"/>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/My%20talk.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="4000"/>'
    )
    assert spoken(tier("A", ("a", "hi", 1, 2)), media=media, audio=tmp_path / audio)[0][2:] == (start, start + 0.5)


def test_dependent_tiers_get_times():
    words = tier("tx@A", ("a", "she", "r", ""), ("b", "sleeps", "r", "a"), parent="ref@A")
    assert parse_elan(document(REF, GLOSS, words)).grid.labelled() == {
        "ref@A": [("story.7", 0.5, 2)],
        "ft@A": [("elle dort", 0.5, 2)],
        "tx@A": [("she", 0.5, 1.25), ("sleeps", 1.25, 2)],
    }


@pytest.mark.parametrize(
    ("tiers", "message"),
    [
        ([GLOSS], "'ref@A' is named as a parent"),
        ([tier("a", parent="b"), tier("b", parent="a")], "named as a parent"),
        ([REF, GLOSS.replace('REF="r"', 'REF="q"')], "refers to 'q'"),
        ([tier("A", ("a", "hi", 3, 1))], "ends before it starts"),
    ],
)
def test_what_cannot_be_placed_is_refused(tiers, message):
    with pytest.raises(LexalignError, match=message):
        parse_elan(document(*tiers))
