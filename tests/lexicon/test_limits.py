"""Inputs that would take minutes or gigabytes are refused by a stated limit."""

import gzip
from itertools import islice, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon import build_lexicon, read_lexicon, strip_text
from lexicon.formats import reader
from phonesets.errors import LexalignError

VARIANTS = [f"w {' '.join(phones)}\n" for phones in islice(product(["k", "oh", "t", "s"], repeat=6), 1001)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gzip.compress(b"\n" * (20 << 20)), "limit of 16 MB for an archive of its size"),
        (lambda: b"a ax\n" * 2001, "limit of 2,000 lines"),
        (lambda: b"a ax\nb " + b"1" * 20_000, ":2: longer than the limit"),
        (lambda: "".join(VARIANTS).encode(), ":1001: w: more than the limit of 1,000 variants"),
    ],
)
def test_a_dictionary_past_a_limit(tmp_path, monkeypatch, make, message):
    monkeypatch.setattr(reader, "MOST_LINES", 2000)
    (tmp_path / "dict").write_bytes(make())
    with pytest.raises(LexalignError, match=message):
        read_lexicon(tmp_path / "dict")


def test_a_word_may_have_variants_up_to_the_limit(tmp_path):
    (tmp_path / "dict").write_text("".join(VARIANTS[:1000]))
    assert len(read_lexicon(tmp_path / "dict").words["w"]) == 1000


@pytest.mark.parametrize(
    ("settings", "script", "message"),
    [
        ("script = 'ded'", "AS sp sil\n" * 30, "ded:5: AS gives each variant more than the limit"),
        ("script = 'ded'", "SP k k k\n" * 30, "limit of 200 phones"),
        (f"rules = {[f'~> {phone} / _ #' for phone in 'ptkbdgmnsz']}", "", "limit of 100 variants"),
        ("rules = " + "[" * 5000 + "]" * 5000, "", "nested too deeply"),
        ("a." * 5000 + "a = 1", "", "nested too deeply"),
        ("derive = " + "9" * 20_000, "", "not TOML"),
        ("#" * 200_000, "", "at most 100,000 characters"),
    ],
    ids=range(7),
)
def test_a_recipe_past_a_limit(tmp_path, settings, script, message):
    if "limit of" in message:
        pytest.importorskip("pynini")
    (tmp_path / "dict").write_text("cot k oh t\n")
    (tmp_path / "ded").write_text(script)
    (tmp_path / "recipe.toml").write_text(f"{settings}\n[[source]]\npath = 'dict'\n")
    with pytest.raises(LexalignError, match=message):
        build_lexicon(tmp_path / "recipe.toml")


@given(
    st.sampled_from(["", '{"', "#!MLF!#\n", '"ooTextFile"', "tier,label\n", "<ANNOTATION_DOCUMENT"]),
    st.text('a1 \t\n,"[]{}.', max_size=30),
)
def test_text_without_labels_is_never_changed_by_stripping(start, text):
    assert strip_text(start + text) == start + text
