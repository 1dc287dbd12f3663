import csv
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from align import align_corpus, read_labels
from align.alignment import Alignment, Gap, Mismatch, Phone, Unspoken, Word
from align.review.cut import cut_corpus
from align.review.passages import MISMATCH, NO_FIT, OVERLAP, Limits, passages
from phonesets.errors import UsageError

OPTIONS = {"accent": "us", "jobs": 1}


def said(text, pauses=None, unspoken=(), pattern=r"[\w']+"):
    """Words of 0.4 s. `pauses` gives the seconds before some; otherwise only a sentence has one, of 0.5 s."""
    words, lost, time = [], [], 0.0
    for match in re.finditer(pattern, text):
        if match[0] in unspoken:
            lost.append(Unspoken(match[0], match.span(), time))
        else:
            time += (pauses or {}).get(match[0], 0.5 * match[0].istitle())
            words.append(Word(match[0], time, time := time + 0.4, span=match.span()))
    return Alignment(tuple(words), time + 1, unspoken=tuple(lost), text=text)


def cuts(alignment, others=(), limits=(1, 15)):
    return [(own.text.strip(), own.reason) for own in passages(alignment, others, Limits(*limits))]


def test_cuts_fall_at_sentences_and_then_in_pauses():
    text = '"Is it so?" Yes. It is so, and was so before, said Mr. Lee today.'
    assert [text for text, _ in cuts(said(text, {"It": 0.1}))] == ['"Is it so?"', text[12:]]
    assert [text for text, _ in cuts(said(text[17:], {"and": 0.3, "Mr": 0, "Lee": 0}), limits=(1, 4))] == [
        "It is so,",
        "and was so before, said Mr. Lee today.",
    ]
    assert cuts(said("Hi", {"Hi": 0.1})) == [("Hi", NO_FIT)]


def test_what_does_not_match_costs_its_sentence_alone():
    one, two, three = "One two three.", "Four five six.", "Seven eight nine."
    text, expected = f"{one} {two} {three}", [(one, ""), (two, MISMATCH), (three, "")]
    plain = said(text, {"six": 1})
    five = plain.words[4]

    def with_odd(*places, confidence=0.42):
        words = [
            own._replace(phones=(Phone("a", *own[1:3], confidence if at in places else 1),))
            for at, own in enumerate(plain.words)
        ]
        odd = tuple(Mismatch(words[at].label, words[at].span, words[at].start) for at in places)
        return replace(plain, words=tuple(words), mismatched=odd)

    assert cuts(with_odd(4, confidence=0.8)) == cuts(plain)
    assert cuts(with_odd(4))[1:] == [("Four five", MISMATCH), (f"six. {three}", "")]
    assert cuts(with_odd(3, 4)) == cuts(with_odd(4, confidence=0.1)) == expected
    assert cuts(replace(plain, untranscribed=(Gap(five.end, five.end + 1),))) == expected
    assert cuts(said(text, unspoken=["five"])) == cuts(said(text, unspoken=["Four", "five", "six"])) == expected
    assert cuts(plain, [(five.start, five.end)])[1] == ("Four five", OVERLAP)
    first, extra, second = passages(
        replace(said(f"{one} {two}", {"Four": 2}), untranscribed=(Gap(1.88, 3.52),)), (), Limits(1, 15)
    )
    assert (first.end, extra.reason, second.start) == pytest.approx((1.88, MISMATCH, 3.52))


def test_the_text_has_no_markup():
    alignment = said(
        "<p>It&#39;s <em>very</em> moist here.</p><p>Come in now.</p>", pattern=r"It&#39;s|\b[a-zC]{2,}\b(?!>)"
    )
    assert cuts(alignment) == [("It's very moist here.", ""), ("Come in now.", "")]


@given(
    st.lists(st.tuples(st.sampled_from([0, 0, 0.1, 0.4, 3]), st.sampled_from(["", "", ",", "."]), st.integers(0, 9)))
)
def test_clips_keep_their_limits_and_every_word_is_accounted_for(rows):
    text = " ".join(f"W{at}{mark}" for at, (_, mark, _) in enumerate(rows))
    lost = [f"W{at}" for at, row in enumerate(rows) if not row[2]]
    found = passages(said(text, {f"W{at}": row[0] for at, row in enumerate(rows)}, lost), (), Limits(1, 3))
    assert " ".join(own.text for own in found).split() == text.split()
    clips = [own for own in found if not own.reason]
    assert all(1 <= own.end - own.start <= 3 and len(own.words) == len(own.text.split()) for own in clips)
    assert all(one.end <= other.start + 1e-9 for one, other in pairwise(clips))


@pytest.fixture
def book(tmp_path, clips):
    """Five sentences at 22,050 Hz."""
    (path := tmp_path / "books/ann/book.wav").parent.mkdir(parents=True)
    soundfile.write(path, soxr.resample(np.concatenate([samples for samples, _ in clips]), 16000, 22050), 22050)
    path.with_suffix(".txt").write_text(" ".join(f"{text.capitalize()}." for _, text in clips))
    return path


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="," if path.suffix == ".csv" else "\t"))


def test_a_dataset_that_align_reads_back(book, tmp_path, clips, lexalign):
    result = lexalign("cut", tmp_path / "books", out := tmp_path / "out", "--format", "textgrid,mlf", "--accent", "us")
    assert "5 clips" in result.stderr
    rows = table(out / "metadata.csv")
    assert list(rows[0]) == ["file_name", "text", "speaker", "duration", "confidence"]
    assert [(row["text"], row["speaker"]) for row in rows] == [(f"{text.capitalize()}.", "ann") for _, text in clips]
    whole, (part, rate) = (
        soundfile.read(book, dtype="int16")[0],
        soundfile.read(out / rows[1]["file_name"], dtype="int16"),
    )
    assert (rate, len(part) / rate) == pytest.approx((22050, float(rows[1]["duration"])), abs=1e-3)
    assert whole.tobytes().find(part.tobytes()) / 2 / rate == pytest.approx(
        int(rows[1]["file_name"][-12:-4]) / 1000, abs=1e-3
    )
    assert (out / "aligned.mlf").read_text().count(".lab") == 5
    assert [row.status for row in align_corpus(out, tmp_path / "again", **OPTIONS).rows] == ["ok"] * 5
    name = rows[1]["file_name"].replace(".wav", ".TextGrid")
    written, again = ([word.end for word in read_labels(own / name)["words"]] for own in (out, tmp_path / "again"))
    assert written == pytest.approx(again, abs=0.05)


def test_a_rerun_drops_its_old_clips_and_keeps_other_recordings(book, tmp_path, clips):
    soundfile.write(other := tmp_path / "other.wav", clips[1][0], 16000)
    other.with_suffix(".lab").write_text(clips[1][1])
    cut_corpus(book, out := tmp_path / "out", **OPTIONS)
    cut_corpus(other, out, **OPTIONS)
    text = book.with_suffix(".txt")
    text.write_text(text.read_text().replace("cold hearted and rather selfish", "fond of walking through muddy fields"))
    dataset = cut_corpus(book, out, **OPTIONS)
    assert (len(dataset.clips), {own.reason for own in dataset.left_out}) == (4, {MISMATCH})
    assert "muddy fields" in " ".join(row["text"] for row in table(out / "left-out.tsv"))
    names = [row["file_name"] for row in table(out / "metadata.csv")]
    assert (len(names), names) == (5, sorted(path.name for path in out.glob("*.wav")))

    (out / names[0]).write_bytes(b"denoised")
    assert "edited" in cut_corpus(book, out, **OPTIONS).failures[0].message
    (out / "metadata.csv").write_text("corrected")
    with pytest.raises(UsageError, match="edited"):
        cut_corpus(book, out, **OPTIONS)
    with pytest.raises(UsageError, match="folder of their own"):
        cut_corpus(book.parent, book.parent)
